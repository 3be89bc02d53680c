package strategies_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cachedrill/cachedrill/internal/metric"
	"github.com/cachedrill/cachedrill/internal/simtest"
	"github.com/cachedrill/cachedrill/strategies"
)

// world is a scenario without its strategies, a top-level key a line.
type world string

// with replaces or adds lines.
func (w world) with(lines ...string) world {
	kept := strings.Split(string(w), "\n")
	for _, line := range lines {
		key, _, _ := strings.Cut(line, ":")
		kept = append(slices.DeleteFunc(kept, func(old string) bool { return strings.HasPrefix(old, key+":") }), line)
	}
	return world(strings.Join(kept, "\n"))
}

// text completes the scenario. Each strategy is the inside of a map, named by its place: s0, s1.
// One that starts with a defence is on cache-aside.
func (w world) text(designs ...string) string {
	text := string(w) + "\nstrategies:\n"
	for i, design := range designs {
		if first, _, _ := strings.Cut(design, ","); strings.Contains(first, ":") {
			design = "cache-aside, " + design
		}
		text += fmt.Sprintf("  - {name: s%d, pattern: %s}\n", i, design)
	}
	return text
}

func (w world) run(t *testing.T, designs ...string) []*simtest.Outcome {
	t.Helper()
	byName := simtest.Run(t, w.text(designs...))
	runs := make([]*simtest.Outcome, len(designs))
	for i := range runs {
		runs[i] = byName[fmt.Sprint("s", i)]
	}
	return runs
}

const (
	plain = "cache-aside"

	calm world = "runs: 1\nduration: 6s\ndata: {keys: 500}\nworkload: {rate: 1k/s}"
)

// The worlds that several trials share.
var (
	readOnly = calm.with("workload: {rate: 1k/s, mix: {read: 100%}}")
	lagging  = calm.with("workload: {rate: 1k/s, popularity: uniform, read_back: 100%}", "db: {replicas: 1, replica_lag: 300ms}", "cache: {start: cold}")
	// In racy, slow reads overlap the writes of a few keys.
	racy = calm.with("data: {keys: 20}", "workload: {rate: 1k/s, popularity: uniform, mix: {read: 90%, update: 10%}}",
		"db: {read: {exponential: 20ms}, write: 2ms}")
	// In slowWrites, reads fit between the steps of a write.
	slowWrites = racy.with("db: {read: 1ms, write: 20ms}")
	lostOps    = calm.with("faults: [{kind: lost-op, chance: 30%, ops: [delete, set]}]")
	lostDrops  = calm.with("faults: [{kind: lost-op, chance: 30%, ops: [delete]}]")
	failedDB   = calm.with("faults: [{kind: db-errors, chance: 30%}]")
	rogue      = readOnly.with("faults: [{kind: rogue-write, rate: 20/s, for: 1s}]")
	flushed    = readOnly.with("faults: [{kind: cache-flush, at: 1s}]")
	crashed    = calm.with("faults: [{kind: cache-crash, at: 1s, for: 3s}]")
	outage     = readOnly.with("defaults: {ttl: 1s}", "faults: [{kind: db-outage, at: 3s}]")
	// In hotExpiry one key, slow to load, expires every second or so.
	hotExpiry = readOnly.with("data: {keys: 1}", "db: {read: 100ms, capacity: unlimited, connections: 1000}", "defaults: {ttl: 1s}")
	hotFlush  = flushed.with("data: {keys: 1}", "db: {read: 100ms, capacity: unlimited, connections: 1000}")
	hotKey    = calm.with("cache: {nodes: 4, op_time: 200us}", "workload: [{rate: 100/s}, {attack: hot-key, rate: 3k/s}]", "duration: 4s")
	hotWrites = calm.with("data: {keys: 1}", "workload: {rate: 500/s, mix: {read: 80%, update: 20%}}")
	churn     = calm.with("data: {keys: 50}", "workload: {rate: 1k/s, popularity: latest, mix: {read: 94%, insert: 4%, delete: 2%}}")
	overload  = readOnly.with("data: {keys: 100k}", "cache: {start: cold}", "db: {connections: 4, read: 10ms}")
	bigValues = readOnly.with("data: {keys: 1, value_size: 1MiB}", "workload: {rate: 200/s, mix: {read: 100%}}", "cache: {nodes: 4}")
	newKeys   = calm.with("faults: [{kind: app-restart, at: 1s, for: 4s, downtime: 10ms, new_keys: true}]")
	// In listings, slow pages of five rows overlap the writes of a few.
	listings = calm.with("data: [{name: rows, keys: 200}, {name: pages, keys: 40, read: {exponential: 20ms}, built_from: {data: rows, rows: 5}}]",
		"workload: [{data: pages, rate: 1k/s, popularity: uniform}, {data: rows, rate: 100/s, popularity: uniform, mix: {update: 100%}}]")
	batches   = readOnly.with("workload: {rate: 100/s, batch: 10, mix: {read: 100%}}", "data: {keys: 100k}", "cache: {start: cold}")
	writeOnly = calm.with("workload: {rate: 200/s, mix: {update: 100%}}")
	flashSale = calm.with("workload: {attack: flash-sale, rate: 1k/s, stock: 600}")
)

// onPages returns the design that has cache-aside for the rows.
func onPages(design string) string {
	return "cache-aside, per_data: {pages: {pattern: " + design + "}}"
}

func attacked(options string) world {
	return calm.with("workload: [{name: users, rate: 300/s, mix: {read: 100%}}, {name: attack, attack: penetration, at: 0s, rate: 1k/s" + options + "}]")
}

// trial shows a part at its best or its worst, beside another design.
type trial struct {
	world        world
	design, peer string
	metric       string // the better of the two is better by half at least
}

// row holds the trial in which a part wins and the one in which it loses.
type row struct{ helps, costs trial }

func (c trial) check(t *testing.T, wins bool) {
	t.Parallel()
	runs := c.world.run(t, c.design, c.peer)
	own, peers := runs[0].Get(c.metric), runs[1].Get(c.metric)
	t.Logf("%s: %g with {%s}, %g with {%s}", c.metric, own, c.design, peers, c.peer)
	low, high := own, peers
	if m, _ := metric.Lookup(c.metric); wins == (m.Better == metric.Higher) {
		low, high = peers, own
	}
	if !(1.5*low < high) {
		t.Errorf("want a clear difference, and the part to win: %v\n%s", wins, c.world.text(c.design, c.peer))
	}
}

func TestEveryPartHelpsAndCosts(t *testing.T) {
	for _, part := range strategies.Parts() {
		r, found := map[strategies.Role]map[string]row{
			strategies.Pattern: patternRows, strategies.Preset: presetRows, strategies.Defence: defenceRows,
		}[part.Role][part.Name]
		if !found || !strings.Contains(r.helps.design, part.Name) || !strings.Contains(r.costs.design, part.Name) {
			t.Errorf("%s needs a trial in which it helps and one in which it costs", part.Name)
			continue
		}
		t.Run(part.Name+"/helps", func(t *testing.T) { r.helps.check(t, true) })
		t.Run(part.Name+"/costs", func(t *testing.T) { r.costs.check(t, false) })
	}
}
