package verify

// This file builds a strategy for one row, and the machine that runs it.

import (
	"fmt"
	"slices"

	"github.com/cachedrill/cachedrill/internal/assembly"
	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/strategies"
)

func (m *machine) build(spec assembly.Spec, options Options, merge bool) error {
	options.Instances = min(options.Instances, maxInstances)
	regions := 1
	if options.hasRegions() {
		regions, options.Instances, merge = 2, 2, false
	}
	faults := options.Fault.Parts()
	setting := strategies.Setting{
		Keys: 1, Instances: options.Instances, CacheNodes: 1, Search: &strategies.Search{SlowCalls: slices.Contains(faults, Timeout)},
		Pages: options.pages(), Batches: true, Regions: regions, Replicas: true, Lags: true,
		NewKeys: slices.Contains(faults, NewKeys), Popular: m.popular, Rank: m.rank,
	}
	plan, err := assembly.Build(spec, setting)
	if err != nil {
		return err
	}
	// The first region reads from the primary, unless the fault gives it replicas too.
	homePlan := plan
	if !slices.Contains(faults, ReplicaLag) {
		setting.Lags = false
		if homePlan, err = assembly.Build(spec, setting); err != nil {
			return err
		}
	}
	*m = machine{
		Options: options, faults: faults, row: rows.Value{}.WithSize(rowSize(spec)), instances: options.Instances,
		tree: tree{
			plan: plan, steps: [maxInstances]*strategies.Steps{homePlan.Steps, homePlan.Steps}, roots: map[handler]*node{}, tokens: map[origin]uint32{},
			page: options.Page, listing: options.Listing, newKeys: setting.NewKeys,
		},
		stores: stores{addressID: map[address]int{}, cells: []calls.Cell{{}}, cellID: map[calls.Cell]uint32{{}: 0}},
	}
	if m.hasRegions() {
		m.steps[farInstance] = plan.Steps
	}
	hasOwnState := slices.ContainsFunc(plan.Stores, func(s strategies.StoreSpec) bool { return s.Kind != strategies.Server && !s.Shared }) ||
		slices.ContainsFunc(plan.Triggers, func(t assembly.Trigger) bool { return t.Where == strategies.EachInstance })
	if m.merged = merge && !hasOwnState && !m.allows(Crash) && !m.newKeys && m.instances > 1; m.merged {
		m.instances = 1
	}
	for _, trigger := range plan.Triggers {
		for instance := 0; trigger.On == assembly.OnTimer && instance < m.hosts(trigger); instance++ {
			m.timers = append(m.timers, timer{trigger.Job, instance})
		}
	}
	if len(m.timers) > maxTimers {
		return fmt.Errorf("it has over %d timers", maxTimers)
	}
	return nil
}

// popular returns the most popular key: the row of the search, or a row that does not exist if that is to be unpopular.
func (m *machine) popular(uint64) rows.Key {
	m.ranks = true
	return rows.Key(bit(m.unpopular))
}

func (m *machine) rank(key rows.Key) uint64 { return uint64(bit(key != m.popular(0))) }

// rowSize is large enough for the defences that act above a threshold to act.
func rowSize(spec assembly.Spec) int64 {
	size := int64(1)
	for _, use := range spec.Defences {
		if options, ok := use.Options.(strategies.ForLargeValues); ok {
			size = max(size, 2*int64(options.LargeAbove()))
		}
	}
	return size
}
