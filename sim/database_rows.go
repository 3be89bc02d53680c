package sim

// This file is what queries do to rows: reading them, on a replica too, and committing to them.

import (
	"cmp"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/rows"
)

// replicaState is how a replica differs from the primary: the commits that it has yet to apply.
type replicaState struct {
	lag     lag
	pending flat.Queue[pendingCommit]
	old     map[rows.Key][]rows.Value // each row as it was before each of them
}

type pendingCommit struct {
	key rows.Key
	due time.Duration
}

func (r *replicaState) catchUp(now time.Duration) {
	for r.pending.Len() > 0 && r.pending.Front().due <= now {
		if key := r.pending.Pop().key; len(r.old[key]) == 1 {
			delete(r.old, key)
		} else {
			r.old[key] = r.old[key][1:]
		}
	}
}

// prepare takes what a query needs from its call, which the task may be done with before it ends.
func (d *database) prepare(q *query, call *calls.Call) {
	switch call.Kind {
	case calls.KindReadMany:
		q.bulk = &bulk{items: slices.Clone(call.Items)}
	case calls.KindScan:
		q.bulk = &bulk{count: call.Count}
	case calls.KindApplyMany:
		byKey := func(a, b rows.Write) int { return cmp.Compare(a.Key, b.Key) }
		q.bulk = &bulk{writes: slices.SortedStableFunc(slices.Values(call.Writes), byKey)}
	}
	if writes(q.kind) {
		q.eachWrite(func(write rows.Write) { d.w.truth.Hold(write.Value.Version) })
	}
}

func (q *query) eachWrite(visit func(rows.Write)) {
	if q.bulk == nil {
		visit(q.write)
		return
	}
	for _, write := range q.bulk.writes {
		visit(write)
	}
}

// read fills in a query's rows as they are now, and returns the time that the further rows add.
func (d *database) read(q *query) time.Duration {
	b := q.bulk
	if b == nil {
		q.write.Value = d.row(q, q.write.Key)
		return 0
	}
	for i := range b.items {
		b.items[i].Value = d.row(q, b.items[i].Key)
		b.items[i].Found = !b.items[i].Value.Absent()
	}
	if q.kind == calls.KindScan {
		from, end := q.write.Key.Row(), d.scanEnd(q)
		b.items = make([]rows.Item, 0, end-min(end, from.ID()))
		for key := from; key.ID() < end; key++ {
			if value := d.row(q, key); !value.Absent() {
				b.items = append(b.items, rows.Item{Key: key, Value: value, Found: true})
			}
		}
	}
	return d.perRow(int64(len(b.items)))
}

// scanEnd returns the id at which a scan stops, and notes whether any row lies beyond.
func (d *database) scanEnd(q *query) uint64 {
	ids := d.ids[q.write.Key.Data()]
	end := min(q.write.Key.ID()+uint64(q.bulk.count), ids)
	q.bulk.last = end == ids
	return end
}

func (d *database) row(q *query, key rows.Key) rows.Value {
	w := d.w
	value := w.truth.Row(key.Row())
	if r := q.server.behind; r != nil {
		r.catchUp(w.now)
		if old := r.old[key.Row()]; len(old) > 0 {
			value = old[0]
		}
	}
	if value = value.From(rows.FromDB); w.Observe != nil && q.task != nil {
		w.observeCommand(q.task, q.server.name, &calls.Command{Key: key}, &calls.Answer{Value: value, Found: true})
	}
	return value
}

func (d *database) commitQuery(q *query, answer *calls.Answer) {
	if q.committed != nil {
		answer.Value, answer.Err = q.committed.Value, q.committed.Err
		return
	}
	q.eachWrite(func(write rows.Write) { d.commitInto(write, q.task, answer) })
}

func (d *database) commitInto(write rows.Write, by *task, answer *calls.Answer) {
	value, soldOut := d.commit(write, by)
	if answer.Value = value.From(rows.FromDB); soldOut {
		answer.Err = calls.ErrSoldOut
	}
}

// commit applies a write to the primary, and hands it on to the replicas and the change log.
func (d *database) commit(write rows.Write, by *task) (value rows.Value, soldOut bool) {
	w := d.w
	write.Key = write.Key.Row()
	var old rows.Value
	if d.Replicas > 0 {
		old = w.truth.Row(write.Key)
	}
	var before rows.Version
	if w.Observe != nil {
		before = w.truth.Version(write.Key)
	}
	if value, soldOut = w.truth.Commit(write); soldOut {
		return value, true
	}
	if ids := &d.ids[write.Key.Data()]; write.Key.ID() < rows.FirstUnknownID {
		*ids = max(*ids, write.Key.ID()+1)
	}
	if w.Observe != nil {
		w.observeCommit(by, write, before, value)
	}
	for _, s := range d.servers[1:] {
		r := s.behind
		r.catchUp(w.now)
		due := r.lag.due(w, &w.conditions.ReplicaLag)
		r.pending.Push(pendingCommit{write.Key, due})
		r.old[write.Key] = append(r.old[write.Key], old)
		w.truth.Linger(write.Key, old.Version, due)
	}
	write.Value = value
	w.mail.logChange(write)
	return value, false
}

// endTransaction carries out a task's commit or rollback, and reports whether it is answered already.
func (d *database) endTransaction(t *task) bool {
	id := t.transaction
	if id == 0 || t.Call.Kind == calls.KindRollback {
		answer := t.Record()
		if id != 0 {
			d.rollBack(t)
		} else if t.Call.Kind == calls.KindCommit {
			answer.Err = calls.ErrDB
		}
		d.w.observeCall(t, "db", answer)
		return true
	}
	q := d.queries.At(id)
	q.kind, q.failed = calls.KindCommit, q.server.down.Applies()
	t.transaction, t.query, t.state = 0, id, querying
	d.endAfter(id, q.rest)
	return false
}

func (d *database) rollBack(t *task) {
	id := t.transaction
	t.transaction = 0
	d.finish(id)
}
