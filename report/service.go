package report

// This file reports what fit found of a running service.

import (
	"fmt"
	"slices"

	"github.com/cachedrill/cachedrill/internal/metric"
	"github.com/cachedrill/cachedrill/internal/results"
)

func servicePage(f *results.Fit) Page {
	var sources []string
	for _, source := range f.Service.Sources {
		sources = append(sources, source.Name+" ("+source.Holds+")")
	}
	p := Page{Title: "Fit of today's service", Subtitle: "From " + listInWords(sources)}
	p.Sections = []Section{serviceVerdict(f), serviceAnswers(f.Service), serviceKinds(f.Service)}
	if f.HasTrace() {
		p.Legend = []string{"trace", "fitted"}
		traffic := fitTraffic(f)
		traffic.Blocks = slices.Concat([]Block{Text(traceLine(f.Trace))}, traffic.Blocks, []Block{fitCharts(f)})
		p.Sections = append(p.Sections, traffic, fitKeys(f), traceNotes(f.Trace, curvesNote))
	}
	p.Sections = slices.DeleteFunc(p.Sections, Section.empty)
	return p
}

var checkUnits = map[string]metric.Unit{
	results.HitRatioCheck: metric.Ratio, results.MissesCheck: metric.PerSecond, results.EntriesCheck: metric.Count,
	results.MemoryCheck: metric.Bytes, results.EvictionsCheck: metric.PerSecond,
}

func serviceVerdict(f *results.Fit) Section {
	s := f.Service
	verdict := List{{Tone: Good, Text: "The fitted scenario gives today's figures."}}
	switch {
	case s.Checks == nil:
		verdict = List{{Tone: Caution, Text: "No file shows how the cache does, so the scenario's cache is a guess. Give Redis's INFO or Memcached's stats too."}}
	case slices.ContainsFunc(s.Checks, func(c results.ServiceCheck) bool { return !c.Close }):
		verdict = List{{Tone: Bad, Text: "The fitted scenario does not give today's figures, so do not rely on what it predicts.", Details: []string{
			"The cache may be still filling, hold keys of other services, or be asked for rows that do not exist.",
		}}}
	case !f.Close:
		verdict[0].Tone = Caution
	}
	if f.HasTrace() && !f.Curve.Close {
		verdict = append(verdict, Statement{Tone: Bad, Text: "The scenario lacks the trace's LRU curve: the trace has bursts, scans or changing favourites, or does not go with the other files. " +
			"To study small or local caches, use the trace itself:", Details: []string{f.Stream}})
	}
	if s.Measure != "" {
		verdict = append(verdict, Statement{Tone: Unsure, Text: "Other models fit as well, and predict differently. The measurement that would narrow them most is " + s.Measure})
	}
	blocks := []Block{append(verdict, cautions(s.Notes)...)}
	table := Table{Prose: true, Header: []string{"figure", "production", "fitted", "result"}}
	for _, c := range s.Checks {
		table.Rows = append(table.Rows, checkRow(c.Metric, c.Observed, c.Fitted, checkUnits[c.Metric], c.Close))
	}
	if table.Rows = append(table.Rows, curveRows(f.Curve)...); table.Rows != nil {
		blocks = append(blocks, table)
	}
	return Section{Title: "Verdict", Blocks: blocks}
}

func serviceAnswers(s *results.Service) Section {
	if len(s.Answers) == 0 {
		return Section{}
	}
	table := Table{Header: []string{"with", "hit ratio", "range", "misses", "range"}}
	for _, a := range s.Answers {
		hits := func(misses float64) string { return Quantity(1-misses/a.Reads, metric.Ratio) }
		rate := func(misses float64) string { return Quantity(misses, metric.PerSecond) }
		table.Rows = append(table.Rows, TextRow(a.Question, hits(a.Misses), hits(a.Most)+" to "+hits(a.Fewest), rate(a.Misses), rate(a.Fewest)+" to "+rate(a.Most)))
	}
	return Section{Title: "Predictions", Blocks: []Block{table, Text("Each range is over " + Count(s.Models, "model that fits", "models that fit") + " the files. The other figures are the scenario's.")}}
}

func serviceKinds(s *results.Service) Section {
	table := Table{Header: []string{"data", "reads", "writes", "keys", "popularity", "mean size", "TTL"}}
	for _, k := range s.Kinds {
		law, ttl := fmt.Sprintf("Zipf %.2f", float64(k.Exponent)), Quantity(float64(k.TTL), metric.Seconds)
		if k.Exponent.IsNull() {
			law = "in tiers"
		}
		if k.TTL.IsNull() {
			ttl = "none"
		}
		table.Rows = append(table.Rows, TextRow(k.Name, Quantity(k.Reads, metric.PerSecond), Quantity(k.Writes, metric.PerSecond), Quantity(k.Keys, metric.Count), law, Quantity(k.Size, metric.Bytes), ttl))
	}
	return Section{Title: "The scenario", Blocks: []Block{table, Text("Each line of the scenario says which file it came from, or that it is a guess. " +
		"No file shows what the database can take, so put in db.capacity before you study an overload.")}}
}
