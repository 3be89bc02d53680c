// Package spell matches the names that people type against those that exist.
package spell

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

var separators = strings.NewReplacer("-", "_", " ", "_")

// Plain returns the form in which names are compared: in any letter case, with - or _.
func Plain(name string) string { return separators.Replace(strings.ToLower(name)) }

// Same reports whether two names match.
func Same(a, b string) bool { return a == b || Plain(a) == Plain(b) }

// Index finds a name: as typed, or else as the first that matches. It is -1 if there is none.
func Index(names []string, name string) int {
	found := -1
	for i, other := range names {
		if other == name {
			return i
		}
		if found < 0 && Same(other, name) {
			found = i
		}
	}
	return found
}

// Unknown says that there is no such thing, and offers the nearest name, or else all of them.
func Unknown(thing, name string, names []string) string {
	const longest, mostListed = 80, 30
	problem := fmt.Sprintf("unknown %s %.*q", thing, longest, name)
	typed, nearest := Plain(fmt.Sprintf("%.*s", longest, name)), ""
	least := len(typed)/3 + 2
	for _, other := range names {
		distance := levenshtein.ComputeDistance(typed, Plain(other))
		if len(typed) > 2 && len(other) > 2 && (strings.Contains(Plain(other), typed) || strings.Contains(typed, Plain(other))) {
			distance = min(distance, 2)
		}
		if distance < least {
			least, nearest = distance, other
		}
	}
	switch {
	case nearest != "":
		return fmt.Sprintf("%s; did you mean %q?", problem, nearest)
	case len(names) == 0:
		return problem
	case len(names) > mostListed:
		return fmt.Sprintf("%s; expected one of %s, … (see `cachedrill list`)", problem, strings.Join(names[:mostListed], ", "))
	}
	return fmt.Sprintf("%s; expected one of %s", problem, strings.Join(names, ", "))
}

// Names returns the name of each item.
func Names[T any](items []T, name func(T) string) []string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = name(item)
	}
	return names
}
