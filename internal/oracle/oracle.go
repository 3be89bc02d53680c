// Package oracle judges a run. It is told of every write, every stored copy and every answer, and says
// what was stale, dirty or lost. Nothing that is simulated depends on it: it only hands out names for
// writes and copies, so that it can be told about them again.
package oracle

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/units"
)

const (
	never   = units.Never
	longAgo = -units.Never
)

// Oracle knows in what order writes happened, and which copies they have outdated. It tracks a row only while a
// value older than its latest write may still exist, since no copy of any other row can be stale.
//
// A write goes through up to four stages. It begins when a client sends it. It gets its place in the row's order
// when the database commits it or a buffer accepts it. It is done once it has a place and its client has an answer;
// a read that begins after that and gets an older value is stale. It is visible once no older copy can be served.
type Oracle struct {
	meter    *measure.Meter
	now      *time.Duration
	original func(rows.Key) rows.Value

	// KeepsAllChanges is for runs in which an old page can turn up although nobody has read it: see ChangePage.
	KeepsAllChanges bool
	pages           [rows.MaxKinds]*pageKind // nil for a kind that is not derived
	overdue         []uint32                 // page changes to mark as done in EndChanges, because no write is left to wait for

	index         flat.SparseIndex
	rows          flat.Pool[row]
	writes        flat.Pool[write]
	copies        flat.Pool[cachedCopy]
	firstAbsentID []uint64 // by kind of data: untracked ids below it exist, and the others do not
	serial        uint32
	runEnded      bool
	fellBackAt    time.Duration // when a stale copy was last served in place of an error

	watchers    map[uint32][]watcher     // reads of a write that may still fail
	pending     map[uint64]pendingAmount // by amountName
	revisits    flat.Queue[reminder]
	abandoned   flat.Queue[reminder] // failed writes whose value was stored or read somewhere
	unseen      flat.Queue[reminder] // the other failed writes
	incidents   measure.Incidents
	sampleBound uint64 // stale reads with a higher hash stay out of the sample; 0 until it is full
}

// row is what is known of one row. A write's place is its position in the order of the row's writes: the version
// that it committed as or, for a buffered write, the version that was next when the buffer accepted it.
type row struct {
	key         rows.Key
	inDB        rows.Version // the place of what the database holds
	history     []uint32     // writes that are not yet known to be visible everywhere, in order
	floor       rows.Version // the place of the latest write that has left the history
	copies      uint32       // the first of a list
	oldestCopy  uint32       // of a page, the last of that list
	unplaced    int32        // writes that have no place yet
	touched     time.Duration
	mergeAt     int32 // the length of history at which old writes are next merged
	absent      bool  // the database does not have it
	floorAbsent bool  // it did not exist as of floor
	queued      bool
	written     bool // stores report all their copies of it
	hasAmounts  bool // it has had an increment or a take, so it is never forgotten
	isPage      bool
	unsold      int64

	amounts uint32       // how many increments and takes were accepted ahead of their commit
	late    []lateCommit // by version
}

// pendingAmount is an increment or a take that was accepted, and has not reached the database.
type pendingAmount struct {
	key     rows.Key
	arrived time.Duration
	stream  int32
}

// amountName names the nth accepted increment or take of a row.
func amountName(row, nth uint32) uint64 { return uint64(row)<<32 | uint64(nth) }

// lateCommit maps the version that a write committed as to the place that it already had. The two differ for a
// buffered write, which gets its place before the database sees it.
type lateCommit struct{ version, place rows.Version }

// New returns an oracle. keys has the number of rows of each kind of data, and original gives a row's starting
// value.
func New(meter *measure.Meter, now *time.Duration, original func(rows.Key) rows.Value, keys []uint64) *Oracle {
	o := &Oracle{meter: meter, now: now, original: original, index: flat.NewSparseIndex(keys), firstAbsentID: keys, watchers: map[uint32][]watcher{}, pending: map[uint64]pendingAmount{}}
	o.rows.Reserve(1)
	o.copies.Reserve(1)
	o.copies.At(0).staleSince = never
	return o
}

// Tracked returns how many rows and writes the oracle remembers.
func (o *Oracle) Tracked() int { return o.rows.Len() + o.writes.Len() }

func (o *Oracle) absentUnlessTracked(key rows.Key) bool {
	return key.ID() >= o.firstAbsentID[key.Data()]
}

func (o *Oracle) track(key rows.Key) uint32 {
	if id := o.index.Get(uint64(key)); id != 0 {
		return id
	}
	id, absent := o.rows.Take(), o.absentUnlessTracked(key)
	r := o.rows.At(id)
	*r = row{key: key, history: r.history[:0], touched: *o.now, mergeAt: mergeFrom, absent: absent, floorAbsent: absent, isPage: o.pages[key.Data()] != nil}
	o.index.Add(uint64(key), id)
	return id
}

// place returns a version's place in its row's order. A write without one counts as the newest.
func (o *Oracle) place(r *row, version rows.Version) rows.Version {
	if version.Committed() && r.late == nil {
		return version
	}
	return o.findPlace(r, version)
}

func (o *Oracle) findPlace(r *row, version rows.Version) rows.Version {
	if version.Committed() {
		if i, found := slices.BinarySearchFunc(r.late, version, func(c lateCommit, v rows.Version) int { return cmp.Compare(c.version, v) }); found {
			return r.late[i].place
		}
		return version
	}
	switch w := o.find(version); {
	case w == nil:
		// The write has left the history and every older value is gone, so it is the latest write that left.
		return r.floor
	case w.place == 0:
		return rows.Uncommitted
	default:
		return w.place
	}
}

// after returns the part of a row's history that comes after a place in the order.
func (o *Oracle) after(r *row, place rows.Version) []uint32 {
	h := r.history
	if len(h) == 0 || o.writes.At(h[len(h)-1]).place <= place {
		return nil
	}
	// Search from the end: most places are near it, and each write that is looked at is likely a CPU cache miss.
	span := 2
	for span < len(h) && o.writes.At(h[len(h)-span]).place > place {
		span *= 4
	}
	h = h[max(0, len(h)-span):]
	return h[sort.Search(len(h), func(i int) bool { return o.writes.At(h[i]).place > place }):]
}

// supersedingWrite returns the write that made a value stale: of the writes after the value's place, the one that was done
// first. It returns nil if none is done.
func (o *Oracle) supersedingWrite(r *row, place rows.Version) *write {
	var first *write
	for _, id := range o.after(r, place) {
		w := o.writes.At(id)
		if first != nil && w.placedAt >= first.doneAt {
			break
		}
		if w.doneAt < never && (first == nil || w.doneAt < first.doneAt) {
			first = w
		}
	}
	return first
}
