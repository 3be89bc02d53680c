package results

import (
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cachedrill/cachedrill/internal/metric"
)

func estimate(name string, runs ...Number) Estimate {
	m, _ := metric.Lookup(name)
	return NewEstimate(m, runs, nil)
}

func TestInterval(t *testing.T) {
	// Student's t is 2.776 for four degrees of freedom, and these have a standard error of √½.
	e := estimate("db_reads", 11, 12, 13, 14, 15)
	if e.Mean != 13 || math.Abs(float64(e.High-13)-2.776*math.Sqrt(0.5)) > 0.001 || math.Abs(float64(e.High+e.Low-26)) > 1e-9 {
		t.Errorf("got %+v", e)
	}
	if e := estimate("hit_ratio", 0.1, 0.9); e.Low != 0 || e.High != 1 {
		t.Errorf("a ratio's interval left 0 to 1: %+v", e)
	}
	// For one degree of freedom it is 12.706. These are cut off at neither end, at 0, at 1 and at both.
	for _, runs := range [][]Number{{0.49, 0.51}, {0.01, 0.03}, {0.97, 0.99}, {0.1, 0.9}} {
		if got, want := estimate("hit_ratio", runs...).Margin(), 12.706*(runs[1]-runs[0])/2; math.Abs(float64(got-want)) > 0.001 {
			t.Errorf("%v has a margin of %v, want %v", runs, got, want)
		}
	}
	if e := estimate("hit_ratio", 0.5, Null); e.Mean != 0.5 || !e.Low.IsNull() || !e.High.IsNull() {
		t.Errorf("one run with data gave %+v", e)
	}
	if e := estimate("recovery_time", 1, 2, Null); !e.Mean.IsNull() {
		t.Errorf("a seed that never recovered gave %+v", e)
	}
}

func TestPairedDifferencesRaiseFalseAlarmsOneTimeInTwenty(t *testing.T) {
	const tries = 4000
	source, alarms, found := rand.New(rand.NewPCG(1, 2)), 0, 0
	for range tries {
		var a, same, higher []Number
		for range 5 {
			shared := 1000 + 100*source.NormFloat64()
			draw := func(shift float64) Number { return Number(shared + shift + source.NormFloat64()) }
			a, same, higher = append(a, draw(0)), append(same, draw(0)), append(higher, draw(10))
		}
		base := estimate("db_reads", a...)
		if other := estimate("db_reads", same...); base.Below(other) || other.Below(base) {
			alarms++
		}
		if base.Below(estimate("db_reads", higher...)) {
			found++
		}
	}
	if share := float64(alarms) / tries; math.Abs(share-0.05) > 4*math.Sqrt(0.05*0.95/tries) || found != tries {
		t.Errorf("%v false alarms; found a shift of a tenth of the seeds' spread %d times of %d", share, found, tries)
	}
}

func TestAnOpenWindowIsNotBelowWhatItCouldOutlast(t *testing.T) {
	open, closed := estimate("stale_window_max", 10, 10), estimate("stale_window_max", 20, 20)
	for ceiling, want := range map[Number]bool{15: true, 30: false, Number(math.Inf(1)): false} {
		if open.Ceilings = []Number{ceiling, ceiling}; open.Below(closed) != want {
			t.Errorf("with a ceiling of %v, Below is %v", ceiling, !want)
		}
	}
}

func TestJSONReadsBack(t *testing.T) {
	e := estimate("stale_window_max", 0.1, Null)
	e.Ceilings = []Number{Number(math.Inf(1)), 3}
	saved, err := Marshal(&Results{Format: Format, Name: "a\n1", Seeds: []uint64{1, 2}, Duration: 1, Strategies: []Strategy{{
		Metrics: Metrics{"stale_window_max": e}, Series: Series{1, map[string][]Number{"db_qps": {310, Null}}},
	}}})
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{`"db_qps": [310,null]`, `"step": 1`, `"ceilings": ["unbounded",3]`, `"low": null`} {
		if !strings.Contains(string(saved), want) {
			t.Errorf("no %s in %s", want, saved)
		}
	}
	loaded, err := Unmarshal(saved)
	if err != nil {
		t.Fatal(err)
	}
	if again, _ := Marshal(loaded); string(again) != string(saved) {
		t.Errorf("saved\n%s\nand then\n%s", saved, again)
	}
	for text, want := range map[string]string{
		string(saved[:len(saved)/2]): "not the results", "{}": "missing", `{"format": 2, "seeds": "x"}`: "format 2",
		strings.Replace(string(saved), "[0.1,null]", "[0.1]", 1): "incomplete",

		`{"sample": 1}`: "replay are incomplete", `{"zipf": {}}`: "fit are incomplete", `{"path": "db.connections"}`: "search are incomplete",
		`{"sample": 1, "results": [{"policy": "a"}, {"policy": "a"}, {"policy": "b"}]}`: "replay are incomplete",
	} {
		if _, err := Unmarshal([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestReplaceTouchesOnlyItsOwnFiles(t *testing.T) {
	folder := Folder(filepath.Join(t.TempDir(), "out"))
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	holds := func(want map[string]string) {
		t.Helper()
		for name, content := range want {
			if got, _ := os.ReadFile(folder.path(name)); string(got) != content {
				t.Errorf("%s holds %q, want %q", name, got, content)
			}
		}
	}
	must(folder.Replace(Files{FileName: []byte("1"), "report.md": []byte("1"), "plots/old.svg": []byte("1")}))
	for _, name := range []string{"notes.md", "plots/mine.svg"} {
		must(os.WriteFile(folder.path(name), []byte("mine"), 0o666))
	}
	must(folder.Replace(Files{"report.md": []byte("2"), "plots/new.svg": []byte("2")}))
	want := map[string]string{FileName: "1", "report.md": "2", "plots/old.svg": "", "plots/new.svg": "2", "notes.md": "mine", "plots/mine.svg": "mine"}
	holds(want)

	if err := folder.Replace(Files{"report.md": []byte("3"), "notes.md": []byte("3")}); err == nil {
		t.Error("a user's file was replaced")
	}
	holds(want)
	must(folder.Replace(Files{FileName: []byte("4")}))
	if left, _ := filepath.Glob(folder.path(".cachedrill-*")); len(left) != 1 {
		t.Errorf("left behind: %v", left)
	}
}

func TestANameCannotSteerThePath(t *testing.T) {
	for name, want := range map[string]string{"Product page": "Product page", "../../etc/x": "etc-x", "..": "scenario", "/": "scenario", "商品页": "商品页"} {
		if got := DefaultFolder(name); string(got) != filepath.Join("results", want) {
			t.Errorf("%q goes to %s", name, got)
		}
	}
}
