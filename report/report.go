// Package report draws results: for a terminal, as HTML and Markdown with plots, and as CSV and JUnit.
//
// A report is a Page of blocks, which knows nothing of simulations. Run builds the page of a
// scenario's results; other commands build their own from the same blocks.
package report

import (
	"fmt"
	"maps"
	"slices"

	"github.com/cachedrill/cachedrill/internal/metric"
	"github.com/cachedrill/cachedrill/internal/results"
)

// FileNames lists what Files returns, but for the plots.
func FileNames() []string {
	return []string{"report.html", "report.md", "metrics.csv", "series.csv", "junit.xml", results.SweepFile}
}

// Files draws everything that is saved beside results.json.
func Files(r *results.Results) (results.Files, error) {
	files, err := Run(r).Files()
	if err != nil {
		return nil, err
	}
	files["metrics.csv"], files["series.csv"] = metricsCSV(r), seriesCSV(r)
	if r.Sweep != nil {
		files[results.SweepFile] = sweepCSV(r.Sweep)
	}
	files["junit.xml"], err = junit(r)
	return files, err
}

// Files returns the page as report.html, and as report.md with its plots.
func (p Page) Files() (results.Files, error) {
	html, err := p.HTML()
	markdown, plots := p.Markdown()
	files := results.Files{"report.html": html, "report.md": markdown}
	maps.Copy(files, plots)
	return files, err
}

// Summary returns the verdict and the comparison, for a terminal.
func Summary(r *results.Results) Page {
	p := heading(r)
	p.Sections = []Section{verdict(r), {Blocks: []Block{comparisonTable(r), Text(intervalNote(r))}}, liveSummary(r), observed(r), sweep(r), sensitivity(r)}
	p.Sections = slices.DeleteFunc(p.Sections, Section.empty)
	return p
}

// Run returns the whole report of a scenario's results.
func Run(r *results.Results) Page {
	p := heading(r)
	p.Sections = []Section{verdict(r), comparison(r), liveSection(r), observed(r), sweep(r), sensitivity(r), overTime(r), why(r), breakdown(r), assumptions(r)}
	p.Sections = slices.DeleteFunc(p.Sections, Section.empty)
	return p
}

// mostCharted bounds the strategies in a chart; tables have them all.
const mostCharted = 24

func charted(r *results.Results) []results.Strategy {
	return r.Strategies[:min(len(r.Strategies), mostCharted)]
}

func heading(r *results.Results) Page {
	p := Page{Title: r.Name, Intro: r.Description, Subtitle: fmt.Sprintf("%s × %s, %s each, %s requests a run",
		Count(len(r.Strategies), "strategy", "strategies"), Count(len(r.Seeds), "seed", "seeds"),
		position(r.Duration, metric.Seconds), mean(r.Strategies[0].Metrics, "requests"))}
	for _, s := range charted(r) {
		p.Legend = append(p.Legend, s.Name)
	}
	return p
}
