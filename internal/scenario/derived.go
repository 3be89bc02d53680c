package scenario

// This file checks what derived kinds of data are built from, and what refers to them.

import (
	"slices"
	"strings"

	"github.com/cachedrill/cachedrill/workload"
)

func (r *reader) checkDerived(s *Scenario) {
	cyclic := false
	steps := []func(kind int, path string){
		func(kind int, path string) {
			for i := range s.Data[kind].BuiltFrom {
				r.resolve(join(join(join(path, "built_from"), i), "data"), "data", &s.Data[kind].BuiltFrom[i].Data, s.DataNames())
			}
		},
		func(kind int, path string) {
			if cycle := workload.Cycle(s.Data, kind); cycle != nil && !cyclic {
				cyclic = true
				r.failAt(join(path, "built_from"), "built_from: a kind cannot be built from itself, and here %s", strings.Join(cycle, " is built from "))
			}
		},
		func(kind int, path string) { r.blame(path, workload.CheckSources(s.Data, kind), "") },
	}
	for _, step := range steps { // each relies on the one before it having passed for all kinds
		if !r.valid("data") {
			return
		}
		before := r.failures
		for kind := range s.Data {
			step(kind, join("data", kind))
		}
		if r.failures > before {
			r.invalid = append(r.invalid, "data")
		}
	}
}

// shownBy returns the first derived kind whose pages show a kind of data, at any depth, or -1.
func (s *Scenario) shownBy(kind int) int {
	for page := range s.Data {
		if workload.Reach(s.Data, page)[kind] > 0 {
			return page
		}
	}
	return -1
}

func (s *Scenario) isAskedFor(kind int) bool {
	name := s.Data[kind].Name
	asks := func(stream workload.Stream) bool { return stream.Data == name || stream.ReadBack.Data == name }
	return slices.ContainsFunc(s.Workload, asks) || s.shownBy(kind) >= 0
}

func (r *reader) checkReadBack(s *Scenario, stream *workload.Stream, path string) {
	if stream.ReadBack.Data == "" {
		return
	}
	page := r.resolve(path, "data", &stream.ReadBack.Data, s.DataNames())
	if page >= 0 && workload.Reach(s.Data, page)[workload.IndexOf(s.Data, stream.Data)] == 0 {
		r.failAt(path, "data: %s is not built from %s, so no write of this stream changes it", stream.ReadBack.Data, stream.Data)
	}
}

func (r *reader) refuseBufferedSource(s *Scenario, kind int, pattern, path string) {
	if page := s.shownBy(kind); page >= 0 {
		r.failAt(path, "%s keeps writes to %s out of the database for a while, and %s is built from the database, so no page could show them; choose another pattern for %[2]s",
			pattern, s.Data[kind].Name, s.Data[page].Name)
	}
}
