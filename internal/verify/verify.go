// Package verify is the exhaustive runtime: it runs a strategy on one row through every
// interleaving of a few clients and of background work.
package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/cachedrill/cachedrill/internal/assembly"
	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/explain"
	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/internal/replaylog"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
)

// The limits of a search.
const (
	MaxClients    = 6 // readers, and writers
	maxInstances  = 2
	maxTasks      = 24
	maxTimers     = 32
	maxAddresses  = 128
	mostJobErrors = 2 // without a limit, a job that retries after each error would never end
)

// Options are the bounds of a search.
type Options struct {
	Readers, Writers int
	Instances        int // of the service; a search uses at most two
	Fault            Fault
	Budget           int // states
	// Brief searches with only one reader once `durable` is the last undecided property. That saves most states.
	Brief        bool
	NoRowLocks   bool // two writes of a row can pass each other in the database
	CancelWrites bool // a write stops when its client times out

	// Regions, if set, names two regions. Each then has one of the instances, and the first has the primary.
	Regions [2]string

	// Page makes the key a page that shows one row, which the writers write. With Listing, their writes
	// change which rows the page should show, and not that row.
	Page, Listing bool

	unpopular bool  // the row is not among the most popular, which some parts look after
	ignored   harms // violations that the search need not keep looking for
}

// inconclusive is the panic that ends a search which cannot be finished. It holds the reason.
type inconclusive string

const tooManyTasks = inconclusive("it has more handlers at work at once than a search follows")

func outOfBudget(states int) inconclusive {
	return inconclusive(fmt.Sprintf("the search stopped at its budget of %s states", units.Count(states)))
}

// unexercised names the parts whose main work a search never triggers, because it only updates one row a few
// times.
var unexercised = map[string]string{
	"hot_keys":       "so few readers never make the key hot, so hot_keys was not put to the test",
	"hot_set":        "the one row never leaves the list, so hot_set was not put to the test",
	"stock-in-cache": "only updates were tried, and not the takes that stock-in-cache is for",
}

// Check searches a strategy's interleavings. Its error is the context's, or says how the strategy misbehaved.
func Check(ctx context.Context, spec assembly.Spec, options Options) (results.Verification, error) {
	found, _, err := check(ctx, spec, options)
	return found, err
}

func check(ctx context.Context, spec assembly.Spec, options Options) (v results.Verification, histories [3][]history.Step, err error) {
	fields, doubt := replaylog.Digest(spec), ""
	for _, options.unpopular = range []bool{false, true} {
		s, stopped, err := explore(ctx, spec, options, true)
		if errors.As(err, new(replaylog.Misuse)) && s.merged {
			s, stopped, err = explore(ctx, spec, options, false)
		}
		if err == nil && replaylog.Digest(spec) != fields {
			err = replaylog.Changed
		}
		if err != nil {
			return v, histories, err
		}
		if doubt = cmp.Or(doubt, stopped); doubt == "" && !s.settles {
			doubt = "its work never comes to an end"
		}
		v.Bounds, v.States = cmp.Or(v.Bounds, s.bounds()), v.States+len(s.links)
		for harm, witness := range s.found {
			if witness != nil && histories[harm] == nil {
				histories[harm] = s.replay(witness)
			}
		}
		if !s.ranks {
			break // the strategy treats all rows alike
		}
	}
	for _, use := range append([]assembly.Use{spec.Pattern}, spec.Defences...) {
		doubt = cmp.Or(doubt, unexercised[use.Name])
	}
	v.Fault = string(options.Fault)
	for harm, finding := range v.Properties.All() {
		switch {
		case histories[harm] != nil:
			*finding = results.Finding{Verdict: results.Broken, Story: explain.Tell(histories[harm], explain.Harm(harm))}
		case doubt != "":
			*finding = results.Finding{Verdict: results.Unknown, Reason: doubt}
		default:
			finding.Verdict = results.Holds
		}
	}
	return v, histories, nil
}

// explore searches. With merge, one instance stands for all if nothing seems to tell them apart.
func explore(ctx context.Context, spec assembly.Spec, options Options, merge bool) (s *search, doubt string, err error) {
	s = &search{machine: &machine{Options: options}, seen: map[string]struct{}{}}
	doubt, err = guard(func() error {
		if err := s.build(spec, options, merge); err != nil {
			panic(inconclusive("it cannot be built for one row: " + err.Error()))
		}
		s.starts = s.startStates()
		return s.run(ctx)
	})
	return s, doubt, err
}

// guard runs work, and turns a panic into the reason for an inconclusive verdict, or into an error.
func guard(work func() error) (doubt string, err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case inconclusive:
			doubt = string(cause)
		case replaylog.Misuse:
			err = cause
		default:
			err = fmt.Errorf("it panicked: %v\n%s", cause, debug.Stack())
		}
	}()
	return "", work()
}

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
	setting.Lags = slices.Contains(faults, ReplicaLag)
	homePlan, err := assembly.Build(spec, setting)
	if err != nil {
		return err
	}
	*m = machine{
		Options: options, faults: faults, row: rows.Value{}.WithSize(rowSize(spec)), instances: options.Instances,
		tree:   tree{plan: plan, steps: [maxInstances]*strategies.Steps{homePlan.Steps, homePlan.Steps}, page: options.Page, listing: options.Listing, newKeys: slices.Contains(faults, NewKeys), roots: map[handler]*node{}, tokens: map[origin]uint32{}},
		stores: stores{addressID: map[address]int{}, cells: []calls.Cell{{}}, cellID: map[calls.Cell]uint32{{}: 0}},
	}
	if m.hasRegions() {
		m.steps[farInstance] = plan.Steps
	}
	own := slices.ContainsFunc(plan.Stores, func(s strategies.StoreSpec) bool { return s.Kind != strategies.Server && !s.Shared }) ||
		slices.ContainsFunc(plan.Triggers, func(t assembly.Trigger) bool { return t.Where == strategies.EachInstance })
	if m.merged = merge && !own && !m.allows(Crash) && !m.newKeys && m.instances > 1; m.merged {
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

// popular returns the row, or else one that does not exist.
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
