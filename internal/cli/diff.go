package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/cachedrill/cachedrill/internal/diff"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/report"
)

func diffCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Show what changed between two saved results, and fail on a regression",
		Example: `  cachedrill run shop.yaml --out results/old
  cachedrill run shop.yaml --set defaults.ttl=30s --out results/new
  cachedrill diff results/old results/new`,
		Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			before, badOld := results.LoadRun(args[0])
			after, badNew := results.LoadRun(args[1])
			if err := errors.Join(badOld, badNew); err != nil {
				return badInput(err)
			}
			d, err := diff.Compare(before, after)
			switch {
			case err != nil:
				return badInput(err)
			case asJSON:
				err = showJSON(cmd, d)
			default:
				err = show(cmd, report.Diff(d))
			}
			if err == nil && d.Regression {
				return exitError{errors.New("the new results are worse"), exitFinding}
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the differences as JSON, and nothing else")
	return cmd
}
