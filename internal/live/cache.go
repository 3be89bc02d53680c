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
	laneCount   = 4
	mostClients = 16
	loadBatch   = 500
)

// cache is a run's keys in a Redis.
type cache struct {
	*redisServer
	clock  *clock
	prefix string
	lanes  [laneCount]lane
}

// lane is a connection's share of the keys. It sends all that has gathered as one pipeline, so a
// key's commands take effect and complete in one order, and no command waits for a batch to fill.
type lane struct {
	bell    bell
	mutex   sync.Mutex
	waiting []order
	last    map[rows.Key]int // each key's last command in the pipeline

	// miniredis lets no time pass, except by walking all of its keys. So the lane expires them.
	deadlines map[string]time.Duration
	sweptAt   time.Duration
}

type order struct {
	node    uint32
	command calls.Command
	done    func(paced.Reply)
}

func newCache(server *redisServer, clock *clock, run string) *cache {
	c := &cache{redisServer: server, clock: clock, prefix: keyPrefix(run)}
	for i := range c.lanes {
		c.lanes[i] = lane{bell: newBell(), last: map[rows.Key]int{}, deadlines: map[string]time.Duration{}, sweptAt: -units.Never}
	}
	return c
}

func (c *cache) name(node uint32, key rows.Key) string {
	return c.prefix + strconv.FormatUint(uint64(node), 16) + ":" + strconv.FormatUint(uint64(key), 16)
}

func (c *cache) laneOf(key rows.Key) *lane { return &c.lanes[random.Mix(uint64(key))%laneCount] }

// Command implements paced.Backend.
func (c *cache) Command(node uint32, command calls.Command, done func(paced.Reply)) {
	l := c.laneOf(command.Key)
	l.mutex.Lock()
	l.waiting = append(l.waiting, order{node, command, done})
	l.mutex.Unlock()
	l.bell.ring()
}

func (c *cache) serve(l *lane) {
	var orders []order
	for {
		select {
		case <-l.bell:
		case <-c.clock.ctx.Done():
			return
		}
		l.mutex.Lock()
		orders, l.waiting = l.waiting, orders[:0]
		l.mutex.Unlock()
		if len(orders) == 0 {
			continue
		}
		if err := c.send(l, orders); err != nil {
			c.clock.fail(c.blame(fmt.Errorf("it failed during the run: %w", err)))
			return
		}
	}
}

// send is never cancelled: a command that landed after the clean-up would stay.
func (c *cache) send(l *lane, orders []order) error {
	now, names := c.clock.Now(), make([]string, len(orders))
	for i, o := range orders {
		names[i] = c.name(o.node, o.command.Key)
		if c.embedded != nil {
			c.expire(l, names[i], now)
		}
	}
	replies, err := c.exchange(l, orders, names, now)
	if err != nil {
		return err
	}
	completions := make([]func(), len(orders))
	for i, o := range orders {
		reply := replies[i]
		if c.embedded != nil && reply.Done {
			l.deadlines[names[i]] = reply.Cell.Expires
		}
		completions[i] = func() { o.done(reply) }
	}
	c.clock.complete(completions...)
	if c.embedded != nil && now > l.sweptAt+5*time.Second {
		l.sweptAt = now
		for name := range l.deadlines {
			c.expire(l, name, now)
		}
	}
	return nil
}

// exchange sends commands as one pipeline. A script that the server has lost is sent again, as text. That must not
// overtake a later command on its key, so only a key's last command names the script by its hash.
func (c *cache) exchange(l *lane, orders []order, names []string, now time.Duration) ([]paced.Reply, error) {
	ctx, pipeline := context.Background(), c.client.Pipeline()
	clear(l.last)
	for i, o := range orders {
		l.last[o.command.Key] = i
	}
	readers := make([]func() (paced.Reply, error), len(orders))
	for i, o := range orders {
		readers[i] = queue(ctx, pipeline, names[i], o.command, now, l.last[o.command.Key] == i)
	}
	replies := make([]paced.Reply, len(orders))
	for pipeline.Len() > 0 {
		if _, err := pipeline.Exec(ctx); ignoreNil(err) != nil && !lostScript(err) {
			return nil, err
		}
		for i, read := range readers {
			var err error
			if replies[i], err = read(); lostScript(err) {
				readers[i] = queue(ctx, pipeline, names[i], orders[i].command, now, false)
			} else if err != nil {
				return nil, err
			}
		}
	}
	return replies, nil
}

func (c *cache) expire(l *lane, name string, now time.Duration) {
	if deadline, ok := l.deadlines[name]; ok && deadline <= now {
		c.embedded.Del(name)
		delete(l.deadlines, name)
	}
}

// load stores entries, each until the clock shows its expiry.
func (c *cache) load(entries iter.Seq[paced.Entry]) error {
	ctx, pipeline, bytes := context.Background(), c.client.Pipeline(), int64(0)
	for e := range entries {
		name := c.name(e.Node, e.Key)
		pipeline.Set(ctx, name, encode(e.Cell), lifetime(e.Expires-c.clock.Now()))
		if c.embedded != nil {
			c.laneOf(e.Key).deadlines[name] = e.Expires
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
