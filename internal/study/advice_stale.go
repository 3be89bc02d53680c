package study

// This file proposes changes against stale reads and lost writes, and checks them with verify.

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/cachedrill/cachedrill/internal/explain"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/internal/verify"
)

// baseChanges are tried in turn together with a cause's own fix. That fix alone may leave stale reads from a late
// fill, or from a defence that serves old values by design.
var baseChanges = [][]string{
	nil,
	{explain.Lease, "mutex: false"},
	{explain.Lease, "mutex: false", "single_flight: false", "local: false", "hot_keys: false", "early_refresh: false", "stale_while_revalidate: false", "refresh_ahead: false"},
}

// maxAdviceStates is how many states verify may explore for one cause before no further change is checked.
const maxAdviceStates = 40_000

// causesOf returns the causes that a replay found, the commonest first.
func causesOf(e *results.Explanation) (causes []explain.Cause) {
	for _, cause := range e.Causes {
		causes = append(causes, explain.Cause(cause.Name))
	}
	for _, story := range []*results.Story{e.Lost, e.Read, e.Window} {
		if story != nil && !slices.Contains(causes, explain.Cause(story.Cause)) {
			causes = append(causes, explain.Cause(story.Cause))
		}
	}
	return causes
}

func staleness(ctx context.Context, s *scenario.Scenario, measured results.Strategy, strategy int) (problems []*problem, err error) {
	problems = overselling(s, measured, strategy)
	oversells := problems != nil
	if measured.Explanation == nil {
		return problems, nil
	}
	c := checker{ctx: ctx, done: map[string]results.Properties{}}
	for _, cause := range causesOf(measured.Explanation) {
		if oversells && cause == explain.OutOfOrder { // overselling has already reported this flaw
			continue
		}
		p := staleProblem(s, measured, strategy, cause)
		if err := c.choose(s, p, faultToVerify(s, cause)); err != nil {
			return nil, err
		}
		problems = append(problems, p)
	}
	for _, p := range problems {
		p.alone = !slices.ContainsFunc(problems, func(other *problem) bool { return other != p && other.Harm == p.Harm })
	}
	return problems, nil
}

// problemOf returns a problem that a metric counts, in the kinds of data that have it.
func problemOf(s *scenario.Scenario, measured results.Strategy, strategy int, advice results.Advice, target string) *problem {
	advice.Outcome = results.NoneHelps
	p := &problem{
		Advice: advice, strategy: strategy, name: measured.Name, target: target,
		run:   max(0, slices.IndexFunc(measured.Metrics.Get(target).Runs, func(n results.Number) bool { return n > 0 })),
		kinds: slices.DeleteFunc(allKinds(s), func(kind int) bool { return measured.Data[s.Data[kind].Name].Get(target).Mean == 0 }),
		scope: func(s results.Strategy) results.Metrics { return s.Metrics },
		// A run shows that a cause is gone only if nothing is left, since what remains is not traced to its causes.
		removed: func(trial results.Metrics) bool { return trial.Get(target).Mean == 0 },
	}
	if len(p.kinds) == 0 {
		p.kinds = allKinds(s)
	}
	return p
}

// overselling returns the problem of takes that read a cached stock and write it back, if the strategy has it.
func overselling(s *scenario.Scenario, measured results.Strategy, strategy int) []*problem {
	if measured.Metrics.Get("oversold").Mean > 0 {
		advice := results.Advice{Harm: results.Overselling, Cause: string(explain.OutOfOrder), Words: "Check and subtract the stock in one command."}
		p := problemOf(s, measured, strategy, advice, "oversold")
		if p.propose(s, "atomic: true"); p.changes != nil {
			return []*problem{p}
		}
	}
	return nil
}

func staleProblem(s *scenario.Scenario, measured results.Strategy, strategy int, cause explain.Cause) *problem {
	advice, target := results.Advice{Harm: results.StaleReads, Cause: string(cause), Words: cause.Fix().Words}, "stale_reads"
	if cause == explain.LostBuffer || cause == explain.NeverCommitted {
		advice.Harm, target = results.LostWrites, "lost_writes"
	} else if measured.Metrics.Get("stale_reads").Mean == 0 {
		advice.Harm, target = results.StaleCopies, "stale_windows"
	}
	p := problemOf(s, measured, strategy, advice, target)
	for _, baseChange := range baseChanges {
		for _, own := range cause.Fix().Changes {
			settings := strings.Split(own, " + ")
			if baseChange != nil && strings.HasPrefix(own, "pattern: ") && settings[0] != explain.Lease {
				continue
			}
			p.propose(s, append(slices.Clone(baseChange), slices.DeleteFunc(settings, func(setting string) bool {
				name, _, _ := strings.Cut(setting, ":")
				return slices.ContainsFunc(baseChange, func(other string) bool { return strings.HasPrefix(other, name+":") })
			})...)...)
		}
	}
	return p
}

// faultToVerify returns the fault under which to verify a cause's fixes: those of the scenario's faults that can
// bring the cause about, or else the cause's usual one.
func faultToVerify(s *scenario.Scenario, cause explain.Cause) verify.Fault {
	var present []verify.Fault
	for _, fault := range s.Faults {
		covering, _ := verify.For(fault.Kind)
		for _, part := range covering.Parts() {
			if slices.Contains(cause.Fix().Faults, string(part)) {
				present = append(present, part)
			}
		}
	}
	if known := cause.Fix().Faults; present == nil && known != nil {
		return verify.Fault(known[0])
	}
	return verify.Join(present...)
}

// checker verifies the changes to one strategy, each once.
type checker struct {
	ctx    context.Context
	done   map[string]results.Properties
	states int // spent on the current cause
}

// choose verifies a problem's changes and sorts them: first those that remove the cause, then those with which old
// copies at least do not stay. It stops once two remove it: one to recommend, and one in case its run goes badly.
func (c *checker) choose(s *scenario.Scenario, p *problem, fault verify.Fault) error {
	if len(p.changes) == 0 {
		return nil
	}
	before, err := c.verify(s, p.strategy, p.kinds, fault, "")
	c.states = 0
	for i, found := 0, 0; err == nil && i < len(p.changes) && c.states < maxAdviceStates && found < 2; i++ {
		var after results.Properties
		next := &p.changes[i]
		after, err = c.verify(next.Scenario, 0, p.kinds, fault, strings.Join(next.settings, ", "))
		if next.proof, next.proven = improvement(p.Advice, before, after); next.proof != nil {
			next.proof.Fault = string(fault)
		}
		if next.proven == results.Removes {
			found++
		}
	}
	order := []results.Outcome{results.Removes, results.Reduces, ""}
	slices.SortStableFunc(p.changes, func(a, b change) int { return slices.Index(order, a.proven) - slices.Index(order, b.proven) })
	return err
}

// improvement returns the property that holds after a change and was broken before it, or nil.
func improvement(a results.Advice, before, after results.Properties) (*results.Proof, results.Outcome) {
	fixed := func(was, is results.Finding) bool {
		return was.Verdict == results.Broken && is.Verdict == results.Holds
	}
	switch {
	case a.Harm == results.LostWrites && fixed(before.Durable, after.Durable):
		return &results.Proof{Property: "durable"}, results.Removes
	case a.Harm == results.LostWrites || after.Durable.Verdict == results.Broken && before.Durable.Verdict != results.Broken:
		return nil, ""
	case fixed(before.FreshReads, after.FreshReads):
		return &results.Proof{Property: "fresh_reads"}, results.Removes
	case !fixed(before.Converges, after.Converges):
		return nil, ""
	}
	// The shortest stale read that is left may hide others, so this never shows that the cause is gone.
	proof := &results.Proof{Property: "converges"}
	if after.FreshReads.Story != nil {
		proof.Remains = after.FreshReads.Cause
	}
	return proof, results.Reduces
}

// verify returns the worst verdicts over some kinds of data.
func (c *checker) verify(s *scenario.Scenario, index int, kinds []int, fault verify.Fault, settings string) (results.Properties, error) {
	id := fmt.Sprint(settings, kinds, fault)
	if found, known := c.done[id]; known {
		return found, nil
	}
	strategy := s.Strategies[index]
	var all []results.Verification
	for i, kind := range kinds {
		if i > 0 && !s.Data[kind].Derived() && !s.Data[kinds[i-1]].Derived() && reflect.DeepEqual(strategy.Specs[kind], strategy.Specs[kinds[i-1]]) {
			continue
		}
		found, err := verifyKind(c.ctx, s, strategy, kind, boundsFor(s, strategy, reportBounds, fault))
		if err != nil {
			return results.Properties{}, fmt.Errorf("verifying a change to strategy %q: %w", strategy.Name, err)
		}
		all = append(all, found)
	}
	worst := worstOf(all)
	c.done[id], c.states = worst.Properties, c.states+worst.States
	return worst.Properties, nil
}
