package sim

// This file does what is due as time passes: expiry, forgetting, and each second's sample.

import (
	"time"

	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/sim/cache/evict"
)

const tickEvery = evict.SweepEvery

// tick runs every tickEvery, and at the end of the measured time.
func (s *System) tick() {
	e, end := s.Engine, s.config.Duration
	e.CheckIn()
	e.Tune()
	for _, r := range s.regions {
		active := r.Cache.Config.Expiry == "active"
		for _, n := range r.Cache.Servers {
			if active {
				n.Sweep()
			}
			n.MaintainSlabs()
		}
		r.App.SweepTables()
	}
	if e.Now%time.Second == 0 || e.Now == end {
		s.endSecond()
	}
	if e.Now < end {
		e.Chore(min(e.Now+tickEvery, end), s.tick)
	}
}

func (s *System) endSecond() {
	now := s.Engine.Now
	samples := s.sample(max(now-s.sampled, 1))
	s.sampled = now
	switch {
	case now == 0:
		s.Meter.Start()
	case now > 0:
		if s.Meter.EndSecond(samples...); now <= s.faults.calmUntil {
			s.DB.WatchLocks()
		}
	}
	s.Service.Forget()
	s.progress.clock(now)
}

// sample returns what the whole system has done since the last sample, and then what each region has.
func (s *System) sample(length time.Duration) []measure.Sample {
	samples := make([]measure.Sample, 1+len(s.regions))
	for i, r := range s.regions {
		own := &samples[i+1]
		r.servers.Sample(own, length)
		r.Cache.Sample(own, length)
		r.queue.Sample(own)
		r.App.Sample(own)
		samples[0].Add(own)
	}
	samples[0].DBConcurrency = s.DB.Concurrency()
	return samples
}
