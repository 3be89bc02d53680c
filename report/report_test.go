package report

import (
	"bytes"
	"encoding/csv"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/cachedrill/cachedrill/internal/metric"
	"github.com/cachedrill/cachedrill/internal/results"
)

var awkwardNames = []string{
	`<script>window.ran=1</script>`, `"><img src=x onerror="window.ran=1">`, `=1+1`, `a|b *c* [d](e) $f$`, "\x1b[31m\x00]]>&", `../../up`,
	"先更新数据库再删除缓存并且延迟双删的策略加上布隆过滤器", strings.Repeat("a very long name ", 11), "cache-aside", "ttl-only", "lease", "guarded",
}

func estimate(name string, runs ...results.Number) results.Estimate {
	m, _ := metric.Lookup(name)
	return results.NewEstimate(m, runs, nil)
}

// invented returns results of three seeds whose figures are noise.
func invented(names []string, points int, step float64) *results.Results {
	source := rand.New(rand.NewPCG(1, 2))
	noise := func(count int) (values []results.Number) {
		for range count {
			values = append(values, results.Number(source.Float64()/9))
		}
		return values
	}
	duration := float64(points) * step
	r := &results.Results{
		Format: results.Format, Name: names[0], Description: strings.Join(names, "\n\n"), Command: names[0], Seeds: []uint64{1, 2, 3}, Duration: duration,
		Events:      []results.Event{{Name: names[0], Spans: [][2]float64{{duration / 4, duration / 2}}}},
		Assumptions: []results.Assumption{{Path: "strategies." + names[0] + ".ttl", Value: "1m"}},
		Expect:      []results.Judgement{{That: names[0]}, {That: "reads > 0", Holds: true}},
	}
	for _, name := range names {
		s := results.Strategy{Name: name, Pattern: "cache-aside", DBCapacity: 0.1, Metrics: results.Metrics{}, Series: results.Series{Step: step, Points: map[string][]results.Number{}}}
		for _, m := range metric.All {
			s.Metrics[m.Name] = estimate(m.Name, noise(3)...)
		}
		for _, series := range []string{"db_qps", "hit_ratio", "error_ratio", "stale_ratio", "latency_p50", "latency_p99"} {
			s.Series.Points[series] = noise(points)
		}
		s.Series.Points["db_utilization"] = s.Series.Points["db_qps"]
		s.Events, s.Nodes = []results.Episode{{Name: names[0]}}, []results.Node{{Utilization: 0.5}, {Utilization: 0.1}}
		s.VisibleWithin = []results.Visibility{{Seconds: 0, Share: 0.5}, {Seconds: 1, Share: 1}}
		r.Strategies = append(r.Strategies, s)
	}
	return r
}

func files(t testing.TB, r results.Saved) results.Files {
	t.Helper()
	all, err := Files(r)
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func requireWellFormed(t *testing.T, all results.Files) {
	for name, content := range all {
		if extension := path.Ext(name); extension != ".svg" && extension != ".xml" {
			continue
		}
		for decoder := xml.NewDecoder(bytes.NewReader(content)); ; {
			token, err := decoder.Token()
			if errors.Is(err, io.EOF) {
				break
			}
			if start, ok := token.(xml.StartElement); err != nil || ok && slices.Contains([]string{"script", "img"}, start.Name.Local) {
				t.Fatalf("%s: %v %v", name, token, err)
			}
		}
	}
}

func TestNamesStayText(t *testing.T) {
	r := invented(awkwardNames, 20, 1)
	all := files(t, r)
	requireWellFormed(t, all)
	for _, name := range []string{"metrics.csv", "series.csv"} {
		rows, err := csv.NewReader(bytes.NewReader(all[name])).ReadAll()
		if err != nil || !slices.ContainsFunc(rows, func(row []string) bool { return row[0] == "'=1+1" }) {
			t.Errorf("%s has no guarded formula: %v", name, err)
		}
	}
	markdown, _, _ := strings.Cut(string(all["report.md"]), "~~~")
	for _, markup := range []string{"<script", "<img", "a|b", " *c* ", "[d](e)", "$f$", "\x1b"} {
		if strings.Contains(markdown, markup) {
			t.Errorf("report.md holds %q", markup)
		}
	}
	for line := range strings.Lines(Summary(r).Terminal(false)) {
		if ansi.StringWidth(line) > 100 || strings.ContainsAny(line, "\x1b\x00") {
			t.Errorf("the terminal gets %q", line)
		}
	}
	if junit := string(all["junit.xml"]); !strings.Contains(junit, `tests="2" failures="1"`) {
		t.Errorf("got %s", junit)
	}
}

func TestFourHoursStaySmallAndKeepTheirSpikes(t *testing.T) {
	r := invented(awkwardNames, 1800, 8)
	r.Strategies[3].Series.Points["db_qps"][1001] = 77_700
	page := files(t, r)["report.html"]
	if len(page) > 2<<20 || !bytes.Contains(page, []byte(" to 77.7k/s")) {
		t.Errorf("%d bytes, or the spike is gone", len(page))
	}
}

func TestVerdictClaimsOnlyWhatIsBeyondTheNoise(t *testing.T) {
	r := invented([]string{"a", "b", "c"}, 2, 1)
	for _, s := range r.Strategies[1:] {
		maps.Copy(s.Metrics, r.Strategies[0].Metrics) // they differ only in what follows
	}
	for name, runs := range map[string][3][]results.Number{
		"db_qps_mean": {{100, 200, 300}, {110, 211, 309}, {500, 600, 700}}, // wide, but clear seed by seed
		"db_qps_peak": {{100, 200, 300}, {200, 100, 310}, {900, 910, 1100}},
		"stale_ratio": {{0.1, 0.3, 0.2}, {0.3, 0.1, 0.3}, {0.2, 0.4, 0.1}},
		"lost_writes": {{0, 0, 0}, {3, 3, 3}, {0, 0, 0}},
		// None refuses work, which would keep it from leading.
		"error_ratio": {{0, 0, 0}, {0, 0, 0}, {0, 0, 0}}, "degraded_ratio": {{0, 0, 0}, {0, 0, 0}, {0, 0, 0}}, "false_absent": {{0, 0, 0}, {0, 0, 0}, {0, 0, 0}},
	} {
		for i := range runs {
			r.Strategies[i].Metrics[name] = estimate(name, runs[i]...)
		}
	}
	r.Strategies[2].Metrics["recovery_time"] = estimate("recovery_time", 1, results.Null, 1)
	text := strings.Join(strings.Fields(Summary(r).Terminal(false)), " ")
	for _, want := range []string{
		"mean database load: lowest with a (200/s), against 210/s to 600/s with the others", "peak database load: highest with c (970/s), against 200/s to 203/s with the others",
		"no leader beyond the noise in stale reads", "3 lost writes a run", "c did not recover",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in: %s", want, text)
		}
	}
}

// In a closed loop a slow strategy is asked less, so the first one's counts do not speak for all.
func TestCountsAreThoseOfEachStrategy(t *testing.T) {
	r := invented([]string{"lossy", "slow", "fast"}, 2, 1)
	for i, count := range []results.Number{9000, 100, 2000} {
		metrics := r.Strategies[i].Metrics
		metrics["requests"] = estimate("requests", count+10, count+10, count+10)
		metrics["reads"] = estimate("reads", count, count, count)
		metrics["writes"] = estimate("writes", 10, 10, 10)
		for _, name := range metric.Harms {
			if i > 0 {
				metrics[name] = estimate(name, 0, 0, 0)
			}
		}
	}
	text := Summary(r).Terminal(false)
	for _, want := range []string{"110 to 9.01k requests a run", "the others: 0 in 300 to 6k reads and 30 writes"} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in: %s", want, text)
		}
	}
}

func TestQuantity(t *testing.T) {
	for want, got := range map[string]string{
		"99.9997%": Quantity(0.999997, metric.Ratio), "0.0002%": Quantity(2e-6, metric.Ratio), "100%": Quantity(1, metric.Ratio), "0%": Quantity(0, metric.Ratio),
		"1k/s": Quantity(999.9, metric.PerSecond), "12.3M": Quantity(12_345_678, metric.Count), "1.5KiB": Quantity(1536, metric.Bytes),
		"90s": Quantity(90, metric.Seconds), "5min": Quantity(300, metric.Seconds), "500µs": Quantity(5e-4, metric.Seconds), "0s": Quantity(0, metric.Seconds),
		noData: Quantity(math.NaN(), metric.Count),
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAxesBearAnyValues(t *testing.T) {
	for _, values := range [][]float64{nil, {0, 0}, {5, 5}, {math.NaN()}, {math.Inf(1), 1}, {1e-25, 1e25}, {-1, 0, 1}, {1 - 1e-15, 1}} {
		for _, axis := range []chartAxis{{}, {Log: true}, {Tight: true}, {Unit: metric.Seconds, Max: 1e20}} {
			svg := lineChart{X: axis, Y: axis, At: values, Lines: []chartLine{{Values: values}}}.draw().svg("")
			if strings.Contains(svg, "NaN") || strings.Contains(svg, "Inf") {
				t.Errorf("%v on %+v: %s", values, axis, svg)
			}
		}
	}
}

func FuzzSavedResults(f *testing.F) {
	small := invented([]string{"a", "b"}, 2, 1)
	for _, s := range small.Strategies {
		for name := range s.Metrics {
			if titles[name] == "" {
				delete(s.Metrics, name)
			}
		}
	}
	saved, err := results.Marshal(small)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(saved)
	f.Fuzz(func(t *testing.T, saved []byte) {
		if r, err := results.Unmarshal(saved); err == nil {
			requireWellFormed(t, files(t, r))
			Summary(r).Terminal(true)
		}
	})
}

func BenchmarkFiles(b *testing.B) {
	for _, points := range []int{120, 1800} {
		r := invented(awkwardNames, points, 8)
		b.Run(fmt.Sprint(points, " points"), func(b *testing.B) {
			for b.Loop() {
				files(b, r)
			}
		})
	}
}

func TestLongLabelsKeepBothEnds(t *testing.T) {
	const name = "the platform team's proposal, without 布隆过滤器"
	got := fitLabel(name, 150)
	if !strings.HasPrefix(got, "the plat") || !strings.HasSuffix(got, "过滤器") || labelWidth(got) > 150 {
		t.Errorf("got %q", got)
	}
}

func TestARunWithoutReadsHasNoChartsOfThem(t *testing.T) {
	r := invented([]string{"a", "b"}, 10, 1)
	for _, s := range r.Strategies {
		delete(s.Metrics, "stale_ratio")
	}
	all := files(t, r)
	for plot, want := range map[string]bool{"errors": true, "hit-ratio": false, "outcomes": false, "staleness-against-mean-load": false} {
		if _, got := all["plots/"+plot+".svg"]; got != want {
			t.Errorf("%s is drawn: %v", plot, got)
		}
	}
}

func TestTheModelsLimitsAreThoseOfTheManual(t *testing.T) {
	manual, err := os.ReadFile("../docs/model.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(strings.ReplaceAll(string(manual), "\r", ""), "## What it leaves out\n\n")
	list, _, _ := strings.Cut(section, "\n\n")
	var lines []string
	for _, limit := range leftOut {
		lines = append(lines, "- "+limit.Text)
	}
	if got := strings.Join(lines, "\n"); got != strings.TrimSpace(list) {
		t.Errorf("the report has\n%s\nand the manual\n%s", got, list)
	}
}
