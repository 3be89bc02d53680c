package workload

import (
	"errors"
	"math"

	"github.com/cachedrill/cachedrill/units"
)

const defaultExponent = 0.99

// Popularity says how a stream's requests spread over the ranks. Exactly one form is set.
type Popularity struct {
	Shape   string   `yaml:"shape" short:"scalar" choices:"uniform,latest,zipf" doc:"a shape by name; latest and zipf have exponent 0.99"`
	Zipf    *float64 `yaml:"zipf" min:"0" doc:"the key of rank k gets traffic in proportion to 1/k to this power"`
	Latest  *float64 `yaml:"latest" min:"0" doc:"Zipf with this exponent, the newest row first"`
	Hotspot *Hotspot `yaml:"hotspot" doc:"a share of the keys gets a share of the traffic"`
}

// Hotspot splits the keys in two groups, each uniform.
type Hotspot struct {
	Keys    units.Ratio `yaml:"keys" default:"1%" doc:"the share of keys that are hot"`
	Traffic units.Ratio `yaml:"traffic" default:"90%" doc:"the share of requests that they get"`
}

// Check refuses a popularity that has no form or several.
func (p Popularity) Check() error {
	if count(p.Shape != "", p.Zipf != nil, p.Latest != nil, p.Hotspot != nil) != 1 {
		return errors.New("give exactly one of: uniform, latest, {zipf: 0.99}, {hotspot: {keys: 1%, traffic: 90%}}")
	}
	var m problems
	if h := p.Hotspot; h != nil {
		m.when(h.Keys <= 0 || h.Keys >= 1, "hotspot.keys", "must be above 0%% and below 100%%")
		m.when(h.Traffic < h.Keys, "hotspot.traffic", "is less than the share of keys, which would make them the cold ones")
	}
	return errors.Join(m...)
}

func (p *Popularity) checkAgainst(data Data, field string, m *problems) {
	if p != nil && p.Hotspot != nil {
		hot := p.Hotspot.count(uint64(data.Keys))
		m.when(hot == 0 || hot == uint64(data.Keys), field+".hotspot.keys", "of the data's %d keys, that leaves none hot or none cold", data.Keys)
	}
}

func (h Hotspot) count(keys uint64) uint64 {
	return uint64(math.Round(float64(h.Keys) * float64(keys)))
}

func (p Popularity) latest() bool { return p.Shape == "latest" || p.Latest != nil }

// skewed reports whether some keys get more traffic than others.
func (p Popularity) skewed() bool { return p.Hotspot != nil || p.exponent() > 0 }

func (p Popularity) exponent() float64 {
	switch {
	case p.Zipf != nil:
		return *p.Zipf
	case p.Latest != nil:
		return *p.Latest
	case p.Shape == "uniform" || p.Hotspot != nil:
		return 0
	}
	return defaultExponent
}

// rankRange is a run of neighbouring ranks.
type rankRange struct{ first, count uint64 }

func (r rankRange) end() uint64               { return r.first + r.count }
func (r rankRange) contains(rank uint64) bool { return rank-r.first < r.count }
func (r rankRange) overlaps(o rankRange) bool { return max(r.first, o.first) < min(r.end(), o.end()) }

// rankDistribution is the probability distribution of a popularity over a given number of keys.
type rankDistribution struct {
	Popularity
	keys uint64
}

// maxSpread bounds how much more traffic the first rank of a range gets than its last.
const maxSpread = 0.03

// ranges cuts the ranks into runs of nearly equal traffic.
func (l rankDistribution) ranges() []rankRange {
	if l.Hotspot != nil {
		hot := l.Hotspot.count(l.keys)
		return []rankRange{{0, hot}, {hot, l.keys - hot}}
	}
	if l.exponent() == 0 {
		return []rankRange{{0, l.keys}}
	}
	var ranges []rankRange
	growth := maxSpread / max(l.exponent(), 0.5)
	for first := uint64(0); first < l.keys; first = ranges[len(ranges)-1].end() {
		width := max(1, uint64(float64(first)*growth))
		if l.weight(rankRange{first, 1}) < 1e-30 { // no run will ever ask for the rest
			width = l.keys
		}
		ranges = append(ranges, rankRange{first, min(width, l.keys-first)})
	}
	return ranges
}

// weight is in proportion to the traffic of r, which lies within one of the distribution's ranges.
func (l rankDistribution) weight(r rankRange) float64 {
	if h := l.Hotspot; h != nil {
		hot := h.count(l.keys)
		if r.first < hot {
			return float64(h.Traffic) * float64(r.count) / float64(hot)
		}
		return float64(1-h.Traffic) * float64(r.count) / float64(l.keys-hot)
	}
	// The middle rank stands for all. In so narrow a range, that is right to a part in 10,000.
	return float64(r.count) * math.Pow(float64(r.first)+float64(r.count+1)/2, -l.exponent())
}
