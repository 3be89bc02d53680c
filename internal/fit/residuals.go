package fit

// This file says how far a model is from the evidence, in standard errors. Each error allows for chance, and for
// what the model leaves out.

import (
	"math"
	"slices"

	"github.com/cachedrill/cachedrill/internal/fit/theory"
)

// memo keeps a kind of data's figures, since solving changes one number at a time.
type memo struct {
	traffic  traffic
	rules    theory.Rules
	eviction theory.Eviction
	shape
	state theory.State
}

// state returns the figures of all kinds together, and of each.
func (p *problem) state(s service) (all theory.State, each []memo) {
	for i := range s.kinds {
		k, m := &s.kinds[i], &p.memos[i]
		changed := m.traffic != k.traffic
		if changed {
			m.traffic, m.shape = k.traffic, k.shape()
		}
		if changed || m.rules != k.Rules || m.eviction != s.eviction {
			m.rules, m.eviction, m.state = k.Rules, s.eviction, k.Steady(m.bands, s.eviction)
		}
		all.Add(m.state)
	}
	return all, p.memos
}

// ratioResidual compares two figures by their ratio. Below the floor, a difference does not count.
func ratioResidual(model, seen, share, floor float64) float64 {
	return math.Log((model+floor)/(seen+floor)) / share
}

// countResidual compares two counts by their roots, whose Poisson error is a half.
func countResidual(model, seen, share float64) float64 {
	return 2 * (math.Sqrt(model+1) - math.Sqrt(seen+1)) / math.Sqrt(1+share*share*seen)
}

// softened applies the Cauchy loss, so that an outlier, such as another service's keys, does not distort the fit.
func softened(residual float64) float64 {
	return math.Copysign(math.Sqrt(16*math.Log1p(residual*residual/16)), residual)
}

func (p *problem) residuals(s service) (r []float64) {
	all, each := p.state(s)
	raw := prediction{math.Inf(1), all.Misses, all.Entries, all.Bytes + all.Entries*s.overhead, all.Evictions}
	model := raw.times(p.simulated, p.inTheory)
	var fills float64
	for _, k := range s.kinds {
		if k.captured != nil {
			fills += k.captured.fills
		}
	}
	for i, k := range s.kinds {
		if r = append(r, k.popularityResiduals(each[i].counts)...); p.fromCapture && fills > 0 {
			// The total may be the server's, so each prefix is held to its share of the fills.
			r = append(r, softened(countResidual(fills*each[i].state.Misses/max(all.Misses, 1e-12), k.captured.fills, 0.02)))
		}
		if k.sampled != nil {
			r = append(r, p.sampleResiduals(k, each[i], s.eviction, all)...)
		}
	}
	if p.misses >= 0 {
		counted := 1e4
		if p.missesFrom == p.traceFrom {
			counted = fills
		}
		r = append(r, ratioResidual(model.misses, p.misses*(1-p.discount), math.Sqrt(1e-4+1/(counted+1)), p.reads/1e3))
	}
	if p.server != nil {
		r = append(r, p.serverResiduals(s, all, model)...)
	}
	return r
}

func (k *kind) popularityResiduals(expected counts) (r []float64) {
	c := k.captured
	if c == nil {
		return nil
	}
	for bin := range bins {
		if bin > 0 {
			// A band's keys all have one rate, which shows once their counts are large.
			r = append(r, softened(countResidual(expected.keys[bin], c.keys[bin], 0.01*float64(bin))))
		}
		if c.writes > 0 {
			r = append(r, softened(countResidual(expected.writes[bin], c.counts.writes[bin], 0.05+0.03*float64(bin))))
		}
	}
	for piece := 1; piece < k.pieces; piece++ { // a law bends seldom, but then it may bend far
		bend := (k.exponents[piece] - k.exponents[piece-1]) / 0.15
		r = append(r, math.Copysign(math.Sqrt(math.Log1p(bend*bend)), bend))
	}
	return r
}

// sampleResiduals compares a kind's share of the entries, what is left of their TTLs, and how long they have been idle.
func (p *problem) sampleResiduals(k kind, m memo, eviction theory.Eviction, all theory.State) []float64 {
	n, entries := float64(len(k.sampled)), max(m.state.Entries, 1e-9)
	r := []float64{countResidual(float64(p.sampled)*entries/max(all.Entries, 1e-9), n, 0.02)}
	var left float64
	var idle []float64
	for _, key := range k.sampled {
		if left += max(key.Left, 0) / n; key.Idle >= 0 {
			idle = append(idle, key.Idle)
		}
	}
	if k.TTL < theory.Oldest && k.captured == nil {
		r = append(r, ratioResidual(m.state.Left/entries, left, 0.03+0.6/math.Sqrt(n), 0.001))
	}
	for span := 4.0; len(idle) > 0 && span < slices.Max(idle); span *= 3 {
		var within float64
		for _, seconds := range idle {
			if seconds < span {
				within++
			}
		}
		// These are the entries that would stay if all went after so long unread. Redis counts whole seconds.
		recent := k.Steady(m.bands, theory.Eviction{Age: min(span-0.5, eviction.Age)}).Entries
		r = append(r, countResidual(n*min(1, recent/entries), within, 0.04+0.4/span))
	}
	for i := range r {
		r[i] = softened(r[i])
	}
	return r
}

// slabSlack is how much more than their own bytes Memcached's items take, on average.
const slabSlack = 1.12

// memory returns what the entries take of the capacity.
func (e *evidence) memory() float64 {
	switch {
	case e.evicting:
		return e.known.capacity
	case e.server.Memcached:
		return slabSlack * e.server.Memory
	}
	return e.server.Memory
}

func (p *problem) serverResiduals(s service, all theory.State, model prediction) []float64 {
	server, f := p.server, p.flows
	r := []float64{softened(ratioResidual(model.entries, server.Entries, 0.025, 1)), ratioResidual(model.memory, p.memory(), 0.005, 1)}
	if !p.evicting {
		r[1] = softened(r[1] / 2)
	}
	// What ends an entry, as shares of the misses. Filling the cache lowers both.
	share := func(model, misses, seen float64) float64 {
		return softened((model/max(misses, 1e-12) - seen/max(f.misses*(1-p.discount), 1e-12)) / (0.025 + f.filling/3))
	}
	if p.evicting && f.evicted > 0 {
		r = append(r, share(model.evictions, model.misses, f.evicted))
	}
	if !server.Memcached {
		r = append(r, share(all.Expiries, all.Misses, f.expired), softened((all.Expiring/max(all.Entries, 1e-9)-server.Expiring/server.Entries)/0.1))
	}
	if server.MeanLeft > 0 { // Redis estimates it from a few keys
		r = append(r, softened(ratioResidual(all.Left/max(all.Expiring, 1e-9), server.MeanLeft, 0.15, 0.1)))
	}
	if f.writes > 0 && s.kinds[0].captured == nil {
		var writes float64
		for _, k := range s.kinds {
			writes += k.writes
		}
		r = append(r, ratioResidual(writes, f.writes, 0.05, 1e-9))
	}
	return r
}
