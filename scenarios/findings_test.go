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
type finding struct{ simulated }

// reading returns a figure of the whole run or, given the words of a scope, one that an expect judged there.
func reading(r *results.Results, name, strategy string, scope []string) (value results.Number, atLeast bool) {
	if s := r.Strategy(strategy); s != nil && len(scope) == 0 {
		return s.Metrics.Get(name).Mean, s.Metrics.Get(name).Ceilings != nil
	}
	for _, j := range r.Expect {
		for _, figure := range j.Figures {
			if j.Scope == strings.Join(scope, " ") && figure.Metric == name && figure.Strategy == strategy {
				return figure.Value, figure.Ceiling != nil
			}
		}
	}
	return results.Null, false
}

// overSeeds takes a figure from each seed, and writes their mean as one of the named metric.
func (f finding) overSeeds(name string, figure func(*results.Results) results.Number) (string, error) {
	var runs []results.Number
	for _, r := range f.bySeed() {
		runs = append(runs, figure(r))
	}
	m, _ := metric.Lookup(name)
	e := results.NewEstimate(m, runs, nil)
	if e.Margin().IsNull() {
		return "", fmt.Errorf("%s has this %s in fewer than two seeds", f.Name, name)
	}
	return quoted(e, m.Unit), nil
}

// quoted writes a mean, and its interval too if that reaches over a quarter of the mean from it.
func quoted(e results.Estimate, unit metric.Unit) string {
	text := func(n results.Number) string { return report.Quantity(float64(n), unit) }
	switch {
	case e.Mean == 0 && unit == metric.Ratio:
		return "none"
	case e.Margin() > e.Mean/4:
		return text(e.Mean) + " " + report.Range(e, unit)
	}
	return text(e.Mean)
}

// Of writes a figure with its unit.
func (f finding) Of(name, strategy string, scope ...string) (string, error) {
	_, atLeast := reading(f.Results, name, strategy, scope)
	text, err := f.overSeeds(name, func(r *results.Results) results.Number {
		value, _ := reading(r, name, strategy, scope)
		return value
	})
	return map[bool]string{true: "at least "}[atLeast] + text, err
}

// Share writes one count as a share of another.
func (f finding) Share(part, whole, strategy string, scope ...string) (string, error) {
	return f.overSeeds("hit_ratio", func(r *results.Results) results.Number {
		some, _ := reading(r, part, strategy, scope)
		all, _ := reading(r, whole, strategy, scope)
		return some / all
	})
}

// Times writes a multiple of a figure of the whole run.
func (f finding) Times(factor results.Number, name, strategy string) (string, error) {
	return f.overSeeds(name, func(r *results.Results) results.Number {
		value, _ := reading(r, name, strategy, nil)
		return factor * value
	})
}

// Command writes how to run the scenario.
func (f finding) Command() string { return "`cachedrill run " + f.Name + "`" }

// With three seeds the margin is 4.303/√3, or 2.484, times their standard deviation.
func TestANoisyFigureIsQuotedWithItsInterval(t *testing.T) {
	m, _ := metric.Lookup("stale_ratio")
	for want, runs := range map[string][]results.Number{
		"none": {0, 0, 0}, "10%": {0.09, 0.1, 0.11}, "10% (7.3–13%)": {0.089, 0.1, 0.111}, "2% (0–4.5%)": {0.01, 0.02, 0.03},
	} {
		if got := quoted(results.NewEstimate(m, runs, nil), m.Unit); got != want {
			t.Errorf("%v: got %s, want %s", runs, got, want)
		}
	}
}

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
