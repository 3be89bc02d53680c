// Package verify is the exhaustive runtime: it runs a strategy on one row through every
// interleaving of a few clients and of background work.
package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/cachedrill/cachedrill/internal/assembly"
	"github.com/cachedrill/cachedrill/internal/explain"
	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/internal/replaylog"
	"github.com/cachedrill/cachedrill/internal/results"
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
	fields, whyUnknown := replaylog.Digest(spec), ""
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
		if whyUnknown = cmp.Or(whyUnknown, stopped); whyUnknown == "" && !s.settles {
			whyUnknown = "its work never comes to an end"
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
		whyUnknown = cmp.Or(whyUnknown, unexercised[use.Name])
	}
	v.Fault = string(options.Fault)
	for harm, finding := range v.Properties.All() {
		switch {
		case histories[harm] != nil:
			*finding = results.Finding{Verdict: results.Broken, Story: explain.Tell(histories[harm], explain.Harm(harm))}
		case whyUnknown != "":
			*finding = results.Finding{Verdict: results.Unknown, Reason: whyUnknown}
		default:
			finding.Verdict = results.Holds
		}
	}
	return v, histories, nil
}

// explore runs one search. With merge, it models a single instance if the strategy keeps nothing on its instances.
func explore(ctx context.Context, spec assembly.Spec, options Options, merge bool) (s *search, whyUnknown string, err error) {
	s = &search{machine: &machine{Options: options}, seen: map[string]struct{}{}}
	whyUnknown, err = guard(func() error {
		if err := s.build(spec, options, merge); err != nil {
			panic(inconclusive("it cannot be built for one row: " + err.Error()))
		}
		s.starts = s.startStates()
		return s.run(ctx)
	})
	return s, whyUnknown, err
}

// guard runs work, and turns a panic into the reason for an inconclusive verdict, or into an error.
func guard(work func() error) (whyUnknown string, err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case inconclusive:
			whyUnknown = string(cause)
		case replaylog.Misuse:
			err = cause
		default:
			err = fmt.Errorf("it panicked: %v\n%s", cause, debug.Stack())
		}
	}()
	return "", work()
}
