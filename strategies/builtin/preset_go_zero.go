package builtin

import (
	"time"

	. "github.com/cachedrill/cachedrill/strategies"
)

var goZeroPart = Part{
	Name: "go-zero", Role: Preset,
	Summary:   "go-zero's core/stores/cache: cache-aside with one flight around lookup and load, cached absence, ±5% jitter and retried deletes.",
	Guarantee: "One query per key and instance at a time, and none while the cache is failing.",
	Failure:   "Nothing guards the fill, so a late one stays for a week; a cache outage fails every read; retries die in a crash, and get one last try at a shutdown.",
	New:       func() Options { return &goZero{} },
	Defaults:  map[string]string{"ttl": "7d", "on_cache_error": "fail"},
}

type goZero struct {
	Common
	NotFoundTTL time.Duration `yaml:"not_found_ttl" default:"1m" above:"0s" doc:"how long absence is cached"`
}

func (p *goZero) Build(b *Builder) {
	s := b.Steps
	cacheAside{}.Build(b)
	shareReads(b)
	cacheAbsence(b, p.NotFoundTTL)
	varyTTL(b, func(env Env, ttl time.Duration) time.Duration {
		return (jittered(env, ttl, 0.05) + time.Second - 1).Truncate(time.Second)
	})
	retryChanges(b, []time.Duration{time.Second, 5 * time.Second, time.Minute, 5 * time.Minute, time.Hour}, false)
	retryAtShutdown(b)
	s.Fill = IgnoreCacheErrors(func(env Env, fill Fill) (bool, error) {
		if fill.Value.Absent() {
			fill.Verb = SetIfAbsent
		}
		return s.DefaultFill(env, fill)
	})
}
