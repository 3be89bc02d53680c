package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cachedrill/cachedrill/internal/live"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/study"
	"github.com/cachedrill/cachedrill/report"
	"github.com/cachedrill/cachedrill/units"
)

// servers holds the flags of the commands that use real stores.
type servers struct{ redis, db, query string }

func (s *servers) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&s.redis, "redis", "", "use the Redis, Valkey or cluster at `URL` (default: an embedded one)")
	cmd.Flags().StringVar(&s.db, "db", "", "use the PostgreSQL, MySQL or MariaDB at `URL` (default: an embedded SQLite)")
	cmd.Flags().StringVar(&s.query, "query", "", "run this `SELECT` of your own with every read, so that reads cost the database what yours do")
}

// stores refuses an empty URL too: it is a variable that was not set.
func (s servers) stores(cmd *cobra.Command) (stores live.Stores, err error) {
	if cmd.Flags().Changed("redis") {
		if err := stores.UseRedis(s.redis); err != nil {
			return stores, badInput(fmt.Errorf("--redis: %w", err))
		}
	}
	if cmd.Flags().Changed("db") {
		if err := stores.UseDB(s.db); err != nil {
			return stores, badInput(fmt.Errorf("--db: %w", err))
		}
	}
	if cmd.Flags().Changed("query") {
		if err := stores.UseQuery(s.query); err != nil {
			return stores, badInput(fmt.Errorf("--query: %w", err))
		}
	}
	return stores, nil
}

// withoutURLs keeps a misplaced URL, and so its password, out of the other checks' messages.
func withoutURLs(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if strings.Contains(strings.Join(args, " "), "://") {
			return errors.New("a server's URL goes after --redis or --db")
		}
		return check(cmd, args)
	}
}

type liveFlags struct {
	input   input
	output  output
	servers servers
	clean   bool
}

func liveCommand() *cobra.Command {
	var f liveFlags
	cmd := &cobra.Command{
		Use:   "live SCENARIO",
		Short: "Run a scenario on a real cache and database, and compare it with the simulation",
		Long: "Run a scenario on a real cache and database, and compare it with the simulation.\n" +
			"It uses only keys under cachedrill:ID: and a table cachedrill_ID, and removes them at the end.",
		Example: `  cachedrill live shop.yaml --set duration=20s --set faults.0.at=10s --set runs=1
  cachedrill live shop.yaml --redis redis://localhost:6379 --db postgres://app@localhost/shop
  cachedrill live --clean --redis redis://localhost:6379`,
		Args: withoutURLs(func(cmd *cobra.Command, args []string) error {
			if f.clean {
				return nil
			}
			return needs("a scenario", 1)(cmd, args)
		}),
		RunE: func(cmd *cobra.Command, args []string) error {
			stores, err := f.servers.stores(cmd)
			switch {
			case err != nil:
				return err
			case f.clean:
				return f.cleanUp(cmd, stores, args)
			}
			return f.run(cmd, stores, args[0])
		},
	}
	f.input.register(cmd)
	f.output.register(cmd, "results/NAME-live")
	f.servers.register(cmd)
	cmd.Flags().BoolVar(&f.clean, "clean", false, "run nothing, and remove what killed runs left on the servers")
	return cmd
}

func (f liveFlags) run(cmd *cobra.Command, stores live.Stores, name string) error {
	s, err := f.input.load(name)
	if err != nil {
		return err
	}
	if err := stores.Check(s); err != nil {
		return badInput(err)
	}
	var r *results.Results
	folder, err := f.output.reportFolder(s.Name+"-live", r)
	if err != nil {
		return err
	}
	connections := 0
	for _, strategy := range s.Strategies {
		connections = max(connections, strategy.System.DB.Connections)
	}
	if err := stores.Ping(cmd.Context(), connections); err != nil {
		return err
	}
	runs := report.Count(len(s.Strategies)*s.Runs, "run", "runs")
	fmt.Fprintf(cmd.ErrOrStderr(), "%s of %s, one after another: this takes %s, plus loading the stores for each. To shorten it, use --set duration=…, --set runs=… or --only.\n",
		runs, units.FormatDuration(s.Warmup+s.Duration), units.FormatDuration(live.Length(s)))
	if err := (work{}).do(cmd, runs, func(options study.Options) (err error) {
		r, err = stores.Study(cmd.Context(), s, options.Progress)
		return err
	}); err != nil {
		return err
	}
	r.Command, r.Version, r.File = f.input.commandLine("live", name), version(), name
	for _, word := range stores.Flags() {
		r.Command += " " + quote(word)
	}
	if err := f.output.deliver(cmd, r, folder); err != nil {
		return err
	}
	return failedExpectations(r)
}

func (f liveFlags) cleanUp(cmd *cobra.Command, stores live.Stores, args []string) error {
	switch {
	case len(args)+len(f.input.sets)+len(f.input.only) > 0 || f.output.out != "" || f.servers.query != "":
		return badInput(errors.New("--clean runs nothing, so it takes no scenario, --set, --only, --query or --out"))
	case stores.Embedded():
		return badInput(errors.New("--clean needs --redis or --db; the embedded stores leave nothing behind"))
	}
	removed, err := stores.Clean(cmd.Context())
	switch {
	case err != nil && len(removed.Names) == 0:
		return err
	case f.output.json:
		return errors.Join(err, showJSON(cmd, removed))
	}
	out := cmd.OutOrStdout()
	fmt.Fprintf(out, "Removed %s and %s.\n", report.Count(removed.Keys, "key", "keys"), report.Count(removed.Tables, "table", "tables"))
	listLeftovers(out, removed.Names)
	if removed.Spared > 0 {
		fmt.Fprintf(out, "Left alone: %s still under way.\n", report.Count(removed.Spared, "run", "runs"))
	}
	if len(removed.Unmarked) > 0 {
		fmt.Fprintln(out, "Left alone, because they lack the mark that a run puts on its data:")
		listLeftovers(out, removed.Unmarked)
	}
	return err
}

func listLeftovers(out io.Writer, leftovers []live.Leftover) {
	for _, l := range leftovers {
		if l.Table != "" {
			fmt.Fprintln(out, "  the table", l.Table)
		} else {
			fmt.Fprintf(out, "  %s under %s\n", report.Count(l.Keys, "key", "keys"), l.Prefix)
		}
	}
}
