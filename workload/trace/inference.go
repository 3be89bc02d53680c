package trace

// This file infers what a trace does not state: which stores are fills, and the sizes of reads.

import (
	"time"

	"github.com/cachedrill/cachedrill/internal/flat"
)

// event is a request with what the file says about its cause.
type event struct {
	Request
	evidence evidence
	value    uint64 // a hash of what was stored, or 0
}

type evidence uint8

const (
	asGiven   evidence = iota
	missed             // a read that found nothing
	mayMiss            // a read whose answer was not recorded
	mayFill            // a write that is a fill if it answers a miss
	partWrite          // a write to a piece of the value, so its size is only a least size
	partFill           // both of the last two
)

// partial reports whether the write changed only a piece of the value.
func (e evidence) partial() bool { return e == partWrite || e == partFill }

// canFill reports whether the write is a fill if it answers a miss.
func (e evidence) canFill() bool { return e == mayFill || e == partFill }

const (
	// fillWindow is how long after a miss its fill may come.
	fillWindow = time.Second
	// lookAhead is how many requests later a size may be stated, and still reach a read.
	lookAhead = 1 << 16
	// At least this many of the latest keys are remembered, and at most twice as many.
	rememberedKeys = 1 << 18
)

// keyState is what is known of one key.
type keyState struct {
	firstRead, lastRead time.Duration // of the reads that wait for a fill
	idle                time.Duration // between the last two reads, if the last has no recorded answer
	expires             time.Duration // or 0
	value               uint64
	size                uint32
	waiting, wasRead    bool
	present, guessed    bool
}

// inference tells fills from writes, and gives reads the sizes that only other requests state.
type inference struct {
	reader       *Reader
	next         func() (event, error)
	err          error
	ahead        flat.Queue[Request]
	recent, old  generation
	sizes, sized float64 // the sum and count of keys' first sizes
}

type generation struct {
	index flat.Index
	keys  []keyState
}

func newInference(r *Reader, next func() (event, error)) *inference {
	n := &inference{reader: r, next: next}
	n.readAhead()
	r.Sized = n.sized > 0
	return n
}

func (n *inference) stateOf(key uint64) *keyState {
	if at := n.recent.index.Get(key); at != 0 {
		return &n.recent.keys[at-1]
	}
	var m keyState
	if at := n.old.index.Get(key); at != 0 {
		m = n.old.keys[at-1]
	}
	if len(n.recent.keys) == rememberedKeys {
		n.recent, n.old = n.old, n.recent
		n.recent.index.Clear()
		n.recent.keys = n.recent.keys[:0]
	}
	n.recent.keys = append(n.recent.keys, m)
	n.recent.index.Put(key, uint32(len(n.recent.keys)))
	return &n.recent.keys[len(n.recent.keys)-1]
}

func (n *inference) readAhead() {
	for n.err == nil && n.ahead.Len() < lookAhead {
		var e event
		if e, n.err = n.next(); n.err != nil {
			return
		}
		m := n.stateOf(e.Key)
		m.classify(&e)
		if e.evidence.partial() && !m.guessed {
			e.Size = max(e.Size, m.size)
		}
		if e.Size > 0 {
			if m.size == 0 || m.guessed {
				n.sizes += float64(e.Size)
				n.sized++
			}
			m.size, m.guessed = e.Size, false
		} else if !m.guessed && m.present {
			e.Size = m.size
		}
		n.ahead.Push(e.Request)
	}
}

// classify turns a write into a fill if it follows a read that missed, or that could have.
func (m *keyState) classify(e *event) {
	if m.expires != 0 && e.Time >= m.expires {
		m.present, m.expires = false, 0
	}
	justRead := m.wasRead && e.Time-m.lastRead <= fillWindow
	switch e.Op {
	case Read:
		switch {
		case e.evidence != mayMiss:
			m.waiting, m.present = e.evidence == missed, e.evidence != missed
		case m.waiting && justRead && e.Time-m.firstRead > fillWindow:
			m.waiting, m.present = false, true // so many reads and no fill: they are hits
		case !m.present && (!m.waiting || !justRead):
			m.waiting, m.firstRead = true, e.Time
		}
		if m.idle = 0; m.wasRead && e.evidence == mayMiss {
			m.idle = e.Time - m.lastRead
		}
		m.wasRead, m.lastRead = true, e.Time
	case Delete:
		m.present, m.waiting, m.expires = false, false, 0
	case Write, Increment, Fill:
		// The same value again is a refill after an eviction, or a second reader's fill.
		if e.evidence.canFill() && justRead && (m.waiting || e.value != 0 && e.value == m.value) {
			e.Op = Fill
		}
		// An unrelated write seldom comes this soon after a read, compared with the pause before that read.
		e.MayBeFill = e.Op == Write && e.evidence.canFill() && justRead && e.Time-m.lastRead < m.idle/50
		m.idle = 0
		if e.evidence == mayFill {
			m.expires = 0
		}
		m.present, m.waiting, m.value = true, false, e.value
	}
	if e.TTL > 0 && e.Op != Read {
		m.expires = e.Time + time.Duration(min(float64(e.TTL), 1e9)*float64(time.Second))
	}
}

func (n *inference) decode(out []Request) ([]Request, error) {
	n.readAhead()
	for len(out) < batchSize && n.ahead.Len() > 0 {
		r := n.ahead.Pop()
		if r.Size == 0 && r.Op.UsesValue() {
			m := n.stateOf(r.Key)
			if m.size == 0 && n.reader.Sized {
				m.size, m.guessed = uint32(n.sizes/n.sized), true
			}
			r.Size, r.Guessed = m.size, m.guessed
			if r.Guessed {
				n.reader.guesses++
			}
		}
		out = append(out, r)
	}
	if n.ahead.Len() > 0 {
		return out, nil
	}
	return out, n.err
}
