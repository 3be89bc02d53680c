package db

// This file is what queries do to the simulated rows: reading them, on a replica too, and committing to them.

import (
	"time"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/engine"
)

// replicaState is how a replica differs from the primary: the commits that it has yet to apply.
type replicaState struct {
	lag     engine.Lag
	pending flat.Queue[pendingCommit]
	old     map[rows.Key][]oldRow // each row as it was before each of them
	last    time.Duration         // when the latest is due
}

type oldRow struct {
	value rows.Value
	until time.Duration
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

// simulated is the Backend of the simulated rows.
type simulated struct{ *Database }

func (d simulated) Read(id uint32) {
	q, count := d.queries.At(id), 1
	switch b := q.Bulk; {
	case q.Foreign:
	case b == nil:
		q.Write.Value = d.row(q, q.Write.Key)
	case b.keysOnly:
		count = d.scanKeys(q)
	case q.Kind == calls.KindScan:
		from, end := q.Write.Key.Row(), d.ScanEnd(q)
		b.Items = make([]rows.Item, 0, end-min(end, from.ID()))
		for key := from; key.ID() < end; key++ {
			if value := d.row(q, key); !value.Absent() {
				b.Items = append(b.Items, rows.Item{Key: key, Value: value, Found: true})
			}
		}
		count = len(b.Items)
	default:
		for i := range b.Items {
			b.Items[i].Value = d.row(q, b.Items[i].Key)
			b.Items[i].Found = !b.Items[i].Value.Absent()
		}
		count = len(b.Items)
	}
	d.Work(id, q.Server.Slow.Stretch(d.ReadTime(q, count)))
}

// scanKeys fills in the runs of keys that exist, and returns how many keys they have.
func (d simulated) scanKeys(q *Query) (count int) {
	b, from, end := q.Bulk, q.Write.Key.Row(), d.ScanEnd(q)
	if b.inRuns = true; !d.Rows.churned[from.Data()] && !d.engine.Reference && from.ID() < end {
		b.Items = []rows.Item{{Key: from, Value: rows.Value{Number: int64(end - from.ID())}}}
		return int(end - from.ID())
	}
	for key := from; key.ID() < end; key++ {
		if d.rowOn(q.Server, key).Absent() {
			continue
		}
		if last := len(b.Items) - 1; last < 0 || b.Items[last].Key+rows.Key(b.Items[last].Value.Number) != key {
			b.Items = append(b.Items, rows.Item{Key: key})
		}
		b.Items[len(b.Items)-1].Value.Number++
		count++
	}
	return count
}

// ScanEnd returns the id at which a scan stops, and notes whether any row lies beyond.
func (d *Database) ScanEnd(q *Query) uint64 {
	ids := d.Rows.IDs(q.Write.Key.Data())
	end := min(q.Write.Key.ID()+uint64(q.Bulk.count), ids)
	q.Bulk.last = end == ids
	return end
}

// rowOn returns a row as a server has it now.
func (d simulated) rowOn(s *Server, key rows.Key) rows.Value {
	if r := s.behind; r != nil {
		r.catchUp(d.engine.Now)
		if old := r.old[key]; len(old) > 0 {
			return old[0].value
		}
	}
	return d.Rows.Get(key)
}

func (d simulated) row(q *Query, key rows.Key) rows.Value {
	value := d.rowOn(q.Server, key.Row())
	if d.Rows.IsPage(key) {
		d.NotePageRead(q, key, value.Version)
	}
	if value = value.From(rows.FromDB); q.client != nil {
		q.client.Saw(q.Server, key, value)
	}
	return value
}

func (d simulated) Write(id uint32) {
	var answer calls.Answer
	if q := d.queries.At(id); !q.Failed && q.Kind != calls.KindBegin {
		client := q.client
		q.EachWrite(func(write rows.Write) { d.Apply(write, client, &answer) })
	}
	d.Conclude(id, answer.Value, answer.Err)
}

func (simulated) Close(uint32) {}

func (d simulated) WriteAside(write rows.Write, then func()) {
	d.Apply(write, nil, &calls.Answer{})
	then()
}

// Apply commits a write to the primary, and hands it on to the replicas. The answer gets the row, and
// an error if a take found too little.
func (d *Database) Apply(write rows.Write, by Client, answer *calls.Answer) {
	write.Key = write.Key.Row()
	before, after, soldOut := d.Rows.apply(write, d.engine.Now)
	d.oracle.Commit(write, after, soldOut)
	if answer.Value = after.From(rows.FromDB); soldOut {
		answer.Err = calls.ErrSoldOut
		d.SoldOut(write)
		return
	}
	if len(d.servers) > 1 {
		d.replicate(write.Key, before)
	}
	if d.Committed(by, write, before.Version, after); d.PageChanged != nil {
		d.changePages(by, write, after.Version)
	}
}

// replicate has each replica go on serving a row or page as it was, for as long as that replica lags.
func (d *Database) replicate(key rows.Key, before rows.Value) {
	for _, s := range d.servers[1:] {
		r := s.behind
		r.catchUp(d.engine.Now)
		// A lag that was given for the first region's replicas may be shorter than the way to a far one.
		due := s.region.Reach(max(r.lag.Due(&s.region.conditions.ReplicaLag), d.engine.Now+s.region.TimeFromPrimary()))
		if r.pending.Len() > 0 {
			due = max(due, r.last) // it keeps its order behind what a partition has held up
		}
		r.last = due
		r.pending.Push(pendingCommit{key, due})
		r.old[key] = append(r.old[key], oldRow{before, due})
		d.oracle.Linger(key, before.Version, due)
	}
}
