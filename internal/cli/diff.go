package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/cachedrill/cachedrill/internal/diff"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/report"
)

func diffCommand() *cobra.Command {
	var asJSON, asMarkdown bool
	var tolerated []string
	cmd := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Show what changed between two saved results, and fail on a regression",
		Example: `  cachedrill run shop.yaml --out results/old
  cachedrill run shop.yaml --set defaults.ttl=30s --out results/new
  cachedrill diff results/old results/new
  cachedrill diff results/old results/new --markdown --tolerance all=5%`,
		Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if asJSON && asMarkdown {
				return badInput(errors.New("give --json or --markdown, not both"))
			}
			tolerances, err := diff.ParseTolerances(tolerated)
			if err != nil {
				return badInput(fmt.Errorf("--tolerance: %w", err))
			}
			before, badOld := results.LoadRun(args[0])
			after, badNew := results.LoadRun(args[1])
			if err := errors.Join(badOld, badNew); err != nil {
				return badInput(err)
			}
			d, err := diff.Compare(before, after)
			if err != nil {
				return badInput(err)
			}
			switch tolerances.Apply(d); {
			case asMarkdown:
				_, err = cmd.OutOrStdout().Write(report.DiffMarkdown(d))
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
	cmd.Flags().BoolVar(&asMarkdown, "markdown", false, "print at most 40 lines of Markdown, for a pull request")
	cmd.Flags().StringArrayVar(&tolerated, "tolerance", nil, "let a metric, or all, get worse by a share of its old value, as `METRIC=5%`; may be repeated")
	return cmd
}
