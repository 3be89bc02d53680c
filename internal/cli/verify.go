package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"

	"github.com/cachedrill/cachedrill/faults"
	"github.com/cachedrill/cachedrill/internal/explain"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/internal/spell"
	"github.com/cachedrill/cachedrill/internal/study"
	"github.com/cachedrill/cachedrill/internal/verify"
	"github.com/cachedrill/cachedrill/report"
	"github.com/cachedrill/cachedrill/scenarios"
	"github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
)

type verifyFlags struct {
	input  input
	work   work
	format storyFormat
	bounds verify.Options
	faults []string
}

// maxBudget keeps a search within the 32-bit numbers of its states.
const maxBudget = 1_000_000_000

func verifyCommand() *cobra.Command {
	var flags verifyFlags
	cmd := &cobra.Command{
		Use:   "verify PATTERN|SCENARIO",
		Short: "Find out whether a strategy can go stale at all, by trying every interleaving",
		Long: `Try every interleaving of a few readers and writers on one row, and check three properties:
  converges     once all requests and jobs have ended, no old value stays in any cache
  fresh_reads   a read that begins after a write has finished never returns an older value
  durable       no acknowledged write is lost
A PATTERN takes its options and defences from --set, or is written as a strategy's YAML map.
The exit code is 3 if a property is broken.`,
		Example: `  cachedrill verify cache-aside
  cachedrill verify lease --set single_flight=true --fault all
  cachedrill verify versioned --fault replica-lag+expiry
  cachedrill verify '{pattern: cdc-update, fill_on_miss: true}'
  cachedrill verify shop.yaml --only guarded --readers 3 --writers 1`,
		Args: needs("a pattern or a scenario, such as cache-aside", 1),
		RunE: func(cmd *cobra.Command, args []string) error { return flags.run(cmd, args[0]) },
	}
	flags.input.register(cmd)
	flags.work.register(cmd)
	flags.format.register(cmd)
	cmd.Flags().StringSliceVar(&flags.faults, "fault", []string{"none"}, "allow a `FAULT`, or several at once as in eviction+timeout: "+strings.Join(faultNames(), ", "))
	cmd.Flags().IntVar(&flags.bounds.Readers, "readers", 2, "`N` clients that each read once")
	cmd.Flags().IntVar(&flags.bounds.Writers, "writers", 2, "`N` clients that each write once")
	flags.bounds.Budget = 2_000_000
	cmd.Flags().Func("budget", "give up after `N` states of one search (default 2M)", func(text string) error {
		states, err := units.ParseCount(text)
		flags.bounds.Budget = int(min(states, maxBudget+1))
		return err
	})
	_ = cmd.RegisterFlagCompletionFunc("fault", cobra.FixedCompletions(faultNames(), cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	return cmd
}

func faultNames() []string {
	return append(spell.Names(verify.Named, func(f verify.Fault) string { return string(f) }), "all")
}

func (f verifyFlags) run(cmd *cobra.Command, name string) error {
	faults, err := f.check()
	if err != nil {
		return badInput(err)
	}
	s, err := f.load(name)
	if err != nil {
		return err
	}
	var found []results.Verification
	if err := f.work.do(cmd, "verifying", func(options study.Options) (err error) {
		found, err = study.Verify(cmd.Context(), s, f.bounds, faults, options)
		return err
	}); err != nil {
		return err
	}
	if s.Name == patternScenarioName && s.Data[0].Derived() {
		found = slices.DeleteFunc(found, func(v results.Verification) bool { return v.Data != s.Data[0].Name })
	}
	if err := f.print(cmd, found, len(faults) == 1); err != nil {
		return err
	}
	if broken := len(violations(found)); broken > 0 {
		return exitError{fmt.Errorf("found %s", report.Count(broken, "violation", "violations")), exitFinding}
	}
	return nil
}

func (f verifyFlags) check() (faults []verify.Fault, err error) {
	switch b := f.bounds; {
	case min(b.Readers, b.Writers) < 1 || max(b.Readers, b.Writers) > verify.MaxClients:
		return nil, fmt.Errorf("--readers and --writers must be from 1 to %d", verify.MaxClients)
	case b.Budget < 1 || b.Budget > maxBudget:
		return nil, fmt.Errorf("--budget must be from 1 to %d states", maxBudget)
	case len(f.faults) == 0:
		return nil, errors.New("--fault needs one of " + strings.Join(faultNames(), ", "))
	}
	for _, name := range f.faults {
		named, err := namedFaults(name)
		if err != nil {
			return nil, err
		}
		for _, fault := range named {
			if !slices.Contains(faults, fault) {
				faults = append(faults, fault)
			}
		}
	}
	return faults, f.format.check()
}

// namedFaults reads one item of --fault: "all", or faults joined by "+". A scenario's kind of fault stands for those that cover it.
func namedFaults(item string) ([]verify.Fault, error) {
	if spell.Same(item, "all") {
		return verify.Faults, nil
	}
	kinds := spell.Names(faults.Kinds(), func(k faults.Kind) string { return k.Name })
	names := slices.Concat(faultNames()[:len(verify.Named)], kinds)
	var joined []verify.Fault
	for name := range strings.SplitSeq(item, "+") {
		switch i := spell.Index(names, name); {
		case i < 0:
			return nil, errors.New("--fault: " + spell.Unknown("fault", name, names))
		case i < len(verify.Named):
			joined = append(joined, verify.Named[i])
		default:
			covering, _ := verify.For(names[i])
			joined = append(joined, covering)
		}
	}
	return []verify.Fault{verify.Join(joined...)}, nil
}

// load reads a scenario, or makes one around a pattern's name or a strategy's map.
func (f verifyFlags) load(name string) (*scenario.Scenario, error) {
	part, isPart := strategies.Lookup(name)
	info, statErr := os.Stat(name)
	switch {
	case statErr == nil && !info.IsDir():
		return f.input.load(name)
	case isPart && part.Role == strategies.Defence:
		return nil, badInput(fmt.Errorf("%s is a defence; give it a pattern, as in: verify cache-aside --set %[1]s=true", part.Name))
	case !isPart && !strings.HasPrefix(strings.TrimSpace(name), "{"):
		if _, shipped := scenarios.Source(name); shipped || !errors.Is(statErr, os.ErrNotExist) {
			return f.input.load(name)
		}
		patterns := slices.DeleteFunc(strategies.Parts(), func(p strategies.Part) bool { return p.Role == strategies.Defence })
		known := append(spell.Names(patterns, func(p strategies.Part) string { return p.Name }), availableScenarios()...)
		return nil, badInput(errors.New("no such file, and " + spell.Unknown("pattern or scenario", name, known)))
	}
	return f.scenarioFor(name)
}

const patternScenarioName = "PATTERN"

// scenarioFor makes a scenario of one strategy, to which the paths of --set are relative.
func (f verifyFlags) scenarioFor(strategy string) (*scenario.Scenario, error) {
	overrides, err := f.input.overrides()
	if err != nil {
		return nil, err
	}
	text, path := "strategies:\n- "+strategy+"\nworkload: {rate: 1/s}\n", "strategies.0."
	if part, _ := strategies.Lookup(patternOf(strategy)); part.ForPages {
		text, path = fmt.Sprintf(onePage, strategy, part.Name), path+"per_data.pages."
	}
	for i, o := range overrides {
		if !strings.HasPrefix(o.Path, "strategies.") {
			overrides[i].Path = path + o.Path
		}
	}
	return source{input: f.input, name: patternScenarioName, text: []byte(text), overrides: overrides}.parse()
}

// onePage is the scenario around a pattern for pages. Only the pages are reported.
const onePage = `strategies:
- per_data: {pages: %s}
  name: %s
  pattern: cache-aside
data: [{name: pages, built_from: {data: rows, rows: 1}}, {name: rows}]
workload: {data: pages, rate: 1/s}
`

// patternOf returns the pattern of a strategy that is given by its name or as a map.
func patternOf(strategy string) string {
	var given struct{ Pattern string }
	if yaml.Unmarshal([]byte(strategy), &given) != nil {
		return strategy
	}
	return given.Pattern
}

func (f verifyFlags) print(cmd *cobra.Command, found []results.Verification, withStories bool) error {
	out, broken := cmd.OutOrStdout(), violations(found)
	switch {
	case f.format.json:
		return showJSON(cmd, map[string]any{"results": found})
	case f.format.mermaid:
		return showDiagram(cmd, broken)
	}
	err := show(cmd, report.Verdicts(found))
	if len(broken) > 0 && !withStories {
		fmt.Fprintln(out, "\nGive one --fault to see the shortest sequence of each violation.")
		return err
	}
	for _, v := range broken {
		fmt.Fprintln(out)
		err = cmp.Or(err, show(cmd, report.PageOf(report.Text(v.headline()+". The shortest sequence:"))))
		fmt.Fprint(out, "\n", explain.Text(&v.story))
	}
	return err
}
