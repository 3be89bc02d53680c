package db

// This file is a server's ceiling. Up to its knee, queries do not slow each other. Past it they share the
// server evenly, and lose some of it to contention.
//
// All running queries advance at one speed. So the server keeps one clock of the work that each has been
// given, and a query ends when that clock reaches its goal. A change of speed then touches no query.

import (
	"math"
	"time"

	"github.com/cachedrill/cachedrill/sim/engine"
	"github.com/cachedrill/cachedrill/sim/engine/events"
)

// sharing is the queries that run on a server whose pool is larger than its knee.
type sharing struct {
	knee     float64
	exponent float64   // of the overload, by which a query is slowed
	speeds   []float64 // by the number of running queries, as far as it has been needed
	slowest  float64   // with the whole pool running

	goals   events.Heap // of query ids, by the work at which each ends
	work    float64     // in nanoseconds of an idle server, as of `updated`
	updated time.Duration
	alarm   time.Duration // when the event that carries `stamp` is due, or never
	stamp   uint32
}

func newSharing(knee, contention float64, pool int) *sharing {
	s := &sharing{knee: knee, exponent: 1 - math.Log2(1-contention), alarm: never}
	s.slowest = s.speedOf(pool)
	return s
}

func (s *sharing) speedOf(running int) float64 {
	return math.Pow(max(1, float64(running)/s.knee), -s.exponent)
}

func (s *sharing) speed() float64 {
	for len(s.speeds) <= s.goals.Len() {
		s.speeds = append(s.speeds, s.speedOf(len(s.speeds)))
	}
	return s.speeds[s.goals.Len()]
}

func (s *sharing) advance(now time.Duration) {
	if s.goals.Len() == 0 {
		s.work = 0
	} else {
		s.work += float64(now-s.updated) * s.speed()
	}
	s.updated = now
}

// timeFor returns how long so much work takes at a speed.
func timeFor(work, speed float64) time.Duration {
	return time.Duration(min(math.Ceil(max(work, 0)/speed), float64(never)))
}

// Work has a query run for what an idle server would need, and then ends its time.
func (d *Database) Work(id uint32, span time.Duration) {
	q, now := d.queries.At(id), d.engine.Now
	s := q.Server.sharing
	if s == nil || span == 0 || d.Boundless {
		d.EndAfter(id, span)
		return
	}
	q.Server.count(now)
	s.advance(now)
	s.goals.Push(time.Duration(s.work)+span, q.order, events.Event(id))
	q.Expect(now + timeFor(float64(span), s.slowest) + time.Microsecond) // the margin is for rounding
	d.setAlarm(q.Server)
}

// setAlarm makes sure of an event no later than the first query's end. One that comes early only sets the next.
func (d *Database) setAlarm(server *Server) {
	s := server.sharing
	if s.goals.Len() == 0 {
		return
	}
	goal, order := s.goals.First()
	if due := s.updated + timeFor(float64(goal)-s.work, s.speed()); due < s.alarm {
		s.alarm, s.stamp = due, (s.stamp+1)&engine.StampMask
		d.engine.Schedule(due, order, d.alarmRings, uint32(server.index), s.stamp)
	}
}

func (d *Database) ring(index, stamp uint32) {
	server, now := d.servers[index], d.engine.Now
	s := server.sharing
	if stamp != s.stamp || now != s.alarm {
		return
	}
	server.count(now)
	s.advance(now)
	s.alarm = never
	if goal, _ := s.goals.First(); float64(goal) > s.work+0.5 {
		d.setAlarm(server)
		return
	}
	id := uint32(s.goals.Pop())
	d.setAlarm(server)
	d.end(id, 0)
}
