package scenario

import (
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/cachedrill/cachedrill/internal/spell"
	"github.com/cachedrill/cachedrill/strategies"
)

// Changed returns the scenario with just one of its strategies, which takes on settings such as
// "pattern: lease, db: {replicas: 1}". Options and defences go to the given kinds of data. The error says
// why the result makes no sense.
func (s *Scenario) Changed(strategy int, kinds []int, settings string) (*Scenario, error) {
	alone := *s
	alone.Strategies, alone.Expect, alone.Observed = slices.Clone(s.Strategies[strategy:strategy+1]), nil, nil
	alone.Strategies[0].perData = alone.Strategies[0].perData || len(kinds) < len(s.Data)
	root := alone.tree()
	node := lookup(root, "strategies").Content[0]
	specs := []*yaml.Node{node}
	if perData := lookup(node, "per_data"); perData != nil {
		specs = nil
		for _, kind := range kinds {
			specs = append(specs, entries(perData)[kind].value)
		}
	}
	for _, e := range entries(parseDefault("{" + settings + "}")) {
		if slices.Contains(systemBlocks, e.key.Value) {
			amend(node, e)
			continue
		}
		for _, spec := range specs {
			if e.key.Value == "pattern" {
				dropOptionsBut(spec, e.value.Value)
			}
			amend(spec, e)
		}
	}
	text, err := yaml.Marshal(root)
	if err != nil {
		return nil, err
	}
	r := newReader(s.Name, text, nil)
	r.traced = s
	changed := r.read()
	return changed, r.err()
}

// amend sets an entry of a map. If both the old value and the new are maps, the old one's other entries stay.
func amend(node *yaml.Node, e entry) {
	*node = *merge(node, mapping(e.key, merge(lookup(node, e.key.Value), e.value)))
}

// dropOptionsBut removes the options of a spec's pattern that another pattern does not have.
func dropOptionsBut(spec *yaml.Node, pattern string) {
	options := func(name string) []string {
		part, _ := strategies.Lookup(name)
		return fieldNames(fieldsOf(reflect.TypeOf(part.New()).Elem()))
	}
	kept := options(pattern)
	for _, name := range options(lookup(spec, "pattern").Value) {
		if spell.Index(kept, name) < 0 {
			drop(spec, name)
		}
	}
}
