package scenario

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Axis is one setting of a sweep, with its values as YAML.
type Axis struct {
	Path   string   `json:"path"`
	Values []string `json:"values"`
}

// ParseAxis reads PATH=A,B,C.
func ParseAxis(text string) (Axis, error) {
	path, values, _ := strings.Cut(text, "=")
	var list yaml.Node
	if err := yaml.Unmarshal([]byte("["+values+"]"), &list); err != nil || strings.TrimSpace(path) == "" || len(list.Content[0].Content) == 0 {
		return Axis{}, fmt.Errorf("expected PATH=A,B,C, such as db.connections=16,32,64; got %q", text)
	}
	return newAxis(strings.TrimSpace(path), list.Content[0].Content)
}

var thousands = regexp.MustCompile(`^0\d\d`)

func newAxis(path string, nodes []*yaml.Node) (Axis, error) {
	axis := Axis{Path: path}
	for _, node := range nodes {
		node.Style |= yaml.FlowStyle
		node.HeadComment, node.LineComment, node.FootComment = "", "", ""
		text, err := yaml.Marshal(node)
		value := strings.TrimSpace(string(text))
		switch {
		case err != nil:
			return axis, err
		case thousands.MatchString(value):
			return axis, fmt.Errorf("%s: commas separate the values, so %s stands alone; write 20k or 20000", path, value)
		case strings.Contains(value, ".."):
			return axis, fmt.Errorf("%s: a sweep takes a list of values; a range such as %s is for the limit command", path, value)
		case slices.Contains(axis.Values, value):
			return axis, fmt.Errorf("%s: %s is given twice", path, value)
		}
		axis.Values = append(axis.Values, value)
	}
	return axis, nil
}

func (r *reader) readVary(s *Scenario, node *yaml.Node) {
	const example = "vary: expected a map such as {db.connections: [16, 32, 64]}"
	if !null(node) && node.Kind != yaml.MappingNode {
		r.fail(node, example)
	}
	for _, e := range entries(node) {
		if e.value.Kind != yaml.SequenceNode || len(e.value.Content) == 0 {
			r.fail(e.value, example)
		} else if axis, err := newAxis(e.key.Value, e.value.Content); err != nil {
			r.fail(e.value, "%v", err)
		} else {
			s.Vary = append(s.Vary, axis)
		}
	}
}

// varyTree writes the sweep as the file gave it.
func (s *Scenario) varyTree() *yaml.Node {
	block := mapping()
	for _, axis := range s.Vary {
		var list yaml.Node
		_ = yaml.Unmarshal([]byte("["+strings.Join(axis.Values, ", ")+"]"), &list) // the values came from YAML
		block.Content = append(block.Content, text(axis.Path), list.Content[0])
	}
	return block
}
