package strategies

import "time"

var nullCachePart = Part{
	Name: "null_cache", Role: Defence,
	Summary:   "Caches the answer \"not found\".",
	Guarantee: "A key that does not exist costs one query per ttl.",
	Failure:   "It does nothing against keys that never repeat, whose entries then push out real ones.",
	New:       func() Options { return &nullCache{} },
}

type nullCache struct {
	TTL time.Duration `yaml:"ttl" default:"1m" above:"0s" never:"ok" doc:"how long absence is cached"`
}

func (d *nullCache) Build(b *Builder) {
	b.Needs(Fills)
	b.WrapFill(LayerNullCache, func(next FillStep) FillStep {
		return func(env Env, fill Fill) (bool, error) {
			if fill.Value.Absent() {
				fill.TTL = d.TTL
			}
			return next(env, fill)
		}
	})
}
