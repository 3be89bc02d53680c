package scenario

import (
	"encoding"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/cachedrill/cachedrill/faults"
	"github.com/cachedrill/cachedrill/internal/spell"
	"github.com/cachedrill/cachedrill/units"
	"github.com/cachedrill/cachedrill/workload"
)

// decode fills v, which stands at path, from a node. The tags of f apply to each item of a list.
func (r *reader) decode(node *yaml.Node, v reflect.Value, f field, path string) {
	if node.Line != 0 {
		r.given[path] = node
	}
	before := r.failures
	switch t := v.Type(); {
	case t == reflect.TypeFor[*yaml.Node]():
		v.Set(reflect.ValueOf(node))
	case t.Kind() == reflect.Pointer:
		v.Set(reflect.New(t.Elem()))
		r.decode(node, v.Elem(), f, path)
	case isScalar(t), node.Kind == yaml.ScalarNode && implements[encoding.TextUnmarshaler](t):
		r.decodeScalar(node, v, f, path)
	case t.Kind() == reflect.Slice:
		list := items(node)
		v.Set(reflect.MakeSlice(t, len(list), len(list)))
		for i, item := range list {
			r.decode(item, v.Index(i), f, join(path, i))
		}
		r.runCheck(v, path, before)
	default:
		r.decodeStruct(node, v, path)
	}
	if r.failures > before && len(r.invalid) < 10*maxMistakes {
		r.invalid = append(r.invalid, path)
	}
}

func (r *reader) decodeScalar(node *yaml.Node, v reflect.Value, f field, path string) {
	switch {
	case null(node):
		r.fail(node, "%s needs a value", label(path))
	case node.Kind != yaml.ScalarNode:
		r.fail(node, "%s: expected one value (%s), not a list or a map", label(path), describe(v.Type(), f))
	default:
		if err := readScalar(node.Value, v, f); err != nil {
			r.fail(node, "%s: %v", label(path), err)
		}
	}
}

// runCheck lets a value check itself, unless something in it has already failed.
func (r *reader) runCheck(v reflect.Value, path string, failuresBefore int) {
	if checker, ok := v.Addr().Interface().(units.Checker); ok && r.failures == failuresBefore {
		r.blame(path, checker.Check(), "")
	}
}

func (r *reader) decodeStruct(node *yaml.Node, v reflect.Value, path string) {
	before := r.failures
	if node = r.longForm(node, v.Type(), path); node == nil {
		return
	}
	targets := []reflect.Value{v}
	options, known := r.chooseOptions(node, v)
	if options != nil {
		targets = append(targets, reflect.ValueOf(options).Elem())
	}
	var names []string
	for _, target := range targets {
		fields := fieldsOf(target.Type())
		names = append(names, fieldNames(fields)...)
		for _, f := range fields {
			r.decodeField(node, target.FieldByIndex(f.index), f, path)
		}
	}
	for _, e := range entries(node) {
		if known && spell.Index(names, e.key.Value) < 0 {
			r.fail(e.key, "%s", unknownSetting(e.key.Value, path, names))
		}
	}
	for _, target := range slices.Backward(targets) {
		r.runCheck(target, path, before)
	}
}

func unknownSetting(name, path string, names []string) string {
	if strings.Contains(name, ":") {
		return "put a space after the colon in " + name
	}
	if path == "" && spell.Index(strategyKeys(), name) >= 0 {
		return name + " belongs to a strategy, or under defaults"
	}
	return spell.Unknown("setting", name, names)
}

// longForm returns the map that a struct's node stands for, or nil.
func (r *reader) longForm(node *yaml.Node, t reflect.Type, path string) *yaml.Node {
	if bare := lookup(node, shortKey); bare != nil {
		node = without(node, shortKey)
		_, isSwitch := parseBool(bare.Value)
		if short, ok := shortField(t, "scalar"); ok && !oneOf(t) && !isSwitch {
			return merge(mapping(text(short.name), bare), node)
		}
	}
	if node.Kind == yaml.MappingNode {
		return node
	}
	form := map[yaml.Kind]string{yaml.ScalarNode: "scalar", yaml.SequenceNode: "list"}[node.Kind]
	if short, ok := shortField(t, form); ok && !null(node) {
		return placed(mapping(text(short.name), node), node)
	}
	if t == reflect.TypeFor[faults.Fault]() && form == "scalar" {
		return placed(mapping(text("kind"), node), node)
	}
	if names := fieldNames(fieldsOf(t)); len(names) > 0 {
		r.fail(node, "%s: expected a map with settings such as %s", label(path), strings.Join(names[:min(len(names), 6)], ", "))
	} else {
		r.fail(node, "%s has no options: expected true or false", label(path))
	}
	return nil
}

func (r *reader) decodeField(parent *yaml.Node, v reflect.Value, f field, path string) {
	node, block := lookup(parent, f.name), !isScalar(element(f.typ)) && !oneOf(element(f.typ))
	if null(node) && block {
		node = nil // a block whose lines are all commented out
	}
	switch path = join(path, f.name); {
	case node != nil && f.typ == reflect.TypeFor[*workload.Mix]():
		r.decode(balanced(node, lookup(parent, "attack") == nil), v, f, path)
	case node != nil:
		r.decode(complete(f.fallback, node), v, f, path)
	case f.required():
		r.fail(parent, "%s is missing: %s", f.name, f.tag.Get("doc"))
		r.invalid = append(r.invalid, path)
	case f.fallback != nil:
		r.decode(f.fallback, v, f, path)
	case f.typ.Kind() == reflect.Struct && block:
		r.decode(mapping(), v, f, path)
	}
}

// chooseOptions gives a fault or an attack the options of its kind, which stand beside its own fields.
// If the kind is not known, neither is which settings it has.
func (r *reader) chooseOptions(node *yaml.Node, v reflect.Value) (options any, known bool) {
	choose := func(key, thing string, names []string) int {
		name := lookup(node, key)
		if name == nil {
			return -1
		}
		i := spell.Index(names, name.Value)
		if i < 0 {
			r.fail(name, "%s", spell.Unknown(thing, name.Value, names))
		} else {
			name.Value = names[i]
		}
		return i
	}
	switch target := v.Addr().Interface().(type) {
	case *faults.Fault:
		i := choose("kind", "fault", spell.Names(faults.Kinds(), func(k faults.Kind) string { return k.Name }))
		if i < 0 {
			return nil, false
		}
		target.Options = faults.Kinds()[i].New()
		return target.Options, true
	case *workload.Stream:
		i := choose("attack", "attack", spell.Names(workload.Attacks(), func(k workload.AttackKind) string { return k.Name }))
		if i < 0 {
			return nil, lookup(node, "attack") == nil
		}
		target.AttackOptions = workload.Attacks()[i].Options()
		return target.AttackOptions, true
	}
	return nil, true
}
