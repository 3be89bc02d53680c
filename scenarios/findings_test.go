package scenarios_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"text/template"

	"github.com/cachedrill/cachedrill/internal/simtest"
	"github.com/cachedrill/cachedrill/report"
	"github.com/cachedrill/cachedrill/scenarios"
)

var update = flag.Bool("update", false, "write docs/findings.md and results/gallery/")

// page writes the findings and their plots from the runs of one seed.
func page(t *testing.T, seed int) (text string, files map[string][]byte) {
	t.Helper()
	files = map[string][]byte{}
	layout := template.Must(template.New("findings.md.tmpl").Funcs(template.FuncMap{
		"run": func(name string, flags ...string) finding {
			return finding{shipped(t, name, seed, flags...), t, flags}
		},
		"plot": func(f finding, plot, words string) string {
			_, plots := report.Run(f.Results).Markdown()
			file := fmt.Sprintf("../results/gallery/%s-%s.svg", f.Name, plot)
			if files[file] = plots["plots/"+plot+".svg"]; files[file] == nil {
				t.Fatalf("%s has no plot %s", f.Name, plot)
			}
			return fmt.Sprintf("![%s](%s)", words, file)
		},
	}).ParseFiles("testdata/findings.md.tmpl"))
	var written strings.Builder
	if err := layout.Execute(&written, nil); err != nil {
		t.Fatal(err)
	}
	return written.String(), files
}

// The template bounds the figures that no expect covers, so writing the page checks its prose.
func TestFindingsHoldForOtherSeeds(t *testing.T) {
	if *seeds <= 2 {
		t.Skip("it is slow: give -seeds 3 or more")
	}
	for seed := 2; seed <= *seeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { page(t, seed) })
	}
}

func TestFindingsAreCurrent(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("the page has the figures of amd64; other processors round differently, which acts as another seed")
	}
	if !*update {
		simtest.OnlyInFull(t)
	}
	text, files := page(t, 1)
	for _, s := range scenarios.All() {
		if s.Group != "starters" && !strings.Contains(text, "`cachedrill run "+s.Name+"`") {
			t.Errorf("the findings leave out %s", s.Name)
		}
	}
	const findings = "../docs/findings.md"
	if *update {
		files[findings] = []byte(text)
		write(t, files)
	}
	if saved, err := os.ReadFile(findings); err != nil || string(saved) != text {
		t.Errorf("docs/findings.md is out of date: run go test ./scenarios -run Findings -update (%v)", err)
	}
}

func write(t *testing.T, files map[string][]byte) {
	t.Helper()
	for name, content := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, content, 0o644); err != nil {
			t.Fatal(err)
		}
	}
}
