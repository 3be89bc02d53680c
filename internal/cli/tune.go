package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/search"
	"github.com/cachedrill/cachedrill/internal/study"
	"github.com/cachedrill/cachedrill/sim"
	"github.com/cachedrill/cachedrill/units"
)

type tuneFlags struct {
	runFlags
	rules  search.Rules
	budget string
}

func tuneCommand() *cobra.Command {
	var f tuneFlags
	cmd := &cobra.Command{
		Use:   "tune SCENARIO",
		Short: "Find the simplest strategies that meet the slo",
		Example: `  cachedrill tune tour
  cachedrill tune shop.yaml --allow cache-aside,lease --exclude local --ttl 30s,5m --budget 2m`,
		Args: needs("a scenario", 1),
		RunE: func(cmd *cobra.Command, args []string) error { return f.tune(cmd, args[0]) },
	}
	f.register(cmd, "results/tune-NAME")
	flags := cmd.Flags()
	flags.StringVar(&f.budget, "budget", "", "search for `N` runs, or for a time such as 2m (default: about 120M requests)")
	flags.StringSliceVar(&f.rules.Allow, "allow", nil, "try only these `PARTS`, among the patterns or among the defences")
	flags.StringSliceVar(&f.rules.Require, "require", nil, "give every design these `DEFENCES`")
	flags.StringSliceVar(&f.rules.Exclude, "exclude", nil, "never try these `PARTS`")
	flags.StringSliceVar(&f.rules.TTLs, "ttl", nil, "try these `TIMES` (default: the first strategy's, a tenth of it and ten times it)")
	_ = flags.MarkHidden("only") // the flag exists
	return cmd
}

func (f tuneFlags) tune(cmd *cobra.Command, name string) error {
	if f.input.only != nil {
		return badInput(errors.New("tune makes its own strategies, so --only would have no effect; see --allow"))
	}
	source, err := f.input.open(name)
	if err != nil {
		return err
	}
	space, err := search.NewSpace(source.parse, f.rules)
	if err != nil {
		return badInput(err)
	}
	budget, err := f.readBudget(space)
	if err != nil {
		return badInput(err)
	}
	var found *results.Tuning
	folder, err := f.output.reportFolder("tune-"+space.Scenario.Name, found)
	if err != nil {
		return err
	}
	if err := f.work.do(cmd, "searching", func(options study.Options) (err error) {
		found, err = search.Tune(cmd.Context(), space, budget, sim.Run, options)
		return err
	}); err != nil {
		return err
	}
	found.Command = f.input.commandLine("tune", name) + listFlag("allow", f.rules.Allow) + listFlag("require", f.rules.Require) +
		listFlag("exclude", f.rules.Exclude) + listFlag("ttl", f.rules.TTLs)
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

func (f tuneFlags) readBudget(space *search.Space) (search.Budget, error) {
	if f.budget == "" {
		return space.DefaultBudget(), nil
	}
	if span, err := units.ParseDuration(f.budget); err == nil && span > 0 {
		return search.Budget{Time: span}, nil
	}
	if runs, err := units.ParseCount(f.budget); err == nil && runs > 0 && runs <= study.MaxRuns {
		return search.Budget{Runs: int(runs)}, nil
	}
	return search.Budget{}, fmt.Errorf("--budget: expected up to %d runs, or a time such as 2m; got %q", study.MaxRuns, f.budget)
}
