package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/search"
	"github.com/cachedrill/cachedrill/internal/study"
	"github.com/cachedrill/cachedrill/sim"
)

func limitCommand() *cobra.Command {
	var flags runFlags
	var vary []string
	cmd := &cobra.Command{
		Use:   "limit SCENARIO --vary PATH=LOW..HIGH",
		Short: "Find the value at which each strategy stops meeting the slo",
		Example: `  cachedrill limit tour --vary workload.scraper.rate=100/s..20k/s
  cachedrill limit shop.yaml --vary cache.capacity=64MiB..8GiB --only guarded`,
		Args: needs("a scenario", 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(vary) != 1 {
				return badInput(errors.New("limit searches one value; give --vary PATH=LOW..HIGH once"))
			}
			return flags.limit(cmd, args[0], vary[0])
		},
	}
	flags.register(cmd, "results/limit-NAME")
	cmd.Flags().StringArrayVar(&vary, "vary", nil, "the setting to search, as `PATH=LOW..HIGH`")
	return cmd
}

func (f runFlags) limit(cmd *cobra.Command, name, vary string) error {
	source, err := f.input.open(name)
	if err != nil {
		return err
	}
	span, err := search.NewRange(source.parse, vary)
	if err != nil {
		return badInput(err)
	}
	var found *results.Limits
	folder, err := f.output.reportFolder("limit-"+span.Scenario.Name, found)
	if err != nil {
		return err
	}
	if err := f.work.do(cmd, "searching", func(options study.Options) (err error) {
		found, err = search.Limits(cmd.Context(), span, sim.Run, options)
		return err
	}); err != nil {
		return err
	}
	found.Origin = origin(name, source.text)
	found.Command = f.input.commandLine("limit", name) + " --vary " + quote(vary)
	return f.output.deliver(cmd, found, folder)
}
