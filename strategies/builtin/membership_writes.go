package builtin

import (
	"github.com/cachedrill/cachedrill/rows"
	. "github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
)

// wrapWrites keeps the set up with inserts and deletes. It watches commits where it can, because
// they come in the order that the database has.
func (m *membership) wrapWrites(b *Builder) {
	settle := b.Job("settle key", func(env Env, message Message) error {
		return m.updateAllCopies(env, Verb(message.Count), message.Key)
	})
	later := func(env Env, verb Verb, key Key) {
		env.Spawn(settle, Message{Write: Write{Key: key}, Count: int64(verb)}, 0)
	}
	track := func(env Env, w Write, write func() error) error {
		creates := m.creates(env, w)
		if creates && m.Mark == "before" {
			// A row that the set does not know could not be read, so the write fails with its mark.
			err := m.updateAllCopies(env, Set, w.Key)
			if err == nil && !m.inCache() {
				err = env.Journal() // the queue's acknowledgement
			}
			if err != nil {
				return err
			}
		}
		if w.Op == rows.Delete {
			env.Table(m.exists).Set(w.Key, Value{}.With(rows.Absent))
		}
		err := write()
		switch {
		case err != nil:
		case w.Op == rows.Delete:
			env.Table(m.exists).Set(w.Key, Value{}.With(rows.Absent))
			if m.exact {
				later(env, Delete, w.Key)
			}
		case creates && m.Mark == "after":
			env.Table(m.exists).Set(w.Key, Value{})
			_ = m.updateAllCopies(env, Set, w.Key) // the write has happened; a lost mark hides its row until a rebuild
		case creates:
			env.Table(m.exists).Set(w.Key, Value{})
			later(env, Set, w.Key) // again, in case a rebuild or an earlier delete has undone it
		}
		return err
	}
	if b.Has(Buffers) {
		b.WrapWrite(LayerValidate, func(next WriteStep) WriteStep {
			return func(env Env, w Write) error { return track(env, w, func() error { return next(env, w) }) }
		})
		return
	}
	b.WrapCommit(LayerStopwatch, func(next CommitStep) CommitStep {
		return func(env Env, w Write) (row Value, err error) {
			err = track(env, w, func() (err error) {
				row, err = next(env, w)
				return err
			})
			return row, err
		}
	})
}

// creates reports whether a write may bring its row into being.
func (m *membership) creates(env Env, w Write) bool {
	if w.Op == rows.Insert || w.Op == rows.Delete || w.Op == rows.Take {
		return w.Op == rows.Insert
	}
	if last, written := env.Table(m.exists).Get(w.Key); written {
		return last.Absent()
	}
	return w.Key.ID() >= m.keys
}

// updateAllCopies adds a key to every copy of the set, or drops it.
func (m *membership) updateAllCopies(env Env, verb Verb, key Key) error {
	if m.inCache() {
		if err := m.roundTrip(env); err != nil {
			return err
		}
		return m.apply(env, verb, key)
	}
	job := m.add
	if verb == Delete {
		job = m.drop
	}
	if err := m.apply(env, verb, key); err != nil {
		return err
	}
	return env.Relay(job, keyMessage(key))
}

func (m *membership) apply(env Env, verb Verb, key Key) error {
	for _, set := range m.sets {
		if _, err := env.Store(set).Do(Command{Verb: verb, Key: key, TTL: units.Never}); err != nil {
			return err
		}
	}
	return nil
}
