package db

import (
	"time"

	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/workload"
)

// Rows is what the primary holds. It stores only the rows that were ever written; any other is as the
// population gives it.
type Rows struct {
	population *workload.Population
	starting   []uint64 // by kind of data: how many rows there are at first
	ids        []uint64 // and a bound on the ids that rows have had
	index      flat.SparseIndex
	written    flat.Pool[row]
	latest     rows.Version
	churned    [rows.MaxKinds]bool   // some row of the kind has been added or deleted
	pages      [rows.MaxKinds][]page // nil for a kind that is not derived
}

type row struct {
	version rows.Version // with the flag `deleted`
	number  int64
	wroteAt time.Duration
}

// deleted takes a bit that no committed version has.
const deleted = rows.Uncommitted

// NewRows returns the starting rows of data with so many of each kind.
func NewRows(population *workload.Population, keys []uint64) *Rows {
	r := &Rows{population: population, starting: keys, ids: append([]uint64(nil), keys...), index: flat.NewSparseIndex(keys)}
	r.written.Reserve(1)
	return r
}

// IDs returns a bound on the ids that rows of a kind of data have had.
func (r *Rows) IDs(data int) uint64 { return r.ids[data] }

// NextVersion returns a version above all that were given out before.
func (r *Rows) NextVersion() rows.Version {
	r.latest++
	return r.latest
}

// Get returns a row as it is now.
func (r *Rows) Get(key rows.Key) rows.Value {
	if id := r.index.Get(uint64(key)); id != 0 {
		return r.valueOf(key, r.written.At(id))
	}
	if key.ID() >= r.starting[key.Data()] {
		return rows.Value{}.With(rows.Absent)
	}
	if pages := r.pages[key.Data()]; pages != nil {
		return r.pageAt(key, pages[key.ID()].version)
	}
	return r.population.Row(key)
}

func (r *Rows) valueOf(key rows.Key, stored *row) rows.Value {
	value := rows.Value{Version: stored.version &^ deleted, Number: stored.number}
	if stored.version&deleted != 0 {
		return value.With(rows.Absent)
	}
	return value.WithSize(int64(r.population.Size(key)))
}

func (r *Rows) writtenSince(key rows.Key, since time.Duration) bool {
	if pages := r.pages[key.Data()]; key.ID() < uint64(len(pages)) {
		return pages[key.ID()].version != 0 && pages[key.ID()].changedAt > since
	}
	id := r.index.Get(uint64(key))
	return id != 0 && r.written.At(id).wroteAt > since
}

// apply commits a write at an instant, and returns the row before and after it. A take that finds too
// little changes nothing.
func (r *Rows) apply(write rows.Write, now time.Duration) (before, after rows.Value, soldOut bool) {
	key, amount := write.Key, write.Value.Number
	before = r.Get(key)
	if write.Op == rows.Take {
		if amount = -amount; before.Absent() || before.Number+amount < 0 {
			return before, before, true
		}
	}
	id := r.index.Get(uint64(key))
	if id == 0 {
		id = r.written.Take()
		r.index.Add(uint64(key), id)
		r.written.At(id).number = before.Number
		if ids := &r.ids[key.Data()]; key.ID() < rows.FirstUnknownID {
			*ids = max(*ids, key.ID()+1)
		}
	}
	if before.Absent() || write.Op == rows.Delete {
		r.churned[key.Data()] = true
	}
	stored := r.written.At(id)
	if stored.version, stored.wroteAt = r.NextVersion(), now; write.Op == rows.Delete {
		stored.version |= deleted
	}
	stored.number += amount
	return before, r.valueOf(key, stored), false
}

// Prefetch loads the memory that a look at each row will need. Keep the result somewhere, or the
// compiler drops the loads.
func (r *Rows) Prefetch(keys []uint64) uint32 { return r.index.Prefetch(keys) }

// PrefetchWritten is Prefetch for rows that are about to be written, whose whole record is needed.
func (r *Rows) PrefetchWritten(keys []uint64) (loaded uint32) {
	loaded = r.index.Touch(keys)
	for _, key := range keys {
		loaded += uint32(r.written.At(r.index.Peek(key)).version)
	}
	return loaded
}
