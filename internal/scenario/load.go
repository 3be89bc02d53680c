package scenario

// This file applies the setting load.

import (
	"math"
	"slices"

	"github.com/cachedrill/cachedrill/workload"
)

// pace is what load changes in a stream.
type pace struct {
	rate    *workload.Rate
	clients int
	speed   float64 // of a trace
}

// applyLoad multiplies the real users' streams, and keeps their paces as the file gave them.
func (r *reader) applyLoad(s *Scenario) {
	if s.Load == 1 || !r.valid("load", "workload") {
		return
	}
	if !slices.ContainsFunc(s.Workload, func(stream workload.Stream) bool { return !stream.Hostile() }) {
		r.failAt("load", "load would have no effect: it multiplies the streams of real users, and there is none")
	}
	s.written = make([]pace, len(s.Workload))
	for i := range s.Workload {
		stream := &s.Workload[i]
		if s.written[i] = (pace{rate: stream.Rate, clients: stream.Clients}); stream.Trace != nil {
			s.written[i].speed = stream.Trace.Speed
		}
		switch {
		case stream.Hostile():
		case stream.Rate != nil:
			stream.Rate = new(stream.Rate.Times(s.Load))
		case stream.Trace != nil:
			stream.Trace.Speed *= s.Load
		case stream.Clients > 0:
			const mostClients = 10_000_000
			if stream.Clients = max(1, int(math.Round(float64(stream.Clients)*s.Load))); stream.Clients > mostClients {
				r.failAt("load", "load: it gives a stream %d clients, over the limit of %d", stream.Clients, mostClients)
			}
		}
	}
}

// asWritten returns the scenario with its streams before load multiplied them.
func (s *Scenario) asWritten() Scenario {
	file := *s
	file.Workload = slices.Clone(s.Workload)
	for i, pace := range s.written {
		stream := &file.Workload[i]
		if stream.Rate, stream.Clients = pace.rate, pace.clients; stream.Trace != nil {
			stream.Trace = new(*stream.Trace)
			stream.Trace.Speed = pace.speed
		}
	}
	return file
}
