package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/internal/study"
	"github.com/cachedrill/cachedrill/report"
	"github.com/cachedrill/cachedrill/sim"
)

type runFlags struct {
	input  input
	output output
	work   work
}

func runCommand() *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "run SCENARIO",
		Short: "Simulate a scenario, print the comparison and write a report",
		Long:  "Simulate a scenario, print the comparison and write a report.\nSCENARIO is a file, or a name from `cachedrill list scenarios`.",
		Example: `  cachedrill run tour
  cachedrill run shop.yaml --set db.connections=32 --only guarded`,
		Args: needs("a scenario, such as tour", 1),
		RunE: func(cmd *cobra.Command, args []string) error { return flags.run(cmd, args[0]) },
	}
	flags.input.register(cmd)
	flags.output.register(cmd, "results/NAME")
	flags.work.register(cmd)
	return cmd
}

func (f runFlags) run(cmd *cobra.Command, name string) error {
	s, err := f.input.load(name)
	if err != nil {
		return err
	}
	folder, err := f.output.folder(results.DefaultFolder(s.Name), append(report.FileNames(), results.FileName)...)
	if err != nil {
		return err
	}
	var r *results.Results
	if err := f.work.do(cmd, report.Count(len(s.Strategies)*s.Runs, "run", "runs"), func(options study.Options) (err error) {
		options.FiguresOnly = f.output.noReport && !f.output.json
		r, err = f.input.simulate(cmd.Context(), name, s, options)
		return err
	}); err != nil {
		return err
	}
	if err := f.output.deliver(cmd, r, folder, true); err != nil {
		return err
	}
	if failed := r.Failed(); len(failed) > 0 {
		return exitError{fmt.Errorf("%s failed, first %#q", report.Count(len(failed), "expectation", "expectations"), failed[0].That), exitFinding}
	}
	return nil
}

func (in input) simulate(ctx context.Context, name string, s *scenario.Scenario, options study.Options) (*results.Results, error) {
	r, err := study.Run(ctx, s, sim.Run, options)
	if err == nil {
		r.Command = in.commandLine("run", name)
	}
	return r, err
}

// Simulate is `run` without its output.
func Simulate(ctx context.Context, name string, sets []string) (*results.Results, error) {
	in := input{sets: sets}
	s, err := in.load(name)
	if err != nil {
		return nil, err
	}
	return in.simulate(ctx, name, s, study.Options{})
}
