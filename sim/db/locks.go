package db

import (
	"time"

	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/rows"
)

// rowLocks are the rows being written, each with the queries that wait for it.
type rowLocks struct {
	index   flat.Index
	lines   flat.Pool[line]
	waiting int

	secondsSeen, secondsCrowded int
}

type line struct{ first, last, length uint32 }

// lockKey returns the i-th row that a write locks. A bulk write's are sorted, so two cannot deadlock.
func (q *Query) lockKey(i int) (key rows.Key, repeated, ok bool) {
	if q.Bulk == nil {
		return q.Write.Key, false, i == 0
	}
	all := q.Bulk.writes
	if i >= len(all) {
		return 0, false, false
	}
	return all[i].Key, i > 0 && all[i-1].Key == all[i].Key, true
}

// lock takes the locks that a write still needs, and executes it once it has them all.
func (d *Database) lock(id uint32, handover time.Duration) {
	q, l := d.queries.At(id), &d.locks
	for ; d.Config.RowLocks; q.locked++ {
		key, repeated, ok := q.lockKey(q.locked)
		if !ok {
			break
		}
		if repeated {
			continue
		}
		if held := l.index.Get(uint64(key)); held != 0 {
			d.queueForLock(l.lines.At(held), id)
			return
		}
		held := l.lines.Take()
		*l.lines.At(held) = line{}
		l.index.Put(uint64(key), held)
	}
	d.execute(id, handover)
}

func (d *Database) queueForLock(waiters *line, id uint32) {
	q := d.queries.At(id)
	if q.next = 0; waiters.first == 0 {
		waiters.first = id
	} else {
		d.queries.At(waiters.last).next = id
	}
	waiters.last = id
	waiters.length++
	d.locks.waiting++
	q.Expect(never)
}

func (d *Database) unlock(id uint32) {
	q, l := d.queries.At(id), &d.locks
	for i := range q.locked {
		key, repeated, _ := q.lockKey(i)
		if repeated {
			continue
		}
		held := l.index.Get(uint64(key))
		waiters := l.lines.At(held)
		next := waiters.first
		if next == 0 {
			l.index.Delete(uint64(key))
			l.lines.Give(held)
			continue
		}
		waiters.first = d.queries.At(next).next
		waiters.length--
		l.waiting--
		d.queries.At(next).locked++
		d.lock(next, d.handover(waiters.length))
	}
	q.locked = 0
}

// handover returns how long it takes to pass a row's lock on while so many others wait for it. A server
// wakes the waiters at each commit. That costs nothing that shows until there are many: see docs/validation.md.
func (d *Database) handover(waiters uint32) time.Duration {
	if d.engine.Instant {
		return 0
	}
	return time.Duration(max(0, float64(waiters)-max(scenario.DefaultKnee, d.Config.Knee)) * float64(d.Config.PerWaiter))
}

// WatchLocks looks, once a second, whether writers that wait for a row hold many connections.
func (d *Database) WatchLocks() {
	l := &d.locks
	if l.secondsSeen++; l.waiting >= max(4, min(d.Config.Connections/2, 16)) {
		l.secondsCrowded++
	}
}

// LocksSaturated reports whether they did in most of those seconds.
func (d *Database) LocksSaturated() bool { return 2*d.locks.secondsCrowded > d.locks.secondsSeen }

// LockWaiters returns how many queries wait for a row's lock.
func (d *Database) LockWaiters() int { return d.locks.waiting }
