package cli

import (
	"errors"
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
		Example: `  cachedrill run shop.yaml
  cachedrill report results/shop

  cachedrill run shop.yaml --shard 1/2
  cachedrill run shop.yaml --shard 2/2
  cachedrill report results/shop/shard-*`,
		Args: needs("a folder with a results.json, or the folders of shards", math.MaxInt),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 1 || isShard(args[0]) {
				return merge(cmd, args, out, w)
			}
			return redraw(cmd, args[0], out)
		},
	}
	out.register(cmd, "DIR itself, or results/NAME for shards")
	w.register(cmd)
	return cmd
}

func redraw(cmd *cobra.Command, location string, out output) error {
	if cmd.Flags().Changed("jobs") {
		return badInput(errors.New("drawing a report performs no runs, so --jobs would have no effect; it is for merging shards"))
	}
	saved, err := results.Load(location)
	if err != nil {
		return badInput(err)
	}
	home := location
	if info, err := os.Stat(home); err == nil && !info.IsDir() {
		home = filepath.Dir(home)
	}
	folder, err := out.folder(results.Folder(home), report.FileNames(saved)...)
	if err != nil {
		return err
	}
	if sameFolder(home, string(folder)) {
		return out.draw(cmd, saved, folder, nil)
	}
	return out.deliver(cmd, saved, folder)
}

func sameFolder(a, b string) bool {
	first, _ := os.Stat(a) // a missing folder is the same as no other
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}
