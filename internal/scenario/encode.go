package scenario

import (
	"bytes"
	"encoding"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/cachedrill/cachedrill/faults"
	"github.com/cachedrill/cachedrill/units"
	"github.com/cachedrill/cachedrill/workload"
)

// YAML writes the scenario with every default filled in. Parse reads it back as the same scenario.
func (s *Scenario) YAML() ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	root := s.tree()
	if s.Vary != nil {
		root.Content = append(root.Content, text("vary"), s.varyTree())
	}
	if err := encoder.Encode(root); err != nil {
		return nil, err
	}
	err := encoder.Close()
	return out.Bytes(), err
}

// JSON is YAML in the form of JSON, which Parse also reads.
func (s *Scenario) JSON() json.RawMessage { return appendJSON(nil, s.tree()) }

func appendJSON(out []byte, node *yaml.Node) []byte {
	if node.Kind == yaml.ScalarNode && node.Tag != "!!str" {
		return append(out, node.Value...)
	}
	if node.Kind == yaml.ScalarNode {
		quoted, _ := json.Marshal(node.Value)
		return append(out, quoted...)
	}
	brackets, separators := "[]", ",,"
	if node.Kind == yaml.MappingNode {
		brackets, separators = "{}", ",:"
	}
	out = append(out, brackets[0])
	for i, child := range node.Content {
		if i > 0 {
			out = append(out, separators[i%2])
		}
		out = appendJSON(out, child)
	}
	return append(out, brackets[1])
}

func (s *Scenario) tree() *yaml.Node {
	root := encodeStruct(reflect.ValueOf(s.asWritten()))
	if s.AddsSeeds {
		drop(root, "runs") // written out, it would fix the number
	}
	for _, d := range dependencies {
		if s.idle(d, "") {
			drop(root, d.setting)
		}
	}
	if s.poolFollowsCapacity() {
		drop(root, "db.connections")
	}
	for i, node := range items(lookup(root, "regions")) {
		node.Content = append(node.Content, s.encodeChanges(s.Regions[i].System, s.Regions[i].path, true)...)
	}
	if s.Regions != nil && s.given["db.replica_lag"] == nil {
		drop(root, "db.replica_lag") // written out, it would replace each region's own default
	}
	list := &yaml.Node{Kind: yaml.SequenceNode}
	for _, strategy := range s.Strategies {
		list.Content = append(list.Content, s.encodeStrategy(strategy))
	}
	after := slices.IndexFunc(entries(root), func(e entry) bool { return e.key.Value == systemBlocks[len(systemBlocks)-1] })
	if s.Regions != nil {
		after++
	}
	root.Content = slices.Insert(root.Content, 2*after+2, text("strategies"), list)
	for _, setting := range s.idleSettings() {
		if setting.written != "" {
			drop(root, setting.written)
		}
	}
	return root
}

// drop removes the setting at a path such as db.replica_lag or workload.0.priority.
func drop(node *yaml.Node, path string) {
	step, rest, deeper := strings.Cut(path, ".")
	switch index, err := strconv.Atoi(step); {
	case !deeper:
		*node = *without(node, step)
	case err == nil:
		drop(node.Content[index], rest)
	default:
		drop(lookup(node, step), rest)
	}
}

func (s *Scenario) encodeStrategy(strategy Strategy) *yaml.Node {
	node := mapping(text("name"), text(strategy.Name))
	if strategy.perData || slices.ContainsFunc(s.Data, workload.Data.Derived) {
		kinds := mapping()
		for i, data := range s.Data {
			kinds.Content = append(kinds.Content, text(data.Name), strategy.encodeSpec(i, data))
		}
		node.Content = append(node.Content, text("pattern"), text(strategy.Pattern), text("per_data"), kinds)
	} else {
		node.Content = append(node.Content, strategy.encodeSpec(0, s.Data[0]).Content...)
	}
	if strategy.Regions == nil {
		node.Content = append(node.Content, s.encodeChanges(strategy.System, strategy.path, strategy.Caches())...)
		return node
	}
	// Its own settings are the same in each region, but one region may have no use for some of them.
	changes := mapping()
	for _, system := range strategy.Systems() {
		changes = overlay(mapping(s.encodeChanges(system, strategy.path, false)...), changes)
	}
	node.Content = append(node.Content, changes.Content...)
	return node
}

// encodeChanges returns the blocks of a system, with those settings that the strategy or region at a path changes.
func (s *Scenario) encodeChanges(own System, path string, caches bool) (blocks []*yaml.Node) {
	system := encodeStruct(reflect.ValueOf(own))
	for _, d := range dependencies {
		if !d.met(own) {
			drop(system, d.setting)
		}
	}
	topCache := encodeStruct(reflect.ValueOf(s.Cache))
	for _, block := range entries(system) {
		changes := mapping()
		for _, e := range entries(block.value) {
			// A default that follows from the strategy's own cache would give way to the one written at the top.
			top := lookup(topCache, e.key.Value)
			follows := block.key.Value == "cache" && caches && top != nil && inline(top) != inline(e.value)
			if follows || s.given[join(path, join(block.key.Value, e.key.Value))] != nil {
				changes.Content = append(changes.Content, e.key, e.value)
			}
		}
		if len(changes.Content) > 0 {
			blocks = append(blocks, block.key, changes)
		}
	}
	return blocks
}

func (s Strategy) encodeSpec(data int, kind workload.Data) *yaml.Node {
	spec := s.Specs[data]
	node := mapping(text("pattern"), text(spec.Pattern.Name))
	if s.caches[data] {
		node.Content = append(node.Content, encodeStruct(reflect.ValueOf(spec.Pattern.Options).Elem()).Content...)
	}
	if !kind.Derived() {
		drop(node, "lists")
	}
	if remote := lookup(node, "remote"); s.Regions == nil && remote != nil && remote.Value == "direct" {
		drop(node, "remote")
	}
	for _, defence := range spec.Defences {
		options := encode(reflect.ValueOf(defence.Options))
		if options.Kind == yaml.MappingNode && len(options.Content) == 0 {
			options = encode(reflect.ValueOf(true))
		}
		node.Content = append(node.Content, text(defence.Name), options)
	}
	return node
}

// encode is the inverse of decode. What it marks as flow style reads as one value.
func encode(v reflect.Value) *yaml.Node {
	switch t := v.Type(); {
	case t.Kind() == reflect.Pointer:
		return encode(v.Elem())
	case isScalar(t), implements[encoding.TextMarshaler](t) && v.IsZero():
		node := text(formatScalar(v))
		if _, err := strconv.ParseFloat(node.Value, 64); t.Kind() == reflect.Bool || err == nil && (v.CanInt() || v.CanUint() || v.CanFloat()) {
			node.Tag = ""
		}
		return node
	case t.Kind() == reflect.Slice:
		list := &yaml.Node{Kind: yaml.SequenceNode}
		for i := range v.Len() {
			list.Content = append(list.Content, encode(v.Index(i)))
		}
		if isScalar(t.Elem()) {
			list.Style = yaml.FlowStyle
		}
		return list
	}
	node := encodeStruct(v)
	if short, ok := shortField(v.Type(), "scalar"); ok && len(node.Content) == 2 && node.Content[0].Value == short.name {
		return node.Content[1]
	}
	switch v.Interface().(type) {
	case workload.Mix, Persistence, Condition:
		node.Style = yaml.FlowStyle
	default:
		if oneOf(v.Type()) && implements[units.Checker](v.Type()) {
			node.Style = yaml.FlowStyle
		}
	}
	return node
}

func encodeStruct(v reflect.Value) *yaml.Node {
	node := mapping()
	for _, f := range fieldsOf(v.Type()) {
		value := v.FieldByIndex(f.index)
		absent := value.IsZero() && (f.fallback == nil && !f.required() || value.Kind() == reflect.Pointer)
		if !absent {
			node.Content = append(node.Content, text(f.name), encode(value))
		}
	}
	var options any
	switch outer := v.Interface().(type) {
	case faults.Fault:
		options = outer.Options
	case workload.Stream:
		options = outer.AttackOptions
	}
	if options != nil {
		node.Content = append(node.Content, encodeStruct(reflect.ValueOf(options).Elem()).Content...)
	}
	return node
}
