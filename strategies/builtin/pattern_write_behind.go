package builtin

import (
	"time"

	"github.com/cachedrill/cachedrill/rows"
	. "github.com/cachedrill/cachedrill/strategies"
)

var writeBehindPart = Part{
	Name: "write-behind", Role: Pattern,
	Summary:   "A write to a cached row sets the entry and is acknowledged; such writes are merged per key and flushed in batches.",
	Guarantee: "Nothing is lost while instances stay up, and with buffer: queue not even then.",
	Failure:   "A crash loses the buffer, and a reader that misses before the flush fills in the old row.",
	New:       func() Options { return &writeBehind{} },
}

type writeBehind struct {
	Common
	FlushEvery time.Duration `yaml:"flush_every" default:"1s" above:"0s" doc:"how long writes gather"`
	Batch      int           `yaml:"batch" default:"100" min:"1" max:"5000" doc:"rows in one query"`
	Allocate   bool          `yaml:"allocate" default:"false" doc:"buffer a write even if the row was not cached"`
	Buffer     string        `yaml:"buffer" default:"memory" choices:"memory,queue" doc:"the memory of the instance that owns the key, or the durable queue"`
}

// writeBuffer is the write-behind of one run.
type writeBuffer struct {
	*writeBehind
	steps  *Steps
	rows   StoreID // the latest buffered write of each row; its number sums the increments
	direct StoreID // how many writes of each row are on their way straight to the database
	state  StoreID
	flush  Job
}

// The keys of writeBuffer.state.
const (
	flushDue Key = iota // a flush is waiting or running
	flushRunning
)

func (p *writeBehind) Build(b *Builder) {
	b.RefusePages("a page is never written, so there is nothing to buffer")
	b.Provides(Invalidates, Buffers)
	if b.Takes {
		b.Refuse("a take needs an answer from whoever holds the stock; use stock-in-cache")
	}
	b.RouteWrites()
	w := &writeBuffer{writeBehind: p, steps: b.Steps, direct: b.Table("direct writes"), state: b.Table("flush")}
	w.rows = b.Store(StoreSpec{Name: "buffer", Kind: Buffer, Durable: p.Buffer == "queue"})
	w.flush = b.Job("flush", w.flushBatch)
	b.OnRestart(w.flush)
	b.OnShutdown(b.Job("last flush", w.flushLast))
	b.Steps.Write = w.write
}

func (w *writeBuffer) write(env Env, write Write) error {
	cached, err := updateOrTombstone(w.steps, env, writeVerb(w.Allocate), write.Key, write.Value)
	if err != nil {
		return err
	}
	buffer, direct := env.Table(w.rows), env.Table(w.direct)
	_, buffered := buffer.Get(write.Key)
	if w.Buffer == "queue" && (cached || buffered) {
		if err := env.Journal(); err != nil {
			return err
		}
	}
	// A write of this row must never be buffered while another goes direct: the flush could undo it.
	earlier, buffered := buffer.Get(write.Key)
	if _, busy := direct.Get(write.Key); busy || !cached && !buffered {
		direct.Add(write.Key, 1)
		err := writeDatabaseOnly(w.steps)(env, write)
		direct.Add(write.Key, -1)
		return err
	}
	write.Value.Number += earlier.Number
	buffer.Set(write.Key, write.Value)
	w.flushLater(env)
	return nil
}

func (w *writeBuffer) flushLater(env Env) {
	if env.Table(w.state).Claim(flushDue) {
		env.Spawn(w.flush, Message{}, w.FlushEvery)
	}
}

// flushBatch writes one batch, from the cursor in the message, and starts the next.
func (w *writeBuffer) flushBatch(env Env, m Message) error {
	buffer, state := env.Table(w.rows), env.Table(w.state)
	if m.Count == 0 && !state.Claim(flushRunning) {
		return nil
	}
	items, next, last := buffer.List(m.Count, w.Batch)
	err := w.commit(env, items)
	if err == nil && !last {
		env.Spawn(w.flush, Message{Count: next}, 0)
		return nil
	}
	state.Clear()
	if buffer.Len() > 0 {
		w.flushLater(env)
	}
	return err
}

// flushLast waits for a flush under way, which may have passed the latest writes, and then flushes again.
func (w *writeBuffer) flushLast(env Env, _ Message) error {
	const poll = 10 * time.Millisecond
	if err := env.Poll(poll, func() (bool, error) { return !env.Table(w.state).Has(flushRunning), nil }); err != nil {
		return err
	}
	return w.flushBatch(env, Message{})
}

// commit leaves each row in the buffer until the database has it, so that later writes join it.
func (w *writeBuffer) commit(env Env, items []Item) error {
	if len(items) == 0 {
		return nil
	}
	writes := make([]Write, len(items))
	for i, item := range items {
		writes[i] = Write{Key: item.Key, Value: item.Value, Op: rows.Update}
		if item.Value.Absent() {
			writes[i].Op = rows.Delete
		}
	}
	if err := env.DB().ApplyMany(writes); err != nil {
		return err
	}
	buffer := env.Table(w.rows)
	for _, item := range items {
		if latest, _ := buffer.Get(item.Key); latest.Version == item.Value.Version {
			buffer.Delete(item.Key)
		} else if item.Value.Number != 0 {
			latest.Number -= item.Value.Number
			buffer.Set(item.Key, latest)
		}
	}
	return nil
}
