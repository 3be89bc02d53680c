package cachedrill_test

import (
	"testing"

	"github.com/cachedrill/cachedrill"
)

func TestTheTourMeetsItsExpectations(t *testing.T) {
	r, err := cachedrill.Run(t.Context(), "tour", "runs=1")
	if err != nil {
		t.Fatal(err)
	}
	if failed := r.Failed(); len(r.Expect) == 0 || len(failed) > 0 {
		t.Errorf("of %d expectations, these failed: %+v", len(r.Expect), failed)
	}
}
