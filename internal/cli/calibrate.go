package cli

import (
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/cachedrill/cachedrill/internal/live"
	"github.com/cachedrill/cachedrill/units"
)

func calibrateCommand() *cobra.Command {
	var servers servers
	var size string
	var trial live.Trial
	cmd := &cobra.Command{
		Use:   "calibrate",
		Short: "Measure real stores, and print the cache and db blocks of a scenario",
		Long: "Measure real stores, and print the cache and db blocks of a scenario.\n" +
			"Run it where your service runs. It keeps each server fully busy for about ten seconds.",
		Example: "  cachedrill calibrate --redis redis://localhost:6379 --db postgres://app@localhost/shop",
		Args:    withoutURLs(cobra.NoArgs),
		RunE: func(cmd *cobra.Command, _ []string) error {
			stores, err := servers.stores(cmd)
			if err != nil {
				return err
			}
			if trial.ValueSize, err = units.ParseBytes(size); err != nil {
				return badInput(fmt.Errorf("--value-size: %w", err))
			}
			if err := trial.Check(); err != nil {
				return badInput(err)
			}
			blocks, err := stores.Calibrate(cmd.Context(), trial)
			if err == nil {
				_, err = io.WriteString(cmd.OutOrStdout(), blocks)
			}
			return err
		},
	}
	servers.register(cmd)
	cmd.Flags().StringVar(&size, "value-size", "1KiB", "measure with values of this `SIZE`")
	cmd.Flags().DurationVar(&trial.Step, "step", 1500*time.Millisecond, "take each measurement for this `TIME`")
	cmd.Flags().IntVar(&trial.Connections, "connections", 64, "open at most `N` connections to the database")
	return cmd
}
