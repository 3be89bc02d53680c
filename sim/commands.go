package sim

import (
	"time"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/rows"
)

// send starts a task's command on its way to a cache server.
func (c *cluster) send(t *task) {
	t.sentAt, t.riding = t.now, false
	switch {
	case t.Call.Kind == calls.KindCommands:
		c.beginTrip()
		t.node, t.trip = nil, 0
		for _, item := range t.Call.Items {
			n := c.nodeFor(t, item.Key)
			trip, again := c.shareTrip(n, t)
			if !again && trip > c.timeout {
				n.noteOutcome(true, t.now+c.timeout)
			}
			t.trip = max(t.trip, trip)
		}
	case c.sharing:
		t.node = c.nodeFor(t, t.Call.Key)
		t.trip, t.riding = c.shareTrip(t.node, t)
	default:
		t.node = c.nodeFor(t, t.Call.Key)
		t.trip = t.node.roundTrip(t.now, &t.rand)
	}
	c.dispatch(t)
}

func (c *cluster) dispatch(t *task) {
	if t.trip/2 <= c.timeout {
		t.wait(commanding, t.now+t.trip/2, commandArrives)
		return
	}
	t.noteOutcome(true)
	c.w.observeLateCommand(t)
	t.leaveCommandBehind(t.now + t.trip/2)
	t.Record().Err = calls.ErrCache
	t.wait(running, t.now+c.timeout, answerArrives)
}

func (c *cluster) nodeFor(t *task, key rows.Key) *node {
	switch {
	case t.Call.Target != calls.SharedCache:
		return t.kind.servers[t.Call.Target]
	case c.only != nil:
		return c.only
	default:
		return c.route(key, t.Call.Verb <= calls.Exists && t.Call.Kind != calls.KindFillRows, &t.rand)
	}
}

func (c *cluster) beginTrip() { c.tripMark++ }

// beginSharedTrips makes the commands that are sent from now until sharing is cleared travel together.
func (c *cluster) beginSharedTrips() {
	c.beginTrip()
	c.sharing = true
}

func (c *cluster) shareTrip(n *node, t *task) (trip time.Duration, again bool) {
	if again = n.tripMark == c.tripMark; !again {
		n.tripMark, n.shared = c.tripMark, sharedTrip{trip: n.roundTrip(t.now, &t.rand)}
	}
	return n.shared.trip, again
}

// leaveCommandBehind lets the task's command arrive without it.
func (t *task) leaveCommandBehind(arrives time.Duration) {
	ghost := t.w.newTask(rows.NewKey(t.kind.index, 0), t.w.nextOrder(), t.rand.Fork())
	ghost.dead, ghost.request, ghost.since = true, request{deadline: never}, t.since
	ghost.Call, ghost.node, ghost.Caller, ghost.isJob, ghost.job, ghost.op = t.Call, t.node, t.Caller, t.isJob, t.job, t.op
	ghost.wait(commanding, arrives, commandArrives)
}

// serve lets a task's command take effect.
func (c *cluster) serve(t *task) {
	if c.w.live != nil {
		c.w.live.serve(t)
		return
	}
	c.w.note(c.w.now, t.order, uint64(t.Call.Key))
	n, commands := t.node, int64(1)
	if n == nil {
		c.serveMany(t)
		return
	}
	if t.riding {
		commands = 0
	}
	answer, done := t.Record(), c.w.now
	switch fate := n.fate(t, t.Call.Verb); {
	case fate == ignored:
		answer.Err, done = calls.ErrCache, never
	case fate == refused:
		answer.Err = calls.ErrCache
	case t.Call.Kind == calls.KindFillRows:
		done = n.work(commands, n.fillBlock(&t.Call, answer))
	default:
		done = n.work(commands, n.command(t, &t.Call.Command, answer))
	}
	c.w.observeCall(t, n.name, answer)
	c.reply(t, answer, done+t.trip-t.trip/2)
}

func (c *cluster) serveMany(t *task) {
	w := c.w
	c.beginTrip()
	nodes := c.involved[:0]
	var err calls.Error
	items := eachItem(&t.Call, func(command *calls.Command, answer *calls.Answer) {
		n := c.nodeFor(t, command.Key)
		if n.tripMark != c.tripMark {
			n.tripMark, n.shared = c.tripMark, sharedTrip{fate: n.fate(t, command.Verb)}
			nodes = append(nodes, n)
		}
		if answer.Err = calls.ErrCache; n.shared.fate == served {
			answer.Err = 0
			n.shared.bytes += n.command(t, command, answer)
		}
		err = max(err, answer.Err)
		w.observeCommand(t, n.name, command, answer)
	})
	done := w.now
	for _, n := range nodes {
		own := w.now
		switch n.shared.fate {
		case served:
			own = n.work(1, n.shared.bytes)
		case ignored:
			own = never
		}
		// A longer trip may be another node's, and send has noted whose.
		if latest := t.sentAt + c.timeout; !t.dead && t.trip <= c.timeout {
			n.noteOutcome(own+t.trip-t.trip/2 > latest, latest)
		}
		done = max(done, own)
	}
	c.involved = nodes
	answer := t.RecordItems(items)
	answer.Err = err
	c.reply(t, answer, done+t.trip-t.trip/2)
}

// noteOutcome records whether a command to one node times out. Those that share a round trip count once.
func (t *task) noteOutcome(late bool) {
	if t.node != nil && !t.riding {
		t.node.noteOutcome(late, t.sentAt+t.w.cache.timeout)
	}
}

func (c *cluster) reply(t *task, answer *calls.Answer, back time.Duration) {
	if t.dead {
		t.release()
		return
	}
	latest := t.sentAt + c.timeout
	t.noteOutcome(back > latest)
	if back > latest {
		answer.Value, answer.Found, answer.Done, answer.Err, back = rows.Value{}, false, false, calls.ErrCache, latest
	}
	t.resume(back)
}
