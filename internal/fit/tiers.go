package fit

// This file turns a model into kinds of data that a scenario can state. Each of those has one Zipf law, and sizes
// that do not depend on rank. A prefix that needs more is written as its most popular keys and some uniform tiers.

import (
	"fmt"
	"math"
	"slices"

	"github.com/cachedrill/cachedrill/internal/fit/theory"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/rows"
)

// stated returns the service in the form that a scenario can state.
func (s service) stated() service {
	var kinds []kind
	for _, k := range s.kinds {
		if k.tiered {
			kinds = append(kinds, k.tiers(min(12, rows.MaxKinds/len(s.kinds)))...)
			continue
		}
		if math.Abs(k.writeSkew-1) < 0.05 {
			k.writeSkew = 1
		}
		kinds = append(kinds, k)
	}
	s.kinds = kinds
	return s
}

func (k *kind) tiers(most int) (tiers []kind) {
	bands := k.shape().bands
	alike := func(a, b, factor float64) bool { return max(a, b) <= factor*min(a, b) }
	// The head goes on for as long as one law and one size describe it.
	head, rank := 0, 0.0
	for ; head < len(bands); head, rank = head+1, rank+bands[head].Keys {
		b := bands[head]
		law := bands[0].Reads * math.Pow(rank+(b.Keys+1)/2, -k.exponents[0])
		if rank >= firstBend && !(alike(b.Reads, law, 1.2) && alike(b.Size, bands[0].Size, 1.3) && b.Reads*k.captured.seconds > 1) {
			break
		}
	}
	runs := [][]theory.Band{bands[:head]}
	for factor := 2.0; head < len(bands) && (len(runs) == 1 || len(runs) > most); factor *= 1.15 {
		runs = runs[:1]
		for from, to := head, head; from < len(bands); from = to {
			for to < len(bands) && alike(bands[from].Reads, bands[to].Reads, factor) && alike(bands[from].Size, bands[to].Size, factor) {
				to++
			}
			runs = append(runs, bands[from:to])
		}
	}
	for i, run := range runs {
		tiers = append(tiers, k.merge(run, i))
	}
	return tiers
}

func (k *kind) merge(bands []theory.Band, index int) kind {
	t := kind{Rules: k.Rules, prefix: new(*k.prefix), traffic: traffic{pieces: 1, writeSkew: 1}}
	for _, b := range bands {
		t.keys, t.reads, t.writes, t.size = t.keys+b.Keys, t.reads+b.Keys*b.Reads, t.writes+b.Keys*b.Writes, t.size+b.Keys*b.Size
	}
	t.keys, t.size, t.tier = max(1, math.Round(t.keys)), t.size/t.keys, index+1
	if index == 0 {
		t.exponents[0], t.writeSkew = k.exponents[0], max(0, k.writeSkew)
	} else {
		t.name = fmt.Sprintf("%s-%d", k.name, index+1)
	}
	if k.sizes != nil {
		t.sizes = withMean(*k.sizesNear(t.reads / t.keys), t.size, int64(t.keys))
	}
	return t
}

// sizesNear describes the sizes of the keys that are read about so often.
func (k *kind) sizesNear(reads float64) *results.FitSizes {
	const enough = 30
	c := k.captured
	if bin := max(1, binOf(int64(reads*c.seconds))); c.sizesFollow {
		near := slices.DeleteFunc(slices.Clone(c.all), func(k key) bool { return max(1, binOf(k.reads)) != bin })
		if sizes := sizesOf(near, (*key).statedSize); sizes != nil && sizes.Keys >= enough {
			return sizes
		}
	}
	return k.sizes
}
