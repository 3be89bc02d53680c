package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/study"
	"github.com/cachedrill/cachedrill/report"
	"github.com/cachedrill/cachedrill/sim"
)

func isShard(folder string) bool {
	_, err := os.Stat(filepath.Join(folder, shardLabelFile))
	return err == nil
}

// loadShards returns the study that the folders share and all its runs.
func loadShards(folders []string) (first shardLabel, all study.Runs, err error) {
	program, err := programID()
	if err != nil {
		return first, nil, err
	}
	all = study.Runs{}
	folderOf := map[int]string{}
	for i, folder := range folders {
		var label shardLabel
		content, err := os.ReadFile(filepath.Join(folder, shardLabelFile))
		if err != nil || json.Unmarshal(content, &label) != nil || label.Index < 1 || label.Index > label.Of || label.Of > study.MaxRuns {
			return first, nil, fmt.Errorf("%s is not a finished shard: it has no valid %s", folder, shardLabelFile)
		}
		if i == 0 {
			first = label
		}
		switch {
		case label.Program != program:
			return first, nil, fmt.Errorf("%s was run by another build of cachedrill; run and merge all shards with one binary", folder)
		case label.Study != first.Study || label.Input.commandLine() != first.Input.commandLine():
			return first, nil, fmt.Errorf("%s is a shard of another study than %s: the scenario or the flags differ", folder, folders[0])
		case label.Of != first.Of:
			return first, nil, fmt.Errorf("%s is one of %d shards, and %s one of %d", folder, label.Of, folders[0], first.Of)
		case folderOf[label.Index] != "":
			return first, nil, fmt.Errorf("shard %d/%d is given twice: %s and %s", label.Index, label.Of, folderOf[label.Index], folder)
		}
		runs, err := loadShardRuns(folder, label)
		if err != nil {
			return first, nil, err
		}
		folderOf[label.Index] = folder
		maps.Copy(all, runs)
	}
	var missing []string
	for index := 1; index <= first.Of; index++ {
		if folderOf[index] == "" {
			missing = append(missing, fmt.Sprintf("%d/%d", index, first.Of))
		}
	}
	if missing != nil {
		err = fmt.Errorf("%s missing: %.500s", report.Count(len(missing), "shard is", "shards are"), strings.Join(missing, ", "))
	}
	return first, all, err
}

// merge joins the runs of all shards, and reports on the whole study.
func merge(cmd *cobra.Command, folders []string, out output, w work) error {
	label, runs, err := loadShards(folders)
	if err != nil {
		return badInput(err)
	}
	plan, err := label.Input.plan()
	if err != nil {
		return err
	}
	if plan.ID() != label.Study {
		return badInput(errors.New("a trace that the scenario reads differs from the one that the shards were run on"))
	}
	var r *results.Results
	folder, err := out.reportFolder(plan.Scenario.Name, r)
	if err != nil {
		return err
	}
	if err := w.do(cmd, "merging", func(options study.Options) (err error) {
		options.FiguresOnly = out.noReport
		r, err = plan.Conclude(cmd.Context(), runs, sim.Run, options)
		return err
	}); err != nil {
		return err
	}
	label.Input.recordIn(r)
	if err := out.deliver(cmd, r, folder); err != nil {
		return err
	}
	return findings(r)
}
