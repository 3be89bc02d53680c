package builtin

import (
	"time"

	"github.com/cachedrill/cachedrill/rows"
	. "github.com/cachedrill/cachedrill/strategies"
)

// scanRetry is how long a scan waits after a failed query.
const scanRetry = time.Second

// batch is one query's share of a scan: the rows that exist among count ids from first.
type batch struct {
	first Key
	count int
	items []Item
	last  bool
}

// scan registers a job that reads every row, one query after another, and hands each batch on.
func scan(b *Builder, name string, size int, each func(Env, batch)) Job {
	return scanWith(b, name, size, DB.Scan, func(env Env, first Key, items []Item, last bool) { each(env, batch{first, size, items, last}) })
}

// scanWith is scan with the given query, such as DB.ScanKeys.
func scanWith[T any](b *Builder, name string, size int, query func(DB, Key, int) ([]T, bool, error), each func(env Env, first Key, found []T, last bool)) Job {
	var job Job
	job = b.Job(name, func(env Env, m Message) error {
		first, next := rows.NewKey(b.Data, uint64(m.Count)), m.Count+int64(size)
		found, last, err := query(env.DB(), first, size)
		if err != nil {
			env.Spawn(job, Message{Count: m.Count}, scanRetry)
			return err
		}
		last = last && next >= b.Keys
		each(env, first, found, last)
		if !last {
			env.Spawn(job, Message{Count: next}, 0)
		}
		return nil
	})
	return job
}

// pagesAtOnce is how many pages a reload builds with one query.
const pagesAtOnce = 20

// loadAll is scan for a job that needs the rows' content. A scan only lists the pages of a derived kind,
// so those are then built.
func loadAll(b *Builder, name string, size int, each func(Env, batch)) Job {
	if b.Pages == nil {
		return scan(b, name, size, each)
	}
	return scan(b, name, min(size, pagesAtOnce), func(env Env, listed batch) {
		_ = env.Poll(scanRetry, func() (bool, error) {
			built, err := env.DB().ReadMany(listed.items)
			if err == nil {
				each(env, batch{listed.first, listed.count, built, listed.last})
			}
			return !Is(err, ErrDB), nil
		})
	})
}

// gaps returns the keys of the batch that no row has.
func (b batch) gaps() []Item {
	var gaps []Item
	items := b.items
	for key := b.first; key < b.first+Key(b.count); key++ {
		if len(items) > 0 && items[0].Key == key {
			items = items[1:]
		} else {
			gaps = append(gaps, Item{Key: key})
		}
	}
	return gaps
}

// pipeline returns a function that sends many Sets or Deletes to the shared cache at once.
// Where a part must see each command, each gets a job of its own.
func pipeline(b *Builder) func(env Env, verb Verb, items []Item) {
	s := b.Steps
	one := b.Job("pipelined command", func(env Env, m Message) error {
		_, err := s.DefaultChange(env, s.NewFill(Verb(m.Count), m.Key, m.Value))
		return err
	})
	return func(env Env, verb Verb, items []Item) {
		if len(items) == 0 {
			return
		}
		if s.FillsAreWrapped() {
			for _, item := range items {
				env.Spawn(one, Message{Write: Write{Key: item.Key, Value: item.Value}, Count: int64(verb)}, 0)
			}
			return
		}
		for i := range items {
			items[i].TTL = s.Options().TTL
		}
		_, _ = env.Cache().DoMany(verb, items) // what is lost here is a miss later
	}
}
