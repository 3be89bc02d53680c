// Package rows names what a service stores: keys, values and writes.
package rows

// Key names a row, or a cache entry derived from one. From the top, its bits are the part (12),
// the space (4), the kind of data (6) and the row's id (42).
type Key uint64

const (
	dataShift  = 42
	spaceShift = 48
	partShift  = 52

	// MaxKinds is how many kinds of data a key can tell apart.
	MaxKinds = 1 << (spaceShift - dataShift)
	// MaxParts is how many copies or chunks one row can have.
	MaxParts = 1 << (64 - partShift)

	// MaxPages is how many keys a derived kind can have.
	MaxPages = 1 << 26
	// FirstUnknownID starts the ids that no row ever has.
	FirstUnknownID = 1 << 41
	// FirstMalformedID starts those of them that a check of the id's form would turn away.
	FirstMalformedID = FirstUnknownID + 1<<40
)

// Space keeps apart the entries that derive from one row.
type Space uint8

// The spaces.
const (
	RowSpace   Space = iota // the row itself
	CopySpace               // one of several copies of a hot row
	ChunkSpace              // a piece of a large row
	BlockSpace              // neighbouring rows in one entry, named by the first
	LockSpace               // a lock on the row
	NoteSpace               // anything else that a strategy keeps
	TagSpace                // a tag, or a set of pages, by which pages are invalidated; the part is the derived kind that it serves
	StampSpace              // a page under a key that includes a stamp: see Key.Stamped
)

// Readable reports whether entries of the space hold something that a read can return.
func (s Space) Readable() bool { return s < LockSpace || s == StampSpace }

// NewKey returns the key of row id in the given kind of data.
func NewKey(data int, id uint64) Key { return Key(data)<<dataShift | Key(id) }

// ID returns the row's id within its kind of data.
func (k Key) ID() uint64 { return uint64(k) & (1<<dataShift - 1) }

// Data returns the index of the row's kind of data.
func (k Key) Data() int { return int(k >> dataShift & (MaxKinds - 1)) }

// Row returns the key of the row that k derives from.
func (k Key) Row() Key {
	if k.Space() == StampSpace {
		k &^= (1<<dataShift - 1) &^ (MaxPages - 1)
	}
	return k & (1<<spaceShift - 1)
}

// Stamped returns the key of a page's entry for one generation or version. Two stamps give the same key only
// if they differ by a multiple of 2^27. The stamp takes the part, and the bits of the id that no page needs.
func (k Key) Stamped(stamp uint32) Key {
	return k.In(StampSpace, int(stamp%MaxParts)) | Key(stamp/MaxParts)*MaxPages%FirstUnknownID
}

// Space returns what k is to its row.
func (k Key) Space() Space { return Space(k >> spaceShift & 15) }

// Part tells apart the keys of one row in one space.
func (k Key) Part() int { return int(k >> partShift) }

// In returns the key of the same row in another space.
func (k Key) In(space Space, part int) Key {
	return k.Row() | Key(space)<<spaceShift | Key(part)<<partShift
}

// HoldsRow reports whether an entry under the key is a copy of its row. Of a chunked row the first piece stands for all.
func (k Key) HoldsRow() bool {
	return k.Space().Readable() && (k.Space() != ChunkSpace || k.Part() == 0)
}

// Lock returns the key of the row's lock.
func (k Key) Lock() Key { return k.In(LockSpace, 0) }

// Marker returns the key of the note that says that a replica may lack the row's latest write.
func (k Key) Marker() Key { return k.In(NoteSpace, MaxParts-1) }

// Renamed returns a row's key, or its lock's, as the code on the other side of a deploy with new keys has it.
// Renaming twice gives the key back. Any other key stays as it is.
func (k Key) Renamed() Key {
	const part = MaxParts - 1
	switch row := k.Row(); k {
	case row:
		return k.In(CopySpace, part)
	case row.In(CopySpace, part):
		return row
	case row.Lock():
		return k.In(LockSpace, part)
	case row.In(LockSpace, part):
		return row.Lock()
	}
	return k
}

// Malformed reports whether the id could be turned away by its form alone.
func (k Key) Malformed() bool { return k.ID() >= FirstMalformedID }
