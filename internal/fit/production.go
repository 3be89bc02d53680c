package fit

// This file fits a running service to whatever was saved of it.

import (
	"context"
	"math"
	"slices"

	"github.com/cachedrill/cachedrill/internal/production"
	"github.com/cachedrill/cachedrill/internal/results"
)

// InputError means that the files cannot be fitted, or that a flag contradicts them.
type InputError struct{ error }

// fitService fills in the scenario and its verdict. The job is nil without a trace.
func fitService(ctx context.Context, f *results.Fit, j *job, files production.Files, given Given) error {
	e, err := gather(j, files, given)
	if err != nil {
		return InputError{err}
	}
	s := e.choose()
	today, ran, err := s.correct(ctx)
	if err != nil {
		return err
	}
	if !ran {
		e.note("The scenario's warm start is too long to simulate here, so its figures are from theory alone.")
	}
	if e.server != nil && !e.evicting && slices.ContainsFunc(s.best.kinds, func(k kind) bool { return k.ttlFrom != "" && min(k.TTL, k.Idle) > e.server.Uptime }) {
		e.note("Some entries may live longer than the %s that the server has been up, so the cache may still be filling. The scenario assumes a steady state.", duration(e.server.Uptime))
	}
	stated := s.best.stated()
	f.Scenario, f.Groups = e.scenario(stated, false), len(stated.kinds)
	f.Service = &results.Service{Sources: sources(j, files), Checks: e.checks(today)}
	if e.misses >= 0 {
		if err := s.describeRange(ctx, f.Service, today); err != nil {
			return err
		}
	}
	f.Close = f.Service.Checks != nil && !slices.ContainsFunc(f.Service.Checks, func(c results.ServiceCheck) bool { return !c.Close })
	parsed, err := parse(f.Scenario)
	if err == nil && j != nil {
		j.sized = false // it has the sizes of only those keys that were stored
		f.Curve, err = j.compareCurves(ctx, parsed, rates(stated))
		// Both curves are draws, and a capture is short. This is two standard errors of their difference, at most.
		f.Curve.Close = f.Curve.Distance <= results.CloseHitRatio+math.Sqrt(2/float64(j.all.reads))
		f.Close = f.Close && f.Curve.Close && !j.doubtsRefills(e)
	}
	f.Service.Kinds, f.Service.Notes = e.summarise(s.best.service), e.notes
	if !f.Close && f.Service.Checks != nil {
		f.Scenario = "# A poor fit: the report shows where it differs from production.\n" + f.Scenario
	}
	return err
}

// doubtsRefills reports whether the hit ratio rests on a capture in which many writes may have been fills.
func (j *job) doubtsRefills(e *evidence) bool {
	doubt := e.missesFrom == e.traceFrom && float64(j.all.mayBeFills) > results.CloseHitRatio*float64(j.all.reads)
	if doubt {
		e.note("The capture cannot tell many refills from writes, so its hit ratio may be too high. Two snapshots of INFO would settle it.")
	}
	return doubt
}

func rates(s service) (all []float64) {
	for _, k := range s.kinds {
		all = append(all, k.reads+k.writes)
	}
	return all
}

func (s *solver) describeRange(ctx context.Context, into *results.Service, today prediction) error {
	others, err := s.others(ctx)
	if err != nil {
		return err
	}
	answers, misses, err := s.answer(ctx, today, others)
	into.Answers, into.Models = answers, len(others)+1
	if len(others) > 1 && slices.ContainsFunc(answers, func(a results.Answer) bool { return a.Most > (1+2*queriesWithin)*a.Fewest }) {
		into.Measure = s.narrowing(others, misses)
	}
	return err
}

func sources(j *job, files production.Files) (all []results.Source) {
	if j != nil {
		all = append(all, results.Source{Name: j.Trace.Name, Holds: "a trace"})
	}
	for _, s := range files.Snapshots {
		all = append(all, results.Source{Name: s.File, Holds: s.Product})
	}
	if s := files.Statements; s != nil {
		all = append(all, results.Source{Name: s.File, Holds: s.Source})
	}
	return slices.Compact(all)
}

func (e *evidence) summarise(s service) (all []results.ServiceKind) {
	for _, k := range s.kinds {
		summary := results.ServiceKind{
			Name: k.name, Reads: k.reads, Writes: k.writes, Keys: math.Round(k.keys), Exponent: results.Number(k.exponents[0]), Size: k.size, TTL: results.Number(min(k.TTL, k.Idle)),
		}
		if k.pieces > 1 {
			summary.Exponent = results.Null
		}
		if math.IsInf(float64(summary.TTL), 1) {
			summary.TTL = results.Null
		}
		all = append(all, summary)
	}
	return all
}
