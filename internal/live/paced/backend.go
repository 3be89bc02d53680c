package paced

// This file says what Run needs of real stores.

import (
	"iter"
	"time"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/units"
)

// Backend is a wall clock and real stores. One goroutine calls it. No method but Load and Wait
// blocks: each hands its work on, and its `done` comes back from Wait as a Completion.
type Backend interface {
	// Timing says which of the stores take their own time. The others are given the scenario's.
	Timing() (cache, db bool)
	// Load fills the stores, and returns once the clock, which it sets, shows state.Now.
	Load(state State) error
	Now() time.Duration
	// Wait returns at an instant, or sooner with work that has completed. An error ends the run.
	Wait(until time.Duration) ([]Completion, error)
	// Arrived is told how late each request was sent.
	Arrived(late time.Duration)

	// Command carries out a command on a node's keys. Those on one key complete in their order.
	Command(node uint32, command calls.Command, done func(Reply))
	// Read gives a row for each key, in one query.
	Read(keys []rows.Key, done func([]Row))
	// Write commits writes together, and gives the number of each among its row's commits, from 1.
	Write(writes []rows.Write, done func(commits []int64))
	// Begin runs a write's statement in a transaction that stays open.
	Begin(write rows.Write, done func(Transaction))
	NewTier(capacity units.Capacity) Tier
}

// Age is a verb for faults: it brings an entry's logical expiry, if it has one, to the command's.
const Age = calls.Verb(255)

// State is what the stores hold at an instant.
type State struct {
	Now     time.Duration
	IDs     []uint64 // for each kind of data, a bound on the ids of its rows
	Row     func(rows.Key) rows.Value
	Entries iter.Seq[Entry]
	Tiers   func() // fills the local tiers, by the clock as it then is
}

// Entry is a cell of a cache node.
type Entry struct {
	Node uint32
	Key  rows.Key
	calls.Cell
}

// Completion is work that was finished at an instant.
type Completion struct {
	At   time.Duration
	Done func()
}

// Reply is a store's answer, and what it holds afterwards.
type Reply struct {
	calls.Answer
	Cell calls.Cell
}

// Row is a row as the database returned it, after so many commits. Its value has no version.
type Row struct {
	Commits int64
	Value   rows.Value
}

// Transaction is a write that holds its row's lock.
type Transaction interface {
	Commit(done func(commits []int64))
	Rollback()
}

// Tier is one instance's local cache.
type Tier interface {
	Get(key rows.Key) calls.Cell
	// Put stores a cell that takes so much of the capacity, or drops the key if the cell is empty.
	// It returns the keys that the tier has let go of, which may include this one.
	Put(key rows.Key, cell calls.Cell, weight int64) (evicted []rows.Key)
}
