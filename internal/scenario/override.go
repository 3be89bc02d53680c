package scenario

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/cachedrill/cachedrill/internal/spell"
	"github.com/cachedrill/cachedrill/units"
	"github.com/cachedrill/cachedrill/workload"
)

// Override replaces the value at a path such as db.connections or workload.users.rate. An item of
// a list is found by its name, its kind or its number from 0. Value is YAML.
type Override struct{ Path, Value string }

// ParseOverride reads PATH=VALUE.
func ParseOverride(text string) (Override, error) {
	path, value, _ := strings.Cut(text, "=")
	o := Override{strings.TrimSpace(path), strings.TrimSpace(value)}
	if o.Path == "" || o.Value == "" {
		return o, fmt.Errorf("expected PATH=VALUE, such as db.connections=32; got %q", text)
	}
	return o, nil
}

func (o Override) String() string { return "--set " + o.Path + "=" + o.Value }

// The nodes of override i stand on line -i-1.
func overridden(node *yaml.Node) bool { return node != nil && node.Line < 0 }

const (
	partialTag = "!partial" // marks a map that an override's path ran through, and so made
	loneTag    = "!lone"    // marks a list that an override made of an item that stood alone
	shortKey   = ""         // in a partial map, holds the bare value that stood there before
)

// complete fills up a partial map from the value that it changes, so that setting one field of a
// default such as {median: 3ms, p99: 20ms} keeps the other.
func complete(base, top *yaml.Node) *yaml.Node {
	if top.Tag != partialTag || slices.ContainsFunc(entries(top), func(e entry) bool { return lookup(base, e.key.Value) == nil }) {
		return top
	}
	return merge(base, top)
}

// balanced keeps a mix whole when overrides set single shares of it: reads take the rest, or updates
// if reads were set. An ordinary stream without a mix starts from the default one.
func balanced(mix *yaml.Node, ordinary bool) *yaml.Node {
	rest := "read"
	if overridden(lookup(mix, rest)) {
		rest = "update"
	}
	i := slices.IndexFunc(entries(mix), func(e entry) bool { return overridden(e.value) })
	if i < 0 || overridden(lookup(mix, rest)) || overridden(mix) && mix.Tag != partialTag {
		return mix
	}
	at := entries(mix)[i].value
	share := func(name string, value units.Ratio) *yaml.Node {
		return placed(mapping(placed(text(name), at), placed(text(value.String()), at)), at)
	}
	if mix.Tag == partialTag && ordinary {
		mix = merge(share("update", workload.Stream{}.Filled().Mix.Update), mix)
	}
	left := units.Ratio(1)
	for _, e := range entries(without(mix, rest)) {
		value, _ := units.ParseRatio(e.value.Value) // decoding reports a bad one
		left -= value
	}
	return merge(mix, share(rest, units.Ratio(math.Round(float64(max(left, 0))*1e9)/1e9)))
}

func (r *reader) override(root *yaml.Node, index int) {
	o, at := r.overrides[index], &yaml.Node{Line: -index - 1}
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(o.Value), &document); err != nil || len(document.Content) == 0 {
		r.fail(at, "the value is not valid YAML; put text in quotes")
		return
	}
	stamp(document.Content[0], at.Line)
	value, steps := r.expanded(document.Content[0]), strings.Split(o.Path, ".")
	switch {
	case slices.Contains(steps, "") || len(steps) > maxDepth:
		r.fail(at, "expected a path such as db.connections")
	case value != nil:
		r.set(root, "", steps, value)
	}
}

var namedLists = []string{"data", "workload", "strategies", "faults", "slo", "expect", "observed"}

// set returns node, which stands at path, with value at the steps below it.
func (r *reader) set(node *yaml.Node, path string, steps []string, value *yaml.Node) *yaml.Node {
	if len(steps) == 0 {
		return value
	}
	if slices.Contains(namedLists, path) || node != nil && node.Kind == yaml.SequenceNode {
		return r.setItem(node, path, steps, value)
	}
	if null(node) || node.Kind != yaml.MappingNode {
		bare := node
		node = placed(mapping(), value)
		if node.Tag = partialTag; !null(bare) {
			node.Content = append(node.Content, placed(text(shortKey), bare), bare)
		}
	}
	i := slices.IndexFunc(entries(node), func(e entry) bool { return spell.Same(e.key.Value, steps[0]) })
	if i < 0 {
		i, node.Content = len(node.Content)/2, append(node.Content, placed(text(steps[0]), value), nil)
	}
	node.Content[2*i+1] = r.set(node.Content[2*i+1], join(path, spell.Plain(steps[0])), steps[1:], value)
	return node
}

func (r *reader) setItem(node *yaml.Node, path string, steps []string, value *yaml.Node) *yaml.Node {
	list := &yaml.Node{Kind: yaml.SequenceNode, Content: items(node)}
	placed(list, cmp.Or(node, value))
	if node == nil || node.Kind != yaml.SequenceNode || node.Tag == loneTag {
		list.Tag = loneTag
	}
	if len(list.Content) == 0 && (path == "data" || path == "workload") {
		list.Content = append(list.Content, placed(mapping(), value))
	}
	names := itemNames(list.Content, path)
	i, rest := -1, steps
	for length := 1; length <= len(steps) && i < 0; length++ { // a name may have dots in it
		i, rest = spell.Index(names, strings.Join(steps[:length], ".")), steps[length:]
	}
	number, err := strconv.Atoi(steps[0])
	switch {
	case i >= 0 && spell.Index(names[i+1:], names[i]) >= 0:
		r.fail(value, "%s has several %s; choose one by its number, from 0", path, names[i])
		return list
	case i >= 0:
	case err == nil && number >= 0 && number < len(names):
		i, rest = number, steps[1:]
	case len(names) == 1 && err != nil && (len(steps) == 1 || list.Tag == loneTag):
		i, rest = 0, steps
	default:
		r.fail(value, "%s", spell.Unknown("item of "+path, steps[0], names))
		return list
	}
	list.Content[i] = r.set(list.Content[i], join(path, i), rest, value)
	return list
}

// itemNames returns what each item of a list is called, whether or not the file says.
func itemNames(list []*yaml.Node, path string) []string {
	names := make([]string, len(list))
	for i, item := range list {
		names[i] = map[string]string{"data": defaultDataName, "workload": defaultStreamName}[path]
		for _, node := range []*yaml.Node{item, lookup(item, shortKey), lookup(item, "pattern"), lookup(item, "kind"), lookup(item, "attack"), lookup(item, "name")} {
			if node != nil && node.Value != "" {
				names[i] = node.Value
			}
		}
		if names[i] == "" {
			names[i] = strconv.Itoa(i)
		}
	}
	return names
}
