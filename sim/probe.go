package sim

import (
	"context"
	"math/bits"
	"slices"
	"sort"
	"time"

	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/warm"
	"github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
	"github.com/cachedrill/cachedrill/workload"
)

// probeBits sets how many rows are tried, to see how a strategy's TTLs spread.
const probeBits = 7

const mostRereads = 16

// The routes of a probe's two instances. Reads go to the first and writes to the second.
const (
	firstInstance  = 0
	secondInstance = 1<<16 - 1
)

// prober finds out what a strategy does to its stores by trying it on a small world of its own, so
// that a strategy has nothing to declare for a warm start.
type prober struct {
	*world
	rereads int // further reads that a row gets before it is taken not to be stored
}

func newProber(ctx context.Context, config Config) (prober, error) {
	config.Faults, config.Scopes, config.Progress, config.Observe, config.Watch, config.outside = nil, nil, nil, nil, nil, nil
	cache := &config.System.Cache
	cache.Capacity, cache.Replicas, cache.Nodes, cache.WhenDown = units.Capacity{}, 0, 1, "miss"
	config.System.App.Instances, config.System.DB.Replicas = min(config.System.App.Instances, 2), 0
	config.countsRequests = true
	config.System.App.Timeout = never // a slow handler still shows what it stores
	w, err := newWorld(ctx, config, 0)
	if err == nil {
		w.cache.nodes[0].troubled = true // so that commands which a fault could lose are counted
		w.startClock(-never / 4)         // before 0s, where no take finds its stock gone
	}
	return prober{world: w}, err
}

// try runs one request and all that follows from it, and returns how long that took.
func (p prober) try(key rows.Key, op rows.Op, route uint16) time.Duration {
	began := p.now
	p.instant, p.replaying, p.replayedCommands = true, true, 0
	p.arrive([]workload.Arrival{{Key: key, Op: op, Route: route}})
	p.runUntil(p.now)
	p.runWhile(p.busy)
	return p.now - began
}

// copyIn returns a store's entry for a row, if it has one that would be served as it is.
func copyIn(s *store, key rows.Key) (found *entry, value rows.Value) {
	s.each(func(slot uint32, e *entry) {
		s.eachCopy(slot, func(held rows.Key, v rows.Value, _ *measure.Copy) {
			if held.Row() == key && e.expires > s.w.now && !v.Has(rows.Outdated) {
				found, value = e, v
			}
		})
	})
	return found, value
}

func (p prober) shared() *store { return &p.cache.nodes[0].store }

// storeOf returns one of a strategy's stores, as the first instance sees it.
func (p prober) storeOf(k *kind, id int) *store {
	switch {
	case id == 0:
		return p.shared()
	case k.isServer[id]:
		return &k.servers[id].store
	default:
		return &p.instances[0].table(k, uint8(id)).store
	}
}

// empty drops every copy of a row.
func (p prober) empty() {
	p.eachStore(func(s *store) {
		if s.tracking != untracked {
			s.clear("")
		}
	})
}

// probe tries a strategy under the kinds of request that its traffic has.
func (p prober) probe(k *kind, traffic workload.Traffic) warm.Behaviour {
	b := warm.Behaviour{Caches: k.Caches, TTL: k.TTL, Idle: k.Idle, Write: commonestWrite(traffic)}
	for _, trigger := range k.Triggers {
		b.Preloads = b.Preloads || trigger.On == strategies.OnSetUp && k.Caches && !k.Fills
		b.Follows = b.Follows || trigger.On == strategies.OnChange
		if trigger.On == strategies.OnTimer {
			b.Timer = max(b.Timer, trigger.Span)
		}
	}
	if !b.Preloads {
		p.setUp(k)
		p.runWhile(p.busy)
	}
	k.Idle = never // or it would hide the TTL
	key := p.probeLives(k, &b)
	if len(b.Lives) == 0 && k.Caches {
		// It may cache only rows that are popular, or that it has seen before. No history is drawn for it.
		key, p.rereads, b.ReadFills = p.population.Key(k.index, 0), mostRereads, true
		life, stored := p.store(key, b, firstInstance)
		b.ReadFills, b.TTL = stored != nil, max(b.TTL, life.Whole)
	}
	p.probeWrites(key, traffic, &b)
	p.probeStores(k, key, &b)
	if traffic.Unknown.Reads > 0 {
		b.Absent = p.probeAbsence(k, b.Timer)
	}
	if b.Pinned = p.pinned(k, b); b.Pinned > 0 {
		b.Lives = slices.DeleteFunc(b.Lives, func(l warm.Life) bool { return l.Whole > never/2 })
	}
	return b
}

func commonestWrite(t workload.Traffic) rows.Op {
	switch max(t.Updates, t.Increments, t.Takes) {
	case t.Updates:
		return rows.Update
	case t.Increments:
		return rows.Increment
	default:
		return rows.Take
	}
}

// store leaves a row in the shared cache by a read or, if reads store nothing, by a write.
func (p prober) store(key rows.Key, b warm.Behaviour, chance uint16) (life warm.Life, stored *entry) {
	p.empty()
	began := p.now
	for range p.rereads {
		p.try(key, rows.Read, chance)
	}
	if p.try(key, rows.Read, chance); !b.ReadFills {
		began = p.now
		p.try(key, b.Write, chance)
	}
	stored, value := copyIn(p.shared(), key)
	if stored == nil {
		return life, nil
	}
	life = warm.Life{Size: int64(p.population.Size(key)), Bytes: p.shared().bytes, Whole: min(stored.expires-began, never), Chance: chance}
	if stored.state&block != 0 {
		life.Bytes /= int64(stored.key.Part())
	}
	if life.Fresh = life.Whole; value.Fresh != 0 {
		life.Fresh = max(1, value.Fresh-began)
	}
	return life, stored
}

// probeLives tries rows from the least popular half, which no part treats specially, and returns the last.
func (p prober) probeLives(k *kind, b *warm.Behaviour) (key rows.Key) {
	keys := uint64(p.Data[k.index].Keys)
	for i := range uint16(1 << probeBits) {
		key = p.population.Key(k.index, keys-1-uint64(i)*(keys/2)>>probeBits)
		chance := bits.Reverse16(i) + 1<<(15-probeBits)
		if i == 0 {
			_, stored := p.store(key, warm.Behaviour{ReadFills: true}, chance)
			b.ReadFills = stored != nil
		}
		if life, stored := p.store(key, *b, chance); stored != nil {
			b.Lives, b.Blocks = append(b.Lives, life), b.Blocks || stored.state&block != 0
		}
	}
	return key
}

func (p prober) probeWrites(key rows.Key, traffic workload.Traffic, b *warm.Behaviour) {
	usual := p.tryWrite(key, b.Write, *b)
	b.OnWrite, b.Race, b.Commands = usual.effect, usual.took, usual.commands
	b.KeepsExpiry = usual.keepsExpiry && traffic.Updates+traffic.Increments+traffic.Takes > 0
	for op, rate := range []float64{rows.Update: traffic.Updates, rows.Delete: traffic.Deletes, rows.Increment: traffic.Increments, rows.Take: traffic.Takes} {
		if rate == 0 || rows.Op(op) == b.Write {
			continue
		}
		other := p.tryWrite(key, rows.Op(op), *b)
		if rows.Op(op) == rows.Delete {
			// The row is soon inserted again, and an insert that stores it makes up for the delete.
			p.try(key, rows.Insert, secondInstance)
			if back, _ := copyIn(p.shared(), key); back != nil && b.OnWrite == warm.Fills {
				continue
			}
		}
		b.MixedWrites = b.MixedWrites || other.effect != usual.effect || other.keepsExpiry
	}
	added := rows.NewKey(key.Data(), p.truth.IDs(key.Data()))
	p.try(added, rows.Insert, secondInstance)
	stored, _ := copyIn(p.shared(), added)
	b.InsertFills = stored != nil
}

// triedWrite is what a write was seen to do.
type triedWrite struct {
	effect      warm.Effect
	keepsExpiry bool
	took        time.Duration
	commands    int // that a fault could have lost
}

// tryWrite writes a row that is cached, and then one that is not.
func (p prober) tryWrite(key rows.Key, op rows.Op, b warm.Behaviour) (tried triedWrite) {
	var expires time.Duration
	if _, stored := p.store(key, b, secondInstance); stored != nil {
		expires = stored.expires
	}
	_, before := copyIn(p.shared(), key)
	p.runUntil(p.now + 1) // so that a new expiry differs
	tried.took = p.try(key, op, secondInstance)
	tried.commands = p.replayedCommands
	kept, after := copyIn(p.shared(), key)
	changed := kept != nil && after.Version != before.Version
	tried.keepsExpiry = changed && kept.expires == expires && expires < never
	p.empty()
	p.try(key, op, secondInstance)
	switch filled, _ := copyIn(p.shared(), key); {
	case filled != nil:
		tried.effect = warm.Fills
	case kept == nil && expires != 0:
		tried.effect = warm.Drops
	case changed:
		tried.effect = warm.Renews
	}
	return tried
}

// probeStores looks at what a read and then a write leave in the strategy's own stores.
func (p prober) probeStores(k *kind, key rows.Key, b *warm.Behaviour) {
	for id := 1; id < len(k.Stores); id++ {
		spec, s := k.Stores[id], p.storeOf(k, id)
		p.store(key, *b, firstInstance)
		p.try(key, rows.Read, firstInstance)
		tier := p.describe(k, id)
		stored, before := copyIn(s, key)
		if stored != nil {
			tier.Lifetime, tier.Bytes = max(tier.Lifetime, min(stored.expires-p.now, never)), int64(stored.bytes)
		}
		b.Notes = max(b.Notes, p.longestLife())
		p.try(key, b.Write, secondInstance)
		kept, after := copyIn(s, key)
		tier.Invalidated = stored != nil && (kept == nil || after.Version != before.Version)
		if (stored != nil || spec.TTL > 0 && spec.Kind != strategies.Server) && spec.Kind != strategies.Buffer {
			b.Tiers = append(b.Tiers, tier)
		}
	}
	b.Notes = max(b.Notes, p.longestLife())
}

func (p prober) describe(k *kind, id int) warm.Store {
	spec := k.Stores[id]
	return warm.Store{
		ID: id, Lifetime: spec.TTL, Capacity: spec.Capacity, Bytes: int64(p.Data[k.index].ValueSize.Mean()),
		PerInstance: !k.isServer[id] && !spec.Shared, Refreshed: spec.Kind == strategies.Keeper,
	}
}

// longestLife returns the longest time that an entry which is no copy of a row has left, if it expires at all.
func (p prober) longestLife() (longest time.Duration) {
	p.eachStore(func(s *store) {
		s.each(func(_ uint32, e *entry) {
			if e.expires < never && (s.tracking == untracked || !e.key.HoldsRow()) {
				longest = max(longest, e.expires-p.now)
			}
		})
	})
	return longest
}

// probeAbsence returns where the strategy remembers a key that no row has, or nil if it asks each time.
func (p prober) probeAbsence(k *kind, timer time.Duration) *warm.Store {
	key := rows.NewKey(k.index, rows.FirstUnknownID)
	asks := func() bool {
		before := p.meter.Unmeasured().Queries
		p.try(key, rows.Read, firstInstance)
		return p.meter.Unmeasured().Queries > before
	}
	if p.empty(); !asks() || asks() {
		return nil
	}
	for id := range k.Stores {
		if e, _ := copyIn(p.storeOf(k, id), key); e != nil {
			found := p.describe(k, id)
			found.Lifetime, found.Bytes = min(e.expires-p.now, never), int64(e.bytes)
			return &found
		}
	}
	// It is in a filter or a table, which only a timer can empty.
	found := warm.Store{ID: len(k.Stores), Lifetime: never, PerInstance: true, Refreshed: true}
	if timer > 0 {
		found.Lifetime = timer
	}
	return &found
}

// pinned returns how many of the most popular rows never expire although others do.
func (p prober) pinned(k *kind, b warm.Behaviour) uint64 {
	expires := func(rank int) bool {
		life, stored := p.store(p.population.Key(k.index, uint64(rank)), b, firstInstance)
		return stored == nil || life.Whole < never/2
	}
	if len(b.Lives) == 0 || b.Lives[0].Whole > never/2 || expires(0) {
		return 0
	}
	return uint64(sort.Search(int(p.Data[k.index].Keys), expires))
}
