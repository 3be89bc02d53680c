package app

import (
	"cmp"
	"fmt"
	"time"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/internal/replaylog"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/app/bloom"
	"github.com/cachedrill/cachedrill/sim/cache/evict"
	"github.com/cachedrill/cachedrill/sim/engine"
	"github.com/cachedrill/cachedrill/sim/store"
	"github.com/cachedrill/cachedrill/strategies"
)

// Table is a store in an instance's memory.
type Table struct {
	store.Store
	Spec *strategies.StoreSpec
	// Backend carries out the commands on a local tier in place of its Store, if a real cache stands behind it.
	Backend interface {
		Do(*calls.Command, *calls.Answer)
	}

	front     *Table // of a tier on disk: the tier whose evictions it takes
	onlyCache bool   // it is a tier in memory, of a strategy that has no shared cache
	holders   *holders
	purgeAt   time.Duration
	waiters   map[rows.Key][]ref
	bloom     *bloom.Filter
	family    *bloom.Family
	members   flat.Set // of an exact filter
}

// What a process's own map takes for an entry beyond its value, and an exact set for a member.
const (
	tableOverhead = 64
	memberBytes   = 8
)

// fewInstances is how many are each asked for a written row. For more, it pays to keep holders.
const fewInstances = 8

// namedKeys are the low numbers by which strategies name their notes.
const namedKeys = 4

// Table returns one of a strategy's tables on the first instance.
func (a *App) Table(k *Kind, id int) *Table { return a.instances[0].table(k, uint8(id)) }

func (in *instance) table(k *Kind, id uint8) *Table {
	if tb := in.tables[k.firstStore+int(id)]; tb != nil {
		return tb
	}
	return in.openTable(k, id)
}

func (in *instance) openTable(k *Kind, id uint8) *Table {
	tb, spec := k.shared[id], &k.Stores[id]
	for i := 0; spec.AllKinds && i < len(in.tables); i++ {
		if other := in.tables[i]; other != nil && other.Spec.AllKinds && other.Spec.Name == spec.Name {
			tb = other
		}
	}
	if tb == nil {
		tb = in.app.newTable(k, id, in)
	}
	if in.tables[k.firstStore+int(id)] = tb; spec.Shared {
		k.shared[id] = tb
	}
	if spec.Disk != 0 {
		disk := in.table(k, uint8(spec.Disk))
		tb.Overflow, disk.front, disk.onlyCache = &disk.Store, tb, false
		disk.ChargeTo(&store.Usage{}) // it takes no memory
	}
	return tb
}

func (a *App) newTable(k *Kind, id uint8, in *instance) *Table {
	spec := &k.Stores[id]
	name, usage := spec.Name, &in.memory
	if spec.Shared || spec.Kind == strategies.Scratch {
		usage = &store.Usage{}
	}
	if !spec.Shared {
		name = fmt.Sprintf("%s %d", spec.Name, in.index)
	}
	tb := &Table{Spec: spec, purgeAt: -never, Store: store.New(a.stores, name, usage)}
	tb.Overhead, tb.onlyCache = tableOverhead, spec.Kind == strategies.Tier && !k.Caches
	switch spec.Kind {
	case strategies.Scratch:
		tb.Reserve(namedKeys, flat.NewScatter(namedKeys).Whole())
	case strategies.Tier:
		tb.Tracking, tb.Source, tb.Servable = store.Tracked, rows.FromLocal, true
	case strategies.Buffer:
		tb.Tracking, tb.Source = store.Tracked, rows.FromLocal
	case strategies.Keeper:
		tb.Tracking = store.Tracked
	case strategies.Filter:
		if tb.members.First = uint64(rows.NewKey(k.Index, 0)); spec.Bits > 0 {
			if k.filters[spec] == nil {
				k.filters[spec] = bloom.NewFamily(spec.Bits, spec.Hashes, tb.members.First)
			}
			tb.family = k.filters[spec]
			tb.bloom = tb.family.New()
			usage.Add(0, int64(spec.Bits/8))
			a.prefetcher.filter = cmp.Or(a.prefetcher.filter, tb)
		}
	}
	if tb.Tracking == store.Tracked && !a.engine.Reference {
		a.trackLazily(k, id, in, tb)
	}
	if tb.Tracking != store.Untracked && in.firstTier == nil {
		in.firstTier = tb
	}
	tb.Limit(spec.Capacity, evictionOf(spec))
	if a.Tables = append(a.Tables, tb); a.Opened != nil {
		a.Opened(tb)
	}
	return tb
}

func (a *App) trackLazily(k *Kind, id uint8, in *instance, tb *Table) {
	tb.Tracking, a.lazy = store.TrackedLazily, append(a.lazy, tb)
	if len(a.instances) <= fewInstances || tb.Spec.Shared || tb.Spec.AllKinds {
		k.lazy = append(k.lazy, tb)
		return
	}
	if k.holders[id] == nil {
		k.holders[id] = newHolders(len(a.instances))
	}
	k.holders[id].follow(in.index, tb)
}

func evictionOf(spec *strategies.StoreSpec) string {
	policy := cmp.Or(spec.Eviction, "lru")
	if _, known := evict.Lookup(policy); !known {
		panic(replaylog.Misuse(fmt.Sprintf("its store %q asks for the unknown eviction policy %q", spec.Name, policy)))
	}
	return policy
}

// purgesInALife is how often in its TTL a tier drops all that has expired. So about a tenth of its entries have at most.
const purgesInALife = 10

// SweepTables is one turn of expiry in the instances' memory.
func (a *App) SweepTables() {
	for _, tb := range a.Tables {
		switch ttl, now := tb.Spec.TTL, a.engine.Now; {
		case tb.Spec.Kind != strategies.Tier || ttl == 0 || ttl >= never:
			tb.Sweep()
		case now >= tb.purgeAt:
			tb.Purge()
			tb.purgeAt = engine.NextMultiple(now+1, max(ttl/purgesInALife, 1))
		}
	}
}

// saveToDisk moves all of a tier's entries to the disk behind it, as before an orderly restart.
func (tb *Table) saveToDisk() {
	tb.Each(func(slot uint32, _ *store.Entry) { tb.Move(slot, tb.Overflow) })
}

func (tb *Table) empty(why string) {
	tb.Clear(why)
	if tb.bloom != nil {
		tb.bloom = tb.family.New()
	}
	tb.Usage().Add(0, -memberBytes*int64(tb.members.Len()))
	tb.members = flat.Set{First: tb.members.First}
}

// copyFrom fills an empty Scratch or Filter table from another.
func (tb *Table) copyFrom(other *Table) {
	tb.CopyFrom(&other.Store, "")
	if tb.bloom != nil {
		tb.bloom.Share(other.bloom)
	}
	tb.members = other.members.Clone()
	tb.Usage().Add(0, memberBytes*int64(tb.members.Len()))
}
