package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/cachedrill/cachedrill/internal/fit"
	"github.com/cachedrill/cachedrill/internal/live"
	"github.com/cachedrill/cachedrill/internal/production"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/study"
	"github.com/cachedrill/cachedrill/units"
	"github.com/cachedrill/cachedrill/workload/trace"
)

const fittedName = "scenario.yaml"

type fitFlags struct {
	trace       recorded
	output      output
	redis, span string
	rows, ttls  []string

	tracePath string
	files     production.Files
}

func fitCommand() *cobra.Command {
	var f fitFlags
	cmd := &cobra.Command{
		Use:   "fit FILE...",
		Short: "Write today's service as a scenario, from a trace, INFO or a database's statistics",
		Long: "Write today's service as a scenario, from any mix of these files:\n" +
			"  a trace or a capture, plain or packed with gzip, zstd or xz\n" +
			"  one or two snapshots of Redis's INFO or Memcached's stats\n" +
			"  a CSV export of pg_stat_statements or MySQL's digest summary\n" +
			"- is standard input.",
		Example: `  redis-cli info > before.txt; sleep 60; redis-cli info > after.txt
  timeout 10 redis-cli monitor > shop.txt
  cachedrill fit shop.txt before.txt after.txt statements.csv
  cachedrill run results/fit-shop/scenario.yaml --set load=3
  cachedrill fit --redis redis://localhost:6379`,
		Args: func(cmd *cobra.Command, args []string) error {
			switch {
			case strings.Contains(strings.Join(args, " "), "://"):
				return errors.New("a server's URL goes after --redis")
			case len(args) == 0 && !cmd.Flags().Changed("redis"):
				return needs("a trace, a snapshot or an export of statements, or --redis URL", 1)(cmd, args)
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error { return blameTrace(cmd, f.run(cmd, args)) },
	}
	f.trace.register(cmd)
	f.output.register(cmd, "results/fit-NAME")
	flags := cmd.Flags()
	flags.StringVar(&f.redis, "redis", "", "sample the Redis, Valkey or cluster at `URL`, using only read-only commands")
	flags.StringVar(&f.span, "for", "30s", "the `TIME` between the two snapshots of --redis")
	flags.StringArrayVar(&f.rows, "rows", nil, "the number of rows in a kind of data, as `NAME=N`; may be repeated")
	flags.StringArrayVar(&f.ttls, "ttl", nil, "the TTL of a kind of data, as `NAME=TIME`; may be repeated")
	return cmd
}

func (f *fitFlags) run(cmd *cobra.Command, paths []string) error {
	given, err := f.given()
	for i := 0; i < len(paths) && err == nil; i++ {
		err = f.take(cmd, paths[i])
	}
	if err = cmp.Or(err, f.checkFlags(cmd)); err != nil {
		return cmp.Or(cmd.Context().Err(), badInput(err))
	}
	name := "redis"
	if len(paths) > 0 {
		name = traceName(cmp.Or(f.tracePath, paths[0]))
	}
	var r *results.Fit
	folder, err := f.output.reportFolder("fit-"+name, r, fittedName)
	if err == nil && cmd.Flags().Changed("redis") {
		err = f.inspect(cmd)
	}
	if err != nil {
		return err
	}
	err = (work{}).do(cmd, "fitting", func(work study.Options) (err error) {
		in := fit.Input{Files: f.files, Given: given, Options: f.trace.Options}
		if in.Options.Progress = work.Progress; f.tracePath != "" {
			in.Open = func(o trace.Options) (*trace.Reader, error) { return f.trace.open(cmd, f.tracePath, o) }
		}
		r, err = fit.Run(cmd.Context(), in)
		return err
	})
	if _, bad := errors.AsType[fit.InputError](err); bad {
		return badInput(err)
	} else if err != nil {
		return err
	}
	if r.HasTrace() {
		r.Stream = f.stream(f.tracePath, r)
	}
	err = f.output.deliver(cmd, r, folder)
	if err == nil && folder != "" && !f.output.json {
		fmt.Fprintf(cmd.OutOrStdout(), "Scenario: %s\n", filepath.Join(string(folder), fittedName))
	}
	return err
}

// take reads a snapshot or an export of statements. Any other file is taken for the trace, which is read later.
func (f *fitFlags) take(cmd *cobra.Command, path string) error {
	var source io.Reader
	name, rewinds := path, false
	if path == standardInput {
		source, name = interruptible(cmd), "standard input"
	} else {
		file, err := os.Open(path)
		if err != nil {
			return trace.Error{Name: path, Err: errors.Unwrap(err)}
		}
		info, err := file.Stat()
		if source, rewinds = file, err == nil && info.Mode().IsRegular(); rewinds {
			defer file.Close()
		}
	}
	head, err := io.ReadAll(io.LimitReader(source, production.HeadSize))
	source = io.MultiReader(bytes.NewReader(head), source)
	switch {
	case err != nil:
		return err
	case production.Recognises(head):
		content, err := io.ReadAll(io.LimitReader(source, production.MaxFileSize+1))
		if err != nil {
			return err
		}
		return f.files.Add(name, content)
	case f.tracePath != "":
		return fmt.Errorf("fit takes one trace, and neither %s nor %s is Redis's INFO, Memcached's stats, or an export with the columns query and calls or DIGEST_TEXT and COUNT_STAR", f.tracePath, path)
	case !rewinds:
		f.trace.begun = source
	}
	f.tracePath = path
	return nil
}

func (f *fitFlags) checkFlags(cmd *cobra.Command) error {
	changed := cmd.Flags().Changed
	for _, flag := range []string{"format", "key", "time", "size", "op", "first"} {
		if changed(flag) && f.tracePath == "" {
			return fmt.Errorf("--%s would have no effect: none of the files is a trace", flag)
		}
	}
	switch {
	case changed("for") && !changed("redis"):
		return errors.New("--for would have no effect without --redis")
	case changed("redis") && f.files.Snapshots != nil:
		return errors.New("--redis takes its own snapshots, so leave out " + f.files.Snapshots[0].File)
	}
	return nil
}

func (f *fitFlags) inspect(cmd *cobra.Command) error {
	var stores live.Stores
	if err := stores.UseRedis(f.redis); err != nil {
		return badInput(fmt.Errorf("--redis: %w", err))
	}
	span, err := units.ParseDuration(f.span)
	if err != nil || span < 2*time.Second || span > 24*time.Hour {
		return badInput(fmt.Errorf("--for: expected a time from 2s to 1d; got %q", f.span))
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "Watching the server for %s.\n", units.FormatDuration(span))
	found, err := stores.Inspect(cmd.Context(), span)
	f.files.Snapshots, f.files.Sample = found.Snapshots, found.Sample
	return err
}

func (f *fitFlags) given() (given fit.Given, err error) {
	read := func(flag, example string, texts []string, parse func(string) (float64, error)) map[string]float64 {
		values := map[string]float64{}
		for _, text := range texts {
			at := strings.LastIndex(text, "=")
			name := text[:max(at, 0)]
			value, bad := parse(text[at+1:])
			if _, twice := values[name]; bad != nil || !(value > 0) || twice {
				err = fmt.Errorf("%s: expected NAME=VALUE, such as %s, once for each name; got %q", flag, example, text)
			}
			values[name] = value
		}
		return values
	}
	given.Rows = read("--rows", "product=2M", f.rows, func(text string) (float64, error) {
		count, err := units.ParseCount(text)
		if count > 1e12 {
			return 0, err
		}
		return float64(count), err
	})
	given.TTLs = read("--ttl", "product=10m", f.ttls, func(text string) (float64, error) {
		if strings.EqualFold(text, "never") {
			return math.Inf(1), nil
		}
		ttl, err := units.ParseDuration(text)
		return ttl.Seconds(), err
	})
	return given, err
}

// stream returns the line of a scenario that plays the trace as it was read here.
func (f *fitFlags) stream(path string, r *results.Fit) string {
	if path == standardInput {
		path = "FILE"
	}
	settings, rate := fmt.Sprintf("file: %q", path), ""
	for _, flag := range []struct{ name, value string }{
		{"format", f.trace.Format}, {"key", f.trace.Key}, {"time", f.trace.Time}, {"size", f.trace.Size}, {"op", f.trace.Op}, {"first", f.trace.first},
	} {
		if flag.value != "" {
			settings += fmt.Sprintf(", %s: %q", flag.name, flag.value)
		}
	}
	if r.Duration.IsNull() {
		rate = ", rate: 5k/s"
	}
	return "workload: {trace: {" + settings + "}" + rate + "}"
}
