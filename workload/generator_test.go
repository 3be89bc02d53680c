package workload

import (
	"cmp"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/units"
)

func TestRatesFollowTheirShapes(t *testing.T) {
	between := func(from, to, t float64) float64 { return float64(count(from <= t && t < to)) }
	for name, c := range map[string]struct {
		Stream
		rateAt func(t float64) float64
		peak   float64
	}{
		"constant": {Stream{Rate: perSecond(3000)}, func(float64) float64 { return 3000 }, 3000},
		"window":   {Stream{Rate: perSecond(3000), At: seconds(2), For: seconds(3)}, func(t float64) float64 { return 3000 * between(2, 5, t) }, 3000},
		"ramp":     {Stream{Rate: &Rate{Ramp: []units.Rate{1000, 9000}}}, func(t float64) float64 { return 1000 + 800*max(t, 0) }, 9000},
		"ramp up and down, cut off": {
			Stream{Rate: &Rate{Ramp: []units.Rate{0, 6000, 0}}, At: seconds(1), For: seconds(12)},
			func(t float64) float64 { return max(0, 6000-1000*math.Abs(t-7)) }, 6000,
		},
		"steps": {
			Stream{Rate: &Rate{Steps: []Step{{0, 1000}, {3 * time.Second, 0}, {6 * time.Second, 8000}}}, For: seconds(8)},
			func(t float64) float64 { return 1000*between(-2, 3, t) + 8000*between(6, 8, t) }, 8000,
		},
		"wave": {
			Stream{Rate: &Rate{Wave: &Wave{1000, 7000, 8 * time.Second}}},
			func(t float64) float64 { return 4000 - 3000*math.Cos(t*math.Pi/4) }, 7000,
		},
	} {
		got, want, total := make([]float64, 120), make([]float64, 120), 0.0
		for i := range want {
			want[i] = c.rateAt((float64(i)+0.5)/10-2) / 10
			total += want[i]
		}
		for _, a := range drain(populate(t, 100, c.Stream).Generator(-2*time.Second, 10*time.Second)) {
			bin := (a.At + 2*time.Second) / (100 * time.Millisecond)
			if got[bin]++; want[bin] == 0 {
				t.Fatalf("%s: an arrival at %v", name, a.At)
			}
		}
		wantFit(t, name, got, want)
		if requests := c.Requests(2*time.Second, 10*time.Second); math.Abs(requests/total-1) > 1e-3 || c.PeakRate() != c.peak {
			t.Errorf("%s: %v requests and a peak of %v, want %v and %v", name, requests, c.PeakRate(), total, c.peak)
		}
	}
}

func TestGapsMixRoutesAndReadBacks(t *testing.T) {
	mix := Mix{Read: 0.4, Update: 0.2, Insert: 0.15, Delete: 0.1, Increment: 0.1, Take: 0.05}
	all := drain(populate(t, 1000, Stream{Rate: perSecond(10_000), Mix: &mix, ReadBack: ReadBacks{Share: 0.25}}).Generator(0, 10*time.Second))
	got, want := make([]float64, operations*4*5), make([]float64, operations*4*5)
	for i, a := range all[1:] {
		fifth := int(5 * -math.Expm1(-10_000*(a.At-all[i].At).Seconds()))
		got[int(a.Op)*20+int(a.Route>>14)*5+fifth]++
	}
	for i := range want {
		want[i] = 100_000 * float64(mix.shares()[i/20]) / 20
	}
	wantFit(t, "operation × route × gap", got, want)
	wantCount(t, "read-backs", len(where(all, func(a Arrival) bool { return a.Marks == ReadBack })), 15_000)
}

func TestStreamsMergeInOrderAndLeaveEachOtherAlone(t *testing.T) {
	streams := []Stream{
		{Name: "users", Rate: perSecond(5000)},
		{Name: "pages", Rate: perSecond(20), Batch: 1000},
		{Name: "lists", Rate: perSecond(900), Batch: 3},
		{Name: "rush", Rate: perSecond(2000), At: seconds(1), Attack: "stampede", AttackOptions: &Stampede{Keys: 2000}},
	}
	g, buf := populate(t, 5000, streams...).Generator(-time.Second, 3*time.Second), make([]Arrival, 1024)
	var all []Arrival
	for n := g.Fill(buf); n > 0; n = g.Fill(buf) {
		for i, a := range buf[:n] {
			if last := i + int(a.More); last >= n || buf[last].More != 0 || buf[last].At != a.At || buf[last].Stream != a.Stream {
				t.Fatalf("the read of %+v is split", a)
			}
		}
		all = append(all, buf[:n]...)
	}
	if !slices.IsSortedFunc(all, func(a, b Arrival) int { return cmp.Compare(a.At, b.At) }) {
		t.Error("arrivals are out of order")
	}
	for i, s := range streams {
		alone := drain(populate(t, 5000, s).Generator(-time.Second, 3*time.Second))
		for j := range alone {
			alone[j].Stream = uint16(i)
		}
		if len(alone) == 0 || !slices.Equal(alone, where(all, func(a Arrival) bool { return int(a.Stream) == i })) {
			t.Errorf("%s differs when other streams run", s.Name)
		}
	}
}

func TestRowsComeAndGo(t *testing.T) {
	for _, mix := range []Mix{{Insert: 0.5, Delete: 0.5}, {Insert: 0.1, Delete: 0.9}, {Update: 0.5, Insert: 0.01, Delete: 0.49}, {Insert: 0.6, Delete: 0.4}} {
		total, absent := uint64(50), []uint64{}
		for _, a := range drain(populate(t, 50, Stream{Rate: perSecond(20_000), Mix: &mix}).Generator(0, time.Second)) {
			id, at := a.Key.ID(), slices.Index(absent, a.Key.ID())
			switch {
			case a.Op == rows.Insert && len(absent) == 0 && id == total:
				total++
			case a.Op == rows.Insert && at == 0, a.Op == rows.Update && at >= 0:
				absent = slices.Delete(absent, at, at+1)
			case a.Op == rows.Delete && at < 0 && id < total:
				absent = append(absent, id)
			case a.Op == rows.Update, a.Op == rows.Delete && len(absent) == int(total):
			default:
				t.Fatalf("%+v: %v of id %d, with %d ids and %v absent", mix, a.Op, id, total, absent)
			}
		}
	}
}

func TestDeletesChooseEvenlyAmongExistingRows(t *testing.T) {
	c, source := newExistingRows(40), random.New(1, "churn")
	for range 5000 {
		if id := source.Below(c.total); source.Float() < 0.5 {
			c.remove(id)
		} else {
			c.revive(id)
		}
		picked := map[uint64]bool{}
		for i := range c.living {
			if id := c.pick(scaled((float64(i) + 0.5) / float64(c.living))); c.absent.Get(id) == 0 {
				picked[id] = true
			}
		}
		if len(picked) != 40-c.absent.Len() || len(picked) != int(c.living) || len(c.queue) > 150 {
			t.Fatalf("%d rows can be picked, %d are absent, %d queued", len(picked), c.absent.Len(), len(c.queue))
		}
	}
}

func TestLatestFollowsInserts(t *testing.T) {
	p := populate(t, 1000,
		Stream{Name: "posts", Rate: perSecond(100), Mix: &Mix{Insert: 1}},
		Stream{Name: "open", Rate: perSecond(5000), Mix: &Mix{Read: 1}, Popularity: &Popularity{Shape: "latest"}},
	)
	byAge, hits := []rows.Key{p.Key(0, 1), p.Key(0, 0)}, [2]int{}
	for _, a := range drain(p.Generator(0, 10*time.Second)) {
		if a.Op == rows.Insert {
			byAge = append(byAge, a.Key)
			continue
		}
		for age := range hits {
			hits[age] += count(a.Key == byAge[len(byAge)-1-age])
		}
	}
	for age, got := range hits {
		wantCount(t, "reads of a recent row", got, 50_000*math.Pow(float64(age+1), -0.99)/zipfMass(0, 1000, 0.99))
	}
}

func TestClosedLoopNeverReadsAheadOfInserts(t *testing.T) {
	think := units.Constant(9 * time.Millisecond)
	clients := Stream{Name: "closed", Clients: 20, Think: &think, Batch: 2, Mix: &Mix{Read: 1}, Popularity: &Popularity{Latest: new(40.0)}}
	p := populate(t, 1000, Stream{Name: "posts", Rate: perSecond(100), Mix: &Mix{Insert: 1}}, clients)
	g, buf, newest := p.Generator(0, time.Second), make([]Arrival, 1024), p.Key(0, 0)
	for n := g.Fill(buf); n > 0; n = g.Fill(buf) {
		for _, insert := range buf[:n] {
			if got := g.Request(1, insert.At-1, nil); len(got) != 2 || got[0].More != 1 || got[0].Key != newest {
				t.Fatalf("read %+v while the newest row is %d", got, newest)
			}
			newest = insert.Key
		}
	}
	if newest.ID() < 1050 || g.Think(1, &random.Source{}) != 9*time.Millisecond || clients.PeakRate() != 2000 {
		t.Errorf("newest id %d, pause %v, estimated rate %v", newest.ID(), g.Think(1, &random.Source{}), clients.PeakRate())
	}
}

func TestFillDoesNotAllocate(t *testing.T) {
	p := populate(t, 1e12, Stream{Name: "a", Rate: perSecond(1e4)}, Stream{Name: "b", Rate: perSecond(1e3), Batch: 5})
	g, buf := p.Generator(0, time.Hour), make([]Arrival, 1024)
	if allocations := testing.AllocsPerRun(20, func() { g.Fill(buf) }); allocations != 0 {
		t.Errorf("%v allocations a call", allocations)
	}
}

func BenchmarkArrival(b *testing.B) {
	users := Stream{Name: "users", Rate: perSecond(20_000)}
	scraper := Stream{Name: "scraper", Rate: perSecond(10_000), Attack: "penetration", AttackOptions: &Penetration{}}
	for name, streams := range map[string][]Stream{"one stream": {users}, "under attack": {users, scraper}} {
		b.Run(name, func(b *testing.B) {
			g, buf := populate(b, 1e6, streams...).Generator(0, 1000*time.Hour), make([]Arrival, 1024)
			b.ResetTimer()
			for made := 0; made < b.N; {
				made += g.Fill(buf)
			}
		})
	}
}
