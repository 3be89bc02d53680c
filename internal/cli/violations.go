package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cachedrill/cachedrill/internal/explain"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/spell"
	"github.com/cachedrill/cachedrill/report"
)

// violation is a story with the properties that it breaks.
type violation struct {
	results.Verification
	properties []string
	story      results.Story
}

func violations(found []results.Verification) (all []violation) {
	for _, v := range found {
		for i, finding := range v.Properties.All() {
			if finding.Verdict == results.Broken {
				all = append(all, violation{v, results.PropertyNames[i : i+1], *finding.Story})
			}
		}
	}
	return all
}

// consequences says what it means that a property is broken.
var consequences = map[string]string{
	"converges": "can leave an old value in the cache", "fresh_reads": "can serve a stale read", "durable": "can lose a write",
}

func (v violation) headline() string {
	return report.Verified(v.Verification) + " " + strings.Join(spell.Names(v.properties, func(name string) string { return consequences[name] }), " and ")
}

func showDiagram(cmd *cobra.Command, broken []violation) error {
	if len(broken) == 0 {
		_, err := fmt.Fprintln(cmd.ErrOrStderr(), "cachedrill: no violation was found, so there is no diagram")
		return err
	}
	_, err := fmt.Fprint(cmd.OutOrStdout(), diagram(broken))
	return err
}

// diagram writes one or more violations as a single Mermaid diagram, since Mermaid reads no more than
// one. Each is a history of its own, so several become the branches of an alt block.
func diagram(broken []violation) string {
	title := func(v violation) string { return fmt.Sprintf("%s (fault %s)", v.headline(), v.Fault) }
	if len(broken) == 1 {
		story := broken[0].story
		story.Title = title(broken[0])
		return explain.Mermaid(&story)
	}
	all := results.Story{Title: report.Count(len(broken), "violation", "violations") + ", each from a fresh start"}
	var headings []int
	for _, v := range broken {
		headings = append(headings, len(all.Steps))
		all.Steps = append(all.Steps, results.Step{Action: title(v) + ". Cause", Result: v.story.Cause})
		all.Steps = append(all.Steps, v.story.Steps...)
	}
	// Drawn as one story they share their columns, and the source ends in a line for each step.
	lines := slices.Collect(strings.Lines(explain.Mermaid(&all)))
	steps, keyword := lines[len(lines)-len(all.Steps):], "alt"
	for _, i := range headings {
		_, words, _ := strings.Cut(steps[i], ": ")
		steps[i], keyword = "    "+keyword+" "+words, "else"
	}
	return strings.Join(lines, "") + "    end\n"
}
