package race

// This file names the pattern that the service's commands match, and what would fix its races.

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cachedrill/cachedrill/internal/explain"
	"github.com/cachedrill/cachedrill/internal/race/proxy"
	"github.com/cachedrill/cachedrill/internal/verify"
)

// changes returns the places among a request's ops of those that delete or change a copy of the row.
func (s *session) changes(c *client) (at []int) {
	for i, o := range c.done {
		if o.touches(s.rows) && o.deletes() || slices.ContainsFunc(o.Effects, func(e proxy.Effect) bool { return s.rows[shape(e.Key)] && e.Changed() }) {
			at = append(at, i)
		}
	}
	return at
}

// locks returns the shapes of the keys that a request makes and removes again.
func (s *session) locks(c *client) map[string]bool {
	all := map[string]bool{}
	for name, u := range s.usages(c) {
		if u.changed && !u.last.Exists && !s.rows[name] && slices.ContainsFunc(c.done, func(o *op) bool {
			return slices.ContainsFunc(o.Effects, func(e proxy.Effect) bool { return shape(e.Key) == name && e.After.Exists && !e.Before.Exists })
		}) {
			all[name] = true
		}
	}
	return all
}

// pattern returns the name of the built-in pattern that the service behaves like, or "".
func (s *session) pattern() string {
	fills, changes := s.changes(s.miss), s.changes(s.write)
	switch {
	case len(fills) == 0:
		return ""
	case len(changes) == 0 && !slices.ContainsFunc(s.write.done, (*op).Changed):
		return "ttl-only"
	case len(changes) == 0:
		return ""
	}
	fill, change := s.miss.done[fills[len(fills)-1]], s.write.done[changes[0]]
	leased := fill.conditional() && slices.ContainsFunc(s.miss.done[:fills[len(fills)-1]], (*op).Changed)
	sets := slices.ContainsFunc(changes, func(i int) bool { return s.stores[s.write.done[i].signature] })
	stays := slices.ContainsFunc(change.Effects, func(e proxy.Effect) bool { return s.holdsRow(e.Key, e.After) })
	early := changes[len(changes)-1] < s.commit
	for name := range s.locks(s.write) {
		if s.locks(s.miss)[name] && !sets {
			return "locked"
		}
	}
	switch {
	case !sets && stays && leased:
		return "rockscache"
	case !sets && stays:
		return ""
	case !sets && leased && !early:
		return "lease"
	case sets && fill.conditional() && change.conditional() && !early:
		return "versioned"
	case !sets && len(changes) > 1 && !early && slices.Equal(change.Keys, s.write.done[changes[len(changes)-1]].Keys):
		return "double-delete"
	case s.commit < 0:
		return ""
	case !sets && early:
		return "delete-first"
	case !sets:
		return "cache-aside"
	case !early:
		return "update-after"
	case !slices.ContainsFunc(s.coldWrite.done, (*op).Changed):
		return "write-through"
	}
	return "update-first"
}

func (s *session) fix(cause explain.Cause) string {
	if cause == explain.LateFill && (len(s.locks(s.miss)) > 0 || len(s.changes(s.miss)) > 1) {
		return "The readers' lock or lease does not keep this out: writes must take or void it, and it must be checked in the same step as the fill. " + cause.Fix().Words
	}
	return cause.Fix().Words
}

// runCommand returns the command that measures a pattern's races, beside a pattern that would fix them. It is empty if
// they come from a flaw that the built-in pattern does not have.
func (q *search) runCommand(pattern string) string {
	strategies, ttl, fault := []string{pattern}, "never", ""
	switch {
	case slices.ContainsFunc(q.races, func(r Race) bool { return r.Cause == string(explain.SharedLoad) }) && pattern != "rockscache":
		strategies[0] = "{name: shared-load, pattern: " + pattern + ", single_flight: true}"
	case len(q.Faults) == 0 && slices.Contains([]string{"lease", "locked", "versioned"}, pattern):
		return ""
	}
	if strategies[0] != "lease" {
		strategies = append(strategies, "lease")
	}
	if q.rowTTL() > 0 {
		ttl = fmt.Sprint(max(int(q.rowTTL().Round(time.Second).Seconds()), 1), "s")
	}
	if slices.Contains(q.Faults, verify.LostOp) {
		fault = " --set 'faults=[{kind: lost-op, chance: 0.1%}]'"
	}
	return fmt.Sprintf("cachedrill run mine.yaml --set 'strategies=[%s]' --set defaults.ttl=%s%s", strings.Join(strategies, ", "), ttl, fault)
}
