package cli

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/study"
	"github.com/cachedrill/cachedrill/report"
	"github.com/cachedrill/cachedrill/sim"
)

// A shard's folder holds its label and its runs. Only the build that wrote them reads them.
const (
	shardLabelFile = "shard.json"
	shardRunsFile  = "runs.gob"
)

type shardLabel struct {
	Index   int        `json:"shard"`
	Of      int        `json:"of"`
	Study   string     `json:"study"`
	Program string     `json:"program"`
	Input   studyInput `json:"order"`
}

func parseShard(text string) (study.Shard, error) {
	first, second, _ := strings.Cut(text, "/")
	index, badIndex := strconv.Atoi(first)
	of, badCount := strconv.Atoi(second)
	if badIndex != nil || badCount != nil || index < 1 || index > of || of > study.MaxRuns {
		return study.Shard{}, badInput(fmt.Errorf("--shard: expected I/N with I from 1 to N, such as 3/8; got %q", text))
	}
	return study.Shard{Index: index, Of: of}, nil
}

func (f studyFlags) runShard(cmd *cobra.Command, o studyInput, plan *study.Plan) error {
	shard, err := parseShard(f.shard)
	if err != nil {
		return err
	}
	if f.output.json || f.output.noReport {
		return badInput(errors.New("a shard only saves its runs, so it takes neither --json nor --no-report; give those to `cachedrill report`"))
	}
	// No shard sees enough to tell whether more seeds are needed. The setting goes into the saved
	// command, so that it gives the same results on one machine.
	if s := plan.Scenario; s.AddsSeeds {
		fmt.Fprintf(cmd.ErrOrStderr(), "Shards take a fixed number of seeds, here %d. For more, use --set runs=N.\n", s.Runs)
		o.Sets = append(slices.Clone(o.Sets), fmt.Sprint("runs=", s.Runs))
		if plan, err = o.plan(); err != nil {
			return err
		}
	}
	usual := filepath.Join(string(results.DefaultFolder(plan.Scenario.Name)), fmt.Sprintf("shard-%d-of-%d", shard.Index, shard.Of))
	folder, err := f.output.folder(results.Folder(usual), shardLabelFile, shardRunsFile)
	if err != nil {
		return err
	}
	journal, err := journalIn(folder)
	if err != nil {
		return err
	}
	label := shardLabel{Index: shard.Index, Of: shard.Of, Study: plan.ID(), Program: journal.Program, Input: o}
	count := report.Count(plan.Count(shard), "run", "runs")
	files := results.Files{}
	if files[shardLabelFile], err = results.Marshal(label); err != nil {
		return err
	}
	// A scheduler that starts every shard again must not make a finished one redo its runs.
	earlier, _ := os.ReadFile(filepath.Join(string(folder), shardLabelFile))
	if _, err := loadShardRuns(string(folder), label); err != nil || !bytes.Equal(earlier, files[shardLabelFile]) {
		if err := f.work.do(cmd, count, func(options study.Options) error {
			runs, err := plan.Perform(cmd.Context(), shard, journal, sim.Run, options)
			if err != nil {
				return resumable(err, journal)
			}
			var saved bytes.Buffer
			err = gob.NewEncoder(&saved).Encode(shardRuns{label.stamp(), runs})
			files[shardRunsFile] = saved.Bytes()
			return errors.Join(err, folder.Replace(files))
		}); err != nil {
			return err
		}
	}
	fmt.Fprintf(cmd.OutOrStdout(), "Shard %d of %d: %s in %s\n", shard.Index, shard.Of, count, folder)
	return journal.Discard()
}

// shardRuns repeats its label, so that the files of two shards cannot be mixed up.
type shardRuns struct {
	Stamp string
	Runs  study.Runs
}

func (l shardLabel) stamp() string { return fmt.Sprint(l.Index, l.Of, l.Study, " ", l.Program) }

func loadShardRuns(folder string, label shardLabel) (study.Runs, error) {
	var saved shardRuns
	content, err := os.ReadFile(filepath.Join(folder, shardRunsFile))
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(content)).Decode(&saved)
	}
	if err == nil && saved.Stamp != label.stamp() {
		err = errors.New("they belong to another shard")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: its runs cannot be read, so run that shard again: %w", folder, err)
	}
	return saved.Runs, nil
}
