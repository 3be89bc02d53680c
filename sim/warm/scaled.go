package warm

// This file settles sampled and random eviction on a scaled-down cache. Such a policy takes several turnovers to
// reach its steady state, and a sample of the rows in a cache that is as much smaller reaches the same one
// (Waldspurger et al., "Cache Modeling and Optimization using Miniature Simulations", 2017).

import (
	"math"
	"sort"
	"time"

	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/sim/cache/evict"
	"github.com/cachedrill/cachedrill/units"
)

const (
	// The small cache has one in so many of the entries, and at least fewestScaled.
	scaledDownBy, fewestScaled = 32, 20_000
	// A row with more reads in a turnover than this is evicted no less often for them, so it gets no more.
	mostReadsPerTurnover = 200
	// scaledSteps is into how many equal steps the small cache's past is cut. The second half of them is measured.
	scaledSteps = 64
	// mostStretch bounds settled.stretch for rows that were never evicted.
	mostStretch = 1000
)

// settled is what a policy does with the rows of one band.
type settled struct {
	stretch float64 // how many times as long as under LRU they may go unread
	scores  []int64 // a sample of the policy's scores for those that are cached
}

// scaledBand is a band's rows in the small cache. Rates are per row and second.
type scaledBand struct {
	*settled
	first, rows  uint64
	weight       float64 // of an entry
	reads, drops float64
	fullRate     float64 // of both, before they were limited
	usesByMiss   int

	cached              int
	cachedTime, evicted float64 // while it is measured
}

type scaledEntry struct {
	row  uint64
	band *scaledBand
}

// scaledCache is the small cache, which only reads and drops its rows.
type scaledCache struct {
	policy  evict.Scoring
	now     time.Duration
	rand    *random.Source
	free    float64
	bands   []*scaledBand
	rates   []float64 // of all events on the bands up to each
	slots   flat.Index
	entries flat.Pool[scaledEntry]
}

// settle finds out what the policy holds at an instant, for each band of the history's sketches.
func (h *History) settle(end time.Duration, seed uint64, checkIn func()) {
	turnover, share := h.Turnover.Seconds(), min(1, max(1.0/scaledDownBy, fewestScaled/h.Entries))
	length := duration(max(2*h.policy.Turnovers*turnover, min(h.policy.Decay.Seconds(), 20*h.policy.Turnovers*turnover)))
	c := &scaledCache{now: end - length, rand: h.rand, free: share * h.room}
	c.policy = h.policy.New(evict.Config{Seed: h.rand.Uint64(), Now: &c.now, Epoch: evict.EpochOf(seed)}).(evict.Scoring)
	for _, s := range h.kinds {
		c.addBands(s, share, mostReadsPerTurnover/turnover)
	}
	c.fillAsLRU(turnover)
	for step := range scaledSteps {
		checkIn()
		c.run(length / scaledSteps)
		for _, b := range c.bands {
			if b.cachedTime += float64(b.cached) * (length / scaledSteps).Seconds(); step < scaledSteps/2 {
				b.cachedTime, b.evicted = 0, 0
			}
		}
	}
	c.conclude(turnover)
}

func (c *scaledCache) addBands(s *sketch, share, mostReads float64) {
	s.settled = make([]settled, len(s.Bands))
	var first uint64
	var rate float64
	if last := len(c.bands) - 1; last >= 0 {
		first, rate = c.bands[last].first+c.bands[last].rows, c.rates[last]
	}
	for i, band := range s.filling() {
		rows := math.Ceil(share * float64(band.Ranks))
		b := &scaledBand{settled: &s.settled[i], first: first, rows: uint64(rows), reads: band.Reads + band.Updates, usesByMiss: s.Uses.ByMiss}
		// An entry that is read while it is stale is renewed in place, and only the others expire.
		b.drops = math.Exp(-b.reads*(s.Lives[0].Whole-s.Lives[0].Fresh).Seconds()) / s.meanFresh
		if b.weight = s.meanWeight * share * float64(band.Ranks) / rows; s.OnWrite == Drops {
			b.drops += s.Bands[i].Updates
		}
		if b.fullRate = b.reads + b.drops; b.reads > mostReads {
			b.reads, b.drops = mostReads, b.drops*mostReads/b.reads
		}
		first, rate = first+b.rows, rate+rows*(b.reads+b.drops)
		c.bands, c.rates = append(c.bands, b), append(c.rates, rate)
	}
}

// fillAsLRU gives the cache a head start: the rows that were read within one turnover.
func (c *scaledCache) fillAsLRU(turnover float64) {
	for _, b := range c.bands {
		stride := b.reads * turnover
		for row := math.Floor(c.rand.Exp() / stride); row < float64(b.rows); row += 1 + math.Floor(c.rand.Exp()/stride) {
			c.read(b, b.first+uint64(row))
		}
	}
}

func (c *scaledCache) run(span time.Duration) {
	from, total := c.now, c.rates[len(c.rates)-1]
	for at := c.rand.Exp() / total; at < span.Seconds(); at += c.rand.Exp() / total {
		c.now = from + duration(at)
		b := c.bands[sort.SearchFloat64s(c.rates, total*c.rand.Float())]
		row := b.first + c.rand.Below(b.rows)
		if c.rand.Float()*(b.reads+b.drops) < b.reads {
			c.read(b, row)
		} else if slot := c.slots.Get(row); slot != 0 {
			c.policy.Remove(slot)
			c.forget(slot)
		}
	}
	c.now = from + span
}

func (c *scaledCache) read(b *scaledBand, row uint64) {
	if slot := c.slots.Get(row); slot != 0 {
		c.policy.Hit(slot)
		return
	}
	for c.free -= b.weight; c.free < 0 && c.entries.Len() > 0; {
		victim := c.policy.Evict()
		c.entries.At(victim).band.evicted++
		c.forget(victim)
	}
	slot := c.entries.Take()
	*c.entries.At(slot) = scaledEntry{row, b}
	b.cached++
	c.slots.Add(row, slot)
	c.policy.Insert(slot, evict.Entry{Key: row, Expires: units.Never / 4})
	for range b.usesByMiss {
		c.policy.Hit(slot)
	}
}

func (c *scaledCache) forget(slot uint32) {
	e := c.entries.At(slot)
	c.free += e.band.weight
	e.band.cached--
	c.slots.Delete(e.row)
	c.entries.Give(slot)
}

// conclude turns how often a band's entries were evicted into the pause that would lose them as often.
// With reads at a rate r, drops at d and evictions at e, a share e/(r+d+e) of the reads miss because of an
// eviction. Where an entry is lost after a pause of g seconds, that share is exp(-(r+d)g).
func (c *scaledCache) conclude(turnover float64) {
	for slot := range c.entries.Slots() {
		if e := c.entries.At(slot); c.slots.Get(e.row) == slot {
			e.band.scores = append(e.band.scores, c.policy.Score(slot))
		}
	}
	for i, b := range c.bands {
		switch rate := b.fullRate; {
		case b.evicted > 0:
			b.stretch = min(math.Log1p(rate*b.cachedTime/b.evicted)/rate/turnover, mostStretch)
		case b.reads*turnover > 1:
			b.stretch = mostStretch
		}
		if b.stretch == 0 { // too few of its rows were cached to tell
			b.stretch = 1
		}
		if b.scores == nil && i > 0 {
			b.scores = c.bands[i-1].scores
		}
	}
}
