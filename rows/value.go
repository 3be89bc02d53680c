package rows

import "time"

// Version names the write that made a value. Committed versions of one row rise with each commit.
// Version 0 is whatever the row held before the writes that anyone still remembers.
type Version uint64

// Uncommitted marks a Version that names a write which the database has not numbered yet.
const Uncommitted Version = 1 << 63

// Committed reports whether the version came from the database.
func (v Version) Committed() bool { return v < Uncommitted }

// Value stands for the content of a row, or for its absence. In a table it is also a small
// record for a strategy's own use.
type Value struct {
	Version Version
	Number  int64         // a counter or stock; in a Write, the amount to add or take
	Fresh   time.Duration // for logical expiry: the instant it stops being fresh, or 0
	// Size, load time, source and flags share a word so that a Value travels in four registers.
	packed uint64
}

const (
	// MaxSize is the largest size of a value, in bytes.
	MaxSize = 1<<30 - 1

	loadShift   = 30
	loadMask    = 1<<24 - 1
	loadUnit    = 10 * time.Microsecond
	sourceShift = 54
	flagShift   = 57
)

// Flag is a yes-or-no property of a value.
type Flag uint8

// The flags of a value.
const (
	Absent      Flag = 1 << iota // the row does not exist
	Outdated                     // the cache was told that the row has changed since
	Uncacheable                  // its fill was refused, so no tier may keep it
	Failed                       // it stands for a cached error
	Packed                       // it is compressed
	Pieces                       // it is stored in chunks
	Marked                       // free for a strategy's own use
)

// Source is where a read's answer came from. The runtime sets it.
type Source uint8

// The sources of an answer.
const (
	FromNowhere Source = iota // made up, or kept in a plain table
	FromLocal
	FromCache
	FromOther // another request's query
	FromDB
	FromFilter
	FromMiss
)

// Guessed reports whether the answer is a "not found" for which nobody asked the database.
func (s Source) Guessed() bool { return s == FromFilter || s == FromMiss }

// Has reports whether the flag is set.
func (v Value) Has(flag Flag) bool { return Flag(v.packed>>flagShift)&flag != 0 }

// With returns the value with the flag set.
func (v Value) With(flag Flag) Value { v.packed |= uint64(flag) << flagShift; return v }

// Without returns the value with the flag clear.
func (v Value) Without(flag Flag) Value { v.packed &^= uint64(flag) << flagShift; return v }

// Absent reports whether the value says "not found".
func (v Value) Absent() bool { return v.Has(Absent) }

// Plain reports whether a cached value can answer a read as it is: it is committed, and has no flag
// and no logical expiry.
func (v Value) Plain() bool { return !v.Has(^Flag(0)) && v.Fresh == 0 && v.Version.Committed() }

// Size returns the bytes that the value takes in a cache and on the wire.
func (v Value) Size() int64 { return int64(v.packed & MaxSize) }

// WithSize returns the value with another size.
func (v Value) WithSize(size int64) Value {
	v.packed = v.packed&^MaxSize | uint64(min(size, MaxSize))
	return v
}

// LoadTime returns what WithLoadTime noted.
func (v Value) LoadTime() time.Duration {
	return time.Duration(v.packed>>loadShift&loadMask) * loadUnit
}

// WithLoadTime notes how long the value took to load, to 10 µs and up to 167 s.
func (v Value) WithLoadTime(took time.Duration) Value {
	v.packed = v.packed&^(loadMask<<loadShift) | uint64(min(took/loadUnit, loadMask))<<loadShift
	return v
}

// Source returns where the value came from.
func (v Value) Source() Source { return Source(v.packed >> sourceShift & 7) }

// From returns the value with its source set. It is for runtimes.
func (v Value) From(source Source) Value {
	v.packed = v.packed&^(7<<sourceShift) | uint64(source)<<sourceShift
	return v
}

// Digest folds the value into a word, to notice when two differ.
func (v Value) Digest() uint64 {
	return uint64(v.Version)*3 + uint64(v.Number)*0x1003f + uint64(v.Fresh)*7 + v.packed
}

// Write is a change to one row. Its Value is what the row will hold, under an uncommitted version.
type Write struct {
	Key   Key
	Value Value
	Op    Op
	// Draw is a random number from the runtime. It decides which lists the write changes, if any.
	Draw uint32
}

// Item is one key of a bulk command or query.
type Item struct {
	Key   Key
	Value Value
	TTL   time.Duration
	Found bool
}
