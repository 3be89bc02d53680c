package study

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/cachedrill/cachedrill/internal/assembly"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/internal/verify"
	"github.com/cachedrill/cachedrill/workload"
)

// Verify searches the interleavings of each of a scenario's strategies, under each of some faults.
func Verify(ctx context.Context, s *scenario.Scenario, bounds verify.Options, faults []verify.Fault, options Options) ([]results.Verification, error) {
	found := make([][]results.Verification, len(s.Strategies))
	var work []job
	for i := range s.Strategies {
		var searches []job
		found[i], searches = verifications(s, i, bounds, faults)
		work = append(work, searches...)
	}
	err := runJobs(ctx, work, options)
	return slices.Concat(found...), err
}

// reportedFaults returns the faults of a run's verdicts: the commonest, and those that the scenario itself has.
func reportedFaults(s *scenario.Scenario) []verify.Fault {
	all := []verify.Fault{verify.Eviction, verify.LostOp, verify.LockExpiry, verify.Crash, verify.ReplicaLag}
	for _, fault := range s.Faults {
		covering, _ := verify.For(fault.Kind)
		if all = append(all, covering); fault.ChangesKeys() {
			all = append(all, verify.NewKeys)
		}
	}
	for _, strategy := range s.Strategies {
		for _, system := range strategy.Systems() {
			if cache := system.Cache; cache.Replicas > 0 || cache.WhenDown != "miss" || cache.Persistence != (scenario.Persistence{}) {
				all = append(all, verify.Failover)
			}
		}
	}
	return append([]verify.Fault{verify.None}, verify.Join(all...).Parts()...)
}

// verifications returns an empty slice for a strategy's verdicts, and the jobs that fill it.
func verifications(s *scenario.Scenario, index int, bounds verify.Options, faults []verify.Fault) ([]results.Verification, []job) {
	strategy := s.Strategies[index]
	specs, data := strategy.Specs, s.DataNames()
	if !slices.ContainsFunc(s.Data, workload.Data.Derived) && !slices.ContainsFunc(specs, func(spec assembly.Spec) bool { return !reflect.DeepEqual(spec, specs[0]) }) {
		specs, data = specs[:1], []string{""}
	}
	found := make([]results.Verification, len(specs)*len(faults))
	searches := make([]job, len(found))
	for i := range found {
		kind, bounds := i/len(faults), boundsFor(s, strategy, bounds, faults[i%len(faults)])
		searches[i] = func(ctx context.Context, _ func(float64)) (err error) {
			if found[i], err = verifyKind(ctx, s, strategy, kind, bounds); err != nil {
				return fmt.Errorf("verifying strategy %q: %w", strategy.Name, err)
			}
			found[i].Strategy, found[i].Data = strategy.Name, data[kind]
			return nil
		}
	}
	return found, searches
}

// boundsFor fits the bounds of a search to a strategy's system.
func boundsFor(s *scenario.Scenario, strategy scenario.Strategy, bounds verify.Options, fault verify.Fault) verify.Options {
	bounds.Fault, bounds.Instances = fault, strategy.System.App.Instances
	bounds.CancelWrites, bounds.NoRowLocks = strategy.System.App.CancelWrites, !strategy.System.DB.RowLocks
	for _, system := range strategy.Systems()[1:] {
		bounds.Instances = max(bounds.Instances, system.App.Instances)
		bounds.CancelWrites = bounds.CancelWrites || system.App.CancelWrites
	}
	copy(bounds.Regions[:], s.RegionNames())
	return bounds
}

// search checks a strategy within bounds. A search across regions has one instance in each, so it cannot see what
// goes wrong between the instances of one. That takes a second search.
func search(ctx context.Context, spec assembly.Spec, bounds verify.Options) (results.Verification, error) {
	across, err := verify.Check(ctx, spec, bounds)
	if err != nil || bounds.Regions[1] == "" || bounds.Instances < 2 {
		return across, err
	}
	bounds.Regions = [2]string{}
	within, err := verify.Check(ctx, spec, bounds)
	across.Bounds += results.BoundSeparator + "a second search has both instances in one region"
	return worstOf([]results.Verification{across, within}), err
}

// verifyKind searches a strategy on one kind of data. A derived kind can take several searches, and gets the worst
// of their verdicts: one for writes to a page's row, and one for changes of its list. A list of ids is as fresh
// as its members.
func verifyKind(ctx context.Context, s *scenario.Scenario, strategy scenario.Strategy, kind int, bounds verify.Options) (results.Verification, error) {
	spec, setting := strategy.Specs[kind], scenario.Setting(s.Data, kind, s.Workload, strategy.System, strategy.Regions, nil)
	if bounds.Page, bounds.Listing = setting.Pages != nil, false; !bounds.Page {
		return search(ctx, spec, bounds)
	}
	var all []results.Verification
	plan, err := assembly.Build(spec, setting)
	add := func(found results.Verification, failed error) { all, err = append(all, found), cmp.Or(err, failed) }
	if plan.ReadsMembers {
		for _, source := range s.Data[kind].BuiltFrom {
			add(verifyKind(ctx, s, strategy, workload.IndexOf(s.Data, source.Data), bounds))
		}
	} else {
		add(search(ctx, spec, bounds))
	}
	if bounds.Listing = true; setting.Pages.ListsChange {
		add(search(ctx, spec, bounds))
	}
	return worstOf(all), err
}

// worstOf returns the first verification, with the worst finding of any for each property.
func worstOf(all []results.Verification) results.Verification {
	worst, rank := all[0], []results.Verdict{results.Holds, results.Unknown, results.Broken}
	for _, other := range all[1:] {
		worst.States += other.States
		for i, finding := range worst.Properties.All() {
			if theirs := other.Properties.All()[i]; slices.Index(rank, theirs.Verdict) > slices.Index(rank, finding.Verdict) {
				*finding = *theirs
			}
		}
	}
	return worst
}
