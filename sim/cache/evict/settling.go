package evict

import "time"

// Settling says how a full cache gets from what LRU would hold to a policy's own steady state. The
// figures are where its hit ratio came within 0.003 of a far longer run's.
type Settling struct {
	Turnovers float64 // how long that takes, as a multiple of the time that LRU keeps an unread entry
	Requests  float64 // the fewest requests that it takes, for each entry
	Learns    bool    // it favours entries for their past use, so it may take longer
	Freezes   bool    // most of its entries stay until they expire or are deleted
	Random    bool    // any entry is as likely to go as any other
	Volatile  bool    // it evicts only entries that have a TTL

	Scales bool          // it is Scoring, and settles alike in a cache of any size
	Decay  time.Duration // how long its counts take to settle, however fast the cache turns over
}

var (
	asLRU    = Settling{Turnovers: 0.1}
	nearLRU  = Settling{Turnovers: 1, Scales: true}
	nearLFU  = Settling{Turnovers: 4, Learns: true, Scales: true, Decay: 8 * time.Minute}
	atRandom = Settling{Turnovers: 3, Scales: true, Random: true}
	byTurns  = Settling{Turnovers: 3}
	learning = Settling{Turnovers: 4, Learns: true}
	counting = Settling{Turnovers: 8, Requests: 80, Learns: true}
	freezing = Settling{Turnovers: 8, Learns: true, Freezes: true}
)

func (s Settling) volatile() Settling {
	s.Volatile = true
	return s
}
