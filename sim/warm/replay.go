package warm

// This file runs a drawn history through the strategy's own code.

import (
	"slices"
	"sort"
	"time"

	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/app"
)

// Draw returns the history, and when the clock must start for them.
// Here and below, the sites are those of all regions.
func (p *Plan) Draw(sites []Site) (drawn *Drawn, from time.Duration) {
	for i, region := range p.regions {
		sites[i].reserve(region.History.Entries + region.reserved)
	}
	s := sites[0]
	from = -p.Simulated
	if h := p.History; h.policy != nil {
		h.settle(from, s.Engine.Seed, s.Engine.CheckIn)
		h.fit()
	}
	drawn = p.History.draw(from, func(key rows.Key) float64 { return s.Cache.Home(key).SweepPosition(key) }, s.Engine.CheckIn)
	for unread := range drawn.fills.oldestFirst() {
		from -= duration(unread)
		break
	}
	if len(drawn.arrivals) > 0 {
		from = min(from, drawn.arrivals[0].At)
	}
	var lead time.Duration
	for _, d := range p.service.Data {
		// Whatever a strategy loads when it starts must have expired by the time of the history.
		_, lifetime := d.Longest()
		lead = max(lead, min(2*min(lifetime, never/4), longestUptime)+d.Timer)
	}
	return drawn, from - lead
}

// Replay plays the history, up to where the simulated past begins. It tells now and then what share is done.
func (p *Plan) Replay(sites []Site, drawn *Drawn, progress func(share float64)) {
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
	var trims []func()
	for _, n := range s.Cache.Servers {
		if p.History.overfills && n.Shared() && s.Cache.Config.Capacity.Limited() {
			trims = append(trims, n.Overfill())
		}
	}
	p.play(s, drawn, progress)
	s.App.History, s.DB.SparesQueries, *drawn = nil, false, Drawn{}
	for _, n := range s.Cache.Servers {
		if p.History.policy != nil && n.Shared() {
			n.Rescore(p.History.scoreOf)
		}
	}
	for _, trim := range trims {
		trim()
	}
	for _, s := range sites {
		p.endHistory(s)
	}
}

// play takes the history's requests and its plain fills in the order of their times.
func (p *Plan) play(s Site, drawn *Drawn, progress func(share float64)) {
	h, end, arrivals := p.History, -p.Simulated, drawn.arrivals
	done, told := 0, 0
	count := func(more int) {
		if done += more; done-told >= 16*app.ArrivalBatch {
			s.Service.Forget()
			progress(min(1, float64(done)/max(h.Entries, h.Requests)))
			told = done
		}
	}
	playUntil := func(at time.Duration) {
		due := sort.Search(len(arrivals), func(i int) bool { return arrivals[i].At > at })
		for batch := range slices.Chunk(arrivals[:due], app.ArrivalBatch) {
			s.Service.Play(batch)
			count(len(batch))
		}
		s.Engine.CheckIn()
		s.Engine.RunUntil(at)
		arrivals = arrivals[due:]
	}
	var entries []app.Fill
	for unread, chunk := range drawn.fills.oldestFirst() {
		if at := end - duration(unread); at > s.Engine.Now {
			playUntil(at)
		}
		entries = entries[:0]
		for _, f := range chunk {
			life, at := &h.kinds[f.kind].Lives[f.life], min(end-duration(float64(f.age)), s.Engine.Now)
			entries = append(entries, app.Fill{Key: f.key, At: at, Expires: at + life.Whole})
			if life.Logical {
				entries[len(entries)-1].Fresh = (at + life.Fresh) | 1 // odd, so never 0
			}
		}
		s.App.StoreFills(entries)
		count(len(chunk))
	}
	playUntil(end)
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
