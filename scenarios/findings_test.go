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

	"github.com/cachedrill/cachedrill/internal/metric"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/report"
	"github.com/cachedrill/cachedrill/scenarios"
)

var update = flag.Bool("update", false, "write docs/findings.md and results/gallery/")

// finding gives the page's template the figures of one scenario.
type finding struct {
	*results.Results
}

// reading returns a figure of the whole run or, given the words of a scope, one that an expect judged there.
func (f finding) reading(name, strategy string, scope []string) (value results.Number, atLeast bool, err error) {
	if s := f.Strategy(strategy); s != nil && len(scope) == 0 && !s.Metrics.Get(name).Mean.IsNull() {
		return s.Metrics[name].Mean, s.Metrics[name].Ceilings != nil, nil
	}
	for _, j := range f.Expect {
		for _, r := range j.Figures {
			if j.Scope == strings.Join(scope, " ") && r.Metric == name && r.Strategy == strategy {
				return r.Value, r.Ceiling != nil, nil
			}
		}
	}
	return 0, false, fmt.Errorf("%s has no %s[%q] %s", f.Name, name, strategy, scope)
}

// Of writes a figure with its unit.
func (f finding) Of(name, strategy string, scope ...string) (string, error) {
	value, atLeast, err := f.reading(name, strategy, scope)
	m, _ := metric.Lookup(name)
	if value == 0 && m.Unit == metric.Ratio {
		return "none", err
	}
	return map[bool]string{true: "at least "}[atLeast] + report.Quantity(float64(value), m.Unit), err
}

// Share writes one count as a share of another.
func (f finding) Share(part, whole, strategy string, scope ...string) (string, error) {
	some, _, err := f.reading(part, strategy, scope)
	if err != nil {
		return "", err
	}
	all, _, err := f.reading(whole, strategy, scope)
	return report.Quantity(float64(some/all), metric.Ratio), err
}

// Times writes a multiple of a figure of the whole run.
func (f finding) Times(factor float64, name, strategy string) (string, error) {
	value, _, err := f.reading(name, strategy, nil)
	m, _ := metric.Lookup(name)
	return report.Quantity(factor*float64(value), m.Unit), err
}

// Command writes how to run the scenario.
func (f finding) Command() string { return "`cachedrill run " + f.Name + "`" }

func TestFindingsAreCurrent(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("the page has the figures of amd64; other processors round differently, which acts as another seed")
	}
	files := map[string][]byte{}
	page := template.Must(template.New("findings.md.tmpl").Funcs(template.FuncMap{
		"run": func(name string) finding { return finding{shipped(t, name)} },
		"plot": func(f finding, plot, words string) string {
			_, plots := report.Run(f.Results).Markdown()
			file := fmt.Sprintf("../results/gallery/%s-%s.svg", f.Name, plot)
			if files[file] = plots["plots/"+plot+".svg"]; files[file] == nil {
				t.Fatalf("%s has no plot %s", f.Name, plot)
			}
			return fmt.Sprintf("![%s](%s)", words, file)
		},
	}).ParseFiles("testdata/findings.md.tmpl"))
	var text strings.Builder
	if err := page.Execute(&text, nil); err != nil {
		t.Fatal(err)
	}
	for _, s := range scenarios.All() {
		if s.Group != "starters" && !strings.Contains(text.String(), "`cachedrill run "+s.Name+"`") {
			t.Errorf("the findings leave out %s", s.Name)
		}
	}
	const findings = "../docs/findings.md"
	if *update {
		files[findings] = []byte(text.String())
		write(t, files)
	}
	if saved, err := os.ReadFile(findings); err != nil || string(saved) != text.String() {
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
