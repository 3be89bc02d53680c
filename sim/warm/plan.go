// Package warm draws the history that leaves a cache in its steady state.
//
// Simulating several TTLs of traffic would cost more than the run itself, and most of it would be
// hits that change nothing. So each cached row's past is drawn from theory, and only the requests
// that shaped its present copy are kept: the read that filled it, the write that it raced with or
// was outdated by, and its last read. The simulator replays those through the strategy's own code.
package warm

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/units"
	"github.com/cachedrill/cachedrill/workload"
)

// Effect is what a write does to its row's entry in the end.
type Effect uint8

// The effects of a write.
const (
	Keeps  Effect = iota
	Drops         // deletes it
	Renews        // replaces it, if there is one
	Fills         // stores one either way
)

// Life is how long a strategy kept one row, when its handlers drew a given chance.
type Life struct {
	Size, Bytes  int64         // of the row, and of its entry
	Fresh, Whole time.Duration // until a read reloads it, and until it is gone
	Chance       uint16
}

// Kind is one kind of data: its traffic, and what its strategy was seen to do.
type Kind struct {
	Data      int
	Bands     []workload.Band
	Lives     []Life
	ReadFills bool
	OnWrite   Effect
	Blocks    bool          // rows share entries, so their histories are only a first guess
	Idle      time.Duration // an entry also expires when unread this long
	Race      time.Duration // how long after a write begins a read can still matter to its outcome
	ReadBack  time.Duration // how long after a write begins it is read back, if it is
}

// The service has been up for ten of its longest TTLs, within these bounds.
const (
	longestUptime = 90 * 24 * time.Hour
	idlePeriods   = 64 // each costs a read in the history
	longestRace   = time.Minute
)

// Plan is a history that is ready to be drawn.
type Plan struct {
	Length   time.Duration // how far back it reaches
	Entries  float64       // about how many it leaves in the cache
	Turnover time.Duration // how long an unread entry lasts in the full cache; 0 if that never fills
	Settling time.Duration // of full traffic that must follow it

	kinds    []*sketch
	arrivals float64
}

// sampleSize is how many rows are drawn to find out which will fit.
const sampleSize = 20_000

// fullness leaves room for the error of that sample and for uneven nodes. Settling fills the rest.
const fullness = 0.98

// NewPlan works out which rows a cache of the given capacity holds.
func NewPlan(kinds []Kind, population *workload.Population, capacity units.Capacity, source random.Source) *Plan {
	p := &Plan{}
	for _, kind := range kinds {
		s := newSketch(kind, population, &source, capacity.Bytes > 0)
		p.kinds = append(p.kinds, s)
		p.Length = max(p.Length, duration(s.uptime+2*s.race)+time.Second)
		p.Settling = max(p.Settling, duration(s.race))
		if kind.Blocks {
			p.Settling = max(p.Settling, duration(2*s.longest))
		}
	}
	room := math.Inf(1)
	if capacity.Limited() {
		room = fullness * (float64(capacity.Entries) + float64(capacity.Bytes))
	}
	turnover := p.cheTime(room)
	sample := p.sample(turnover)
	slices.SortFunc(sample, func(a, b resident) int { return cmp.Compare(a.unread, b.unread) })
	for _, r := range sample {
		if room -= r.weight; room < 0 {
			turnover = r.unread
			break
		}
		p.Entries += r.rows
		p.arrivals += r.arrivals
	}
	if room >= 0 {
		turnover *= reach
	}
	for _, s := range p.kinds {
		s.gap, s.cutoff = min(turnover, s.idle), min(turnover, s.idle)
	}
	if p.Turnover = duration(turnover); room >= 0 {
		p.Turnover = 0
	}
	return p
}

// Distinct returns how many rows are read or written in a time, in seconds.
func Distinct(bands []workload.Band, span float64) (rows float64) {
	for _, band := range bands {
		if rate := band.Reads + band.Updates; rate > 0 {
			rows -= float64(band.Ranks) * math.Expm1(-rate*span)
		}
	}
	return rows
}

// cheTime returns how long it takes to touch rows that fill the room (Che, Tung and Wang, 2002).
// Deletes and expiry make the real turnover longer.
func (p *Plan) cheTime(room float64) float64 {
	touched := func(span float64) (weight float64) {
		for _, s := range p.kinds {
			weight += s.meanWeight * Distinct(s.Bands, min(span, s.longest, s.idle))
		}
		return weight
	}
	low, high := 1e-6, longestUptime.Seconds()
	if touched(high) <= room {
		return math.Inf(1)
	}
	for high > low*1.01 {
		if middle := math.Sqrt(low * high); touched(middle) < room {
			low = middle
		} else {
			high = middle
		}
	}
	return high
}

// reach is how many times Che's time the real turnover may be.
const reach = 8

// resident stands for several cached rows in a sample.
type resident struct{ unread, rows, weight, arrivals float64 }

func (p *Plan) sample(turnover float64) (sample []resident) {
	for _, s := range p.kinds {
		s.gap, s.cutoff = min(turnover, s.idle), min(reach*turnover, s.idle)
		size := float64(sampleSize)
		if math.IsInf(turnover, 1) {
			size /= 4 // it only has to size the tables
		}
		share := min(1, size/Distinct(s.Bands, min(s.cutoff, s.longest, s.uptime)))
		s.eachRow(share, func(unread, weight float64) {
			sample = append(sample, resident{unread, 1 / share, weight / share, float64(len(s.out)) / share})
			s.out = s.out[:0]
		})
	}
	return sample
}

// Arrivals draws the history, which ends at an instant. An arrival's Route is the chance that its
// handlers must draw. It calls checkIn now and then, since a large history takes a while.
func (p *Plan) Arrivals(end time.Duration, checkIn func()) []workload.Arrival {
	out := make([]workload.Arrival, 0, int(p.arrivals*1.08)+1024)
	for _, s := range p.kinds {
		s.out, s.end = out, end
		s.eachRow(1, func(float64, float64) {
			if len(s.out)%1024 < 4 {
				checkIn()
			}
		})
		out, s.out = s.out, nil
	}
	sortByTime(out, checkIn)
	return out
}

func duration(seconds float64) time.Duration {
	return time.Duration(min(seconds, 2*longestUptime.Seconds()) * float64(time.Second))
}
