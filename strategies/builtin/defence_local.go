package builtin

import (
	"fmt"
	"time"

	. "github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
)

var localPart = Part{
	Name: "local", Role: Defence,
	Summary:   "A cache in each instance, asked before the shared one. A list gives several tiers, the nearest first. With the pattern no-cache it is the only cache.",
	Guarantee: "A hot key costs its node one read per instance and ttl, and outlives an outage for as long.",
	Failure:   "Other instances serve the old row until their ttl or a broadcast; a broadcast can be lost, or without guard_fills overtaken by a read already under way.",
	New:       func() Options { return &local{} },
}

type local struct {
	tierOptions
	Tiers []tierOptions `yaml:"tiers" short:"list" doc:"instead, several tiers, each with these options"`
}

type tierOptions struct {
	Capacity     units.Capacity `yaml:"capacity" default:"10k" doc:"of each instance's tier, in entries or bytes"`
	Eviction     *string        `yaml:"eviction" choices:"@policies" doc:"what leaves a full tier; lru unless given, or cache.eviction for a shared tier"`
	TTL          time.Duration  `yaml:"ttl" default:"5s" above:"0s" never:"ok" doc:"how long a copy lives"`
	Invalidation string         `yaml:"invalidation" default:"none" choices:"none,broadcast,ordered" doc:"how other instances hear of a write; the writer always drops its own copy"`
	Latency      *time.Duration `yaml:"latency" doc:"of a lookup; none unless given, or the shared cache's for a shared tier"`
	Shared       bool           `yaml:"shared" default:"false" doc:"the tier is a second cache server, one for all instances"`
	GuardFills   bool           `yaml:"guard_fills" default:"false" doc:"a read stores nothing if an invalidation of its key has arrived since it began"`
	Disk         *diskOptions   `yaml:"disk" doc:"a tier on each instance's disk, which takes what this one evicts; it shares this one's ttl and invalidation"`
}

type diskOptions struct {
	Capacity   units.Capacity `yaml:"capacity" default:"1GiB" doc:"of each instance's disk, in entries or bytes"`
	Eviction   string         `yaml:"eviction" default:"lru" choices:"@policies" doc:"what leaves a full disk"`
	Latency    time.Duration  `yaml:"latency" default:"100us" min:"0s" doc:"of a hit; the keys are in memory, so a miss takes no time"`
	Persistent bool           `yaml:"persistent" default:"false" doc:"an orderly restart keeps both tiers' entries on disk, and they miss the invalidations sent meanwhile"`
}

var defaultTier = tierOptions{Capacity: units.Capacity{Entries: 10_000}, TTL: 5 * time.Second, Invalidation: "none"}

const maxTiers = 8

func (d *local) Check() error {
	switch {
	case d.Tiers != nil && d.tierOptions != defaultTier:
		return units.Blame("tiers", "with a list of tiers, each takes its own options")
	case d.Tiers != nil && (len(d.Tiers) == 0 || len(d.Tiers) > maxTiers):
		return units.Blame("tiers", "expected 1 to %d tiers", maxTiers)
	}
	return d.tierOptions.Check()
}

func (o *tierOptions) Check() error {
	switch {
	case o.Shared && o.Invalidation != "none":
		return units.Blame("invalidation", "a shared tier needs none: the writer deletes its one copy")
	case o.Shared && o.GuardFills:
		return units.Blame("guard_fills", "only a tier in the process hears of invalidations, and this one is shared")
	case o.Shared && o.Disk != nil:
		return units.Blame("disk", "only a tier in the process can have one, and this one is shared")
	case o.Disk != nil && !o.Capacity.Limited() && !o.Disk.Persistent:
		return units.Blame("disk", "would stay empty: a tier without a capacity evicts nothing")
	}
	return checkEviction(valueOr(o.Eviction, "lru"), o.Capacity)
}

func (o *diskOptions) Check() error { return checkEviction(o.Eviction, o.Capacity) }

func checkEviction(policy string, capacity units.Capacity) error {
	if policy != "lru" && !capacity.Limited() {
		return units.Blame("eviction", "would have no effect: it needs a capacity")
	}
	return nil
}

func (d *local) Build(b *Builder) {
	tiers := d.Tiers
	if tiers == nil {
		tiers = []tierOptions{d.tierOptions}
	}
	for i, options := range tiers {
		name := "local"
		if len(tiers) > 1 {
			name = fmt.Sprint("local ", i+1)
		}
		t := newTier(b, name, options, Layer(i))
		b.WrapRead(LayerLocal+Layer(i), func(next ReadStep) ReadStep {
			return func(env Env, key Key) (Value, error) { return t.read(env, key, next) }
		})
	}
}
