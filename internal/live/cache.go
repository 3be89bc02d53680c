package live

// This file sends a run's commands to its Redis.

import (
	"context"
	"fmt"
	"iter"
	"strconv"
	"sync"
	"time"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/live/paced"
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/units"
)

const (
	connectionCount = 4
	mostClients     = 16
	loadBatch       = 500
)

// cache is a run's keys in a Redis.
type cache struct {
	*redisServer
	clock       *clock
	prefix      string
	connections [connectionCount]connection
}

// connection carries the commands for a share of the keys. It sends all queued commands as one pipeline, so a
// key's commands take effect and complete in order, and no command waits for a batch to fill.
type connection struct {
	wakeup  wakeup
	mutex   sync.Mutex
	waiting []queued
	last    map[rows.Key]int // each key's last command in the pipeline

	// miniredis can expire keys only by walking all of them, so the connection expires its own.
	deadlines map[string]time.Duration
	sweptAt   time.Duration
}

type queued struct {
	node    uint32
	command calls.Command
	done    func(paced.Reply)
}

func newCache(server *redisServer, clock *clock, run string) *cache {
	c := &cache{redisServer: server, clock: clock, prefix: keyPrefix(run)}
	for i := range c.connections {
		c.connections[i] = connection{wakeup: newWakeup(), last: map[rows.Key]int{}, deadlines: map[string]time.Duration{}, sweptAt: -units.Never}
	}
	return c
}

func (c *cache) name(node uint32, key rows.Key) string {
	return c.prefix + strconv.FormatUint(uint64(node), 16) + ":" + strconv.FormatUint(uint64(key), 16)
}

func (c *cache) connectionOf(key rows.Key) *connection {
	return &c.connections[random.Mix(uint64(key))%connectionCount]
}

// Command implements paced.Backend.
func (c *cache) Command(node uint32, command calls.Command, done func(paced.Reply)) {
	conn := c.connectionOf(command.Key)
	conn.mutex.Lock()
	conn.waiting = append(conn.waiting, queued{node, command, done})
	conn.mutex.Unlock()
	conn.wakeup.send()
}

func (c *cache) serve(conn *connection) {
	var batch []queued
	for {
		select {
		case <-conn.wakeup:
		case <-c.clock.ctx.Done():
			return
		}
		conn.mutex.Lock()
		batch, conn.waiting = conn.waiting, batch[:0]
		conn.mutex.Unlock()
		if len(batch) == 0 {
			continue
		}
		if err := c.send(conn, batch); err != nil {
			c.clock.fail(c.wrapError(fmt.Errorf("it failed during the run: %w", err)))
			return
		}
	}
}

// send is never cancelled: a command that landed after the clean-up would stay.
func (c *cache) send(conn *connection, batch []queued) error {
	now, names := c.clock.Now(), make([]string, len(batch))
	for i, q := range batch {
		names[i] = c.name(q.node, q.command.Key)
		if c.embedded != nil {
			c.expire(conn, names[i], now)
		}
	}
	replies, err := c.exchange(conn, batch, names, now)
	if err != nil {
		return err
	}
	completions := make([]func(), len(batch))
	for i, q := range batch {
		reply := replies[i]
		if c.embedded != nil && reply.Done {
			conn.deadlines[names[i]] = reply.Cell.Expires
		}
		completions[i] = func() { q.done(reply) }
	}
	c.clock.complete(completions...)
	if c.embedded != nil && now > conn.sweptAt+5*time.Second {
		conn.sweptAt = now
		for name := range conn.deadlines {
			c.expire(conn, name, now)
		}
	}
	return nil
}

// exchange sends commands as one pipeline. A script that the server has lost is sent again, as text. That must not
// overtake a later command on its key, so only a key's last command names the script by its hash.
func (c *cache) exchange(conn *connection, batch []queued, names []string, now time.Duration) ([]paced.Reply, error) {
	ctx, pipeline := context.Background(), c.client.Pipeline()
	clear(conn.last)
	for i, q := range batch {
		conn.last[q.command.Key] = i
	}
	readers := make([]func() (paced.Reply, error), len(batch))
	for i, q := range batch {
		readers[i] = queue(ctx, pipeline, names[i], q.command, now, conn.last[q.command.Key] == i)
	}
	replies := make([]paced.Reply, len(batch))
	for pipeline.Len() > 0 {
		if _, err := pipeline.Exec(ctx); ignoreNil(err) != nil && !lostScript(err) {
			return nil, err
		}
		for i, read := range readers {
			var err error
			if replies[i], err = read(); lostScript(err) {
				readers[i] = queue(ctx, pipeline, names[i], batch[i].command, now, false)
			} else if err != nil {
				return nil, err
			}
		}
	}
	return replies, nil
}

func (c *cache) expire(conn *connection, name string, now time.Duration) {
	if deadline, ok := conn.deadlines[name]; ok && deadline <= now {
		c.embedded.Del(name)
		delete(conn.deadlines, name)
	}
}

// load stores entries, each until the clock shows its expiry.
func (c *cache) load(entries iter.Seq[paced.Entry]) error {
	ctx, pipeline, bytes := context.Background(), c.client.Pipeline(), int64(0)
	for e := range entries {
		name := c.name(e.Node, e.Key)
		pipeline.Set(ctx, name, encode(e.Cell), lifetime(e.Expires-c.clock.Now()))
		if c.embedded != nil {
			c.connectionOf(e.Key).deadlines[name] = e.Expires
		}
		bytes += e.Value.Size()
		if pipeline.Len() < loadBatch && bytes < largestValue/8 {
			continue
		}
		if _, err := pipeline.Exec(ctx); err != nil {
			return err
		}
		bytes = 0
		if c.clock.ctx.Err() != nil {
			return context.Cause(c.clock.ctx)
		}
	}
	_, err := pipeline.Exec(ctx)
	return err
}
