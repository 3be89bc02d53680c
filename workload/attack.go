package workload

import (
	"time"

	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/units"
)

// AttackKind is an entry of the registry of attacks.
type AttackKind struct {
	Name, Summary string
	// Options returns a pointer to a zero options struct, for Stream.AttackOptions.
	Options func() any
}

// Attacks lists every attack.
func Attacks() []AttackKind {
	return []AttackKind{
		{"penetration", "reads keys that do not exist", options[Penetration]},
		{"hot-key", "puts everything on a few keys", options[HotKey]},
		{"stampede", "reads a hot key whose entry expires in the middle of it", options[Stampede]},
		{"scan", "reads every key once, in order, which washes out the cache", options[Scan]},
		{"big-key", "reads a few keys with large values", options[BigKey]},
		{"write-storm", "updates the hottest keys", options[WriteStorm]},
		{"flash-sale", "takes from the stock of a few items", options[FlashSale]},
	}
}

func options[T any]() any { return new(T) }

// attack is implemented by each attack's options. An attack on a few fixed rows needs only traits. One that
// chooses its own keys also implements keyPicker.
type attack interface{ traits() traits }

type traits struct {
	mix     Mix  // the default, if the stream gives none
	hostile bool // it is not real users' traffic, and only reads
	oneOff  bool // it runs out, so it cannot have been running before 0s

	keys  units.Count // how many rows it targets
	cold  bool        // they are unpopular ones, not the most popular
	size  units.Bytes // of those rows, unless 0
	stock units.Count // of those rows, unless 0

	// expiry, if set, says when in the stream's span those rows' copies expire.
	expiry func(from, to time.Duration) time.Duration
}

// idPicker returns the id of an attack's next key, or false when there are no more.
type idPicker func(source *random.Source) (id uint64, ok bool)

type keyPicker interface {
	picker(keys uint64, source *random.Source) idPicker
}

func (s Stream) attack() attack {
	a, _ := s.AttackOptions.(attack)
	return a
}

// attackedRows is the rows that an attack targets, with the size and stock that it gives them.
type attackedRows struct {
	rankRange
	size  units.Bytes
	stock units.Count
}

// attackedRows returns the stream's targets. Cold rows are chosen from the less popular half, seeded by the
// stream's name, so that other streams do not affect the choice.
func (s Stream) attackedRows(data Data) attackedRows {
	a := s.attack()
	if a == nil {
		return attackedRows{}
	}
	t, keys := a.traits(), uint64(data.Keys)
	c := attackedRows{rankRange{0, min(uint64(t.keys), keys)}, t.size, t.stock}
	if t.cold {
		source, spare := random.New(0, s.Name), keys-c.count
		c.first = spare - source.Below(spare/2+1)
	}
	return c
}

// Favourites returns how many of the most popular rows an attack reads. These are assumed to be in use before it
// starts.
func (s Stream) Favourites() uint64 {
	if a := s.attack(); a != nil && !a.traits().cold && a.traits().mix.Read > 0 {
		return uint64(a.traits().keys)
	}
	return 0
}
