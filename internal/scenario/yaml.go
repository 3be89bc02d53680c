package scenario

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/cachedrill/cachedrill/internal/spell"
)

// MaxFileSize bounds a scenario, also with its aliases expanded.
const MaxFileSize = 1 << 20

const maxDepth = 64

var (
	syntaxError = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)
	oddColon    = regexp.MustCompile(`^[\s-]*\w+(:[\x{a0}\x{3000}]|：)`)
	groupStart  = regexp.MustCompile(`^\d{1,3}$`)
	groupEnd    = regexp.MustCompile(`^\d{3}(\D|$)`)
)

// parseYAML returns the file's one document as a tree of its own, without aliases, or nil.
func (r *reader) parseYAML() *yaml.Node {
	var documents []*yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(r.source)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			r.failSyntax(err)
			return nil
		}
		if !null(document.Content[0]) {
			documents = append(documents, document.Content[0])
		}
	}
	switch {
	case len(documents) == 0:
		r.fail(&yaml.Node{Line: 1, Column: 1}, "the file is empty; a scenario needs workload and strategies (try `cachedrill init`)")
	case len(documents) > 1:
		r.fail(documents[1], "a second document begins here; a file holds one scenario")
	case documents[0].Kind != yaml.MappingNode:
		r.fail(documents[0], "expected a scenario: settings such as workload and strategies (try `cachedrill init`)")
	default:
		return r.expanded(documents[0])
	}
	return nil
}

func (r *reader) failSyntax(err error) {
	at, problem := &yaml.Node{Line: 1, Column: 1}, err.Error()
	if match := syntaxError.FindStringSubmatch(problem); match != nil {
		line, _ := strconv.Atoi(match[1])
		at.Line, problem = min(max(line, 1), len(r.lines)), match[2]
	}
	switch text := r.lines[at.Line-1]; {
	case strings.HasPrefix(strings.TrimLeft(text, " "), "\t"):
		problem += "; indent with spaces, not tabs"
	case strings.HasPrefix(text, "```"):
		problem += "; remove the ``` lines of Markdown"
	case slices.ContainsFunc(r.lines[:at.Line], oddColon.MatchString):
		at.Line = slices.IndexFunc(r.lines, oddColon.MatchString) + 1
		problem += "; a name needs a plain colon and a plain space after it, not a no-break or full-width one"
	case strings.Contains(text, `["`):
		problem += `; inside { } or [ ], put a condition in 'single quotes'`
	}
	r.fail(at, "not valid YAML: %s", problem)
}

func (r *reader) expanded(root *yaml.Node) *yaml.Node {
	room := MaxFileSize
	tree := r.expand(root, &room, 0)
	if room < 0 {
		r.fail(root, "with its aliases expanded, the scenario is over the limit of 1 MiB or %d levels", maxDepth)
		return nil
	}
	return tree
}

func (r *reader) expand(node *yaml.Node, room *int, depth int) *yaml.Node {
	if *room -= len(node.Value) + 1; depth > maxDepth {
		*room = -1
	}
	if *room < 0 {
		return mapping()
	}
	if node.Kind == yaml.AliasNode {
		return r.expand(node.Alias, room, depth+1)
	}
	clone := *node
	clone.Content = make([]*yaml.Node, len(node.Content))
	for i, child := range node.Content {
		clone.Content[i] = r.expand(child, room, depth+1)
		if i > 0 && splitsNumber(node.Content[i-1], child) {
			r.fail(node.Content[i-1], "inside { } or [ ] a comma separates items: write %[1]s%[2]s for one number, or %[1]s, %[2]s for two",
				node.Content[i-1].Value, child.Value)
		}
	}
	if node.Tag != "" && !strings.HasPrefix(node.Tag, "!!") {
		r.fail(node, "YAML reads %s as a tag; put the text in quotes", node.Tag)
	}
	if clone.Kind == yaml.MappingNode {
		return r.resolveKeys(&clone)
	}
	return &clone
}

// splitsNumber reports whether YAML cut a number such as 20,000 in two.
func splitsNumber(a, b *yaml.Node) bool {
	return a.Line == b.Line && a.Column+len(a.Value)+1 == b.Column && groupStart.MatchString(a.Value) && groupEnd.MatchString(b.Value)
}

// resolveKeys refuses repeated keys, and takes in what `<<` names.
func (r *reader) resolveKeys(node *yaml.Node) *yaml.Node {
	all, seen := entries(node), map[string]bool{}
	node.Content = nil
	var merged []entry
	for _, e := range all {
		switch name := spell.Plain(e.key.Value); {
		case e.key.Tag == "!!merge":
			for _, source := range items(e.value) {
				if source.Kind != yaml.MappingNode {
					r.fail(e.key, "<< needs a map, or a list of maps")
				}
				merged = append(merged, entries(source)...)
			}
		case e.key.Kind != yaml.ScalarNode || name == "":
			r.fail(e.key, "expected the name of a setting")
		case seen[name]:
			r.fail(e.key, "%s is given twice", e.key.Value)
		default:
			seen[name], node.Content = true, append(node.Content, e.key, e.value)
		}
	}
	for _, e := range merged {
		if name := spell.Plain(e.key.Value); !seen[name] {
			seen[name], node.Content = true, append(node.Content, e.key, e.value)
		}
	}
	return node
}

// WithoutComments returns a valid file's settings as they are written, for others to read.
func WithoutComments(source []byte) string {
	root := (&reader{source: source}).parseYAML()
	var strip func(*yaml.Node)
	strip = func(node *yaml.Node) {
		node.HeadComment, node.LineComment, node.FootComment, node.Anchor = "", "", "", ""
		for _, child := range node.Content {
			strip(child)
		}
	}
	strip(root)
	text, _ := yaml.Marshal(root) // what was read can be written
	return string(text)
}
