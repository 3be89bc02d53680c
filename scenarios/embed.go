// Package scenarios holds the scenarios that ship inside the binary.
package scenarios

import (
	"embed"
	"io/fs"
	"strings"

	"github.com/cachedrill/cachedrill/internal/spell"
)

//go:embed *.yaml
var files embed.FS

// Names lists the shipped scenarios.
func Names() []string {
	names, _ := fs.Glob(files, "*.yaml") // the pattern is well formed
	return spell.Names(names, func(name string) string { return strings.TrimSuffix(name, ".yaml") })
}

// Source returns the file of a shipped scenario.
func Source(name string) ([]byte, bool) {
	names := Names()
	i := spell.Index(names, name)
	if i < 0 {
		return nil, false
	}
	source, err := files.ReadFile(names[i] + ".yaml")
	return source, err == nil
}
