package scenario

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cachedrill/cachedrill/faults"
	"github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
	"github.com/cachedrill/cachedrill/workload"
)

const smallest = "workload: {rate: 1k/s}\nstrategies: [cache-aside]\n"

func parse(t *testing.T, source string, sets ...string) *Scenario {
	t.Helper()
	s, err := Parse("a.yaml", []byte(source), overrides(t, sets)...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func overrides(t *testing.T, sets []string) (all []Override) {
	for _, set := range sets {
		o, err := ParseOverride(set)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, o)
	}
	return all
}

func everything(t testing.TB) string {
	source, err := os.ReadFile("testdata/everything.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return string(source)
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func assumption(s *Scenario, path string) Assumption {
	all := s.Assumptions()
	if i := slices.IndexFunc(all, func(a Assumption) bool { return a.Path == path }); i >= 0 {
		return all[i]
	}
	return Assumption{}
}

func TestDefaults(t *testing.T) {
	s := parse(t, smallest)
	equal(t, []any{s.Name, s.Runs, s.Duration, s.Data[0].Keys, s.Workload[0].Name, s.Workload[0].Data, s.DB.Connections},
		[]any{"a", 5, 2 * time.Minute, units.Count(100_000), "users", "rows", 64})
	equal(t, s.Workload[0].ReadBack.After, 50*time.Millisecond)
	s.DB.Knee = DefaultKnee
	equal(t, s.Strategies[0].System, s.System)
	equal(t, assumption(s, "workload.users.rate"), Assumption{"workload.users.rate", "1k/s", true})
	equal(t, assumption(s, "db.read"), Assumption{"db.read", "{median: 3ms, p99: 20ms}", false})
	equal(t, assumption(s, "strategies.cache-aside.ttl"), Assumption{"strategies.cache-aside.ttl", "5m", false})
}

func TestInheritance(t *testing.T) {
	s := parse(t, everything(t))
	for path, want := range map[string]string{
		"strategies.no-cache.jitter":                     "",
		"strategies.no-cache.ttl":                        "",
		"strategies.cache-aside.jitter":                  "20%",
		"strategies.cache-aside.ttl":                     "1m",
		"strategies.guarded.jitter":                      "",
		"strategies.guarded.cache.nodes":                 "6",
		"strategies.mixed.per_data.products.ttl":         "2m",
		"strategies.mixed.per_data.prices.ttl":           "10s",
		"strategies.mixed.per_data.prices.pattern":       "double-delete",
		"strategies.mixed.per_data.prices.jitter":        "{add: [1s, 5s]}",
		"strategies.mixed.per_data.products.jitter":      "20%",
		"strategies.mixed.per_data.products.delay":       "",
		"strategies.guarded.single_flight.detach":        "false",
		"strategies.mixed.per_data.prices.single_flight": "",
	} {
		if got := assumption(s, path).Value; got != want {
			t.Errorf("%s is %q, want %q", path, got, want)
		}
	}
	guarded := s.Strategies[2].System
	equal(t, []int{guarded.Cache.Nodes, guarded.Cache.Replicas, s.Cache.Nodes}, []int{6, 1, 3})
	equal(t, []int{s.Strategies[0].System.DB.Connections, guarded.DB.Connections}, []int{20, 7}) // 5k/s × 4ms
}

func TestOverrides(t *testing.T) {
	for set, want := range map[string][2]string{
		"db.connections=32":                      {"db.connections", "32"},
		"DB.Read.p99=1s":                         {"db.read", "{median: 3ms, p99: 1s}"},
		"db.read.exponential=1ms":                {"db.read", "{exponential: 1ms}"},
		"workload.users.rate=5,000/s":            {"workload.users.rate", "5k/s"},
		"workload.rate=5":                        {"workload.users.rate", "5/s"},
		"workload.0.popularity.zipf=0.5":         {"workload.users.popularity", "{zipf: 0.5}"},
		"workload.users.read_back.after=1s":      {"workload.users.read_back.share", "10%"},
		"data.keys=1M":                           {"data.rows.keys", "1M"},
		"strategies.cache-aside.ttl=10s":         {"strategies.cache-aside.ttl", "10s"},
		"strategies.b.single_flight.detach=true": {"strategies.b.single_flight.detach", "true"},
		"strategies.b.cache.nodes=2":             {"strategies.b.cache.nodes", "2"},
		"defaults.ttl=1h":                        {"strategies.b.ttl", "1h"},
		"faults.cache-flush.at=3s":               {"faults.0.at", "3s"},
		"db.replicas=0":                          {"db.replicas", "0"},
	} {
		s := parse(t, `
workload: {rate: 1k/s, popularity: uniform, read_back: 10%}
db: {capacity: 5k/s, replicas: 1, replica_lag: 1s}
strategies: [cache-aside, {name: b, pattern: ttl-only, single_flight: true}]
faults: {kind: cache-flush, at: 1s}`, set)
		equal(t, assumption(s, want[0]), Assumption{want[0], want[1], true})
	}
}

func TestALoneItemNeedsNoNameInAnyOverride(t *testing.T) {
	s := parse(t, smallest, "workload.rate=2k/s", "workload.popularity.zipf=0.5", "data.keys=5", "data.value_size.exponential=1kB")
	equal(t, assumption(s, "workload.users.popularity").Value, "{zipf: 0.5}")
	equal(t, assumption(s, "data.rows.value_size").Value, "{exponential: 1kB}")
}

func TestEveryAssumptionCanBeOverridden(t *testing.T) {
	s := parse(t, everything(t))
	for _, a := range s.Assumptions() {
		again, err := Parse("a.yaml", []byte(everything(t)), Override{a.Path, a.Value})
		if err != nil {
			t.Errorf("%v", err)
		} else if !assumption(again, a.Path).Given {
			t.Errorf("%s is not marked as given", a.Path)
		}
	}
}

func requireRoundTrip(t *testing.T, s *Scenario) {
	t.Helper()
	written, err := s.YAML()
	if err != nil {
		t.Fatal(err)
	}
	for _, source := range [][]byte{written, s.JSON()} {
		again := parse(t, string(source))
		equal(t, string(again.JSON()), string(s.JSON()))
		equal(t, []any{again.Data, again.Workload}, []any{s.Data, s.Workload})
		for i, strategy := range s.Strategies {
			for d, caches := range strategy.caches {
				if caches {
					equal(t, again.Strategies[i].Specs[d], strategy.Specs[d])
				}
			}
		}
	}
}

func TestWrittenScenarioReadsBack(t *testing.T) {
	requireRoundTrip(t, parse(t, smallest))
	requireRoundTrip(t, parse(t, everything(t)))
}

func TestEveryRegisteredKindReadsWithItsDefaults(t *testing.T) {
	try := func(source string) {
		s, err := Parse("a.yaml", []byte("db: {replicas: 1}\n"+source))
		if err == nil {
			requireRoundTrip(t, s)
		} else if !strings.Contains(err.Error(), "is missing") && !strings.Contains(err.Error(), "needs") {
			t.Error(err)
		}
	}
	for _, kind := range faults.Kinds() {
		try(smallest + "faults: " + kind.Name)
	}
	for _, kind := range workload.Attacks() {
		try("strategies: cache-aside\nworkload: {rate: 1k, attack: " + kind.Name + "}")
	}
	for _, part := range strategies.Parts() {
		if part.Role == strategies.Defence {
			try("workload: {rate: 1k, batch: 2}\nstrategies: {pattern: cache-aside, " + part.Name + ": true}")
		} else if part.ForPages {
			try(withPages + "strategies: {pattern: cache-aside, per_data: {pages: " + part.Name + "}}")
		} else {
			try("workload: {rate: 1k}\nstrategies: " + part.Name)
		}
	}
}

func TestSpellingsGiveTheSameScenario(t *testing.T) {
	want := string(parse(t, smallest).JSON())
	for _, source := range []string{
		"\ufeff---\r\nWorkload:\r\n  - RATE: 1,000 qps\r\n\r\nStrategies: Cache_Aside\r\n...\r\n",
		"cache:\n  # nodes: 2\nfaults:\nworkload: {rate: 60k/min}\nstrategies: [{pattern: cache-aside, Single-Flight: no}]\n---\n",
		"db: {read: &slow {median: 3ms, p99: 20ms}, write: {<<: *slow, median: 5ms, p99: 30ms}}\n" + smallest,
	} {
		equal(t, string(parse(t, source).JSON()), want)
	}
}

func TestMistakes(t *testing.T) {
	const streams, plain = "workload: {rate: 1k/s}\n", "strategies: [cache-aside]\n"
	bomb := "a: &a [x,x,x,x,x,x,x,x,x]\n"
	for c := 'b'; c < 'l'; c++ {
		bomb += string(c) + ": &" + string(c) + " [" + strings.Repeat("*"+string(c-1)+",", 9) + "]\n"
	}
	for source, want := range map[string]string{
		"":                                     "the file is empty",
		"runs:\u00a01\n" + smallest:            "a.yaml:1:1: not valid YAML: mapping values are not allowed in this context; a name needs a plain colon",
		"hello":                                "expected a scenario",
		"a:\n\tb: 1":                           "a.yaml:2:1: not valid YAML",
		bomb:                                   "over the limit of 1 MiB",
		"a: &a [*a]":                           "over the limit",
		strings.Repeat("#", MaxFileSize+1):     "over the limit of 1 MiB",
		streams:                                "strategies is missing",
		smallest + "---\nruns: 1":              "a.yaml:4:1: a second document",
		smallest + "runs: 1\nRuns: 2":          "a.yaml:4:1: Runs is given twice",
		smallest + "runs: 1.5":                 "a.yaml:3:7: runs: expected a whole number",
		smallest + "runs: 010":                 "leading zero",
		smallest + "runs: 10001":               "over the limit of 10000",
		smallest + "runs:":                     "runs needs a value",
		smallest + "duration: 60":              "write 60ms or 60s or 60m",
		smallest + "duration: 11y":             "10 years",
		smallest + "duration: 9y":              "over the limit of 1e11",
		smallest + "ttl: 1m":                   "belongs to a strategy",
		smallest + "data: {keys: 5m}":          "5M for millions",
		smallest + "data: {keys: 2e12}":        "over the limit of 1T",
		smallest + "data: {keys: 20,000}":      "write 20000 for one number",
		smallest + "data: {value_size: 1GB}":   "limit of 512MiB",
		smallest + "cache: {nodse: 2}":         `a.yaml:3:9: unknown setting "nodse"; did you mean "nodes"?`,
		smallest + "cache: {eviction: s3fif}":  `did you mean "s3fifo"?`,
		smallest + "cache: {eviction: lfu}":    "needs a cache.capacity",
		smallest + "cache: {gutter_ttl: 1s}":   "needs cache.when_down: gutter",
		smallest + "cache: {read_from: any}":   "needs cache.replicas",
		smallest + "db: {read: {median: 1ms}}": "needs p99",
		smallest + "defaults: {jitter: 20}":    "write 20% or 0.2",
		smallest + "defaults: {delay: 1s}":     "delay reaches no strategy",
		smallest + "slo: [hit_rate > 1%]":      `did you mean "hit_ratio"?`,
		smallest + "expect: meets_slo":         "needs an slo",

		smallest + "db: {capacity: 10/s}":                                "queries at once",
		smallest + "cache: {start: preloaded}\ndata: {keys: 51M}":        "limit is 50 million",
		smallest + "faults: {kind: cache-crash, nodes: [1]}":             "a.yaml:3:36: nodes: there is no node 1",
		smallest + "faults: {kind: cache-flush, at: 2m}":                 "a.yaml:3:33: at: the fault would start after",
		smallest + "faults: {kind: cache-flsh, share: 1%}":               `did you mean "cache-flush"?`,
		smallest + "slo: {that: reads > 1, during: [1s, 1.5s]}":          "whole seconds",
		smallest + "slo: {that: reads > 1, during: [1s, 3m]}":            "ends after the run",
		smallest + "slo: {that: reads > 1, stream: user}":                `did you mean "users"?`,
		smallest + "slo:\n- reads['cache-aside'] > 1":                    "belongs under expect",
		plain + "workload: {rate: 1, popularity: {zipf: .nan}}":          "expected a number",
		plain + "workload: {rate: 1, pool: 5}":                           `unknown setting "pool"`,
		plain + "workload: {rate: 1, mix: {read: 50%}}":                  "add up to 50%",
		streams + "strategies: [cache-asid]":                             `did you mean "cache-aside"?`,
		streams + "strategies: [jitter]":                                 "is a defence",
		streams + "strategies: [ttl-only, ttl-only]":                     "a name of its own",
		streams + "strategies: {pattern: no-cache, ttl: 1m}":             "caches nothing",
		streams + "strategies: {pattern: no-cache, jitter: true}":        "a.yaml:2:33: jitter: it needs a strategy that",
		streams + "strategies: {pattern: ttl-only, delay: 1s}":           "does not take this option",
		streams + "strategies: {pattern: ttl-only, faults: []}":          "cannot change faults",
		streams + "strategies: no-cache\ndefaults: {jitter: 20%}":        "jitter reaches no strategy",
		streams + "strategies: [" + strings.Repeat("lease,", 1001) + "]": "over the limit of 1000",
	} {
		if _, err := Parse("a.yaml", []byte(source)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.200s\ngave: %.500v\nwant: %s", source, err, want)
		}
	}
}

func TestAllMistakesAtOnceWithTheirLines(t *testing.T) {
	_, err := Parse("a.yaml", []byte("runs: 0\nworkload: {rate: fast}\nstrategies: [{pattern: ttl-only, ttl: 60}]\nfaults: {kind: db-outage, at: 1h}\nslo: foo < 1"),
		Override{"db.connection", "3"})
	all, _ := errors.AsType[Mistakes](err)
	if len(all) != 5 {
		t.Fatalf("want five mistakes, got:\n%v", err)
	}
	equal(t, all[0].Error(), `--set db.connection=3: unknown setting "connection"; did you mean "connections"?`)
	equal(t, all[1].Error(), "a.yaml:1:7: runs: 0 must be at least 1\n    runs: 0\n          ^")
}

type tiers []struct {
	TTL time.Duration `yaml:"ttl" default:"5s"`
}

func (*tiers) Build(*strategies.Builder) {}

func TestADefenceMayBeAList(t *testing.T) {
	part := strategies.Part{Name: "tiers", New: func() strategies.Options { return new(tiers) }}
	for value, want := range map[string]tiers{"true": {{5e9}}, "{ttl: 1s}": {{1e9}}, "[{ttl: 1s}, {}]": {{1e9}, {5e9}}} {
		r := &reader{given: places{}}
		got := r.readDefence(part, []*layer{{node: parseDefault("tiers: " + value)}}, "tiers")
		equal(t, *got.(*tiers), want)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(smallest, "db.read.p99", "1s")
	f.Add(everything(f), "strategies.guarded.ttl", "3m")
	f.Fuzz(func(t *testing.T, source, path, value string) {
		for _, overrides := range [][]Override{nil, {{path, value}}} {
			if s, err := Parse("a.yaml", []byte(source), overrides...); err == nil {
				requireRoundTrip(t, s)
				s.Assumptions()
			} else if err.Error() == "" {
				t.Error("an error without a message")
			}
		}
	})
}

func BenchmarkParse(b *testing.B) {
	source := []byte(everything(b))
	for b.Loop() {
		if _, err := Parse("a.yaml", source, Override{"db.connections", "32"}); err != nil {
			b.Fatal(err)
		}
	}
}

func TestSettingOneShareKeepsTheMixWhole(t *testing.T) {
	const plain, mixed = "workload: {rate: 1k/s}", "workload: {rate: 1k/s, mix: {read: 80%, update: 10%, insert: 10%}}"
	for _, c := range [][3]string{
		{plain, "update=20%", "{read: 80%, update: 20%}"},
		{plain, "delete=10%", "{read: 85%, update: 5%, delete: 10%}"},
		{mixed, "update=30%", "{read: 60%, update: 30%, insert: 10%}"},
		{mixed, "read=50%", "{read: 50%, update: 40%, insert: 10%}"},
	} {
		got := parse(t, c[0]+"\nstrategies: [cache-aside]", "workload.mix."+c[1])
		want := parse(t, "workload: {rate: 1k/s, mix: "+c[2]+"}\nstrategies: [cache-aside]")
		equal(t, *got.Workload[0].Mix, *want.Workload[0].Mix)
	}
}

func TestATraceStartsColdUnlessToldOtherwise(t *testing.T) {
	file := filepath.Join(t.TempDir(), "keys.txt")
	if err := os.WriteFile(file, []byte("a\nb\na\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	source := "workload: {rate: 1/s, trace: '" + file + "'}\nstrategies: [cache-aside, {pattern: ttl-only, cache: {nodes: 2}}]"
	for want, sets := range map[string][]string{"cold": nil, "preloaded": {"cache.start=preloaded"}, "warm": {"workload.at=1s"}} {
		for _, strategy := range parse(t, source, sets...).Strategies {
			equal(t, strategy.System.Cache.Start, want)
		}
	}
	if _, err := Parse("a.yaml", []byte(source), Override{"cache.start", "warm"}); err == nil {
		t.Error("a warm start was accepted")
	}
}

func TestThePoolAndTheCapacityAreApart(t *testing.T) {
	for db, want := range map[string][2]float64{
		"{connections: 500}":                            {500, 64},
		"{read: 4ms, capacity: 5k/s}":                   {20, 20},
		"{read: 4ms, capacity: 5k/s, connections: 500}": {500, 20},
		"{capacity: unlimited, connections: 500}":       {500, math.Inf(1)},
		"{capacity: Unlimited}":                         {maxConnections, maxConnections},
	} {
		for _, source := range []string{smallest + "db: " + db, "workload: {rate: 1/s}\nstrategies: [{pattern: lease, db: " + db + "}]"} {
			s := parse(t, source)
			written, err := s.YAML()
			if err != nil {
				t.Fatal(err)
			}
			for _, s := range []*Scenario{s, parse(t, string(written))} {
				got := s.Strategies[0].System.DB
				equal(t, [2]float64{float64(got.Connections), got.Knee}, want)
			}
		}
	}
}

const withPages = "data: [{name: rows}, {name: pages, built_from: rows}]\nworkload: {data: pages, rate: 1k}\n"

func TestMistakesInDerivedKinds(t *testing.T) {
	const rest = "workload: {data: a, rate: 1/s}\nstrategies: [cache-aside]\ndata:\n"
	for source, want := range map[string]string{
		rest + "- {name: a, built_from: b}\n- {name: b, built_from: a}":                                                          "4:25: built_from: a kind cannot be built from itself, and here a is built from b is built from a",
		rest + "- {name: a, built_from: a}":                                                                                      "a is built from a",
		rest + "- {name: b}\n- {name: a, built_from: {data: c}}":                                                                 `5:32: unknown data "c"`,
		rest + "- {name: b}\n- {name: a, built_from: {data: b, rows: 1001}}":                                                     "5:41: rows: 1001 is over the limit of 1000",
		rest + "- {name: b}\n- {name: c, keys: 60, built_from: b}\n- {name: a, keys: 1, built_from: {data: c, rows: 51}}":        "1020 rows in all",
		rest + "- {name: b, keys: 5}\n- {name: a, built_from: b}":                                                                "cannot show 20 different rows",
		rest + "- {name: b}\n- {name: a, keys: 3M, built_from: b}":                                                               "over the limit of 50 million",
		rest + "- {name: b}\n- {name: a, write: 1ms, built_from: b}":                                                             "only read",
		"data: [{name: b}, {name: a, built_from: b}]\nstrategies: [lease]\nworkload: {data: a, rate: 1/s, mix: {update: 100%}}":  "3:37: mix: a is a derived kind",
		withPages + "strategies: [tag-versions]":                                                                                 "it is for a derived kind",
		withPages + "strategies: [update-first]":                                                                                 "a page can only be built after it",
		withPages + "strategies: [{pattern: write-behind, per_data: {pages: lease}}]":                                            "no page could show them",
		withPages + "strategies: [{pattern: lease, per_data: {pages: {pattern: generation, local: {invalidation: broadcast}}}}]": "no writer knows which pages",
		smallest + "defaults: {lists: false}":                                                                                    "it is for a derived kind",
	} {
		if _, err := Parse("a.yaml", []byte(source)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngave: %v\nwant: %s", source, err, want)
		}
	}
}

func TestARogueWriteChangesRowsAndNeverPages(t *testing.T) {
	const source = `
data: [{name: pages, keys: 10, built_from: {data: rows, rows: 3}}, {name: rows}]
workload: {data: pages, rate: 100/s}
strategies: [ttl-only]
`
	for fault, refused := range map[string]bool{"rogue-write": true, "{kind: rogue-write, data: pages}": true, "{kind: rogue-write, data: rows}": false} {
		_, err := Parse("r.yaml", []byte(source+"faults: ["+fault+"]"))
		if (err != nil) != refused || refused && !strings.Contains(err.Error(), `"pages" is built from other data`) {
			t.Errorf("%s: got %v", fault, err)
		}
	}
}
