package scenario

import (
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/cachedrill/cachedrill/internal/spell"
	"github.com/cachedrill/cachedrill/sim/cache/evict"
	"github.com/cachedrill/cachedrill/units"
)

// field is one setting of an options struct, as its tags describe it.
type field struct {
	name     string
	index    []int
	typ      reflect.Type
	tag      reflect.StructTag
	fallback *yaml.Node // the default, or nil
	choices  []string
}

func (f field) required() bool { return f.tag.Get("required") == "true" }

var knownFields sync.Map // by reflect.Type

// fieldsOf lists a struct's settings, those of embedded structs among them.
func fieldsOf(t reflect.Type) []field {
	if known, ok := knownFields.Load(t); ok {
		return known.([]field)
	}
	var fields []field
	for _, f := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(f.Tag.Get("yaml"), ",")
		if name == "" || name == "-" || f.Anonymous || !f.IsExported() {
			continue
		}
		next := field{name: name, index: f.Index, typ: f.Type, tag: f.Tag}
		if value, ok := f.Tag.Lookup("default"); ok {
			next.fallback = parseDefault(value)
		}
		if choices := f.Tag.Get("choices"); choices != "" {
			next.choices = strings.Split(choices, ",")
		}
		if t == reflect.TypeFor[Cache]() && name == "eviction" || f.Tag.Get("choices") == "@policies" {
			next.choices = spell.Names(evict.Kinds(), func(k evict.Kind) string { return k.Name })
		}
		fields = append(fields, next)
	}
	knownFields.Store(t, fields)
	return fields
}

// parseDefault reads a default that a program states. Its nodes stand on no line.
func parseDefault(value string) *yaml.Node {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(value), &document); err != nil {
		panic(fmt.Sprintf("scenario: the default %q is not YAML: %v", value, err))
	}
	if len(document.Content) == 0 {
		return text("")
	}
	stamp(document.Content[0], 0)
	return document.Content[0]
}

func fieldNames(fields []field) []string {
	return spell.Names(fields, func(f field) string { return f.name })
}

// shortField returns the field that a bare "scalar" or "list" given for the struct sets.
func shortField(t reflect.Type, form string) (field, bool) {
	fields := fieldsOf(t)
	i := slices.IndexFunc(fields, func(f field) bool { return f.tag.Get("short") == form })
	if i < 0 {
		return field{}, false
	}
	return fields[i], true
}

// oneOf reports whether a struct's fields are forms to choose from, as a distribution's are.
func oneOf(t reflect.Type) bool {
	short, ok := shortField(t, "scalar")
	return ok && short.fallback == nil && !short.required()
}

func implements[Interface any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[Interface]())
}

// isScalar reports whether values of the type are always written as one word or quantity.
func isScalar(t reflect.Type) bool {
	if t.Kind() == reflect.Struct {
		return t == reflect.TypeFor[units.Capacity]() || implements[encoding.TextUnmarshaler](t) && len(fieldsOf(t)) == 0
	}
	return t.Kind() != reflect.Pointer && (t.Kind() != reflect.Slice || implements[encoding.TextUnmarshaler](t))
}

// element strips pointers and lists from a type.
func element(t reflect.Type) reflect.Type {
	for !isScalar(t) && t.Kind() != reflect.Struct {
		t = t.Elem()
	}
	return t
}
