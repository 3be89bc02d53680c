package paced

import (
	"time"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/db"
	"github.com/cachedrill/cachedrill/workload"
)

// realDB is a db.Backend of a real database. The simulated rows follow its commits.
type realDB struct {
	*link
	db           *db.Database
	pages        *workload.Pages
	ownTime      bool                   // the server takes its own time, and not the scenario's
	revisions    map[rows.Key]*revision // each row's latest
	transactions map[uint32]Transaction // by query
	usualWrite   time.Duration          // a running mean, for a fault to multiply
}

func newDatabase(l *link, database *db.Database, pages *workload.Pages, ownTime bool) *realDB {
	d := &realDB{link: l, db: database, pages: pages, ownTime: ownTime, revisions: map[rows.Key]*revision{}, transactions: map[uint32]Transaction{}}
	if ownTime {
		d.usualWrite = time.Duration(database.Config.Write.Mean())
		database.TakeNoTime()
		// The server locks its rows. A fault's delay is spent on our side, and must hold the lock too.
		slow := database.Primary().Slow
		slow.Changed = func() { database.Config.RowLocks = slow.On() }
		slow.Changed()
	}
	return d
}

func (d *realDB) Read(id uint32) {
	q, sent := d.db.Query(id), d.engine.Now
	q.Expect(never)
	asked := d.keysOf(q)
	keys := asked
	var pages *pageRead
	if len(asked) > 0 && d.db.Rows.IsPage(asked[0]) {
		pages = d.newPageRead(asked)
		keys = pages.rows()
	}
	from := make([]*revision, len(keys))
	for i, key := range keys {
		from[i] = d.latest(key)
	}
	d.link.Read(keys, awaited(d.link, func(found []Row) {
		step := countdown(len(found)+1, func() {
			q, now := d.db.Query(id), d.engine.Now
			if pages != nil {
				found = d.built(q, pages, from)
			}
			span := d.db.ReadTime(q, take(q, asked, found))
			if d.ownTime {
				span = max(span, now-sent)
			}
			due := sent + q.Server.Slow.Stretch(span)
			if !d.ownTime {
				d.expect(due)
			}
			d.db.Work(id, max(0, due-now))
		})
		for i := range len(found) {
			from[i].reach(found[i].Commits, func(r *revision) {
				found[i].Value.Version, from[i] = r.version, r
				step()
			})
		}
		step()
	}))
}

func (d *realDB) keysOf(q *db.Query) (keys []rows.Key) {
	switch {
	case q.Foreign:
		return []rows.Key{rows.NewKey(0, q.Rand.Below(d.db.Rows.IDs(0)))}
	case q.Bulk == nil:
		return []rows.Key{q.Write.Key.Row()}
	case q.Kind == calls.KindScan:
		for key, end := q.Write.Key.Row(), d.db.ScanEnd(q); key.ID() < end; key++ {
			keys = append(keys, key)
		}
	}
	for _, item := range q.Bulk.Items {
		keys = append(keys, item.Key.Row())
	}
	return keys
}

// take makes rows a query's answer, and returns how many it has.
func take(q *db.Query, keys []rows.Key, found []Row) int {
	b := q.Bulk
	for i, row := range found {
		switch value := row.Value.From(rows.FromDB); {
		case b == nil:
			q.Write.Value = value
			return 1
		case q.Kind != calls.KindScan:
			b.Items[i].Value, b.Items[i].Found = value, !value.Absent()
		case !value.Absent():
			b.Items = append(b.Items, rows.Item{Key: keys[i], Value: value, Found: true})
		}
	}
	return len(b.Items)
}

func (d *realDB) Write(id uint32) {
	q := d.db.Query(id)
	q.Expect(never)
	switch {
	case !d.ownTime && (q.Failed || q.Kind == calls.KindBegin):
		// The embedded database has one writer, so a transaction is our lock and then a commit.
		d.concludeUnchanged(id)
	case d.ownTime && q.Server.Slow.On() && q.Kind != calls.KindCommit:
		delayed := awaited(d.link, d.execute)
		d.engine.At(d.engine.Now+q.Server.Slow.Stretch(d.usualWrite)-d.usualWrite, func() { delayed(id) })
	default:
		d.execute(id)
	}
}

func (d *realDB) concludeUnchanged(id uint32) { d.db.Conclude(id, rows.Value{}, 0) }

// execute sends a write, and concludes it once the server has answered.
func (d *realDB) execute(id uint32) {
	e := d.engine
	q, sent := d.db.Query(id), e.Now
	var writes []rows.Write
	q.EachWrite(func(write rows.Write) { writes = append(writes, write) })
	committed := func(answer *calls.Answer) {
		if !d.ownTime {
			d.expect(sent)
		} else if d.db.Query(id).Kind == calls.KindApply {
			d.usualWrite += (e.Now - sent - d.usualWrite) / 64
		}
		d.db.Conclude(id, answer.Value, answer.Err)
	}
	switch open := d.transactions[id]; {
	case q.Failed && (open != nil || q.Server.Down.On()):
		d.concludeUnchanged(id)
	case q.Failed:
		e.Promise(e.Now+d.usualWrite, func() { d.concludeUnchanged(id) })
	case q.Kind == calls.KindBegin:
		d.Begin(q.Write, awaited(d.link, func(begun Transaction) {
			d.transactions[id] = begun
			d.pending++
			d.concludeUnchanged(id)
		}))
	case open != nil:
		delete(d.transactions, id)
		d.pending--
		open.Commit(d.inOrder(writes, committed))
	default:
		d.link.Write(writes, d.inOrder(writes, committed))
	}
}

func (d *realDB) Close(id uint32) {
	if open := d.transactions[id]; open != nil {
		delete(d.transactions, id)
		d.pending--
		open.Rollback()
	}
}

func (d *realDB) WriteAside(write rows.Write, then func()) {
	writes := []rows.Write{write}
	d.link.Write(writes, d.inOrder(writes, func(*calls.Answer) { then() }))
}
