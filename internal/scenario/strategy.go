package scenario

import (
	"cmp"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/cachedrill/cachedrill/internal/spell"
	"github.com/cachedrill/cachedrill/strategies"
)

const maxStrategies = 1000

var systemBlocks = fieldNames(fieldsOf(reflect.TypeFor[System]()))

// layer is a map of options and defences: defaults, a strategy, or its per_data for one kind. An
// inner layer overrides an outer one, and every entry must come to some use.
type layer struct {
	node   *yaml.Node
	used   map[string]bool
	unused map[string]string // why an entry was not used
}

func (r *reader) newLayer(node *yaml.Node, own ...string) *layer {
	switch {
	case null(node):
		node = mapping()
	case node.Kind == yaml.ScalarNode:
		node = placed(mapping(placed(text("pattern"), node), node), node)
	case node.Kind != yaml.MappingNode:
		r.fail(node, "expected a pattern's name, or a map such as {pattern: cache-aside, ttl: 1m}")
		node = mapping()
	}
	if bare := lookup(node, shortKey); bare != nil {
		node = merge(mapping(placed(text("pattern"), bare), bare), without(node, shortKey))
	}
	l, names := &layer{node, map[string]bool{}, map[string]string{}}, append(strategyKeys(), own...)
	for _, e := range entries(node) {
		name := spell.Plain(e.key.Value)
		l.used[name] = name == "pattern" || slices.Contains(own, name)
		switch {
		case spell.Index(names, name) >= 0:
			continue
		case slices.Contains(systemBlocks, name):
			r.fail(e.key, "%s belongs at the top of the file, or directly in a strategy", name)
		case own != nil && slices.Contains([]string{"workload", "data", "faults"}, name):
			r.fail(e.key, "a strategy cannot change %s: all strategies meet the same", name)
		default:
			r.fail(e.key, "%s", unknownSetting(e.key.Value, "strategies", names))
		}
		l.used[name] = true
	}
	return l
}

func (r *reader) refuseUnused(l *layer, prefix string) {
	for _, e := range entries(l.node) {
		if name := spell.Plain(e.key.Value); !l.used[name] && l.unused[name] != "" {
			r.fail(e.key, "%s%s: %s", name, prefix, l.unused[name])
		}
	}
}

// strategyKeys lists what a layer may hold.
func strategyKeys() []string {
	keys := []string{"pattern"}
	for _, part := range strategies.Parts() {
		if part.Role == strategies.Defence {
			keys = append(append(keys, part.Name), part.Aliases...)
			continue
		}
		for _, f := range fieldsOf(reflect.TypeOf(part.New()).Elem()) {
			if !slices.Contains(keys, f.name) {
				keys = append(keys, f.name)
			}
		}
	}
	return keys
}

func (r *reader) readStrategies(s *Scenario, root, defaultsNode, listed *yaml.Node) {
	list := items(listed)
	switch {
	case listed == nil:
		return
	case len(list) == 0:
		r.fail(listed, "strategies is empty; expected a list such as [cache-aside, ttl-only]")
		return
	case len(list) > maxStrategies:
		r.fail(listed, "%d strategies are over the limit of %d", len(list), maxStrategies)
		return
	}
	before, defaults := r.failures, r.newLayer(defaultsNode)
	for i, node := range list {
		path := join("strategies", i)
		r.given[path] = node
		s.Strategies = append(s.Strategies, r.readStrategy(s, root, defaults, node, path))
	}
	if r.failures == before {
		r.refuseUnused(defaults, " reaches no strategy")
	}
	r.checkUnique("strategies", s.StrategyNames())
}

func (r *reader) readStrategy(s *Scenario, root *yaml.Node, defaults *layer, node *yaml.Node, path string) Strategy {
	own := r.newLayer(node, append([]string{"name", "per_data"}, systemBlocks...)...)
	strategy := Strategy{path: path, System: r.readSystem(s, root, own.node, path)}
	for i := range s.Regions {
		strategy.Regions = append(strategy.Regions, r.regionUnder(s, i, root, own.node, join(join(path, "regions"), i)))
		strategy.System = strategy.Regions[0].System
	}
	if name := lookup(own.node, "name"); name != nil {
		r.decode(name, reflect.ValueOf(&strategy.Name).Elem(), field{}, join(path, "name"))
		r.checkName(join(path, "name"), strategy.Name)
	}
	perData := r.readPerData(s, lookup(own.node, "per_data"))
	strategy.perData = len(perData) > 0
	for i, data := range s.Data {
		layers, at := []*layer{defaults, own}, path
		if strategy.perData {
			at = join(path, "per_data."+data.Name)
		}
		if perData[i] != nil {
			layers = append(layers, perData[i])
		}
		var setting *strategies.Setting
		if r.valid("data", "app", "cache", "regions", join(path, "app"), join(path, "cache")) {
			setting = new(Setting(s.Data, i, s.Workload, strategy.System, strategy.Regions, s.Faults))
		}
		spec, plan := r.readSpec(layers, at, setting)
		strategy.Specs, strategy.caches = append(strategy.Specs, spec), append(strategy.caches, plan == nil || plan.Caches)
		if plan != nil && plan.Buffers {
			r.refuseBufferedSource(s, i, spec.Pattern.Name, join(at, "pattern"))
		}
		strategy.Pattern = cmp.Or(strategy.Pattern, spec.Pattern.Name)
		if perData[i] != nil {
			r.refuseUnused(perData[i], "")
		}
	}
	r.refuseUnused(own, "")
	if pattern := lookup(own.node, "pattern"); pattern != nil {
		part, _ := r.findPattern(pattern)
		strategy.Pattern, r.given[join(path, "pattern")] = part.Name, pattern
		if spell.Index(part.Aliases, pattern.Value) >= 0 {
			strategy.Name = cmp.Or(strategy.Name, part.Aliases[spell.Index(part.Aliases, pattern.Value)])
		}
		strategy.Name = cmp.Or(strategy.Name, part.Name, pattern.Value)
	}
	strategy.Name = cmp.Or(strategy.Name, strategy.Pattern)
	return strategy
}

func (r *reader) readPerData(s *Scenario, node *yaml.Node) map[int]*layer {
	if !null(node) && node.Kind != yaml.MappingNode {
		r.fail(node, "per_data: expected a map such as {prices: {ttl: 10s}}")
	}
	layers := map[int]*layer{}
	for _, e := range entries(node) {
		if i := spell.Index(s.DataNames(), e.key.Value); i >= 0 {
			layers[i] = r.newLayer(e.value)
		} else if r.valid("data") {
			r.fail(e.key, "%s", spell.Unknown("data", e.key.Value, s.DataNames()))
		}
	}
	return layers
}

func (r *reader) findPattern(node *yaml.Node) (strategies.Part, bool) {
	part, ok := strategies.Lookup(spell.Plain(node.Value))
	switch {
	case ok && part.Role == strategies.Defence:
		r.fail(node, "%[1]s is a defence, not a pattern; write {pattern: cache-aside, %[1]s: true}", part.Name)
	case !ok:
		r.fail(node, "%s", spell.Unknown("pattern", node.Value, patternNames()))
	default:
		return part, true
	}
	return strategies.Part{}, false
}

func patternNames() (names []string) {
	for _, part := range strategies.Parts() {
		if part.Role != strategies.Defence {
			names = append(append(names, part.Name), part.Aliases...)
		}
	}
	return names
}
