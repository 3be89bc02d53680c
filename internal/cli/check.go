package cli

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cachedrill/cachedrill/internal/metric"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/internal/study"
	"github.com/cachedrill/cachedrill/report"
	"github.com/cachedrill/cachedrill/sim"
	"github.com/cachedrill/cachedrill/units"
)

func checkCommand() *cobra.Command {
	var in input
	var filled bool
	cmd := &cobra.Command{
		Use:   "check SCENARIO...",
		Short: "Validate scenarios, and estimate their cost to run and what their database can serve",
		Example: `  cachedrill check shop.yaml
  cachedrill check tour --print     # the scenario with every default filled in`,
		Args: needs("a scenario", math.MaxInt),
		RunE: func(cmd *cobra.Command, names []string) error {
			var problems []error
			for _, name := range names {
				problems = append(problems, check(cmd, in, name, filled))
			}
			return errors.Join(problems...)
		},
	}
	in.register(cmd)
	cmd.Flags().BoolVar(&filled, "print", false, "print the scenario with every default filled in")
	return cmd
}

func check(cmd *cobra.Command, in input, name string, filled bool) error {
	source, err := in.open(name)
	if err != nil {
		return err
	}
	plan, err := source.studyInput().plan()
	if err != nil {
		return err
	}
	s := plan.Scenario
	if filled {
		text, err := s.YAML()
		fmt.Fprintf(cmd.OutOrStdout(), "---\n%s", text)
		return err
	}
	costs, err := plan.Costs(cmd.Context())
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	details := slices.Insert(implications(s), 1, warmStarts(s, costs)...)
	if s.Vary != nil {
		details = append(details, "with its sweep: "+report.Count(plan.Count(study.Shard{}), "run", "runs"))
	}
	return show(cmd, report.PageOf(report.List{{Tone: report.Good, Text: name + " is valid.", Details: details}}))
}

// warmStarts says what the warm starts cost. Strategies that cost about the same share a line.
func warmStarts(s *scenario.Scenario, costs []sim.Cost) (lines []string) {
	type group struct {
		most  sim.Cost
		names []string
	}
	var groups []group
	for i, cost := range costs {
		if cost == (sim.Cost{}) {
			continue
		}
		at := slices.IndexFunc(groups, func(g group) bool {
			return g.most.Reason == cost.Reason && max(g.most.Work(), cost.Work()) < 2*min(g.most.Work(), cost.Work())
		})
		if at < 0 {
			at, groups = len(groups), append(groups, group{most: cost})
		}
		g := &groups[at]
		if g.names = append(g.names, s.Strategies[i].Name); cost.Work() > g.most.Work() {
			g.most = cost
		}
	}
	for _, g := range groups {
		line, cost := "warm start", g.most
		if len(g.names) < len(costs) {
			line += " of " + strings.Join(g.names, ", ")
		}
		line += fmt.Sprintf(": about %s of one core and %s of memory a run; it caches %s entries and simulates the last %s",
			report.Quantity(roughly(cost.Time().Seconds()), metric.Seconds), report.Quantity(float64(cost.Memory), metric.Bytes),
			report.Quantity(roughly(cost.Entries), metric.Count), units.FormatDuration(cost.Simulated))
		if cost.Reason != "" {
			line += ", because of " + cost.Reason
		}
		lines = append(lines, line)
	}
	return lines
}

// roughly keeps the first two digits of an estimate.
func roughly(value float64) float64 {
	if value <= 0 {
		return 0
	}
	unit := math.Pow(10, math.Floor(math.Log10(value))-1)
	return math.Round(value/unit) * unit
}

func implications(s *scenario.Scenario) []string {
	runs, peak := len(s.Strategies)*s.Runs, 0.0
	for _, stream := range s.Workload {
		peak += stream.PeakRate()
	}
	seeds := report.Count(s.Runs, "seed", "seeds")
	if s.AddsSeeds {
		seeds = "at least " + seeds
	}
	all := []string{
		fmt.Sprintf("work: %s × %s, about %s requests a run and %s in all", report.Count(len(s.Strategies), "strategy", "strategies"),
			seeds, report.Quantity(s.Requests(), metric.Count), report.Quantity(s.Requests()*float64(runs), metric.Count)),
		"traffic: up to " + report.Quantity(peak, metric.PerSecond) + " with every stream at its peak",
	}
	var seen []string
	for _, strategy := range s.Strategies {
		text := describeDatabases(s, strategy, peak)
		switch {
		case seen == nil:
			all = append(all, "database: "+text)
		case !slices.Contains(seen, text):
			all = append(all, "database of "+strategy.Name+": "+text)
		}
		seen = append(seen, text)
	}
	return all
}

// describeDatabases is describeDatabase for each region, if there are several.
func describeDatabases(s *scenario.Scenario, strategy scenario.Strategy, peak float64) string {
	if strategy.Regions == nil {
		return describeDatabase(strategy.System.DB, peak)
	}
	var parts []string
	for _, region := range strategy.Regions {
		own := 0.0
		for _, stream := range s.Workload {
			own += region.ShareOf(stream) * stream.PeakRate()
		}
		parts = append(parts, "in "+region.Name+", "+describeDatabase(region.System.DB, own))
	}
	return strings.Join(parts, ". ")
}

// describeDatabase says what limits the database, and what that asks of a cache under so many requests a second.
func describeDatabase(db scenario.DB, peak float64) string {
	if db.Unlimited() {
		return "unlimited capacity"
	}
	text := fmt.Sprintf("capacity for %s of reads, from %s on a server and a mean read of %s", report.Quantity(db.ReadCapacity(), metric.PerSecond),
		report.Count(int(math.Round(min(float64(db.Connections), db.Knee))), "query at once", "queries at once"), report.Quantity(db.Read.Mean()/1e9, metric.Seconds))
	if float64(db.Connections) > math.Ceil(db.Knee) {
		text += fmt.Sprintf("; the pool allows %d, and the extra ones only slow the others down", db.Connections)
	}
	if spare := db.ReadCapacity() / peak; spare < 1 {
		text += "; the cache must take over " + report.Quantity(1-spare, metric.Ratio) + " of that traffic"
	}
	return text
}
