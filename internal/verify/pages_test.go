package verify

import (
	"strings"
	"testing"

	"github.com/cachedrill/cachedrill/internal/explain"
)

// What a separately written checker found for converges and fresh_reads, on one page of one row: with no
// fault, eviction and lost-op.
func TestReferenceVerdictsOfPages(t *testing.T) {
	for design, all := range map[string]string{
		"cache-aside": "bb bb bb",
		"tag-index":   "bb bb bb",
		"tag-versions, read_tags: before, token: random":  "hh hh bb",
		"tag-versions, read_tags: before, token: counter": "hh bb bb",
		"tag-versions, read_tags: after, token: random":   "bb bb bb",
		"tag-versions, read_tags: after, token: counter":  "bb bb bb",
		"generation, token: random":                       "hh hh bb",
		"generation, token: counter":                      "hh bb bb",
		"versioned-key":                                   "hh hh hh",
	} {
		for i, want := range strings.Fields(all) {
			options := bounds(Faults[i])
			options.Page = true
			if got, _ := verdicts(t, pageSpecOf(t, design), options); got != want+"h" {
				t.Errorf("%s, %s: got %s, want %sh", design, Faults[i], got, want)
			}
		}
	}
}

func TestCausesOfStalePages(t *testing.T) {
	for _, c := range []struct {
		design  string
		fault   Fault
		listing bool
		cause   explain.Cause // none if it holds
	}{
		{"tag-versions, token: counter", Eviction, false, explain.EvictedTag},
		{"generation, token: counter", Eviction, false, explain.EvictedTag},
		{"tag-versions, read_tags: after", None, false, explain.LateFill},
		{"tag-index", None, false, explain.SetTaken},
		{"tag-versions", LostOp, false, explain.LostInvalidation},
		{"versioned-key", ReplicaLag, false, explain.LaggingReplica},
		{"tag-versions, lists: false", None, true, explain.JoinedList},
		{"tag-versions", None, true, ""},
		{"generation, lists: false", None, true, ""},
		{"lease", None, true, ""},
	} {
		options := bounds(c.fault)
		options.Page, options.Listing = true, c.listing
		_, found := verdicts(t, pageSpecOf(t, c.design), options)
		if story := found.Properties.FreshReads.Story; (story == nil) != (c.cause == "") || story != nil && story.Cause != string(c.cause) {
			t.Errorf("%s, %s: want the cause %q, got %+v", c.design, c.fault, c.cause, story)
		}
	}
}
