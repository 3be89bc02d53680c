package race

// This file plays one schedule, and lists those that branch off it.

import (
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/internal/race/proxy"
	"github.com/cachedrill/cachedrill/internal/verify"
)

// Schedule is an order of steps. After its last move, each client runs for as long as it can.
type Schedule struct {
	Filled  bool     `json:"filled"` // the row is cached at the start
	Clients []Client `json:"clients"`
	Moves   []Move   `json:"moves"`
	Cost    int      `json:"interruptions"` // a fault counts as one
}

func (s Schedule) hasLateReader() bool {
	return slices.ContainsFunc(s.Clients, func(c Client) bool { return c.Late })
}

// Client is a request of a schedule.
type Client struct {
	Role     string `json:"role"`
	Instance int    `json:"instance"`              // which of the commands it runs, from 0
	Late     bool   `json:"after_write,omitempty"` // it begins only once a write has been answered
}

// Move is one step of a client. The reads that end every schedule are numbered after its own clients.
type Move struct {
	Client int          `json:"client"`
	Step   string       `json:"step"` // "begin", "reply" or a command's name
	Fault  verify.Fault `json:"fault,omitempty"`
	Key    int          `json:"key,omitempty"` // which of the command's keys the fault removes first
}

// point is a moment of a run at which other moves could have been made.
type point struct {
	moves   []Move
	current int  // the client that any other move interrupts, or -1
	futile  bool // that client is only repeating a try
}

func (r *run) moveOf(i int) Move {
	switch c := r.clients[i]; {
	case !c.began:
		return Move{Client: i, Step: "begin"}
	case c.next() != nil:
		return Move{Client: i, Step: c.next().name()}
	}
	return Move{Client: i, Step: "reply"}
}

// mayBegin holds back a late reader, and the second of two clients that are alike.
func (r *run) mayBegin(i int) bool {
	c := r.clients[i]
	if c.Late && !slices.ContainsFunc(r.clients, func(w *client) bool { return w.writes() && w.ended }) {
		return false
	}
	return !slices.ContainsFunc(r.clients[:i], func(other *client) bool { return !other.began && (other.Client == c.Client || c.Late) })
}

// choices returns the moves that can be made. The first interrupts nobody.
func (r *run) choices() point {
	p := point{current: -1}
	var fresh, others []Move
	for i, c := range r.clients {
		switch {
		case !c.began && r.mayBegin(i):
			fresh = append(fresh, r.moveOf(i))
		case !r.ready(c):
			if first := r.polling(c); first != nil && c == r.current {
				for at := first.move; at < len(r.points); at++ {
					r.points[at].futile = r.points[at].futile || r.points[at].current == i
				}
			}
		case c == r.current:
			p.moves, p.current = append(p.moves, r.moveOf(i)), i
		default:
			others = append(others, r.moveOf(i))
		}
	}
	p.moves = slices.Concat(p.moves, fresh, others)
	for _, m := range p.moves {
		p.moves = append(p.moves, r.faults(m)...)
	}
	return p
}

// faults returns the ways in which a move can go wrong. A key is removed only just before a command that uses it,
// since no earlier moment would differ.
func (r *run) faults(m Move) (all []Move) {
	c := r.clients[m.Client]
	o := c.next()
	if o == nil || r.faulty() {
		return nil
	}
	for _, m.Fault = range r.Faults {
		if m.Key = 0; m.Fault == verify.LostOp {
			all = append(all, m)
			continue
		}
		for i, key := range o.Keys {
			if !r.server.Owns(key) {
				continue
			}
			entry, holder := r.server.Look(r.ctx, key), r.trace[r.changed[key]].client
			isLock := entry.TTL > 0 && r.changed[key] > 0 && holder != nil && holder.active() && !r.holdsRow(key, entry)
			if m.Key = i; entry.Exists && (m.Fault == verify.Eviction || isLock) {
				all = append(all, m)
			}
		}
	}
	return all
}

func (r *run) faulty() bool {
	return slices.ContainsFunc(r.moves, func(m Move) bool { return m.Fault != "" })
}

// follow makes the planned moves and then the first that is possible, until all clients have finished.
func (r *run) follow(plan []Move) {
	for {
		p := r.choices()
		planned := len(r.moves) < len(plan) && !r.strayed
		if planned {
			wanted := plan[len(r.moves)].Client
			if wanted < len(r.clients) && r.clients[wanted].quiet && r.listen(time.Second+2*r.slowest) {
				r.awaitMore(r.clients[wanted])
				continue
			}
		}
		if len(p.moves) == 0 {
			if !r.awaitReady() {
				return
			}
			continue
		}
		m := p.moves[0]
		if planned {
			if r.strayed = !slices.Contains(p.moves, plan[len(r.moves)]); !r.strayed {
				m = plan[len(r.moves)]
			}
		}
		r.points, r.moves = append(r.points, p), append(r.moves, m)
		c, mode := r.clients[m.Client], proxy.Frozen
		switch m.Fault {
		case verify.LostOp:
			mode = proxy.Lost
		case verify.Eviction:
			r.drop(c.next().Keys[m.Key], history.Evicted)
		case verify.LockExpiry:
			r.drop(c.next().Keys[m.Key], history.Expired)
		}
		r.step(c, mode)
	}
}

// outcome is a schedule that has been played.
type outcome struct {
	*run
	Schedule
	quietAt int       // the place in the trace at which all work had ended
	cached  []*client // the reads through the cache after that
	truth   word      // what the database held then
	late    bool      // background work came that was not expected
}

// play runs a schedule. Once all is quiet and settle has passed, it reads through the cache and without it.
func (s *session) play(schedule Schedule, settle time.Duration) *outcome {
	s.prepare(schedule.Filled)
	r := s.newRun()
	o := &outcome{run: r, Schedule: schedule}
	for _, role := range schedule.Clients {
		r.add(role)
	}
	r.follow(schedule.Moves)
	for settle > 0 && r.listen(settle) && len(r.trace) < 1000 {
		o.late = true
		r.finish()
	}
	r.expireShortTTLs()
	o.quietAt = len(r.trace)
	for i := range s.Reads {
		o.cached = append(o.cached, r.add(Client{Role: history.Reader, Instance: i}))
		r.follow(schedule.Moves)
	}
	r.strayed = r.strayed || len(r.moves) < len(schedule.Moves)
	o.truth = s.readDatabase()
	return o
}

// expireShortTTLs lets the ttls run out that belong to a write: that of a row which it has invalidated by a short one, and that
// of a mark which keeps reads away from the cache for a while, and so could hide a stale copy.
func (r *run) expireShortTTLs() {
	const longestMark = time.Minute
	for _, e := range r.trace {
		if e.kind != executed || !e.client.writes() || e.op.counts() {
			continue
		}
		for _, effect := range e.op.Effects {
			at, ttl := r.changed[effect.Key], effect.After.TTL
			shortened := e.op.Has("EXPIRE", "PEXPIRE", "EXPIREAT", "PEXPIREAT") && ttl <= r.Settle && at < e.op.at && (at == 0 || r.trace[at].client != e.client)
			mark := at == e.op.at && !r.rows[shape(effect.Key)] && r.read[shape(effect.Key)] && ttl <= longestMark && (r.rowTTL() == 0 || ttl < r.rowTTL()/2)
			if ttl > 0 && (shortened || mark) {
				r.drop(effect.Key, history.Expired)
			}
		}
	}
}

// branches returns the schedules that leave this one's path after its planned moves.
func (o *outcome) branches() (all []Schedule) {
	for at := len(o.Moves); at < len(o.points); at++ {
		p := o.points[at]
		for _, m := range p.moves[1:] {
			next := Schedule{o.Filled, o.Clients, append(slices.Clone(o.moves[:at]), m), o.Cost}
			if p.current >= 0 && m.Client != p.current {
				if next.Cost++; p.futile || o.onlyReturns(at) || next.Cost == 2 && o.addsNoReader(at, m) {
					continue
				}
			}
			if m.Fault != "" {
				if next.Cost++; m.Fault == verify.LostOp && m.Client >= len(o.Clients) {
					continue // the last reads are there to look at the cache
				}
			}
			all = append(all, next)
		}
	}
	return all
}

// onlyReturns reports whether a move is the last of a reader, who then only answers. To interrupt it there matters
// only to a later reader, who may share that answer.
func (o *outcome) onlyReturns(at int) bool {
	m := o.moves[at]
	return m.Step == "reply" && !o.clients[m.Client].writes() && !o.hasLateReader() &&
		!slices.ContainsFunc(o.moves[at+1:], func(later Move) bool { return later.Client == m.Client })
}

// addsNoReader reports whether the last interruption of a schedule with a late reader makes it one that needs no such
// reader: the first reader would end before the write is answered, or the write was over before any read began.
func (o *outcome) addsNoReader(at int, m Move) bool {
	if !o.hasLateReader() || m.Client >= len(o.Clients) {
		return false
	}
	writes := func(m Move) bool { return o.clients[m.Client].writes() }
	firstRead := slices.IndexFunc(o.moves, func(m Move) bool { return !writes(m) })
	lateMayBegin := slices.ContainsFunc(o.points[at].moves, func(m Move) bool { return o.clients[m.Client].Late })
	return writes(o.moves[at]) && !writes(m) && !lateMayBegin && !slices.ContainsFunc(o.moves[:at], func(m Move) bool { return o.clients[m.Client].Late }) ||
		!slices.ContainsFunc(o.moves[firstRead:], writes)
}

// prepare empties the cache, or fills it with the row as the database has it.
func (s *session) prepare(filled bool) {
	if !filled {
		s.clear()
	} else if !s.filled {
		s.readDatabase()
	}
	s.filled = false
}

// clear empties the cache while no request runs.
func (s *session) clear() {
	s.idle(0)
	s.remove()
}

// remove removes the keys that the search has made, but for those that the service needs.
func (s *session) remove() {
	for _, key := range s.server.Owned() {
		if !s.kept[shape(key)] {
			s.server.Remove(s.ctx, key)
		}
	}
	s.fail(s.server.Err())
}

// readDatabase reads with an empty cache, which leaves it filled.
func (s *session) readDatabase() (truth word) {
	const tries = 3
	var c *client
	for range tries {
		for i := range s.Reads {
			if i == 0 || s.inProcess {
				s.clear()
				c = s.newRun().alone(Client{Role: history.Reader, Instance: i})
				truth = max(truth, newest(c.shown))
			}
		}
		if s.filled = true; truth != 0 {
			return truth
		}
		for _, key := range s.mayLimit {
			s.kept[shape(key)] = false
			s.server.Adopt(key)
		}
	}
	s.fail(s.stopped(c))
	return 0
}
