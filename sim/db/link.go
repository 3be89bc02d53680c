package db

// This file is the link between a region and the primary's: queries that cross it, and what a partition holds up.

import (
	"time"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/rows"
)

// crossing is what a query is doing on the link.
type crossing uint32

const (
	arriving      crossing = iota // on its way to the server
	committing                    // its commit is
	returning                     // its answer is on the way back, and its connection is free
	returningOpen                 // likewise, but its transaction keeps the connection
)

// CutOffFrom reports whether a partition lies between two regions.
func (r *Region) CutOffFrom(other *Region) bool {
	return r.conditions.CutOff.Applies() || other.conditions.CutOff.Applies()
}

// TimeTo returns how long a message takes to another region. Between two far regions it passes through the first.
func (r *Region) TimeTo(other *Region) time.Duration {
	if r.db.engine.Instant {
		return 0
	}
	return r.oneWay + other.oneWay
}

// TimeFromPrimary returns how long a commit takes to get here from the primary.
func (r *Region) TimeFromPrimary() time.Duration { return r.TimeTo(r.db.regions[0]) }

// lastingPartition is the longest that a partition holds up a commit after the run has ended, or after the commit was due if that is later.
const lastingPartition = time.Hour

// Reach returns when something from the primary's log, which is due at an instant, gets to the region.
func (r *Region) Reach(due time.Duration) time.Duration {
	home := r.db.regions[0]
	if r == home {
		return due
	}
	if held := home.conditions.CutOff.Delay(r.conditions.CutOff.Delay(due)); held > due {
		return min(held, max(due, r.db.until)+lastingPartition) + r.oneWay
	}
	return due
}

func (q *Query) isFar() bool { return q.from != q.Server.region }

func (d *Database) cross(id uint32, what crossing) {
	q := d.queries.At(id)
	end := d.engine.Now + q.from.TimeTo(q.Server.region)
	d.engine.Schedule(end, q.order, d.crossingEnds, id, uint32(what))
	q.Expect(end)
}

// sendBack frees what a query holds on its server, unless it has begun a transaction, and sends its answer.
func (d *Database) sendBack(id uint32, row rows.Value, err calls.Error) {
	q := d.queries.At(id)
	if q.outcome = (&calls.Answer{Value: row, Err: err}); q.Kind == calls.KindBegin && !q.Failed {
		d.cross(id, returningOpen)
		return
	}
	d.cross(id, returning)
	d.unlock(id)
	d.handOn(q.Server)
}

func (d *Database) endCrossing(id, what uint32) {
	switch q := d.queries.At(id); crossing(what) {
	case arriving:
		if !d.refuses(q.Server) {
			d.enqueue(q.Server, id)
			return
		}
		q.Failed, q.outcome = true, &calls.Answer{}
		d.cross(id, returning)
	case committing:
		d.runCommit(id)
	default:
		outcome := q.outcome
		q.outcome = nil
		d.reply(id, outcome.Value, outcome.Err, crossing(what) == returningOpen)
	}
}
