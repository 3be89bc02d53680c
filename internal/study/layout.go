package study

import (
	"cmp"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/scenario"
)

// event is a fault or an attack.
type event struct {
	name     string
	attack   bool
	spans    []measure.Span
	standing bool // it has been there all along
}

// events lists the faults, and then the attacks. The number of instances is needed for the spans of some faults.
func events(s *scenario.Scenario, instances int) []event {
	var all []event
	for _, fault := range s.Faults {
		e := event{name: fault.Name(), standing: fault.Standing()}
		for _, span := range fault.Spans(s.Duration, instances) {
			e.spans = append(e.spans, measure.Span(span))
		}
		all = append(all, e)
	}
	for _, stream := range s.Workload {
		if stream.Attack != "" {
			from, to := stream.Span(s.Duration)
			all = append(all, event{stream.Name, true, []measure.Span{{From: from, To: to}}, stream.Standing() && to == s.Duration})
		}
	}
	return all
}

func (e event) start() time.Duration { return e.spans[0].From }
func (e event) end() time.Duration   { return e.spans[len(e.spans)-1].To }

// layout lists the scopes that a strategy's runs measure. Its other fields are indexes into that list.
type layout struct {
	scopes      []measure.Scope
	streams     []int
	data        []int
	regions     []int
	events      []int
	slo, expect []int
	undisturbed int // the time before the first event, or -1
}

func layOut(s *scenario.Scenario, strategy int) layout {
	l := layout{undisturbed: -1}
	all := events(s, s.Strategies[strategy].System.App.Instances)
	whole := measure.Scope{Stream: measure.Every, Data: measure.Every, To: s.Duration, Recovery: recovery(all, s.Duration)}
	l.scopes = append(l.scopes, whole)
	l.scopes[0].Series = true
	for i := range s.Workload {
		scope := whole
		scope.Stream, scope.Series = i, len(s.Workload) > 1
		l.streams, l.scopes = append(l.streams, len(l.scopes)), append(l.scopes, scope)
	}
	for i := range s.Data {
		scope := whole
		if len(s.Data) > 1 {
			scope.Data = i
		}
		l.data = append(l.data, l.find(scope))
	}
	for i := range s.Regions {
		scope := whole
		scope.Region, scope.Series = i+1, true
		l.regions, l.scopes = append(l.regions, len(l.scopes)), append(l.scopes, scope)
	}
	for _, e := range all {
		l.events = append(l.events, l.find(eventScope(e, all, s.Duration)))
	}
	for _, c := range s.SLO {
		l.slo = append(l.slo, l.find(conditionScope(s, c, all)))
	}
	for _, c := range s.Expect {
		l.expect = append(l.expect, l.find(conditionScope(s, c, all)))
	}
	calm := s.Duration
	for _, e := range all {
		calm = min(calm, e.start().Truncate(time.Second))
	}
	if calm > 0 {
		l.undisturbed = l.find(measure.Scope{Stream: measure.Every, Data: measure.Every, To: calm})
	}
	return l
}

// find returns the index of a scope, which it adds if it is new.
func (l *layout) find(scope measure.Scope) int {
	i := slices.IndexFunc(l.scopes, func(other measure.Scope) bool {
		a, b := scope.Recovery, other.Recovery
		other.Series, other.Recovery = false, a
		return other == scope && a.Equal(b)
	})
	if i < 0 {
		i, l.scopes = len(l.scopes), append(l.scopes, scope)
	}
	return i
}

// recovery lists the disturbances that begin before `until`. A service has to recover from the end of
// each or, if it is not over by then, from its start.
func recovery(all []event, until time.Duration) *measure.Recovery {
	r, disturbed := &measure.Recovery{Until: until}, false
	for _, e := range all {
		for _, occurrence := range e.spans {
			if occurrence.From >= until {
				break
			}
			disturbed = true
			if occurrence.To >= until {
				if e.standing && occurrence.From <= 0 {
					continue // it has no start, so all that can be asked is whether the service ends up answering
				}
				occurrence.To = occurrence.From
			}
			r.Disturbances = append(r.Disturbances, occurrence)
		}
	}
	if !disturbed {
		return nil
	}
	slices.SortStableFunc(r.Disturbances, func(a, b measure.Span) int { return cmp.Compare(a.From, b.From) })
	return r
}

// eventScope covers an event and its aftermath, until the next event begins.
func eventScope(e event, all []event, duration time.Duration) measure.Scope {
	until := duration
	for _, other := range all {
		for _, span := range other.spans {
			if next := span.From.Truncate(time.Second); next > e.end() {
				until = min(until, next)
			}
		}
	}
	return measure.Scope{
		Stream: measure.Every, Data: measure.Every, From: e.start().Truncate(time.Second), To: until,
		Recovery: recovery([]event{e}, until),
	}
}

func conditionScope(s *scenario.Scenario, c scenario.Condition, all []event) measure.Scope {
	scope := measure.Scope{Stream: slices.Index(s.StreamNames(), c.Stream), Data: measure.Every, Region: slices.Index(s.RegionNames(), c.Region) + 1, To: s.Duration}
	if len(s.Data) > 1 {
		scope.Data = slices.Index(s.DataNames(), c.Data)
	}
	if c.During != nil {
		scope.From, scope.To = c.During[0], c.During[1]
	}
	scope.Recovery = recovery(all, scope.To)
	return scope
}
