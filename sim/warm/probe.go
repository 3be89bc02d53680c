package warm

import (
	"errors"
	"math/bits"
	"slices"
	"sort"
	"time"

	"github.com/cachedrill/cachedrill/internal/assembly"
	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/internal/oracle"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/app"
	"github.com/cachedrill/cachedrill/sim/cache/evict"
	"github.com/cachedrill/cachedrill/sim/store"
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

// prober finds out what a strategy does to its stores by trying it, so that a strategy has nothing to
// declare for a warm start.
type prober struct {
	Site
	rereads int // further reads that a row gets before it is taken not to be stored

	refused bool               // a request has failed, so what the others did may not be usual
	observe func(history.Step) // may be nil
}

// pause passes before each experiment, so that a rate limit has recovered from the one before.
const pause = time.Minute

func (p *prober) see(step history.Step) {
	p.refused = p.refused || step.What == history.Answered && errors.Is(step.Answer.Err, strategies.ErrRefused)
	if p.observe != nil {
		p.observe(step)
	}
}

// try runs one request and all that follows from it, and returns how long that took.
func (p *prober) try(key rows.Key, op rows.Op, route uint16) time.Duration {
	if op != rows.Read && p.DB.Rows.IsPage(key) {
		key, op = p.Population.Pages().Rows(key)[0], rows.Update
	}
	began := p.Engine.Now
	p.Engine.Instant, p.App.History = true, &app.History{}
	p.Service.Arrive([]workload.Arrival{{Key: key, Op: op, Route: route}})
	p.Engine.RunUntil(p.Engine.Now)
	p.Engine.RunWhile(p.Service.Busy)
	return p.Engine.Now - began
}

// copyIn returns a store's entry for a row, if it has one that would be served as it is.
func copyIn(s *store.Store, key rows.Key) (found *store.Entry, value rows.Value) {
	s.Each(func(slot uint32, e *store.Entry) {
		s.EachCopy(slot, func(held rows.Key, v rows.Value, _ *oracle.Copy) {
			if held.Row() == key && e.Expires > s.Engine.Now && !v.Has(rows.Outdated) {
				found, value = e, v
			}
		})
	})
	return found, value
}

func (p *prober) shared() *store.Store { return &p.Cache.Servers[0].Store }

// storeOf returns one of a strategy's stores, as the first instance sees it.
func (s Site) storeOf(k *app.Kind, id int) *store.Store {
	switch {
	case id == 0:
		return &s.Cache.Servers[0].Store
	case k.Servers[id] != nil:
		return &k.Servers[id].Store
	default:
		return &s.App.Table(k, id).Store
	}
}

// empty drops every copy of a row, after a pause.
func (p *prober) empty() {
	p.Engine.RunUntil(p.Engine.Now + pause)
	p.dropCopies(nil)
}

// dropCopies empties the stores that keep rows, apart from one unless that is nil.
func (p *prober) dropCopies(spared *store.Store) {
	p.App.EachStore(func(s *store.Store) {
		if s != spared && s.Tracking != store.Untracked {
			s.Clear("")
		}
	})
}

// Probe tries a strategy under the kinds of request that its traffic has. The site must be one of its own,
// with one unlimited node, up to two instances and no faults.
func Probe(site Site, k *app.Kind, traffic workload.Traffic) Behaviour {
	p := &prober{Site: site}
	p.Tap.Observe = p.see
	b := Behaviour{Caches: k.Caches, TTL: k.TTL, Idle: k.Idle, Write: commonestWrite(traffic)}
	for _, trigger := range k.Triggers {
		b.Preloads = b.Preloads || trigger.On == assembly.OnSetUp && k.Caches && !k.Fills
		b.Follows = b.Follows || trigger.On == assembly.OnChange
		if trigger.On == assembly.OnTimer {
			b.Timer = max(b.Timer, trigger.Span)
		}
	}
	if !b.Preloads {
		p.App.SetUp(k)
		p.Engine.RunWhile(p.Service.Busy)
	}
	p.shared().Rules[k.Index].Idle = never // or it would hide the TTL
	key := p.probeLives(k, &b)
	if len(b.Lives) == 0 && k.Caches {
		// It may cache only rows that are popular, or that it has seen before. No history is drawn for it.
		key, p.rereads, b.ReadFills = p.Population.Key(k.Index, 0), mostRereads, true
		life, stored := p.fill(key, b, firstInstance)
		b.ReadFills, b.TTL = stored != nil, max(b.TTL, life.Whole)
	}
	if p.Data[k.Index].Derived() {
		p.probePages(k, key, &b)
	} else {
		p.probeWrites(key, traffic, &b)
		b.Uses = p.probeUses(key, b, Data{Traffic: traffic}.writes())
	}
	p.probeStores(k, key, &b)
	if traffic.Unknown.Reads > 0 {
		b.Absent = p.probeAbsence(k, b.Timer)
	}
	if b.Pinned = p.pinned(k, b); b.Pinned > 0 {
		b.Lives = slices.DeleteFunc(b.Lives, func(l Life) bool { return l.Whole > never/2 })
	}
	if p.refused {
		b.Lives, b.OnWrite = nil, Keeps // the most cautious plan follows from these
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

// fill leaves a row in the shared cache by a read or, if reads store nothing, by a write.
func (p *prober) fill(key rows.Key, b Behaviour, chance uint16) (life Life, stored *store.Entry) {
	p.empty()
	began := p.Engine.Now
	for range p.rereads {
		p.try(key, rows.Read, chance)
	}
	if p.try(key, rows.Read, chance); !b.ReadFills {
		began = p.Engine.Now
		p.try(key, b.Write, chance)
	}
	stored, value := copyIn(p.shared(), key)
	if stored == nil {
		return life, nil
	}
	life = Life{Size: int64(p.Population.Size(key)), Bytes: p.shared().Bytes(), Whole: min(stored.Expires-began, never), Chance: chance}
	if stored.IsBlock() {
		life.Bytes /= int64(stored.Key.Part())
	}
	if life.Fresh = life.Whole; value.Fresh != 0 {
		life.Fresh, life.Logical, value.Fresh = max(1, value.Fresh-began), true, 0
	}
	life.Plain = stored.Key == key && p.shared().Len() == 1 && value == p.Population.Row(key).From(rows.FromDB)
	return life, stored
}

// probeLives tries rows from the least popular half, which no part treats specially, and returns the last.
func (p *prober) probeLives(k *app.Kind, b *Behaviour) (key rows.Key) {
	keys := uint64(p.Data[k.Index].Keys)
	for i := range uint16(1 << probeBits) {
		key = p.Population.Key(k.Index, keys-1-uint64(i)*(keys/2)>>probeBits)
		chance := bits.Reverse16(i) + 1<<(15-probeBits)
		if i == 0 {
			_, stored := p.fill(key, Behaviour{ReadFills: true}, chance)
			b.ReadFills = stored != nil
		}
		if life, stored := p.fill(key, *b, chance); stored != nil {
			b.Lives, b.Blocks = append(b.Lives, life), b.Blocks || stored.IsBlock()
		}
	}
	return key
}

func (p *prober) probeWrites(key rows.Key, traffic workload.Traffic, b *Behaviour) {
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
			if back, _ := copyIn(p.shared(), key); back != nil && b.OnWrite == Fills {
				continue
			}
		}
		b.MixedWrites = b.MixedWrites || other.effect != usual.effect || other.keepsExpiry
	}
	added := rows.NewKey(key.Data(), p.DB.Rows.IDs(key.Data()))
	p.try(added, rows.Insert, secondInstance)
	stored, _ := copyIn(p.shared(), added)
	b.InsertFills = stored != nil
}

// probePages sees what a page's fill stores beside the page, and what a write to one of its rows does.
func (p *prober) probePages(k *app.Kind, key rows.Key, b *Behaviour) {
	tried, pages := p.tryWrite(key, rows.Update, *b), &Derived{ReadsMembers: k.ReadsMembers}
	b.Pages, b.OnWrite, b.Race = pages, tried.effect, tried.took
	if k.Steps.Find != nil || k.ReadsMembers {
		b.OnWrite = Drops // though the entry stays
	}
	p.fill(key, *b, firstInstance)
	p.shared().Each(func(_ uint32, e *store.Entry) {
		if e.Key.Space() == rows.TagSpace {
			pages.Tags, pages.TagBytes = pages.Tags+1, float64(e.Bytes)
		}
		pages.Stamped = pages.Stamped || e.Key.Space() == rows.StampSpace
	})
	pages.AsOne, pages.InSets = k.CoversLists, k.WritesByRow && k.Steps.Find == nil
}

// triedWrite is what a write was seen to do.
type triedWrite struct {
	effect      Effect
	keepsExpiry bool
	took        time.Duration
	commands    int // that a fault could have lost
}

// tryWrite writes a row that is cached, and then one that is not.
func (p *prober) tryWrite(key rows.Key, op rows.Op, b Behaviour) (tried triedWrite) {
	var expires time.Duration
	if _, stored := p.fill(key, b, secondInstance); stored != nil {
		expires = stored.Expires
	}
	_, before := copyIn(p.shared(), key)
	p.Engine.RunUntil(p.Engine.Now + 1) // so that a new expiry differs
	var last history.Step
	p.observe = func(step history.Step) {
		if step.What != history.Called {
			return
		}
		sameCall := step.Kind == calls.KindCommands && last.Kind == step.Kind && last.Verb == step.Verb
		if last = step; step.Shared && step.Actor.Role == history.Writer && !step.Verb.Reads() && !sameCall {
			tried.commands++
		}
	}
	tried.took = p.try(key, op, secondInstance)
	p.observe = nil
	kept, after := copyIn(p.shared(), key)
	changed := kept != nil && after.Version != before.Version
	tried.keepsExpiry = changed && kept.Expires == expires && expires < never
	p.empty()
	p.try(key, op, secondInstance)
	switch filled, _ := copyIn(p.shared(), key); {
	case filled != nil:
		tried.effect = Fills
	case kept == nil && expires != 0:
		tried.effect = Drops
	case changed:
		tried.effect = Renews
	}
	return tried
}

// probeStores looks at what a read and then a write leave in the strategy's own stores.
func (p *prober) probeStores(k *app.Kind, key rows.Key, b *Behaviour) {
	for id := 1; id < len(k.Stores); id++ {
		spec, s := k.Stores[id], p.storeOf(k, id)
		p.fill(key, *b, firstInstance)
		p.try(key, rows.Read, firstInstance)
		tier := p.describe(k, id)
		stored, before := copyIn(s, key)
		if stored != nil {
			tier.Lifetime, tier.Bytes = max(tier.Lifetime, min(stored.Expires-p.Engine.Now, never)), int64(stored.Bytes)
		}
		b.Notes = max(b.Notes, p.longestLife())
		p.try(key, b.Write, secondInstance)
		kept, after := copyIn(s, key)
		tier.Invalidated = stored != nil && (kept == nil || after.Version != before.Version)
		if i := slices.IndexFunc(b.Tiers, func(disk Store) bool { return disk.ID == int(spec.Disk) }); i >= 0 {
			b.Tiers[i].Invalidated, b.Tiers[i].Bytes = tier.Invalidated, tier.Bytes // one row never reaches the disk
		}
		if (stored != nil || spec.TTL > 0 && spec.Kind != strategies.Server) && spec.Kind != strategies.Buffer {
			b.Tiers = append(b.Tiers, tier)
		}
	}
	b.Notes = max(b.Notes, p.longestLife())
}

func (p *prober) describe(k *app.Kind, id int) Store {
	spec := k.Stores[id]
	policy, _ := evict.Lookup(spec.Eviction)
	var front units.Capacity
	if i := slices.IndexFunc(k.Stores, func(s strategies.StoreSpec) bool { return int(s.Disk) == id }); id > 0 && i >= 0 {
		front = k.Stores[i].Capacity
	}
	return Store{
		Policy: policy.Settling, Front: front,
		ID: id, Lifetime: spec.TTL, Capacity: spec.Capacity, Bytes: int64(p.Data[k.Index].ValueSize.Mean()),
		PerInstance: spec.Kind != strategies.Server && !spec.Shared, Refreshed: spec.Kind == strategies.Keeper,
	}
}

// longestLife returns the longest time that an entry which is no copy of a row has left, if it expires at all.
func (p *prober) longestLife() (longest time.Duration) {
	p.App.EachStore(func(s *store.Store) {
		s.Each(func(_ uint32, e *store.Entry) {
			if e.Expires < never && (s.Tracking == store.Untracked || !e.Key.HoldsRow() || !e.Filled()) {
				longest = max(longest, e.Expires-p.Engine.Now)
			}
		})
	})
	return longest
}

// probeAbsence returns where the strategy remembers a key that no row has, or nil if it asks each time.
func (p *prober) probeAbsence(k *app.Kind, timer time.Duration) *Store {
	key := rows.NewKey(k.Index, rows.FirstUnknownID)
	asks := func() bool {
		before := p.Meter.Unmeasured().Queries
		p.try(key, rows.Read, firstInstance)
		return p.Meter.Unmeasured().Queries > before
	}
	if p.empty(); !asks() || asks() {
		return nil
	}
	for id := range k.Stores {
		if e, _ := copyIn(p.storeOf(k, id), key); e != nil {
			found := p.describe(k, id)
			found.Lifetime, found.Bytes = min(e.Expires-p.Engine.Now, never), int64(e.Bytes)
			return &found
		}
	}
	// It is in a filter or a table, which only a timer can empty.
	found := Store{ID: len(k.Stores), Lifetime: never, PerInstance: true, Refreshed: true}
	if timer > 0 {
		found.Lifetime = timer
	}
	return &found
}

// pinned returns how many of the most popular rows never expire although others do.
func (p *prober) pinned(k *app.Kind, b Behaviour) uint64 {
	expires := func(rank int) bool {
		life, stored := p.fill(p.Population.Key(k.Index, uint64(rank)), b, firstInstance)
		return stored == nil || life.Whole < never/2
	}
	if len(b.Lives) == 0 || b.Lives[0].Whole > never/2 || expires(0) {
		return 0
	}
	return uint64(sort.Search(int(p.Data[k.Index].Keys), expires))
}
