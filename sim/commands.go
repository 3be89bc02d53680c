package sim

import (
	"time"

	"github.com/cachedrill/cachedrill/internal/tape"
	"github.com/cachedrill/cachedrill/rows"
)

// send starts a task's command on its way to a cache server.
func (c *cluster) send(t *task) {
	t.sentAt, t.riding = t.now, false
	switch {
	case t.Call.Kind == tape.KindCommands:
		c.beginTrip()
		t.node, t.trip = nil, 0
		for _, item := range t.Call.Items {
			trip, _ := c.shareTrip(c.nodeFor(t, item.Key), t.now)
			t.trip = max(t.trip, trip)
		}
	case c.sharing:
		t.node = c.nodeFor(t, t.Call.Key)
		t.trip, t.riding = c.shareTrip(t.node, t.now)
	default:
		t.node = c.nodeFor(t, t.Call.Key)
		t.trip = t.node.roundTrip(t.now)
	}
	if t.trip/2 <= c.timeout {
		t.wait(commanding, t.now+t.trip/2, commandArrives)
		return
	}
	t.leaveCommandBehind(t.now + t.trip/2)
	t.record().Err = tape.ErrCache
	t.wait(running, t.now+c.timeout, answerArrives)
}

func (c *cluster) nodeFor(t *task, key rows.Key) *node {
	switch {
	case t.Call.Target != tape.SharedCache:
		return t.kind.servers[t.Call.Target]
	case c.only != nil:
		return c.only
	default:
		return c.route(key, t.Call.Verb <= tape.Exists && t.Call.Kind != tape.KindFillRows)
	}
}

func (c *cluster) beginTrip() { c.tripMark++ }

// beginSharedTrips makes the commands that are sent from now until sharing is cleared travel together.
func (c *cluster) beginSharedTrips() {
	c.beginTrip()
	c.sharing = true
}

func (c *cluster) shareTrip(n *node, now time.Duration) (trip time.Duration, again bool) {
	if again = n.tripMark == c.tripMark; !again {
		n.tripMark, n.shared = c.tripMark, sharedTrip{trip: n.roundTrip(now)}
	}
	return n.shared.trip, again
}

// leaveCommandBehind lets the task's command arrive without it.
func (t *task) leaveCommandBehind(arrives time.Duration) {
	t.ensurePrint()
	ghost := t.w.newTask(rows.NewKey(t.kind.index, 0))
	ghost.dead, ghost.request, ghost.since = true, request{deadline: never}, t.since
	ghost.Call, ghost.node, ghost.Caller, ghost.isJob, ghost.job, ghost.op = t.Call, t.node, t.Caller, t.isJob, t.job, t.op
	ghost.wait(commanding, arrives, commandArrives)
}

// ensurePrint completes a presumed lookup's call, once its handler will have to run after all.
func (t *task) ensurePrint() {
	if t.presumed {
		t.presumed = false
		t.Presume(tape.Command{Verb: tape.Get, Key: t.message.Key})
	}
}

func (t *task) record() *tape.Answer {
	t.ensurePrint()
	return t.Record()
}

// plainHit reports whether a cached value is the answer to a read, with nothing for a handler to decide.
func plainHit(v rows.Value) bool {
	return !v.Has(^rows.Flag(0)) && v.Fresh == 0 && v.Version.Committed()
}

// serve lets a task's command take effect.
func (c *cluster) serve(t *task) {
	n, latest, commands := t.node, t.sentAt+c.timeout, int64(1)
	if n == nil {
		c.serveMany(t)
		return
	}
	if t.riding {
		commands = 0
	}
	back := t.trip - t.trip/2
	var answer *tape.Answer
	switch fate := n.fate(t.Call.Verb); {
	case fate != served:
		answer = t.record()
		if answer.Err, back = tape.ErrCache, back+c.w.now; fate == ignored {
			back = latest
		}
	case t.presumed:
		if answer, back = c.lookUp(t, commands, back); answer == nil {
			return
		}
	case t.Call.Kind == tape.KindFillRows:
		answer = t.Record()
		back += n.work(commands, n.fillBlock(&t.Call, answer))
	default:
		answer = t.Record()
		back += n.work(commands, n.command(t, &t.Call.Command, answer))
	}
	c.reply(t, n.name, answer, back)
}

// lookUp serves a presumed lookup. It returns no answer if that was the end of the read.
func (c *cluster) lookUp(t *task, commands int64, leg time.Duration) (*tape.Answer, time.Duration) {
	n := t.node
	slot := n.find(t.message.Key)
	if slot == 0 || n.entries.At(slot).state&filled == 0 {
		return t.record(), leg + n.work(commands, 0)
	}
	e := n.entries.At(slot)
	n.touch(slot, e)
	back := leg + n.work(commands, e.value.Size())
	if plainHit(e.value) && back <= min(t.sentAt+c.timeout, t.deadline) && t.attended && t.own == 0 && t.batch == nil {
		t.endWithHit(e.copy, back)
		return nil, 0
	}
	answer := t.record()
	answer.Value, answer.Found = e.value.From(rows.FromCache), true
	return answer, back
}

func (c *cluster) serveMany(t *task) {
	w := c.w
	c.beginTrip()
	nodes := c.involved[:0]
	var err tape.Error
	items := eachItem(&t.Call, func(command *tape.Command, answer *tape.Answer) {
		n := c.nodeFor(t, command.Key)
		if n.tripMark != c.tripMark {
			n.tripMark, n.shared = c.tripMark, sharedTrip{fate: n.fate(command.Verb)}
			nodes = append(nodes, n)
		}
		if answer.Err = tape.ErrCache; n.shared.fate == served {
			answer.Err = 0
			n.shared.bytes += n.command(t, command, answer)
		}
		err = max(err, answer.Err)
		w.observeCommand(t, n.name, command, answer)
	})
	done := w.now
	for _, n := range nodes {
		switch n.shared.fate {
		case served:
			done = max(done, n.work(1, n.shared.bytes))
		case ignored:
			done = never
		}
	}
	c.involved = nodes
	answer := t.RecordItems(items)
	answer.Err = err
	c.reply(t, "", answer, done+t.trip-t.trip/2)
}

func (c *cluster) reply(t *task, place string, answer *tape.Answer, back time.Duration) {
	if place != "" {
		c.w.observeCall(t, place, answer)
	}
	if t.dead {
		t.release()
		return
	}
	if latest := t.sentAt + c.timeout; back > latest {
		answer.Value, answer.Found, answer.Done, answer.Err, back = rows.Value{}, false, false, tape.ErrCache, latest
	}
	t.resume(back)
}
