package cache

// This file takes a command from a handler to its node, and the answer back.

import (
	"time"

	"github.com/cachedrill/cachedrill/faults"
	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/cache/shard"
	"github.com/cachedrill/cachedrill/sim/store"
)

// Exchange is one call to the cache: a command, or one verb for many keys. Its sender sets the first
// five fields and calls Send, and Backend.Serve when half of the Trip has passed.
type Exchange struct {
	Sender   Sender
	Call     *calls.Call
	Rand     *random.Source
	Server   *Node // the strategy's own server that it is for, or nil for the shared cache
	Instance int   // that sends it

	Node         *Node // where it goes; nil for a call with many keys
	SentAt, Trip time.Duration
	Riding       bool // it shares another command's round trip
	OwnSlot      bool // it rides, but as a command of its own
	Unheard      bool // nobody waits for its answer

	Answer calls.Answer
	Items  []rows.Item // of a call with many keys
	// Serial changes when the sender stops waiting for this call.
	Serial uint32

	held *pool // that it has a connection of
}

// Sender is the handler that an Exchange is for.
type Sender interface {
	// Loses reports whether the faults that lose such commands take this one.
	Loses(calls.Verb, *faults.Chance) bool
	// Served is told how each command ended at its node. It may still change the answer.
	Served(*Node, *calls.Command, *calls.Answer)
	// Reply is told when the exchange's answer is back.
	Reply(at time.Duration)
	// Detach returns a copy of the exchange that goes on whatever becomes of the handler. It ends with Finish.
	Detach() *Exchange
	// Expect is told that the answer may take until an instant.
	Expect(until time.Duration)
	// Connected is told when an exchange that had to wait for a connection has one.
	Connected()
}

// Backend is what holds the entries: the simulated nodes, or real servers.
type Backend interface {
	// Serve carries out an exchange that has arrived, and calls Finish with its answer, now or later.
	Serve(*Exchange)
	// OwnTrip returns what a round trip to a node takes beyond the time that the cluster draws for it.
	OwnTrip(*Node) time.Duration
}

type sharedTrip struct {
	trip                    time.Duration
	commands, opened, bytes int64
	fate                    Fate
}

// Fate is what becomes of a command at a node.
type Fate uint8

// The fates.
const (
	Served  Fate = iota
	Refused      // with an error after the round trip
	Ignored      // until the timeout
)

// Send picks an exchange's node and draws its round trip.
func (c *Cluster) Send(x *Exchange) {
	x.SentAt, x.Riding = c.engine.Now, false
	switch {
	case x.Call.Kind == calls.KindCommands:
		c.BeginTrip()
		x.Node, x.Trip = nil, 0
		for _, item := range x.Call.Items {
			n := c.NodeFor(x, item.Key)
			trip, again := c.shareTrip(n, x)
			if !again && trip > c.Config.Timeout {
				n.noteOutcome(true, x.SentAt+c.Config.Timeout)
			}
			x.Trip = max(x.Trip, trip)
		}
	case c.sharing:
		x.Node = c.NodeFor(x, x.Call.Key)
		x.Trip, x.Riding = c.shareTrip(x.Node, x)
		x.OwnSlot = c.FirstOfSlot(x.Node, x.Call.Key) || c.pipelined
	default:
		x.Node = c.NodeFor(x, x.Call.Key)
		x.Trip = x.Node.RoundTrip(x.SentAt, x.Rand)
	}
}

// NodeFor returns the node that gets one of an exchange's keys.
func (c *Cluster) NodeFor(x *Exchange, key rows.Key) *Node {
	switch {
	case x.Server != nil:
		return x.Server
	case c.only != nil:
		return c.only
	default:
		return c.Route(key, x.Call.Verb.OnlyReads() && x.Call.Kind != calls.KindFillRows, x.Rand)
	}
}

// BeginTrip starts a round trip that the commands to one node share.
func (c *Cluster) BeginTrip() { c.tripMark++ }

// Together makes the commands that a function sends to one node share a round trip, as a client's multi-get does.
func (c *Cluster) Together(send func()) {
	c.BeginTrip()
	c.sharing = true
	send()
	c.sharing = false
}

// Pipeline is Together for commands that the node must carry out one by one.
func (c *Cluster) Pipeline(send func()) {
	c.pipelined = true
	c.Together(send)
	c.pipelined = false
}

// FirstOfSlot reports whether a key needs a command of its own in a shared round trip. In a Redis Cluster
// no command may span two slots, so a client sends one for each in a pipeline.
func (c *Cluster) FirstOfSlot(n *Node, key rows.Key) bool {
	if !c.clustered() || !n.Shared() || n.group == c.gutter {
		return false
	}
	mark := &c.slotMarks[shard.Slot(c.shards, store.EntryKey(key))]
	first := *mark != c.tripMark
	*mark = c.tripMark
	return first
}

func (c *Cluster) shareTrip(n *Node, x *Exchange) (trip time.Duration, again bool) {
	if again = n.tripMark == c.tripMark; !again {
		n.tripMark, n.shared = c.tripMark, sharedTrip{trip: n.RoundTrip(x.SentAt, x.Rand)}
	}
	return n.shared.trip, again
}

func (n *Node) fate(sender Sender, verb calls.Verb) Fate {
	if n.overwhelmed() {
		return Ignored
	}
	if !n.troubled {
		return Served
	}
	c, lost := &n.conditions, &n.conditions.LostSets
	if verb.Reads() {
		lost = &c.LostGets
	} else if verb.Removes() {
		lost = &c.LostDeletes
	}
	switch {
	case c.Partitioned.Applies():
		return Ignored
	case c.Crashed.Applies() || n.clusterDown || sender.Loses(verb, lost):
		return Refused
	default:
		return Served
	}
}

// SharedFate returns the fate of all the node's commands since BeginTrip, and whether this is the first of them.
func (n *Node) SharedFate(sender Sender, verb calls.Verb) (fate Fate, first bool) {
	if first = n.tripMark != n.cluster.tripMark; first {
		n.tripMark, n.shared = n.cluster.tripMark, sharedTrip{fate: n.fate(sender, verb)}
	}
	return n.shared.fate, first
}

// Finish hands an exchange's answer to its sender, given when its last node was done with it.
func (c *Cluster) Finish(x *Exchange, done time.Duration) { x.Sender.Reply(c.Back(x, done)) }

// Back returns when the sender has the answer. It makes that an error if it comes too late.
func (c *Cluster) Back(x *Exchange, done time.Duration) time.Duration {
	back, latest := done+x.Trip-x.Trip/2, x.SentAt+c.Config.Timeout
	if !x.Unheard && x.Node != nil && !x.Riding {
		x.Node.noteOutcome(back > latest, latest)
		x.Node.noteConnection(x, back)
	}
	c.Release(x, min(back, latest))
	if back > latest {
		x.Answer, back = calls.Answer{Err: calls.ErrCache}, latest
	}
	return back
}

// simulated is the Backend of simulated nodes.
type simulated struct{ *Cluster }

func (simulated) OwnTrip(*Node) time.Duration { return 0 }

func (c simulated) Serve(x *Exchange) {
	x.Answer, x.Items = calls.Answer{}, nil
	n, commands := x.Node, int64(1)
	if n == nil {
		c.serveMany(x)
		return
	}
	if x.Riding && !x.OwnSlot {
		commands = 0
	}
	answer, done, opened := &x.Answer, c.engine.Now, n.opens(x)
	switch fate := n.fate(x.Sender, x.Call.Verb); {
	case fate == Ignored:
		answer.Err, done = calls.ErrCache, never
	case fate == Refused:
		answer.Err = calls.ErrCache
	case x.Call.Kind == calls.KindFillRows:
		done = n.serve(commands, opened, n.FillBlock(x.Call, answer))
	default:
		done = n.serve(commands, opened, n.command(&x.Call.Command, answer))
	}
	x.Sender.Served(n, &x.Call.Command, answer)
	c.Finish(x, done)
}

func (c simulated) serveMany(x *Exchange) {
	c.BeginTrip()
	c.Prefetch(len(x.Call.Items), func(i int) rows.Key { return x.Call.Items[i].Key })
	nodes := c.involved[:0]
	x.Items = x.Call.EachItem(func(command *calls.Command, answer *calls.Answer) {
		n := c.NodeFor(x, command.Key)
		fate, first := n.SharedFate(x.Sender, command.Verb)
		if first {
			nodes, n.shared.opened = append(nodes, n), n.opens(x)
		}
		if c.FirstOfSlot(n, command.Key) || first {
			n.shared.commands++
		}
		if fate == Served {
			n.shared.bytes += n.command(command, answer)
		} else {
			answer.Err = calls.ErrCache
		}
		x.Answer.Err = max(x.Answer.Err, answer.Err)
		x.Sender.Served(n, command, answer)
	})
	done, latest := c.engine.Now, x.SentAt+c.Config.Timeout
	for _, n := range nodes {
		own := c.engine.Now
		switch n.shared.fate {
		case Served:
			own = n.serve(n.shared.commands, n.shared.opened, n.shared.bytes)
		case Ignored:
			own = never
		}
		// A trip that is too long by itself may be another node's, and Send has noted whose.
		if !x.Unheard && x.Trip <= c.Config.Timeout {
			n.noteOutcome(own+x.Trip-x.Trip/2 > latest, latest)
		}
		if !x.Unheard {
			n.noteConnection(x, own+x.Trip-x.Trip/2)
		}
		done = max(done, own)
	}
	c.involved = nodes
	c.Finish(x, done)
}

// Quick reports whether the node serves a command that arrives now: no fault is on it, and it is not far behind.
func (n *Node) Quick() bool { return !n.troubled && !n.overwhelmed() }

// ServeAlone carries out a command at a Quick node, for an exchange that shares its trip with none and has no
// Sender. It returns when the node is done with it.
func (n *Node) ServeAlone(x *Exchange, command *calls.Command) time.Duration {
	x.Answer = calls.Answer{}
	return n.serve(1, n.opens(x), n.command(command, &x.Answer))
}

// command carries out one command, and returns the bytes that travel.
func (n *Node) command(command *calls.Command, answer *calls.Answer) int64 {
	if command.TTL > n.LongestTTL {
		capped := *command
		capped.TTL, command = n.LongestTTL, &capped
	}
	if n.Refuses(command) {
		answer.Err = calls.ErrCache
		return command.Value.Size()
	}
	return n.Do(command, answer)
}
