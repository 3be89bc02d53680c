package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/cachedrill/cachedrill/internal/replay"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/study"
	"github.com/cachedrill/cachedrill/units"
)

type replayFlags struct {
	trace                         recorded
	output                        output
	work                          work
	policies, capacities, targets []string
	sample                        string
	curve                         bool
}

func replayCommand() *cobra.Command {
	var f replayFlags
	cmd := &cobra.Command{
		Use:   "replay TRACE",
		Short: "Find the miss ratios of eviction policies on a recorded trace",
		Long:  "Find the miss ratios of eviction policies on a recorded trace.\nTRACE is a file, plain or packed with gzip, zstd or xz, or - for standard input.",
		Example: `  cachedrill replay trace.csv.zst --policy lru,s3fifo,belady --capacity 10k,1GiB,5%
  cachedrill replay monitor.txt --curve --hit-ratio 95%`,
		Args: needs("a trace, or - for standard input", 1),
		RunE: func(cmd *cobra.Command, args []string) error { return blameTrace(cmd, f.run(cmd, args[0])) },
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&f.policies, "policy", []string{"lru"}, "the `NAMES` of eviction policies, or belady")
	flags.StringSliceVar(&f.capacities, "capacity", nil, "`SIZES` in entries (10k), bytes (1GiB) or a share of the distinct keys (default 1%,10%,50%)")
	flags.BoolVar(&f.curve, "curve", false, "draw miss-ratio curves, and say how large an LRU cache must be")
	flags.StringSliceVar(&f.targets, "hit-ratio", []string{"90%", "95%", "99%"}, "the hit `RATIOS` to size a cache for; implies --curve")
	flags.StringVar(&f.sample, "sample", "100%", "estimate from this `SHARE` of the keys")
	f.trace.register(cmd)
	f.output.register(cmd, "results/replay-NAME")
	f.work.register(cmd)
	return cmd
}

// parseList reads a flag's items, each once.
func parseList[T comparable](flag string, texts []string, parse func(string) (T, error)) (items []T, err error) {
	if texts != nil && len(texts) == 0 {
		return nil, fmt.Errorf("--%s is empty", flag)
	}
	for _, text := range texts {
		item, err := parse(text)
		if err != nil {
			return nil, fmt.Errorf("--%s: %w", flag, err)
		}
		if !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	return items, nil
}

func parseShare(text string) (units.Ratio, error) {
	share, err := units.ParseRatio(text)
	if err == nil && share <= 0 {
		err = errors.New("it must be above 0")
	}
	return share, err
}

func (f *replayFlags) options(cmd *cobra.Command) (replay.Options, error) {
	policies, policyErr := parseList("policy", f.policies, replay.ParsePolicy)
	capacities, capacityErr := parseList("capacity", f.capacities, replay.ParseCapacity)
	targets, targetErr := parseList("hit-ratio", f.targets, parseShare)
	sample, sampleErr := parseList("sample", []string{f.sample}, parseShare)
	if err := errors.Join(policyErr, capacityErr, targetErr, sampleErr); err != nil {
		return replay.Options{}, badInput(err)
	}
	return replay.Options{Policies: policies, Capacities: capacities, Targets: targets, Sample: sample[0], Curve: f.curve || cmd.Flags().Changed("hit-ratio")}, nil
}

func (f *replayFlags) run(cmd *cobra.Command, path string) error {
	options, err := f.options(cmd)
	if err != nil {
		return err
	}
	var r *results.Replay
	folder, err := f.output.reportFolder("replay-"+traceName(path), r)
	if err != nil {
		return err
	}
	if err := f.work.do(cmd, "reading", func(work study.Options) error {
		f.trace.Progress, options.Jobs = work.Progress, work.Jobs
		reader, err := f.trace.open(cmd, path, f.trace.Options)
		if err != nil {
			return err
		}
		defer reader.Close()
		r, err = replay.Run(cmd.Context(), reader, options)
		return err
	}); err != nil {
		return err
	}
	return f.output.deliver(cmd, r, folder)
}
