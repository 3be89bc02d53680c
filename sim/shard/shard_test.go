package shard

import (
	"math"
	"slices"
	"testing"

	"github.com/cachedrill/cachedrill/rows"
)

const keys = 50_000

func TestGrowingByOneNodeMovesWhatTheoryGives(t *testing.T) {
	for _, n := range []int{1, 3, 9, 24} {
		fair := 1 / float64(n+1)
		// A node's share of a ring varies by 1/√160 of itself.
		for name, want := range map[string]struct{ moved, within float64 }{
			"ring": {fair, 3 * fair / math.Sqrt(pointsPerNode)}, "slots": {fair, 0.007}, "modulo": {1 - fair, 0.007}, "range": {0.5, 0.001},
		} {
			before := New(name, n, []uint64{keys})
			after, moved := before.Resized(n+1), 0.0
			for key := range rows.Key(keys) {
				if before.Owner(key) != after.Owner(key) {
					moved += 1.0 / keys
				}
			}
			if math.Abs(moved-want.moved) > want.within {
				t.Errorf("%s from %d nodes moved %.4f of the keys, want %.4f", name, n, moved, want.moved)
			}
		}
	}
}

func TestAFailedNodesKeysSpreadOverTheOthers(t *testing.T) {
	for _, name := range []string{"ring", "slots", "modulo", "range"} {
		m, taken := New(name, 4, []uint64{keys}), make([]int, 4)
		for key := range rows.Key(keys) {
			if m.Owner(key) == 0 {
				taken[Fallback(m, key, 4, func(node int) bool { return node != 0 })]++
			}
		}
		if taken[0] != 0 || min(taken[1], taken[2], taken[3]) < keys/12/2 {
			t.Errorf("%s: the nodes took %v", name, taken)
		}
	}
}

func TestANodesSpanIsTheRowsThatItOwns(t *testing.T) {
	for _, count := range []uint64{1, 5, 1000, keys} {
		for _, nodes := range []int{1, 3, 12} {
			m, owned := New("slots", nodes, []uint64{count}), make([]float64, nodes)
			for key := range count {
				node := m.Owner(rows.Key(key))
				owned[node]++
				if span := Span(m, node); span.Place(key) < span.From || span.Place(key) >= span.To {
					t.Fatalf("%d keys on %d nodes: key %d lies outside the span of its node", count, nodes, key)
				}
			}
			fair := float64(count) / float64(nodes)
			if spread := slices.Max(owned) - slices.Min(owned); spread > 1+3*math.Sqrt(fair) {
				t.Errorf("%d keys on %d nodes are dealt out as %v", count, nodes, owned)
			}
		}
	}
}
