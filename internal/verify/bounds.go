package verify

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/results"
)

// faultBounds describes the limits that a search puts on each fault, and a simulation does not.
var faultBounds = map[Fault]string{
	Crash:    "one instance crashes, once",
	Timeout:  "one cache command at a time arrives after its timeout",
	DBError:  fmt.Sprintf("the queries of jobs fail at most %d times", mostJobErrors),
	Failover: "one entry goes back, once",
}

// bounds lists the assumptions behind a verdict of "holds".
func (s *search) bounds() string {
	m := s.machine
	count := func(n int, thing string) string {
		if n == 1 {
			return "1 " + thing
		}
		return fmt.Sprintf("%d %ss", n, thing)
	}
	all := []string{
		fmt.Sprintf("up to %s and %s updating one row on %s, from an empty and a filled cache",
			count(m.Readers, "reader"), count(m.Writers, "writer"), count(m.Instances, "instance")),
		"no write inserts, deletes, increments or takes",
		"only the named fault happens, so a ttl runs out during these requests only under expiry, a lock under its holder only " +
			"under lock-expiry, a timeout only under timeout, and the cache loses a change only under failover",
	}
	if m.Page {
		all[0] = strings.Replace(all[0], "one row", "the one row of one page", 1)
	}
	if m.hasRegions() {
		all = append(all, fmt.Sprintf("the regions %s and %s each have one of the instances and a cache, and the replica in %[2]s applies each commit at any later moment", m.Regions[0], m.Regions[1]))
	}
	if slices.ContainsFunc(m.stores.cells, func(cell calls.Cell) bool { return cell.IsTombstone() }) {
		all = append(all, "a tombstone outlasts these requests and the replicas' lag, except under lock-expiry")
	}
	for _, fault := range m.faults {
		if bound := faultBounds[fault]; bound != "" {
			all = append(all, bound)
		}
	}
	if m.redelivers {
		all = append(all, "copies are judged once the queue and the change log have delivered, which a lasting fault can prevent")
	}
	if len(m.timers) > 0 {
		all = append(all, "each timer fires once at any moment and once at the end")
	}
	if m.chance {
		all = append(all, "a draw by chance is its lowest or its highest")
	}
	if m.plan != nil && m.plan.RetriesCutTo > 0 && slices.ContainsFunc(m.faults, func(f Fault) bool { return f == LostOp || f == Timeout || f == LostMessage }) {
		all = append(all, fmt.Sprint("the retries from memory are cut to ", m.plan.RetriesCutTo))
	}
	if s.oneReader && m.Readers > 1 {
		all = append(all, "where the other two properties are broken, durable is searched with one reader")
	}
	return strings.Join(all, results.BoundSeparator)
}
