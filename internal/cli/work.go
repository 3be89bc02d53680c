package cli

import (
	"fmt"

	"github.com/spf13/cobra"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/cachedrill/cachedrill/internal/study"
)

// work holds the flags of the commands that perform runs.
type work struct{ jobs int }

func (w *work) register(cmd *cobra.Command) {
	cmd.Flags().IntVar(&w.jobs, "jobs", 0, "perform `N` runs at once (default: one for each core)")
}

// do calls perform with the study's options, under a progress bar if standard error is a terminal.
func (w work) do(cmd *cobra.Command, label string, perform func(study.Options) error) error {
	if cmd.Flags().Changed("jobs") && w.jobs < 1 {
		return badInput(fmt.Errorf("--jobs must be at least 1; got %d", w.jobs))
	}
	options := study.Options{Jobs: w.jobs}
	if isTerminal(cmd.ErrOrStderr()) {
		const steps = 10_000
		bars := mpb.New(mpb.WithOutput(cmd.ErrOrStderr()), mpb.WithWidth(40))
		bar := bars.AddBar(steps+1, mpb.PrependDecorators(decor.Name(label+" ")),
			mpb.AppendDecorators(decor.Percentage(), decor.Name(", time left "), decor.AverageETA(decor.ET_STYLE_GO)))
		options.Progress = func(share float64) { bar.SetCurrent(int64(share * steps)) }
		defer bars.Wait()
		defer bar.Abort(true)
	}
	return perform(options)
}
