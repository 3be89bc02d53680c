package warm

// This file looks at a simulated past, and asks for a longer one if the service had not settled.

import (
	"math"
	"time"

	"gonum.org/v1/gonum/stat"
)

// sliceCount is into how many equal parts the second half of a simulated past is cut.
const sliceCount = 16

// slice is what happened in one of them.
type slice struct {
	reads, hits, failed, stale float64
	entries                    float64 // in all stores, at its end
	dbBusy                     float64 // the mean share of the busiest server's connections
	lockWaiters                float64 // queries that wait for a row's lock, at its end
}

const (
	// leastToLearn is how many requests the first look at something that learns is based on.
	leastToLearn = 500_000
	// learningBudget is how many requests such a past may have when it is extended more than once.
	learningBudget  = 20e6
	extensionFactor = 4
	// queueBuildUp is how long a database that is 3% over its capacity takes to fall a second behind.
	queueBuildUp = 32 * time.Second
	// lockBuildUp is how long the writers of a row that is 5% too hot take to hold a pool of a thousand connections.
	lockBuildUp = 128 * time.Second
)

// setLength rounds a length up, so that each quarter has whole seconds and the same share of what repeats.
func (p *Plan) setLength(length time.Duration) {
	unit := time.Second
	if p.learns {
		if unit *= 4; p.step < length {
			unit = max(unit, 4*p.step)
		}
	}
	if length != p.service.Warmup {
		length = (length + unit - 1) / unit * unit
	}
	p.Simulated = length
}

// review takes the second half of the simulated past. It reports whether the service has settled
// and, if not, whether the plan is now for a longer past, from which the run must begin again.
func (p *Plan) review(half [sliceCount]slice) (settled, extended bool) {
	if p.brief {
		return true, false
	}
	busy, failing := p.overload(half[:])
	var length time.Duration
	budget := extensionFactor*p.service.Requests + cheapRequests
	switch {
	case failing && p.draining > p.Simulated:
		length = p.draining // the history takes it that every miss is filled
	case busy && min(p.draining, queueBuildUp) > p.Simulated:
		length = min(p.draining, queueBuildUp)
	case !busy && !failing && queuesForLocks(half[sliceCount/2:]) && lockBuildUp > p.Simulated:
		length = min(extensionFactor*p.Simulated, lockBuildUp)
	case p.learns && changing(half[:sliceCount/2], half[sliceCount/2:]):
		length, budget = min(extensionFactor*p.Simulated, longestUptime), max(budget, learningBudget)
		if !p.extended {
			budget = math.Inf(1)
		}
	default:
		return true, false
	}
	if length <= p.Simulated || p.Rate*length.Seconds() > min(budget, p.service.MostRequests) {
		return false, false
	}
	p.setLength(length)
	p.extended = true
	return false, true
}

// overload reports whether the database was always busy, and whether many misses failed.
func (p *Plan) overload(half []slice) (busy, failing bool) {
	const saturated, many, few = 0.97, 0.1, 20
	var share, failed, missed float64
	for _, s := range half {
		share, failed, missed = share+s.dbBusy/float64(len(half)), failed+s.failed, missed+s.reads-s.hits
	}
	return share > saturated, failed > few && failed > (p.service.Faults.ReadErrors+many)*missed
}

// queuesForLocks reports whether so many writers waited for rows that their queue may still be growing.
func queuesForLocks(slices []slice) bool {
	const many = 8
	var waiters float64
	for _, s := range slices {
		waiters += s.lockWaiters / float64(len(slices))
	}
	return waiters >= many
}

// changing reports whether two quarters differ by more than their slices vary. What settles slowly has
// about five times the difference still to go, so the bounds are a fifth of what a steady state is held to.
func changing(third, last []slice) bool {
	differs := func(figure func(slice) float64, allowed float64) bool {
		var means, variances [2]float64
		for i, quarter := range [][]slice{third, last} {
			values := make([]float64, len(quarter))
			for j, s := range quarter {
				values[j] = figure(s)
			}
			means[i], variances[i] = stat.MeanVariance(values, nil)
		}
		noise := math.Sqrt((variances[0] + variances[1]) / float64(len(last)))
		return math.Abs(means[1]-means[0]) > max(allowed, 3*noise)
	}
	return differs(func(s slice) float64 { return s.hits / s.reads }, 0.002) ||
		differs(func(s slice) float64 { return math.Log(s.stale/s.reads + 0.01) }, 0.016) ||
		differs(func(s slice) float64 { return math.Log1p(s.entries) }, 0.016)
}
