package sim

// This file does what is due as time passes: expiry, forgetting, and each second's sample.

import (
	"time"

	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/sim/cache/evict"
	"github.com/cachedrill/cachedrill/sim/store"
)

const tickEvery = evict.SweepEvery

// tick runs every tickEvery, and at the end of the measured time.
func (s *System) tick() {
	e, end := s.Engine, s.config.Duration
	e.CheckIn()
	active := s.config.System.Cache.Expiry == "active"
	s.App.EachStore(func(memory *store.Store) {
		if active || memory.Owner == nil {
			memory.Sweep()
		}
		memory.MaintainSlabs()
	})
	if e.Now%time.Second == 0 || e.Now == end {
		s.endSecond()
	}
	if e.Now < end {
		e.At(min(e.Now+tickEvery, end), s.tick)
	}
}

func (s *System) endSecond() {
	now := s.Engine.Now
	var sample measure.Sample
	length := max(now-s.sampled, 1)
	s.sampled = now
	s.DB.Sample(&sample, length)
	s.Cache.Sample(&sample, length)
	s.queue.Sample(&sample)
	s.App.Sample(&sample)
	switch {
	case now == 0:
		s.Meter.Start()
	case now > 0:
		if s.Meter.EndSecond(sample); now <= s.faults.calmUntil {
			s.DB.WatchLocks()
		}
	}
	s.App.Forget()
	s.progress.clock(now)
}
