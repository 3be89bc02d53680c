package fit

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/mathext"

	"github.com/cachedrill/cachedrill/internal/results"
)

// A line through sorted counts is too steep for a short or flat trace, where chance alone spreads
// the counts and many keys never show. So each law is asked what such a trace would look like: how
// many keys it would have with at least 1, 2, 3… requests.

// band is neighbouring ranks, each with a Poisson count of about this mean.
type band struct{ keys, mean float64 }

type law []band

func newLaw(exponent, keys, requests float64) law {
	var l law
	total := 0.0
	for first := 0.0; first < keys; first += l[len(l)-1].keys {
		width := min(max(1, math.Floor(first/32)), keys-first)
		l = append(l, band{width, math.Pow(first+(width+1)/2, -exponent)})
		total += width * l[len(l)-1].mean
	}
	for i := range l {
		l[i].mean *= requests / total
	}
	return l
}

// atLeast returns how many keys to expect with so many requests or more.
func (l law) atLeast(count float64) (keys float64) {
	for _, b := range l {
		switch score := (b.mean - count + 0.5) / math.Sqrt(b.mean); {
		case count == 1:
			keys -= b.keys * math.Expm1(-b.mean)
		case count > 200:
			keys += b.keys * math.Erfc(-score/math.Sqrt2) / 2
		default:
			keys += b.keys * mathext.GammaIncReg(count, b.mean)
		}
	}
	return keys
}

// sample is the request counts of the keys that a trace shows, the highest first.
type sample struct {
	counts   []int64
	requests float64
}

// unseenLimit bounds the keys of a law, as a multiple of those seen.
const unseenLimit = 1000

// keysFor returns the number of keys at which a law shows as many as the trace does.
func (s sample) keysFor(exponent float64) float64 {
	seen := float64(len(s.counts))
	low, high := seen, min(seen*unseenLimit, 1e12)
	for high-low > max(1, low/1e5) {
		if middle := math.Round(math.Sqrt(low * high)); middle == low || newLaw(exponent, middle, s.requests).atLeast(1) >= seen-0.5 {
			high = middle
		} else {
			low = middle
		}
	}
	return low
}

// misfit adds up squared differences of logarithms. Where keys are few, chance makes them count for less.
func (s sample) misfit(exponent float64) (sum float64) {
	l := newLaw(exponent, s.keysFor(exponent), s.requests)
	for count := 1.0; count <= 1.5*max(float64(s.counts[0]), l[0].mean)+1; count = math.Ceil(count * 1.2) {
		seen := float64(sort.Search(len(s.counts), func(i int) bool { return float64(s.counts[i]) < count })) + 0.5
		expected := l.atLeast(count) + 0.5
		sum += math.Pow(math.Log(seen/expected), 2) / (2/(seen+expected) + 0.001)
	}
	return sum
}

const steepest = 4

func fitZipf(counts []int64) results.FitZipf {
	slices.Sort(counts)
	slices.Reverse(counts)
	s := sample{counts: counts}
	for _, n := range counts {
		s.requests += float64(n)
	}
	best, least := 0, math.Inf(1) // in thousandths
	from, to := 0, 1000*steepest
	for _, step := range []int{100, 10, 1} {
		for exponent := from; exponent <= to; exponent += step {
			if misfit := s.misfit(float64(exponent) / 1000); misfit < least {
				best, least = exponent, misfit
			}
		}
		from, to = max(0, best-step), best+step
	}
	fit := results.FitZipf{Exponent: float64(best) / 1000}
	fit.Keys = int64(s.keysFor(fit.Exponent))
	l := newLaw(fit.Exponent, float64(fit.Keys), s.requests)
	for rank := 1.0; rank <= float64(len(counts)); rank = math.Ceil(rank * 1.2) {
		expected := sort.Search(int(s.requests), func(count int) bool { return l.atLeast(float64(count+1)) < rank-0.5 })
		fit.Ranks, fit.Counts = append(fit.Ranks, rank), append(fit.Counts, float64(counts[int(rank)-1]))
		fit.Fitted = append(fit.Fitted, float64(max(expected, 1)))
	}
	return fit
}
