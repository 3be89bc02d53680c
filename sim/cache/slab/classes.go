// Package slab is the memory of Memcached 1.6 with its default settings: pages cut into chunks, a segmented
// LRU for each size of chunk, and the mover that hands pages from one size to another.
package slab

import "slices"

// The sizes that Memcached is built around, in bytes.
const (
	PageBytes   = 1 << 20
	LargestItem = 1 << 20 // with its header and key

	smallestChunk = 96
	largestChunk  = PageBytes / 2
	growth        = 1.25
	alignment     = 8
)

// chunkSizes has the chunk of each class, from the smallest.
var chunkSizes = func() (sizes []int64) {
	for size := int64(smallestChunk); float64(size) < largestChunk/growth; size = int64(float64(size) * growth) {
		size = (size + alignment - 1) / alignment * alignment
		sizes = append(sizes, size)
	}
	return append(sizes, largestChunk)
}()

// classOf returns the class that keeps an item of so many bytes.
func classOf(bytes int64) int {
	index, _ := slices.BinarySearch(chunkSizes, bytes)
	return min(index, len(chunkSizes)-1)
}

// Footprint returns the memory that an item takes: its chunk, or two if it is over the largest. It leaves
// the size of an item over LargestItem as it is.
func Footprint(item int64) int64 {
	switch {
	case item > LargestItem:
		return item
	case item > largestChunk:
		return largestChunk + Footprint(item-largestChunk)
	default:
		return chunkSizes[classOf(item)]
	}
}
