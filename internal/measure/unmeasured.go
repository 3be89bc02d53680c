package measure

// Totals are counts of real users' reads, and of all queries for them.
type Totals struct{ Reads, Hits, Failed, Stale, Queries int64 }

// Unmeasured returns what has happened outside the measured time. A warm start follows it to see
// whether the service has settled.
func (m *Meter) Unmeasured() (sum Totals) {
	for i := range m.unmeasured.tallies {
		t := &m.unmeasured.tallies[i]
		if sum.Queries += t.dbReads; m.streams[i].Hostile {
			continue
		}
		sum.Reads += t.reads()
		sum.Hits += t.outcomes[LocalHit] + t.outcomes[Hit]
		sum.Failed += t.outcomes[Failed] + t.outcomes[Degraded]
		sum.Stale += t.stale
	}
	return sum
}
