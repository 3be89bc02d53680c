package fit

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/workload/trace"
)

func fit(t *testing.T, text []byte) *results.Fit {
	t.Helper()
	f, err := Run(t.Context(), func(o trace.Options) (*trace.Reader, error) { return trace.NewReader(bytes.NewReader(text), "-", o) }, trace.Options{})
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
			if math.Abs(f.Zipf.Exponent-exponent) > 0.03 || f.Curve.Distance > 0.02 || !f.Curve.Close {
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
	if f := fit(t, text); f.Curve.Close || math.Abs(f.Curve.Distance-0.67) > 0.03 || !strings.Contains(f.Scenario, "Use the trace itself") {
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
	if got != want || !strings.Contains(f.Scenario, "{at: 10s, rate: 901/s}") || !strings.Contains(f.Scenario, "ttl: 1m") {
		t.Errorf("got  %s\nwant %s\n%s", got, want, f.Scenario)
	}
}

func TestTinyTracesGiveValidScenarios(t *testing.T) {
	for _, text := range []string{"a\n", "a\nb\nc\n", "a\na\na\n", "time,key,size\n0,a,4000000000\n90000000,b,1\n", "time,key\n0,a\n0.000001,a\n"} {
		if f := fit(t, []byte(text)); f.Zipf.Keys < f.Trace.Keys {
			t.Errorf("%q: %d keys", text, f.Zipf.Keys)
		}
	}
}
