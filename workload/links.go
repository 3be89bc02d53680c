package workload

// This file holds which keys of one kind are behind each page of another, and finds the pages of a key.

import (
	"cmp"
	"slices"
	"sort"
	"sync"
)

// links is what the pages of one derived kind show of one other kind. Link n belongs to page n / perPage.
type links struct {
	perPage int
	direct  int      // how many of a page's links are its own members; they come before its fragments' links
	ids     []uint32 // by link

	// The index from an id to its pages is built on first use: it is costly, and only writes need it.
	indexed sync.Once
	keys    uint64   // of the kind that is shown
	starts  []uint32 // of each bucket in `sorted`; an id's bucket is id mod buckets
	sorted  []uint32 // links by bucket, then id, then page
}

func (l *links) ofPage(page uint64) []uint32 { return l.ids[int(page)*l.perPage:][:l.perPage] }

// ofID returns the links to an id, in the order of their pages. A page has two if two of its fragments show the id.
func (l *links) ofID(id uint64) []uint32 {
	if id >= l.keys {
		return nil
	}
	l.indexed.Do(l.index)
	buckets := uint64(len(l.starts) - 1)
	if buckets == l.keys {
		return l.sorted[l.starts[id]:l.starts[id+1]]
	}
	bucket := l.sorted[l.starts[id%buckets]:l.starts[id%buckets+1]]
	from := func(id uint64) int {
		return sort.Search(len(bucket), func(i int) bool { return uint64(l.ids[bucket[i]]) >= id })
	}
	return bucket[from(id):from(id+1)]
}

// index is a counting sort.
func (l *links) index() {
	buckets := uint32(min(l.keys, uint64(len(l.ids))))
	l.starts, l.sorted = make([]uint32, buckets+1), make([]uint32, len(l.ids))
	for _, id := range l.ids {
		l.starts[id%buckets]++
	}
	for i := range buckets {
		l.starts[i+1] += l.starts[i]
	}
	for link, id := range slices.Backward(l.ids) {
		end := &l.starts[id%buckets]
		*end--
		l.sorted[*end] = uint32(link)
	}
	for i := uint32(0); i < buckets && uint64(buckets) < l.keys; i++ {
		slices.SortStableFunc(l.sorted[l.starts[i]:l.starts[i+1]], func(a, b uint32) int { return cmp.Compare(l.ids[a], l.ids[b]) })
	}
}

func (l *links) pageOf(link uint32) uint64 { return uint64(link / uint32(l.perPage)) }
