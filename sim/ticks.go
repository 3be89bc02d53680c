package sim

// This file does what is due as time passes: expiry, forgetting, and each second's sample.

import (
	"time"

	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/sim/evict"
)

const sweepEvery = evict.SweepEvery

// tick runs every sweepEvery, and at the end of the measured time.
func (w *world) tick() {
	w.checkIn()
	w.eachStore(func(s *store) {
		if s.volatile > 0 && (s.node == nil || w.cache.Expiry == "active") {
			s.sweep()
		}
	})
	if w.now%time.Second == 0 || w.now == w.Duration {
		w.endSecond()
	}
	if w.now < w.Duration {
		w.at(min(w.now+sweepEvery, w.Duration), w.tick)
	}
}

func (w *world) endSecond() {
	sample := w.sample()
	switch {
	case w.now == 0:
		w.meter.Start()
	case w.now > 0:
		w.meter.EndSecond(sample)
		if w.now <= w.calm {
			w.db.watchLocks()
		}
	}
	w.forget()
	w.progress.clock(w.now)
}

// forget lets the truth drop what nothing in flight can refer to any more.
func (w *world) forget() {
	if w.remember || w.reference {
		return
	}
	horizon := w.now - max(w.db.PrimaryAfterWrite, w.cache.timeout) // the latter for lookups
	for _, t := range w.tasks.all {
		if t.state != unused {
			horizon = min(horizon, t.since)
		}
	}
	for id := range w.db.queries.Slots() {
		if q := w.db.queries.At(id); q.server != nil {
			horizon = min(horizon, q.since)
		}
	}
	for _, n := range w.cache.nodes {
		if n.incoming.Len() > 0 {
			horizon = min(horizon, n.incoming.Front().sent)
		}
	}
	w.truth.Forget(horizon)
}

// sample returns what the system did since the last one, and starts the next.
func (w *world) sample() measure.Sample {
	length := max(w.now-w.sampled, 1)
	w.sampled = w.now
	c, d := &w.cache, &w.db
	s := measure.Sample{DBConcurrency: d.unansweredPeak, Backlog: w.mail.backlogPeak, Evictions: c.primaries.evictions}
	d.unansweredPeak, w.mail.backlogPeak = d.unanswered, w.mail.backlog
	for _, server := range d.servers {
		server.count(w.now)
		s.DBBusy = append(s.DBBusy, float64(server.busyTime)/float64(length)/float64(d.Connections))
		s.DBWaiting = max(s.DBWaiting, int64(server.waitingPeak))
		server.busyBefore += server.busyTime
		server.busyTime, server.waitingPeak = 0, server.waiting.Len()
	}
	s.CacheEntries, s.CacheBytes = c.primaries.entriesPeak+c.others.entriesPeak, c.primaries.bytesPeak+c.others.bytesPeak
	c.primaries.restart()
	c.others.restart()
	for _, in := range w.instances {
		s.LocalBytes = max(s.LocalBytes, in.memory.bytesPeak)
		in.memory.restart()
	}
	for _, n := range c.nodes {
		// Work that is still queued belongs to the seconds to come.
		threads := time.Duration(len(n.threads))
		cpu, link := min(n.cpuBusy, threads*length), min(n.linkBusy, length)
		s.CacheOps += n.ops
		s.NodeOps = append(s.NodeOps, n.ops)
		s.NodeCPUSeconds = append(s.NodeCPUSeconds, cpu.Seconds()/float64(threads))
		s.NodeLinkSeconds = append(s.NodeLinkSeconds, link.Seconds())
		n.ops, n.cpuBusy, n.linkBusy = 0, n.cpuBusy-cpu, n.linkBusy-link
	}
	return s
}

func (u *usage) restart() { u.entriesPeak, u.bytesPeak, u.evictions = u.entries, u.bytes, 0 }
