package scenario

import (
	"encoding"
	"maps"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/cachedrill/cachedrill/faults"
	"github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/workload"
)

type object = map[string]any

// Schema returns a JSON Schema of scenario files, for editors. It knows the usual spelling of each
// name, and leaves quantities and the fit of the parts to Parse.
func Schema() map[string]any {
	schema := structSchema(reflect.TypeFor[file]())
	layer := object{"pattern": object{"enum": patternNames(), "description": "how reads and writes use the cache"}}
	for _, part := range strategies.Parts() {
		t := reflect.TypeOf(part.New()).Elem()
		if part.Role == strategies.Defence {
			layer[part.Name] = object{"description": part.Summary, "anyOf": []any{object{"type": "boolean"}, schemaOf(t, field{})}}
			continue
		}
		for _, f := range fieldsOf(t) {
			option := schemaOf(f.typ, f)
			if earlier, ok := layer[f.name].(object); ok && !reflect.DeepEqual(earlier["anyOf"].([]any)[0], option) {
				earlier["anyOf"] = append(earlier["anyOf"].([]any), option)
			} else if !ok {
				layer[f.name] = object{"description": f.tag.Get("doc"), "anyOf": []any{option}}
			}
		}
	}
	pattern, layerRef := layer["pattern"], object{"$ref": "#/definitions/options"}
	strategy := maps.Clone(layer)
	maps.Copy(strategy, properties(reflect.TypeFor[System]()))
	strategy["name"] = object{"type": []string{"string", "number"}, "description": "the pattern's name unless given"}
	strategy["per_data"] = object{
		"description": "what differs for a kind of data, by its name", "type": "object", "additionalProperties": anyOf(pattern, layerRef),
	}
	schema["$schema"], schema["title"] = "http://json-schema.org/draft-07/schema#", "cachedrill scenario"
	schema["definitions"] = object{"options": closed(layer), "strategy": anyOf(pattern, closed(strategy))}
	top := schema["properties"].(object)
	maps.Copy(top["defaults"].(object), anyOf(layerRef, object{"type": "null"}))
	maps.Copy(top["strategies"].(object), oneOrList(object{"$ref": "#/definitions/strategy"}))
	return schema
}

func anyOf(forms ...any) object { return object{"anyOf": forms} }

func oneOrList(item object) object { return anyOf(item, object{"type": "array", "items": item}) }

func closed(properties object) object {
	return object{"type": "object", "properties": properties, "additionalProperties": false}
}

func properties(t reflect.Type) object {
	all := object{}
	for _, f := range fieldsOf(t) {
		schema := schemaOf(f.typ, f)
		if t != reflect.TypeFor[file]() || f.required() || isScalar(f.typ) || f.typ == reflect.TypeFor[*yaml.Node]() {
			schema["description"] = f.tag.Get("doc") + " (" + describe(f.typ, f) + ")"
		} else {
			schema = object{"description": f.tag.Get("doc"), "anyOf": []any{schema, object{"type": "null"}}}
		}
		if f.fallback != nil {
			var fallback any
			if f.fallback.Decode(&fallback) == nil {
				schema["default"] = fallback
			}
		}
		all[f.name] = schema
	}
	return all
}

// structSchema describes the map whose settings are those of all the types.
func structSchema(types ...reflect.Type) object {
	schema := closed(object{})
	var required []string
	for _, t := range types {
		maps.Copy(schema["properties"].(object), properties(t))
		required = append(required, fieldNames(slices.DeleteFunc(slices.Clone(fieldsOf(t)), func(f field) bool { return !f.required() }))...)
	}
	if required != nil {
		schema["required"] = required
	}
	return schema
}

// variant describes a fault or an attack, which its key selects.
func variant(outer reflect.Type, options any, key, name, summary string) object {
	schema := structSchema(outer, reflect.TypeOf(options).Elem())
	schema["properties"].(object)[key] = object{"const": name, "description": summary}
	if required, _ := schema["required"].([]string); !slices.Contains(required, key) {
		schema["required"] = append(required, key)
	}
	return schema
}

func schemaOf(t reflect.Type, f field) object {
	switch {
	case t == reflect.TypeFor[*yaml.Node]():
		return object{}
	case t.Kind() == reflect.Pointer:
		return schemaOf(t.Elem(), f)
	case f.choices != nil && t.Kind() == reflect.String:
		return object{"enum": f.choices}
	case t.Kind() == reflect.Bool:
		return object{"type": "boolean"}
	case isScalar(t):
		return object{"type": []string{"string", "number"}}
	case t.Kind() == reflect.Slice:
		return oneOrList(schemaOf(t.Elem(), f))
	}
	forms := []any{structSchema(t)}
	switch t {
	case reflect.TypeFor[faults.Fault]():
		forms = nil
		for _, kind := range faults.Kinds() {
			forms = append(forms, variant(t, kind.New(), "kind", kind.Name, kind.Summary), object{"const": kind.Name})
		}
	case reflect.TypeFor[workload.Stream]():
		delete(forms[0].(object)["properties"].(object), "attack")
		for _, kind := range workload.Attacks() {
			forms = append(forms, variant(t, kind.Options(), "attack", kind.Name, kind.Summary))
		}
	}
	for _, form := range []string{"scalar", "list"} {
		if short, ok := shortField(t, form); ok {
			forms = append(forms, schemaOf(short.typ, short))
		}
	}
	if implements[encoding.TextUnmarshaler](t) {
		forms = append(forms, object{"type": "string"})
	}
	if len(forms) == 1 {
		return forms[0].(object)
	}
	return anyOf(forms...)
}
