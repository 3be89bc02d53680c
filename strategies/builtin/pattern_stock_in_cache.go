package builtin

import (
	"github.com/cachedrill/cachedrill/rows"
	. "github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
)

var stockInCachePart = Part{
	Name: "stock-in-cache", Role: Pattern,
	Summary:   "A take or increment changes the number in the cache and is acknowledged; its order reaches the database through the queue.",
	Guarantee: "When atomic it never oversells while the entry stays, and a sold-out item costs the database nothing.",
	Failure:   "An entry that is lost or expires is reloaded without the orders still queued, and those are sold again.",
	New:       func() Options { return &stockInCache{} },
	Defaults:  map[string]string{"ttl": "never"},
}

type stockInCache struct {
	Common
	Atomic    bool `yaml:"atomic" default:"true" doc:"check and subtract in one command; false reads, checks and writes back"`
	Consumers int  `yaml:"consumers" default:"4" min:"1" max:"10000" doc:"orders that each instance commits at once"`
}

// stockKeeper is the stock-in-cache of one run.
type stockKeeper struct {
	*stockInCache
	steps *Steps
	order Job
}

func (p *stockInCache) Build(b *Builder) {
	b.RefusePages("a page has no stock")
	s := b.Steps
	b.Provides(Buffers)
	for _, trait := range []Trait{Reloads, Follows, SplitsEntries, CachesAbsence} {
		b.Excludes(trait, "the one entry holds the only true count of the stock")
	}
	consumers := semaphore{b.Table("consumers"), int64(p.Consumers)}
	k := &stockKeeper{stockInCache: p, steps: s}
	k.order = b.Job("order", func(env Env, m Message) error {
		err := consumers.withPermit(env, 0, func() error { return writeDatabaseOnly(s)(env, m.Write) })
		if Is(err, ErrSoldOut) {
			return nil // oversold: no later try could honour it
		}
		return err
	})
	s.Load = s.LoadWith(SetIfAbsent)
	s.Write = func(env Env, w Write) error {
		if w.Op.Relative() {
			return k.count(env, w)
		}
		return k.replace(env, w)
	}
}

// count takes from the stock or adds to it.
func (k *stockKeeper) count(env Env, w Write) error {
	s, change := k.steps, w.Value
	if w.Op == rows.Take {
		change.Number = -change.Number
	}
	reply, err := k.add(env, w.Key, change)
	if err == nil && !reply.Found {
		var row Value
		if row, err = s.Load(env, Load{Key: w.Key}); err != nil {
			return err
		}
		if row.Absent() {
			return writeDatabaseOnly(s)(env, w)
		}
		reply, err = k.add(env, w.Key, change)
	}
	switch {
	case err != nil:
		return err
	case !reply.Found:
		return ErrCache
	case !reply.Done:
		return ErrSoldOut
	}
	if err = env.Publish(k.order, Message{Write: w}, 0); err != nil {
		_, _ = k.add(env, w.Key, Value{Number: -change.Number})
	}
	return err
}

func (k *stockKeeper) add(env Env, key Key, change Value) (Reply, error) {
	s := k.steps
	if k.Atomic {
		return s.Command(env, Command{Verb: AddIfEnough, Key: key, Value: change})
	}
	reply, err := s.Command(env, Command{Verb: Get, Key: key})
	reply.Value.Number += change.Number
	if err != nil || !reply.Found || reply.Value.Number < 0 {
		return reply, err
	}
	if change.Version != 0 {
		reply.Value.Version = change.Version
	}
	reply.Done, err = s.Fill(env, s.NewFill(Set, key, reply.Value))
	return reply, err
}

// replace writes the rest of the row, and keeps the cache's count.
func (k *stockKeeper) replace(env Env, w Write) error {
	s := k.steps
	row, err := s.Commit(env, w)
	if err != nil {
		return err
	}
	stored, err := s.Update(env, SetIfAbsent, w.Key, row)
	if stored || err != nil || row.Absent() {
		return err
	}
	_, err = s.Change(env, Fill{Verb: AddIfEnough, Key: w.Key, Value: Value{Version: row.Version}, TTL: units.Never})
	return err
}
