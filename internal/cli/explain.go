package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cachedrill/cachedrill/internal/explain"
	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/spell"
	"github.com/cachedrill/cachedrill/internal/study"
	"github.com/cachedrill/cachedrill/report"
	"github.com/cachedrill/cachedrill/sim"
)

// storyFormat holds the flags of the commands that tell stories.
type storyFormat struct{ json, mermaid bool }

func (f *storyFormat) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.json, "json", false, "print the results as JSON, and nothing else")
	cmd.Flags().BoolVar(&f.mermaid, "mermaid", false, "print the steps as a Mermaid sequence diagram, and nothing else")
}

func (f storyFormat) check() error {
	if f.json && f.mermaid {
		return errors.New("give --json or --mermaid, not both")
	}
	return nil
}

// explainTrials bounds the runs that check changes. It is enough to try all that are known for a few causes.
const explainTrials = 30

type explainFlags struct {
	input  input
	work   work
	format storyFormat
	what   string
}

// explained is the output of explain. Without an incident it has no story.
type explained struct {
	Strategy string  `json:"strategy"`
	Seed     *uint64 `json:"seed,omitempty"`
	*results.Story
	Advice []results.Advice `json:"advice,omitempty"`
}

func explainCommand() *cobra.Command {
	var flags explainFlags
	cmd := &cobra.Command{
		Use:   "explain SCENARIO --only NAME",
		Short: "Tell, step by step, how a strategy's worst stale read came about, and what to do",
		Example: `  cachedrill explain tour --only cache-aside
  cachedrill explain shop.yaml --only guarded --what window --mermaid`,
		Args: needs("a scenario, such as tour", 1),
		RunE: func(cmd *cobra.Command, args []string) error { return flags.run(cmd, args[0]) },
	}
	flags.input.register(cmd)
	flags.work.register(cmd)
	flags.format.register(cmd)
	cmd.Flags().StringVar(&flags.what, "what", "", "the `KIND` of incident: read, lost-write or window (default: the first of these that happened)")
	return cmd
}

func (f explainFlags) subjects() ([]study.Subject, error) {
	if f.what == "" {
		return study.Subjects, nil
	}
	names := spell.Names(study.Subjects, func(s study.Subject) string { return string(s) })
	i := slices.IndexFunc(names, func(name string) bool {
		return spell.Same(name, f.what) || spell.Same("stale-"+name, f.what) || spell.Same(name, f.what+"-write")
	})
	if i < 0 {
		return nil, errors.New("--what: " + spell.Unknown("kind of incident", f.what, names))
	}
	return study.Subjects[i : i+1], nil
}

func (f explainFlags) run(cmd *cobra.Command, name string) error {
	subjects, err := f.subjects()
	if err = errors.Join(err, f.format.check()); err != nil {
		return badInput(err)
	}
	s, err := f.input.load(name)
	if err != nil {
		return err
	}
	if len(s.Strategies) > 1 {
		return badInput(errors.New("explain takes one strategy; choose with --only from: " + strings.Join(s.StrategyNames(), ", ")))
	}
	var runs []*measure.Result
	told := explained{Strategy: s.Strategies[0].Name}
	if err := f.work.do(cmd, runsToCome(s, s.Runs), func(options study.Options) (err error) {
		if s, runs, err = study.Sample(cmd.Context(), s, sim.Run, options); err != nil {
			return err
		}
		var seed uint64
		if told.Story, seed, err = study.Explain(cmd.Context(), s, 0, runs, subjects, sim.Run); told.Story != nil {
			told.Seed = &seed
		}
		if err != nil || f.format.mermaid {
			return err
		}
		r := study.Summarise(s, runs)
		r.Strategies[0].Explanation = &results.Explanation{Read: told.Story}
		err = study.Advise(cmd.Context(), s, runs, r, explainTrials, sim.Run, study.Options{Jobs: options.Jobs})
		told.Advice = r.Strategies[0].Advice
		return err
	}); err != nil {
		return err
	}
	switch out := cmd.OutOrStdout(); {
	case f.format.json:
		return showJSON(cmd, told)
	case told.Story == nil && f.format.mermaid:
		_, err = fmt.Fprintln(cmd.ErrOrStderr(), nothingSeen(runs, subjects))
	case told.Story == nil:
		_, err = fmt.Fprintln(out, nothingSeen(runs, subjects))
	case f.format.mermaid:
		_, err = fmt.Fprint(out, explain.Mermaid(told.Story))
	default:
		err = show(cmd, report.PageOf(report.Text(fmt.Sprintf("%s, seed %d. %s.", told.Strategy, *told.Seed, told.Title))))
		fmt.Fprint(out, "\n", explain.Text(told.Story))
		if len(told.Steps) > 0 && *told.Steps[0].At < 0 {
			fmt.Fprintln(out, "Times below 0 are before the measured time.")
		}
	}
	if err == nil && told.Advice != nil {
		fmt.Fprintln(cmd.OutOrStdout())
		err = show(cmd, report.PageOf(report.Heading("What to do"), report.Advice(told.Advice)))
	}
	return err
}

func nothingSeen(runs []*measure.Result, subjects []study.Subject) string {
	var reads, writes float64
	for _, run := range runs {
		reads, writes = reads+run.Scopes[0].Values["reads"], writes+run.Scopes[0].Values["writes"]
	}
	kinds := map[study.Subject]string{study.StaleRead: "0 stale reads", study.LostWrite: "0 lost writes", study.StaleWindow: "0 stale windows"}
	none := spell.Names(subjects, func(s study.Subject) string { return kinds[s] })
	return fmt.Sprintf("Nothing to explain: %s in %.0f reads and %.0f writes.\n`cachedrill verify` tells whether it can happen at all.",
		strings.Join(none, ", "), reads, writes)
}
