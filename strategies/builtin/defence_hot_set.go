package builtin

import (
	"cmp"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/rows"
	. "github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
)

var hotSetPart = Part{
	Name: "hot_set", Role: Defence,
	Summary:   "Only the keys on a list are cached. It is ranked by last read; each period its tail is dropped, and as many keys are drawn at random and loaded.",
	Guarantee: "The cache holds no more than the list, and neither a scan nor an attack can push a busy key off it.",
	Failure:   "Every other key is always a query, and a key that turns hot gets on the list only by luck.",
	New:       func() Options { return &hotSet{} },
}

type hotSet struct {
	Size    units.Count   `yaml:"size" default:"1000" min:"1" max:"1M" short:"scalar" doc:"keys on the list"`
	Replace *int          `yaml:"replace" min:"1" max:"2000" doc:"keys dropped and drawn each period; a fifth of the list, up to 2,000, unless given"`
	Every   time.Duration `yaml:"every" default:"10s" min:"10ms" doc:"the period"`
	Start   string        `yaml:"start" default:"popular" choices:"popular,random" doc:"what the list begins with"`
}

// hotList is the hot_set of one run.
type hotList struct {
	*hotSet
	setting     *Setting
	list        StoreID // each key's Fresh is its last read
	replace     int
	load, evict Job
}

func (d *hotSet) Check() error {
	if d.Replace != nil && units.Count(*d.Replace) > d.Size {
		return units.Blame("replace", "cannot be more than size, which is %d", d.Size)
	}
	return nil
}

func (d *hotSet) Build(b *Builder) {
	s := b.Steps
	b.Needs(Fills)
	b.Provides(Reloads, RefreshesOnTimer, ShapesEntries)
	b.Excludes(Buffers, "a buffered write must stay in the cache, listed or not")
	h := &hotList{hotSet: d, setting: &b.Setting, list: b.Store(StoreSpec{Name: "hot set", Shared: true})}
	h.replace = valueOr(d.Replace, int(min(max(d.Size/5, 1), 2000)))
	h.load = b.Job("load listed key", func(env Env, m Message) error { return reload(s)(env, m.Key) })
	h.evict = b.Job("drop unlisted key", func(env Env, m Message) error {
		_, err := s.Command(env, Command{Verb: Delete, Key: m.Key})
		return err
	})
	b.BeforeRun(OneInstance, b.Job("first list", h.begin))
	b.Every(d.Every, OneInstance, b.Job("rotate list", h.rotate))
	b.WrapRead(LayerHotKeys, func(next ReadStep) ReadStep {
		return func(env Env, key Key) (Value, error) {
			_, _ = env.Store(h.list).Do(Command{Verb: SetIfPresent, Key: key, Value: Value{Fresh: env.Caller().Began}, TTL: units.Never})
			return next(env, key)
		}
	})
	b.WrapLoad(LayerHotSet, func(next LoadStep) LoadStep {
		return func(env Env, load Load) (Value, error) {
			if !load.Refresh && !env.Table(h.list).Has(load.Key) {
				return s.Query(env, load.Key)
			}
			return next(env, load)
		}
	})
	b.WrapCommand(LayerUnpack-1, func(next CommandStep) CommandStep {
		return func(env Env, c Command) (Reply, error) {
			if c.Key.Space() == rows.RowSpace && !c.Verb.Reads() && !c.Verb.Removes() && !env.Table(h.list).Has(c.Key) {
				_, err := next(env, Command{Verb: Delete, Key: c.Key})
				return Reply{}, err
			}
			return next(env, c)
		}
	})
}

func (h *hotList) begin(env Env, _ Message) error {
	items := make([]Item, min(int64(h.Size), h.setting.Keys))
	for i := range items {
		key := rows.NewKey(h.setting.Data, uint64(i)) // ids say nothing about rank
		if h.Start == "popular" {
			key = h.setting.Popular(uint64(i))
		}
		items[i] = Item{Key: key, Value: Value{Fresh: -units.Never - time.Duration(i)}, TTL: units.Never}
	}
	_, err := env.Store(h.list).DoMany(Set, items)
	return err
}

// rotate puts each key that it draws in the place of the last one, unless it is already listed.
func (h *hotList) rotate(env Env, _ Message) error {
	list := env.Table(h.list)
	items, _, _ := list.List(0, int(h.Size))
	slices.SortFunc(items, func(a, b Item) int {
		return cmp.Or(cmp.Compare(a.Value.Fresh, b.Value.Fresh), cmp.Compare(a.Key, b.Key))
	})
	for i, last := range items[:min(h.replace, len(items))] {
		key := rows.NewKey(h.setting.Data, uint64(env.Chance()*float64(h.setting.Keys)))
		if list.Has(key) {
			continue
		}
		list.Delete(last.Key)
		list.Set(key, Value{Fresh: env.Caller().Began})
		env.Spawn(h.evict, keyMessage(last.Key), 0)
		env.Spawn(h.load, keyMessage(key), time.Duration(i)*h.Every/time.Duration(10*h.replace))
	}
	return nil
}
