package scenario

import (
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/faults"
	"github.com/cachedrill/cachedrill/internal/condition"
	"github.com/cachedrill/cachedrill/units"
)

// Condition is one entry of slo or expect.
type Condition struct {
	That   string          `yaml:"that" short:"scalar" required:"true" doc:"an expression over metrics"`
	Stream string          `yaml:"stream" doc:"judge only this stream"`
	Data   string          `yaml:"data" doc:"judge only this kind of data"`
	Region string          `yaml:"region" doc:"judge only this region"`
	During []time.Duration `yaml:"during" doc:"judge only this span, in whole seconds: [45s, 65s]"`

	Expr *condition.Expr `yaml:"-"`
}

// Check refuses a span that the measurements cannot cut out.
func (c Condition) Check() error {
	switch {
	case c.During == nil:
	case len(c.During) != 2 || c.During[0] >= c.During[1]:
		return units.Blame("during", "expected a start and a later end, such as [45s, 65s]")
	case c.During[0]%time.Second != 0 || c.During[1]%time.Second != 0:
		return units.Blame("during", "its bounds must be whole seconds")
	}
	return nil
}

func (r *reader) checkConditions(s *Scenario, list string, conditions []Condition) {
	if !r.checkLength(list, len(conditions), maxItems) {
		return
	}
	for i := range conditions {
		c, path := &conditions[i], join(list, i)
		if !r.valid(path) {
			continue
		}
		r.checkScope(s, c, path)
		var err error
		if c.Expr, err = condition.Compile(c.That, s.StrategyNames()); err != nil {
			r.failAt(join(path, "that"), "%s: %v", list, err)
			continue
		}
		scoped := c.Stream != "" || c.Data != "" || c.Region != "" || c.During != nil
		if scoped && !slices.ContainsFunc(c.Expr.Refs, func(ref condition.Ref) bool { return ref.Metric != condition.MeetsSLO }) {
			r.failAt(path, "stream, data, region and during would have no effect on meets_slo; give them to the slo's own conditions")
		}
		for _, ref := range c.Expr.Refs {
			switch {
			case list == "slo" && (ref.Strategy != "" || ref.Metric == condition.MeetsSLO):
				r.failAt(path, "an slo is judged for each strategy by itself; this belongs under expect")
			case ref.Metric == condition.MeetsSLO && len(s.SLO) == 0:
				r.failAt(path, "meets_slo needs an slo, and the scenario has none")
			}
		}
	}
}

func (r *reader) checkScope(s *Scenario, c *Condition, path string) {
	stream := -1
	if c.Stream != "" && r.valid("workload") {
		stream = r.resolve(join(path, "stream"), "stream", &c.Stream, s.StreamNames())
	}
	if c.Data != "" && r.valid("data") && r.resolve(join(path, "data"), "data", &c.Data, s.DataNames()) >= 0 &&
		stream >= 0 && s.Workload[stream].Data != c.Data {
		r.failAt(join(path, "data"), "stream %q never asks for %q", c.Stream, c.Data)
	}
	if r.resolveRegion(s, join(path, "region"), &c.Region); stream >= 0 && c.Region != "" && s.Workload[stream].Region != "" && s.Workload[stream].Region != c.Region &&
		!slices.ContainsFunc(s.Faults, faults.Fault.NeedsRegion) {
		r.failAt(join(path, "region"), "stream %q never goes to %q", c.Stream, c.Region)
	}
	if c.During == nil || !r.valid("duration") {
		return
	}
	if c.During[1] > s.Duration {
		r.failAt(join(path, "during"), "during: the span ends after the run, which lasts %s", units.FormatDuration(s.Duration))
	} else if stream >= 0 {
		if from, to := s.Workload[stream].Span(s.Duration); c.During[1] <= from || c.During[0] >= to {
			r.failAt(join(path, "during"), "during: stream %q runs only from %s to %s", c.Stream, units.FormatDuration(from), units.FormatDuration(to))
		}
	}
}
