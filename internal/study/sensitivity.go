package study

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/cachedrill/cachedrill/internal/metric"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/units"
)

// probe is the scenario with one default halved or doubled.
type probe struct {
	variant
	results.Probe
}

// These say how the study is made, not what the system is like.
var notProbed = []string{"seed", "runs", "duration", "warmup", "load"}

func (p *Plan) planProbes(source Source) error {
	for _, a := range p.Scenario.Assumptions() {
		if a.Given || slices.Contains(notProbed, a.Path) {
			continue
		}
		for _, factor := range []float64{0.5, 2} {
			// Try the exact value, and then a rounded one for an integer setting. If both fail, it is out of range.
			for _, whole := range []bool{false, true} {
				tried := scaled(a.Value, factor, whole)
				if tried == a.Value {
					break
				}
				s, err := source(scenario.Override{Path: a.Path, Value: tried})
				if err != nil {
					continue
				}
				v, err := p.add(s, false)
				if err != nil {
					return err
				}
				p.probes = append(p.probes, probe{v, results.Probe{Path: a.Path, Default: a.Value, Tried: tried}})
				break
			}
		}
	}
	return nil
}

var (
	quantityInText = regexp.MustCompile(`(^|[ \[])\d[^ ,\]}]*`)
	readShare      = regexp.MustCompile(`^\{read: [^,]+, update: ([^,]+)\}$`)
)

// scaled multiplies every quantity in a value. Of a mix it scales the updates.
func scaled(value string, factor float64, whole bool) string {
	if mix := readShare.FindStringSubmatch(value); mix != nil {
		updates, _ := units.ParseRatio(mix[1]) // the scenario wrote it
		updates *= units.Ratio(factor)
		return fmt.Sprintf("{read: %v, update: %v}", 1-updates, updates)
	}
	return quantityInText.ReplaceAllStringFunc(value, func(match string) string {
		text := strings.TrimLeft(match, " [")
		scale, number, err := units.ParseAlike(text)
		if err != nil || number[0] == 0 {
			return match
		}
		if number[0] *= factor; whole {
			number[0] = math.Ceil(number[0])
		}
		return strings.TrimSuffix(match, text) + scale.Format(number[0])
	})
}

func (p *Plan) sensitivity(runs Runs) []results.Probe {
	before, expectedBefore := brief(p.Scenario, p.resultsOf(p.written, runs))
	all := []results.Probe{}
	for _, probe := range p.probes {
		after, expected := brief(probe.Scenario, p.resultsOf(probe.variant, runs))
		probe.Changes, probe.Largest = verdictChanges(before, after), largestMove(before, after)
		for i, j := range expected {
			if j.Standing() != expectedBefore[i].Standing() {
				words := map[results.Standing]string{results.Met: "holds", results.Missed: "fails", results.TooClose: "is too close to call"}
				probe.Changes = append(probe.Changes, fmt.Sprintf("the expectation %s %s", j.Words(), words[j.Standing()]))
			}
		}
		all = append(all, probe.Probe)
	}
	return all
}

// verdictChanges describes each strategy whose SLO verdict has changed. Without an SLO, it describes each pair of
// strategies whose clear order on a main metric has reversed.
func verdictChanges(before, after []results.Brief) []string {
	changes := []string{}
	for i, b := range after {
		switch b.Standing() {
		case before[i].Standing():
		case results.Met:
			changes = append(changes, b.Name+" meets the SLO")
		case results.Missed:
			changes = append(changes, b.Name+" misses "+results.Those(b.SLO, results.Missed)[0].Words())
		case results.TooClose:
			changes = append(changes, b.Name+" is too close to call on "+b.Unmet()[0].Words())
		}
		for k := 0; k < len(after) && b.MeetsSLO == nil; k++ {
			for _, name := range metric.Main {
				if b.Metrics.RefusesMore(after[k].Metrics) && name != "hit_ratio" {
					continue // refusing work earns no lead
				}
				if before[k].Metrics[name].Below(before[i].Metrics[name]) && b.Metrics[name].Below(after[k].Metrics[name]) {
					changes = append(changes, fmt.Sprintf("%s falls below %s in %s", b.Name, after[k].Name, name))
				}
			}
		}
	}
	return changes
}

func largestMove(before, after []results.Brief) (largest *results.Move) {
	most := 0.0
	for i, b := range after {
		for _, name := range metric.Main {
			from, to := before[i].Metrics[name], b.Metrics[name]
			size := math.Abs(float64(to.Mean-from.Mean)) / float64(max(to.Mean, from.Mean))
			if size > most && (from.Below(to) || to.Below(from)) {
				most, largest = size, &results.Move{Strategy: b.Name, Metric: name, From: from.Mean, To: to.Mean}
			}
		}
	}
	return largest
}
