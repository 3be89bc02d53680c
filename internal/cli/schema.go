package cli

import (
	"github.com/spf13/cobra"

	"github.com/cachedrill/cachedrill/internal/scenario"
)

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of scenario files, for an editor",
		Example: `  cachedrill schema > cachedrill.schema.json
  # and as a scenario's first line:  # yaml-language-server: $schema=cachedrill.schema.json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return showJSON(cmd, scenario.Schema()) },
	}
}
