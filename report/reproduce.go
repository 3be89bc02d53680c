package report

import (
	"cmp"
	"path"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/cachedrill/cachedrill/internal/results"
)

// reproduce returns a command with the file that it reads, so that the page is enough to run it again.
func reproduce(command string, origin results.Origin) []Block {
	blocks := []Block{Text("Made by " + madeBy(origin) + " with:"), Code(command)}
	if origin.Source != "" {
		blocks = append(blocks, Text("To run it again, save the scenario as "+origin.File+", and give the same command. A trace that it names is not part of this page."),
			savedFile{path.Base(strings.ReplaceAll(origin.File, `\`, "/")), origin.Source})
	}
	return blocks
}

func madeBy(origin results.Origin) string {
	return "cachedrill " + cmp.Or(origin.Version, "(version not recorded)")
}

// reproduceRun is reproduce for a scenario's results, which hold it with the command's changes and all defaults.
func reproduceRun(r *results.Results) Section {
	blocks := reproduce(r.Command, r.Origin)
	var scenario yaml.Node
	if r.Source == "" && yaml.Unmarshal(r.Scenario, &scenario) == nil && len(scenario.Content) > 0 {
		inBlockStyle(&scenario)
		var text strings.Builder
		encoder := yaml.NewEncoder(&text)
		encoder.SetIndent(2)
		_ = encoder.Encode(&scenario) // what was read can be written
		command := "run"
		if r.Live != nil {
			command = "live"
		}
		blocks = append(blocks, Text("To run it again from this page alone, save the scenario, which has every default filled in. A trace that it names is not part of this page."),
			savedFile{"scenario.yaml", text.String()}, Code("cachedrill "+command+" scenario.yaml"))
	}
	return Section{"To reproduce", blocks}
}

func inBlockStyle(node *yaml.Node) {
	node.Style = 0
	for _, child := range node.Content {
		inBlockStyle(child)
	}
}
