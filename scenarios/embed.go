// Package scenarios holds the scenarios that ship inside the binary.
package scenarios

import (
	"embed"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/cachedrill/cachedrill/internal/spell"
)

//go:embed tour.yaml starters/*.yaml advice/*.yaml incidents/*.yaml
var files embed.FS

// Shipped is a scenario inside the binary.
type Shipped struct {
	Name   string
	Group  string // "starters", "advice" or "incidents"; empty for the tour
	Source []byte
}

// All returns the shipped scenarios, group by group.
func All() []Shipped {
	var all []Shipped
	for _, group := range []string{"", "starters", "advice", "incidents"} {
		paths, _ := fs.Glob(files, path.Join(group, "*.yaml")) // the pattern is well formed
		for _, file := range paths {
			source, _ := files.ReadFile(file) // it was just listed
			all = append(all, Shipped{strings.TrimSuffix(path.Base(file), ".yaml"), group, source})
		}
	}
	return all
}

// Names lists the shipped scenarios.
func Names() []string { return spell.Names(All(), func(s Shipped) string { return s.Name }) }

// Source returns the file of a shipped scenario. Its group may stand before the name, as in "incidents/late-fill".
func Source(name string) ([]byte, bool) {
	all := All()
	i := slices.IndexFunc(all, func(s Shipped) bool {
		return spell.Same(s.Name, name) || spell.Same(path.Join(s.Group, s.Name), name)
	})
	if i < 0 {
		return nil, false
	}
	return all[i].Source, true
}
