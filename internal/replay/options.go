package replay

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/cachedrill/cachedrill/internal/spell"
	"github.com/cachedrill/cachedrill/sim/cache/evict"
	"github.com/cachedrill/cachedrill/units"
	"github.com/cachedrill/cachedrill/workload/trace"
)

// Options say what to replay a trace against.
type Options struct {
	Policies   []string
	Capacities []Capacity    // by default a few shares, or with Curve the points of one
	Curve      bool          // find LRU's misses at every size
	Targets    []units.Ratio // hit ratios to find the least LRU cache for; they need Curve
	Sample     units.Ratio   // the share of keys to keep; 0 keeps all
	Jobs       int           // 0 is one for each core
}

// Capacity is entries, bytes or a share of the trace's distinct keys.
type Capacity struct {
	units.Capacity
	Share units.Ratio
}

// ParseCapacity reads 10k, 1GiB or 5%.
func ParseCapacity(text string) (c Capacity, err error) {
	text = strings.TrimSpace(text)
	if strings.HasSuffix(text, "%") || strings.HasPrefix(text, "0.") && strings.Trim(text, "0123456789") == "." {
		c.Share, err = units.ParseRatio(text)
	} else if c.Capacity, err = units.ParseCapacity(text); err == nil && !c.Limited() {
		c.Share = 1 // unlimited
	}
	if err == nil && c == (Capacity{}) || len(text) == 3 && text[0] == '0' && text[1] != '.' {
		err = fmt.Errorf("%q is no capacity; commas separate the items of a list, so write 20k or 20000, not 20,000", text)
	}
	return c, err
}

// entries returns a capacity that is not in bytes.
func (c Capacity) entries(keys int64) int64 {
	if c.Share > 0 {
		return max(1, int64(math.Round(float64(c.Share)*float64(keys))))
	}
	return int64(c.Entries)
}

// ParsePolicy returns a policy's own spelling.
func ParsePolicy(name string) (string, error) {
	names := append(spell.Names(evict.Kinds(), func(k evict.Kind) string { return k.Name }), "belady")
	i := spell.Index(names, strings.TrimSpace(name))
	switch {
	case i < 0:
		return "", errors.New(spell.Unknown("policy", name, names))
	case strings.HasPrefix(names[i], "volatile-"):
		return "", fmt.Errorf("%s chooses by TTL, and a replay expires nothing; use the trace as a stream of a scenario", names[i])
	}
	return names[i], nil
}

func usesClock(policy string) bool { return policy == "allkeys-lru" || policy == "allkeys-lfu" }

// CurveShares returns the shares of the distinct keys at which a curve is given.
func CurveShares() []units.Ratio {
	return []units.Ratio{0.001, 0.002, 0.003, 0.005, 0.01, 0.02, 0.03, 0.05, 0.07, 0.1, 0.15, 0.2, 0.3, 0.5, 0.7, 1}
}

func (o *Options) fill() {
	shares := []units.Ratio{0.01, 0.1, 0.5}
	if o.Curve {
		shares = CurveShares()
	}
	if len(o.Capacities) == 0 {
		for _, share := range shares {
			o.Capacities = append(o.Capacities, Capacity{Share: share})
		}
	}
	if o.Sample == 0 {
		o.Sample = 1
	}
}

func (o Options) check(r *trace.Reader) error {
	for _, c := range o.Capacities {
		if c.Bytes > 0 && !r.Sized {
			return fmt.Errorf("it has no sizes, so a capacity of %v means nothing; give entries or a share", c.Bytes)
		}
		if c.Share == 0 && (float64(c.Entries)+float64(c.Bytes))*float64(o.Sample) < 1 {
			return fmt.Errorf("a sample of %v leaves nothing of a capacity of %v; take a larger one", o.Sample, c.Capacity)
		}
	}
	for _, policy := range o.Policies {
		if usesClock(policy) && !r.Timed {
			return fmt.Errorf("it has no times, and %s needs them", policy)
		}
	}
	return nil
}
