package warm

// This file runs a drawn history through the strategy's own code.

import (
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/app"
	"github.com/cachedrill/cachedrill/workload"
)

// Draw returns the history's requests, and when the clock must start for them.
// Here and below, the sites are those of all regions.
func (p *Plan) Draw(sites []Site) (arrivals []workload.Arrival, from time.Duration) {
	for i, region := range p.regions {
		sites[i].reserve(region.History.Entries + region.reserved)
	}
	s := sites[0]
	from = -p.Simulated
	arrivals = p.History.arrivals(from, func(key rows.Key) float64 { return s.Cache.Home(key).SweepPosition(key) }, s.Engine.CheckIn)
	if len(arrivals) > 0 {
		from = arrivals[0].At
	}
	var lead time.Duration
	for _, d := range p.service.Data {
		// Whatever a strategy loads when it starts must have expired by the time of the history.
		_, lifetime := d.Longest()
		lead = max(lead, min(2*min(lifetime, never/4), longestUptime)+d.Timer)
	}
	return arrivals, from - lead
}

// Replay plays the history, up to where the simulated past begins. It tells now and then what share is done.
func (p *Plan) Replay(sites []Site, arrivals []workload.Arrival, progress func(share float64)) {
	s, end := sites[0], -p.Simulated
	for _, s := range sites {
		for i, k := range s.App.Kinds {
			if d := p.service.Data[i]; !d.Preloads {
				s.App.SetUp(k)
				s.Engine.At(end-d.Timer, func() { s.App.StartTimers(k, true) })
			}
		}
	}
	// The history has decided which commands are lost, and has left out the queries that fail.
	s.App.History, s.DB.SparesQueries = &app.History{Loss: drawnLoss(p.service.Faults)}, true
	played := 0
	for batch := range slices.Chunk(arrivals, app.ArrivalBatch) {
		s.Service.Play(batch)
		if played += len(batch); played%(16*app.ArrivalBatch) == 0 {
			s.Service.Forget()
			progress(float64(played) / float64(len(arrivals)))
		}
	}
	s.Engine.RunUntil(end)
	s.App.History, s.DB.SparesQueries = nil, false
	freeMemoryBefore(p.History.Entries) // the history has been played
	for _, s := range sites {
		p.endHistory(s)
	}
}

func (p *Plan) endHistory(s Site) {
	for _, n := range s.Cache.Servers {
		n.DropBacklog() // or the work of the whole history would count in the seconds to come
	}
	for _, tb := range s.App.Tables {
		tb.Purge()
	}
	for i, k := range s.App.Kinds {
		if p.service.Data[i].Preloads {
			s.App.SetUp(k)
			s.App.StartTimers(k, true)
		}
	}
}
