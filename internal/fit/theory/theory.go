// Package theory gives a cache's steady state in microseconds, so that thousands of models can be tried.
//
// It is Che's approximation: a full LRU cache drops any entry that has gone unread for one and the same time.
// Each key then goes through cycles of its own, in which a read fills it and a TTL, a write or that time ends it.
package theory

import "math"

// Band is keys that are alike. Its rates are those of one key, per second.
type Band struct{ Keys, Reads, Writes, Size float64 }

// Rules is how a kind of data is cached. Times are seconds, and may be infinite.
type Rules struct {
	TTL, Idle float64
	Fill      float64 // from a miss to its fill; other reads miss meanwhile
	Updates   bool    // a write stores the new value, and does not delete the old
}

// Eviction is how a cache makes room.
type Eviction struct {
	Age    float64 // at which an unread entry goes, or the mean of that if it is Random
	Random bool
}

// State is a cache's figures. Rates are per second.
type State struct {
	Misses, Evictions, Expiries float64
	Entries, Bytes              float64 // the bytes are those of the values
	Expiring, Left              float64 // entries with a TTL, and the sum of what is left of it
}

// Add adds another kind of data.
func (s *State) Add(o State) {
	*s = State{
		s.Misses + o.Misses, s.Evictions + o.Evictions, s.Expiries + o.Expiries,
		s.Entries + o.Entries, s.Bytes + o.Bytes, s.Expiring + o.Expiring, s.Left + o.Left,
	}
}

// Oldest is the age of the simulator's service, in seconds. It stands in for a TTL of never.
const Oldest = 90 * 24 * 3600

// Steady returns the state of a kind of data.
func (r Rules) Steady(bands []Band, eviction Eviction) (s State) {
	for _, b := range bands {
		life, age, expired, evicted := r.life(b, eviction)
		absent := 1/b.Reads + r.Fill
		if r.Updates {
			absent = max(0, 1-b.Writes*life) * (1 + b.Reads*r.Fill) / (b.Reads + b.Writes)
		}
		cycles := b.Keys / (life + absent)
		s.Misses += cycles * absent * b.Reads
		s.Evictions += cycles * evicted
		s.Expiries += cycles * expired
		s.Entries += cycles * life
		s.Bytes += cycles * life * b.Size
		if r.TTL < Oldest {
			s.Left += cycles * (life*r.TTL - age)
		}
	}
	if min(r.TTL, r.Idle) < Oldest {
		s.Expiring = s.Entries
	}
	return s
}

// life returns the mean time that an entry stays, the integral of its age over that time, and the chances that it expires and is evicted.
func (r Rules) life(b Band, eviction Eviction) (life, age, expired, evicted float64) {
	ttl, unread, ending := min(r.TTL, Oldest), min(r.Idle, eviction.Age), b.Writes
	if eviction.Random {
		unread, ending = r.Idle, ending+1/eviction.Age
	}
	life, age, expired = decay(ending, min(ttl, unread))
	if reads := b.Reads * unread; ttl > unread {
		// An entry that was read in time stays until the first long pause between reads, which is about exponential.
		read := -math.Expm1(-reads)
		pause := read * b.Reads / (math.Expm1(min(reads, 500)) - reads + 1e-300)
		if reads < 1e-4 {
			pause = 2 / unread
		}
		// For one more such time, the chance that it is still there falls in a straight line.
		if gone := b.Reads * (1 - read) * (ttl - unread) / read; ttl < 2*unread && gone < 1 {
			pause = min(pause, -math.Log1p(-gone)/(ttl-unread))
		}
		further, furtherAge, lasts := decay(ending+pause, ttl-unread)
		left := expired * read
		life, age, expired = life+left*further, age+left*(unread*further+furtherAge), left*lasts
	}
	rest := max(0, 1-b.Writes*life-expired)
	switch {
	case eviction.Random:
		evicted = life / eviction.Age
	case eviction.Age <= r.Idle && eviction.Age < ttl:
		evicted = rest
	}
	return life, age, expired + rest - evicted, evicted
}

// decay integrates e^(−rate·t) and t·e^(−rate·t) over a span, and returns what is left at its end.
func decay(rate, span float64) (area, moment, left float64) {
	x := rate * span
	if x < 1e-4 {
		return span * (1 - x/2), span * span * (0.5 - x/3), 1 - x
	}
	left = math.Exp(-x)
	return (1 - left) / rate, (1 - left*(1+x)) / (rate * rate), left
}

// AgeFor returns the eviction age at which the memory comes to a capacity, or infinity if everything fits.
func AgeFor(capacity float64, memory func(age float64) float64) float64 {
	if memory(math.Inf(1)) <= capacity {
		return math.Inf(1)
	}
	low, high := 1e-4, 10.0*Oldest
	for high > 1.002*low {
		if middle := math.Sqrt(low * high); memory(middle) > capacity {
			high = middle
		} else {
			low = middle
		}
	}
	return math.Sqrt(low * high)
}
