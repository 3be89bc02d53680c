package report

import (
	"strings"
	"testing"

	"github.com/cachedrill/cachedrill/internal/results"
)

// With two seeds the margin is 12.706 times half their distance.
func TestAnIntervalStaysWithinWhatIsPossible(t *testing.T) {
	for _, c := range []struct {
		name string
		a, b results.Number
		want string
	}{
		{"stale_ratio", 0.099, 0.101, "10% ±1.3%"},
		{"stale_ratio", 0.002, 0.004, "0.3% (0–1.6%)"},
		{"hit_ratio", 0.98, 0.99, "98.5% (92.1–100%)"},
		{"hit_ratio", 0.9997, 0.9999, "99.98% (99.85–100%)"},
		{"hit_ratio", 0.1, 0.9, "50% (0–100%)"},
		{"stale_window_p99", 1.5, 2.5, "2s (0–8.4s)"},
		{"stale_window_max", 1.5, 2.5, "2.5s "}, // the longest is that of the worst seed
		{"latency_p99", 0.1, 0.5, "300ms (0–2.8s)"},
		{"db_qps_peak", 1000, 1010, "1k/s ±64"},
		{"db_qps_peak", 500, 700, "600/s (0–1.9k)"},
		{"cache_bytes_peak", 1024, 3072, "2KiB (0–15KiB)"},
		{"lost_writes", 0, 1, "0.5 (0–6.9)"},
		{"stale_ratio", 0.00987, 0.01153, "1.07% (0.015–2.1%)"}, // ±1.055% would be rounded to ±1.1%
	} {
		cell := estimateCell(results.Metrics{c.name: estimate(c.name, c.a, c.b)}, c.name)
		if got := cell.Text + " " + cell.Note; got != c.want {
			t.Errorf("%s of %v and %v: got %s, want %s", c.name, c.a, c.b, got, c.want)
		}
	}
}

func TestEveryFormShowsARange(t *testing.T) {
	r := invented([]string{"a", "b"}, 2, 1)
	r.Strategies[0].Metrics["latency_p99"] = estimate("latency_p99", 1, 2, 3) // 2 ± 4.303/√3
	open := estimate("stale_window_max", 1, 2, 3)
	open.Ceilings = []results.Number{60, 60, 60}
	r.Strategies[0].Metrics["stale_window_max"] = open
	all := files(t, r)
	for want, text := range map[string]string{
		" 2s (0–4.5s)":               Summary(r).Terminal(false),
		"| 2s (0–4.5s) |":            string(all["report.md"]),
		"2s <small>(0–4.5s)</small>": string(all["report.html"]),
	} {
		if !strings.Contains(text, want) || !strings.Contains(text, "≥ 3s") {
			t.Errorf("no %q", want)
		}
	}
}
