package scenario

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cachedrill/cachedrill/internal/spell"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/units"
	"github.com/cachedrill/cachedrill/workload"
)

const (
	defaultDataName   = "rows"
	defaultStreamName = "users"

	maxNameLength = 200
	maxItems      = 250 // streams, faults or conditions
	maxRequests   = 1e11
	maxValueSize  = units.Bytes(512 << 20)
)

func (r *reader) checkName(path, name string) {
	switch {
	case r.given[path] == nil || !r.valid(path):
	case strings.TrimSpace(name) == "":
		r.failAt(path, "a name cannot be empty")
	case utf8.RuneCountInString(name) > maxNameLength:
		r.failAt(path, "the name is over the limit of %d characters", maxNameLength)
	case strings.ContainsFunc(name, unicode.IsControl):
		r.failAt(path, "a name is one line, without control characters")
	}
}

func (r *reader) checkUnique(list string, names []string) {
	seen := map[string]bool{}
	for i, name := range names {
		if name != "" && seen[spell.Plain(name)] {
			r.failAt(join(join(list, i), "name"), "%s: %q is taken by an earlier item; give this one a name of its own", list, name)
		}
		seen[spell.Plain(name)] = true
	}
}

// checkLength reports whether a list is within its limit.
func (r *reader) checkLength(list string, length, most int) bool {
	if length > most {
		r.failAt(list, "%s: %d items are over the limit of %d", list, length, most)
		r.invalid = append(r.invalid, list)
	}
	return length <= most
}

// resolve replaces a name with its spelling among names, and returns its index or -1.
func (r *reader) resolve(path, thing string, name *string, names []string) int {
	i := spell.Index(names, *name)
	if i < 0 {
		r.failAt(path, "%s", spell.Unknown(thing, *name, names))
	} else {
		*name = names[i]
	}
	return i
}

func (r *reader) checkData(s *Scenario) {
	if len(s.Data) == 0 {
		r.failAt("data", "data is empty; leave it out for the default")
	}
	if !r.checkLength("data", len(s.Data), rows.MaxKinds) {
		s.Data = s.Data[:rows.MaxKinds]
	}
	for i := range s.Data {
		data, path := &s.Data[i], join("data", i)
		r.checkName(join(path, "name"), data.Name)
		if len(s.Data) == 1 {
			data.Name = cmp.Or(data.Name, defaultDataName)
		} else if data.Name == "" {
			r.failAt(path, "with several kinds of data, each needs a name")
		}
		if r.valid(path) && data.ValueSize.Inverse()(0.9999) > float64(maxValueSize) {
			r.failAt(join(path, "value_size"), "value_size: values are over the limit of %v", maxValueSize)
		}
	}
	r.checkUnique("data", s.DataNames())
	r.checkDerived(s)
}

func (r *reader) checkWorkload(s *Scenario) {
	r.checkData(s)
	if len(s.Workload) == 0 && r.valid("workload") {
		r.failAt("workload", "workload is empty; expected a stream such as {rate: 20k/s}")
	}
	if !r.checkLength("workload", len(s.Workload), maxItems) {
		return
	}
	r.applyLoad(s)
	r.loadTraces(s)
	for i := range s.Workload {
		stream, path := &s.Workload[i], join("workload", i)
		r.checkName(join(path, "name"), stream.Name)
		if stream.Name == "" {
			stream.Name = freeName(cmp.Or(stream.Attack, defaultStreamName), s.StreamNames())
		}
		if r.valid(path, "data", "duration") && len(s.Data) > 0 {
			r.checkStream(s, i, path)
		}
	}
	r.checkUnique("workload", s.StreamNames())
	if r.failures > 0 {
		return
	}
	for i, data := range s.Data {
		if !s.isAskedFor(i) {
			r.failAt(join("data", i), "no stream asks for %q; give one `data: %s`", data.Name, data.Name)
		}
	}
	if requests := s.Requests(); requests > maxRequests {
		r.failAt("workload", "workload: %.3g requests in one run are over the limit of 1e11; lower the rate or the duration", requests)
	}
}

// freeName returns the first of base, base-2, base-3 and so on that is not taken.
func freeName(base string, taken []string) string {
	name := base
	for n := 2; spell.Index(taken, name) >= 0; n++ {
		name = fmt.Sprintf("%s-%d", base, n)
	}
	return name
}

func (r *reader) checkStream(s *Scenario, index int, path string) {
	stream := &s.Workload[index]
	if stream.Data == "" && len(s.Data) > 1 {
		r.failAt(path, "with several kinds of data, a stream names its own: data: %s", s.Data[0].Name)
		return
	}
	stream.Data = cmp.Or(stream.Data, s.Data[0].Name)
	kind := r.resolve(join(path, "data"), "data", &stream.Data, s.DataNames())
	if kind < 0 {
		return
	}
	if s.Data[kind].Derived() && stream.Mix == nil && stream.Attack == "" && stream.Trace == nil {
		stream.Mix = &workload.Mix{Read: 1}
	}
	r.checkReadBack(s, stream, join(path, "read_back.data"))
	*stream = stream.Filled()
	r.blame(path, stream.CheckAgainst(s.Data[kind], s.Duration), "")
	if r.valid("workload") {
		r.blame(path, stream.CheckBeside(s.Workload[:index], s.Data[kind]), "")
	}
	if big, ok := stream.AttackOptions.(*workload.BigKey); ok && big.Size > maxValueSize {
		r.failAt(join(path, "size"), "size: %v is over the limit of %v", big.Size, maxValueSize)
	}
}
