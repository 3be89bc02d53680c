package history

import (
	"time"

	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/rows"
)

// Watch narrows a history to some rows. Of those it leaves out the start and the answer of each
// read that it does not follow, and such a read altogether if it is a plain hit or one in its nearest tier.
type Watch struct {
	rows  flat.Index
	reads flat.Index
	added []rows.Key
}

// Add starts watching a row.
func (w *Watch) Add(key rows.Key) {
	w.rows.Put(uint64(key.Row()), 1)
	w.added = append(w.added, key.Row())
}

// Rows lists the rows that were ever watched.
func (w *Watch) Rows() []rows.Key { return w.added }

// Drop stops watching a row. An observer may call it during the run.
func (w *Watch) Drop(key rows.Key) { w.rows.Delete(uint64(key.Row())) }

// Covers reports whether the key derives from a watched row.
func (w *Watch) Covers(key rows.Key) bool { return w.rows.Get(uint64(key.Row())) != 0 }

// Follow asks for every step of the reads that arrive at an instant.
func (w *Watch) Follow(arrived time.Duration) { w.reads.Put(uint64(arrived), 1) }

// Follows reports whether Follow was given the instant.
func (w *Watch) Follows(arrived time.Duration) bool { return w.reads.Get(uint64(arrived)) != 0 }
