package report

// This file explains a page's terms where they appear.

import (
	"cmp"
	"fmt"
	"html"
	"html/template"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/cachedrill/cachedrill/internal/metric"
)

// meanings are by the term in lower case. The metrics and their titles are added to them.
var meanings = map[string]string{
	"slo":               "Service level objective: the conditions that the scenario sets for each strategy, such as error_ratio < 0.1%.",
	"seed":              "One simulated run, with its own random traffic. In the same seed, all strategies get the same requests.",
	"95% interval":      "The range in which the true mean probably lies, given how much the seeds differ. It covers chance, and not wrong inputs.",
	"too close to call": "The seeds differ too much to tell whether the condition holds. More or longer runs decide it.",
	"beyond the noise":  "The difference is larger than chance would explain, judged seed by seed.",
	"expectation":       "A condition under expect in the scenario. If it fails, so does the command.",
	"stale read":        "A read that returns a value older than a write that was done before the read began.",
	"stale window":      "How long an outdated copy stayed in a cache, where a read could get it.",
	"degraded":          "Answered with a default or the last known value, because the real one could not be had.",
	"lost write":        "A write that was acknowledged to its client, and that the database never kept.",
	"interleaving":      "One order in which the steps of requests that run at the same time can happen.",
	"late fill":         "A reader loads a row, a write changes it and deletes the entry, and then the reader stores the old row.",
	"lease":             "A token that a reader gets on a miss. Only its holder may fill the entry, and a write makes it void.",
	"ttl":               "Time to live: how long an entry stays in the cache before it expires.",
	"aftermath":         "The time from the end of a fault or attack until the next one begins, or the run ends.",
	"can stay stale":    "An old copy can remain in the cache after all work is done, until it expires.",
	"coalesced":         "The read waited for another read's query, and sent none of its own.",
	"with eviction":     "The cache may drop any entry, lease or lock at any moment.",
	"with lost-op":      "Any cache command may fail and do nothing.",
	"with lock-expiry":  "A lock or lease may run out while its holder is still at work.",
	"with crash":        "An instance of the service may die between any two steps.",
	"with replica-lag":  "Queries go to database replicas, which may be any way behind.",

	"db load, mean":        "Queries per second that were sent to the database, served or not.",
	"db load, peak":        "Queries that were sent to the database in the busiest second, served or not.",
	"latency p50":          "The time within which half of the requests were answered. Failed requests count too.",
	"latency p99":          "The time within which 99% of the requests were answered. Failed requests count too.",
	"longest stale window": "The longest time that an outdated copy stayed in a cache, where a read could get it.",
	"cache memory":         "The most memory that the entries of the shared cache took.",
	"recovery":             "How long errors or a saturated database went on after a fault or attack had ended.",
	"hit ratio":            "The share of reads that a cache answered.",
	"missed own write":     "Reads in which a client did not see what it had just written.",
	"errors, worst second": "The share of requests that failed, in the worst second.",
	"unavailable":          "Seconds in which over 5% of the requests failed.",
}

var termPattern = func() *regexp.Regexp {
	for _, m := range metric.All {
		if strings.Contains(m.Name, "_") { // the others are ordinary words
			meanings[m.Name] = metricMeaning(m)
		}
	}
	terms := slices.SortedFunc(maps.Keys(meanings), func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	for i := range terms {
		terms[i] = regexp.QuoteMeta(terms[i])
	}
	return regexp.MustCompile(`(?i)\b(` + strings.Join(terms, "|") + `)s?\b`)
}()

// metricMeaning is a metric's line in the reference. One that refers to the line above it is given with that.
func metricMeaning(m metric.Metric) string {
	at := slices.Index(metric.All, m)
	for at > 0 && strings.HasPrefix(metric.All[at].Doc, "its ") {
		at--
	}
	text := m.Doc
	if subject, _, _ := strings.Cut(metric.All[at].Doc, ":"); metric.All[at] != m {
		text = subject + ": " + m.Doc
	}
	return strings.ToUpper(text[:1]) + text[1:] + "."
}

// glossary holds the terms that a section has explained so far.
type glossary map[string]bool

// explain escapes text, and marks each term that is new. A word that is joined by a hyphen is part of a name.
func (g glossary) explain(text string) template.HTML {
	var out strings.Builder
	done := 0
	for _, at := range termPattern.FindAllStringSubmatchIndex(text, -1) {
		term := strings.ToLower(text[at[2]:at[3]])
		if g[term] || meanings[term] == "" || strings.HasSuffix(text[:at[0]], "-") || strings.HasPrefix(text[at[1]:], "-") {
			continue
		}
		fmt.Fprintf(&out, `%s<abbr tabindex="0" data-tip="%s">%s</abbr>`, html.EscapeString(text[done:at[0]]), html.EscapeString(meanings[term]), html.EscapeString(text[at[0]:at[1]]))
		g[term], done = true, at[1]
	}
	return template.HTML(out.String() + html.EscapeString(text[done:]))
}
