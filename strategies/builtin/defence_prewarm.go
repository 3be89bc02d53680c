package builtin

import (
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/rows"
	. "github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
)

var prewarmPart = Part{
	Name: "prewarm", Role: Defence,
	Summary:   "Loads the most popular keys at a bounded rate after a start, or once a node is found to have lost its sentinel entry.",
	Guarantee: "Those keys are back after top/rate, whether or not anyone reads them.",
	Failure:   "Its queries come on top of the misses, and it starts too late for the hottest keys. Keys loaded together expire together.",
	New:       func() Options { return &prewarm{} },
}

type prewarm struct {
	Top        units.Count   `yaml:"top" default:"10k" min:"1" short:"scalar" doc:"how many keys"`
	Rate       units.Rate    `yaml:"rate" default:"1k/s" above:"0" doc:"keys looked at, and loaded if missing"`
	CheckEvery time.Duration `yaml:"check_every" default:"1s" min:"10ms" doc:"how often the sentinels are looked for"`
}

func (d *prewarm) Build(b *Builder) {
	s := b.Steps
	b.Needs(Caches)
	start := walkTop(b, "prewarm", d.Top, d.Rate, func(env Env, key Key) error {
		reply, err := s.Command(env, Command{Verb: Exists, Key: key})
		if reply.Found || err != nil {
			return err
		}
		// If reads fill the cache, this need not be a refresh: it may share a load that a read has under way.
		_, err = s.Load(env, Load{Key: key, Refresh: !b.Has(Fills)})
		return err
	})
	check := b.Job("look for sentinels", func(env Env, _ Message) error {
		found, err := env.Cache().DoMany(Exists, sentinels(b))
		if err != nil || !slices.ContainsFunc(found, func(item Item) bool { return !item.Found }) {
			return err
		}
		if _, err = env.Cache().DoMany(Set, sentinels(b)); err == nil {
			start(env)
		}
		return err
	})
	b.Every(d.CheckEvery, OneInstance, check)
	b.BeforeRun(OneInstance, b.Job("start prewarm", func(env Env, _ Message) error {
		env.Spawn(check, Message{}, time.Nanosecond) // with a delay, because work that BeforeRun starts at once takes no time
		return nil
	}))
}

// sentinels returns one marker entry for each node; a missing marker shows that its node was emptied. They are
// pieces of one unused row, because pieces lie on successive nodes. Piece 0 is skipped: it is the row's own entry.
func sentinels(b *Builder) []Item {
	items := make([]Item, min(b.CacheNodes, rows.MaxParts-1))
	for i := range items {
		items[i] = Item{Key: rows.NewKey(b.Data, rows.FirstUnknownID-1).In(rows.ChunkSpace, i+1), TTL: units.Never}
	}
	return items
}
