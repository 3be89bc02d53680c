package workload

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/units"
)

// zipfMass sums k^-exponent for the ranks from..to-1, k counting from 1: term by term, and by the
// integral once the terms are nearly equal.
func zipfMass(from, to uint64, exponent float64) (sum float64) {
	for ; from < min(to, 20_000); from++ {
		sum += math.Pow(float64(from+1), -exponent)
	}
	a, b := float64(from)+0.5, float64(to)+0.5
	if exponent == 1 {
		return sum + math.Log(b/a)
	}
	return sum + (math.Pow(b, 1-exponent)-math.Pow(a, 1-exponent))/(1-exponent)
}

func TestZipfFitsForAnyExponentAndSize(t *testing.T) {
	const draws = 300_000
	for _, keys := range []uint64{1, 7, 1000, 1e6, 1e12} {
		for _, exponent := range []float64{0, 0.3, 0.8, 0.99, 1, 1.3, 2.5, 40} {
			var ends []uint64
			for end := uint64(0); end < keys; ends = append(ends, end) {
				end = min(keys, end+1+end/23)
			}
			got, want := make([]float64, len(ends)), make([]float64, len(ends))
			s, source := newRankSampler(rankDistribution{*zipf(exponent), keys}), random.New(keys, fmt.Sprint(exponent))
			for range draws {
				bin, _ := slices.BinarySearch(ends, s.draw(&source)+1)
				got[bin]++
			}
			total, from := zipfMass(0, keys, exponent), uint64(0)
			for i, end := range ends {
				want[i], from = draws*zipfMass(from, end, exponent)/total, end
			}
			wantFit(t, fmt.Sprintf("%d keys, exponent %v", keys, exponent), got, want)
		}
	}
}

// The slope inside a range is too slight for the test above to see.
func TestRejectionIsExact(t *testing.T) {
	source := random.New(1, "chances")
	for range 100_000 {
		s := rankSampler{exponent: 4 * source.Float()}
		offset, chance := source.Below(60), 0.8+0.2*source.Float()
		if want := chance < math.Pow(1000/float64(1000+offset), s.exponent); s.accepts(999, offset, chance) != want {
			t.Fatalf("exponent %v, offset %d, chance %v: want %v", s.exponent, offset, chance, want)
		}
	}
}

func TestRankingIsAPermutation(t *testing.T) {
	for _, keys := range []uint64{1, 2, 3, 64, 1000, 4097, 1e12 - 11, 1e12} {
		p, step := populate(t, units.Count(keys)), max(1, keys/5000)
		for rank := keys - 1; rank < keys; rank -= step {
			if key := p.Key(0, rank); key.ID() >= keys || p.Rank(key) != rank {
				t.Fatalf("%d keys: rank %d has id %d, whose rank is %d", keys, rank, key.ID(), p.Rank(key))
			}
		}
		if p.Rank(rows.NewKey(0, keys)) < keys || p.Rank(rows.NewKey(0, rows.FirstMalformedID)) < keys {
			t.Errorf("%d keys: an id beyond them has a rank among them", keys)
		}
	}
}

// Whether the two hottest keys share a node must be as much a matter of chance as anything else.
func TestRankSaysNothingAboutID(t *testing.T) {
	for _, keys := range []uint64{100_000, 1 << 20} {
		var byRemainder, byRange [64]float64
		for seed := range uint64(6400) {
			s := newShuffle(keys, random.New(seed, ""))
			a, b := s.forward(0), s.forward(1)
			byRemainder[a%8*8+b%8]++
			byRange[a*8/keys*8+b*8/keys]++
		}
		wantFit(t, "remainders", byRemainder[:], slices.Repeat([]float64{100}, 64))
		wantFit(t, "ranges", byRange[:], slices.Repeat([]float64{100}, 64))
	}
}

func TestBandsDescribeTheTraffic(t *testing.T) {
	p := populate(t, 50_000,
		Stream{Name: "a", Rate: perSecond(10_000), Batch: 2, WritePopularity: zipf(0), Mix: &Mix{Read: 0.7, Update: 0.2, Increment: 0.1}},
		Stream{Name: "b", Rate: perSecond(5000), Popularity: &Popularity{Hotspot: &Hotspot{Keys: 0.01, Traffic: 0.9}}},
		Stream{Name: "later", Rate: perSecond(5000), At: seconds(50)},
		Stream{Name: "attack", Rate: perSecond(5000), Attack: "hot-key", AttackOptions: &HotKey{Keys: 1}},
	)
	bands, total, next := p.Bands(0), zipfMass(0, 50_000, 0.99), uint64(0)
	for _, b := range bands {
		for _, rank := range []uint64{b.FirstRank, b.FirstRank + b.Ranks - 1} {
			spot := 0.1 / 49_500
			if rank < 500 {
				spot = 0.9 / 500
			}
			reads, updates := 14_000*math.Pow(float64(rank+1), -0.99)/total+4750*spot, 3000.0/50_000+250*spot
			if b.FirstRank != next || math.Abs(b.Reads/reads-1) > 0.02 || math.Abs(b.Updates/updates-1) > 1e-9 {
				t.Fatalf("rank %d has %v reads and %v updates, but its band is %+v", rank, reads, updates, b)
			}
		}
		next += b.Ranks
	}
	real := where(drain(p.Generator(0, 10*time.Second)), func(a Arrival) bool { return a.Stream < 2 })
	past := where(drain(p.Generator(-10*time.Second, 0)), func(a Arrival) bool { return a.Stream < 2 })
	for name, all := range map[string][]Arrival{"the run": real, "the past": past} {
		got, want := make([]float64, 2*len(bands)), make([]float64, 2*len(bands))
		for _, a := range all {
			i, _ := slices.BinarySearchFunc(bands, p.Rank(a.Key), func(b Band, rank uint64) int { return int(b.FirstRank+b.Ranks-1) - int(rank) })
			got[i+len(bands)*count(a.Op != rows.Read)]++
		}
		for i, b := range bands {
			want[i], want[i+len(bands)] = 10*b.Reads*float64(b.Ranks), 10*b.Updates*float64(b.Ranks)
		}
		wantFit(t, name, got, want)
	}
}

func TestDriftMovesAShareAndKeepsEveryKey(t *testing.T) {
	const keys = 100_003
	d := newDrifter(Drift{Share: 0.2, Every: time.Second}, keys, 5)
	for _, now := range []time.Duration{time.Second, 4 * time.Second, 99 * time.Second} {
		held, moved := make([]bool, keys), 0
		for rank := range uint64(keys) {
			to := d.move(rank, now)
			held[to] = true
			moved += count(rank < 100 && to != d.move(rank, now-1))
			if to != d.move(rank, now+time.Second-1) {
				t.Fatalf("rank %d moved between two changes", rank)
			}
		}
		if slices.Contains(held, false) || moved < 17 || moved > 23 {
			t.Errorf("at %v: %d of the top 100 moved; a key without a rank: %v", now, moved, slices.Contains(held, false))
		}
	}
	p := populate(t, keys, Stream{Rate: perSecond(100), Popularity: zipf(40), Drift: &Drift{Share: 1, Every: time.Second}})
	if got := len(byKey(drain(p.Generator(-time.Second, 3*time.Second)))); got != 4 {
		t.Errorf("%d favourites in four periods, one of them before 0s", got)
	}
}

func TestSizesAreFixedAndUnrelatedToRank(t *testing.T) {
	p := NewPopulation([]Data{items(5), {Name: "b", Keys: 1e6, ValueSize: units.Distribution[units.Bytes]{Uniform: []units.Bytes{0, 9}}}}, nil, 1)
	var got [10]float64
	for rank := range uint64(10_000) {
		key := p.Key(1, rank)
		if got[p.Size(key)]++; p.Size(key) != p.Size(key.In(rows.CopySpace, 3)) {
			t.Fatal("a copy has another size than its row")
		}
	}
	wantFit(t, "sizes of the top keys", got[:], slices.Repeat([]float64{1000}, 10))
}
