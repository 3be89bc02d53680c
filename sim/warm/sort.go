package warm

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/cachedrill/cachedrill/workload"
)

// sortByTime is a radix sort in place (McIlroy, Bostic and McIlroy's American flag sort). Comparing
// millions of arrivals took a quarter of a warm start, and a second array would add to its peak memory.
func sortByTime(arrivals []workload.Arrival, checkIn func()) {
	if len(arrivals) < 32 {
		slices.SortStableFunc(arrivals, func(a, b workload.Arrival) int { return cmp.Compare(a.At, b.At) })
		return
	}
	first, last := arrivals[0].At, arrivals[0].At
	for i := range arrivals {
		first, last = min(first, arrivals[i].At), max(last, arrivals[i].At)
	}
	if checkIn(); first == last {
		return
	}
	shift := max(0, bits.Len64(uint64(last-first))-min(8, bits.Len(uint(len(arrivals)))-2))
	var next, end [256]int
	for i := range arrivals {
		end[uint8((arrivals[i].At-first)>>shift)]++
	}
	for bin := 1; bin < len(end); bin++ {
		next[bin], end[bin] = end[bin-1], end[bin]+end[bin-1]
	}
	from := 0
	for bin := range end {
		for next[bin] < end[bin] {
			home := uint8((arrivals[next[bin]].At - first) >> shift)
			arrivals[next[bin]], arrivals[next[home]] = arrivals[next[home]], arrivals[next[bin]]
			next[home]++
		}
		if end[bin]-from > 1 {
			sortByTime(arrivals[from:end[bin]], checkIn)
		}
		from = end[bin]
	}
}
