package sim

import (
	"errors"
	"time"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/rows"
)

type liveDB struct {
	ownDBTime    bool
	revisions    map[rows.Key]*revision // each row's latest
	transactions map[uint32]Transaction // by query
	usualWrite   time.Duration          // a running mean, for a fault to multiply
}

// revision is a row after so many commits. Completions come in any order, so what has seen a later
// revision waits for it, and a read finds its own by walking on from the latest when it was sent.
type revision struct {
	commits int64
	version rows.Version
	next    *revision
	waiting []func() // for the next
}

var errWentBack = errors.New("the database returned a row as it was before a commit that it had confirmed; is it a replica?")

func (l *live) attachDB() {
	l.revisions, l.transactions = map[rows.Key]*revision{}, map[uint32]Transaction{}
	if d := &l.w.db; l.ownDBTime {
		l.usualWrite = time.Duration(d.Write.Mean())
		d.readTime, d.writeTime, d.PerRow = noTime(), noTime(), 0
		// The server locks its rows. A fault's delay is spent on our side, and must hold the lock too.
		slow := &l.w.conditions.DBSlow
		slow.Changed = func() { d.RowLocks = slow.On() }
		slow.Changed()
	}
}

func (l *live) latest(key rows.Key) *revision {
	r := l.revisions[key]
	if r == nil {
		if r = (&revision{version: l.w.truth.Row(key).Version}); key.ID() < rows.FirstUnknownID {
			l.revisions[key] = r
		}
	}
	return r
}

// reach calls a function with the revision after so many commits, once the truth has them all.
func (r *revision) reach(commits int64, then func(*revision)) {
	for r.commits < commits && r.next != nil {
		r = r.next
	}
	switch {
	case r.commits > commits:
		panic(interrupted{errWentBack})
	case r.commits == commits:
		then(r)
	default:
		r.waiting = append(r.waiting, func() { r.reach(commits, then) })
	}
}

// countdown returns a function that calls another when it has been called so many times.
func countdown(count int, then func()) func() {
	return func() {
		if count--; count == 0 {
			then()
		}
	}
}

// read sends a query that has got its connection.
func (l *live) read(id uint32) {
	w, d := l.w, &l.w.db
	q, sent := d.queries.At(id), w.now
	if q.task != nil {
		q.task.arm()
	}
	keys := l.keysOf(q)
	from := make([]*revision, len(keys))
	for i, key := range keys {
		from[i] = l.latest(key)
	}
	l.Read(keys, awaited(l, func(found []Row) {
		step := countdown(len(found)+1, func() {
			q := d.queries.At(id)
			span := d.perRow(q.take(keys, found)) + w.draw(d.readTime, &q.rand)
			if l.ownDBTime {
				span = w.now - sent
			}
			due := sent + q.server.slow.Stretch(span)
			if !l.ownDBTime {
				l.expect(due)
			}
			d.endAfter(id, max(0, due-w.now))
		})
		for i := range found {
			from[i].reach(found[i].Commits, func(r *revision) {
				found[i].Value.Version = r.version
				step()
			})
		}
		step()
	}))
}

func (l *live) keysOf(q *query) (keys []rows.Key) {
	switch {
	case q.foreign:
		return []rows.Key{rows.NewKey(0, q.rand.Below(l.w.truth.IDs(0)))}
	case q.bulk == nil:
		return []rows.Key{q.write.Key.Row()}
	case q.kind == calls.KindScan:
		for key, end := q.write.Key.Row(), l.w.db.scanEnd(q); key.ID() < end; key++ {
			keys = append(keys, key)
		}
	}
	for _, item := range q.bulk.items {
		keys = append(keys, item.Key.Row())
	}
	return keys
}

// take makes rows the query's answer, and returns how many it has.
func (q *query) take(keys []rows.Key, found []Row) int64 {
	b := q.bulk
	for i, row := range found {
		switch value := row.Value.From(rows.FromDB); {
		case b == nil:
			q.write.Value = value
			return 1
		case q.kind != calls.KindScan:
			b.items[i].Value, b.items[i].Found = value, !value.Absent()
		case !value.Absent():
			b.items = append(b.items, rows.Item{Key: keys[i], Value: value, Found: true})
		}
	}
	return int64(len(b.items))
}

// write sends a write whose injected time is over, and concludes it once the server has answered.
func (l *live) write(id uint32) {
	w, d := l.w, &l.w.db
	q := d.queries.At(id)
	if q.task != nil {
		q.task.arm()
	}
	switch {
	case !l.ownDBTime && (q.failed || q.kind == calls.KindBegin):
		// The embedded database has one writer, so a transaction is our lock and then a commit.
		d.conclude(id)
	case l.ownDBTime && q.server.slow.On() && q.kind != calls.KindCommit:
		delayed := awaited(l, l.execute)
		w.at(w.now+q.server.slow.Stretch(l.usualWrite)-l.usualWrite, func() { delayed(id) })
	default:
		l.execute(id)
	}
}

func (l *live) execute(id uint32) {
	w, d := l.w, &l.w.db
	q, sent := d.queries.At(id), w.now
	var writes []rows.Write
	q.eachWrite(func(write rows.Write) { writes = append(writes, write) })
	committed := func(answer *calls.Answer) {
		if !l.ownDBTime {
			l.expect(sent)
		} else if d.queries.At(id).kind == calls.KindApply {
			l.usualWrite += (w.now - sent - l.usualWrite) / 64
		}
		d.queries.At(id).committed = answer
		d.conclude(id)
	}
	switch open := l.transactions[id]; {
	case q.failed && (open != nil || q.server.down.On()):
		d.conclude(id)
	case q.failed:
		w.promise(w.now+l.usualWrite, func() { d.conclude(id) })
	case q.kind == calls.KindBegin:
		l.Begin(q.write, awaited(l, func(begun Transaction) {
			l.transactions[id] = begun
			l.pending++
			d.conclude(id)
		}))
	case open != nil:
		delete(l.transactions, id)
		l.pending--
		open.Commit(l.inOrder(writes, committed))
	default:
		l.Write(writes, l.inOrder(writes, committed))
	}
}

// inOrder returns the completion of writes, which hands each to the truth in the order of its row's commits.
func (l *live) inOrder(writes []rows.Write, then func(*calls.Answer)) func(commits []int64) {
	for i := range writes {
		writes[i].Key = writes[i].Key.Row()
		l.latest(writes[i].Key)
	}
	return awaited(l, func(commits []int64) {
		answer := &calls.Answer{}
		step := countdown(len(writes)+1, func() { then(answer) })
		for i, write := range writes {
			l.latest(write.Key).reach(commits[i]-1, func(r *revision) {
				l.w.db.commitInto(write, nil, answer)
				r.next = &revision{commits: commits[i], version: answer.Value.Version}
				l.revisions[write.Key] = r.next
				step()
				for _, waiter := range r.waiting {
					waiter()
				}
			})
		}
		step()
	})
}

// rollBack ends a query's transaction, if it still has one.
func (l *live) rollBack(id uint32) {
	if open := l.transactions[id]; open != nil {
		delete(l.transactions, id)
		l.pending--
		open.Rollback()
	}
}

// commitAside commits a write that comes from no task.
func (w *world) commitAside(write rows.Write, then func()) {
	l := w.live
	if l == nil {
		w.db.commit(write, nil)
		then()
		return
	}
	writes := []rows.Write{write}
	l.Write(writes, l.inOrder(writes, func(*calls.Answer) { then() }))
}
