package scenario

import (
	"encoding"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"
)

// describe names the values that a setting takes.
func describe(t reflect.Type, f field) string {
	q, isQuantity := quantities[t]
	switch {
	case t == reflect.TypeFor[*yaml.Node]():
		return "map"
	case t.Kind() == reflect.Pointer:
		return describe(t.Elem(), f)
	case t.Kind() == reflect.Slice && !isScalar(t):
		return "list of " + describe(t.Elem(), f)
	case len(f.choices) > 8:
		return "name"
	case f.choices != nil:
		return strings.Join(f.choices, ", ")
	case f.tag.Get("never") == "ok":
		return q.kind + " or never"
	case f.tag.Get("unlimited") == "ok":
		return q.kind + " or unlimited"
	case isQuantity:
		return q.kind
	case isDistribution(t):
		short, _ := shortField(t, "scalar")
		return describe(short.typ, short) + " or distribution"
	case !isScalar(t):
		return "map"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case t.Kind() == reflect.String || implements[encoding.TextUnmarshaler](t):
		return "text"
	}
	return "number"
}

func isDistribution(t reflect.Type) bool { return strings.HasPrefix(t.Name(), "Distribution[") }
