package workload

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/workload/trace"
)

// player reads a trace for one run.
type player struct {
	*Trace
	timed    bool    // it keeps the trace's times, rather than following a rate
	from, to float64 // when it plays
	reader   *trace.Reader
	unread   []trace.Request
	loops    int
	read     int64 // requests read in this pass over the trace
	err      error

	// A trace with a coarse clock gives many requests the same timestamp. They are spread evenly over that tick.
	group []trace.Request
	taken int
}

// playing returns when a stream runs, in a run that warms up from `from`.
func (s Stream) playing(from, until time.Duration) (start, end time.Duration) {
	if start, end = s.Span(until); s.At == nil {
		start = from
	}
	return start, end
}

func (g *Generator) addPlayer(index int, s Stream, from, until time.Duration) {
	start, end := s.playing(from, until)
	n := g.add(index, s, "run", s.segments(from, until))
	n.player = &player{Trace: s.Trace, timed: s.Rate == nil, from: float64(start), to: float64(end)}
	n.seekNext()
}

// peek returns the next request that a client sent. It returns nil at the end of the trace or after an error.
func (p *player) peek() *trace.Request {
	for p.err == nil {
		switch {
		case p.reader == nil:
			p.reader, p.err = p.open()
		case len(p.unread) == 0:
			var err error
			if p.unread, err = p.reader.Next(); errors.Is(err, io.EOF) {
				if p.read < p.requests {
					p.err = p.changed()
				}
				return nil
			}
			p.err = err
		case p.unread[0].Op.Traffic():
			return &p.unread[0]
		default:
			p.unread = p.unread[1:]
		}
	}
	return nil
}

// gather reads the next requests that share a time, and reports whether there are any.
func (p *player) gather() bool {
	p.group, p.taken = p.group[:0], 0
	if p.peek() == nil && p.err == nil && p.Loop {
		p.stop()
		p.loops, p.read = p.loops+1, 0
	}
	for r := p.peek(); r != nil && (len(p.group) == 0 || p.timed && r.Time == p.group[0].Time); r = p.peek() {
		p.group, p.unread, p.read = append(p.group, *r), p.unread[1:], p.read+1
	}
	return len(p.group) > 0
}

func (p *player) changed() error {
	return fmt.Errorf("%s has changed since the scenario was read", p.path)
}

func (p *player) stop() {
	if p.reader != nil {
		p.reader.Close()
	}
	p.reader, p.unread = nil, nil
}

// seekNext finds the trace's next request, and sets the clock to it.
func (n *sender) seekNext() {
	p := n.player
	if p.err != nil || p.taken == len(p.group) && !p.gather() {
		n.clock.next = ended
	} else if p.timed {
		recorded := float64(p.loops)*float64(p.length) + float64(p.group[0].Time) + float64(p.tick)*float64(p.taken)/float64(len(p.group))
		n.clock.next = p.from + recorded/p.Speed
	}
	if n.clock.next >= p.to {
		n.clock.next = ended
		p.stop()
	}
}

// play writes the trace's next requests into buf, up to the time limit, and returns how many.
func (n *sender) play(buf []Arrival, limit float64) int {
	p := n.player
	for i := range buf {
		r, word := &p.group[p.taken], n.random.Uint64()
		rank := p.rows.numbers.Get(r.Key)
		if rank == 0 {
			p.err = p.changed()
			n.seekNext()
			return i
		}
		id, a := n.ids.forward(uint64(rank-1)), &buf[i]
		*a = Arrival{At: instant(n.clock.next), Key: n.base | rows.Key(id), Route: uint16(word), Stream: n.stream, Op: p.op(r.Op)}
		if a.Op != rows.Read {
			if n.account(a.Op, id); word>>32 < n.readBack {
				a.Marks = ReadBack
			}
		}
		if p.taken++; !p.timed {
			n.clock.advance()
		}
		if n.seekNext(); n.clock.next >= limit {
			return i + 1
		}
	}
	return len(buf)
}

func (t *Trace) op(recorded trace.Op) rows.Op {
	switch {
	case recorded == trace.Read:
		return rows.Read
	case recorded == trace.Increment:
		return rows.Increment
	case recorded == trace.Delete && t.Deletes == "delete":
		return rows.Delete
	}
	return rows.Update
}

// Err returns what went wrong in reading a trace. Its stream ended there, so the run does not count.
func (g *Generator) Err() error {
	for _, n := range g.open {
		if n.player != nil && n.player.err != nil {
			return n.player.err
		}
	}
	return nil
}
