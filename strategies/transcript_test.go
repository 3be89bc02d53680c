package strategies_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/cachedrill/cachedrill/internal/explain"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/simtest"
	"github.com/cachedrill/cachedrill/internal/verify"
	"github.com/cachedrill/cachedrill/strategies"
)

var rewrite = flag.Bool("update", false, "write testdata/transcripts afresh")

// race is one interleaving of a pattern. Its moves are those of a verify.Script.
type race struct {
	design, about string
	filled        bool
	fault         verify.Fault
	moves         string
	reads         string        // what the readers return, in order
	cause         explain.Cause // none if the race is defeated
}

const slowReader = "r1, r1, w1*, r1*, r2*"

var races = map[string]race{
	"no-cache": {design: "no-cache", moves: "r1, w1*, r2", reads: "v1 v2",
		about: "Without a cache there is nothing to race: a read after the write sees it."},
	"ttl-only": {design: "ttl-only", filled: true, moves: "w1*, r1*", reads: "v1", cause: explain.Expiry,
		about: "No race is needed: the write never tells the cache."},
	"cache-aside": {design: "cache-aside", moves: slowReader, reads: "v1 v1", cause: explain.LateFill,
		about: "A whole write fits between a reader's query and its fill."},
	"delete-first": {design: "delete-first", filled: true, moves: "w1, r1*, w1*, r2*", reads: "v1 v1", cause: explain.FillBeforeCommit,
		about: "A reader refills the entry while the write is on its way to the database."},
	"delete-in-transaction": {design: "delete-in-transaction", filled: true, moves: "w1, w1, r1*, w1*, r2*", reads: "v1 v1", cause: explain.FillBeforeCommit,
		about: "The statement has run, but until the commit a reader still gets the old row."},
	"double-delete": {design: "double-delete", moves: "r1, r1, w1*, second delete*, r1*, r2*", reads: "v1 v1", cause: explain.LateFill,
		about: "A reader that is slower than the delay fills after both deletes."},
	"double-delete-in-time": {design: "double-delete", filled: true, moves: "w1, r1*, w1*, second delete*, r2*", reads: "v1 v2",
		about: "The race of delete-first, with a refill that the second delete removes."},
	"update-after": {design: "update-after", filled: true, moves: "w1, w2*, w1*, r1*", reads: "v2", cause: explain.OutOfOrder,
		about: "Two writers reach the database in one order and the cache in the other."},
	"update-first": {design: "update-first", filled: true, moves: "w1, w2*, w1*, r1*", reads: "v2", cause: explain.OutOfOrder,
		about: "The writer that reaches the cache first commits last. Versions are numbered by commit."},
	"write-through": {design: "write-through", moves: "w1, r1*, w1*, r2*", reads: "v1 v1", cause: explain.FillAfterSet,
		about: "The row is not cached when the write looks, and is by the time it commits."},
	"write-behind": {design: "write-behind", filled: true, fault: verify.Eviction, moves: "w1*, fault, r1*, flush*", reads: "v1", cause: explain.Unflushed,
		about: "The entry is evicted before the flush, so a reader loads the row that the database still has."},
	"write-behind-crash": {design: "write-behind", filled: true, fault: verify.Crash, moves: "w1*, fault, flush*, r1*", reads: "v2", cause: explain.LostBuffer,
		about: "The instance dies before the flush. The cache hides the loss until the entry goes."},
	"cdc-invalidate": {design: "cdc-invalidate", moves: "r1, r1, w1*, change log*, r1*, r2*", reads: "v1 v1", cause: explain.LateFill,
		about: "The change log's delete is no later than a slow reader's fill."},
	"cdc-update": {design: "cdc-update", filled: true, moves: "w1*, r1*, change log*, r2*", reads: "v1 v2", cause: explain.LaggingLog,
		about: "A read is stale until the change log delivers, and fresh from then on."},
	"cdc-update-fill-on-miss": {design: "cdc-update, fill_on_miss: true", moves: "r1, r1, w1*, change log*, r1*, r2*", reads: "v1 v1", cause: explain.LateFill,
		about: "Once reads fill too, a slow one overwrites what the change log set."},
	"full-cache": {design: "full-cache", moves: "w1*, r1*, change log*, r2*", reads: "v1 v2", cause: explain.LaggingLog,
		about: "Reads never query, so they trail the database by the change log's lag."},
	"periodic-refresh": {design: "periodic-refresh", moves: "w1*, r1*, start reload, reload*, r2*, start reload, reload*", reads: "v1 v2", cause: explain.Expiry,
		about: "A write stays unseen until the next reload."},
	"serial-queue": {design: "serial-queue", moves: "r1*, reload, w1*, reload*, w1*, r2*, reload*", reads: "v1 v2",
		about: "The write arrives between a reload's query and its fill, and waits in the key's queue until the fill is done."},
	"locked": {design: "locked", moves: "r1, r1, r1, r1, w1, r1*, w1*, r2*", reads: "v1 v2",
		about: "The write arrives between a reader's query and its fill, and cannot have the lock until the fill is done."},
	"locked-expiry": {design: "locked", fault: verify.LockExpiry, moves: "r1, r1, r1, r1, fault, w1*, r1*, r2*", reads: "v1 v1", cause: explain.ExpiredLock,
		about: "The slow reader's lock runs out, and the race of cache-aside is back."},
	"lease": {design: "lease", moves: "r1, " + slowReader, reads: "v1 v2",
		about: "The race of cache-aside: the delete voids the lease, so the late fill is refused."},
	"versioned": {design: "versioned", moves: slowReader, reads: "v1 v2",
		about: "The race of cache-aside: the late fill loses against the newer version."},
	"versioned-eviction": {design: "versioned", fault: verify.Eviction, moves: "r1, r1, w1*, fault, r1*, r2*", reads: "v1 v1", cause: explain.LostVersion,
		about: "With the newer entry evicted, the late fill has nothing to lose against."},
	"stock-in-cache": {design: "stock-in-cache", filled: true, moves: "w1, w2*, w1*, r1*", reads: "v2", cause: explain.OutOfOrder,
		about: "Two updates keep the cached count, and reach the cache in the wrong order."},
	"tag-index": {design: "tag-index", moves: slowReader, reads: "v1 v1", cause: explain.LateFill,
		about: "The write takes the row's set before the slow reader has added its page to it."},
	"tag-versions": {design: "tag-versions", moves: "r1, " + slowReader, reads: "v1 v2",
		about: "The late fill is stored with the tag that the write has deleted, so it is never served."},
	"generation": {design: "generation", moves: "r1, " + slowReader, reads: "v1 v2",
		about: "The late fill goes under the key of a generation that is over."},
	"id-list": {design: "id-list", moves: slowReader, reads: "v1 v1", cause: explain.LateFill,
		about: "The list itself is kept by cache-aside, and a write that changes it has that race."},
	"versioned-key": {design: "versioned-key", moves: "r1, " + slowReader, reads: "v1 v2",
		about: "The late fill goes under the old version's key, which no later read asks for."},
	"go-zero": {design: "go-zero", moves: "r1, r1, w1*, r1*, r2*", reads: "v1 v1", cause: explain.LateFill,
		about: "Its flight does not keep a write from passing between the query and the fill."},
	"rockscache": {design: "rockscache", filled: true, moves: "w1*, r1*, reload*, r2*", reads: "v1 v2", cause: explain.Tagged,
		about: "The first read after a write gets the tagged value and starts the reload."},
	"fusioncache": {design: "fusioncache", moves: "r1, r1, r1, w1*, publish*, r1*, r2*", reads: "v1 v1", cause: explain.LocalCopy,
		about: "Its per-key lock covers loads, and a write takes none."},
	"rails": {design: "rails", moves: slowReader, reads: "v1 v1", cause: explain.LateFill,
		about: "A fetch is cache-aside, with its race."},
	"symfony": {design: "symfony", moves: "r1, r1, w1*, r1*, r2*", reads: "v1 v1", cause: explain.LateFill,
		about: "Its lock covers loads, and a write takes none."},
	"spring": {design: "spring", filled: true, moves: "w1, w1, background evict*, r1*, w1*, r2*", reads: "v1 v1", cause: explain.FillBeforeCommit,
		about: "The eviction runs inside the transaction, so a reader refills before the commit."},
}

func (r race) play(t *testing.T) *results.Story {
	options := verify.Options{Readers: 2, Writers: 2, Instances: 1, Fault: r.fault, Page: simtest.ForPages(r.design)}
	source := world("workload: {rate: 1/s}").text(r.design)
	if options.Page {
		source = listings.text(onPages(r.design))
	}
	specs := simtest.Parse(t, source).Strategies[0].Specs
	story, err := verify.Play(specs[len(specs)-1], options, verify.Script{Filled: r.filled, Moves: strings.Split(r.moves, ", ")})
	if err != nil {
		t.Fatal(err)
	}
	return story
}

func TestTranscripts(t *testing.T) {
	for _, part := range strategies.Parts() {
		if _, told := races[part.Name]; part.Role != strategies.Defence && !told {
			t.Errorf("%s has no transcript", part.Name)
		}
	}
	for name, r := range races {
		t.Run(name, func(t *testing.T) {
			story := r.play(t)
			got := fmt.Sprintf("%s\n\n%s\n\n%s\n%s.\n", r.design, ansi.Wordwrap(r.about, 100, ""), explain.Text(story), story.Title)
			var reads []string
			for _, step := range story.Steps {
				if step.Action == "returns" {
					reads = append(reads, strings.Trim(strings.Fields(step.Result)[0], ","))
				}
			}
			if story.Cause != string(r.cause) || !slices.Equal(reads, strings.Fields(r.reads)) {
				t.Errorf("want reads of %s and the cause %q in\n%s", r.reads, r.cause, got)
			}
			file := filepath.Join("testdata", "transcripts", name+".txt")
			if *rewrite {
				if err := os.WriteFile(file, []byte(got), 0o666); err != nil {
					t.Fatal(err)
				}
			}
			if want, _ := os.ReadFile(file); got != string(want) {
				t.Errorf("%s differs; check this, then run go test ./strategies -run Transcripts -update\n%s", file, got)
			}
		})
	}
}
