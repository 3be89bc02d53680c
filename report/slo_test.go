package report

import (
	"strings"
	"testing"

	"github.com/cachedrill/cachedrill/internal/results"
)

func requireAll(t *testing.T, what, text string, wanted ...string) {
	t.Helper()
	text = strings.Join(strings.Fields(text), " ")
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%s lacks %q", what, want)
		}
	}
}

func judged(j results.Judgement) *results.Results {
	r := invented([]string{"a"}, 2, 1)
	s := &r.Strategies[0]
	s.MeetsSLO, s.Decided, s.SLO, r.Expect = &j.Holds, j.Decided, []results.Judgement{j}, []results.Judgement{j}
	return r
}

func TestTooCloseToCallIsNeverShownAsAPass(t *testing.T) {
	r := judged(results.Judgement{
		That: "stale_ratio < 1%", Holds: true, Decided: new(false), SeedsHeld: 3,
		Figures: []results.Reading{{Metric: "stale_ratio", Value: 0.009, Interval: &[2]results.Number{0.005, 0.02}}},
	})
	all := files(t, r)
	all["terminal"] = []byte(Summary(r).Terminal(false))
	for _, name := range []string{"terminal", "report.html", "report.md", "metrics.csv", "junit.xml"} {
		text := string(all[name])
		if requireAll(t, name, text, "too close to call"); strings.Contains(text, "✓") || strings.Contains(text, "meets the SLO") {
			t.Errorf("%s shows a pass", name)
		}
	}
	requireAll(t, "the terminal", string(all["terminal"]), "got 0.9%, with a 95% interval of 0.5–2%")
	requireAll(t, "junit.xml", string(all["junit.xml"]), `skipped="2"`)
}

func TestABoundThatHeldSaysForHowMuchTrafficAndWhatVerifyFinds(t *testing.T) {
	r := judged(results.Judgement{
		That: "lost_writes == 0", Holds: true, Decided: new(true), SeedsHeld: 3,
		Figures: []results.Reading{{Metric: "lost_writes", WorstSeed: true, Extreme: true}},
	})
	s := &r.Strategies[0]
	s.Metrics["reads"], s.Metrics["writes"] = estimate("reads", 1000, 1000, 1000), estimate("writes", 10, 20, 30)
	s.Verified = []results.Verification{{Fault: "none"}, {Fault: "app-crash"}}
	s.Verified[1].Properties.Durable.Verdict = results.Broken
	requireAll(t, "the summary", Summary(r).Terminal(false), "✓ a meets", "3k reads and 60 writes", "a write can be lost with app-crash")
}

func TestRefusingWorkEarnsNoLead(t *testing.T) {
	for _, refusal := range []string{"error_ratio", "degraded_ratio", "false_absent"} {
		r := invented([]string{"serves", "fails", "slow"}, 2, 1)
		for i, load := range []results.Number{900, 90, 2000} {
			m := r.Strategies[i].Metrics
			for name, value := range map[string]results.Number{"error_ratio": 0, "degraded_ratio": 0, "false_absent": 0, "user_reads": 1, "db_qps_mean": load} {
				m[name] = estimate(name, value, value, value)
			}
		}
		if got := rank(r, r.Strategies, "db_qps_mean"); got.order[0].Name != "fails" {
			t.Fatalf("while it answers, the lowest load is that of %s", got.order[0].Name)
		}
		r.Strategies[1].Metrics[refusal] = estimate(refusal, 0.82, 0.82, 0.82)
		if got := rank(r, r.Strategies, "db_qps_mean"); got.leaders != 1 || got.order[0].Name != "serves" {
			t.Errorf("with %s: %d lead, and %s is first", refusal, got.leaders, got.order[0].Name)
		}
		requireAll(t, "the summary", Summary(r).Terminal(false), "left out for refusing work", "fails (82%)")
	}
}

func TestResultsSavedWithoutDecidedStillOpen(t *testing.T) {
	r, err := results.LoadRun("testdata/without-decided.json")
	if err != nil {
		t.Fatal(err)
	}
	all := files(t, r)
	requireWellFormed(t, all)
	requireAll(t, "the summary", Summary(r).Terminal(false), "✓ no-cache meets the SLO", "1 expectation holds", "2 seeds")
	if strings.Contains(string(all["report.html"]), "too close") {
		t.Error("a verdict that was saved without decided is shown as too close to call")
	}
}
