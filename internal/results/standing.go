package results

import (
	"slices"
	"strings"
)

// Standing is what the seeds say about an slo or a condition.
type Standing string

// The standings. The zero Standing is that of a strategy without an slo.
const (
	Met      Standing = "met"
	Missed   Standing = "missed"
	TooClose Standing = "too close to call"
)

func standing(holds, decided *bool) Standing {
	switch {
	case holds == nil:
		return ""
	case decided != nil && !*decided:
		return TooClose
	case *holds:
		return Met
	}
	return Missed
}

// Standing says how the condition fared.
func (j Judgement) Standing() Standing { return standing(&j.Holds, j.Decided) }

// Standing says how the strategy fared against the slo.
func (s Strategy) Standing() Standing { return standing(s.MeetsSLO, s.Decided) }

// Standing says how the strategy fared against the slo.
func (b Brief) Standing() Standing { return standing(b.MeetsSLO, b.Decided) }

// Standing says how the strategy fared against the slo.
func (p LimitPoint) Standing() Standing { return standing(&p.Meets, p.Decided) }

// Trial is one strategy against the slo, in the scenario as written or at a point of its sweep.
type Trial struct {
	Brief
	Label    string
	Required bool
}

// Trials lists each strategy as written, and after it a required one at every point of a sweep.
func (r *Results) Trials() (all []Trial) {
	for i, s := range r.Strategies {
		required := slices.Contains(r.Required, s.Name)
		all = append(all, Trial{Brief{Name: s.Name, MeetsSLO: s.MeetsSLO, Decided: s.Decided, SLO: s.SLO}, s.Name, required})
		for k := 0; required && r.Sweep != nil && k < len(r.Sweep.Points); k++ {
			point := r.Sweep.Points[k]
			all = append(all, Trial{point.Strategies[i], s.Name + " at " + strings.Join(point.Values, ", "), true})
		}
	}
	return all
}

// Those returns the judgements that have one of the standings.
func Those(all []Judgement, standings ...Standing) (those []Judgement) {
	for _, j := range all {
		if !j.Skipped && slices.Contains(standings, j.Standing()) {
			those = append(those, j)
		}
	}
	return those
}

// Refused returns the share of the work that got no real answer: errors, defaults and false "not found".
func (m Metrics) Refused() (share float64) {
	for _, part := range []Number{m.Get("error_ratio").Mean, m.Get("degraded_ratio").Mean, m.Get("false_absent").Mean / m.Get("user_reads").Mean} {
		if part > 0 {
			share += float64(part)
		}
	}
	return min(share, 1)
}

// RefusesMore reports whether so much more work was refused than in the other that load and latency
// cannot be compared. A tenth of a point is too little to move either.
func (m Metrics) RefusesMore(other Metrics) bool { return m.Refused() > 1.05*other.Refused()+0.001 }
