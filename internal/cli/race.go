package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/spf13/cobra"

	"github.com/cachedrill/cachedrill/internal/explain"
	"github.com/cachedrill/cachedrill/internal/live"
	"github.com/cachedrill/cachedrill/internal/race"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/spell"
	"github.com/cachedrill/cachedrill/internal/verify"
	"github.com/cachedrill/cachedrill/report"
)

type raceFlags struct {
	options                       race.Options
	format                        storyFormat
	reads, writes, faults         []string
	listen, redis, save, schedule string
	demo                          bool
}

func raceCommand() *cobra.Command {
	var f raceFlags
	cmd := &cobra.Command{
		Use:   "race --read COMMAND --write COMMAND",
		Short: "Find the cache races in your own running service",
		Long: `Take the place of Redis, and delay your service's commands and their replies, to run a few of its requests in many
different orders. Set the service's Redis address to that of --listen, and change nothing else. Two properties are checked:
  converges     once all requests have ended, no old value stays in the cache
  fresh_reads   a read that begins after a write has finished never returns an older value
The search writes to one row many times, so use a test database. The exit code is 3 if a property is broken.`,
		Example: `  cachedrill race --demo
  cachedrill race --read 'curl -s localhost:8080/products/1' --write 'curl -s -X PUT localhost:8080/products/1 -d name=$VALUE'
  cachedrill race --read ./read.sh --write ./write.sh --fault lost-op --save races.json
  cachedrill race --read ./read.sh --write ./write.sh --schedule races.json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	f.format.register(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&f.reads, "read", nil, "a shell `COMMAND` that prints the row; give it twice for two instances")
	flags.StringArrayVar(&f.writes, "write", nil, "a shell `COMMAND` that stores $VALUE in the row; give it twice for two instances")
	flags.StringVar(&f.listen, "listen", "127.0.0.1:6380", "listen at this `ADDRESS`, which the service must use as its Redis address")
	flags.StringVar(&f.redis, "redis", "", "pass commands on to the Redis at this `URL`, in place of the embedded one")
	flags.StringSliceVar(&f.faults, "fault", nil, "also allow a `FAULT`: lost-op, eviction, lock-expiry, or all")
	flags.DurationVar(&f.options.Settle, "settle", 1200*time.Millisecond, "wait this much `TIME` after a write for background work, such as a delayed delete")
	flags.DurationVar(&f.options.Timeout, "timeout", 10*time.Second, "treat a command as hung after this `TIME`")
	flags.DurationVar(&f.options.Wait, "wait", 30*time.Second, "give the service this much `TIME` to come up")
	flags.DurationVar(&f.options.Budget, "budget", 50*time.Second, "after this much `TIME`, skip the schedules with the most requests and interruptions")
	flags.StringVar(&f.save, "save", "", "write the races and their schedules to `FILE`, if there are any")
	flags.StringVar(&f.schedule, "schedule", "", "run only the schedules that were saved in `FILE`")
	flags.BoolVar(&f.demo, "demo", false, "search a small built-in service")
	return cmd
}

func (f *raceFlags) run(cmd *cobra.Command) error {
	real, err := f.check(cmd)
	if err != nil {
		return badInput(err)
	}
	stage, err := race.Listen(cmd.Context(), f.listen, real)
	if err != nil {
		return err
	}
	if f.demo {
		demo := race.NewDemo(stage.Address())
		defer demo.Close()
		f.options.Reads, f.options.Writes = []race.Command{demo.Read}, []race.Command{demo.Write}
	}
	f.options.Progress = func(text string) { fmt.Fprintln(cmd.ErrOrStderr(), "cachedrill:", text) }
	found, err := stage.Search(cmd.Context(), f.options)
	if race.AwaitShells(); err != nil {
		return err
	}
	if err := errors.Join(f.saveRaces(found), f.print(cmd, found)); err != nil || len(found.Races) == 0 {
		return err
	}
	return exitError{fmt.Errorf("found %s", report.Count(len(found.Races), "race", "races")), exitFinding}
}

// check completes the options, and returns those of the real Redis, if there is one.
func (f *raceFlags) check(cmd *cobra.Command) (real *redis.Options, err error) {
	o, commands := &f.options, slices.Concat(f.reads, f.writes)
	switch {
	case f.demo && len(commands) > 0:
		return nil, errors.New("--demo has its own service, so it takes no --read or --write")
	case !f.demo && (len(f.reads) == 0 || len(f.writes) == 0 || slices.Contains(commands, "")):
		return nil, errors.New("race needs a --read and a --write command for your service. To see what it does first, try: cachedrill race --demo")
	case len(f.reads) > 2 || len(f.writes) > 2:
		return nil, errors.New("give --read and --write at most twice each, for two instances")
	case o.Settle < 0 || min(o.Timeout, o.Wait, o.Budget) <= 0:
		return nil, errors.New("--timeout, --wait and --budget must be above 0, and --settle must not be negative")
	case f.schedule != "" && f.faults != nil:
		return nil, errors.New("a saved schedule has its own fault, so --schedule takes no --fault")
	}
	for _, line := range f.reads {
		o.Reads = append(o.Reads, race.Shell(line))
	}
	for _, line := range f.writes {
		o.Writes = append(o.Writes, race.Shell(line))
	}
	if f.demo && !cmd.Flags().Changed("listen") {
		f.listen = ":0"
	}
	host, port, err := net.SplitHostPort(f.listen)
	if err != nil {
		return nil, fmt.Errorf("--listen needs an address such as 127.0.0.1:6380; got %q", f.listen)
	}
	f.listen = net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port)
	if f.redis != "" {
		if real, err = live.RedisOptions(f.redis); err != nil {
			return nil, fmt.Errorf("--redis: %w", err)
		}
	}
	return real, cmp.Or(f.readFaults(), f.checkFiles(), f.format.check())
}

func (f *raceFlags) readFaults() error {
	names := append(spell.Names(race.Faults, func(f verify.Fault) string { return string(f) }), "all", "none")
	for _, name := range strings.FieldsFunc(strings.Join(f.faults, "+"), func(r rune) bool { return r == '+' }) {
		i := spell.Index(names, name)
		if i < 0 {
			return errors.New("--fault: " + spell.Unknown("fault", name, names))
		}
		for j, fault := range race.Faults {
			if (i == j || names[i] == "all") && !slices.Contains(f.options.Faults, fault) {
				f.options.Faults = append(f.options.Faults, fault)
			}
		}
	}
	return nil
}

func (f *raceFlags) checkFiles() error {
	if info, err := os.Stat(f.save); err == nil && info.IsDir() {
		return fmt.Errorf("--save needs a file, and %s is a folder", f.save)
	}
	if _, err := os.Stat(filepath.Dir(f.save)); err != nil {
		return fmt.Errorf("--save: %w", err)
	}
	if f.schedule == "" {
		return nil
	}
	text, err := os.ReadFile(f.schedule)
	if err == nil {
		f.options.Saved, f.options.Faults, err = race.ParseSaved(text)
	}
	if err != nil {
		return fmt.Errorf("--schedule %s: %w", f.schedule, err)
	}
	for _, s := range f.options.Saved {
		if len(f.reads) < 2 && len(f.writes) < 2 && slices.ContainsFunc(s.Clients, func(c race.Client) bool { return c.Instance > 0 }) {
			return fmt.Errorf("--schedule %s was found on two instances, so give --read and --write for both", f.schedule)
		}
	}
	return nil
}

func (f *raceFlags) saveRaces(found *race.Result) error {
	if f.save == "" || len(found.Races) == 0 {
		return nil
	}
	text, err := results.Marshal(found)
	if err != nil {
		return err
	}
	return os.WriteFile(f.save, text, 0o666)
}

func (f *raceFlags) print(cmd *cobra.Command, found *race.Result) error {
	verdicts := results.Verification{Strategy: "the service", Fault: found.Fault, Bounds: found.Bounds, States: found.Schedules,
		Properties: results.Properties{Converges: found.Properties.Converges, FreshReads: found.Properties.FreshReads}}
	var broken []violation
	for _, r := range found.Races {
		broken = append(broken, violation{verdicts, r.Breaks, r.Story})
	}
	switch {
	case f.format.json:
		return showJSON(cmd, found)
	case f.format.mermaid:
		return showDiagram(cmd, broken)
	}
	var err error
	say := func(blocks ...report.Block) {
		fmt.Fprintln(cmd.OutOrStdout())
		err = cmp.Or(err, show(cmd, report.PageOf(blocks...)))
	}
	err = show(cmd, report.ServiceVerdicts(verdicts))
	if found.BehavesLike != nil {
		say(report.Text("The service behaves like " + *found.BehavesLike + "."))
	}
	for i, v := range broken {
		say(report.Text(fmt.Sprintf("Race %d breaks %s. The shortest sequence:", i+1, strings.Join(v.properties, " and "))))
		fmt.Fprint(cmd.OutOrStdout(), "\n", explain.Text(&v.story))
		say(report.Text("Fix: " + found.Races[i].Fix))
	}
	if found.Run != "" {
		say(report.Text("To estimate how often it happens in production, write mine.yaml, put your traffic in it, and run it:"), report.Code("cachedrill init mine"), report.Code(found.Run))
	}
	if len(broken) > 0 && !f.demo && f.schedule == "" {
		say(report.Text("For a regression test, keep the races with --save FILE, and run them again with --schedule FILE."))
	}
	return err
}
