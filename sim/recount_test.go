package sim_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/cachedrill/cachedrill/faults"
	"github.com/cachedrill/cachedrill/internal/assembly"
	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/internal/simtest"
	"github.com/cachedrill/cachedrill/internal/study"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim"
	"github.com/cachedrill/cachedrill/units"
	"github.com/cachedrill/cachedrill/workload"
)

// The harness forgets, defers and takes short cuts. This recount keeps the whole history and
// applies the definitions by brute force.
func TestMeasurementsEqualARecountFromTheFullHistory(t *testing.T) {
	eachRandomScenario(t, func(t *testing.T, s *scenario.Scenario) { compareWithRecount(t, s) })
}

// Random scenarios meet these too seldom. Each must show the figure that it is for.
func TestRareCasesEqualARecount(t *testing.T) {
	for name, c := range map[string]struct{ figure, data, stream, strategy, more string }{
		"stock that is reloaded": {"oversold", "stock: 50", "mix: {read: 30%, take: 60%, increment: 10%}", "stock-in-cache, consumers: 1",
			"db: {write: 50ms}\nfaults: [{kind: cache-flush, at: 1s}]"},
		"increments lost among others that timed out": {"lost_writes", "", "mix: {read: 50%, increment: 50%}", "write-behind",
			"app: {timeout: 25ms}\ncache: {latency: {exponential: 10ms}}\nfaults: [{kind: app-crash, at: 2500ms, for: 200ms}]"},
		"old copies that reads keep alive": {"stale_copies_at_end", "", "mix: {read: 95%, update: 5%}", "ttl-only, ttl: 1m, idle: 200ms", ""},
		"old copies that idle out":         {"stale_windows", "", "mix: {read: 10%, update: 90%}", "ttl-only, ttl: 1m, idle: 200ms", "cache: {expiry: lazy}"},
		"batches that read several doomed writes": {"dirty_reads", "", "mix: {read: 60%, update: 40%}, batch: 4", "update-first",
			"db: {write: 50ms}\nfaults: [{kind: db-errors, at: 0s, chance: 30%}]"},
	} {
		t.Run(name, func(t *testing.T) {
			s := simtest.Parse(t, fmt.Sprintf("duration: 5s\ndata: {keys: 10, %s}\nworkload: {rate: 400/s, %s}\nstrategies: [{pattern: %s}]\n%s",
				c.data, c.stream, c.strategy, c.more))
			between(t, c.figure, compareWithRecount(t, s)[c.figure], 1, math.Inf(1))
		})
	}
}

// compareWithRecount returns the figures that it has checked.
func compareWithRecount(t *testing.T, s *scenario.Scenario) map[string]float64 {
	config := sim.StartingBriefly(study.Config(s, 0, 0))
	got, err := sim.Run(t.Context(), config)
	if err != nil {
		t.Error(err)
		return nil
	}
	r := &recount{
		Scenario: s, byVersion: map[rows.Version]*pastWrite{}, writes: map[rows.Key][]*pastWrite{}, inDB: map[rows.Key]int{},
		open: map[place]*pastCopy{}, moving: map[rows.Key]*pastCopy{}, batches: map[uint32][]answer{},
	}
	r.pages = workload.NewPopulation(s.Data, s.Workload, config.Seed).Pages()
	config.Observe = r.observe
	if _, err := sim.Run(t.Context(), sim.Checksummed(config, true)); err != nil {
		t.Fatal(err)
	}
	compareFigures(t, "", got.Scopes[0].Values, r.figures())
	for i, scope := range config.Scopes {
		// A retry that has moved counts where it first arrived, which the history does not say.
		if scope.Region > 0 && !slices.ContainsFunc(s.Faults, func(f faults.Fault) bool { return f.Kind == "region-down" }) {
			name := s.Regions[scope.Region-1].Name
			compareFigures(t, " in "+name, got.Scopes[i].Values, r.figuresOf(name))
		}
	}
	return got.Scopes[0].Values
}

func compareFigures(t *testing.T, where string, got, recounted map[string]float64) {
	for name, want := range recounted {
		tolerance := 1e-9
		if slices.Contains([]string{"p50", "p99"}, name[len(name)-3:]) {
			tolerance = want / 60
		}
		if !math.IsNaN(want) || !math.IsNaN(got[name]) {
			near(t, name+where, got[name], want, tolerance)
		}
	}
}

// figuresOf recounts a region's own requests and copies.
func (r *recount) figuresOf(region string) map[string]float64 {
	own := *r
	own.requests = slices.DeleteFunc(slices.Clone(r.requests), func(q request) bool { return q.Actor.Region != region })
	own.copies = slices.DeleteFunc(slices.Clone(r.copies), func(c *pastCopy) bool { return c.region != region })
	f := own.figures()
	delete(f, "lost_writes") // it does not note where a write came from
	delete(f, "oversold")
	return f
}

type pastWrite struct {
	op                         rows.Op
	place                      int // in the order; 0 if it never had one
	arrived, ordered, answered time.Duration
	acked, overwritten         bool
	buffered, delivered        bool // delivered: the database has dealt with its amount
}

// counts reports whether the write changes the row's number. Before 0s none does.
func (w *pastWrite) counts() bool { return w.op.Relative() && w.arrived >= 0 }

func (w *pastWrite) done() time.Duration { return max(w.ordered, w.answered) }

type place struct {
	name string
	key  rows.Key
}

type pastCopy struct {
	key               rows.Key
	region            string
	version           rows.Version
	hidden, end       time.Duration
	untilItExpires    bool
	removed, fallback bool
}

type recount struct {
	*scenario.Scenario
	pages        *workload.Pages
	byVersion    map[rows.Version]*pastWrite // by the uncommitted and the committed version
	writes       map[rows.Key][]*pastWrite   // in order
	ordered      int
	inDB         map[rows.Key]int
	open         map[place]*pastCopy
	moving       map[rows.Key]*pastCopy
	copies       []*pastCopy
	requests     []request
	batches      map[uint32][]answer // the keys that have been answered, by the actor who waits for them all
	oversold     float64
	over         bool
	fellBackAt   time.Duration
	orderedAtEnd int // later writes were held up by a fault that lasts to the end
}

// request is the last attempt of a client, with the answer for each key that it read.
type request struct {
	history.Step
	keys []answer
}

type answer struct {
	history.Step
	orderedBefore int
	members       []answer // of a list of ids
}

func (r *recount) order(step history.Step) *pastWrite {
	w := r.byVersion[step.Value.Version]
	if w.place == 0 {
		r.ordered++
		w.place, w.ordered = r.ordered, step.At
		r.writes[step.Key] = append(r.writes[step.Key], w)
	}
	return w
}

func (r *recount) observe(step history.Step) {
	if v := step.Value.Version; !v.Committed() && r.byVersion[v] == nil {
		r.byVersion[v] = &pastWrite{op: step.Op, arrived: step.Arrived, answered: units.Never}
	}
	switch step.What {
	case history.Accepted:
		if !step.Value.Version.Committed() {
			r.order(step).buffered = true
		}
	case history.Committed:
		r.commit(step)
	case history.SoldOut:
		r.byVersion[step.Value.Version].delivered = true
	case history.Answered:
		if step.Op == rows.Read && step.Answer.Err == 0 && !r.over {
			r.serve(step)
		}
		switch {
		case step.Op != rows.Read:
			r.answerWrite(step)
			r.end(step, nil)
		case step.Leader != 0:
			r.batches[step.Leader] = append(r.batches[step.Leader], r.answerOf(step))
		default:
			r.end(step, []answer{r.answerOf(step)})
		}
	case history.Gathered:
		r.end(step, r.batches[step.Actor.ID])
	case history.Over:
		r.over, r.orderedAtEnd = true, r.ordered
		for _, c := range r.copies {
			if c.fallback && !c.removed && step.At-r.fellBackAt <= time.Second {
				c.hidden = units.Never
			}
		}
	default:
		if !r.over && step.Key.Space() != rows.LockSpace {
			r.followCopy(step)
		}
	}
}

func (r *recount) answerOf(step history.Step) answer {
	return answer{step, r.ordered, r.batches[step.Actor.ID]}
}

func (r *recount) isPage(key rows.Key) bool { return r.Data[key.Data()].Derived() }

func (r *recount) patternOf(kind int) string { return r.Strategies[0].Specs[kind].Pattern.Name }

// changePages makes a commit one of the writes of every page that shows its row.
func (r *recount) changePages(row rows.Key, w *pastWrite) {
	for kind, data := range r.Data {
		for id := uint64(0); id < uint64(data.Keys) && data.Derived() && r.patternOf(kind) != "id-list"; id++ {
			if page := rows.NewKey(kind, id); slices.Contains(r.pages.Rows(page), row) {
				r.writes[page] = append(r.writes[page], w)
			}
		}
	}
}

func (r *recount) end(step history.Step, keys []answer) {
	if step.Final && step.Arrived >= 0 && step.Arrived < r.Duration {
		r.requests = append(r.requests, request{step, keys})
	}
}

func (r *recount) answerWrite(step history.Step) {
	w := r.byVersion[step.Value.Version]
	if w.arrived, w.answered, w.acked = step.Arrived, step.At, step.Answer.Err == 0; !w.acked {
		return
	}
	if r.order(step); w.counts() && w.op == rows.Take {
		left := float64(r.Data[0].Stock)
		for _, other := range r.writes[step.Key] {
			if other.counts() {
				left += one(other.op == rows.Increment) - one(other.op == rows.Take && other.acked)
			}
		}
		r.oversold += one(left < 0)
	}
}

// serve extends the windows of copies out of reach, if a stale answer can only have come from one of them.
func (r *recount) serve(step history.Step) {
	value := step.Answer.Value
	fallback := value.Source() == rows.FromNowhere && value != rows.Value{}
	if !fallback && value.Source() != rows.FromLocal || r.outdatedAt(step.Key, value.Version, r.ordered) > step.Arrived {
		return
	}
	same := slices.DeleteFunc(slices.Clone(r.copies), func(c *pastCopy) bool {
		return c.removed || c.key != step.Key || c.region != step.Actor.Region || r.placeOf(c.version) != r.placeOf(value.Version)
	})
	if slices.ContainsFunc(same, func(c *pastCopy) bool { return c.hidden == units.Never }) {
		return
	}
	for _, c := range same {
		if c.hidden = step.At; fallback {
			c.fallback, r.fellBackAt = true, step.At
		}
	}
}

func (r *recount) commit(step history.Step) {
	w := r.order(step)
	if r.isPage(step.Key) {
		if step.List { // only the run knows which list a write has drawn
			r.writes[step.Key] = append(r.writes[step.Key], w)
		}
		return
	}
	r.changePages(step.Key, w)
	r.deliver(step, w)
	if step.Op.Relative() && w.place < r.inDB[step.Key] {
		// An amount that comes late adds to what the row holds, and undoes nothing.
		r.byVersion[step.Answer.Value.Version] = &pastWrite{place: r.inDB[step.Key]}
		return
	}
	r.byVersion[step.Answer.Value.Version] = w
	for _, other := range r.writes[step.Key] {
		if other.place > w.place && other.place <= r.inDB[step.Key] && other.acked {
			other.overwritten = true
		}
	}
	r.inDB[step.Key] = w.place
}

// deliver marks the amounts that a commit carries. A buffer sends the sum of its latest increments as one write.
func (r *recount) deliver(step history.Step, w *pastWrite) {
	if step.Op.Relative() {
		w.delivered = true
		return
	}
	amount := step.Value.Number
	for _, other := range slices.Backward(r.writes[step.Key]) {
		if amount > 0 && other.place <= w.place && other.buffered && other.counts() {
			other.delivered = true
			amount--
		}
	}
}

func (r *recount) followCopy(step history.Step) {
	at := place{step.Place, step.Key}
	switch c := r.open[at]; step.What {
	case history.Stored:
		if c = r.moving[step.Key]; c != nil && c.end == step.At && c.version == step.Value.Version { // between a tier and its disk
			c.end, c.untilItExpires, c.removed, r.open[at] = step.Expires, true, false, c
			delete(r.moving, step.Key)
			return
		}
		c = &pastCopy{key: step.Key.Row(), region: step.Region, version: step.Value.Version, hidden: units.Never, end: step.Expires, untilItExpires: true}
		r.open[at], r.copies = c, append(r.copies, c)
		if step.Why == history.OutOfReach {
			c.hidden = -units.Never
		}
	case history.Removed:
		c.end, c.untilItExpires = min(step.At, step.Expires), step.Expires <= step.At
		if c.removed = true; step.Why == history.Moved {
			r.moving[step.Key] = c
		}
	case history.Renewed:
		c.end = step.Expires
	case history.Hidden:
		c.hidden = min(c.hidden, step.At)
	case history.Shown:
		c.hidden = units.Never
	}
}

// placeOf puts the starting value first, and one whose write never took effect beyond all.
func (r *recount) placeOf(version rows.Version) int {
	switch w := r.byVersion[version]; {
	case version == 0:
		return 0
	case w.place == 0:
		return math.MaxInt
	default:
		return w.place
	}
}

func (r *recount) outdatedAt(key rows.Key, version rows.Version, lastPlace int) time.Duration {
	first := units.Never
	for _, w := range r.writes[key] {
		if w.place > r.placeOf(version) && w.place <= lastPlace {
			first = min(first, w.done())
		}
	}
	return first
}

func (r *recount) existedThroughout(a answer) bool {
	exists := a.Key.ID() < uint64(r.Data[a.Key.Data()].Keys)
	for _, w := range r.writes[a.Key] {
		if w.place <= a.orderedBefore && (w.op == rows.Delete || w.done() <= a.Arrived) {
			exists = w.op != rows.Delete
		}
	}
	return exists
}

func quantile(values []time.Duration, q, otherwise float64) float64 {
	if len(values) == 0 {
		return otherwise
	}
	slices.Sort(values)
	return values[max(0, int(math.Ceil(q*float64(len(values))-1e-9))-1)].Seconds()
}

func (r *recount) figures() map[string]float64 {
	f := map[string]float64{}
	for _, name := range []string{"requests", "reads", "stale_reads", "own_stale_reads", "dirty_reads", "false_absent", "lost_writes"} {
		f[name] = 0
	}
	var ages, latencies []time.Duration
	var reads, hits, stale, errors, good float64
	for _, q := range r.requests {
		stream := r.Workload[q.Stream]
		keys, friendly := one(q.Op == rows.Read), one(!stream.Hostile())
		if q.What == history.Gathered {
			keys = float64(stream.Batch)
		}
		f["requests"]++
		f["reads"] += keys
		failed, flawed := q.Answer.Err != 0 && q.Answer.Err != calls.ErrSoldOut, false
		for _, a := range q.keys {
			if a.Answer.Err != 0 {
				continue
			}
			found := map[string]float64{}
			age, wrong, source := r.judgeWithMembers(a, found)
			for name, count := range found {
				f[name] += min(count, 1)
			}
			if flawed = flawed || wrong; age >= 0 {
				ages, stale = append(ages, age), stale+friendly
			}
			hits += friendly * one(source == rows.FromCache || source == rows.FromLocal)
		}
		if !stream.Hostile() {
			latencies = append(latencies, q.At-q.Arrived)
			reads, errors, good = reads+keys, errors+one(failed), good+one(!failed && !flawed)
		}
	}
	requests := float64(len(latencies))
	f["hit_ratio"], f["stale_ratio"], f["error_ratio"], f["good_ratio"] = hits/reads, stale/reads, errors/requests, good/requests
	f["stale_reads"], f["oversold"] = float64(len(ages)), r.oversold
	f["stale_age_p50"], f["stale_age_max"] = quantile(ages, 0.5, 0), quantile(ages, 1, 0)
	f["latency_p50"], f["latency_p99"] = quantile(latencies, 0.5, math.NaN()), quantile(latencies, 0.99, math.NaN())
	// The history does not say whether the tags of an outdated page still match.
	if !slices.ContainsFunc(r.Strategies[0].Specs, func(spec assembly.Spec) bool {
		return slices.Contains([]string{"tag-versions", "generation", "versioned-key"}, spec.Pattern.Name)
	}) {
		r.windows(f)
	}
	r.writeFigures(f)
	return f
}

func one(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// judgeWithMembers is judge for a page and all of its members. It adds where the farthest of them came from.
func (r *recount) judgeWithMembers(a answer, f map[string]float64) (age time.Duration, flawed bool, source rows.Source) {
	age, flawed = r.judge(a, f)
	source = a.Answer.Value.Source()
	for _, member := range a.members {
		itsAge, wrong, from := r.judgeWithMembers(member, f)
		if age, flawed = max(age, itsAge), flawed || wrong; !from.Guessed() {
			source = max(source, from)
		}
	}
	return age, flawed, source
}

// judge returns a read's stale age, or a negative one, and whether anything was wrong with it.
func (r *recount) judge(a answer, f map[string]float64) (age time.Duration, flawed bool) {
	value := a.Answer.Value
	falseAbsent := value.Absent() && r.existedThroughout(a)
	madeUp := value.Source() >= rows.FromFilter || value == rows.Value{}
	dirty, missedOwn := !madeUp && r.placeOf(value.Version) == math.MaxInt, falseAbsent
	if age = -1; !madeUp {
		if age = a.Arrived - r.outdatedAt(a.Key, value.Version, r.ordered); age >= 0 && a.Own != 0 {
			missedOwn = r.placeOf(value.Version) < r.placeOf(a.Own)
		}
	}
	f["dirty_reads"] += one(dirty)
	f["false_absent"] += one(falseAbsent)
	f["own_stale_reads"] += one(missedOwn && a.Own != 0)
	return age, age >= 0 || dirty || falseAbsent || value.Source() == rows.FromNowhere
}

func (r *recount) windows(f map[string]float64) {
	var lengths []time.Duration
	f["stale_copies_at_end"] = 0
	for _, c := range r.copies {
		from, to := r.outdatedAt(c.key, c.version, r.orderedAtEnd), min(c.end, c.hidden)
		if to > from && to > 0 {
			lengths = append(lengths, max(0, min(to, r.Duration)-from))
			f["stale_copies_at_end"] += one(c.untilItExpires && to == c.end && to > r.Duration)
		}
	}
	f["stale_windows"] = float64(len(lengths))
	f["stale_window_p50"], f["stale_window_max"] = quantile(lengths, 0.5, 0), quantile(lengths, 1, 0)
}

func (r *recount) writeFigures(f map[string]float64) {
	var delays []time.Duration
	for key, writes := range r.writes {
		for _, w := range writes {
			if w.arrived < 0 || r.isPage(key) {
				continue
			}
			visible := w.done()
			for _, c := range r.copies {
				if c.key == key && r.placeOf(c.version) < w.place {
					visible = max(visible, min(c.end, c.hidden))
				}
			}
			if w.place > r.inDB[key] {
				visible = units.Never
			}
			lost := w.overwritten || w.place > r.inDB[key]
			if w.counts() {
				lost = !w.delivered
			}
			f["lost_writes"] += one(w.acked && lost)
			delays = append(delays, max(0, min(visible, r.Duration)-w.done()))
		}
	}
	// The history does not say when a database replica catches up.
	if r.DB.Replicas == 0 && r.Regions == nil && r.pages == nil {
		f["visible_after_p99"], f["visible_after_max"] = quantile(delays, 0.99, 0), quantile(delays, 1, 0)
	}
}
