package explain

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/cachedrill/cachedrill/internal/results"
)

// Mermaid writes a story as the source of a Mermaid sequence diagram.
func Mermaid(story *results.Story) string {
	var out strings.Builder
	fmt.Fprintf(&out, "sequenceDiagram\n    title %s\n", mermaidText(story.Title))
	actors, places := story.Participants()
	participants := slices.Concat(actors, places)
	for i, participant := range participants {
		fmt.Fprintf(&out, "    participant p%d as %s\n", i, mermaidText(participant))
	}
	for _, step := range story.Steps {
		who, place := slices.Index(actors, step.Who), len(actors)+slices.Index(places, step.Place)
		step.Action, step.Result = mermaidText(step.Action), mermaidText(step.Result)
		words := step.Words()
		if step.At != nil {
			words += " (" + when(step) + ")"
		}
		switch {
		case step.Who == "":
			fmt.Fprintf(&out, "    Note over p%d: %s\n", place, words)
		case step.Place == "":
			fmt.Fprintf(&out, "    Note over p%d: %s\n", who, words)
		default:
			fmt.Fprintf(&out, "    p%d->>p%d: %s\n", who, place, words)
		}
	}
	if len(participants) > 1 && story.Cause != "" {
		fmt.Fprintf(&out, "    Note over p0,p%d: Cause: %s\n", len(participants)-1, mermaidText(story.Cause))
	}
	return out.String()
}

// mermaidText writes as an entity code whatever Mermaid could take for its own syntax. That includes
// a colon: Mermaid reads "wrap:" as an option, and "style …:" as CSS, whose last entity code it breaks.
func mermaidText(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" .,()-_'", r) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "#%d;", r)
		}
	}
	return out.String()
}
