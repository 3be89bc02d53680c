package cli

import (
	"math"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/report"
)

func reportCommand() *cobra.Command {
	var out output
	var w work
	cmd := &cobra.Command{
		Use:   "report DIR...",
		Short: "Draw the reports again from saved results, or merge the shards of a study",
		Example: `  cachedrill report results/tour
  cachedrill report results/shop/shard-*`,
		Args: needs("a folder with a results.json, or the folders of shards", math.MaxInt),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 1 || isShard(args[0]) {
				return merge(cmd, args, out, w)
			}
			r, err := results.Load(args[0])
			if err != nil {
				return badInput(err)
			}
			home := args[0]
			if info, err := os.Stat(home); err == nil && !info.IsDir() {
				home = filepath.Dir(home)
			}
			folder, err := out.folder(results.Folder(home), report.FileNames()...)
			if err != nil {
				return err
			}
			return out.deliver(cmd, r, folder, !sameFolder(home, string(folder)))
		},
	}
	out.register(cmd, "DIR itself, or results/NAME for shards")
	w.register(cmd)
	return cmd
}

func sameFolder(a, b string) bool {
	first, _ := os.Stat(a) // a missing folder is the same as no other
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}
