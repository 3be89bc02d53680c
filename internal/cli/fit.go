package cli

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/cachedrill/cachedrill/internal/fit"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/study"
	"github.com/cachedrill/cachedrill/workload/trace"
)

const fittedName = "scenario.yaml"

type fitFlags struct {
	trace  recorded
	output output
}

func fitCommand() *cobra.Command {
	var f fitFlags
	cmd := &cobra.Command{
		Use:   "fit TRACE",
		Short: "Describe a recorded trace, and write a scenario that behaves like it",
		Long:  "Describe a recorded trace, and write a scenario that behaves like it.\nTRACE is a file, plain or packed with gzip, zstd or xz, or - for standard input.",
		Example: `  timeout 60 redis-cli monitor > shop.txt
  cachedrill fit shop.txt
  cachedrill run results/fit-shop/scenario.yaml`,
		Args: needs("a trace, or - for standard input", 1),
		RunE: func(cmd *cobra.Command, args []string) error { return blameTrace(cmd, f.run(cmd, args[0])) },
	}
	f.trace.register(cmd)
	f.output.register(cmd, "results/fit-NAME")
	return cmd
}

func (f *fitFlags) run(cmd *cobra.Command, path string) error {
	var r *results.Fit
	folder, err := f.output.reportFolder("fit-"+traceName(path), r, fittedName)
	if err != nil {
		return err
	}
	if err := (work{}).do(cmd, "reading", func(work study.Options) (err error) {
		f.trace.Progress = work.Progress
		r, err = fit.Run(cmd.Context(), func(o trace.Options) (*trace.Reader, error) { return f.trace.open(cmd, path, o) }, f.trace.Options)
		return err
	}); err != nil {
		return err
	}
	r.Stream = f.stream(path, r)
	err = f.output.deliver(cmd, r, folder)
	if err == nil && folder != "" && !f.output.json {
		fmt.Fprintf(cmd.OutOrStdout(), "Scenario: %s\n", filepath.Join(string(folder), fittedName))
	}
	return err
}

// stream returns the line of a scenario that plays the trace as it was read here.
func (f *fitFlags) stream(path string, r *results.Fit) string {
	if path == standardInput {
		path = "FILE"
	}
	settings, rate := fmt.Sprintf("file: %q", path), ""
	for _, flag := range []struct{ name, value string }{
		{"format", f.trace.Format}, {"key", f.trace.Key}, {"time", f.trace.Time}, {"size", f.trace.Size}, {"op", f.trace.Op}, {"first", f.trace.first},
	} {
		if flag.value != "" {
			settings += fmt.Sprintf(", %s: %q", flag.name, flag.value)
		}
	}
	if r.Duration.IsNull() {
		rate = ", rate: 5k/s"
	}
	return "workload: {trace: {" + settings + "}" + rate + "}"
}
