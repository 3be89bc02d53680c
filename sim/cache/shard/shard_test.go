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
			before := New(name, n, n+1, []uint64{keys})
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
		m, taken := New(name, 4, 4, []uint64{keys}), make([]int, 4)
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
	for _, c := range []struct{ keys, nodes int }{{1, 1}, {5, 1}, {1000, 1}, {keys, 1}, {keys, 3}, {3 * keys, 12}} {
		m, owned := New("slots", c.nodes, c.nodes, []uint64{uint64(c.keys)}), make([]float64, c.nodes)
		for key := range uint64(c.keys) {
			node := m.Owner(rows.Key(key))
			owned[node]++
			if span := Span(m, node); span.Place(key) < span.From || span.Place(key) >= span.To {
				t.Fatalf("%+v: key %d lies outside the span of its node", c, key)
			}
		}
		fair := float64(c.keys) / float64(c.nodes)
		if spread := slices.Max(owned) - slices.Min(owned); spread > 1+3*math.Sqrt(fair) {
			t.Errorf("%+v are dealt out as %v", c, owned)
		}
	}
}

// Under a hash a node's count of rows is nearly Poisson, so its variance is its mean.
func TestFewRowsLieAsUnevenlyAsAHashLeavesThem(t *testing.T) {
	const nodes = 256
	for _, count := range []uint64{1000, keys} {
		for _, atFirst := range []int{1, nodes} {
			m, owned := New("slots", atFirst, nodes, []uint64{count}).Resized(nodes), make([]float64, nodes)
			for key := range rows.Key(count) {
				owned[m.Owner(key)]++
			}
			mean, variance := float64(count)/nodes, 0.0
			for _, n := range owned {
				variance += (n - mean) * (n - mean) / nodes
			}
			if math.Abs(variance/mean-1) > 3*math.Sqrt(2.0/nodes) {
				t.Errorf("%d keys, at first on %d nodes: the variance is %.3g, want %.3g", count, atFirst, variance, mean)
			}
		}
	}
}
