package explain_test

// These tests read a story as a user does: by its printed steps alone.

import (
	"context"
	"flag"
	"fmt"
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
	"github.com/cachedrill/cachedrill/internal/verify"
	"github.com/cachedrill/cachedrill/sim"
)

var more = flag.Int("more", 1, "multiplies the number of random scenarios")

// rule is what a cause needs. Steps are matched as lines of "who|place|action|result", with a "✗" before the harm.
type rule struct {
	shows    string // the steps match this
	hides    string // and not this, unless a write passed the service by
	scenario string // the scenario and the fault of the search match this
}

const (
	later     = `(?s:.*)`
	change    = `\|(delete|set|outdate|add)[^|]*\|`
	fill      = `\|set[^|]*\|\n`
	commit    = `\|db\|commits? `
	byAWriter = `writer[^|]*\|(\w\w )?(cache|gutter)[^|]*` + change
)

var rules = map[explain.Cause]rule{
	explain.LateFill:         {shows: change + later + fill},
	explain.FillBeforeCommit: {shows: `\|delete\|` + later + commit, scenario: "delete|spring|serial-queue|granularity|hot_set|retry_invalidation"},
	explain.FillAfterSet:     {shows: `\|set[^|]*\|` + later + commit, scenario: "update-first|write-through|write-behind"},
	explain.EvictedLock:      {shows: `lock\|granted` + later + `drops the lock\|evicted` + later + `lock\|granted`, scenario: "locked" + later + "(capacity|eviction)"},
	explain.ExpiredLock:      {shows: `lock\|granted` + later + `drops the lock\|expired` + later + `lock\|granted`, scenario: "locked"},
	explain.LostLock:         {shows: `lock\|(the cache failed|held by another)|drops the lock|lock\|granted` + later + `lock\|granted`, scenario: "locked"},
	explain.LostVersion:      {shows: `\|(set|add)` + later + `\|drops v` + later + `\|set-if`},
	explain.OutOfOrder:       {shows: `(?s)\|(commits?|set\S*) v.*\|(commits?|set\S*) v`},
	explain.LostBroadcast:    {shows: `broadcast is lost|broadcasts\|the queue failed`, scenario: "broadcast-loss|queue-outage|lost-message"},
	explain.LostInvalidation: {shows: `failed\n|is lost|\|fails\|`, scenario: "kind:|timeout: (4|20)ms|lost-|crash|timeout$"},
	explain.NewKeys:          {shows: `\(new key\)`, scenario: "new.keys"},
	explain.SlowInvalidation: {shows: `the client timed out|times out on its way|is held up|schedules|publishes|its instance crashed`},
	explain.LaggingReplica:   {shows: `replica`},
	explain.LaggingLog:       {shows: commit, scenario: "cdc|full-cache|remote: replicated"},
	explain.LocalCopy:        {shows: `\|(\w\w )?(local|memory|hot keys|last known|fail-safe)`},
	explain.Resurrected:      {shows: `is back in reach|receives|goes back to`},
	explain.SharedLoad:       {shows: `shares a load`},
	explain.Expiry:           {shows: commit, hides: byAWriter + later + "✗"},
	explain.Unflushed:        {shows: `\|db[^|]*\|read\|`, scenario: "write-behind|stock-in-cache"},
	explain.Tagged:           {shows: `\|outdate\|`},
	explain.Fallback:         {shows: `\|(\w\w )?(last known|fail-safe) \d+\|get\|`},
	explain.LostBuffer:       {shows: `its instance stopped`},
	explain.NotTold:          {shows: commit, hides: "sends to the other regions", scenario: "remote: none"},
	explain.CutOff:           {shows: `message is lost|is lost\|its instance`, scenario: "region-|crash|restart|lost-message"},
	explain.Crossing:         {shows: `sends to the other regions`},
	explain.LockElsewhere:    {shows: `lock\|`, scenario: "regions" + later + "locked"},
	explain.NeverCommitted:   {shows: `\|set`},
}

// contradiction says what is wrong with a story, if anything.
func contradiction(story *results.Story, source string) string {
	var steps strings.Builder
	for _, step := range story.Steps {
		if step.Wrong {
			steps.WriteString("✗")
		}
		action, renamed := strings.CutSuffix(step.Action, " (new key)")
		if renamed {
			step.Place += " (new key)"
		}
		steps.WriteString(strings.Join([]string{step.Who, step.Place, action, step.Result}, "|") + "\n")
	}
	matches := func(pattern, text string) bool { return regexp.MustCompile(pattern).MatchString(text) }
	r, known := rules[explain.Cause(story.Cause)]
	switch {
	case strings.Contains(story.Summary, "sent the cache no command"):
		r = rule{shows: commit, scenario: "breaker: cache"}
	case strings.Contains(story.Summary, "left this copy"):
		r = rule{shows: change, scenario: "cache-resize|when_down|failover|stock-in-cache"}
	}
	switch text := steps.String(); {
	case !known:
		return "its cause is not one that a story may have"
	case !matches(r.shows, text):
		return "its steps lack " + r.shows
	case r.hides != "" && matches(r.hides, text) && !strings.Contains(text, "unseen by the service"):
		return "its steps have " + r.hides
	case !matches(r.scenario, source):
		return "its scenario lacks " + r.scenario
	case strings.Contains(story.Summary, "nothing told the cache") && matches(`✗.*\|(deleted|replaced)\n`, text):
		return "the copy was removed by a command"
	case matches(`[{}]|  |\bthe the\b|by ,|by \.`, story.Summary):
		return "its summary has a gap"
	}
	for _, version := range regexp.MustCompile(`\bv\d+\b`).FindAllString(story.Summary, -1) {
		if !matches(`\b`+version+`\b`, steps.String()) {
			return "no step shows " + version
		}
	}
	return ""
}

// storiesOf returns the stories of a run's worst incidents, and of a few of its other stale reads.
func storiesOf(t *testing.T, s *scenario.Scenario, others int) (stories []*results.Story) {
	run, err := sim.Run(context.Background(), study.Config(s, 0, 0))
	if err != nil {
		t.Fatal(err)
	}
	noted := run.Incidents
	wanted := []measure.Incidents{{Read: noted.Read, Window: noted.Window, Lost: noted.Lost}}
	for i := range min(others, len(noted.Sample)) {
		wanted = append(wanted, measure.Incidents{Read: &noted.Sample[i]})
	}
	for _, incidents := range wanted {
		if incidents.Read == nil && incidents.Window == nil && incidents.Lost == nil {
			continue
		}
		found, err := study.Replay(context.Background(), study.Task{Scenario: s}, incidents, sim.Run)
		if err != nil {
			t.Fatal(err)
		}
		stories = append(stories, found.Read, found.Window, found.Lost)
	}
	return slices.DeleteFunc(stories, func(story *results.Story) bool { return story == nil })
}

func TestACauseNeverContradictsItsStory(t *testing.T) {
	d := simtest.Drawer{Rand: rand.New(rand.NewPCG(7, 7))}
	causes := map[string]int{}
	for range 120 * *more {
		s, source, fault := d.Scenario()
		// Without its times a fault acts before the measured time too, where a warm start replays only some steps.
		if standing := regexp.MustCompile(`at: 1s, (for: \w+,? ?)?`).ReplaceAllString(source, ""); d.IntN(3) == 0 {
			if parsed, err := scenario.Parse("standing.yaml", []byte(standing)); err == nil {
				s, source = parsed, standing
			}
		}
		stories := storiesOf(t, s, 1)
		verdicts, err := study.Verify(context.Background(), s, verify.Options{Readers: 1, Writers: 1, Budget: 1000}, []verify.Fault{fault}, study.Options{})
		if err != nil {
			t.Fatal(err, source)
		}
		for _, finding := range verdicts[0].Properties.All() {
			if finding.Story != nil {
				stories = append(stories, finding.Story)
			}
		}
		for _, story := range stories {
			causes[story.Cause]++
			if why := contradiction(story, source+"\n"+string(fault)); why != "" {
				t.Errorf("%s: %s\n%s\n%s\n%s", story.Cause, why, source, story.Title, explain.Text(story))
			}
		}
	}
	if t.Log(causes); len(causes) < 12 {
		t.Errorf("too few causes came up: %v", causes)
	}
}

func TestTheCauseIsWhatMadeTheDifference(t *testing.T) {
	const busy = "runs: 1\nduration: 8s\ndata: {keys: 500}\nworkload: {rate: 1k/s, popularity: {zipf: 0.5}, mix: {read: 90%, update: 10%}}\n"
	for _, c := range []struct {
		scenario string
		want     explain.Cause
		shows    string
	}{
		{"strategies: [double-delete]\nfaults: [{kind: lost-op, chance: 100%, ops: [delete]}]", explain.LostInvalidation, `second delete +cache +delete +the cache failed`},
		{"strategies: [{pattern: locked}]\ncache: {capacity: 20}\ndb: {read: {median: 10ms, p99: 200ms}}", explain.EvictedLock, `drops the lock +evicted`},
		{"strategies: [{pattern: locked, lock_ttl: 20ms}]\ndb: {read: {median: 10ms, p99: 200ms}}", explain.ExpiredLock, `drops the lock +expired`},
		{"strategies: [versioned]\ncache: {capacity: 20}\ndb: {read: {median: 10ms, p99: 200ms}}", explain.LostVersion, `drops v\d +evicted`},
		{"strategies: [write-through]\ndb: {write: 200ms}\ncache: {start: cold}", explain.FillAfterSet, `set-if-present v\d +refused`},
		{"strategies: [{pattern: no-cache, local: {ttl: 1h, invalidation: broadcast}}]\ndb: {read: 0s}\nfaults: [{kind: broadcast-loss, at: 1s}]", explain.LostBroadcast, `broadcast is lost`},
		{"strategies: [double-delete]\ndb: {read: 1ms, write: 200ms}\nfaults: [{kind: app-crash, at: 2s, for: 1ms}]", explain.LostInvalidation, `is lost +its instance crashed|fails +its instance crashed`},
		{"strategies: [{pattern: double-delete, timer: queue}]\ndb: {read: 1ms, write: 200ms}\ncache: {start: cold}\nfaults: [{kind: queue-outage, at: 0s}]", explain.LostInvalidation, `publishes +the queue failed`},
		{"strategies: [double-delete]\ndb: {read: 1ms, write: 200ms}\nfaults: [{kind: job-stall, at: 1s}]", explain.SlowInvalidation, `second delete +is held up`},
		// The write is on the link when its instance crashes, and commits afterwards.
		{"regions: [{name: us, share: 0%}, {name: eu, round_trip: 1s, replica_lag: 1s}]\nstrategies: [{pattern: lease, hold_off: 2s}]\nfaults: [{kind: app-crash, region: eu, at: 2s, for: 1ms}]", explain.LostInvalidation, `its instance crashed(?s:.*)commits v`},
		// Each slow read of the replica ends after the delete that followed its catching up.
		{"strategies: [{pattern: cache-aside, remote: replicated}]\ncache: {start: cold}\nregions: [{name: us, share: 0%}, {name: eu, round_trip: 0s, replica_lag: 1s, db: {read: 500ms, connections: 1000, capacity: unlimited}}]",
			explain.LateFill, `replicated delete +eu cache +delete`},
		// The only window is between a commit whose client has left and its delete.
		{"strategies: [lease]\napp: {timeout: 50ms}\nfaults: [{kind: db-slow, at: 1s, for: 200ms}]", explain.SlowInvalidation, `writer.* delete`},
	} {
		stories := storiesOf(t, simtest.Parse(t, busy+c.scenario), 0)
		if len(stories) == 0 {
			t.Errorf("nothing went wrong with %s", c.scenario)
		} else if text := explain.Text(stories[0]); stories[0].Cause != string(c.want) || !regexp.MustCompile(c.shows).MatchString(text) {
			t.Errorf("want %s, shown by %q, with\n%s\n%s", c.want, c.shows, c.scenario, text)
		}
	}
}

func TestATagThatIsRenewedInOneRegionOnlyIsToldSo(t *testing.T) {
	const source = `
runs: 1
duration: 3s
regions: [us, eu]
data: [{name: products, keys: 100}, {name: pages, keys: 10, built_from: {data: products, rows: 3}}]
workload:
  - {name: browse, data: pages, region: eu, rate: 100/s}
  - {name: edit, data: products, region: us, rate: 5/s, mix: {update: 100%}}
cache: {start: preloaded}
defaults: {pattern: cache-aside, remote: none}
`
	for _, pattern := range []string{"generation", "tag-versions", "tag-index"} {
		stories := storiesOf(t, simtest.Parse(t, source+"strategies: [{per_data: {pages: "+pattern+"}}]"), 0)
		if len(stories) == 0 {
			t.Errorf("nothing went wrong with %s", pattern)
		} else if stories[0].Cause != string(explain.NotTold) {
			t.Errorf("want %s with %s:\n%s", explain.NotTold, pattern, explain.Text(stories[0]))
		}
	}
}

func TestALaggingReplicaInAPartitionNamesIt(t *testing.T) {
	const source = `
runs: 1
duration: 6s
data: {keys: 100}
regions: [us, {name: eu, replica_lag: 500ms}]
strategies: [{pattern: cache-aside, ttl: 200ms}]
`
	const (
		workload  = "workload: [{region: eu, rate: 500/s, mix: {read: 100%%}}, {region: %s, rate: 100/s, mix: {update: 100%%}}]\n"
		partition = "faults: [{kind: region-partition, region: eu, at: 1s, for: 4s}]"
	)
	for _, c := range []struct{ writers, faults, want string }{
		{"us", partition, "us could not reach eu"},
		{"eu", partition, "eu could not reach us"}, // a write that was on its way when the link broke
		{"us", "", ""},
	} {
		story := storiesOf(t, simtest.Parse(t, source+fmt.Sprintf(workload, c.writers)+c.faults), 0)[0]
		said := regexp.MustCompile(`\w+ could not reach \w+`).FindString(story.Summary)
		if story.Cause != string(explain.LaggingReplica) || said != c.want {
			t.Errorf("want a lagging replica and %q:\n%s", c.want, explain.Text(story))
		}
	}
}
