package sim_test

import (
	"testing"

	"github.com/cachedrill/cachedrill/internal/simtest"
)

func TestAFullCacheDoesNotKeepTheChangeLogGoingForDays(t *testing.T) {
	run := simtest.Run(t, `
duration: 2s
data: {keys: 1k}
workload: {rate: 100/s, mix: {update: 100%}}
cache: {capacity: 10, eviction: noeviction, start: cold}
strategies: [full-cache]`)["full-cache"]
	// A change is tried about 15 times in a minute.
	if each := float64(run.Runs[0].Operations) / run.Get("writes"); each > 30 {
		t.Errorf("each write cost %.0f calls", each)
	}
}
