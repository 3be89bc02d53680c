package simtest

import (
	"os"
	"testing"
)

// full says that the tests may take their time, as they do under .ci/run. Without it they stay under three minutes.
var full = os.Getenv("CACHEDRILL_TEST_FULL") != ""

// Rounds returns how many random cases a test tries: a few, or all of them in a full run.
func Rounds(few, all int) int {
	if full {
		return all
	}
	return few
}

// OnlyInFull skips a long test, unless the run is a full one.
func OnlyInFull(t *testing.T) {
	t.Helper()
	if !full {
		t.Skip("it is long; set CACHEDRILL_TEST_FULL=1")
	}
}
