package strategies

import (
	"fmt"
	"slices"
	"strings"
)

// Options is a pointer to a part's options, tagged as package units describes. Build assembles
// the part from them; it must not change them, and neither may the handlers.
type Options interface{ Build(*Builder) }

// Role says how a part is used in a scenario.
type Role string

// The roles of a part.
const (
	Pattern Role = "pattern" // named by `pattern:`; its options embed Common
	Preset  Role = "preset"  // a pattern that follows a library
	Defence Role = "defence" // a key of the strategy
)

// Part describes a pattern, preset or defence, for scenarios and for their reader.
type Part struct {
	Name      string
	Aliases   []string
	Role      Role
	Summary   string // what it does, in a line
	Guarantee string // what one can rely on
	Failure   string // how it is known to go wrong

	// New returns empty options, which the scenario's reader fills from their tags and the file.
	New func() Options
	// Defaults overrides the `default` tags of Common, by yaml name.
	Defaults map[string]string
	// ForPages says that a pattern is only for a derived kind of data.
	ForPages bool
	// OwnTTL keeps a ttl under the scenario's `defaults` from reaching the pattern.
	OwnTTL bool
}

var parts []Part

// Parts returns every part, in the order in which they were registered.
func Parts() []Part { return slices.Clone(parts) }

// Lookup finds a part by its name or an alias, in any letter case and with - or _.
func Lookup(name string) (Part, bool) {
	plain := func(s string) string { return strings.ReplaceAll(strings.ToLower(s), "_", "-") }
	same := func(other string) bool { return plain(other) == plain(name) }
	for _, part := range parts {
		if same(part.Name) || slices.ContainsFunc(part.Aliases, same) {
			return part, true
		}
	}
	return Part{}, false
}

// Register adds one's own part. Call it before any scenario is read; it panics on a name that is taken.
func Register(part Part) {
	if _, taken := Lookup(part.Name); taken || part.Name == "" {
		panic(fmt.Sprintf("strategies: the name %q is not free", part.Name))
	}
	if part.New == nil || !slices.Contains([]Role{Pattern, Preset, Defence}, part.Role) {
		panic(fmt.Sprintf("strategies: %q needs a Role and a New", part.Name))
	}
	if _, ok := part.New().(PatternOptions); !ok && part.Role != Defence {
		panic(fmt.Sprintf("strategies: the options of pattern %q must embed Common", part.Name))
	}
	parts = append(parts, part)
}
