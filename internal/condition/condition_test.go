package condition

import (
	"math"
	"strings"
	"testing"
)

var names = []string{"cache-aside", `a "b"`}

func TestHolds(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	for _, c := range []struct {
		text   string
		values []Value
		want   bool
	}{
		{"db_qps_peak < 8k", []Value{{7999, 7999}}, true},
		{"db_qps_peak < 8,000/s", []Value{{8000, 8000}}, false},
		{"Stale_Ratio <= 0.1%", []Value{{0.001, 0.001}}, true},
		{"1ms < latency_p99 < 5 ms", []Value{{0.004, 0.004}}, true},
		{"stale_age_max < 1m30s and reads > 0", []Value{{91, 91}, {1, 1}}, false},
		{"cache_bytes_peak < 1KiB", []Value{{1023, 1023}}, true},
		{`db_reads["a \"b\""] < 50% * db_reads['Cache_Aside']`, []Value{{4, 4}, {10, 10}}, true},
		{`abs(hit_ratio - 0.7) < 0.01`, []Value{{0.695, 0.695}}, true},
		{`reads / 2 > 1`, []Value{{3, 3}}, true},
		{`not meets_slo["cache-aside"]`, []Value{{0, 0}}, true},
		{"recovery_time < 5s", []Value{{nan, nan}}, false},
		{"not (recovery_time < 5s)", []Value{{nan, nan}}, false},
		{"recovery_time != 5s", []Value{{nan, nan}}, false},
		{"stale_window_max < 1m", []Value{{30, 300}}, false},
		{"stale_window_max < 10m", []Value{{30, 300}}, true},
		{"stale_window_max > 10s", []Value{{30, inf}}, true},
		{"stale_window_max > 1m", []Value{{30, inf}}, false},
		{"stale_window_max > stale_window_p99", []Value{{30, 300}, {20, 200}}, false},
	} {
		if e, err := Compile(c.text, names); err != nil {
			t.Errorf("%s: %v", c.text, err)
		} else if got := e.Holds(c.values); got != c.want {
			t.Errorf("%s on %v is %v", c.text, c.values, got)
		}
	}
}

func TestMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"stale_ratio < 5":        "5% or 0.05",
		"db_reads < 5m":          "is a count",
		"latency_p99 < 5%":       "is a time",
		"cache_bytes_peak < 2G":  "is a size",
		"hit_ratio":              "expected a comparison",
		"hit_ratio <":            "expected a comparison",
		"1 < 2":                  "names no metric",
		`reads["cache"] > 1`:     `did you mean "cache-aside"?`,
		"reads > 5 parsecs":      "expected a quantity",
		"reads > 1; reads":       "expected a metric",
		"meets_slo < 1":          "expected a comparison",
		"reads in 1..1000000000": "unknown metric",
	} {
		if _, err := Compile(text, names); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", text, err, want)
		}
	}
}

func FuzzCompile(f *testing.F) {
	f.Add(`db_reads["cache-aside"] * 2 < 8k or not meets_slo`, 1.0)
	f.Add("max(latency_p99, 1ms) <= 5 min", 0.5)
	f.Fuzz(func(t *testing.T, text string, value float64) {
		e, err := Compile(text, names)
		if err != nil {
			return
		}
		values := make([]Value, len(e.Refs))
		for i := range values {
			values[i] = Value{value, value}
		}
		e.Holds(values)
		if values[0].Least = math.NaN(); e.Holds(values) {
			t.Error("it holds without data")
		}
	})
}
