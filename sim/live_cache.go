package sim

import (
	"time"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/replaylog"
	"github.com/cachedrill/cachedrill/rows"
)

type liveCache struct {
	ownCacheTime bool
	tiers        map[*store]Tier
	vanished     int           // entries that the server lost
	lastTrip     time.Duration // to the real server

	// A fault's commands, all at once, would stall the server. So each waits until its key is next
	// used, or its turn comes: no command can tell that from an instant flush.
	owed  map[place]calls.Command
	turns []place
}

type place struct {
	node *node
	key  rows.Key
}

func (l *live) attachCache() {
	l.tiers, l.owed = map[*store]Tier{}, map[place]calls.Command{}
	if c := &l.w.cache; l.ownCacheTime {
		c.free = true
		for _, n := range c.nodes {
			n.latency, n.linkFree = noTime(), -never
		}
	}
}

func (l *live) entries(yield func(Entry) bool) {
	more := true
	for _, n := range l.w.cache.nodes {
		n.each(func(slot uint32, e *entry) {
			more = more && (e.expires <= l.w.now || yield(Entry{n.id, e.key, n.cell(slot)}))
		})
	}
}

// exchange is a task's command, or its bulk of them, at the real cache.
type exchange struct {
	sender  ref
	carrier *task // keeps the truth from forgetting the values under way, should the sender leave
	began   time.Duration
	done    time.Duration // when the modelled nodes would have finished
	leg     time.Duration // the answer's modelled way back
	left    int
	answer  calls.Answer
	items   []rows.Item
}

// serve is cluster.serve for real stores.
func (l *live) serve(t *task) {
	w, c := l.w, &l.w.cache
	x := &exchange{sender: t.ref(), carrier: w.newTask(rows.NewKey(t.kind.index, 0), t.order, t.rand.Fork()), began: w.now, done: w.now, leg: t.trip - t.trip/2, left: 1}
	x.carrier.dead, x.carrier.since, x.carrier.waited = true, t.since, t.waited
	// The cache's timeout runs from when the command really leaves.
	t.state, t.sentAt = running, t.sentAt+w.wall-w.now
	if !t.dead {
		l.watchTimeout(t)
	}
	c.beginTrip()
	if t.node != nil {
		l.send(x, t.node, t.Call.Command, !t.riding, func(answer calls.Answer) { x.answer = answer })
	} else {
		x.items = make([]rows.Item, len(t.Call.Items))
		for i, item := range t.Call.Items {
			command := calls.Command{Verb: t.Call.Verb, Key: item.Key, Value: item.Value, TTL: item.TTL}
			x.items[i].Key = item.Key
			l.send(x, c.nodeFor(t, item.Key), command, true, func(answer calls.Answer) {
				x.items[i].Value, x.items[i].Found = answer.Value, answer.Found
			})
		}
	}
	l.settle(x)
}

func (l *live) watchTimeout(t *task) {
	w, sender, latest := l.w, t.ref(), max(t.sentAt+l.w.cache.timeout, l.w.now)
	if latest > t.deadline {
		t.arm()
	}
	w.at(latest, func() {
		if t := w.deref(sender); t != nil {
			t.noteOutcome(true)
			t.interrupt(calls.ErrCache)
		}
	})
}

// send hands on one command of an exchange, unless a fault stops it.
func (l *live) send(x *exchange, n *node, command calls.Command, costs bool, answered func(calls.Answer)) {
	refuseBlocks(command.Key)
	commands := int64(0)
	if c := &l.w.cache; n.tripMark != c.tripMark {
		if n.tripMark, n.shared = c.tripMark, (sharedTrip{fate: n.fate(x.carrier, command.Verb)}); costs {
			commands = 1
		}
	}
	if n.shared.fate != served {
		if x.answer.Err = calls.ErrCache; n.shared.fate == ignored {
			x.done = never
		}
		return
	}
	bytes := command.Value.Size()
	if slot := n.find(command.Key); slot != 0 && command.Verb.Reads() && command.Verb != calls.Exists {
		bytes = n.entries.At(slot).value.Size()
	}
	x.done, command.TTL = max(x.done, n.work(commands, bytes)), min(command.TTL, n.longest)
	if n.refused != 0 && n.refuses(&command) {
		x.answer.Err = calls.ErrCache
		return
	}
	x.left++
	l.command(place{n, command.Key}, command, func(answer calls.Answer) {
		answer.Value = answer.Value.From(rows.FromCache)
		x.carrier.hear(&command, &answer)
		x.answer.Err = max(x.answer.Err, answer.Err)
		answered(answer)
		if l.ownCacheTime {
			l.lastTrip = l.w.now - x.began
			x.done = max(x.done, x.began+n.conditions.Slow.Stretch(l.lastTrip))
		} else {
			l.expect(x.done + x.leg)
		}
		l.settle(x)
	})
}

func refuseBlocks(key rows.Key) {
	if key.Space() == rows.BlockSpace {
		panic(replaylog.Misuse("it uses entries of several rows, which are only simulated"))
	}
}

// settle answers the sender once every command of the exchange has completed.
func (l *live) settle(x *exchange) {
	if x.left--; x.left > 0 {
		return
	}
	w := l.w
	x.carrier.release()
	t := w.deref(x.sender)
	if t == nil {
		return
	}
	t.turn++
	var answer *calls.Answer
	if x.items != nil {
		answer = t.RecordItems(x.items)
	} else {
		answer = t.Record()
	}
	answer.Value, answer.Found, answer.Done, answer.Err = x.answer.Value, x.answer.Found, x.answer.Done, x.answer.Err
	t.sentAt = max(t.sentAt, w.now-w.cache.timeout) // no timeout lies in the past
	w.cache.reply(t, answer, max(w.now, x.done+x.leg))
}
