package fit

// This file lists what the files leave open, and solves for it.

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/cachedrill/cachedrill/internal/fit/theory"
	"github.com/cachedrill/cachedrill/internal/random"
)

// unknown is a number to solve for. Where nothing tells it, it stays near the usual value.
type unknown struct {
	low, high     float64
	usual, spread float64
	set           func(s *service, value float64)
}

// problem is a service with its unknowns.
type problem struct {
	*evidence
	start    service
	unknowns []unknown
	shared   bool // the kinds' reads are only weights, of which the total is known
	// Theory's figures are corrected by the ratio of these two, which are those of one model.
	simulated, inTheory prediction

	noise []float64 // added to each residual, for one of the models that fit about as well
	memos []memo
}

// solution is a service that explains the evidence as well as it can.
type solution struct {
	service
	values []float64
	misfit float64 // the sum of squared residuals, without the noise
}

// scale adds an unknown that is solved for by its logarithm. It is usually within a factor of its usual value.
func (p *problem) scale(low, high, usual, factor float64, set func(*service, float64)) {
	high = max(high, low)
	p.unknowns = append(p.unknowns, unknown{math.Log(low), math.Log(high), math.Log(min(max(usual, low), high)), math.Log(factor), func(s *service, x float64) { set(s, math.Exp(x)) }})
}

// newProblem takes a service whose kinds may be more detailed than the evidence's own.
func newProblem(e *evidence, start service, evicting bool) *problem {
	p := &problem{evidence: e, start: start, memos: make([]memo, len(start.kinds))}
	p.shared = start.kinds[0].captured == nil && len(start.kinds) > 1
	for i, k := range start.kinds {
		p.addPopularity(i, k)
		if e.misses >= 0 {
			p.addCaching(i, k)
		}
	}
	if evicting {
		p.scale(0.01, theory.Oldest, min(start.kinds[0].TTL/3, 300), 20, func(s *service, age float64) { s.eviction.Age = age })
	}
	if e.server != nil && start.kinds[0].sizes != nil {
		p.scale(8, 1<<20, start.overhead, 2, func(s *service, bytes float64) { s.overhead = bytes })
	}
	return p
}

func (p *problem) addPopularity(i int, k kind) {
	if k.keysFrom == "" {
		least := p.leastKeys(k)
		if k.captured == nil && p.shared {
			least = max(1, float64(len(k.sampled)))
		}
		p.scale(least, 1e10, k.keys, 8, func(s *service, keys float64) { s.kinds[i].keys = keys })
	}
	for piece := range k.pieces {
		most := float64(steepest)
		if k.pieces > 1 {
			most = 8
		}
		p.unknowns = append(p.unknowns, unknown{0, most, k.exponents[piece], 0.3 * float64(k.pieces), func(s *service, x float64) { s.kinds[i].exponents[piece] = x }})
	}
	if k.writes > 0 {
		least := 0.0
		if k.tiered { // only tiers can put the writes on the least read keys
			least = -1
		}
		p.unknowns = append(p.unknowns, unknown{least, 3, 1, 0.4, func(s *service, x float64) { s.kinds[i].writeSkew = x }})
	}
}

func (p *problem) addCaching(i int, k kind) {
	if p.shared {
		p.scale(k.reads/1000, 1000*k.reads, k.reads, 3, func(s *service, reads float64) { s.kinds[i].reads = reads })
	}
	if k.captured == nil && k.writes > 0 {
		p.scale(p.reads/1e6, 3*p.reads, k.writes, 5, func(s *service, writes float64) { s.kinds[i].writes = writes })
	}
	if k.ttlFrom == "" {
		p.scale(0.1, theory.Oldest/2, k.TTL, 4, func(s *service, ttl float64) { s.kinds[i].TTL = ttl })
	}
	if k.sizes == nil && p.server != nil {
		p.scale(1, largestValue/2, k.size, 3, func(s *service, size float64) { s.kinds[i].size = size })
	}
}

func (p *problem) service(values []float64) service {
	s := p.start.clone()
	for i, u := range p.unknowns {
		u.set(&s, values[i])
	}
	if p.shared {
		var total float64
		for _, k := range s.kinds {
			total += k.reads
		}
		for i := range s.kinds {
			s.kinds[i].reads *= p.reads / total
		}
	}
	return s
}

// solve starts from some values, or from the usual ones.
func (p *problem) solve(values []float64) solution {
	low, high, usual := make([]float64, len(p.unknowns)), make([]float64, len(p.unknowns)), make([]float64, len(p.unknowns))
	for i, u := range p.unknowns {
		low[i], high[i], usual[i] = u.low, u.high, min(max(u.usual, u.low), u.high)
	}
	if values == nil {
		values = usual
	}
	values = leastSquares(values, low, high, func(x []float64) []float64 {
		r := p.residuals(p.service(x))
		floats.Add(r[:len(p.noise)], p.noise)
		for i, u := range p.unknowns {
			r = append(r, (x[i]-u.usual)/u.spread)
		}
		return r
	})
	s := p.service(values)
	r := p.residuals(s)
	if p.server == nil && !math.IsInf(s.eviction.Age, 1) {
		all, _ := p.state(s)
		s.capacity = all.Bytes + all.Entries*s.overhead
	}
	return solution{s, values, floats.Dot(r, r)}
}

// perturbed returns the problem with its evidence and its usual values moved as far as chance may have them.
// The solutions of many such are a sample of the models that fit.
func (p *problem) perturbed(source *random.Source) *problem {
	q := *p
	normal := func() float64 { return math.Sqrt(-2*math.Log(1-source.Float())) * math.Cos(2*math.Pi*source.Float()) }
	e := *p.evidence
	if q.evidence = &e; e.missesFrom == e.serverFrom {
		e.discount = source.Float() * e.flows.filling
	}
	q.unknowns, q.memos = append([]unknown(nil), p.unknowns...), make([]memo, len(p.memos))
	for i := range q.unknowns {
		q.unknowns[i].usual += q.unknowns[i].spread * normal()
	}
	q.noise = make([]float64, len(q.residuals(q.start)))
	for i := range q.noise {
		q.noise[i] = normal()
	}
	return &q
}
