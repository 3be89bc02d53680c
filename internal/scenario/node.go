package scenario

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/cachedrill/cachedrill/internal/spell"
)

type entry struct{ key, value *yaml.Node }

func entries(node *yaml.Node) []entry {
	var all []entry
	for i := 0; node != nil && node.Kind == yaml.MappingNode && i+1 < len(node.Content); i += 2 {
		all = append(all, entry{node.Content[i], node.Content[i+1]})
	}
	return all
}

// lookup returns the value of a mapping's key, or nil.
func lookup(node *yaml.Node, name string) *yaml.Node {
	for _, e := range entries(node) {
		if spell.Same(e.key.Value, name) {
			return e.value
		}
	}
	return nil
}

// items returns a list's items; anything else stands for a list of itself.
func items(node *yaml.Node) []*yaml.Node {
	switch {
	case null(node):
		return nil
	case node.Kind == yaml.SequenceNode:
		return node.Content
	}
	return []*yaml.Node{node}
}

func null(node *yaml.Node) bool { return node == nil || node.Tag == "!!null" }

func mapping(content ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: content}
}

func text(value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
}

// placed gives a new node the position of another.
func placed(node, at *yaml.Node) *yaml.Node {
	node.Line, node.Column = at.Line, at.Column
	return node
}

// without returns a mapping that lacks the named keys.
func without(node *yaml.Node, names ...string) *yaml.Node {
	rest := *node
	rest.Content = nil
	for _, e := range entries(node) {
		if spell.Index(names, e.key.Value) < 0 {
			rest.Content = append(rest.Content, e.key, e.value)
		}
	}
	return &rest
}

// merge returns the mapping top, with the entries of base that it lacks.
func merge(base, top *yaml.Node) *yaml.Node {
	if null(top) {
		return base
	}
	if null(base) || base.Kind != yaml.MappingNode || top.Kind != yaml.MappingNode {
		return top
	}
	both := *top
	both.Content = slices.Clone(top.Content)
	for i, e := range entries(top) {
		both.Content[2*i+1] = complete(lookup(base, e.key.Value), e.value)
	}
	for _, e := range entries(base) {
		if lookup(top, e.key.Value) == nil {
			both.Content = append(both.Content, e.key, e.value)
		}
	}
	return &both
}

// stamp puts a node and all below it on one line.
func stamp(node *yaml.Node, line int) {
	node.Line = line
	for _, child := range node.Content {
		stamp(child, line)
	}
}
