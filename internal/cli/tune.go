package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/internal/search"
	"github.com/cachedrill/cachedrill/internal/study"
	"github.com/cachedrill/cachedrill/sim"
	"github.com/cachedrill/cachedrill/units"
)

type tuneFlags struct {
	runFlags
	rules         search.Rules
	budget        string
	sizes, prices []string
}

func tuneCommand() *cobra.Command {
	var f tuneFlags
	cmd := &cobra.Command{
		Use:   "tune SCENARIO",
		Short: "Find the simplest strategies, or the cheapest system, that meet the slo",
		Example: `  cachedrill tune tour
  cachedrill tune shop.yaml --allow cache-aside,lease --exclude local --ttl 30s,5m --budget 2m
  cachedrill tune tour --only guarded --size db.capacity=500/s..20k/s --size db.replicas=0..2 --price db.capacity=90/1k/s`,
		Args: needs("a scenario", 1),
		RunE: func(cmd *cobra.Command, args []string) error { return f.tune(cmd, args[0]) },
	}
	f.register(cmd, "results/tune-NAME")
	flags := cmd.Flags()
	flags.StringVar(&f.budget, "budget", "", "search for `N` runs, or for a time such as 2m (default: about 120M requests)")
	flags.StringSliceVar(&f.rules.Allow, "allow", nil, "try only these `PARTS`; if they include no pattern, all patterns are tried, and likewise defences")
	flags.StringSliceVar(&f.rules.Require, "require", nil, "give every design these `DEFENCES`")
	flags.StringSliceVar(&f.rules.Exclude, "exclude", nil, "never try these `PARTS`")
	flags.StringSliceVar(&f.rules.TTLs, "ttl", nil, "try these `TIMES` as the TTL (default: the first strategy's, a tenth of it and ten times it)")
	flags.StringArrayVar(&f.sizes, "size", nil, "find the cheapest value of a setting for the file's own strategies, as `PATH=LOW..HIGH`; may be repeated")
	flags.StringArrayVar(&f.prices, "price", nil, "the price of a sized setting, as `PATH=PRICE` or PATH=PRICE/AMOUNT; may be repeated")
	return cmd
}

// tuning is a search that is ready to run.
type tuning func(context.Context, search.Budget, study.Options) (*results.Tuning, error)

// prepare checks the flags, and returns the search for designs or for sizes.
func (f tuneFlags) prepare(source source) (*scenario.Scenario, tuning, error) {
	switch r := f.rules; {
	case f.sizes == nil && f.prices != nil:
		return nil, nil, errors.New("--price would have no effect without --size")
	case f.sizes == nil && f.input.only != nil:
		return nil, nil, errors.New("without --size, tune makes its own strategies, so --only would have no effect; see --allow")
	case f.sizes == nil:
		space, err := search.NewSpace(source.parse, f.rules)
		if err != nil {
			return nil, nil, err
		}
		return space.Scenario, func(ctx context.Context, budget search.Budget, options study.Options) (*results.Tuning, error) {
			return search.Tune(ctx, space, budget, sim.Run, options)
		}, nil
	case len(r.Allow)+len(r.Require)+len(r.Exclude)+len(r.TTLs) > 0:
		return nil, nil, errors.New("--size takes the file's own strategies, so --allow, --require, --exclude and --ttl would have no effect; see --only")
	}
	sizes, err := search.NewSizes(source.parse, f.sizes, f.prices)
	if err != nil {
		return nil, nil, err
	}
	return sizes.Scenario, func(ctx context.Context, budget search.Budget, options study.Options) (*results.Tuning, error) {
		return search.Size(ctx, sizes, budget, sim.Run, options)
	}, nil
}

func (f tuneFlags) tune(cmd *cobra.Command, name string) error {
	source, err := f.input.open(name)
	if err != nil {
		return err
	}
	s, find, err := f.prepare(source)
	if err != nil {
		return badInput(err)
	}
	budget, err := f.readBudget(s)
	if err != nil {
		return badInput(err)
	}
	var found *results.Tuning
	folder, err := f.output.reportFolder("tune-"+s.Name, found)
	if err != nil {
		return err
	}
	if err := f.work.do(cmd, "searching", func(options study.Options) (err error) {
		found, err = find(cmd.Context(), budget, options)
		return err
	}); err != nil {
		return err
	}
	found.Origin = origin(name, source.text)
	found.Command = f.input.commandLine("tune", name) + listFlag("allow", f.rules.Allow) + listFlag("require", f.rules.Require) +
		listFlag("exclude", f.rules.Exclude) + listFlag("ttl", f.rules.TTLs)
	for _, size := range f.sizes {
		found.Command += " --size " + quote(size)
	}
	for _, price := range f.prices {
		found.Command += " --price " + quote(price)
	}
	if f.budget != "" {
		found.Command += " --budget " + quote(f.budget)
	}
	return f.output.deliver(cmd, found, folder)
}

// listFlag writes a flag as it was given, or nothing.
func listFlag(name string, values []string) string {
	if len(values) == 0 {
		return ""
	}
	return " --" + name + " " + quote(strings.Join(values, ","))
}

func (f tuneFlags) readBudget(s *scenario.Scenario) (search.Budget, error) {
	if f.budget == "" {
		return search.DefaultBudget(s), nil
	}
	if span, err := units.ParseDuration(f.budget); err == nil && span > 0 {
		return search.Budget{Time: span}, nil
	}
	if runs, err := units.ParseCount(f.budget); err == nil && runs > 0 && runs <= study.MaxRuns {
		return search.Budget{Runs: int(runs)}, nil
	}
	return search.Budget{}, fmt.Errorf("--budget: expected up to %d runs, or a time such as 2m; got %q", study.MaxRuns, f.budget)
}
