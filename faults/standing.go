package faults

import "time"

// Standing reports whether the fault has always been present, and so is also active before 0s. That holds for a
// loss rate, a lag, a slowness and any fault that repeats, unless it has an `at`.
func (f Fault) Standing() bool {
	if rogue, ok := f.Options.(*rogueWrite); ok && rogue.Op == "delete" {
		return false // it would have emptied the table
	}
	_, continuous := f.Options.(continuous)
	return f.At == nil && (continuous || f.Every != nil)
}

// continuous is implemented by the faults that a service can live with: loss rates, lags and slownesses.
type continuous interface{ addTo(*Summary) }

// Summary is the combined effect of the standing faults, at the place that they affect most.
type Summary struct {
	LostGets, LostSets, LostDeletes float64 // the chance for each cache command
	SomeNodes                       bool    // a loss is limited to some of the cache nodes
	LostBroadcasts                  float64 // the chance for each message and receiver
	ReadErrors, WriteErrors         float64 // the chance for each query
	CacheSlow, DBSlow               float64 // factors
	ReplicaLag, ChangeLag           time.Duration
	RogueWrites                     []RogueWrites
	Periods                         []time.Duration // of the faults that repeat, which the other fields leave out
}

// RogueWrites is a stream of updates that go straight to the database.
type RogueWrites struct {
	Data    string  // empty for the first kind
	Rate    float64 // per second
	Popular bool
}

// Summarise adds up the standing faults among all.
func Summarise(all []Fault) Summary {
	sum := Summary{CacheSlow: 1, DBSlow: 1}
	for _, f := range all {
		switch {
		case !f.Standing():
		case f.Every != nil:
			sum.Periods = append(sum.Periods, *f.Every)
		default:
			f.Options.(continuous).addTo(&sum)
		}
	}
	return sum
}

// Lost returns the highest chance that a command which changes the cache is lost.
func (s Summary) Lost() float64 { return max(s.LostSets, s.LostDeletes) }

// Recurs reports whether the fault acts again and again, rather than setting a condition once.
func (f Fault) Recurs() bool {
	_, writes := f.Options.(*rogueWrite)
	return writes || f.Every != nil
}

// either returns the chance that at least one of two independent things happens.
func either(a, b float64) float64 { return 1 - (1-a)*(1-b) }
