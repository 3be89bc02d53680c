// Package verify is the exhaustive runtime: it runs a strategy on one row through every
// interleaving of a few clients and of background work.
package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime/debug"
	"slices"

	"github.com/cachedrill/cachedrill/internal/explain"
	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/tape"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
)

// The limits of a search.
const (
	MaxClients   = 6 // readers, and writers
	maxInstances = 2
	maxTasks     = 24
	maxTimers    = 32
	maxAddresses = 128
)

// Options are the bounds of a search.
type Options struct {
	Readers, Writers int
	Instances        int // of the service; a search uses at most two
	Fault            Fault
	Budget           int // states
}

// beyond is the panic that ends a search which cannot be finished, with the reason.
type beyond string

const tooManyTasks = beyond("it has more handlers at work at once than a search follows")

func outOfBudget(states int) beyond {
	return beyond(fmt.Sprintf("the search stopped at its budget of %s states", units.Count(states)))
}

// unexercised names the parts whose own work a few updates of one row never set off.
var unexercised = map[string]string{
	"hot_keys":       "so few readers never make the key hot, so hot_keys was not put to the test",
	"stock-in-cache": "only updates were tried, and not the takes that stock-in-cache is for",
}

// Check searches a strategy's interleavings. Its error is the context's, or says how the strategy misbehaved.
func Check(ctx context.Context, spec strategies.Spec, options Options) (results.Verification, error) {
	found, _, err := check(ctx, spec, options)
	return found, err
}

func check(ctx context.Context, spec strategies.Spec, options Options) (v results.Verification, histories [3][]history.Step, err error) {
	fields := tape.Fingerprint(spec)
	s, doubt, err := explore(ctx, spec, options, true)
	if errors.As(err, new(tape.Misuse)) && s.merged {
		s, doubt, err = explore(ctx, spec, options, false)
	}
	if err == nil && tape.Fingerprint(spec) != fields {
		err = tape.Changed
	}
	if err != nil {
		return v, histories, err
	}
	if doubt == "" && !s.settles {
		doubt = "its work never comes to an end"
	}
	for _, use := range append([]strategies.Use{spec.Pattern}, spec.Defences...) {
		doubt = cmp.Or(doubt, unexercised[use.Name])
	}
	v = results.Verification{Fault: string(options.Fault), Bounds: s.bounds(), States: len(s.links)}
	for harm, finding := range v.Properties.All() {
		switch {
		case s.found[harm] != nil:
			histories[harm] = s.replay(s.found[harm])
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
func explore(ctx context.Context, spec strategies.Spec, options Options, merge bool) (s *search, doubt string, err error) {
	s = &search{machine: &machine{Options: options}, seen: map[string]struct{}{}}
	doubt, err = guard(func() error {
		if err := s.build(spec, options, merge); err != nil {
			panic(beyond("it cannot be built for one row: " + err.Error()))
		}
		s.starts = s.startStates()
		return s.run(ctx)
	})
	return s, doubt, err
}

// guard turns the panics of work into a doubt or an error.
func guard(work func() error) (doubt string, err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case beyond:
			doubt = string(cause)
		case tape.Misuse:
			err = cause
		default:
			err = fmt.Errorf("it panicked: %v\n%s", cause, debug.Stack())
		}
	}()
	return "", work()
}

func (m *machine) build(spec strategies.Spec, options Options, merge bool) error {
	options.Instances = min(options.Instances, maxInstances)
	plan, err := strategies.Build(spec, strategies.Setting{
		Keys: 1, Instances: options.Instances, CacheNodes: 1,
		Popular: func(uint64) rows.Key { return 0 }, Rank: func(key rows.Key) uint64 { return key.ID() },
	})
	if err != nil {
		return err
	}
	*m = machine{
		Options: options, row: rows.Value{}.WithSize(rowSize(spec)), instances: options.Instances,
		tree:   tree{plan: plan, roots: map[handler]*node{}, tokens: map[origin]uint32{}},
		stores: stores{addressID: map[address]int{}, cells: []tape.Cell{{}}, cellID: map[tape.Cell]uint32{{}: 0}},
	}
	own := slices.ContainsFunc(plan.Stores, func(s strategies.StoreSpec) bool { return s.Kind != strategies.Server && !s.Shared }) ||
		slices.ContainsFunc(plan.Triggers, func(t strategies.Trigger) bool { return t.Where == strategies.EachInstance })
	if m.merged = merge && !own && options.Fault != Crash && m.instances > 1; m.merged {
		m.instances = 1
	}
	for _, trigger := range plan.Triggers {
		for instance := 0; trigger.On == strategies.OnTimer && instance < m.hosts(trigger); instance++ {
			m.timers = append(m.timers, timer{trigger.Job, instance})
		}
	}
	if len(m.timers) > maxTimers {
		return fmt.Errorf("it has over %d timers", maxTimers)
	}
	return nil
}

// rowSize is large enough for the defences that act above a threshold to act.
func rowSize(spec strategies.Spec) int64 {
	size := int64(1)
	for _, use := range spec.Defences {
		if options := reflect.Indirect(reflect.ValueOf(use.Options)); options.Kind() == reflect.Struct {
			if field := options.FieldByName("Threshold"); field.IsValid() && field.Type() == reflect.TypeFor[units.Bytes]() {
				size = max(size, 2*field.Int())
			}
		}
	}
	return size
}

func (m *machine) bounds() string {
	count := func(n int, thing string) string {
		if n == 1 {
			return "1 " + thing
		}
		return fmt.Sprintf("%d %ss", n, thing)
	}
	text := fmt.Sprintf("up to %s and %s updating one row on %s, from an empty and a filled cache; no ttl or timeout runs out",
		count(m.Readers, "reader"), count(m.Writers, "writer"), count(m.Instances, "instance"))
	if len(m.timers) > 0 {
		text += "; each timer fires once at any moment and once at the end"
	}
	if m.chance {
		text += "; a draw by chance is its lowest or its highest"
	}
	return text
}
