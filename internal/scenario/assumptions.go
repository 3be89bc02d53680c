package scenario

import (
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Assumption is one setting of a scenario. Its path and value make an Override.
type Assumption struct {
	Path  string `json:"path"`
	Value string `json:"value"`
	Given bool   `json:"given"` // otherwise it is a default
}

// Assumptions lists the settings that shape the runs.
func (s *Scenario) Assumptions() []Assumption {
	return s.appendAssumptions(nil, without(s.tree(), "description", "slo", "expect", "observed"), "", "")
}

// appendAssumptions walks the written scenario. The path counts items as Scenario.given does; shown names them.
func (s *Scenario) appendAssumptions(all []Assumption, node *yaml.Node, path, shown string) []Assumption {
	if node.Kind == yaml.ScalarNode || node.Style == yaml.FlowStyle {
		return append(all, Assumption{shown, inline(node), s.given[path] != nil})
	}
	if given := s.given[path]; given != nil && len(given.Content) == 0 && given.Kind == yaml.MappingNode && strings.HasPrefix(path, "strategies.") {
		all = append(all, Assumption{shown, "true", true}) // a defence that was turned on with its defaults
	}
	for _, e := range entries(node) {
		if e.key.Value != "name" {
			all = s.appendAssumptions(all, e.value, join(path, e.key.Value), join(shown, e.key.Value))
		}
	}
	if node.Kind == yaml.SequenceNode {
		for i, item := range node.Content {
			at, name := join(path, i), strconv.Itoa(i)
			if path == "strategies" {
				at = s.Strategies[i].path
			}
			if named := lookup(item, "name"); named != nil {
				name = named.Value
			}
			all = s.appendAssumptions(all, item, at, join(shown, name))
		}
	}
	return all
}

// inline writes a node on one line.
func inline(node *yaml.Node) string {
	var parts []string
	switch node.Kind {
	case yaml.MappingNode:
		for _, e := range entries(node) {
			parts = append(parts, e.key.Value+": "+inline(e.value))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case yaml.SequenceNode:
		for _, item := range node.Content {
			parts = append(parts, inline(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return node.Value
}
