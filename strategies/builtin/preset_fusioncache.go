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
	Backplane    bool          `yaml:"backplane" default:"true" doc:"a removal or an eager refresh is broadcast to the other instances"`
	MaxJitter    time.Duration `yaml:"max_jitter" default:"0s" doc:"up to this is added to a local copy's ttl"`
	FailSafe     bool          `yaml:"fail_safe" default:"false" doc:"keeps a value for a day, and serves it for 30s after a failed load"`
	SoftTimeout  time.Duration `yaml:"soft_timeout" default:"never" above:"0s" never:"ok" doc:"how long a read waits for a load when fail_safe has a value"`
	HardTimeout  time.Duration `yaml:"hard_timeout" default:"never" above:"0s" never:"ok" doc:"how long the read that starts a load waits for it; the others wait for its lock"`
	EagerRefresh *units.Ratio  `yaml:"eager_refresh" above:"0" doc:"a local hit after this share of the ttl queries in the background, once for each entry"`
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
	refreshed                      StoreID // the keys whose entry in memory has had its eager refresh
	background, eager              Job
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
		_, err := leadFlight(env.Table(f.locks), m.Key, func() (Value, error) { return f.fetch(env, m.Key) })
		return err
	})
	b.WrapRead(LayerRefresh, func(next ReadStep) ReadStep {
		f.inner = next
		return f.read
	})
	f.wrapRemovals(b)
	if p.EagerRefresh != nil {
		f.declareEagerRefresh(b)
	}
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
			f.refreshEagerly(env, key)
		}
		return value, nil
	}
	var last Value
	lockWait := units.Never
	if f.FailSafe {
		var found bool
		if last, found = env.Table(f.kept).Get(key); found && env.Table(f.throttled).Has(key) {
			return last, nil
		}
		if found {
			lockWait = f.SoftTimeout
		}
	}
	// A lock passes no error on: after a failed load, the next reader tries its own.
	pollErr := env.Poll(0, func() (bool, error) {
		if env.Table(f.locks).Claim(key) {
			value, err = f.lead(env, key, min(lockWait, f.HardTimeout))
			return true, nil
		}
		if value, err = env.Table(f.locks).Await(key, lockWait); Is(err, ErrWaited) && isFinite(lockWait) {
			value, err = last, nil
		}
		return err == nil, nil
	})
	return value, cmp.Or(pollErr, err)
}

// lead loads under the key's lock. Only this reader times out: the load goes on, and keeps the lock.
func (f *fusion) lead(env Env, key Key, timeout time.Duration) (Value, error) {
	if !isFinite(timeout) {
		return leadFlight(env.Table(f.locks), key, func() (Value, error) { return f.fetch(env, key) })
	}
	env.Spawn(f.background, keyMessage(key), 0)
	value, err := env.Table(f.locks).Await(key, timeout)
	if Is(err, ErrWaited) {
		return f.failSafe(env, key, err)
	}
	return value, err
}

// refreshEagerly uses up the entry's one eager refresh, even if the lock is taken or the load fails.
func (f *fusion) refreshEagerly(env Env, key Key) {
	if env.Table(f.refreshed).ClaimFor(key, f.TTL+f.MaxJitter) && env.Table(f.locks).Claim(key) {
		env.Spawn(f.eager, keyMessage(key), 0)
	}
}

// declareEagerRefresh adds the job that queries without a look at the shared cache. Its notice on the backplane
// makes the instances that hold an older entry fetch the new one, and so spares them their own refresh.
func (f *fusion) declareEagerRefresh(b *Builder) {
	f.refreshed = b.Table("refreshed")
	notice := b.Job("backplane update", func(env Env, m Message) error {
		if own, found := env.Table(f.memory).Get(m.Key); !found || int64(own.Fresh) >= m.Count {
			return nil
		}
		value, found, err := f.steps.Lookup(env, m.Key)
		if found && err == nil {
			f.remember(env, m.Key, value)
		} else {
			env.Table(f.memory).Delete(m.Key)
		}
		return err
	})
	f.eager = b.Job("eager refresh", func(env Env, m Message) error {
		value, err := leadFlight(env.Table(f.locks), m.Key, func() (Value, error) {
			value, err := f.steps.Load(env, Load{Key: m.Key, Refresh: true})
			if err == nil {
				value = f.remember(env, m.Key, value)
			}
			return value, err
		})
		if err == nil && f.Backplane {
			_ = env.Broadcast(notice, Message{Write: Write{Key: m.Key}, Count: int64(value.Fresh)}) // those who miss it refresh by themselves
		}
		return err
	})
}

// fetch reads the shared cache or the database, and keeps the value locally.
func (f *fusion) fetch(env Env, key Key) (Value, error) {
	value, err := f.inner(env, key)
	if err == nil && value.Fresh != 0 && value.Fresh <= env.Now() {
		value, err = f.steps.Load(env, Load{Key: key, Refresh: true, Expiry: value.Fresh})
	}
	if err != nil {
		return f.failSafe(env, key, err)
	}
	return f.remember(env, key, value), nil
}

// remember keeps a value in memory for the rest of its life, and returns it with its expiry.
func (f *fusion) remember(env Env, key Key, value Value) Value {
	if !isAnswer(value) || value.Has(rows.Uncacheable) {
		return value
	}
	ttl := f.TTL
	if isFinite(f.TTL) {
		now := env.Now()
		value.Fresh = cmp.Or(value.Fresh, now+f.TTL, 1)
		ttl = max(value.Fresh-now, 1)
	}
	if f.MaxJitter > 0 {
		ttl += time.Duration(env.Chance() * float64(f.MaxJitter))
	}
	env.Table(f.memory).SetFor(key, value, ttl)
	if f.EagerRefresh != nil {
		env.Table(f.refreshed).Delete(key)
	}
	if f.FailSafe {
		env.Table(f.kept).SetFor(key, value, failSafeKeeps)
		env.Table(f.throttled).Delete(key)
	}
	return value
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
