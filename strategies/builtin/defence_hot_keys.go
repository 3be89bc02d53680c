package builtin

import (
	"cmp"
	"math"
	"time"

	"github.com/cachedrill/cachedrill/rows"
	. "github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
)

var hotKeysPart = Part{
	Name: "hot_keys", Role: Defence,
	Summary:   "Each instance counts its reads to find the hot keys, and spreads them over copies on several nodes or keeps them locally.",
	Guarantee: "A key that turns hot stops loading one node within about a window.",
	Failure:   "Each copy can go stale on its own until its ttl: split ones by a late fill, local ones with every write on another instance.",
	New:       func() Options { return &hotKeys{} },
}

type hotKeys struct {
	Action    string        `yaml:"action" default:"split" choices:"split,local" short:"scalar" doc:"what becomes of a hot key"`
	Threshold units.Rate    `yaml:"threshold" default:"1k/s" above:"0" doc:"reads of one key, over all instances, that make it hot"`
	Window    time.Duration `yaml:"window" default:"1s" min:"1ms" max:"1h" doc:"how long reads are counted"`
	Copies    *int          `yaml:"copies" min:"2" max:"1000" doc:"of a split key, its own entry included; one a node, up to 8, unless given"`
	TTL       time.Duration `yaml:"ttl" default:"5s" above:"0s" doc:"how long a copy lives"`
}

const (
	countedKeys   = 4096 // by each instance; the least recently read makes room
	hotForWindows = 4    // a key stays hot if it reaches the count again within this many
)

func (d *hotKeys) Check() error {
	if d.Action == "local" && d.Copies != nil {
		return units.Blame("copies", "is for action: split")
	}
	return nil
}

func (d *hotKeys) Build(b *Builder) {
	counts := b.Store(StoreSpec{Name: "read counts", Capacity: units.Capacity{Entries: countedKeys}})
	limit := int64(min(math.Ceil(float64(d.Threshold)*d.Window.Seconds()/float64(b.Instances)), math.MaxInt32))
	hot := func(env Env, key Key) bool {
		count := env.Table(counts).AddFor(key, 1, d.Window)
		if count == limit || count == 2*limit {
			env.Table(counts).SetFor(key, Value{Number: limit}, hotForWindows*d.Window)
		}
		return count >= limit
	}
	if d.Action == "split" {
		d.split(b, hot)
		return
	}
	t := newTier(b, "hot keys", tierOptions{Capacity: units.Capacity{Entries: countedKeys}, TTL: d.TTL, Invalidation: "none"}, 0)
	b.WrapRead(LayerHotKeys, func(next ReadStep) ReadStep {
		return func(env Env, key Key) (Value, error) {
			if hot(env, key) {
				return t.read(env, key, next)
			}
			return next(env, key)
		}
	})
}

// splitter keeps the copies of hot keys for one run.
type splitter struct {
	copies int
	ttl    time.Duration
	split  StoreID // the keys that may have copies, which every writer must know
	next   CommandStep
}

func (d *hotKeys) split(b *Builder, hot func(Env, Key) bool) {
	splitEntries(b)
	s := &splitter{copies: valueOr(d.Copies, min(max(b.CacheNodes, 2), 8)), ttl: d.TTL}
	s.split = b.Store(StoreSpec{Name: "split keys", Shared: true, TTL: d.TTL})
	b.WrapCommand(LayerSplit, func(next CommandStep) CommandStep {
		s.next = next
		return func(env Env, c Command) (Reply, error) {
			switch {
			case c.Key.Space() != rows.RowSpace:
			case !c.Verb.Reads():
				return s.change(env, c)
			case c.Verb == Get && hot(env, c.Key):
				return s.get(env, c.Key)
			}
			return next(env, c)
		}
	})
}

// splitEntries declares that the part no longer keeps each row in exactly one entry.
func splitEntries(b *Builder) {
	b.Needs(Caches)
	b.ProvidesAlone(SplitsEntries)
	b.Excludes(Guards, "the guard covers one entry for one row")
}

// get asks one copy, and after a miss the row's own entry, from which it refills that copy.
// If it is the own entry that misses, it asks a copy.
func (s *splitter) get(env Env, key Key) (Reply, error) {
	env.Table(s.split).SetFor(key, Value{}, s.ttl+jobLease)
	part := int(env.Chance() * float64(s.copies))
	first, second := key.In(rows.CopySpace, part), key
	if part == 0 {
		first, second = key, key.In(rows.CopySpace, 1)
	}
	reply, err := s.next(env, Command{Verb: Get, Key: first})
	if reply.Found || err != nil && !Is(err, ErrCache) {
		return reply, err
	}
	reply, secondErr := s.next(env, Command{Verb: Get, Key: second})
	if reply.Found && part != 0 && err == nil {
		_, _ = s.next(env, Command{Verb: SetIfAbsent, Key: first, Value: reply.Value, TTL: s.ttl})
	}
	if reply.Found {
		return reply, nil
	}
	return reply, cmp.Or(secondErr, err)
}

// change repeats a Set on every copy; any other change deletes them.
func (s *splitter) change(env Env, c Command) (Reply, error) {
	reply, err := s.next(env, c)
	if !env.Table(s.split).Has(c.Key) {
		return reply, err
	}
	verb, template := Delete, Item{}
	if c.Verb == Set {
		verb, template = Set, Item{Value: c.Value, TTL: min(c.TTL, s.ttl)}
	}
	items := make([]Item, s.copies-1)
	for i := range items {
		items[i] = template
		items[i].Key = c.Key.In(rows.CopySpace, i+1)
	}
	_, copyErr := env.Cache().DoMany(verb, items)
	return reply, cmp.Or(err, copyErr)
}
