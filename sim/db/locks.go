package db

import (
	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/rows"
)

// rowLocks are the rows being written, each with the queries that wait for it.
type rowLocks struct {
	index   flat.Index
	lines   flat.Pool[line]
	waiting int

	secondsSeen, secondsCrowded int
}

type line struct{ first, last uint32 }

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
func (d *Database) lock(id uint32) {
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
	d.execute(id)
}

func (d *Database) queueForLock(waiters *line, id uint32) {
	q := d.queries.At(id)
	if q.next = 0; waiters.first == 0 {
		waiters.first = id
	} else {
		d.queries.At(waiters.last).next = id
	}
	waiters.last = id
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
		l.waiting--
		d.queries.At(next).locked++
		d.lock(next)
	}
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
