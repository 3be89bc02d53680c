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
	until  time.Duration
	order  engine.Order
	rand   random.Source
}

// StartTraffic takes the generator of the requests to come, and starts the closed loops. Those that have
// a past begin now. Each client is part way through a pause. A long pause is the likelier to be under way,
// so pauses are laid end to end and looked at from random instants.
func (a *App) StartTraffic(generator *workload.Generator) {
	a.generator = generator
	for i, s := range a.config.Streams {
		from, until := s.Span(a.config.Duration)
		if generator.HasPast(i) {
			from = a.engine.Now
		}
		pause, left, source := 0.0, 0.0, a.engine.Source("clients of %s", s.Name)
		if s.Think != nil {
			pause = math.Floor(s.Think.Mean())
		}
		for range s.Clients {
			for left -= source.Exp() * pause; left < 0; {
				left += float64(generator.Think(i, &source))
			}
			a.clients = append(a.clients, client{i, until, a.engine.NextOrder(), source.Fork()})
			a.askAt(uint32(len(a.clients)-1), from+1+time.Duration(left))
		}
	}
}

// think lets a closed loop's client ask again after its pause.
func (t *task) think() {
	a := t.app
	pause := a.generator.Think(int(t.stream), &a.clients[t.client].rand)
	a.askAt(t.client, max(t.now+pause, t.arrived+ShortestCycle))
}

func (a *App) askAt(id uint32, at time.Duration) {
	if c := &a.clients[id]; at < c.until {
		a.engine.Schedule(at, c.order, a.events.clientAsks, id, 0)
	}
}

func (a *App) askAgain(id, _ uint32) {
	c := &a.clients[id]
	if a.scratch = a.generator.Request(c.stream, a.engine.Now, a.scratch[:0]); len(a.scratch) > 0 {
		t := a.requestOf(a.scratch, a.engine.NextOrder(), c.rand.Fork())
		t.looping, t.client = true, id
		t.attemptRequest()
	}
}
