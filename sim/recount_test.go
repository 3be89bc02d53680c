package sim_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/internal/study"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim"
	"github.com/cachedrill/cachedrill/units"
)

// The harness forgets, defers and takes short cuts. This recount keeps the whole history and
// applies the definitions by brute force.
func TestMeasurementsEqualARecountFromTheFullHistory(t *testing.T) {
	eachRandomScenario(t, true, func(t *testing.T, s *scenario.Scenario) {
		config := sim.StartingBriefly(study.Config(s, 0, 0))
		got, err := sim.Run(t.Context(), config)
		if err != nil {
			t.Error(err)
			return
		}
		r := &recount{Scenario: s, byVersion: map[rows.Version]*pastWrite{}, writes: map[rows.Key][]*pastWrite{}, open: map[place]*pastCopy{}}
		config.Observe = r.observe
		if _, err := sim.Run(t.Context(), sim.Checksummed(config, true)); err != nil {
			t.Fatal(err)
		}
		for name, want := range r.figures() {
			tolerance := 1e-9
			if slices.Contains([]string{"p50", "p99"}, name[len(name)-3:]) {
				tolerance = want / 60
			}
			if value := got.Scopes[0].Values[name]; !math.IsNaN(want) || !math.IsNaN(value) {
				near(t, name, value, want, tolerance)
			}
		}
	})
}

type pastWrite struct {
	op                         rows.Op
	place                      int // in the order; 0 if it never had one
	arrived, ordered, answered time.Duration
	acked, overwritten         bool
}

func (w *pastWrite) done() time.Duration { return max(w.ordered, w.answered) }

type place struct {
	name string
	key  rows.Key
}

type pastCopy struct {
	key            rows.Key
	version        rows.Version
	hidden, end    time.Duration
	untilItExpires bool
}

type recount struct {
	*scenario.Scenario
	byVersion    map[rows.Version]*pastWrite // by the uncommitted and the committed version
	writes       map[rows.Key][]*pastWrite   // in order
	ordered      int
	inDB         map[rows.Key]int
	open         map[place]*pastCopy
	copies       []*pastCopy
	answers      []answer
	over         bool
	orderedAtEnd int // later writes were held up by a fault that lasts to the end
}

type answer struct {
	history.Step
	orderedBefore int
}

func (r *recount) order(step history.Step) *pastWrite {
	w := r.byVersion[step.Value.Version]
	if w.place == 0 {
		r.ordered++
		w.place, w.ordered = r.ordered, step.At
		r.writes[step.Key] = append(r.writes[step.Key], w)
	}
	return w
}

func (r *recount) observe(step history.Step) {
	if v := step.Value.Version; !v.Committed() && r.byVersion[v] == nil {
		r.byVersion[v] = &pastWrite{op: step.Op, answered: units.Never}
	}
	switch step.What {
	case history.Accepted:
		if !step.Value.Version.Committed() {
			r.order(step)
		}
	case history.Committed:
		r.commit(step)
	case history.Answered:
		if w := r.byVersion[step.Value.Version]; step.Op != rows.Read {
			if w.arrived, w.answered, w.acked = step.Arrived, step.At, step.Answer.Err == 0; w.acked {
				r.order(step)
			}
		}
		if step.Final && step.Arrived >= 0 && step.Arrived < r.Duration {
			r.answers = append(r.answers, answer{step, r.ordered})
		}
	case history.Over:
		r.over, r.orderedAtEnd = true, r.ordered
	default:
		if !r.over && step.Key.Space() != rows.LockSpace {
			r.followCopy(step)
		}
	}
}

func (r *recount) commit(step history.Step) {
	if r.inDB == nil {
		r.inDB = map[rows.Key]int{}
	}
	w := r.order(step)
	r.byVersion[step.Answer.Value.Version] = w
	for _, other := range r.writes[step.Key] {
		if other.place > w.place && other.place <= r.inDB[step.Key] && other.acked {
			other.overwritten = true
		}
	}
	r.inDB[step.Key] = w.place
}

func (r *recount) followCopy(step history.Step) {
	at := place{step.Place, step.Key}
	switch c := r.open[at]; step.What {
	case history.Stored:
		c = &pastCopy{key: step.Key.Row(), version: step.Value.Version, hidden: units.Never, end: step.Expires, untilItExpires: true}
		r.open[at], r.copies = c, append(r.copies, c)
		if step.Why == history.OutOfReach {
			c.hidden = -units.Never
		}
	case history.Removed:
		c.end, c.untilItExpires = min(step.At, step.Expires), step.Expires <= step.At
	case history.Hidden:
		c.hidden = min(c.hidden, step.At)
	case history.Shown:
		c.hidden = units.Never
	}
}

// placeOf puts the starting value first, and one whose write never took effect beyond all.
func (r *recount) placeOf(version rows.Version) int {
	switch w := r.byVersion[version]; {
	case version == 0:
		return 0
	case w.place == 0:
		return math.MaxInt
	default:
		return w.place
	}
}

func (r *recount) outdatedAt(key rows.Key, version rows.Version, lastPlace int) time.Duration {
	first := units.Never
	for _, w := range r.writes[key] {
		if w.place > r.placeOf(version) && w.place <= lastPlace {
			first = min(first, w.done())
		}
	}
	return first
}

func (r *recount) existedThroughout(a answer) bool {
	exists := a.Key.ID() < uint64(r.Data[0].Keys)
	for _, w := range r.writes[a.Key] {
		if w.place <= a.orderedBefore && (w.op == rows.Delete || w.done() <= a.Arrived) {
			exists = w.op != rows.Delete
		}
	}
	return exists
}

func quantile(values []time.Duration, q, otherwise float64) float64 {
	if len(values) == 0 {
		return otherwise
	}
	slices.Sort(values)
	return values[max(0, int(math.Ceil(q*float64(len(values))-1e-9))-1)].Seconds()
}

func (r *recount) figures() map[string]float64 {
	f := map[string]float64{}
	for _, name := range []string{"requests", "reads", "stale_reads", "own_stale_reads", "dirty_reads", "false_absent", "lost_writes", "stale_copies_at_end"} {
		f[name] = 0
	}
	var ages, latencies []time.Duration
	var reads, hits, stale, errors, good float64
	for _, a := range r.answers {
		f["requests"]++
		failed, age, flawed := a.Answer.Err != 0, time.Duration(-1), false
		if a.Op == rows.Read {
			if f["reads"]++; !failed {
				age, flawed = r.judge(a, f)
			}
		}
		if age >= 0 {
			ages = append(ages, age)
		}
		if r.Workload[a.Stream].Hostile() {
			continue
		}
		source := a.Answer.Value.Source()
		latencies = append(latencies, a.At-a.Arrived)
		reads += one(a.Op == rows.Read)
		hits += one(a.Op == rows.Read && !failed && (source == rows.FromCache || source == rows.FromLocal))
		stale, errors, good = stale+one(age >= 0), errors+one(failed), good+one(!failed && !flawed)
	}
	requests := float64(len(latencies))
	f["hit_ratio"], f["stale_ratio"], f["error_ratio"], f["good_ratio"] = hits/reads, stale/reads, errors/requests, good/requests
	f["stale_reads"] = float64(len(ages))
	f["stale_age_p50"], f["stale_age_max"] = quantile(ages, 0.5, 0), quantile(ages, 1, 0)
	f["latency_p50"], f["latency_p99"] = quantile(latencies, 0.5, math.NaN()), quantile(latencies, 0.99, math.NaN())
	r.windows(f)
	r.fates(f)
	return f
}

func one(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// judge returns a read's stale age, or a negative one, and whether anything was wrong with it.
func (r *recount) judge(a answer, f map[string]float64) (age time.Duration, flawed bool) {
	value := a.Answer.Value
	falseAbsent := value.Absent() && r.existedThroughout(a)
	madeUp := value.Source() >= rows.FromFilter || value == rows.Value{}
	dirty, missedOwn := !madeUp && r.placeOf(value.Version) == math.MaxInt, falseAbsent
	if age = -1; !madeUp {
		if age = a.Arrived - r.outdatedAt(a.Key, value.Version, r.ordered); age >= 0 && a.Own != 0 {
			missedOwn = r.placeOf(value.Version) < r.placeOf(a.Own)
		}
	}
	f["dirty_reads"] += one(dirty)
	f["false_absent"] += one(falseAbsent)
	f["own_stale_reads"] += one(missedOwn && a.Own != 0)
	return age, age >= 0 || dirty || falseAbsent || value.Source() == rows.FromNowhere
}

func (r *recount) windows(f map[string]float64) {
	var lengths []time.Duration
	for _, c := range r.copies {
		from, to := r.outdatedAt(c.key, c.version, r.orderedAtEnd), min(c.end, c.hidden)
		if to > from && to > 0 {
			lengths = append(lengths, max(0, min(to, r.Duration)-from))
			f["stale_copies_at_end"] += one(c.untilItExpires && to == c.end && to > r.Duration)
		}
	}
	f["stale_windows"] = float64(len(lengths))
	f["stale_window_p50"], f["stale_window_max"] = quantile(lengths, 0.5, 0), quantile(lengths, 1, 0)
}

func (r *recount) fates(f map[string]float64) {
	var delays []time.Duration
	for key, writes := range r.writes {
		for _, w := range writes {
			if w.arrived < 0 {
				continue
			}
			visible := w.done()
			for _, c := range r.copies {
				if c.key == key && r.placeOf(c.version) < w.place {
					visible = max(visible, min(c.end, c.hidden))
				}
			}
			if w.place > r.inDB[key] {
				visible = units.Never
			}
			f["lost_writes"] += one(w.acked && (w.overwritten || w.place > r.inDB[key]))
			delays = append(delays, max(0, min(visible, r.Duration)-w.done()))
		}
	}
	// The history does not say when a database replica catches up.
	if r.DB.Replicas == 0 {
		f["visible_after_p99"], f["visible_after_max"] = quantile(delays, 0.99, 0), quantile(delays, 1, 0)
	}
}
