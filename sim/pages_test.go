package sim_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/cachedrill/cachedrill/internal/simtest"
)

// Each of 100 pages is read r = 2 times a second. Each of the 2,000 rows is written 0.02 times a second,
// so a page of 10 rows changes W = 0.2 times a second, and its source 40 times.
const listing = `
duration: 200s
data: [{name: products, keys: 2k}, {name: pages, keys: 100, built_from: {data: products, rows: 10, reorder: %s}}]
workload:
  - {name: browse, data: pages, rate: 200/s, popularity: uniform}
  - {name: edit, data: products, rate: 40/s, popularity: uniform, mix: {update: 100%%}, %s}
cache: {` + instantCache + `}
` + instantDB + `
faults: [%s]
strategies: [{pattern: cache-aside, ttl: never, per_data: {pages: {pattern: %s}}}]`

const pageReads, pageChanges, sourceWrites = 2.0, 0.2, 40.0

func browse(t *testing.T, design string) func(metric string) float64 {
	got := only(t, listing, "0%", "", "", design)
	return func(metric string) float64 { return got.Stream("browse", metric) }
}

func TestAPageHitsUnlessOneOfItsRowsWasWrittenSinceItsLastRead(t *testing.T) {
	t.Parallel()
	for _, design := range []string{"cache-aside", "delete-first", "lease", "locked", "tag-index", "tag-versions", "tag-versions, token: counter", "versioned-key"} {
		got := browse(t, design)
		near(t, design+"'s hit ratio", got("hit_ratio"), pageReads/(pageReads+pageChanges), 0.006)
		near(t, design+"'s stale reads", got("stale_reads"), 0, 0)
	}
	near(t, "generation's hit ratio", browse(t, "generation, ttl: 1m")("hit_ratio"), pageReads/(pageReads+sourceWrites), 0.004)
	near(t, "update-after's hit ratio", browse(t, "update-after")("hit_ratio"), 1, 0.001)
}

func TestAPageUnderATTLAloneIsStaleFromItsFirstChange(t *testing.T) {
	const ttl = 5.0
	want := pageReads * (ttl + math.Expm1(-pageChanges*ttl)/pageChanges) / (1 + pageReads*ttl)
	near(t, "stale ratio", browse(t, "ttl-only, ttl: 5s")("stale_ratio"), want, 0.02)
}

func TestEachPatternPaysItsOwnCosts(t *testing.T) {
	t.Parallel()
	const seconds, misses = 200, 200 * pageChanges / (pageReads + pageChanges)
	near(t, "versioned-key's queries", browse(t, "versioned-key")("db_reads")/seconds, 200+misses, 4)
	near(t, "update-after's queries, one for each page of each write", only(t, listing, "0%", "", "", "update-after").Stream("edit", "db_reads")/seconds, 100*pageChanges, 1.2)
	// Every miss leaves an entry behind, and lazy expiry would keep them all.
	old := only(t, listing, "0%", "", "", "generation, ttl: 10s").Get("cache_entries_peak")
	between(t, "generation's entries", old, 10*200*0.95, 1.5*10*200)
	// 1,000 draws from 2,000 rows give 787 different ones.
	near(t, "tag-versions' entries", only(t, listing, "0%", "", "", "tag-versions").Get("cache_entries_peak"), 100+787, 30)

	lists := only(t, listing, "0%", "", "", "id-list")
	near(t, "id-list's queries, one for each read with a miss", lists.Stream("browse", "db_reads"), lists.Stream("browse", "reads")*(1-lists.Stream("browse", "hit_ratio")), 3) // a list itself may miss too
	between(t, "id-list's hit ratio, since another page may have fetched the row", lists.Stream("browse", "hit_ratio"), pageReads/(pageReads+pageChanges), 0.95)
}

// One update in ten changes a list, so each of the 100 lists changes 0.04 times a second.
func TestNoTagOfARowCoversAChangeOfTheList(t *testing.T) {
	t.Parallel()
	for _, design := range []string{"cache-aside", "tag-index", "tag-versions"} {
		near(t, design+" with lists", only(t, listing, "10%", "", "", design).Get("stale_reads"), 0, 0)
		// A page is stale if the later of its last two changes was that of its list.
		near(t, design+" without", only(t, listing, "10%", "", "", design+", lists: false").Get("stale_ratio"), 0.04/(0.04+pageChanges)*pageReads/(pageReads+pageChanges), 0.035)
	}
	for _, design := range []string{"generation, ttl: 1m, lists: false", "versioned-key, lists: false", "id-list"} {
		near(t, design, only(t, listing, "10%", "", "", design).Get("stale_reads"), 0, 0)
	}
}

// With a fifth of the renewals lost, a page can be served stale as often whether it is deleted or its tag is.
func TestAnOutdatedPageOpensAWindowOnlyIfItsTagsStillMatch(t *testing.T) {
	t.Parallel()
	for _, design := range []string{"tag-versions", "generation, ttl: 1m", "versioned-key"} {
		got := only(t, listing, "0%", "", "", design)
		near(t, design+"'s windows", got.Get("stale_windows")+got.Get("stale_copies_at_end"), 0, 0)
	}
	const lost = "{kind: lost-op, ops: [delete], chance: 20%}"
	deleted, tagged := only(t, listing, "0%", "", lost, "cache-aside"), only(t, listing, "0%", "", lost, "tag-versions")
	for _, metric := range []string{"stale_windows", "stale_window_p50", "stale_ratio"} {
		near(t, metric, tagged.Get(metric), deleted.Get(metric), 0.2*deleted.Get(metric))
	}
	between(t, "copies at the end", tagged.Get("stale_copies_at_end"), 8, 32)
}

func TestAWriterReadsBackAPageThatItChanged(t *testing.T) {
	const back = "read_back: {share: 100%, after: 0s, data: pages}"
	for _, design := range []string{"cache-aside", "tag-versions", "id-list"} {
		near(t, design, only(t, listing, "0%", back, "", design).Get("own_stale_reads"), 0, 0)
	}
	got := only(t, listing, "0%", back, "", "ttl-only, ttl: 1h")
	near(t, "under a long ttl", got.Get("own_stale_reads"), got.Stream("edit", "reads"), 10)
	near(t, "writes of a row that some page shows", got.Stream("edit", "reads")/got.Stream("edit", "writes"), 787.0/2000, 0.03)
}

func TestAPageOfFragmentsChangesWithEveryRowBehindThem(t *testing.T) {
	t.Parallel()
	for _, design := range []string{"cache-aside", "tag-versions", "tag-index", "versioned-key"} {
		got := only(t, `
duration: 200s
data:
  - {name: pages, keys: 100, built_from: [{data: boxes, rows: 2}, {data: products, rows: 2}]}
  - {name: boxes, keys: 1k, built_from: {data: products, rows: 4}}
  - {name: products, keys: 2k}
workload: [{name: browse, data: pages, rate: 200/s, popularity: uniform}, {data: products, rate: 40/s, popularity: uniform, mix: {update: 100%%}}]
cache: {`+instantCache+`}
`+instantDB+`
strategies: [{pattern: cache-aside, ttl: never, per_data: {pages: {pattern: %s}}}]`, design)
		near(t, design, got.Stream("browse", "hit_ratio"), pageReads/(pageReads+pageChanges), 0.006)
	}
}

// A write deletes its 50 pages in one round trip, and each costs the node its op_time.
func TestAWriteToAPopularRowPaysForEachOfItsPages(t *testing.T) {
	got := only(t, `
duration: 5s
data: [{name: banner, keys: 1}, {name: pages, keys: 50, built_from: {data: banner, rows: 1}}]
workload: [{data: pages, rate: 1/s}, {data: banner, rate: 2/s, mix: {update: 100%%}}]
cache: {latency: 1ms, op_time: 100us}
db: {write: 3ms}
strategies: [{pattern: ttl-only, per_data: {pages: {pattern: cache-aside}}}]`)
	near(t, "a write's time", got.Get("write_latency_mean"), 0.003+0.001+50*0.0001, 0.0002)
}

func TestTheMissesOfABatchCanShareOneQuery(t *testing.T) {
	const batches = "duration: 5s\nworkload: {rate: 100/s, batch: 10, popularity: uniform, mix: {read: 100%%}}\ncache: {start: cold, nodes: 3}\nstrategies: [{pattern: %s}]"
	for _, pattern := range []string{"cache-aside", "lease", "no-cache"} {
		apart, shared := only(t, batches, pattern), only(t, batches, pattern+", batch_misses: true")
		near(t, pattern+"'s queries", shared.Get("db_reads"), shared.Get("requests"), 2)
		near(t, pattern+"'s hit ratio", shared.Get("hit_ratio"), apart.Get("hit_ratio"), 0.001)
	}
}

// BenchmarkPages gives each pattern's speed for each simulated operation, as a share of that on plain rows.
func BenchmarkPages(b *testing.B) {
	const source = `
duration: 60s
data: [{name: products, keys: 50k}, {name: pages, keys: 8k, %s}]
workload: [{data: pages, rate: 6k/s, popularity: {zipf: 0.8}, mix: {read: 100%%}}, {data: products, rate: 6k/s, popularity: {zipf: 0.8}, mix: {read: 97%%, update: 3%%}}]
cache: {start: cold, op_time: 1us}
strategies: [{pattern: cache-aside, ttl: 30s, per_data: {pages: {pattern: %s}}}]`
	cost := func(built, pattern string) float64 {
		began := time.Now()
		run := simtest.Run(b, fmt.Sprintf(source, built, pattern))["cache-aside"].Runs[0]
		return float64(time.Since(began)) / float64(run.Operations)
	}
	for _, pattern := range []string{"ttl-only", "cache-aside", "tag-index", "tag-versions", "generation", "id-list", "versioned-key"} {
		b.Run(pattern, func(b *testing.B) {
			own, plain := math.Inf(1), math.Inf(1)
			for b.Loop() {
				own, plain = min(own, cost("built_from: products", pattern)), min(plain, cost("", "cache-aside"))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(own, "ns/operation")
			b.ReportMetric(plain/own, "of-plain")
		})
	}
}

// From an empty cache this service would never recover. In its steady state the database is a sixth busy.
func TestTheStartOfPagesDoesNotOverloadTheDatabase(t *testing.T) {
	got := only(t, `
duration: 5s
data: [{name: products}, {name: pages, keys: 1k, read: 50ms, built_from: products}]
workload: {data: pages, rate: 1k/s, popularity: uniform}
db: {connections: 10}
strategies: [{pattern: cache-aside, ttl: 30s}]`)
	near(t, "errors", got.Get("error_ratio"), 0, 0)
	near(t, "hit ratio", got.Get("hit_ratio"), 30.0/31, 0.01)
}
