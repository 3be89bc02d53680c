// Package report draws results: for a terminal, as HTML and Markdown with plots, and as CSV and JUnit.
//
// A report is a Page of blocks, which knows nothing of simulations. Each kind of saved results has its
// page, and commands that save nothing build theirs from the same blocks.
package report

import (
	"fmt"
	"slices"

	"github.com/cachedrill/cachedrill/internal/metric"
	"github.com/cachedrill/cachedrill/internal/results"
)

const (
	// HTMLFile is the report that a reader opens.
	HTMLFile     = "report.html"
	markdownFile = "report.md"
	metricsFile  = "metrics.csv"
	seriesFile   = "series.csv"
	summaryFile  = "summary.md"
	junitFile    = "junit.xml"
)

// FileNames lists what Files may return for results of this kind, but for the plots. The results may be nil.
func FileNames(kind results.Saved) []string {
	names := []string{HTMLFile, markdownFile}
	switch kind.(type) {
	case *results.Results:
		return append(names, metricsFile, seriesFile, junitFile, summaryFile, results.SweepFile)
	case *results.Replay:
		return append(names, metricsFile)
	}
	return names
}

// Files draws everything that follows from results.json.
func Files(saved results.Saved) (results.Files, error) {
	page := pageOf(saved)
	html, err := page.html()
	if err != nil {
		return nil, err
	}
	markdown, files := page.Markdown()
	files[HTMLFile], files[markdownFile] = html, markdown
	switch r := saved.(type) {
	case *results.Results:
		files[metricsFile], files[seriesFile], files[summaryFile] = metricsCSV(r), seriesCSV(r), summary(r)
		if r.Sweep != nil {
			files[results.SweepFile] = sweepCSV(r.Sweep)
		}
		files[junitFile], err = junit(r)
	case *results.Replay:
		files[metricsFile] = replayCSV(r)
	}
	return files, err
}

func pageOf(saved results.Saved) Page {
	switch r := saved.(type) {
	case *results.Replay:
		return replayPage(r)
	case *results.Fit:
		return fitPage(r)
	case *results.Limits:
		return limitsPage(r)
	case *results.Tuning:
		return tuningPage(r)
	}
	return Run(saved.(*results.Results))
}

// Summary returns the page for a terminal. Of a scenario's results it has the verdict and the comparison.
func Summary(saved results.Saved) Page {
	r, ok := saved.(*results.Results)
	if !ok {
		return pageOf(saved)
	}
	p := heading(r)
	p.Sections = []Section{verdict(r), {Blocks: []Block{comparisonTable(r), Text(intervalNote(r))}}, adviceSummary(r), liveSummary(r), observed(r), sweep(r), sensitivity(r)}
	p.Sections = slices.DeleteFunc(p.Sections, Section.empty)
	return p
}

// Run returns the whole report of a scenario's results.
func Run(r *results.Results) Page {
	p := heading(r)
	p.Sections = []Section{verdict(r), comparison(r), advice(r), liveSection(r), observed(r), sweep(r), sensitivity(r), overTime(r), why(r), breakdown(r), assumptions(r), reproduceRun(r)}
	p.Sections = slices.DeleteFunc(p.Sections, Section.empty)
	return p
}

// mostCharted bounds the strategies in a chart; tables have them all.
const mostCharted = 24

func charted(r *results.Results) []results.Strategy {
	return r.Strategies[:min(len(r.Strategies), mostCharted)]
}

func heading(r *results.Results) Page {
	var requests []float64
	for _, s := range r.Strategies {
		requests = append(requests, float64(s.Metrics.Get("requests").Mean))
	}
	p := Page{Title: r.Name, Intro: r.Description, Subtitle: fmt.Sprintf("%s × %s, %s each, %s requests a run",
		Count(len(r.Strategies), "strategy", "strategies"), Count(len(r.Seeds), "seed", "seeds"),
		position(r.Duration, metric.Seconds), countRange(requests))}
	for _, s := range charted(r) {
		p.Legend = append(p.Legend, s.Name)
	}
	return p
}
