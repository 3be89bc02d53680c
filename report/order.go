package report

import (
	"cmp"
	"slices"
)

// sortedIndices returns the items' indices by rising key, and in their own order where keys are equal.
func sortedIndices[T any](items []T, key func(T) float64) []int {
	order := make([]int, len(items))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(key(items[a]), key(items[b])) })
	return order
}

// firstIf is a key for sortedIndices.
func firstIf(first bool) float64 {
	if first {
		return 0
	}
	return 1
}
