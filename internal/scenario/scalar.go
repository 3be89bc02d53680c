package scenario

import (
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/cachedrill/cachedrill/internal/spell"
	"github.com/cachedrill/cachedrill/units"
)

// quantity is a type of package units, as a file spells it.
type quantity struct {
	kind  string
	parse func(string) (any, error)
}

func quantityOf[T any](kind string, parse func(string) (T, error)) quantity {
	return quantity{kind, func(text string) (any, error) { return parse(text) }}
}

var quantities = map[reflect.Type]quantity{
	reflect.TypeFor[time.Duration]():   quantityOf("time", units.ParseDuration),
	reflect.TypeFor[units.Count]():     quantityOf("count", units.ParseCount),
	reflect.TypeFor[units.Bytes]():     quantityOf("size", units.ParseBytes),
	reflect.TypeFor[units.Ratio]():     quantityOf("share", units.ParseRatio),
	reflect.TypeFor[units.Rate]():      quantityOf("rate", units.ParseRate),
	reflect.TypeFor[units.Bandwidth](): quantityOf("bandwidth", units.ParseBandwidth),
	reflect.TypeFor[units.Capacity]():  quantityOf("entries or size", units.ParseCapacity),
}

func parseBool(text string) (value, ok bool) {
	i := spell.Index([]string{"true", "yes", "on", "false", "no", "off"}, text)
	return i >= 0 && i < 3, i >= 0
}

// readScalar sets v from its text, within what the field's tags allow.
func readScalar(text string, v reflect.Value, f field) error {
	for word, endless := range map[string]int64{"never": int64(units.Never), "unlimited": int64(units.Unlimited)} {
		if f.tag.Get(word) == "ok" && strings.EqualFold(text, word) {
			if v.CanFloat() {
				v.SetFloat(math.Inf(1))
			} else {
				v.SetInt(endless)
			}
			return nil
		}
	}
	if f.choices != nil {
		i := spell.Index(f.choices, text)
		if i < 0 {
			return errors.New(spell.Unknown("value", text, f.choices))
		}
		text = f.choices[i]
	}
	if err := parseScalar(text, v); err != nil {
		return err
	}
	return checkBounds(v, f)
}

func parseScalar(text string, v reflect.Value) error {
	if custom, ok := v.Addr().Interface().(encoding.TextUnmarshaler); ok {
		return custom.UnmarshalText([]byte(text))
	}
	if q, ok := quantities[v.Type()]; ok {
		value, err := q.parse(text)
		v.Set(reflect.ValueOf(value))
		return err
	}
	switch {
	case v.Kind() == reflect.String:
		v.SetString(text)
	case v.Kind() == reflect.Bool:
		value, ok := parseBool(text)
		if v.SetBool(value); !ok {
			return fmt.Errorf("expected true or false; got %.40q", text)
		}
	case v.CanFloat():
		value, err := units.ParseNumber(text)
		v.SetFloat(value)
		return err
	case v.CanInt() || v.CanUint():
		count, err := units.ParseCount(text)
		if v.Set(reflect.ValueOf(count).Convert(v.Type())); v.Convert(reflect.TypeOf(count)).Interface() != count {
			return fmt.Errorf("%q is too large", text)
		}
		return err
	default:
		return fmt.Errorf("an option cannot have the Go type %v", v.Type())
	}
	return nil
}

func checkBounds(v reflect.Value, f field) error {
	for _, bound := range []struct {
		tag, problem string
		least, most  int // how the value may compare with it
	}{{"min", "must be at least", 0, 1}, {"above", "must be above", 1, 1}, {"max", "is over the limit of", -1, 0}} {
		text, ok := f.tag.Lookup(bound.tag)
		if !ok {
			continue
		}
		limit := reflect.New(v.Type()).Elem()
		if err := parseScalar(text, limit); err != nil {
			return fmt.Errorf("the option's %s tag is wrong: %w", bound.tag, err)
		}
		number := reflect.TypeFor[float64]()
		if order := cmp.Compare(v.Convert(number).Float(), limit.Convert(number).Float()); order < bound.least || order > bound.most {
			return fmt.Errorf("%s %s %s", formatScalar(v), bound.problem, formatScalar(limit))
		}
	}
	return nil
}

// formatScalar is the inverse of readScalar.
func formatScalar(v reflect.Value) string {
	addressable := reflect.New(v.Type())
	addressable.Elem().Set(v)
	if custom, ok := addressable.Interface().(encoding.TextMarshaler); ok {
		text, _ := custom.MarshalText()
		return string(text)
	}
	switch value := v.Interface().(type) {
	case time.Duration:
		return units.FormatDuration(value)
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	return fmt.Sprint(v.Interface())
}
