package strategies_test

import (
	"context"
	"testing"

	"github.com/cachedrill/cachedrill/internal/explain"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/simtest"
	"github.com/cachedrill/cachedrill/internal/verify"
)

func TestADeployWithNewKeysIsStaleUnlessWritersDeleteBoth(t *testing.T) {
	alone := newKeys.with("app: {instances: 1}") // old and new code never overlap
	checkClaims(t, []claim{
		{newKeys, "lease", "stale_ratio", 0.02, 1},
		{newKeys, "lease, delete_both_keys: true", "stale_reads", 0, 0},
		{newKeys, "lease, delete_both_keys: true", "stale_copies_at_end", 0, 0},
		{newKeys, "cdc-invalidate, ttl: never, delete_both_keys: true", "stale_copies_at_end", 0, 0},
		{alone, "lease", "stale_reads", 0, 0},
		{alone, "lease", "stale_copies_at_end", 0, 0},
	})
}

func TestTheSearchAgreesOnNewKeysAndGuardedFills(t *testing.T) {
	const tier = "versioned, local: {invalidation: broadcast"
	for _, c := range []struct {
		design string
		fault  verify.Fault
		cause  explain.Cause // of an old copy that is left, if there is one
	}{
		{"lease", verify.NewKeys, explain.NewKeys},
		{"lease, delete_both_keys: true", verify.NewKeys, ""},
		{tier + "}", verify.None, explain.LocalCopy},
		{tier + ", guard_fills: true}", verify.None, ""},
	} {
		spec := simtest.Parse(t, calm.text(c.design)).Strategies[0].Specs[0]
		found, err := verify.Check(context.Background(), spec, verify.Options{Readers: 2, Writers: 1, Instances: 2, Fault: c.fault, Budget: 1e6})
		if err != nil {
			t.Fatal(err)
		}
		got := found.Properties.Converges
		if c.cause == "" && got.Verdict != results.Holds || c.cause != "" && (got.Story == nil || got.Cause != string(c.cause)) {
			t.Errorf("%s: got %+v, %+v, want the cause %q", c.design, got, got.Story, c.cause)
		}
	}
}
