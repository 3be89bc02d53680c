package builtin

import (
	"cmp"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/rows"
	. "github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
)

var fusionCachePart = Part{
	Name: "fusioncache", Role: Preset,
	Summary:   "FusionCache with both levels and a backplane: memory, a lock per key and process, the shared cache, then the load. A write removes the entry.",
	Guarantee: "One query per key and instance at a time, and with fail_safe a row once seen outlives an outage.",
	Failure:   "An instance that misses a broadcast serves the old row until it expires, and nothing guards the fill.",
	New:       func() Options { return &fusionCache{} },
	Defaults:  map[string]string{"ttl": "30s"},
}

type fusionCache struct {
	Common
	Backplane    bool          `yaml:"backplane" default:"true" doc:"a removal is broadcast to the other instances"`
	MaxJitter    time.Duration `yaml:"max_jitter" default:"0s" doc:"up to this is added to a local copy's ttl"`
	FailSafe     bool          `yaml:"fail_safe" default:"false" doc:"keeps a value for a day, and serves it for 30s after a failed load"`
	SoftTimeout  time.Duration `yaml:"soft_timeout" default:"never" above:"0s" never:"ok" doc:"how long a read waits for a load when fail_safe has a value"`
	HardTimeout  time.Duration `yaml:"hard_timeout" default:"never" above:"0s" never:"ok" doc:"how long any read waits for a load"`
	EagerRefresh *units.Ratio  `yaml:"eager_refresh" above:"0" doc:"a local hit after this share of the ttl reloads in the background"`
}

const (
	failSafeKeeps    = 24 * time.Hour
	failSafeThrottle = 30 * time.Second
	recoveryDelay    = 5 * time.Second
	recoveryTries    = 720 // an hour of them, where the library never gives up
)

func (p *fusionCache) Check() error {
	switch {
	case isFinite(p.SoftTimeout) && !p.FailSafe:
		return units.Blame("soft_timeout", "needs fail_safe: true, which has the value to serve")
	case (p.EagerRefresh != nil || p.MaxJitter > 0) && !isFinite(p.TTL):
		return units.Blame("ttl", "eager_refresh and max_jitter need entries that expire")
	}
	return nil
}

// fusion is the FusionCache of one run.
type fusion struct {
	*fusionCache
	steps                          *Steps
	inner                          ReadStep
	memory, kept, throttled, locks StoreID
	background                     Job
}

func (p *fusionCache) Build(b *Builder) {
	cacheAside{}.Build(b)
	b.Provides(SharesLoads, AgesEntries, ShapesEntries)
	cacheAbsence(b, p.TTL)
	stampExpiry(b, new(time.Duration))
	retryChanges(b, slices.Repeat([]time.Duration{recoveryDelay}, recoveryTries), false)
	f := &fusion{fusionCache: p, steps: b.Steps, throttled: b.Table("throttled"), locks: b.Table("locks")}
	f.memory = b.Store(StoreSpec{Name: "memory", Kind: Tier, TTL: p.TTL + p.MaxJitter})
	f.kept = b.Store(StoreSpec{Name: "fail-safe", Kind: Keeper})
	f.background = b.Job("load", func(env Env, m Message) error {
		_, err := leadFlight(env.Table(f.locks), m.Key, func() (Value, error) { return f.fetch(env, loadOf(m)) })
		return err
	})
	b.WrapRead(LayerRefresh, func(next ReadStep) ReadStep {
		f.inner = next
		return f.read
	})
	f.wrapRemovals(b)
}

func (f *fusion) wrapRemovals(b *Builder) {
	forget := func(env Env, key Key) {
		env.Table(f.memory).Delete(key)
		if f.FailSafe {
			env.Table(f.kept).Delete(key)
		}
	}
	notice := b.Job("backplane", func(env Env, m Message) error {
		forget(env, m.Key)
		return nil
	})
	var publish Job
	tries := int64(b.RetryCount(recoveryTries, false))
	publish = b.Job("publish", func(env Env, m Message) error {
		err := env.Broadcast(notice, keyMessage(m.Key))
		m.Count++
		if err != nil && m.Count <= tries {
			env.Spawn(publish, m, recoveryDelay)
		}
		return err
	})
	b.WrapChange(LayerLocalDrop, func(next FillStep) FillStep {
		return func(env Env, change Fill) (bool, error) {
			forget(env, change.Key)
			done, err := next(env, change)
			if err == nil && f.Backplane {
				env.Spawn(publish, keyMessage(change.Key), 0)
			}
			return done, err
		}
	})
}

func (f *fusion) read(env Env, key Key) (value Value, err error) {
	if value, found := env.Table(f.memory).Get(key); found {
		if f.EagerRefresh != nil && float64(value.Fresh-env.Now()) < float64(f.TTL)*float64(1-*f.EagerRefresh) {
			f.loadInBackground(env, Load{Key: key, Refresh: true, Expiry: value.Fresh})
		}
		return value, nil
	}
	timeout := f.HardTimeout
	if f.FailSafe {
		last, found := env.Table(f.kept).Get(key)
		if found && env.Table(f.throttled).Has(key) {
			return last, nil
		}
		if found {
			timeout = min(timeout, f.SoftTimeout)
		}
	}
	if isFinite(timeout) {
		f.loadInBackground(env, Load{Key: key})
		if value, err = env.Table(f.locks).Await(key, timeout); Is(err, ErrWaited) {
			return f.failSafe(env, key, err)
		}
		return value, err
	}
	// A lock passes no error on: after a failed load, the next reader tries its own.
	pollErr := env.Poll(0, func() (bool, error) {
		led := false
		value, err = shareFlight(env.Table(f.locks), key, func() (Value, error) {
			led = true
			return f.fetch(env, Load{Key: key})
		})
		return led || err == nil, nil
	})
	return value, cmp.Or(pollErr, err)
}

func (f *fusion) loadInBackground(env Env, load Load) {
	if env.Table(f.locks).Claim(load.Key) {
		env.Spawn(f.background, messageOf(load), 0)
	}
}

// fetch reads the shared cache or the database, and keeps the value locally for the rest of its life.
func (f *fusion) fetch(env Env, load Load) (Value, error) {
	value, err := f.inner(env, load.Key)
	now := env.Now()
	// An eager refresh is content with an entry that another instance has renewed.
	renewed := float64(value.Fresh-now) >= float64(f.TTL)*float64(1-valueOr(f.EagerRefresh, 1))
	if err == nil && value.Fresh != 0 && (value.Fresh <= now || load.Refresh && !renewed) {
		value, err = f.steps.Load(env, Load{Key: load.Key, Refresh: true, Expiry: value.Fresh})
		now = env.Now()
	}
	if err != nil {
		return f.failSafe(env, load.Key, err)
	}
	if !isAnswer(value) || value.Has(rows.Uncacheable) {
		return value, nil
	}
	ttl := f.TTL
	if isFinite(f.TTL) {
		value.Fresh = cmp.Or(value.Fresh, now+f.TTL, 1)
		ttl = max(value.Fresh-now, 1)
	}
	if f.MaxJitter > 0 {
		ttl += time.Duration(env.Chance() * float64(f.MaxJitter))
	}
	env.Table(f.memory).SetFor(load.Key, value, ttl)
	if f.FailSafe {
		env.Table(f.kept).SetFor(load.Key, value, failSafeKeeps)
		env.Table(f.throttled).Delete(load.Key)
	}
	return value, nil
}

func (f *fusion) failSafe(env Env, key Key, err error) (Value, error) {
	if f.FailSafe && !Is(err, ErrTimeout) {
		if last, found := env.Table(f.kept).Get(key); found {
			env.Table(f.throttled).SetFor(key, Value{}, failSafeThrottle)
			return last, nil
		}
	}
	return Value{}, err
}
