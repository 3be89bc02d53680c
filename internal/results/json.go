package results

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
)

// Number is a figure that may be missing. In JSON, NaN is null and infinity is "unbounded".
type Number float64

// Null is the Number of no data.
var Null = Number(math.NaN())

const unbounded = `"unbounded"`

// IsNull reports whether there is no data.
func (n Number) IsNull() bool { return math.IsNaN(float64(n)) }

// MarshalJSON writes the number, null or "unbounded".
func (n Number) MarshalJSON() ([]byte, error) {
	switch {
	case n.IsNull():
		return []byte("null"), nil
	case math.IsInf(float64(n), 1):
		return []byte(unbounded), nil
	}
	return json.Marshal(float64(n))
}

// UnmarshalJSON is the inverse of MarshalJSON.
func (n *Number) UnmarshalJSON(text []byte) error {
	switch string(text) {
	case "null":
		*n = Null
	case unbounded:
		*n = Number(math.Inf(1))
	default:
		return json.Unmarshal(text, (*float64)(n))
	}
	return nil
}

// Series holds figures over time, each a mean over seeds. In JSON the points stand beside step.
type Series struct {
	Step   float64
	Points map[string][]Number
}

// MarshalJSON writes step and the points as one object.
func (s Series) MarshalJSON() ([]byte, error) {
	object := map[string]any{"step": s.Step}
	for name, points := range s.Points {
		object[name] = points
	}
	return json.Marshal(object)
}

// UnmarshalJSON is the inverse of MarshalJSON.
func (s *Series) UnmarshalJSON(text []byte) error {
	var object map[string]json.RawMessage
	err := json.Unmarshal(text, &object)
	s.Points = map[string][]Number{}
	for name, raw := range object {
		if name == "step" {
			err = errors.Join(err, json.Unmarshal(raw, &s.Step))
			continue
		}
		var points []Number
		err = errors.Join(err, json.Unmarshal(raw, &points))
		s.Points[name] = points
	}
	return err
}

// Marshal writes a value as indented JSON, with each list of numbers on one line.
func Marshal(value any) ([]byte, error) {
	var indented bytes.Buffer
	encoder := json.NewEncoder(&indented)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	var out []byte
	afterNumber := false
	for line := range bytes.Lines(indented.Bytes()) {
		item := bytes.TrimLeft(line, " ")
		number := bytes.ContainsAny(item[:1], "-0123456789n") || bytes.Equal(bytes.TrimRight(item, ",\n"), []byte(unbounded))
		if number || afterNumber {
			out, line = bytes.TrimSuffix(out, []byte("\n")), item
		}
		out, afterNumber = append(out, line...), number
	}
	return out, nil
}
