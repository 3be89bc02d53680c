package builtin

import (
	"github.com/cachedrill/cachedrill/rows"
	. "github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
)

var generationPart = Part{
	Name: "generation", Role: Pattern, ForPages: true,
	Summary:   "For pages: one tag for the whole kind is part of every key, and any write to a source renews it.",
	Guarantee: "With a random token, no stale read while every renewal arrives, whatever a write does to the lists.",
	Failure:   "Every write makes every page a miss, and the old entries take memory until they expire or are evicted. All reads go to the tag's node. A counter that is evicted starts again and revives old pages.",
	New:       func() Options { return &generation{} },
}

type generation struct {
	Common
	tagOptions
}

func (p *generation) Build(b *Builder) {
	tag := tagOf(b, rows.NewKey(b.Data, rows.FirstUnknownID))
	current := func(env Env, _ Key) (uint32, error) {
		value, found, err := env.Cache().Get(tag)
		if !found && !p.counts() {
			return 0, err
		}
		return stampOf(uint64(value.Number)), err
	}
	take := func(env Env, page Key) (uint32, error) {
		if p.counts() {
			return current(env, page)
		}
		reply, err := env.Cache().Do(Command{Verb: GetOrSet, Key: tag, Value: newToken(env), TTL: units.Never})
		return stampOf(uint64(reply.Value.Number)), err
	}
	(&stamps{current: current, take: take, inKey: true}).build(b)
	b.WriteOnlyByRow(tag)
	p.renewTags(b, func(Key) Key { return tag })
}
