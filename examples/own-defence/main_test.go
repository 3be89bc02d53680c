package main

import (
	"testing"

	"github.com/cachedrill/cachedrill"
)

func TestBriefAfterWrite(t *testing.T) {
	results, err := cachedrill.Run(t.Context(), "scenario.yaml", "runs=3")
	if err != nil {
		t.Fatal(err)
	}
	for _, expectation := range results.Failed() {
		t.Errorf("%s does not hold: %v", expectation.That, expectation.Figures)
	}
	if age := results.Strategy("brief").Metrics.Get("stale_age_p50").Mean; age > 0.5 {
		t.Errorf("the median stale read was %gs old, which is over the short ttl", age)
	}
}
