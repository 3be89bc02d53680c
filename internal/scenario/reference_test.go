package scenario

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"
)

var update = flag.Bool("update", false, "write docs/reference.md again")

func TestReferenceIsCurrent(t *testing.T) {
	const path = "../../docs/reference.md"
	if *update {
		if err := os.WriteFile(path, []byte(reference()), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if saved, err := os.ReadFile(path); err != nil || string(saved) != reference() {
		t.Errorf("docs/reference.md is out of date; run: go test ./internal/scenario -update (%v)", err)
	}
}

func reference() string {
	var page strings.Builder
	page.WriteString("# Reference\n\nAll that a [scenario](scenario.md) can name. `cachedrill list` shows the same.\n" +
		"This page comes from the registries: `go test ./internal/scenario -update` writes it.\n")
	table := func(options []Option) {
		if len(options) > 0 {
			page.WriteString("\n| option | takes | default | meaning |\n|---|---|---|---|\n")
		}
		for _, o := range options {
			if o.Default != "" && o.Default != "required" {
				o.Default = "`" + o.Default + "`"
			}
			fmt.Fprintf(&page, "| `%s` | %s | %s | %s |\n", o.Name, o.Takes, o.Default, o.Doc)
		}
	}
	for _, topic := range Catalogue() {
		fmt.Fprintf(&page, "\n## %s\n\n%s\n", strings.TrimSuffix(sentence(topic.Name), "."), topic.Intro)
		table(topic.Shared)
		if topic.Name == "policies" || topic.Name == "metrics" {
			page.WriteString("\n| name | meaning |\n|---|---|\n")
			for _, e := range topic.Entries {
				fmt.Fprintf(&page, "| `%s` | %s |\n", e.Name, e.Summary)
			}
			continue
		}
		for _, e := range topic.Entries {
			fmt.Fprintf(&page, "\n### %s\n\n%s\n", e.Name, e.Summary)
			if e.Guarantee != "" {
				fmt.Fprintf(&page, "\n- Guarantee: %s\n- Known failure: %s\n", e.Guarantee, e.Failure)
			}
			table(e.Options)
		}
	}
	return page.String()
}

func TestSchemaAgreesWithParse(t *testing.T) {
	viaJSON := func(value any) any {
		text, err := json.Marshal(value)
		if err != nil {
			t.Fatal(err)
		}
		document, _ := jsonschema.UnmarshalJSON(bytes.NewReader(text))
		return document
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("scenario.json", viaJSON(Schema())); err != nil {
		t.Fatal(err)
	}
	schema := compiler.MustCompile("scenario.json")
	for _, source := range []string{
		smallest, everything(t), string(parse(t, everything(t)).JSON()), smallest + "cache:\nfaults: db-outage",
		smallest + "cache: {nodse: 1}", smallest + "faults: {kind: db-outage, share: 1%}", smallest + "defaults: {jiter: true}",
		"strategies: [cache-aside]", "workload: {rate: 1, pool: 1}\nstrategies: ttl-only", "workload: {rate: 1}\nstrategies: [cache]",
	} {
		var document any
		if err := yaml.Unmarshal([]byte(source), &document); err != nil {
			t.Fatal(err)
		}
		_, parseErr := Parse("a.yaml", []byte(source))
		if schemaErr := schema.Validate(viaJSON(document)); (schemaErr == nil) != (parseErr == nil) {
			t.Errorf("%s\nParse: %v\nschema: %v", source, parseErr, schemaErr)
		}
	}
}
