package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/internal/study"
	"github.com/cachedrill/cachedrill/report"
	"github.com/cachedrill/cachedrill/sim"
)

// runFlags are those of every command that runs a scenario and reports on it.
type runFlags struct {
	input  input
	output output
	work   work
}

func (f *runFlags) register(cmd *cobra.Command, usualFolder string) {
	f.input.register(cmd)
	f.output.register(cmd, usualFolder)
	f.work.register(cmd)
}

type studyFlags struct {
	runFlags
	vary        []string
	sensitivity bool
	shard       string
	require     []string
}

func runCommand() *cobra.Command {
	var f studyFlags
	cmd := &cobra.Command{
		Use:   "run SCENARIO",
		Short: "Simulate a scenario, print the comparison and write a report",
		Long:  "Simulate a scenario, print the comparison and write a report.\nSCENARIO is a file, or a name from `cachedrill list scenarios`.",
		Example: `  cachedrill run tour
  cachedrill run shop.yaml --set db.connections=32 --only guarded
  cachedrill run shop.yaml --vary cache.capacity=256MiB,1GiB,4GiB`,
		Args: needs("a scenario, such as tour", 1),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	f.register(cmd, "results/NAME")
	cmd.Flags().StringArrayVar(&f.vary, "vary", nil, "sweep a setting, as `PATH=A,B,C`; may be repeated")
	cmd.Flags().BoolVar(&f.sensitivity, "sensitivity", false, "halve and double each setting that was left at its default, and list those that change the verdict")
	cmd.Flags().StringVar(&f.shard, "shard", "", "perform only part `I/N` of the runs, such as 3/8; the report command merges the parts")
	cmd.Flags().StringArrayVar(&f.require, "require", nil, "exit with 3 unless the strategy of this `NAME` meets the slo; may be repeated")
	return cmd
}

func (f studyFlags) run(cmd *cobra.Command, name string) error {
	source, err := f.input.open(name)
	if err != nil {
		return err
	}
	o := source.studyInput()
	o.Vary, o.Sensitivity = f.vary, f.sensitivity
	plan, err := o.plan()
	if err != nil {
		return err
	}
	o.Require, err = required(plan.Scenario, f.require)
	if err != nil {
		return err
	}
	if cmd.Flags().Changed("shard") {
		return f.runShard(cmd, o, plan)
	}
	var r *results.Results
	folder, err := f.output.reportFolder(plan.Scenario.Name, r)
	if err != nil {
		return err
	}
	journal, err := journalIn(folder)
	if err != nil {
		return err
	}
	if err := f.work.do(cmd, runsToCome(plan.Scenario, plan.Count(study.Shard{})), func(options study.Options) (err error) {
		options.FiguresOnly = f.output.noReport
		r, err = plan.Run(cmd.Context(), journal, sim.Run, options)
		return resumable(err, journal)
	}); err != nil {
		return err
	}
	o.recordIn(r)
	if err := f.output.deliver(cmd, r, folder); err != nil {
		return err
	}
	return errors.Join(journal.Discard(), findings(r))
}

// runsToCome labels the progress bar of a scenario that starts with so many runs.
func runsToCome(s *scenario.Scenario, runs int) string {
	if s.AddsSeeds {
		return "at least " + report.Count(runs, "run", "runs")
	}
	return report.Count(runs, "run", "runs")
}

// errResumable marks an interruption after which the same command goes on where it stopped.
var errResumable = errors.New("the same command resumes from the runs that finished")

func resumable(err error, journal study.Journal) error {
	if _, statErr := os.Stat(journal.Folder); errors.Is(err, context.Canceled) && statErr == nil {
		return errors.Join(err, errResumable)
	}
	return err
}

// findings returns why results end their command with exitFinding, or nil.
func findings(r *results.Results) error {
	return errors.Join(failedRequirements(r), failedExpectations(r))
}

func failedExpectations(r *results.Results) error {
	if failed := r.Failed(); len(failed) > 0 {
		err := fmt.Errorf("%s failed, first %#q", report.Count(len(failed), "expectation", "expectations"), failed[0].That)
		if failed[0].Standing() == results.TooClose {
			err = fmt.Errorf("%w, which is too close to call", err)
		}
		return exitError{err, exitFinding}
	}
	return nil
}

// Simulate is `run` without its output.
func Simulate(ctx context.Context, name string, sets []string) (*results.Results, error) {
	source, err := input{sets: sets}.open(name)
	if err != nil {
		return nil, err
	}
	plan, err := source.studyInput().plan()
	if err != nil {
		return nil, err
	}
	r, err := plan.Run(ctx, study.Journal{}, sim.Run, study.Options{})
	if err != nil {
		return nil, err
	}
	source.studyInput().recordIn(r)
	return r, nil
}
