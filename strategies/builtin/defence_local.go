package builtin

import (
	"cmp"
	"fmt"
	"time"

	"github.com/cachedrill/cachedrill/rows"
	. "github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
)

var localPart = Part{
	Name: "local", Role: Defence,
	Summary:   "A cache in each instance, asked before the shared one. A list gives several tiers, the nearest first. With the pattern no-cache it is the only cache.",
	Guarantee: "A hot key costs its node one read per instance and ttl, and outlives an outage for as long.",
	Failure:   "Other instances serve the old row until their ttl or a broadcast; a broadcast can be lost, or overtaken by a read already under way.",
	New:       func() Options { return &local{} },
}

type local struct {
	tierOptions
	Tiers []tierOptions `yaml:"tiers" short:"list" doc:"instead, several tiers, each with these options"`
}

type tierOptions struct {
	Capacity     units.Capacity `yaml:"capacity" default:"10k" doc:"of each instance's tier, in entries or bytes"`
	TTL          time.Duration  `yaml:"ttl" default:"5s" above:"0s" never:"ok" doc:"how long a copy lives"`
	Invalidation string         `yaml:"invalidation" default:"none" choices:"none,broadcast,ordered" doc:"how other instances hear of a write; the writer always drops its own copy"`
	Latency      *time.Duration `yaml:"latency" doc:"of a lookup; none unless given, or the shared cache's for a shared tier"`
	Shared       bool           `yaml:"shared" default:"false" doc:"the tier is a second cache server, one for all instances"`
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
	if o.Shared && o.Invalidation != "none" {
		return units.Blame("invalidation", "a shared tier needs none: the writer deletes its one copy")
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

// tier is a cache in front of the shared one.
type tier struct {
	tierOptions
	id        StoreID
	notice    Job           // drops the copy of an instance that hears of a write
	absentTTL time.Duration // 0 if absence is not kept
}

// newTier declares a tier, and drops its copies after each change of the shared cache. The deeper
// a tier, the sooner, so that a nearer one is not refilled from it.
func newTier(b *Builder, name string, options tierOptions, depth Layer) *tier {
	spec := StoreSpec{Name: name, Kind: Tier, Capacity: options.Capacity, TTL: options.TTL}
	if options.Shared {
		spec.Kind = Server
		if options.Latency != nil {
			spec.Latency = new(units.Constant(*options.Latency))
		}
	}
	t := &tier{tierOptions: options, id: b.Store(spec)}
	b.Finally(func() {
		t.absentTTL = min(t.TTL, Shared[absence](b).ttl)
		if b.Has(Invalidates) {
			return
		}
		if t.Invalidation != "none" && b.Has(Caches) && !b.Has(Follows) {
			b.Needs(Invalidates) // the other instances would only fetch the old value from the shared cache again
		}
		t.dropAfterWrites(b, depth)
	})
	t.notice = b.Job("drop "+name, func(env Env, m Message) error { return t.drop(env, m.Key) })
	b.WrapChange(LayerLocalDrop+depth, func(next FillStep) FillStep {
		return func(env Env, change Fill) (bool, error) {
			done, err := next(env, change)
			return done, cmp.Or(err, t.dropEverywhere(env, change.Key))
		}
	})
	return t
}

// dropAfterWrites is for a pattern whose writers leave the shared cache alone, or that has none.
func (t *tier) dropAfterWrites(b *Builder, depth Layer) {
	drop := t.dropEverywhere
	if b.Has(Follows) {
		drop = t.drop // the change log's consumer tells the others, once the shared cache has changed
	}
	fails := b.Options().OnInvalidateError == "fail"
	b.WrapWrite(LayerLocalDrop+depth, func(next WriteStep) WriteStep {
		return func(env Env, w Write) error {
			if err := next(env, w); err != nil {
				return err
			}
			if err := drop(env, w.Key); fails || !Is(err, ErrCache) {
				return err
			}
			return nil
		}
	})
}

// dropEverywhere drops this instance's copy, and tells the other instances if the tier does that.
func (t *tier) dropEverywhere(env Env, key Key) error {
	err := t.drop(env, key)
	switch t.Invalidation {
	case "broadcast":
		_ = env.Broadcast(t.notice, keyMessage(key)) // nobody knows who got it anyway
	case "ordered":
		if Is(env.Relay(t.notice, keyMessage(key)), ErrQueue) {
			return ErrCache // a failed invalidation like any other
		}
	}
	return err
}

func (t *tier) drop(env Env, key Key) error {
	_, err := env.Store(t.id).Do(Command{Verb: Delete, Key: key})
	return err
}

// read looks in the tier, and fills it after a miss. A shared tier that fails counts as a miss.
func (t *tier) read(env Env, key Key, next ReadStep) (Value, error) {
	if t.Latency != nil && !t.Shared {
		if err := env.Sleep(*t.Latency); err != nil {
			return Value{}, err
		}
	}
	if value, found, err := env.Store(t.id).Get(key); found || err != nil && !Is(err, ErrCache) {
		return value, err
	}
	value, err := next(env, key)
	ttl := t.TTL
	if value.Absent() {
		ttl = t.absentTTL
	}
	if err == nil && ttl > 0 && isAnswer(value) && !value.Has(rows.Uncacheable|rows.Outdated) {
		t.keep(env, key, value, ttl)
	}
	return value, err
}

func (t *tier) keep(env Env, key Key, value Value, ttl time.Duration) {
	if t.Shared {
		_, _ = env.Store(t.id).Do(Command{Verb: Set, Key: key, Value: value, TTL: ttl})
	} else {
		env.Table(t.id).SetFor(key, value, ttl)
	}
}
