package study

import (
	"testing"

	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/verify"
)

// The delete reaches one instance of each region, and nothing tells the local tiers of the others.
func TestVerifyInRegionsSeesTheOtherInstancesOfOne(t *testing.T) {
	for regions, want := range map[string]results.Verdict{
		"[us, eu]":                                  results.Holds,
		"[{name: us, app: {instances: 2}}, eu]":     results.Broken,
		"[us, eu, {name: ap, app: {instances: 3}}]": results.Broken,
	} {
		s := parse(t, "workload: {rate: 1/s}\napp: {instances: 1}\nregions: "+regions+
			"\nstrategies: [{pattern: lease, remote: replicated, local: {guard_fills: true}}]")
		found, err := Verify(t.Context(), s, verify.Options{Readers: 1, Writers: 1, Budget: 100_000}, []verify.Fault{verify.None}, Options{})
		if err != nil {
			t.Fatal(err)
		}
		if got := found[0].Properties.Converges.Verdict; got != want {
			t.Errorf("in %s: converges is %s, want %s", regions, got, want)
		}
	}
}
