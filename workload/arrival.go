// Package workload turns a scenario's streams into requests. It knows no runtime, so every
// strategy meets the same requests at the same instants.
package workload

import (
	"time"

	"github.com/cachedrill/cachedrill/rows"
)

// Arrival is one key of one request.
type Arrival struct {
	At     time.Duration // since the start of the measured time; negative in a warm-up
	Key    rows.Key
	Route  uint16 // uniformly random, to pick an instance with
	Stream uint16 // index into the scenario's streams
	More   uint16 // how many of the following arrivals are further keys of this read
	Op     rows.Op
	Marks  Marks
}

// Marks qualify an arrival.
type Marks uint8

const (
	// ReadBack marks a write whose client then reads the row.
	ReadBack Marks = 1 << iota
	// Expiry marks an event that is not a request: the key's cached copies expire at this instant.
	Expiry
	// Rogue marks another such event: the row is changed directly in the database.
	Rogue
	// FirstLost marks a write of a warm start whose first cache command may be lost, if a fault loses commands. The
	// higher bits mean the same for its later commands.
	FirstLost
)

// MostLost is how many of a write's commands Marks has a bit for.
const MostLost = 5
