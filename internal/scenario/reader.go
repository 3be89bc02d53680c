package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/cachedrill/cachedrill/units"
)

// places holds the node of each setting that was given, by a path such as workload.0.rate.
type places map[string]*yaml.Node

// nearest returns the node at the path, or else the closest one around it.
func (p places) nearest(path string) *yaml.Node {
	for p[path] == nil && path != "" {
		path = path[:max(0, strings.LastIndex(path, "."))]
	}
	return p[path]
}

func join(path string, name any) string {
	if path == "" {
		return fmt.Sprint(name)
	}
	return path + "." + fmt.Sprint(name)
}

// reader reads one scenario, and collects its mistakes.
type reader struct {
	traced *Scenario // if set, one with the same data and streams, whose traces need not be read again

	name      string
	source    []byte
	lines     []string
	overrides []Override
	given     places
	mistakes  map[Mistake]bool
	failures  int      // counts repeated mistakes too
	invalid   []string // the paths of values that could not be read
}

func newReader(name string, source []byte, overrides []Override) *reader {
	return &reader{name: name, source: source, overrides: overrides, given: places{}, mistakes: map[Mistake]bool{}}
}

// maxMistakes bounds the work spent on a file that is no scenario at all.
const maxMistakes = 1000

func (r *reader) fail(node *yaml.Node, format string, args ...any) {
	if r.failures++; len(r.mistakes) >= maxMistakes {
		return
	}
	m := Mistake{Source: r.name, Problem: fmt.Sprintf(format, args...)}
	switch {
	case node == nil:
	case overridden(node):
		m.Source = r.overrides[-node.Line-1].String()
	case node.Line > 0:
		m.Line, m.Column = min(node.Line, len(r.lines)), node.Column
		m.Text = r.lines[m.Line-1]
	}
	r.mistakes[m] = true
}

func (r *reader) failAt(path, format string, args ...any) {
	r.fail(r.given.nearest(path), format, args...)
}

// blame reports what a check of the value at path found.
func (r *reader) blame(path string, err error, suffix string) {
	for _, err := range flatten(err) {
		if field, ok := errors.AsType[units.FieldError](err); ok {
			r.failAt(join(path, field.Field), "%s: %s%s", field.Field, field.Problem, suffix)
		} else {
			r.failAt(path, "%s: %v%s", label(path), err, suffix)
		}
	}
}

// label returns the last name in a path.
func label(path string) string {
	for _, name := range slices.Backward(strings.Split(path, ".")) {
		if strings.TrimFunc(name, unicode.IsDigit) != "" {
			return name
		}
	}
	return "the scenario"
}

func flatten(err error) []error {
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok {
		return slices.DeleteFunc([]error{err}, func(err error) bool { return err == nil })
	}
	var all []error
	for _, inner := range joined.Unwrap() {
		all = append(all, flatten(inner)...)
	}
	return all
}

// valid reports whether all at and under these paths was read, so that further checks can trust it.
func (r *reader) valid(paths ...string) bool {
	return !slices.ContainsFunc(r.invalid, func(invalid string) bool {
		return slices.ContainsFunc(paths, func(path string) bool { return invalid == path || strings.HasPrefix(invalid, path+".") })
	})
}

func (r *reader) err() error {
	if len(r.mistakes) == 0 {
		return nil
	}
	var all Mistakes
	for m := range r.mistakes {
		all = append(all, m)
	}
	slices.SortFunc(all, func(a, b Mistake) int {
		return cmp.Or(a.Line-b.Line, a.Column-b.Column, cmp.Compare(a.Source, b.Source), cmp.Compare(a.Problem, b.Problem))
	})
	return all
}
