package fit

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/scenario"
	_ "github.com/cachedrill/cachedrill/internal/simtest" // for its setting of the collector
	"github.com/cachedrill/cachedrill/internal/study"
	"github.com/cachedrill/cachedrill/sim"
	"github.com/cachedrill/cachedrill/workload/trace"
)

func traced(text []byte) Input {
	return Input{Open: func(o trace.Options) (*trace.Reader, error) { return trace.NewReader(bytes.NewReader(text), "-", o) }}
}

func fit(t *testing.T, text []byte) *results.Fit {
	t.Helper()
	f, err := Run(t.Context(), traced(text))
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// zipfTrace draws from a table of every rank, and so shares no code with the workload package.
func zipfTrace(requests, keys int, exponent float64) (text []byte) {
	upTo, total, source := make([]float64, keys), 0.0, random.New(1, "trace")
	for i := range upTo {
		total += math.Pow(float64(i+1), -exponent)
		upTo[i] = total
	}
	for range requests {
		rank, _ := slices.BinarySearch(upTo, source.Float()*total)
		text = fmt.Appendf(text, "%d\n", rank)
	}
	return text
}

func TestFitRecoversTheExponentAndTheCurve(t *testing.T) {
	for _, exponent := range []float64{0.3, 0.6, 0.9, 1, 1.3} {
		for _, keys := range []int{2000, 100_000} {
			f := fit(t, zipfTrace(150_000, keys, exponent))
			if math.Abs(f.Zipf.Exponent-exponent) > 0.03 || f.Curve.Distance > 0.02 || !f.Close || f.Groups != 1 {
				t.Errorf("Zipf %g over %d keys: fitted %g over %d, at a distance of %g", exponent, keys, f.Zipf.Exponent, f.Zipf.Keys, f.Curve.Distance)
			}
		}
	}
}

func TestALoopIsCalledAPoorFit(t *testing.T) {
	var text []byte
	for i := range 20_000 {
		text = fmt.Appendf(text, "%d\n", i%1000)
	}
	// With room for 70% of the keys, a loop never hits, and independent draws hit about 70% of the time.
	if f := fit(t, text); f.Close || math.Abs(f.Curve.Distance-0.67) > 0.03 || !strings.Contains(f.Scenario, "Use the trace itself") {
		t.Errorf("%+v", f.Curve)
	}
}

func TestFitCountsWhatTheTraceHolds(t *testing.T) {
	text := []byte("time,key,op,size,ttl\n")
	for second := range 20 {
		for i := range 100 + 800*(second/10) {
			text = fmt.Appendf(text, "%d,user:v2:%d,get,100,\n", second, i%10)
		}
		text = fmt.Appendf(text, "%d,page:%d:html,set,%d,60\n", second, second, 5000+second)
	}
	f := fit(t, text)
	got := fmt.Sprint(f.Duration, f.Rate.Mean, f.Rate.Peak, f.SeenOnce, f.TTLs, f.HotKeys[0], f.BigKeys[0], f.Sizes.P50, f.Prefixes)
	want := "20 501 901 20 [{60 1}] {user:v2:0 1000 100} {page:19:html 1 5019} 5004 " +
		"[{user:v2: 10 10000 1000 {user:v2:0 1000 100} {user:v2:0 1000 100}} {page: 20 20 100190 {page:0:html 1 5000} {page:19:html 1 5019}}]"
	// The users' keys get 10,000 of the 10,020 requests, and so that share of 901/s.
	if got != want || !strings.Contains(f.Scenario, "{at: 10s, rate: 899/s}") || !strings.Contains(f.Scenario, "ttl: 1m") {
		t.Errorf("got  %s\nwant %s\n%s", got, want, f.Scenario)
	}
}

func TestTinyTracesGiveValidScenarios(t *testing.T) {
	for _, text := range []string{"a\n", "a\nb\nc\n", "a\na\na\n", "time,key,size\n0,a,4000000000\n90000000,b,1\n", "time,key\n0,a\n0.000001,a\n", "time,key,op\n0,a,set\n90000,a,get\n90000,a,fill\n", "key,op\na,get\na,fill\n"} {
		if f := fit(t, []byte(text)); f.Zipf.Keys < f.Trace.Keys {
			t.Errorf("%q: %d keys", text, f.Zipf.Keys)
		}
	}
}

// popular returns a source of keys under Zipf 0.9, the most popular being 0.
func popular(keys int) func() int {
	ranks := strings.Fields(string(zipfTrace(60_000, keys, 0.9)))
	return func() (rank int) {
		rank, _ = strconv.Atoi(ranks[0])
		ranks = ranks[1:]
		return rank
	}
}

// table returns a trace of 60,000 steps, a millisecond apart.
func table(rows func(step int, add func(key, size int, op string))) []byte {
	text := []byte("time,key,size,op\n")
	for step := range 60_000 {
		rows(step, func(key, size int, op string) {
			text = fmt.Appendf(text, "%.3f,p%d,%d,%s\n", float64(step)/1000, key, size, op)
		})
	}
	return text
}

// mean runs a scenario as a user would, and returns a metric's mean over its seeds.
func mean(t *testing.T, text, metric string, sets ...string) (mean float64) {
	t.Helper()
	var overrides []scenario.Override
	for _, set := range sets {
		path, value, _ := strings.Cut(set, "=")
		overrides = append(overrides, scenario.Override{Path: path, Value: value})
	}
	s, err := scenario.Parse("scenario.yaml", []byte(text), overrides...)
	if err != nil {
		t.Fatal(err)
	}
	runs, err := study.Perform(t.Context(), study.Tasks(s), sim.Run, study.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, run := range runs {
		mean += run.Scopes[0].Values[metric] / float64(len(runs))
	}
	return mean
}

// playing returns a scenario whose stream is the trace, from a file.
func playing(t *testing.T, text []byte) string {
	file := filepath.Join(t.TempDir(), "trace.csv")
	if err := os.WriteFile(file, text, 0o666); err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("runs: 1\nduration: 60s\nworkload: {trace: %q}\nstrategies: [{pattern: cache-aside, ttl: never}]", file)
}

func TestSizesFollowPopularity(t *testing.T) {
	next := popular(6000)
	text := table(func(_ int, add func(int, int, string)) {
		key, size := next(), 200
		if key < 300 {
			size = 50_000
		}
		add(key, size, "get")
	})
	f := fit(t, text)
	for _, capacity := range []string{"cache.capacity=3MB", "cache.capacity=12MB", "cache.capacity=600"} {
		if got, want := mean(t, f.Scenario, "hit_ratio", capacity, "runs=1"), mean(t, playing(t, text), "hit_ratio", capacity); !f.Close || math.Abs(got-want) > 0.03 {
			t.Errorf("%s: the scenario hits %.3f, and the trace %.3f; close: %v", capacity, got, want, f.Close)
		}
	}
}

func TestWritesFallWhereTheyDidInTheTrace(t *testing.T) {
	next := popular(6000)
	text := table(func(step int, add func(int, int, string)) {
		if step%10 == 0 {
			add(5999-next(), 1000, "set")
		} else {
			add(next(), 1000, "get")
		}
	})
	f, sets := fit(t, text), []string{"strategies.0.pattern=ttl-only", "cache.capacity=unlimited"}
	// Writes that followed the reads would make over half of them stale.
	if got, want := mean(t, f.Scenario, "stale_ratio", sets...), mean(t, playing(t, text), "stale_ratio", sets...); !f.Close || math.Abs(got-want) > 0.03 {
		t.Errorf("the scenario is %.3f stale, and the trace %.3f; %+v", got, want, f.Checks)
	}
}

func TestWritesThatComeLastAreAPoorFit(t *testing.T) {
	next := popular(1000)
	f := fit(t, table(func(step int, add func(int, int, string)) {
		if step < 59_400 {
			add(next(), 1000, "get")
		} else {
			add(next(), 1000, "set")
		}
	}))
	// No read of the trace can be stale. The miss ratios alone do not show that.
	if stale := f.Checks[len(f.Checks)-1]; !f.Curve.Close || f.Close || stale.Trace != 0 || stale.Close {
		t.Errorf("%+v, %+v", f.Curve, f.Checks)
	}
}

func TestARecordedCacheGivesTheCapacityAndTheStart(t *testing.T) {
	for start, unrecorded := range map[string]int{"start: warm": 20_000, "start: cold": 0} {
		next, cached, reads, hits := popular(6000), []int{}, 0.0, 0.0
		f := fit(t, table(func(step int, add func(int, int, string)) { // an LRU cache of 1,500 entries
			key := next()
			at := slices.Index(cached, key)
			if step >= unrecorded {
				add(key, 100, "get")
				if reads++; at >= 0 {
					hits++
				} else {
					add(key, 100, "fill")
				}
			}
			if at >= 0 {
				cached = slices.Delete(cached, at, at+1)
			}
			cached = slices.Insert(cached[:min(len(cached), 1499)], 0, key)
		}))
		entries := mean(t, f.Scenario, "cache_entries_peak", "runs=1")
		if got := mean(t, f.Scenario, "hit_ratio"); !f.Close || math.Abs(got-hits/reads) > 0.02 || math.Abs(entries-1500) > 150 || !strings.Contains(f.Scenario, start) {
			t.Errorf("the scenario hits %.3f, and the cache did %.3f; %+v\n%s", got, hits/reads, f.Checks, f.Scenario)
		}
	}
}

func TestRefillsThatLookLikeWritesEarnNoCheckMark(t *testing.T) {
	// Each value holds the time at which it was made, so a refill never stores the same one again.
	var text []byte
	next, cached := popular(3000), []int{}
	for step := range 30_000 {
		key, now := next(), 1.7e9+float64(step)/1000
		text = fmt.Appendf(text, "%.6f [0 127.0.0.1:1] \"get\" \"p%d\"\n", now, key)
		if at := slices.Index(cached, key); at >= 0 {
			cached = slices.Delete(cached, at, at+1)
		} else {
			text = fmt.Appendf(text, "%.6f [0 127.0.0.1:1] \"set\" \"p%d\" \"%05d\"\n", now+0.0005, key, step)
		}
		cached = slices.Insert(cached[:min(len(cached), 499)], 0, key)
	}
	f := fit(t, text)
	if last := f.Checks[len(f.Checks)-1]; f.Close || last.Close || !strings.Contains(last.Condition, "refills") || !strings.Contains(strings.Join(f.Trace.Notes, ""), "refills") {
		t.Errorf("%+v, %q", f.Checks, f.Trace.Notes)
	}
}

func TestKeysThatNeverRepeatAreRefused(t *testing.T) {
	text := []byte("key,url\n")
	for i := range 100 {
		text = fmt.Appendf(text, "k%d,/p/%d\n", i, i%7)
	}
	_, err := Run(t.Context(), traced(text))
	if err == nil || !strings.Contains(err.Error(), `key from "key", so choose another column with --key`) {
		t.Error(err)
	}
}

func TestATraceWithAMistypedCenturyIsFitted(t *testing.T) {
	const line = `192.0.2.7 - - [14/Mar/%d:09:00:00 +0000] "GET /a HTTP/1.1" 200 5` + "\n"
	for _, text := range []string{"time,key\n0,a\n1,a\n9000000000,a\n", fmt.Sprintf(line+line, 2024, 2924)} {
		if f := fit(t, []byte(text)); f.Duration < 9e9 || len(f.Rate.Points) > mostSteps {
			t.Errorf("%q: %v seconds in %d steps", text, f.Duration, len(f.Rate.Points))
		}
	}
}
