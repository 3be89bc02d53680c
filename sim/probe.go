package sim

import (
	"math/bits"
	"slices"
	"sort"
	"time"

	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/warm"
	"github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
	"github.com/cachedrill/cachedrill/workload"
)

// probeBits sets how many rows are tried, to see how a strategy's TTLs spread.
const probeBits = 7

// prober finds out what a strategy does to the cache by trying it on a world of its own, so that a
// warm start is right for any strategy, with nothing to declare.
type prober struct {
	*world
	cached map[rows.Key]history.Step
}

func (w *world) planHistory() (*warm.Plan, error) {
	config := w.Config
	config.Faults, config.Scopes, config.Progress = nil, nil, nil
	config.System.Cache.Capacity, config.System.Cache.Replicas, config.System.Cache.Nodes = units.Capacity{}, 0, 1
	config.System.App.Instances, config.System.DB.Replicas = 1, 0
	p := &prober{cached: map[rows.Key]history.Step{}}
	config.Observe, config.Watch = p.observe, nil
	var err error
	if p.world, err = newWorld(w.ctx, config); err != nil {
		return nil, err
	}
	p.startClock(0)
	var kinds []warm.Kind
	for _, k := range p.kinds {
		loadsItself := !k.Fills && slices.ContainsFunc(k.Triggers, func(t strategies.Trigger) bool { return t.On == strategies.OnSetUp })
		if bands := w.population.Bands(k.index); k.Caches && !loadsItself && len(bands) > 0 {
			if kind := p.probe(k); len(kind.Lives) > 0 {
				pinned, life := p.pinned(k, &kind)
				kind.Race, kind.ReadBack = kind.Race+w.longestLag(k), w.readBackDelay(k)
				top := kind
				if top.Bands, kind.Bands = splitBands(bands, pinned); pinned > 0 {
					top.Lives = []warm.Life{life}
					kinds = append(kinds, top)
				}
				kinds = append(kinds, kind)
			}
		}
	}
	return warm.NewPlan(kinds, w.population, w.cache.Capacity, w.source("history")), nil
}

// longestLag is about the longest that a write can race with a read, beyond what its handler waits.
func (w *world) longestLag(k *kind) time.Duration {
	rare := func(latency units.Distribution[time.Duration]) time.Duration {
		sampler := random.NewSampler(latency)
		return time.Duration(sampler.Quantile(0.999))
	}
	lag := 2 * (rare(w.db.Read) + rare(w.db.Write) + rare(w.cache.Latency))
	if w.db.Replicas > 0 {
		lag += rare(w.db.ReplicaLag)
	}
	if slices.ContainsFunc(k.Triggers, func(t strategies.Trigger) bool { return t.On == strategies.OnChange }) {
		lag += rare(w.db.ChangeLag)
	}
	return lag
}

func (w *world) readBackDelay(k *kind) (longest time.Duration) {
	for _, s := range w.Streams {
		if s.ReadBack.Share > 0 && w.dataIndex(s.Data) == k.index {
			longest = max(longest, s.ReadBack.After)
		}
	}
	return longest + time.Duration(w.System.DB.Write.Mean()+2*w.cache.Latency.Mean())
}

func (p *prober) observe(step history.Step) {
	switch {
	case !step.Shared:
	case step.What == history.Stored:
		p.cached[step.Key.Row()] = step
	case step.What == history.Removed:
		delete(p.cached, step.Key.Row())
	}
}

// try runs one request and all that follows from it, and returns how long that took.
func (p *prober) try(key rows.Key, op rows.Op, chance uint16) time.Duration {
	began := p.now
	p.instant, p.replaying = true, true
	p.arrive([]workload.Arrival{{Key: key, Op: op, Route: chance}}, false)
	p.runUntil(p.now)
	p.runWhile(p.busy)
	return p.now - began
}

// holds returns the cache's entry for a row, if it is one that would be served as it is.
func (p *prober) holds(key rows.Key) (history.Step, bool) {
	step, ok := p.cached[key]
	return step, ok && !step.Value.Has(rows.Outdated)
}

func (p *prober) probe(k *kind) warm.Kind {
	p.setUp(k)
	keys := uint64(p.Data[k.index].Keys)
	kind := warm.Kind{Data: k.index, Idle: k.Idle}
	// Idle expiry would hide the TTL.
	k.Idle = never
	var key rows.Key
	for i := range uint16(1 << probeBits) {
		// From the least popular half, which no part treats specially.
		key = p.population.Key(k.index, keys-1-uint64(i)*(keys/2)>>probeBits)
		chance := bits.Reverse16(i) + 1<<(15-probeBits)
		p.empty()
		if p.try(key, rows.Read, chance); i == 0 {
			_, kind.ReadFills = p.holds(key)
		}
		if !kind.ReadFills {
			p.try(key, rows.Update, chance)
		}
		if step, ok := p.holds(key); ok {
			kind.Lives = append(kind.Lives, p.life(step, chance))
			kind.Blocks = kind.Blocks || step.Key.Space() == rows.BlockSpace
		}
	}
	before, _ := p.holds(key)
	kind.Race = p.try(key, rows.Update, 0)
	after, kept := p.holds(key)
	p.cache.nodes[0].clear("")
	p.try(key, rows.Update, 0)
	switch _, fills := p.holds(key); {
	case fills:
		kind.OnWrite = warm.Fills
	case !kept:
		kind.OnWrite = warm.Drops
	case after.Value.Version != before.Value.Version:
		kind.OnWrite = warm.Renews
	}
	return kind
}

func (p *prober) empty() {
	p.cache.nodes[0].clear("")
	for _, tb := range p.tables {
		if tb.spec.Kind == strategies.Tier {
			tb.clear("")
		}
	}
}

// pinned returns how many of the most popular rows never expire although others do, and the life
// of one. It leaves the kind with the others' lives.
func (p *prober) pinned(k *kind, kind *warm.Kind) (count uint64, life warm.Life) {
	endless := func(l warm.Life) bool { return l.Whole > never/2 }
	expires := func(rank int) bool {
		key := p.population.Key(k.index, uint64(rank))
		p.empty()
		p.try(key, map[bool]rows.Op{true: rows.Read, false: rows.Update}[kind.ReadFills], 0)
		step, ok := p.holds(key)
		if ok = ok && endless(p.life(step, 0)); ok {
			life = p.life(step, 0)
		}
		return !ok
	}
	if endless(kind.Lives[0]) || expires(0) {
		return 0, life
	}
	kind.Lives = slices.DeleteFunc(kind.Lives, endless)
	return uint64(sort.Search(int(p.Data[k.index].Keys), expires)), life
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

func (p *prober) life(step history.Step, chance uint16) warm.Life {
	life := warm.Life{Size: int64(p.population.Size(step.Key.Row())), Whole: step.Expires - step.At, Chance: chance}
	life.Fresh, life.Bytes = life.Whole, p.cache.nodes[0].bytes/int64(max(1, len(p.cached)))
	if step.Value.Fresh != 0 {
		life.Fresh = max(1, step.Value.Fresh-step.At)
	}
	return life
}
