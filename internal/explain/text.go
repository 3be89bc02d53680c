package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode"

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

// Mermaid writes a story as the source of a Mermaid sequence diagram.
func Mermaid(story *results.Story) string {
	var out strings.Builder
	fmt.Fprintf(&out, "sequenceDiagram\n    title %s\n", mermaidText(story.Title))
	actors, places := story.Lanes()
	lanes := slices.Concat(actors, places)
	for i, lane := range lanes {
		fmt.Fprintf(&out, "    participant p%d as %s\n", i, mermaidText(lane))
	}
	for _, step := range story.Steps {
		who, place := slices.Index(actors, step.Who), len(actors)+slices.Index(places, step.Place)
		words := step.Words()
		if step.At != nil {
			words += " (" + when(step) + ")"
		}
		switch words = mermaidText(words); {
		case step.Who == "":
			fmt.Fprintf(&out, "    Note over p%d: %s\n", place, words)
		case step.Place == "":
			fmt.Fprintf(&out, "    Note over p%d: %s\n", who, words)
		default:
			fmt.Fprintf(&out, "    p%d->>p%d: %s\n", who, place, words)
		}
	}
	if len(lanes) > 1 && story.Cause != "" {
		fmt.Fprintf(&out, "    Note over p0,p%d: Cause: %s\n", len(lanes)-1, mermaidText(story.Cause))
	}
	return out.String()
}

// mermaidText writes as an entity code whatever Mermaid could take for its own syntax.
func mermaidText(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" .,:()-_'", r) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "#%d;", r)
		}
	}
	return out.String()
}
