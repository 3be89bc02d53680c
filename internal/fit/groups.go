package fit

// This file divides keys into groups of about the same size, read rate and write rate, for a trace
// that no single law describes.
//
// Sorting keys by their counts would not do: keys with the same rate get different counts by chance,
// and many keys never show. So the counts are fitted as a mixture of Poisson distributions without
// their zeros, by expectation maximization (EM).

import (
	"cmp"
	"maps"
	"math"
	"math/bits"
	"slices"

	"github.com/cachedrill/cachedrill/internal/results"
)

const (
	mostSizeClasses = 3
	mostGroups      = 60
	// mergeBudget is the detail that merging may lose, as Poisson divergence for each read and each write.
	// Keys whose rates span a factor of three lose 0.05 in one group.
	mergeBudget = 0.06
	iterations  = 300
)

// cluster is some keys that the trace shows, with their totals. A key may count in part.
type cluster struct {
	keys, reads, writes, bytes float64
	class                      int // of size
}

func (c *cluster) add(other cluster, share float64) {
	c.keys, c.reads, c.writes, c.bytes = c.keys+share*other.keys, c.reads+share*other.reads, c.writes+share*other.writes, c.bytes+share*other.bytes
}

// mean returns the requests of each key, counting the keys that happened to get none.
func (c cluster) mean() float64 {
	seen := (c.reads + c.writes) / c.keys
	mean := max(min(2*(seen-1), seen), 1.0/unseenLimit)
	for range 20 { // Newton's method on mean = seen × (1 − e^−mean), from above
		mean = max(mean-(mean+seen*math.Expm1(-mean))/(1-seen*math.Exp(-mean)), 1.0/unseenLimit)
	}
	return mean
}

// allKeys counts the keys that the trace does not show, too.
func (c cluster) allKeys() float64 { return (c.reads + c.writes) / c.mean() }

func groupKeys(keys []key, most int) []group {
	classes := sizeClasses(keys)
	var clusters []cluster
	var sizes []*results.FitSizes
	for i, class := range classes {
		for _, c := range fitMixture(binned(class, 8), binned(class, 1)) {
			c.class = i
			clusters = append(clusters, c)
		}
		sizes = append(sizes, sizesOf(class, (*key).playedSize))
	}
	clusters = merged(clusters, most)
	slices.SortStableFunc(clusters, func(a, b cluster) int { return cmp.Compare(b.mean(), a.mean()) })
	groups := make([]group, len(clusters))
	for i, c := range clusters {
		groups[i] = group{keys: max(1, int64(math.Round(c.allKeys()))), reads: c.reads, writes: c.writes}
		if s := sizes[c.class]; s != nil {
			groups[i].sizes = withMean(*s, c.bytes/c.keys, groups[i].keys)
		}
	}
	return groups
}

// sizeClasses sorts the keys by size, and cuts them where that leaves the sizes in each class most alike.
func sizeClasses(keys []key) [][]key {
	slices.SortFunc(keys, func(a, b key) int { return cmp.Compare(a.playedSize(), b.playedSize()) })
	classes := [][]key{keys}
	for len(classes) < mostSizeClasses {
		best, cut, most := -1, 0, 0.0
		for i, class := range classes {
			if at, gain := bestCut(class); gain > most {
				best, cut, most = i, at, gain
			}
		}
		if best < 0 {
			break
		}
		classes = slices.Replace(classes, best, best+1, classes[best][:cut], classes[best][cut:])
	}
	return classes
}

// bestCut finds the cut that explains most of the sizes' spread. It makes none between classes whose means are within a factor of four.
func bestCut(sorted []key) (at int, gain float64) {
	total, below := 0.0, 0.0
	for i := range sorted {
		total += float64(sorted[i].playedSize())
	}
	n := float64(len(sorted))
	for i := 1; i < len(sorted); i++ {
		below += float64(sorted[i-1].playedSize())
		small, large := below/float64(i), (total-below)/(n-float64(i))
		if sorted[i].playedSize() == sorted[i-1].playedSize() || large < 4*small {
			continue
		}
		if g := divergence(below, float64(i), total/n) + divergence(total-below, n-float64(i), total/n); g > gain {
			at, gain = i, g
		}
	}
	return at, gain
}

// divergence is the log-likelihood that keys with this total lose if each is given another mean.
func divergence(total, keys, mean float64) float64 {
	if total == 0 {
		return keys * mean
	}
	return total*math.Log(total/(keys*mean)) - total + keys*mean
}

// binned gathers keys by their reads and writes, in so many bins for each doubling, which is a power of two.
func binned(keys []key, perDoubling uint) []cluster {
	bin := func(n int64) int64 {
		drop := max(0, bits.Len64(uint64(n))-bits.Len(perDoubling))
		return n >> drop << drop
	}
	bins := map[[2]int64]cluster{}
	for i := range keys {
		k := &keys[i]
		at := [2]int64{bin(k.reads), bin(k.writes)}
		c := bins[at]
		c.add(cluster{keys: 1, reads: float64(k.reads), writes: float64(k.writes), bytes: float64(k.playedSize())}, 1)
		bins[at] = c
	}
	var all []cluster
	for _, at := range slices.SortedFunc(maps.Keys(bins), func(a, b [2]int64) int { return slices.Compare(a[:], b[:]) }) {
		all = append(all, bins[at])
	}
	return all
}

// fitMixture improves the clusters: each bin is shared out by how likely each cluster is to give its counts.
func fitMixture(bins, clusters []cluster) []cluster {
	type logs struct{ base, perRead, perWrite float64 }
	const rare = 1e-9 // keeps a logarithm finite
	for range iterations {
		terms, chances, next := make([]logs, len(clusters)), make([]float64, len(clusters)), make([]cluster, len(clusters))
		for i, c := range clusters {
			mean, all := c.mean(), c.allKeys()
			terms[i] = logs{math.Log(all) - mean, math.Log(c.reads/all + rare), math.Log(c.writes/all + rare)}
		}
		for _, bin := range bins {
			reads, writes := bin.reads/bin.keys, bin.writes/bin.keys
			for i, t := range terms {
				chances[i] = t.base + reads*t.perRead + writes*t.perWrite
			}
			likeliest, total := slices.Max(chances), 0.0
			for i, chance := range chances {
				if chances[i] = 0; chance > likeliest-20 {
					chances[i] = math.Exp(chance - likeliest)
				}
				total += chances[i]
			}
			for i, chance := range chances {
				next[i].add(bin, chance/total)
			}
		}
		clusters = slices.DeleteFunc(next, func(c cluster) bool { return c.keys < 1e-3 })
	}
	return clusters
}

// merged joins the clusters that are most alike, for as long as little is lost.
func merged(clusters []cluster, most int) []cluster {
	var total cluster
	keys := make([]float64, len(clusters))
	for i, c := range clusters {
		total.add(c, 1)
		keys[i] = c.allKeys()
	}
	loss := func(a, b, aKeys, bKeys float64) float64 {
		mean := (a + b) / (aKeys + bKeys)
		return divergence(a, aKeys, mean) + divergence(b, bKeys, mean)
	}
	for lost := 0.0; ; {
		into, from, least := 0, 0, math.Inf(1)
		for i, a := range clusters {
			for j, b := range clusters[:i] {
				if a.class != b.class {
					continue
				}
				cost := loss(a.reads, b.reads, keys[i], keys[j])/total.reads + loss(a.writes, b.writes, keys[i], keys[j])/max(total.writes, total.reads/100)
				if cost < least {
					into, from, least = j, i, cost
				}
			}
		}
		if lost += least; lost > mergeBudget && len(clusters) <= most {
			return clusters
		}
		clusters[into].add(clusters[from], 1)
		keys[into] = clusters[into].allKeys()
		clusters, keys = slices.Delete(clusters, from, from+1), slices.Delete(keys, from, from+1)
	}
}
