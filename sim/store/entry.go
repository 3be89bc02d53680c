package store

import (
	"time"

	"github.com/cachedrill/cachedrill/internal/oracle"
	"github.com/cachedrill/cachedrill/rows"
)

type entryState uint8

const (
	inUse entryState = 1 << iota
	filled
	leased
	block
	idling   // it expires earlier than its deadline unless it is read
	accepted // its tags were found to match, although it may be outdated
)

// Entry fills one line of the processor's cache. What few entries have is kept beside the store.
type Entry struct {
	Key     rows.Key
	Value   rows.Value
	Expires time.Duration
	Copy    oracle.Copy
	Bytes   uint32
	state   entryState
}

// Filled reports whether the entry holds a value, and not only a lease.
func (e *Entry) Filled() bool { return e.state&filled != 0 }

// IsBlock reports whether the entry holds several rows.
func (e *Entry) IsBlock() bool { return e.state&block != 0 }

// Usage is the memory that a set of stores takes.
type Usage struct {
	entries, bytes         int64
	EntriesPeak, BytesPeak int64
	Evictions              int64
}

// Add counts memory that was taken or, if negative, freed.
func (u *Usage) Add(entries, bytes int64) {
	u.entries += entries
	u.bytes += bytes
	u.EntriesPeak, u.BytesPeak = max(u.EntriesPeak, u.entries), max(u.BytesPeak, u.bytes)
}

// Restart begins another period of peaks and evictions.
func (u *Usage) Restart() { u.EntriesPeak, u.BytesPeak, u.Evictions = u.entries, u.bytes, 0 }

// Usage returns where the store counts its memory.
func (s *Store) Usage() *Usage { return s.usage }

// ChargeTo moves the store's memory to another usage.
func (s *Store) ChargeTo(u *Usage) {
	s.usage.Add(-int64(s.Len()), -s.bytes)
	s.usage = u
	u.Add(int64(s.Len()), s.bytes)
}
