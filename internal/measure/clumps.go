package measure

// Stale reads and their like do not come one by one: a single outdated copy can cause thousands. How
// far such a count can be trusted depends on how many incidents it is made of, and on their sizes.

import (
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/rows"
)

// Clumps says how one run's figure divides into incidents.
type Clumps struct {
	Step    float64 // what one event, such as one stale read, adds to the figure
	Squares float64 // the sum of the squares of what each incident adds
	Largest float64 // the most that one incident adds
}

// slots is how many incidents a run can tell apart. Two that share a slot count as one, which can
// only widen an interval, and matters only when incidents are too many to be called rare.
const slots = 128

// sizes holds the number of events in each incident, by a hash of its cause. So its memory is
// fixed, and counting an event takes no search.
type sizes struct {
	total  int64
	bySlot *[slots]int64 // nil until there is an event
}

// ofRow identifies an incident by its row and the instant at which the row's wrong state began.
func ofRow(key rows.Key, since time.Duration) uint64 { return random.Mix(uint64(key)) + uint64(since) }

// ofSecond identifies an incident by its second, for events that have no row to group them by.
func ofSecond(at time.Duration) uint64 { return uint64(at / time.Second) }

func (s *sizes) add(cause uint64, events int64) {
	if events == 0 {
		return
	}
	if s.bySlot == nil {
		s.bySlot = new([slots]int64)
	}
	s.total += events
	s.bySlot[random.Mix(cause)%slots] += events
}

func (s *sizes) merge(other *sizes) {
	if other.total == 0 {
		return
	}
	if s.bySlot == nil {
		s.bySlot = new([slots]int64)
	}
	s.total += other.total
	for i, events := range other.bySlot {
		s.bySlot[i] += events
	}
}

func (s *sizes) reset() {
	if s.total > 0 {
		s.total, *s.bySlot = 0, [slots]int64{}
	}
}

func (s *sizes) squares() (sum float64) {
	if s.total > 0 {
		for _, events := range s.bySlot {
			sum += float64(events) * float64(events)
		}
	}
	return sum
}

// rowIncidents are the incidents that a row identifies.
type rowIncidents struct{ stale, ownStale, dirty, falseAbsent, oversold sizes }

func (r *rowIncidents) all() [5]*sizes {
	return [...]*sizes{&r.stale, &r.ownStale, &r.dirty, &r.falseAbsent, &r.oversold}
}

// timeIncidents are the incidents that only their time identifies. An outage of several seconds counts as several
// incidents here; its true size shows in the variance between seeds.
type timeIncidents struct{ errors, readErrors, degraded, missing, lost, windows, leftOver sizes }

func (t *timeIncidents) addSecond(m *period) {
	cause := ofSecond(m.From)
	t.errors.add(cause, m.users.errors)
	t.readErrors.add(cause, m.users.outcomes[Failed])
	t.degraded.add(cause, m.users.outcomes[Degraded])
	t.missing.add(cause, m.users.outcomes[Missing])
}

// clumps describes each figure that counts things going wrong.
func (a *account) clumps() map[string]Clumps {
	among := func(whole int64, parts ...*sizes) Clumps {
		if whole == 0 {
			return Clumps{}
		}
		c := Clumps{Step: 1 / float64(whole)}
		for _, part := range parts {
			c.Squares += part.squares() * c.Step * c.Step
			if part.total > 0 {
				c.Largest = max(c.Largest, float64(slices.Max(part.bySlot[:]))*c.Step)
			}
		}
		return c
	}
	all, users, timed := &a.all.incidents, &a.users.incidents, &a.incidents
	reads, requests := a.users.reads(), a.users.requests()
	return map[string]Clumps{
		"stale_reads":         among(1, &all.stale),
		"own_stale_reads":     among(1, &all.ownStale),
		"dirty_reads":         among(1, &all.dirty),
		"false_absent":        among(1, &all.falseAbsent),
		"oversold":            among(1, &all.oversold),
		"lost_writes":         among(1, &timed.lost),
		"stale_windows":       among(1, &timed.windows),
		"stale_copies_at_end": among(1, &timed.leftOver),
		"stale_ratio":         among(reads, &users.stale),
		"read_error_ratio":    among(reads, &timed.readErrors),
		"degraded_ratio":      among(reads, &timed.degraded),
		"missing_ratio":       among(reads, &timed.missing),
		"error_ratio":         among(requests, &timed.errors),
		"good_ratio":          among(requests, &timed.errors, &timed.degraded, &users.stale, &users.dirty, &users.falseAbsent),
	}
}
