package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/cachedrill/cachedrill/internal/assembly"
	"github.com/cachedrill/cachedrill/internal/spell"
	"github.com/cachedrill/cachedrill/strategies"
)

// readSpec reads a strategy for one kind of data, and builds it to see whether its parts fit. The plan is nil
// if there is a mistake in the strategy, or no setting to build it for.
func (r *reader) readSpec(layers []*layer, path string, setting *strategies.Setting) (spec assembly.Spec, plan *assembly.Plan) {
	before := r.failures
	var name *yaml.Node
	for _, l := range layers {
		name = cmp.Or(lookup(l.node, "pattern"), name)
	}
	if name == nil {
		r.failAt(path, "the strategy needs a pattern, such as pattern: cache-aside")
		return spec, nil
	}
	pattern, ok := r.findPattern(name)
	if !ok {
		return spec, nil
	}
	r.given[join(path, "pattern")] = name
	spec.Pattern = r.readPattern(pattern, layers, path)
	for _, part := range strategies.Parts() {
		if part.Role != strategies.Defence {
			continue
		}
		if options := r.readDefence(part, layers, join(path, part.Name)); options != nil {
			spec.Defences = append(spec.Defences, assembly.Use{Name: part.Name, Options: options})
		}
	}
	if r.failures > before || setting == nil {
		return spec, nil
	}
	plan = r.fit(&spec, *setting, layers, path)
	r.markUse(pattern, spec, plan.Caches, *setting, layers)
	return spec, plan
}

// optionReaches reports whether a layer's entry sets an option of the pattern.
func optionReaches(pattern strategies.Part, depth int, name string) bool {
	fields := fieldsOf(reflect.TypeOf(pattern.New()).Elem())
	return spell.Index(fieldNames(fields), name) >= 0 && (depth > 0 || !pattern.OwnTTL || !spell.Same(name, "ttl"))
}

func (r *reader) readPattern(pattern strategies.Part, layers []*layer, path string) assembly.Use {
	node := mapping()
	for name, value := range pattern.Defaults {
		node.Content = append(node.Content, text(name), parseDefault(value))
	}
	for depth, l := range layers {
		for _, e := range entries(l.node) {
			if optionReaches(pattern, depth, e.key.Value) {
				node = merge(node, mapping(e.key, e.value))
			}
		}
	}
	options := pattern.New()
	r.decodeStruct(node, reflect.ValueOf(options).Elem(), path)
	return assembly.Use{Name: pattern.Name, Options: options}
}

// readDefence returns a defence's options, or nil if it is off.
func (r *reader) readDefence(part strategies.Part, layers []*layer, path string) strategies.Options {
	options := part.New()
	v := reflect.ValueOf(options).Elem()
	var node *yaml.Node
	for _, l := range layers {
		for _, name := range append([]string{part.Name}, part.Aliases...) {
			switch inner := lookup(l.node, name); {
			case inner == nil:
			case null(inner):
				r.fail(inner, "%s needs true, false or its options", part.Name)
			case v.Kind() == reflect.Struct && !oneOf(v.Type()):
				node = merge(node, inner)
			default:
				node = inner
			}
		}
	}
	if node == nil {
		return nil
	}
	if on, isSwitch := parseBool(node.Value); isSwitch && !on {
		return nil
	} else if isSwitch {
		node = placed(mapping(), node)
	}
	if node.Kind == yaml.SequenceNode && len(node.Content) == 0 {
		r.fail(node, "%s: the list is empty; to do without it, write false", part.Name)
	}
	r.decode(node, v, field{}, path)
	return options
}

// fit builds the strategy. A defence with nothing to work on is dropped, and the reason noted.
func (r *reader) fit(spec *assembly.Spec, setting strategies.Setting, layers []*layer, path string) *assembly.Plan {
	for {
		plan, err := assembly.Build(*spec, setting)
		count := len(spec.Defences)
		for _, err := range flatten(err) {
			if mix, ok := errors.AsType[assembly.MixError](err); ok && mix.Unmet {
				spec.Defences = slices.DeleteFunc(spec.Defences, func(u assembly.Use) bool { return u.Name == mix.Part })
				for _, l := range layers {
					l.unused[spell.Plain(mix.Part)] = mix.Reason
				}
			}
		}
		if len(spec.Defences) < count {
			continue
		}
		for _, err := range flatten(err) {
			mix, _ := errors.AsType[assembly.MixError](err)
			r.failAt(join(path, mix.Part), "%v", err)
		}
		return plan
	}
}

// markUse notes for each entry of the layers whether this strategy used it, or why not.
func (r *reader) markUse(pattern strategies.Part, spec assembly.Spec, caches bool, setting strategies.Setting, layers []*layer) {
	for depth, l := range layers {
		for _, e := range entries(l.node) {
			name, why := spell.Plain(e.key.Value), ""
			replaced := slices.ContainsFunc(layers[depth+1:], func(inner *layer) bool { return lookup(inner.node, name) != nil })
			on, isSwitch := parseBool(e.value.Value)
			switch part, ok := strategies.Lookup(name); {
			case replaced && overridden(e.value) && e.value.Kind == yaml.ScalarNode:
				why = "it is set again further in, which takes precedence"
			case replaced:
			case ok && part.Role == strategies.Defence:
				if (on || !isSwitch) && !slices.ContainsFunc(spec.Defences, func(u assembly.Use) bool { return u.Name == part.Name }) {
					why = l.unused[spell.Plain(part.Name)]
				}
			case !optionReaches(pattern, depth, name):
				why = fmt.Sprintf("%s does not take this option here", pattern.Name)
			case name == "lists" && setting.Pages == nil:
				why = "it is for a derived kind of data, one with built_from"
			case name == "remote" && setting.Regions < 2 && !spell.Same(e.value.Value, "direct") && (!setting.Replicas || !spell.Same(e.value.Value, "replicated")):
				why = "it needs several regions, such as regions: [us, eu]"
			case !caches:
				why = fmt.Sprintf("%s caches nothing, so this would have no effect", pattern.Name)
			}
			l.used[name], l.unused[name] = l.used[name] || why == "", cmp.Or(why, l.unused[name])
		}
	}
}
