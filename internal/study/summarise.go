package study

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/workload"
)

// sample is the runs of one strategy, one for each seed.
type sample struct {
	scenario.Strategy
	layout
	runs      []*measure.Result
	exposures []exposure // for each kind of data
	faulty    bool       // the scenario has faults
}

func samplesOf(s *scenario.Scenario, runs []*measure.Result) []sample {
	samples := make([]sample, len(s.Strategies))
	population := workload.NewPopulation(s.Data, s.Workload, s.Seed)
	bands := make([][]workload.Band, len(s.Data))
	for data := range bands {
		bands[data] = population.Bands(data)
	}
	for i, strategy := range s.Strategies {
		samples[i] = sample{strategy, layOut(s, i), runs[i*s.Runs : (i+1)*s.Runs], exposures(s, strategy, bands), len(s.Faults) > 0}
	}
	return samples
}

// Summarise turns a result for each of Tasks(s) into Results. It depends on nothing else.
func Summarise(s *scenario.Scenario, runs []*measure.Result) *results.Results {
	r := &results.Results{
		Format: results.Format, Name: s.Name, Description: s.Description, Duration: s.Duration.Seconds(), Scenario: s.JSON(),
		Events: []results.Event{}, Regions: s.RegionNames(),
	}
	for run := range s.Runs {
		r.Seeds = append(r.Seeds, Seed(s, run))
	}
	for _, a := range s.Assumptions() {
		r.Assumptions = append(r.Assumptions, results.Assumption(a))
	}
	for _, stream := range s.Workload {
		r.Streams = append(r.Streams, results.Stream{Name: stream.Name, Hostile: stream.Hostile()})
	}
	for _, e := range events(s, s.Strategies[0].System.App.Instances) {
		saved := results.Event{Name: e.name, Attack: e.attack}
		for _, span := range e.spans {
			saved.Spans = append(saved.Spans, [2]float64{span.From.Seconds(), span.To.Seconds()})
		}
		r.Events = append(r.Events, saved)
	}
	samples := samplesOf(s, runs)
	for _, m := range samples {
		r.Strategies = append(r.Strategies, m.summarise(s, r.Events))
	}
	judge(s, samples, r, 1)
	r.Warnings, r.Observed = warnings(s, samples), observations(s, samples)
	var harmed Warnings
	for _, strategy := range r.Strategies {
		harmed.Add(strategy.Name, HarmWarnings(s.SLO, strategy.Standing(), strategy.Metrics))
	}
	r.Warnings = append(r.Warnings, harmed.Sentences()...)
	return r
}

func (m sample) summarise(s *scenario.Scenario, events []results.Event) results.Strategy {
	saved := results.Strategy{
		Name: m.Name, Pattern: m.Pattern, Defences: []string{}, DBCapacity: results.Number(m.ReadCapacity()),
		Metrics: m.metrics(0), Series: m.series(0), VisibleWithin: m.visibility(), Nodes: m.nodes(), Events: []results.Episode{},
		Streams: map[string]results.Metrics{}, StreamSeries: map[string]results.Series{}, Data: map[string]results.Metrics{},
	}
	for _, spec := range m.Specs {
		for _, defence := range spec.Defences {
			if !slices.Contains(saved.Defences, defence.Name) {
				saved.Defences = append(saved.Defences, defence.Name)
			}
		}
	}
	for i, scope := range m.streams {
		if saved.Streams[s.Workload[i].Name] = m.metrics(scope); m.scopes[scope].Series {
			saved.StreamSeries[s.Workload[i].Name] = m.series(scope)
		}
	}
	for i, scope := range m.data {
		if len(s.Data) > 1 {
			saved.Data[s.Data[i].Name] = m.metrics(scope)
		}
	}
	if m.regions != nil {
		saved.Regions, saved.RegionSeries = map[string]results.Metrics{}, map[string]results.Series{}
	}
	for i, scope := range m.regions {
		saved.Regions[s.Regions[i].Name], saved.RegionSeries[s.Regions[i].Name] = m.metrics(scope), m.series(scope)
	}
	for i, scope := range m.events {
		span := m.scopes[scope]
		saved.Events = append(saved.Events, results.Episode{Name: events[i].Name, From: span.From.Seconds(), To: span.To.Seconds(), Metrics: m.metrics(scope)})
	}
	return saved
}

// each returns a figure from every seed.
func (m sample) each(scope int, figure func(measure.Figures) float64) []results.Number {
	values := make([]results.Number, len(m.runs))
	for i, run := range m.runs {
		values[i] = results.Number(figure(run.Scopes[scope]))
	}
	return values
}

// at returns a list's item, or NaN beyond its end.
func at(values []float64, i int) float64 {
	if i < len(values) {
		return values[i]
	}
	return math.NaN()
}

func (m sample) series(scope int) results.Series {
	first := m.runs[0].Scopes[scope].Series
	series := results.Series{Step: first.Step.Seconds(), Points: map[string][]results.Number{}}
	for name, points := range first.Points {
		for i := range points {
			mean := results.Mean(m.each(scope, func(f measure.Figures) float64 { return at(f.Series.Points[name], i) }))
			short, _ := strconv.ParseFloat(strconv.FormatFloat(float64(mean), 'g', 7, 64), 64) // 7 digits halve results.json
			series.Points[name] = append(series.Points[name], results.Number(short))
		}
	}
	return series
}

func (m sample) visibility() []results.Visibility {
	all := []results.Visibility{}
	for i, limit := range measure.VisibilityLimits {
		share := results.Mean(m.each(0, func(f measure.Figures) float64 { return at(f.VisibleWithin, i) }))
		all = append(all, results.Visibility{Seconds: limit.Seconds(), Share: share})
	}
	return all
}

// nodes averages the load by rank, not by node: each seed puts the hot keys elsewhere, and a mean
// by node would hide them.
func (m sample) nodes() []results.Node {
	var byRank [][]measure.NodeLoad // and then by seed
	for _, run := range m.runs {
		ranked := slices.SortedStableFunc(slices.Values(run.Scopes[0].Nodes), func(a, b measure.NodeLoad) int {
			return cmp.Or(cmp.Compare(b.Utilization, a.Utilization), cmp.Compare(b.OpsPerSecond, a.OpsPerSecond))
		})
		for rank, load := range ranked {
			if rank == len(byRank) {
				byRank = append(byRank, nil)
			}
			byRank[rank] = append(byRank[rank], load)
		}
	}
	nodes := []results.Node{}
	for _, loads := range byRank {
		nodes = append(nodes, meanNode(loads))
	}
	return nodes
}

func meanNode(loads []measure.NodeLoad) results.Node {
	var names []string
	var ops, busy, peak []results.Number
	for _, load := range loads {
		names = append(names, load.Name)
		ops = append(ops, results.Number(load.OpsPerSecond))
		busy = append(busy, results.Number(load.Utilization))
		peak = append(peak, results.Number(load.UtilizationPeak))
	}
	return results.Node{Names: names, OpsPerSecond: results.Mean(ops), Utilization: results.Mean(busy), UtilizationPeak: results.Mean(peak)}
}
