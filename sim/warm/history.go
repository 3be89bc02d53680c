package warm

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/cache/evict"
	"github.com/cachedrill/cachedrill/units"
	"github.com/cachedrill/cachedrill/workload"
)

// History is the head start. Most of a cache's past is hits that change nothing, so it keeps only the
// requests that shaped each present copy: the read that filled it, the write that it raced with or was
// outdated by, and its last read. The simulator replays those through the strategy's own code.
type History struct {
	Entries  float64       // about how many it leaves in the cache
	Requests float64       // about how many it has, apart from plain fills
	Written  float64       // about how many of them are writes
	Turnover time.Duration // how long an unread entry lasts in the full cache; 0 if that never fills

	kinds []*sketch
	rand  *random.Source
	room  float64
	nodes int
	swept bool // expiry is active

	overfills bool        // it holds a little more than fits, which is evicted at its end
	surplus   float64     // the share of the room that is enough for that
	policy    *evict.Kind // unless nil, it holds what this policy would and not what LRU would
}

// sampleSize is how many rows are drawn to find out which will fit.
const sampleSize = 20_000

// A history that does not overfill takes this share of the cache, and the simulated past fills the rest.
const underfilled = 0.98

// leastSurplus allows for what the history only approximates, beyond the error of its sample.
const leastSurplus = 0.03

// newHistory works out which rows the cache holds, as if it evicted the least recently used.
func newHistory(service Service, source random.Source) *History {
	h := &History{rand: &source, room: roomOf(service.Capacity), nodes: service.Nodes, swept: !service.LazyExpiry, overfills: service.Policy.Name == "lru" && service.oneOrder()}
	for _, d := range service.Data {
		if len(d.Lives) == 0 || d.Preloads || d.Pages != nil {
			continue
		}
		top := d
		if top.Bands, d.Bands = splitBands(d.Bands, d.Pinned); d.Pinned > 0 {
			top.Lives = []Life{d.Lives[0]}
			top.Lives[0].Fresh, top.Lives[0].Whole = units.Never, units.Never
			h.kinds = append(h.kinds, newSketch(top, service, &source))
		}
		h.kinds = append(h.kinds, newSketch(d, service, &source))
	}
	h.fit()
	return h
}

// fit finds for how long an entry may go unread, so that the cache is just full.
func (h *History) fit() {
	room := underfilled * h.room
	turnover := cheTime(room, h.loads())
	sample := h.sample(turnover)
	slices.SortFunc(sample, func(a, b resident) int { return cmp.Compare(a.unread, b.unread) })
	if h.surplus = h.surplusFor(fitting(sample, room, math.Inf(1))); h.overfills {
		room = (1 + h.surplus) * h.room
	}
	sweep := math.Inf(1)
	if h.swept {
		sweep = sweepTime(fitting(sample, room, 0), h.nodes)
	}
	held := fitting(sample, room, sweep)
	h.Entries, h.Requests, h.Written = 0, 0, 0
	for _, r := range held {
		share := r.present(sweep)
		h.Entries += share * r.rows
		h.Requests += share * r.requests
		h.Written += share * r.writes
	}
	if len(held) < len(sample) {
		turnover = sample[len(held)].unread
		h.Turnover = max(duration(turnover), 1)
	} else {
		turnover *= reach
	}
	for _, s := range h.kinds {
		s.sweep = min(s.sweep, sweep)
		s.limit(turnover, turnover)
	}
}

// surplusFor returns how much more than fits must be drawn for every node to be full. That is three standard
// deviations of the sample's weight and of one node's, which are large where a few rows are far bigger than the rest.
func (h *History) surplusFor(held []resident) float64 {
	var weight, variance float64
	for _, r := range held {
		weight += r.weight
		variance += r.weight * r.weight * (1 + float64(h.nodes)/r.rows)
	}
	return max(leastSurplus, min(3*math.Sqrt(variance)/max(weight, 1), 1))
}

// splitBands divides bands into those of the ranks below a given one, and the rest.
func splitBands(bands []workload.Band, rank uint64) (below, rest []workload.Band) {
	for _, band := range bands {
		first := band
		if first.Ranks = min(band.Ranks, rank-min(rank, band.FirstRank)); first.Ranks > 0 {
			below = append(below, first)
		}
		if band.FirstRank, band.Ranks = band.FirstRank+first.Ranks, band.Ranks-first.Ranks; band.Ranks > 0 {
			rest = append(rest, band)
		}
	}
	return below, rest
}

func (h *History) loads() (loads []load) {
	for _, s := range h.kinds {
		stays := min(s.longest, s.idle)
		if s.sweep > s.longest { // nothing removes what has expired
			stays = s.sweep
		}
		loads = append(loads, load{s.filling(), s.meanWeight, stays})
	}
	return loads
}

// reach is how many times Che's time the real turnover may be.
const reach = 8

// resident stands for several cached rows in a sample.
type resident struct {
	unread, expired                float64 // for how long; the latter is 0 for an entry that is alive
	rows, weight, requests, writes float64
}

// present returns the chance that a sweep which comes round in this time has not removed the entry yet.
func (r resident) present(sweep float64) float64 {
	if r.expired == 0 {
		return 1
	}
	return max(0, 1-r.expired/sweep)
}

// fitting returns the start of a sample that fits in the room.
func fitting(sample []resident, room, sweep float64) []resident {
	for i, r := range sample {
		if room -= r.weight * r.present(sweep); room < 0 {
			return sample[:i]
		}
	}
	return sample
}

func (h *History) sample(turnover float64) (sample []resident) {
	for _, s := range h.kinds {
		s.limit(turnover, reach*turnover)
		size := float64(sampleSize)
		if math.IsInf(turnover, 1) {
			size /= 4 // it decides nothing but the sweep and the tables' size
		}
		share := min(1, size/Distinct(s.filling(), min(s.reach, s.idle+s.sweep, s.longest+s.sweep)))
		s.eachRow(share, func(unread, expired float64, life *Life) {
			r := resident{unread: unread, expired: expired, rows: 1 / share, weight: s.weight(life) / share, requests: float64(len(s.out)) / share}
			for _, a := range s.out {
				if a.Op != rows.Read {
					r.writes += 1 / share
				}
			}
			sample, s.out = append(sample, r), s.out[:0]
		})
	}
	return sample
}

// Drawn is a history, ready to be played.
type Drawn struct {
	arrivals []workload.Arrival // in order
	fills    *fills
}

// draw draws the history, which ends at an instant. An arrival's Route is the chance that its
// handlers must draw. Position tells how far into its next round active expiry will come to a key, from 0
// up to 1. It calls checkIn now and then, since a large history takes a while.
func (h *History) draw(end time.Duration, position func(rows.Key) float64, checkIn func()) *Drawn {
	out, plain := make([]workload.Arrival, 0, int(h.Requests*1.08)+1024), new(fills)
	for i, s := range h.kinds {
		s.out, s.fills, s.index, s.end, s.keyOf = out, plain, uint16(i), end, s.population.KeysAt(s.Index, end)
		if h.swept {
			s.unswept = func(key rows.Key) float64 { return 1 - position(key) }
		}
		drawn := 0
		s.eachRow(1, func(_, _ float64, _ *Life) {
			if drawn++; drawn%1024 == 0 {
				checkIn()
			}
		})
		out, s.out, s.fills = s.out, nil, nil
	}
	sortByTime(out, checkIn)
	return &Drawn{out, plain}
}

// scoreOf draws a score for a key's entry from those of its band in the small cache.
func (h *History) scoreOf(key rows.Key) (score int64, known bool) {
	for _, s := range h.kinds {
		if s.Index != key.Data() || !key.HoldsRow() {
			continue
		}
		rank := s.population.Rank(key.Row())
		band := sort.Search(len(s.Bands), func(i int) bool { return s.Bands[i].FirstRank+s.Bands[i].Ranks > rank })
		if band < len(s.Bands) && s.settled[band].scores != nil {
			scores := s.settled[band].scores
			return scores[h.rand.Below(uint64(len(scores)))], true
		}
	}
	return 0, false
}
