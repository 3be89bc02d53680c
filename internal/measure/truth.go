package measure

import (
	"sort"
	"time"

	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/units"
)

const (
	never   = units.Never
	longAgo = -units.Never
)

// Origin tells the truth about rows that no remembered write has touched.
type Origin interface {
	Size(rows.Key) uint32
	// Row returns the row as it is at the start.
	Row(rows.Key) rows.Value
}

// Truth knows what the database holds, in what order writes happened, and which copies are
// outdated. It tracks a row only while something older than its latest write may still be around;
// any other row is at version 0, and no copy of it can be stale.
type Truth struct {
	meter  *Meter
	now    *time.Duration
	origin Origin
	// OnTrack is called when a row starts being tracked. It must report, with AddCopy, each copy
	// of the row that AddCopyIfTracked turned down.
	OnTrack func(rows.Key)

	index      rowIndex
	rows       flat.Pool[row]
	writes     flat.Pool[write]
	copies     flat.Pool[replica]
	frontier   []uint64 // by kind of data: untracked ids below it exist, and the others do not
	ordered    rows.Version
	serial     uint32
	copiesLeft bool

	watchers    map[uint32][]watcher // reads of a write whose fate is open
	revisits    flat.Queue[reminder]
	abandoned   flat.Queue[reminder]
	incidents   Incidents
	sampleBound uint64 // stale reads with a higher hash stay out of the sample; 0 until it is full
}

type row struct {
	key         rows.Key
	value       rows.Value   // what the database holds
	history     []uint32     // writes that are not yet known to be visible everywhere, in order
	floor       rows.Version // the latest write that has left the history
	copies      uint32       // the first of a list
	pending     int32        // writes that have no place in the order
	touched     time.Duration
	wroteAt     time.Duration
	thinAt      int32 // the length of history at which to thin it next
	floorAbsent bool  // the row did not exist as of floor
	queued      bool
	counted     bool // its number matters, so it is never forgotten
	unsold      int64
	owed        int64 // increments and takes that were accepted and have not reached the database
	owedLane    int32
	owedAt      time.Duration
}

// NewTruth returns the truth about data with the given numbers of rows, on a runtime's clock.
func NewTruth(meter *Meter, now *time.Duration, origin Origin, keys []uint64) *Truth {
	t := &Truth{meter: meter, now: now, origin: origin, index: newRowIndex(keys[0]), frontier: keys, watchers: map[uint32][]watcher{}}
	t.rows.Reserve(1)
	t.copies.Reserve(1)
	t.copies.At(0).staleSince = never
	return t
}

// Row returns what the database holds now.
func (t *Truth) Row(key rows.Key) rows.Value {
	id := t.index.get(key)
	if id == 0 {
		return t.original(key)
	}
	r := t.rows.At(id)
	r.touched = *t.now
	return r.value
}

// WrittenSince reports whether the row had a commit after an instant that Forget has not passed.
func (t *Truth) WrittenSince(key rows.Key, since time.Duration) bool {
	id := t.index.get(key)
	return id != 0 && t.rows.At(id).wroteAt > since
}

// IDs returns a bound on the ids that rows of a kind of data have had.
func (t *Truth) IDs(data int) uint64 { return t.frontier[data] }

// Tracked returns how many rows and writes the truth remembers.
func (t *Truth) Tracked() int { return t.rows.Len() + t.writes.Len() }

func (t *Truth) original(key rows.Key) rows.Value {
	if key.ID() >= t.frontier[key.Data()] {
		return rows.Value{}.With(rows.Absent)
	}
	return t.origin.Row(key)
}

func (t *Truth) track(key rows.Key) uint32 {
	if id := t.index.get(key); id != 0 {
		return id
	}
	id := t.rows.Take()
	r := t.rows.At(id)
	value := t.original(key)
	*r = row{key: key, value: value, history: r.history[:0], touched: *t.now, wroteAt: longAgo, unsold: value.Number, thinAt: thinFrom, floorAbsent: value.Absent()}
	t.index.add(key, id)
	if t.OnTrack != nil {
		t.OnTrack(key)
	}
	return id
}

// place returns a version's place in its row's order. A write without one counts as the newest.
func (t *Truth) place(r *row, version rows.Version) rows.Version {
	if version.Committed() {
		return version
	}
	switch w := t.find(version); {
	case w == nil:
		// It has left the history, and every older value is gone, so it is the floor itself.
		return r.floor
	case w.order == 0:
		return rows.Uncommitted
	default:
		return w.order
	}
}

// after returns the part of a row's history that comes after a place in the order.
func (t *Truth) after(r *row, place rows.Version) []uint32 {
	h := r.history
	if len(h) == 0 || t.writes.At(h[len(h)-1]).order <= place {
		return nil
	}
	return h[sort.Search(len(h), func(i int) bool { return t.writes.At(h[i]).order > place }):]
}

// outdater returns the first write to be done among those after a place, or nil.
func (t *Truth) outdater(r *row, place rows.Version) *write {
	var first *write
	for _, id := range t.after(r, place) {
		w := t.writes.At(id)
		if first != nil && w.orderedAt >= first.doneAt {
			break
		}
		if w.doneAt < never && (first == nil || w.doneAt < first.doneAt) {
			first = w
		}
	}
	return first
}
