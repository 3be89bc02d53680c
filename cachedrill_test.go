package cachedrill_test

import (
	"testing"

	"github.com/cachedrill/cachedrill"
)

func TestTheTourMeetsItsExpectations(t *testing.T) {
	for _, seed := range []string{"seed=1", "seed=2"} {
		r, err := cachedrill.Run(t.Context(), "tour", "runs=1", seed)
		if err != nil {
			t.Fatal(err)
		}
		if failed := r.Failed(); len(r.Expect) == 0 || len(failed) > 0 {
			t.Errorf("%s: of %d expectations, these failed: %+v", seed, len(r.Expect), failed)
		}
	}
}
