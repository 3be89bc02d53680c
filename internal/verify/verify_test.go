package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cachedrill/cachedrill/internal/assembly"
	"github.com/cachedrill/cachedrill/internal/explain"
	"github.com/cachedrill/cachedrill/internal/replaylog"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/strategies"
)

func specOf(t testing.TB, design string) assembly.Spec {
	t.Helper()
	s, err := scenario.Parse("test.yaml", []byte("workload: {rate: 1/s, batch: 2}\nstrategies: [{pattern: "+design+"}]"))
	if err != nil {
		t.Fatal(err)
	}
	return s.Strategies[0].Specs[0]
}

func pageSpecOf(t testing.TB, design string) assembly.Spec {
	t.Helper()
	s, err := scenario.Parse("test.yaml", []byte("data: [{name: pages, built_from: rows}, {name: rows}]\nworkload: {data: pages, rate: 1/s}\n"+
		"strategies: [{pattern: no-cache, per_data: {pages: {pattern: "+design+"}}}]"))
	if err != nil {
		t.Fatal(err)
	}
	return s.Strategies[0].Specs[0]
}

func bounds(fault Fault) Options {
	return Options{Readers: 2, Writers: 2, Instances: 2, Fault: fault, Budget: 1e6}
}

// verdicts returns the first letter of each verdict, having replayed each counter-example.
func verdicts(t testing.TB, spec assembly.Spec, options Options) (letters string, found results.Verification) {
	t.Helper()
	found, histories, err := check(context.Background(), spec, options)
	if err != nil {
		t.Fatal(err)
	}
	for harm, finding := range found.Properties.All() {
		if letters += string(finding.Verdict[:1]); finding.Verdict != results.Broken {
			continue
		}
		if shown, err := reenact(histories[harm]); err != nil || !shown.has(explain.Harm(harm)) || finding.Cause == "" || finding.Cause == string(explain.Unexplained) {
			t.Errorf("%s, %s: the sequence does not show why %s is broken (%v):\n%s", spec.Pattern.Name, options.Fault, results.PropertyNames[harm], err, explain.Text(finding.Story))
		}
	}
	return letters, found
}

// reference is what a separately written checker found for converges and fresh_reads: with no
// fault, eviction, lost-op and lock-expiry.
var reference = [][2]string{
	{"ttl-only", "bb bb bb bb"},
	{"cache-aside", "bb bb bb bb"},
	{"delete-first", "bb bb bb bb"},
	{"double-delete", "bb bb bb bb"},
	{"update-after", "bb bb bb bb"},
	{"cdc-invalidate", "bb bb bb bb"},
	{"cdc-update", "hb hb hb hb"},
	{"cdc-update, fill_on_miss: true", "bb bb bb bb"},
	{"locked", "hh bb bb bb"}, // that checker never evicts a lock, and says hh for eviction
	{"lease", "hh hh bb hh"},
	{"versioned", "hh bb bb hh"},
}

func checkReference(t testing.TB) (states int) {
	for _, row := range reference {
		for i, want := range strings.Fields(row[1]) {
			got, found := verdicts(t, specOf(t, row[0]), bounds(Faults[i]))
			if states += found.States; got != want+"h" {
				t.Errorf("%s, %s: got %s, want %sh", row[0], Faults[i], got, want)
			}
		}
	}
	return states
}

func TestReferenceVerdicts(t *testing.T) { checkReference(t) }

func BenchmarkReferenceVerdicts(b *testing.B) {
	for b.Loop() {
		b.ReportMetric(float64(checkReference(b)), "states")
	}
}

func BenchmarkThreeReaders(b *testing.B) {
	for _, pattern := range []string{"cache-aside", "lease"} {
		b.Run(pattern, func(b *testing.B) {
			options := bounds(None)
			options.Readers = 3
			for b.Loop() {
				_, found := verdicts(b, specOf(b, pattern), options)
				b.ReportMetric(float64(found.States), "states")
			}
		})
	}
}

// Each row is worked out from what the design does.
func TestVerdictsAndCauses(t *testing.T) {
	for _, c := range []struct {
		design string
		fault  Fault
		want   string
		cause  explain.Cause // of the last property that is broken
	}{
		{"no-cache", Crash, "hhh", ""},
		{"no-cache", ReplicaLag, "hbh", explain.LaggingReplica},
		{"ttl-only", Crash, "bbh", explain.Expiry},
		{"cdc-update", Crash, "hbh", explain.LaggingLog},
		{"lease", LostOp, "bbh", explain.LostInvalidation},
		{"lease", Crash, "bbh", explain.LostInvalidation},
		{"lease", ReplicaLag, "bbh", explain.LaggingReplica},
		{"lease, single_flight: true", None, "hbh", explain.SharedLoad},
		{"lease, retry_invalidation: true", LostOp, "hbh", explain.LostInvalidation},
		{"lease, cdc: true", Crash, "hbh", explain.LaggingLog},
		{"lease, local: true", None, "bbh", explain.LocalCopy},
		{"versioned", ReplicaLag, "hhh", ""},
		{"versioned", Eviction, "bbh", explain.LostVersion},
		{"versioned", Expiry, "bbh", explain.LostVersion},
		{"locked", Eviction, "bbh", explain.EvictedLock},
		{"locked", LockExpiry, "bbh", explain.ExpiredLock},
		{"locked", Expiry, "hhh", ""},
		{"lease", Expiry + "+" + Eviction, "hhh", ""},
		{"lease", DBError, "hhh", ""},
		{"lease", Failover, "bbh", explain.Resurrected},
		{"lease", RogueWrite, "bbh", explain.Expiry},
		{"lease, fallback: stale", DBError, "hbh", explain.Fallback},
		{"lease, fallback: stale, rate_limit: true", None, "hbh", explain.Fallback},
		{"lease, retry_invalidation: {queue: false}", LostOp, "bbh", explain.LostInvalidation},
		{"lease, stale_while_revalidate: true", None, "hhh", ""},
		{"ttl-only, refresh_ahead: true", None, "bbh", explain.Expiry},
		{"update-first, refresh_ahead: true", None, "bbh", ""}, // the timer looks after the popular rows only
		{"no-cache", Timeout, "hhh", ""},
		{"cdc-update", RogueWrite, "hbh", explain.LaggingLog},
		{"write-through", None, "bbh", ""},
		{"serial-queue", Crash, "bbh", explain.FillBeforeCommit}, // a commit outlives its instance
		{"delete-in-transaction", None, "bbh", explain.FillBeforeCommit},
		{"periodic-refresh", None, "hbh", explain.Expiry},
		{"rockscache", None, "bbh", explain.SharedLoad},
		{"rockscache, strong: true", None, "hbh", explain.SharedLoad},
		{"write-behind", Crash, "bbb", explain.LostBuffer},
		{"write-behind, buffer: queue", Crash, "bbh", ""},
		{"cache-aside, granularity: 4", None, "bbh", explain.LateFill},
		{"cache-aside, chunk: true", None, "bbh", explain.LateFill},
	} {
		got, found := verdicts(t, specOf(t, c.design), bounds(c.fault))
		var cause explain.Cause
		for _, finding := range found.Properties.All() {
			if finding.Story != nil && c.cause != "" {
				cause = explain.Cause(finding.Cause)
			}
		}
		if got != c.want || cause != c.cause {
			t.Errorf("%s, %s: got %s by %q, want %s by %q", c.design, c.fault, got, cause, c.want, c.cause)
		}
	}
}

func TestEveryPartCanBeSearched(t *testing.T) {
	for _, part := range strategies.Parts() {
		design := part.Name
		if part.Role == strategies.Defence {
			design = "cache-aside, " + part.Name + ": true"
		}
		if part.Name == "remote_marker" {
			design += ", db: {replicas: 1}"
		}
		for _, fault := range Faults {
			options := bounds(fault)
			options.Budget, options.Page = 600, part.ForPages
			spec := specOf
			if part.ForPages {
				spec = pageSpecOf
			}
			_, found := verdicts(t, spec(t, design), options)
			if reason := found.Properties.Durable.Reason; reason != "" && !strings.Contains(reason, "budget") && unexercised[part.Name] == "" {
				t.Errorf("%s, %s: %s", design, fault, reason)
			}
		}
	}
}

func TestTheShortestSequence(t *testing.T) {
	_, found := verdicts(t, specOf(t, "cache-aside"), bounds(None))
	var got []string
	for _, step := range found.Properties.Converges.Steps {
		got = append(got, step.Action)
	}
	if want := []string{"get", "read", "commit v2", "delete", "acknowledges v2", "set v1", "returns", "still holds v1"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// variant is a pattern with a change made once it is built.
type variant struct {
	strategies.Options
	change func(*strategies.Builder)
}

func (v variant) Build(b *strategies.Builder) { v.change(b) }

func varied(t *testing.T, pattern string, change func(*strategies.Builder)) assembly.Spec {
	spec := specOf(t, pattern)
	spec.Defences = []assembly.Use{{Name: "variant", Options: variant{change: change}}}
	return spec
}

// rewriting alters commands on their way to the cache.
func rewriting(alter func(strategies.Env, *strategies.Command)) func(*strategies.Builder) {
	return func(b *strategies.Builder) {
		b.WrapCommand(strategies.LayerChunk, func(next strategies.CommandStep) strategies.CommandStep {
			return func(env strategies.Env, c strategies.Command) (strategies.Reply, error) {
				alter(env, &c)
				return next(env, c)
			}
		})
	}
}

func TestBrokenVariantsAreCaught(t *testing.T) {
	swap := func(from, to strategies.Verb) func(*strategies.Builder) {
		return rewriting(func(_ strategies.Env, c *strategies.Command) {
			if c.Verb == from {
				c.Verb = to
			}
		})
	}
	for _, c := range []struct {
		pattern, flaw string
		change        func(*strategies.Builder)
		want          string
	}{
		{"lease", "none", swap(strategies.Get, strategies.Get), "hhh"},
		{"lease", "the fill ignores the lease", swap(strategies.SetWithLease, strategies.Set), "bbh"},
		{"lease", "all leases have one token", rewriting(func(_ strategies.Env, c *strategies.Command) { c.Token = 7 }), "bhh"}, // a stale read takes a third reader
		{"lease", "the delete comes first", func(b *strategies.Builder) {
			b.Steps.Write = func(env strategies.Env, w strategies.Write) error {
				_ = b.Steps.Invalidate(env, w.Key)
				_, err := b.Steps.Commit(env, w)
				return err
			}
		}, "bbh"},
		{"locked", "the lock is always granted", swap(strategies.SetIfAbsent, strategies.Set), "bbh"},
		{"locked", "fills take no lock", func(b *strategies.Builder) {
			b.Steps.Load = func(env strategies.Env, load strategies.Load) (strategies.Value, error) {
				return b.Steps.QueryAndOffer(env, strategies.Set, load)
			}
		}, "bbh"},
		{"locked", "each instance has its own lock", rewriting(func(env strategies.Env, c *strategies.Command) {
			if c.Key == c.Key.Lock() {
				c.Key = c.Key.In(c.Key.Space(), env.Caller().Instance)
			}
		}), "bbh"},
		{"no-cache", "the write is left to a job", func(b *strategies.Builder) {
			job := b.Job("write", func(env strategies.Env, m strategies.Message) error {
				_, err := env.DB().Apply(m.Write)
				return err
			})
			b.Steps.Write = func(env strategies.Env, w strategies.Write) error {
				env.Spawn(job, strategies.Message{Write: w}, 0)
				return nil
			}
		}, "hbb"},
	} {
		if got, _ := verdicts(t, varied(t, c.pattern, c.change), bounds(None)); got != c.want {
			t.Errorf("%s, %s: got %s, want %s", c.pattern, c.flaw, got, c.want)
		}
	}
}

func TestWhatCannotBeSearchedNeverHolds(t *testing.T) {
	small := bounds(None)
	small.Budget = 100
	endless := varied(t, "lease", func(b *strategies.Builder) {
		var job strategies.Job
		job = b.Job("again", func(env strategies.Env, m strategies.Message) error { env.Spawn(job, m, 1); return nil })
		b.BeforeRun(strategies.OneInstance, job)
	})
	waiting := varied(t, "no-cache", func(b *strategies.Builder) {
		b.Steps.Write = func(env strategies.Env, _ strategies.Write) error {
			return env.Poll(1, func() (bool, error) { return env.Now() > 0, nil })
		}
	})
	for reason, spec := range map[string]assembly.Spec{"budget of 100": specOf(t, "lease"), "budget": endless, "time stands still": waiting} {
		if got, found := verdicts(t, spec, small); got != "uuu" || !strings.Contains(found.Properties.Converges.Reason, reason) {
			t.Errorf("got %s because %q, want unknown because of %q", got, found.Properties.Converges.Reason, reason)
		}
	}
	if got, _ := verdicts(t, specOf(t, "cdc-update, hot_keys: true"), bounds(None)); strings.Contains(got, "h") {
		t.Errorf("hot_keys was never set off, and yet: %s", got)
	}
}

func TestMisbehaviourIsAnError(t *testing.T) {
	calls := 0
	impure := varied(t, "lease", rewriting(func(_ strategies.Env, c *strategies.Command) { calls++; c.Value.Number = int64(calls) }))
	if _, err := Check(context.Background(), impure, bounds(None)); !errors.Is(err, replaylog.Impure) {
		t.Errorf("state outside Env: %v", err)
	}
	panicking := varied(t, "lease", rewriting(func(strategies.Env, *strategies.Command) { panic("oops") }))
	if _, err := Check(context.Background(), panicking, bounds(None)); !strings.Contains(fmt.Sprint(err), "oops") {
		t.Errorf("a panic: %v", err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	if _, err := Check(ctx, specOf(t, "lease"), bounds(None)); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled search: %v", err)
	}
}
