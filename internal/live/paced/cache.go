package paced

import (
	"time"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/replaylog"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/cache"
	"github.com/cachedrill/cachedrill/sim/store"
)

// realCache is a cache.Backend of real servers.
type realCache struct {
	*link
	cluster  *cache.Cluster
	ownTime  bool          // the servers take their own time, and not the scenario's
	vanished int           // entries that a server lost
	lastTrip time.Duration // to a server

	// Sending all of a fault's commands at once would stall the server. So each waits until its key is next
	// used, or until its turn in the queue. To a handler that looks the same as an instant flush.
	unsent map[place]calls.Command
	queue  []place
}

type place struct {
	node *cache.Node
	key  rows.Key
}

func newCache(l *link, cluster *cache.Cluster, ownTime bool) *realCache {
	c := &realCache{link: l, cluster: cluster, ownTime: ownTime, unsent: map[place]calls.Command{}}
	if ownTime {
		cluster.TakeNoTime()
	}
	for _, n := range cluster.Servers {
		n.Changed = func(key rows.Key) { c.repeat(n, key) }
	}
	return c
}

func (c *realCache) detach() {
	for _, n := range c.cluster.Servers {
		n.Changed = nil
	}
	c.queue = nil
}

func (c *realCache) entries(yield func(Entry) bool) {
	more := true
	for _, n := range c.cluster.Servers {
		n.Each(func(slot uint32, e *store.Entry) {
			more = more && (e.Expires <= c.engine.Now || yield(Entry{n.ID, e.Key, n.Cell(slot)}))
		})
	}
}

func (c *realCache) OwnTrip(n *cache.Node) time.Duration {
	if !c.ownTime {
		return 0
	}
	return n.Conditions().Slow.Stretch(c.lastTrip)
}

// call is an exchange whose commands are at the real cache.
type call struct {
	sender  *cache.Exchange
	serial  uint32          // of the sender, for as long as it waits
	carrier *cache.Exchange // collects the answer, and goes on should the sender leave
	began   time.Duration
	done    time.Duration // when the modelled nodes would have finished
	left    int
}

func (c *realCache) Serve(x *cache.Exchange) {
	now := c.engine.Now
	// The cache's timeout runs from when the command really leaves.
	x.SentAt += *c.wall - now
	sent := &call{sender: x, serial: x.Serial, carrier: x.Sender.Detach(), began: now, done: now, left: 1}
	own := sent.carrier
	if own.Answer, own.Items = (calls.Answer{}), nil; !x.Unheard {
		latest := max(x.SentAt+c.cluster.Config.Timeout, now)
		x.Sender.Expect(latest)
		c.engine.At(latest, func() { c.answer(sent, never) })
	}
	c.cluster.BeginTrip()
	if x.Node != nil {
		c.send(sent, x.Node, x.Call.Command, func(answer calls.Answer) { own.Answer = answer })
	} else {
		own.Items = make([]rows.Item, len(x.Call.Items))
		for i, item := range x.Call.Items {
			command := calls.Command{Verb: x.Call.Verb, Key: item.Key, Value: item.Value, TTL: item.TTL}
			own.Items[i].Key = item.Key
			c.send(sent, c.cluster.NodeFor(x, item.Key), command, func(answer calls.Answer) {
				own.Items[i].Value, own.Items[i].Found = answer.Value, answer.Found
			})
		}
	}
	c.settle(sent)
}

// send hands on one command of a call, unless a fault stops it.
func (c *realCache) send(sent *call, n *cache.Node, command calls.Command, answered func(calls.Answer)) {
	refuseBlocks(command.Key)
	own := sent.carrier
	fate, first := n.SharedFate(own.Sender, command.Verb)
	if fate != cache.Served {
		if own.Answer.Err = calls.ErrCache; fate == cache.Ignored {
			sent.done = never
		}
		return
	}
	commands, bytes := int64(0), command.Value.Size()
	if x := sent.sender; (c.cluster.FirstOfSlot(n, command.Key) || first) && (!x.Riding || x.OwnSlot) {
		commands = 1
	}
	if slot := n.Find(command.Key); slot != 0 && command.Verb.Reads() && command.Verb != calls.Exists {
		bytes = n.At(slot).Value.Size()
	}
	sent.done, command.TTL = max(sent.done, n.Work(commands, bytes)), min(command.TTL, n.LongestTTL)
	if n.Refuses(&command) {
		own.Answer.Err = calls.ErrCache
		return
	}
	sent.left++
	c.command(place{n, command.Key}, command, func(answer calls.Answer) {
		answer.Value = answer.Value.From(rows.FromCache)
		own.Sender.Served(n, &command, &answer)
		own.Answer.Err = max(own.Answer.Err, answer.Err)
		answered(answer)
		if c.ownTime {
			c.lastTrip = c.engine.Now - sent.began
			sent.done = max(sent.done, sent.began+c.OwnTrip(n))
		} else {
			c.expect(sent.done + own.Trip - own.Trip/2)
		}
		c.settle(sent)
	})
}

func refuseBlocks(key rows.Key) {
	if key.Space() == rows.BlockSpace {
		panic(replaylog.Misuse("it uses entries of several rows, which are only simulated"))
	}
}

// settle answers the sender once every command of the call has completed.
func (c *realCache) settle(sent *call) {
	if sent.left--; sent.left > 0 {
		return
	}
	own := sent.carrier
	if x := sent.sender; x.Serial == sent.serial {
		x.Answer, x.Items = own.Answer, own.Items
	}
	back := own.Trip - own.Trip/2
	c.cluster.Finish(own, never)
	c.answer(sent, max(sent.done, c.engine.Now-back))
}

// answer ends the sender's wait, unless that is over already.
func (c *realCache) answer(sent *call, done time.Duration) {
	if x := sent.sender; x.Serial == sent.serial {
		if x.Serial++; done == never {
			x.Items = nil
		}
		x.SentAt = max(x.SentAt, c.engine.Now-c.cluster.Config.Timeout) // no timeout lies in the past
		c.cluster.Finish(x, done)
	}
}
