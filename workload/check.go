package workload

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/cachedrill/cachedrill/units"
)

// problems collects what a check finds, so that all of it is reported at once.
type problems []error

func (m *problems) when(wrong bool, field, format string, args ...any) {
	if wrong {
		*m = append(*m, units.Blame(field, format, args...))
	}
}

// Check refuses a mix whose shares do not make a whole.
func (m Mix) Check() error {
	sum := float64(m.Read + m.changes() + m.churn())
	if math.Abs(sum-1) > 1e-6 {
		return fmt.Errorf("the shares add up to %.6g%%, not 100%%", 100*sum)
	}
	return nil
}

// Check refuses settings that contradict each other or would have no effect. The fields' own types
// have their own checks.
func (s Stream) Check() error {
	var m problems
	m.when(s.Rate == nil && s.Clients == 0 && s.Trace == nil, "rate", "a stream needs a rate, such as 20k/s, or a number of clients")
	m.when(s.Rate != nil && s.Clients > 0, "clients", "give either rate (an open loop) or clients (a closed one)")
	m.when(s.Think != nil && s.Clients == 0, "think", "only clients think; a rate does not wait for answers")
	if s.Rate != nil && len(s.Rate.Steps) > 0 {
		m.when(s.Rate.Steps[0].At != s.start(), "rate.steps",
			"the first step must be at %v, where the stream starts; steps count from the start of the measured time", s.start())
	}
	if s.Trace != nil {
		s.checkTrace(&m)
		return errors.Join(m...)
	}
	mix := s.mix()
	m.when(s.Batch > 1 && mix.Read == 0, "batch", "is the keys per read, and the stream has no reads")
	m.when(s.ReadBack.Share > 0 && mix.changes()+mix.churn() == 0, "read_back", "the stream has no writes to read back")
	if s.Attack == "" {
		s.checkPopularity(&m)
	} else {
		s.checkAttack(&m)
	}
	return errors.Join(m...)
}

func (s Stream) checkTrace(m *problems) {
	const recorded = "a trace has its own keys and operations"
	m.when(s.Popularity != nil, "popularity", recorded)
	m.when(s.WritePopularity != nil, "write_popularity", recorded)
	m.when(s.Drift != nil, "drift", recorded)
	m.when(s.Mix != nil, "mix", recorded)
	m.when(s.Batch > 1, "batch", recorded)
	m.when(s.Attack != "", "attack", "%s; give the attack a stream of its own", recorded)
	m.when(s.Clients > 0, "clients", "a trace is an open loop, at its own times or at a rate")
	m.when(s.Rate != nil && s.Trace.Speed != 1, "trace.speed", "would have no effect: the rate replaces the trace's times")
}

func (s Stream) checkPopularity(m *problems) {
	mix := s.mix()
	m.when(s.Popularity != nil && !s.usesPopularity(), "popularity",
		"nothing in the mix follows it: inserts add rows, and deletes and other writes follow write_popularity")
	m.when(s.WritePopularity != nil && mix.changes()+mix.Delete == 0, "write_popularity",
		"the mix has no update, delete, increment or take")
	if s.Drift == nil {
		return
	}
	skewed := false
	for _, p := range []*Popularity{s.Filled().Popularity, s.WritePopularity} {
		if p != nil {
			m.when(p.latest(), "drift", "under latest the favourites already change with every insert")
			skewed = skewed || p.skewed()
		}
	}
	m.when(!skewed, "drift", "the stream has no favourites to change")
}

func (s Stream) checkAttack(m *problems) {
	a := s.attack()
	if a == nil {
		m.when(true, "attack", "%q is not an attack, or its options are missing", s.Attack)
		return
	}
	const ownKeys = "a %s attack chooses its own keys"
	m.when(s.Popularity != nil, "popularity", ownKeys, s.Attack)
	m.when(s.WritePopularity != nil, "write_popularity", ownKeys, s.Attack)
	m.when(s.Drift != nil, "drift", ownKeys, s.Attack)
	t, mix := a.traits(), s.mix()
	if t.hostile {
		m.when(mix != t.mix, "mix", "a %s attack only reads", s.Attack)
	} else {
		m.when(mix.churn() > 0, "mix", "a %s attack stays on its keys, so it cannot insert or delete", s.Attack)
	}
	if checker, ok := a.(interface{ check(Stream, *problems) }); ok {
		checker.check(s, m)
	}
}

// CheckAgainst refuses what does not fit the stream's data or the measured time.
func (s Stream) CheckAgainst(data Data, duration time.Duration) error {
	var m problems
	m.when(s.start() >= duration, "at", "the stream would start after the run, which lasts %v", duration)
	m.when(data.Derived() && s.Trace == nil && s.Writes(), "mix", "%s is a derived kind, which is only read; write to what it is built from", data.Name)
	m.when(data.Derived() && s.Trace != nil && s.Writes(), "trace", "it has writes, and %s is a derived kind, which is only read", data.Name)
	from, to := s.Span(duration)
	if s.Rate != nil && len(s.Rate.Steps) > 0 {
		last := s.Rate.Steps[len(s.Rate.Steps)-1].At
		m.when(last >= to, "rate.steps", "the step at %v would come after the stream's end at %v", last, to)
	}
	if a := s.attack(); a != nil {
		m.when(a.traits().keys > data.Keys, "keys", "the data has only %d keys", data.Keys)
		if at := a.traits().expiry; at != nil {
			expiry := at(from, to)
			m.when(from < to && (expiry < from || expiry >= to), "expire_at", "must fall while the stream runs, from %v to %v", from, to)
		}
	}
	s.Popularity.checkAgainst(data, "popularity", &m)
	s.WritePopularity.checkAgainst(data, "write_popularity", &m)
	m.when(s.Drift != nil && s.Drift.At != nil && *s.Drift.At+s.Drift.Every >= to && *s.Drift.At > 0, "drift.at", "the first change would come after the stream's end at %v", to)
	m.when(s.Drift != nil && data.Keys < minDriftKeys, "drift", "needs data of at least %d keys", minDriftKeys)
	return errors.Join(m...)
}

// CheckBeside refuses a stream that gives a row another size or stock than an earlier stream does.
func (s Stream) CheckBeside(earlier []Stream, data Data) error {
	var m problems
	mine := s.attackedRows(data)
	for _, other := range earlier {
		if theirs := other.attackedRows(data); other.Data == s.Data && mine.overlaps(theirs.rankRange) {
			m.when(mine.size > 0 && theirs.size > 0 && mine.size != theirs.size, "size",
				"stream %q gives some of these keys another size; rename one of the two, or give the data more keys", other.Name)
			m.when(mine.stock > 0 && theirs.stock > 0 && mine.stock != theirs.stock, "stock",
				"stream %q sells the same items with a stock of %d", other.Name, theirs.stock)
		}
	}
	return errors.Join(m...)
}
