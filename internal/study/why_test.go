package study_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cachedrill/cachedrill/internal/explain"
	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/internal/simtest"
	"github.com/cachedrill/cachedrill/internal/study"
	"github.com/cachedrill/cachedrill/sim"
	"github.com/cachedrill/cachedrill/strategies"
)

func perform(t testing.TB, s *scenario.Scenario) []*measure.Result {
	t.Helper()
	runs, err := study.Perform(context.Background(), study.Tasks(s), sim.Run, study.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return runs
}

// crowded is a few rows that are written often. Each case is built so that one way of going stale prevails.
func crowded(design, more string) string {
	for _, line := range []string{"db: {read: {exponential: 8ms}, write: {exponential: 8ms}}", "workload: {rate: 600/s, popularity: uniform, mix: {read: 90%, update: 10%}}"} {
		if key, _, _ := strings.Cut(line, " "); !strings.Contains(more, key) {
			more += "\n" + line
		}
	}
	return "runs: 1\nduration: 20s\ndata: {keys: 12}\nstrategies: [{pattern: " + design + "}]\n" + more
}

func TestCauses(t *testing.T) {
	for _, c := range []struct {
		design, more string
		want         explain.Cause
		least        float64
	}{
		{"ttl-only", "", explain.Expiry, 1},
		{"ttl-only", "app: {timeout: 8ms}\nfaults: [{kind: app-crash, at: 2s, for: 1s, instances: [0]}]", explain.Expiry, 1},
		{"lease", "faults: [{kind: rogue-write, at: 1s, rate: 5/s}]", explain.Expiry, 1},
		{"cache-aside", "", explain.LateFill, 1},
		{"cache-aside, granularity: 4", "", explain.LateFill, 1},
		{"delete-first", "db: {read: 1ms, write: 50ms}", explain.FillBeforeCommit, 1},
		{"update-after, ttl: never", "cache: {latency: {exponential: 20ms}, timeout: 1s, start: preloaded}", explain.OutOfOrder, 1},
		{"lease", "faults: [{kind: lost-op, at: 0s, chance: 10%, ops: [delete]}]", explain.LostInvalidation, 1},
		{"lease", "db: {replicas: 1, replica_lag: 100ms}", explain.LaggingReplica, 1},
		{"lease", "cache: {replicas: 1, read_from: replica, replication_lag: 50ms}", explain.LaggingReplica, 1},
		{"cdc-update", "", explain.LaggingLog, 1},
		{"cdc-update", "cache: {latency: 150ms, timeout: 1s}\napp: {workers: 1000}", explain.LaggingLog, 1}, // the set arrives while answers travel
		{"lease, local: true", "", explain.LocalCopy, 1},
		{"lease", "cache: {nodes: 2, when_down: rehash}\nfaults: [{kind: cache-partition, at: 1s, for: 2s, every: 4s, nodes: [0]}]", explain.Resurrected, 0.5},
		{"lease", "cache: {persistence: {snapshot: 5s}}\nfaults: [{kind: cache-crash, at: 4s, for: 1ms, every: 5s}]", explain.Resurrected, 0.9},
		{"lease, single_flight: true", "db: {read: 80ms}", explain.SharedLoad, 1},
		{"rockscache", "", explain.Tagged, 0.9},
		{"write-behind, allocate: true, flush_every: 3s", "cache: {capacity: 4}", explain.Unflushed, 0.9},
		{"lease, fallback: stale", "faults: [{kind: db-errors, at: 2s, chance: 20%}]", explain.Fallback, 1},
	} {
		s := simtest.Parse(t, crowded(c.design, c.more))
		runs := perform(t, s)
		found, err := study.Replay(context.Background(), study.Task{Scenario: s}, runs[0].Incidents, sim.Run)
		if err != nil {
			t.Fatal(err)
		}
		if len(found.Causes) == 0 || found.Causes[0].Name != string(c.want) || float64(found.Causes[0].Reads) < c.least*float64(found.Sampled) {
			t.Errorf("%s, %s: got %v, want %s", c.design, c.more, found.Causes, c.want)
		}
		if testing.Verbose() && found.Read != nil {
			t.Logf("%s, %s\n%s", c.design, c.more, explain.Text(found.Read))
		}
	}
}

func TestAWritesJobsArePartOfItsStory(t *testing.T) {
	s := simtest.Parse(t, crowded("double-delete, first: after, delay: 10ms", ""))
	story, _, err := study.Explain(context.Background(), s, 0, perform(t, s), study.Subjects, sim.Run)
	if err != nil || !strings.Contains(story.Summary, "after the delete by the second delete") {
		t.Fatal(story, err)
	}
	s = simtest.Parse(t, crowded("double-delete", "faults: [{kind: job-stall, at: 0s}]"))
	story, _, err = study.Explain(context.Background(), s, 0, perform(t, s), study.Subjects, sim.Run)
	if err != nil || !strings.Contains(story.Summary, `"second delete" job had not run`) {
		t.Fatal(story, err)
	}
}

func TestALostWriteIsTold(t *testing.T) {
	s := simtest.Parse(t, crowded("write-behind", "faults: [{kind: app-crash, at: 5500ms}]"))
	story, _, err := study.Explain(context.Background(), s, 0, perform(t, s), []study.Subject{study.LostWrite}, sim.Run)
	if err != nil || story == nil {
		t.Fatal(story, err)
	}
	if last := story.Steps[len(story.Steps)-1]; story.Cause != string(explain.LostBuffer) || !last.Wrong || *last.At != 5.5 {
		t.Error(explain.Text(story))
	}
}

// Half of these stale reads come in each half of the run, so half of an even sample must.
func TestTheSampleIsEven(t *testing.T) {
	s := simtest.Parse(t, crowded("ttl-only, ttl: never", ""))
	sample := perform(t, s)[0].Incidents.Sample
	early := len(slices.DeleteFunc(slices.Clone(sample), func(read measure.Incident) bool { return read.At >= s.Duration/2 }))
	if deviation := math.Sqrt(measure.SampleSize) / 2; len(sample) != measure.SampleSize || math.Abs(float64(early)-measure.SampleSize/2) > 4*deviation {
		t.Errorf("%d of %d are from the first half", early, len(sample))
	}
}

type drawer struct{ *rand.Rand }

func (d drawer) pick(choices ...string) string { return choices[d.IntN(len(choices))] }

// scenario draws a pattern with up to two defences, until the reader accepts the mix.
func (d drawer) scenario(patterns []string, rest func() string) (*scenario.Scenario, string) {
	for {
		design := d.pick(patterns...)
		for range d.IntN(3) {
			if part := strategies.Parts()[d.IntN(len(strategies.Parts()))]; part.Role == strategies.Defence {
				design += ", " + part.Name + ": true"
			}
		}
		source := fmt.Sprintf("seed: %d\nruns: 1\nduration: 4s\nstrategies: [{pattern: %s}]\n%s", d.Uint32(), design, rest())
		if simtest.ForPages(design) || d.IntN(8) == 0 {
			source = simtest.WithPages(d.Rand, source, 200, 2+d.IntN(10))
		}
		if s, err := scenario.Parse("random.yaml", []byte(source)); err == nil {
			return s, source
		}
	}
}

func patterns() (names []string) {
	for _, part := range strategies.Parts() {
		if part.Role != strategies.Defence {
			names = append(names, part.Name)
		}
	}
	return names
}

// preconditions holds, for some causes, what a scenario must contain to allow them.
var preconditions = map[explain.Cause]string{
	explain.Unexplained:      "never allowed",
	explain.LaggingReplica:   "replicas: 1",
	explain.Resurrected:      "cache-(crash|partition|resize)",
	explain.LaggingLog:       "cdc|full-cache",
	explain.LocalCopy:        "local|hot_keys|fusioncache",
	explain.SharedLoad:       "single_flight|serial-queue|go-zero|rockscache|fusioncache|symfony|spring",
	explain.Unflushed:        "write-behind|stock-in-cache",
	explain.EvictedTag:       "(?s)(capacity|kind:).*|counter",
	explain.SetTaken:         "tag-index",
	explain.JoinedList:       "lists: false",
	explain.Tagged:           "rockscache",
	explain.Fallback:         "fallback|fusioncache",
	explain.LostInvalidation: "kind:|timeout: 25ms|hot_keys|stock-in-cache",
}

func TestEveryIncidentIsFoundAgain(t *testing.T) {
	d := drawer{rand.New(rand.NewPCG(5, 5))}
	for range simtest.Rounds(20, 150) {
		s, source := d.scenario(patterns(), func() string {
			return fmt.Sprintf("defaults: {ttl: %s}\ndata: {keys: %s}\nworkload: {rate: 400/s, mix: {read: 70%%, %s}, batch: %s}\napp: {instances: 2, timeout: %s, retries: %s}\n"+
				"cache: {nodes: 2, start: %s, latency: {exponential: 3ms}, %s}\ndb: {read: {exponential: 8ms}, replicas: %s}\nfaults: [%s]",
				d.pick("1s", "20s", "never"), d.pick("3", "30"), d.pick("update: 30%", "update: 10%, insert: 10%, delete: 10%", "update: 10%, increment: 20%"), d.pick("1", "1", "3"),
				d.pick("1s", "25ms"), d.pick("0", "2"), d.pick("warm", "cold"),
				d.pick("", "capacity: 8", "when_down: rehash", "when_down: gutter", "replicas: 1, read_from: any, failover: 300ms", "persistence: {snapshot: 1500ms}"), d.pick("0", "1"),
				d.pick("", "{kind: app-crash, at: 1500ms, for: 1s, instances: [0]}", "{kind: cache-crash, at: 1s, for: 1s, nodes: [0]}", "{kind: cache-partition, at: 1s, for: 1s, nodes: [0]}",
					"{kind: lost-op, at: 0s, chance: 10%}", "{kind: db-errors, at: 1s, chance: 20%}", "{kind: cache-resize, at: 1s, to: 3}", "{kind: rogue-write, at: 1s, rate: 5/s}"))
		})
		run := perform(t, s)[0]
		noted, figures := run.Incidents, run.Scopes[0].Values
		if float64(noted.StaleReads) != figures["stale_reads"] || noted.Lost != nil != (figures["lost_writes"] > 0) ||
			noted.Read != nil && math.Abs(noted.Read.Span.Seconds()-figures["stale_age_max"]) > 1e-9 ||
			noted.Window != nil && math.Abs(noted.Window.Span.Seconds()-figures["stale_window_max"]) > 1e-9 {
			t.Errorf("the notes %+v, %+v differ from the figures of\n%s", noted.Read, noted.Window, source)
		}
		found, err := study.Replay(context.Background(), study.Task{Scenario: s}, noted, sim.Run)
		if err != nil {
			t.Fatal(err, source)
		}
		for _, cause := range found.Causes {
			if needs, special := preconditions[explain.Cause(cause.Name)]; special && !regexp.MustCompile(needs).MatchString(source) {
				t.Errorf("got %v for\n%s", found.Causes, source)
			}
		}
		for i, story := range []*results.Story{found.Read, found.Window, found.Lost} {
			if happened := []*measure.Incident{noted.Read, noted.Window, noted.Lost}[i] != nil; happened != (story != nil) {
				t.Errorf("incident %d was noted and not told for\n%s", i, source)
			} else if happened && (strings.ContainsAny(story.Summary, "{}") || story.Cause == string(explain.Unexplained) || strings.Contains(explain.Text(story), "v-")) {
				t.Errorf("%s\nfor\n%s", explain.Text(story), source)
			}
		}
	}
}

// BenchmarkExplain compares ten million requests with their replay, for one story and for the report's sample.
func BenchmarkExplain(b *testing.B) {
	for _, design := range []string{"cache-aside", "ttl-only", "write-behind", "cache-aside, local: true"} {
		s := simtest.Parse(b, "runs: 1\nduration: 500s\nworkload: {rate: 20k/s}\nstrategies: [{pattern: "+design+"}]")
		var noted measure.Incidents
		b.Run(design+"/run", func(b *testing.B) {
			for b.Loop() {
				noted = perform(b, s)[0].Incidents
			}
		})
		for _, only := range []measure.Incidents{{Read: noted.Read}, noted} {
			b.Run(fmt.Sprint(design, "/replay of ", len(only.Sample)+1), func(b *testing.B) {
				for b.Loop() {
					if _, err := study.Replay(context.Background(), study.Task{Scenario: s}, only, sim.Run); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
