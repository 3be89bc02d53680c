package scenario

import (
	"cmp"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// file is a scenario as it is written. Strategies are read last, since they inherit from the rest.
type file struct {
	Scenario
	Defaults *yaml.Node `yaml:"defaults" doc:"options and defences that every strategy starts from"`
	Varied   *yaml.Node `yaml:"vary" doc:"a sweep: settings with the values to try, such as {db.connections: [16, 32]}"`
	Listed   *yaml.Node `yaml:"strategies" required:"true" doc:"the designs to compare, such as [cache-aside, ttl-only]"`
}

var lineEnd = regexp.MustCompile("\r\n|[\r\n\u0085\u2028\u2029]")

// Parse reads and checks a scenario, with the overrides applied in order. The name is that of its
// file. The error is a Mistakes.
func Parse(name string, source []byte, overrides ...Override) (*Scenario, error) {
	r := newReader(name, source, overrides)
	s := r.read()
	r.refuseIdle(s)
	if err := r.err(); err != nil {
		return nil, err
	}
	return s, nil
}

// read returns as much of the scenario as could be read, or nil.
func (r *reader) read() *Scenario {
	if len(r.source) > MaxFileSize {
		r.fail(nil, "the file is over the limit of 1 MiB")
		return nil
	}
	r.lines = lineEnd.Split(strings.TrimPrefix(string(r.source), "\ufeff"), -1)
	root := r.parseYAML()
	if root == nil {
		return nil
	}
	for i := range r.overrides {
		r.override(root, i)
	}

	inlineOnlyRegion(root)
	var f file
	r.decode(root, reflect.ValueOf(&f).Elem(), field{}, "")
	s := &f.Scenario
	s.given, s.AddsSeeds = r.given, r.given["runs"] == nil
	r.checkName("name", s.Name)
	s.Name = cmp.Or(s.Name, printable(strings.TrimSuffix(filepath.Base(r.name), filepath.Ext(r.name))), "scenario")
	r.checkWorkload(s)
	s.defaultStart(&s.Cache, "")
	r.applyServerDefaults(s, &s.Cache, "")
	s.defaultRead(&s.DB, "")
	r.readRegions(s, root)
	r.readStrategies(s, root, f.Defaults, f.Listed)
	r.checkSystems(s)
	r.checkConditions(s, "slo", s.SLO)
	r.checkConditions(s, "expect", s.Expect)
	r.checkObserved(s)
	r.readVary(s, f.Varied)
	return s
}
