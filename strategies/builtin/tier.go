package builtin

import (
	"cmp"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/rows"
	. "github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
)

// tier is a cache in front of the shared one.
type tier struct {
	tierOptions
	id, disk  StoreID
	fills     StoreID       // under GuardFills: the token of the read that may store each key
	notice    Job           // drops the copy of an instance that hears of a write
	absentTTL time.Duration // 0 if absence is not kept
}

// newTier declares a tier, and drops its copy of a key after each change of the shared cache. Deeper tiers drop
// theirs first, so that a nearer tier cannot be refilled with the old value.
func newTier(b *Builder, name string, options tierOptions, depth Layer) *tier {
	spec := StoreSpec{Name: name, Kind: Tier, Capacity: options.Capacity, Eviction: valueOr(options.Eviction, ""), TTL: options.TTL}
	if options.Shared {
		if spec.Kind = Server; b.NewKeys {
			b.Refuse("a deploy with new_keys is not modelled for a shared tier")
		}
		if options.Latency != nil {
			spec.Latency = new(units.Constant(*options.Latency))
		}
	}
	if d := options.Disk; d != nil {
		spec.Disk = b.Store(StoreSpec{Name: name + " disk", Kind: Tier, Capacity: d.Capacity, Eviction: d.Eviction, TTL: options.TTL, Persistent: d.Persistent})
	}
	t := &tier{tierOptions: options, id: b.Store(spec), disk: spec.Disk}
	if options.GuardFills {
		t.fills = b.Table("fills of " + name)
	}
	if options.Invalidation != "none" {
		b.Excludes(UsesTags, "no writer knows which pages to announce; leave out invalidation, and give the tier a short ttl")
	}
	b.Finally(func() {
		t.absentTTL = min(t.TTL, Shared[absence](b).ttl)
		if b.Has(Invalidates) || b.Has(UsesTags) {
			return
		}
		if t.Invalidation != "none" && b.Has(Caches) && !b.Has(Follows) {
			b.Needs(Invalidates) // the other instances would only fetch the old value from the shared cache again
		}
		t.dropAfterWrites(b, depth)
	})
	t.notice = b.DeleteJob("drop "+name, slices.DeleteFunc([]StoreID{t.fills, t.disk, t.id}, func(id StoreID) bool { return id == 0 })...)
	b.WrapChange(LayerLocalDrop+depth, func(next FillStep) FillStep {
		return func(env Env, change Fill) (bool, error) {
			done, err := next(env, change)
			if change.Key.Space() == rows.TagSpace {
				return done, err
			}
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
	tellsRegions := b.TellsRegions() && !b.Has(Follows) && (t.Invalidation != "none" || t.Shared)
	var remote Job
	if tellsRegions {
		remote = b.Job("remote delete", func(env Env, m Message) error { return t.dropEverywhere(env, m.Key) })
	}
	b.WrapWrite(LayerLocalDrop+depth, func(next WriteStep) WriteStep {
		return func(env Env, w Write) error {
			if err := next(env, w); err != nil {
				return err
			}
			if tellsRegions {
				env.TellRegions(remote, keyMessage(w.Key))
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
	if t.GuardFills {
		env.Table(t.fills).Delete(key)
	}
	t.dropFromDisk(env, key)
	_, err := env.Store(t.id).Do(Command{Verb: Delete, Key: key})
	return err
}

func (t *tier) dropFromDisk(env Env, key Key) {
	if t.Disk != nil {
		env.Table(t.disk).Delete(key)
	}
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
	if t.Disk != nil {
		if value, found := env.Table(t.disk).Get(key); found {
			return value, env.Sleep(t.Disk.Latency)
		}
	}
	if t.GuardFills {
		return t.loadGuarded(env, key, next)
	}
	value, err := next(env, key)
	if err == nil {
		t.keep(env, key, value)
	}
	return value, err
}

// loadGuarded leaves a placeholder that an invalidation removes, and stores the value only if it is still there.
// Reads that find another's placeholder store nothing.
func (t *tier) loadGuarded(env Env, key Key, next ReadStep) (Value, error) {
	fills := env.Store(t.fills)
	_, _ = fills.Do(Command{Verb: SetIfAbsent, Key: key, Value: Value{Number: int64(env.Token())}, TTL: units.Never})
	value, err := next(env, key)
	if own, _ := fills.Do(Command{Verb: Unlock, Key: key, Token: env.Token()}); own.Done && err == nil {
		t.keep(env, key, value)
	}
	return value, err
}

func (t *tier) keep(env Env, key Key, value Value) {
	ttl := t.TTL
	if value.Absent() {
		ttl = t.absentTTL
	}
	if ttl <= 0 || !isAnswer(value) || value.Has(rows.Uncacheable|rows.Outdated) {
		return
	}
	t.dropFromDisk(env, key)
	if t.Shared {
		_, _ = env.Store(t.id).Do(Command{Verb: Set, Key: key, Value: value, TTL: ttl})
	} else {
		env.Table(t.id).SetFor(key, value, ttl)
	}
}
