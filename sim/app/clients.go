package app

// This file is the closed loops: clients that wait for their answer, think, and ask again.

import (
	"math"
	"time"

	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/sim/engine"
	"github.com/cachedrill/cachedrill/workload"
)

// ShortestCycle keeps a closed loop whose answers take no time from stopping the clock.
const ShortestCycle = 100 * time.Microsecond

type client struct {
	stream int
	home   *App
	until  time.Duration
	order  engine.Order
	rand   random.Source
}

// StartTraffic takes the generator of the requests to come, and starts the closed loops. Those that have
// a past begin now. Each client is part way through a pause. A long pause is the likelier to be under way,
// so pauses are laid end to end and looked at from random instants.
func (s *Service) StartTraffic(generator *workload.Generator) {
	s.generator = generator
	for i, stream := range s.streams {
		from, until := stream.Span(s.Regions[0].config.Duration)
		if generator.HasPast(i) {
			from = s.engine.Now
		}
		pause, left, source := 0.0, 0.0, s.engine.Source("clients of %s", stream.Name)
		if stream.Think != nil {
			pause = math.Floor(stream.Think.Mean())
		}
		for nth := range stream.Clients {
			for left -= source.Exp() * pause; left < 0; {
				left += float64(generator.Think(i, &source))
			}
			home := s.homeOf(i, uint32((float64(nth)+0.5)/float64(stream.Clients)*(1<<31)))
			s.clients = append(s.clients, client{i, home, until, s.engine.NextOrder(), source.Fork()})
			s.askAt(uint32(len(s.clients)-1), from+1+time.Duration(left))
		}
	}
}

// think lets a closed loop's client ask again after its pause.
func (t *task) think() {
	s := t.app.service
	pause := s.generator.Think(int(t.stream), &s.clients[t.client].rand)
	s.askAt(t.client, max(t.now+pause, t.arrived+ShortestCycle))
}

func (s *Service) askAt(id uint32, at time.Duration) {
	if c := &s.clients[id]; at < c.until {
		s.engine.Schedule(at, c.order, s.clientAsks, id, 0)
	}
}

func (s *Service) askAgain(id, _ uint32) {
	c := &s.clients[id]
	if s.scratch = s.generator.Request(c.stream, s.engine.Now, s.scratch[:0]); len(s.scratch) > 0 {
		t := s.serving(c.home, random.Mix(uint64(id))).requestOf(s.scratch, s.engine.NextOrder(), c.rand.Fork())
		t.looping, t.client = true, id
		t.attemptRequest()
	}
}
