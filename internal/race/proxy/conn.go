package proxy

// This file relays one connection of the service, in order, over one of its own to Redis.

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/alicebob/miniredis/v2/proto"
)

// backlog is how many commands of a pipeline are read ahead.
const backlog = 256

type conn struct {
	*Server
	service, redis net.Conn
	inbox, outbox  chan *Op
	replies        chan string
	subscribed     atomic.Bool
	closedAt       atomic.Pointer[time.Time]

	// As of the last command that was read:
	db            int
	multi, watch  bool
	queued        []Command
	latestArrival time.Time
}

func (s *Server) serve(ctx context.Context, service net.Conn) {
	defer service.Close()
	upstream, err := s.dial(ctx)
	if err != nil {
		return // the service sees a Redis that is down, and the Store's next call names the cause
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { service.Close(); upstream.Close() })
	c := &conn{Server: s, service: service, redis: upstream, db: s.firstDB(),
		inbox: make(chan *Op, backlog), outbox: make(chan *Op, backlog), replies: make(chan string, 1)}
	go c.readCommands(ctx)
	go c.readReplies(ctx)
	go c.execute(ctx)
	for {
		op, _ := receive(ctx, c.outbox)
		if op == nil {
			return
		}
		if _, _ = receive(ctx, op.deliver); ctx.Err() == nil {
			_, _ = io.WriteString(service, op.Reply) // commands that were sent before it left still take effect
		}
	}
}

func receive[T any](ctx context.Context, from <-chan T) (item T, ok bool) {
	select {
	case item, ok = <-from:
	case <-ctx.Done():
	}
	return item, ok
}

func send[T any](ctx context.Context, to chan<- T, item T) {
	select {
	case to <- item:
	case <-ctx.Done():
	}
}

func (c *conn) readCommands(ctx context.Context) {
	defer close(c.inbox)
	defer func() { c.closedAt.Store(new(time.Now())) }()
	for in := bufio.NewReader(c.service); ctx.Err() == nil; {
		command, err := readCommand(in)
		if err != nil {
			return
		}
		if len(command) == 0 {
			continue
		}
		command[0] = strings.ToUpper(command[0])
		op := c.newOp(command)
		send(ctx, c.inbox, op)
		if len(op.Commands) > 0 {
			send(ctx, c.ops, op)
		} else {
			op.Run(Unrelated)
			op.Deliver()
		}
	}
}

// newOp follows the connection's state. The op has Commands only if it is one to hold.
func (c *conn) newOp(command Command) *Op {
	op := &Op{conn: c, send: command, db: c.db, Arrived: time.Now(), run: make(chan struct{}), done: make(chan struct{}), deliver: make(chan struct{})}
	if !op.Arrived.After(c.latestArrival) { // a coarse clock must not hide their order
		op.Arrived = c.latestArrival.Add(1)
	}
	c.latestArrival = op.Arrived
	switch {
	case command.Is("EXEC", "DISCARD", "RESET"):
		if command.Is("EXEC") {
			op.Commands, op.Watched = c.queued, c.watch
		}
		c.multi, c.watch, c.queued = false, false, nil
	case command.Is("SELECT") && len(command) == 2:
		if db, err := strconv.Atoi(command[1]); err == nil {
			c.db = db
		}
	case c.multi:
		c.queued = append(c.queued, command)
	case command.Is("MULTI"):
		c.multi = true
	case command.Is("UNWATCH"):
		c.watch = false
	case command.Is("CLIENT") && command.has("TRACKING") && command.has("ON"):
		c.tracking.Store(true)
	case command.subscribes(), command.blocks():
		c.listeners.Store(true)
	case !command.isHousekeeping():
		op.Commands, c.watch = []Command{command}, c.watch || command.Is("WATCH")
	}
	for _, command := range op.Commands {
		for _, name := range command.Keys() {
			if key := (Key{c.db, name}); !slices.Contains(op.Keys, key) {
				op.Keys = append(op.Keys, key)
			}
		}
	}
	return op
}

func (c *conn) execute(ctx context.Context) {
	defer send(ctx, c.outbox, nil)
	for {
		op, ok := receive(ctx, c.inbox)
		if !ok {
			return
		}
		if _, _ = receive(ctx, op.run); ctx.Err() != nil {
			return
		}
		switch {
		case op.mode == Lost:
			if op.send.Is("EXEC") {
				c.exchange(ctx, Command{"DISCARD"})
			}
			op.Reply = proto.Error("ERR cachedrill made this command fail")
		case op.send.subscribes():
			c.subscribed.Store(true)
			_ = proto.Write(c.redis, op.send) // readReplies passes on the answers, or finds the connection closed
		case len(op.Commands) == 0:
			op.Reply = c.exchange(ctx, c.rewrite(op))
		default:
			op.Effects = c.observe(ctx, op, func() { op.Reply = c.exchange(ctx, c.rewrite(op)) })
		}
		close(op.done)
		send(ctx, c.outbox, op)
	}
}

// rewrite returns what is sent for an op. It keeps a flush away from other people's data, and the service's password
// from a server that has another.
func (c *conn) rewrite(op *Op) Command {
	const answerOK = "for _, key in ipairs(KEYS) do redis.call('DEL', key) end return redis.status_reply('OK')"
	switch command := op.send; {
	case command.flushes() && c.embedded == nil:
		names := c.ownedNames(op.db)
		return append(Command{"EVAL", answerOK, strconv.Itoa(len(names))}, names...)
	case command.Is("AUTH") && c.signsIn:
		return Command{"SELECT", strconv.Itoa(op.db)} // which changes nothing, and answers OK
	case command.Is("HELLO") && c.signsIn:
		return command[:min(2, len(command))]
	}
	return op.send
}

func (c *conn) exchange(ctx context.Context, command Command) string {
	var text strings.Builder
	_ = proto.Write(&text, command)               // a builder cannot fail
	_, _ = io.WriteString(c.redis, text.String()) // if it fails, so does readReplies
	reply, _ := receive(ctx, c.replies)
	return cmp.Or(reply, proto.Error("ERR cachedrill lost its connection to Redis"))
}

func (c *conn) readReplies(ctx context.Context) {
	defer send(ctx, c.outbox, nil)
	defer close(c.replies)
	delivered := make(chan struct{})
	close(delivered)
	for in := bufio.NewReader(c.redis); ; {
		reply, err := readReply(in)
		switch {
		case err != nil:
			time.Sleep(10 * time.Millisecond) // the answer to a QUIT goes first
			return
		case reply[0] == '>' || c.subscribed.Load() && isNotice(reply):
			send(ctx, c.outbox, &Op{Reply: reply, deliver: delivered})
		default:
			send(ctx, c.replies, reply)
		}
	}
}
