package race

// This file waits for the service. It decides whose a command is, and when a client has come to rest.

import (
	"slices"
	"strings"
	"time"

	"github.com/cachedrill/cachedrill/internal/race/proxy"
)

// habit is what clients have been seen to do after the same steps. It predicts whose a command is, and how long to wait.
type habit struct {
	sends   map[string]bool // the signatures of the next op
	slowest time.Duration   // until the client was next heard of
	quiet   int             // how often it went quiet
	watched bool            // it has been given time to go on without being let go
	goesOn  int             // above 0 if it does: as in a pipeline, or with work after its answer
}

func (s *session) habit(c *client) *habit {
	h := s.habits[c.situation()]
	if h == nil {
		h = &habit{sends: map[string]bool{}}
		s.habits[c.situation()] = h
	}
	return h
}

// exit is the end of a client's command.
type exit struct {
	client *client
	output string
	err    error
}

func (s *session) start(c *client) {
	command, value := s.Reads[c.Instance%len(s.Reads)], s.words.spell(c.word)
	if c.writes() {
		command = s.Writes[c.Instance%len(s.Writes)]
	}
	s.commands.Go(func() {
		output, err := command(s.ctx, value)
		select {
		case s.exits <- exit{c, output, err}:
		case <-s.ctx.Done():
		}
	})
}

// receive returns the next op, or the client whose command has ended, or neither once the time is up.
func (s *session) receive(wait time.Duration) (*op, *client) {
	timer := time.NewTimer(wait)
	defer timer.Stop()
	for timeUp := timer.C; ; {
		select {
		case sent := <-s.server.Ops():
			return newOp(sent), nil
		case e := <-s.exits:
			e.client.output, e.client.shown, e.client.err = e.output, s.words.in(e.output), e.err
			return nil, e.client
		case <-s.ctx.Done():
			s.fail(s.ctx.Err())
		case <-timeUp:
			if len(s.server.Ops())+len(s.exits) == 0 {
				return nil, nil
			}
		}
	}
}

// idle lets everything through for a while in which no request runs, and returns the ops.
func (s *session) idle(wait time.Duration) (seen []*op) {
	for until := time.Now().Add(wait); ; {
		o, _ := s.receive(time.Until(until))
		if o == nil {
			return seen
		}
		mode := proxy.Unrelated
		if o.touches(s.read) {
			mode = proxy.Claimed
		}
		s.perform(o, mode)
		o.Deliver()
		if seen = append(seen, o); time.Since(until) > time.Second {
			return seen // the service is never silent
		}
	}
}

// listen takes in the next thing that a client does, and reports whether there was one in time.
func (r *run) listen(wait time.Duration) bool {
	for until := time.Now().Add(wait); ; {
		o, c := r.receive(time.Until(until))
		switch {
		case c != nil:
			r.heard(c, "")
			c.ended, c.endedAt = true, r.note(event{kind: ended, client: c})
			c.pass("end")
			if c.writes() {
				r.lastWrite = time.Now()
			}
			return true
		case o == nil:
			return false
		case !r.letsThrough(o):
			c = r.sender(o)
			r.heard(c, o.signature)
			r.shared = r.shared || r.standsBehind(o, c)
			c.pending = append(c.pending, o)
			r.note(event{kind: sent, client: c, op: o})
			c.pass(o.signature)
			return true
		case time.Since(until) > time.Second:
			return false
		}
	}
}

func (r *run) standsBehind(o *op, c *client) bool {
	return slices.ContainsFunc(r.clients, func(other *client) bool {
		return other != c && slices.ContainsFunc(other.pending, func(held *op) bool { return o.Behind(held.Op) })
	})
}

// letsThrough passes on an op that has nothing to do with the row, and reports whether this is one.
func (r *run) letsThrough(o *op) bool {
	if !slices.ContainsFunc(r.clients, func(c *client) bool { return c.began && !c.ended }) && !o.touches(r.read) && len(o.Keys) > 0 && !r.sends[o.signature] {
		r.noise[o.signature] = true
	}
	switch {
	case r.noise[o.signature]:
		o.Run(proxy.Unrelated)
	case r.beside[o.signature]:
		r.shared = r.shared || r.standsBehind(o, r.current)
		o.Run(proxy.Claimed)
	default:
		return false
	}
	o.Deliver()
	return true
}

// sender returns the client that an op belongs to. That is the one that was let go last, unless another may be at work
// too: one that was waiting for it, or one with work in the background. Then their habits decide.
func (r *run) sender(o *op) (best *client) {
	most := -1
	for _, c := range r.clients {
		score := 0
		for _, clue := range []struct {
			weight int
			found  bool
		}{
			{8, c.running}, {2, c == r.current}, {8, r.habit(c).sends[o.signature]}, {3, r.sends[c.Role+o.signature]},
			{6, c.writes() && slices.ContainsFunc(o.Commands, func(command proxy.Command) bool {
				return strings.Contains(strings.Join(command, " "), r.words.spell(c.word))
			})},
		} {
			if clue.found {
				score += clue.weight
			}
		}
		if c.began && score > most {
			best, most = c, score
		}
	}
	return best
}

// heard learns from a client's next op, or from the end of its command.
func (r *run) heard(c *client, signature string) {
	h, took := r.habit(c), time.Since(c.since)
	certain := !slices.ContainsFunc(r.clients, func(other *client) bool { return other.running && other != c || other.quiet })
	if certain && signature != "" {
		h.sends[signature], r.sends[c.Role+signature], r.sends[signature] = true, true, true
	}
	if !c.quiet {
		h.slowest = max(h.slowest, took)
	}
	if !c.running {
		h.goesOn = 2
	} else if !c.quiet {
		r.slowest = max(r.slowest, took)
	}
	c.running, c.quiet = false, false
}

// patience is how long a running client may be silent before it is taken to wait for another. That is long until it has
// happened twice in the same situation.
func (r *run) patience(c *client) time.Duration {
	switch h := r.habit(c); {
	case h.quiet < 2 && !r.shared:
		return 400*time.Millisecond + 2*r.slowest
	case h.slowest == 0:
		return 30*time.Millisecond + r.slowest*3/2
	default:
		return 30*time.Millisecond + h.slowest*3/2
	}
}

// await waits until a client that has been let go comes to rest.
func (r *run) await(c *client) {
	for since := time.Now(); c.running; {
		if !slices.ContainsFunc(r.clients, func(other *client) bool { return other != c && other.active() }) {
			if !r.listen(r.Timeout-time.Since(since)) && c.running {
				r.fail(r.hangs(c))
			}
		} else if !r.listen(r.patience(c)-time.Since(since)) && c.running {
			h := r.habit(c)
			r.unsettled = r.unsettled || h.quiet < 2
			c.quiet, h.quiet = true, h.quiet+1
			return
		}
	}
	r.awaitMore(c)
}

// awaitMore waits for what a client does without being let go.
func (r *run) awaitMore(c *client) {
	for {
		h, wait := r.habit(c), moment
		switch {
		case h.goesOn > 0:
			wait = 300*time.Millisecond + 2*h.slowest
		case h.watched:
			return
		case c.ended && len(c.pending) == 0 && c.writes():
			wait += max(r.slowest, r.delay*5/4)
		case c.ended && len(c.pending) == 0:
			wait += r.slowest
		}
		h.watched = true
		for since := c.since; c.since.Equal(since); {
			if !r.listen(wait - time.Since(since)) {
				h.goesOn = max(h.goesOn-1, 0)
				return
			}
		}
	}
}

// awaitQuiet gives the clients that were waiting the time to go on, since the last step may have freed them.
func (r *run) awaitQuiet(moved *client) {
	since := time.Now()
	for _, c := range r.clients {
		if c == moved || !c.quiet {
			continue
		}
		for c.quiet && r.listen(r.patience(c)-time.Since(since)) {
		}
		if !c.quiet {
			r.awaitMore(c)
		}
	}
}
