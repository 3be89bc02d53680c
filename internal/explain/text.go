package explain

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/charmbracelet/x/ansi"

	"github.com/cachedrill/cachedrill/internal/results"
)

// Text writes a story's steps in columns, and closes with its cause.
func Text(story *results.Story) string {
	var table strings.Builder
	columns := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	width := 0
	for _, step := range story.Steps {
		width = max(width, len(when(step)))
	}
	for _, step := range story.Steps {
		margin := "  "
		if step.Wrong {
			margin = "✗ "
		}
		if width > 0 {
			margin += fmt.Sprintf("%*s  ", width, when(step))
		}
		fmt.Fprintf(columns, "%s%s\t%s\t%s\t%s\n", margin, cmp.Or(step.Who, "-"), step.Place, step.Action, step.Result)
	}
	_ = columns.Flush() // a builder cannot fail
	var out strings.Builder
	for line := range strings.Lines(table.String()) {
		out.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	if story.Cause != "" {
		fmt.Fprintf(&out, "\n%s\n", ansi.Wordwrap("Cause: "+story.Cause+". "+story.Summary, 100, ""))
	}
	return out.String()
}

func when(step results.Step) string {
	if step.At == nil {
		return ""
	}
	return Instant(*step.At)
}
