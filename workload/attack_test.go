package workload

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/units"
)

func attackWith(options any) Stream {
	kinds := Attacks()
	name := kinds[slices.IndexFunc(kinds, func(k AttackKind) bool { return reflect.TypeOf(k.Options()) == reflect.TypeOf(options) })].Name
	return Stream{Name: name, Attack: name, AttackOptions: options, Rate: perSecond(5000), At: seconds(2), For: seconds(4)}
}

func launch(t *testing.T, options any) (*Population, []Arrival) {
	p := populate(t, 1000, attackWith(options))
	return p, drain(p.Generator(-time.Second, 10*time.Second))
}

func TestPenetration(t *testing.T) {
	malformed := func(a Arrival) bool { return a.Key.Malformed() }
	for _, pool := range []*units.Count{nil, new(units.Count(100))} {
		_, all := launch(t, &Penetration{Pool: pool, Malformed: 0.3})
		want := len(all)
		if pool != nil {
			want = 100
		}
		unknown := where(all, func(a Arrival) bool {
			return a.Key.ID() >= rows.FirstUnknownID && a.Key.Data() == 0 && a.Op == rows.Read
		})
		if got := len(byKey(unknown)); got != want {
			t.Errorf("%d distinct unknown keys, want %d", got, want)
		}
		wantCount(t, "malformed", len(where(all, malformed)), 6000)
	}
}

func TestScanReadsEachKeyOnceUnlessItRepeats(t *testing.T) {
	for _, repeat := range []bool{false, true} {
		_, all := launch(t, &Scan{Repeat: repeat})
		for i, a := range all {
			if a.Key.ID() != uint64(i%1000) {
				t.Fatalf("read %d is of id %d", i, a.Key.ID())
			}
		}
		if repeat {
			wantCount(t, "reads", len(all), 20_000)
		} else if len(all) != 1000 {
			t.Errorf("%d reads", len(all))
		}
	}
}

func TestAttacksStayOnTheirRows(t *testing.T) {
	for _, c := range []struct {
		options     any
		op          rows.Op
		cold        bool
		size, stock int64
		requests    float64
	}{
		{&HotKey{Keys: 4}, rows.Read, false, 100, 7, 20_000},
		{&HotKey{Keys: 4, New: true}, rows.Read, true, 100, 7, 20_000},
		{&BigKey{Keys: 4, Size: 1 << 20}, rows.Read, true, 1 << 20, 7, 20_000},
		{&WriteStorm{Keys: 4}, rows.Update, false, 100, 7, 20_000},
		{&FlashSale{Keys: 4, Stock: 50, Admit: 0.1}, rows.Take, false, 100, 50, 2000},
	} {
		p, all := launch(t, c.options)
		counts := byKey(where(all, func(a Arrival) bool { return a.Op == c.op }))
		for id := range uint64(1000) {
			key, size, stock := rows.NewKey(0, id), int64(100), int64(7)
			if counts[key] > 0 {
				size, stock = c.size, c.stock
				wantCount(t, "requests for one key", counts[key], c.requests/4)
				if rank := p.Rank(key); c.cold && rank < 490 || !c.cold && rank >= 4 {
					t.Errorf("%+v asks for rank %d", c.options, rank)
				}
			}
			if int64(p.Size(key)) != size || p.Row(key).Number != stock {
				t.Errorf("%+v: id %d has size %d and stock %d", c.options, id, p.Size(key), p.Row(key).Number)
			}
		}
		if len(counts) != 4 || attackWith(c.options).Hostile() {
			t.Errorf("%+v: %d keys, or hostile", c.options, len(counts))
		}
	}
}

func TestStampedeExpiresItsKey(t *testing.T) {
	for at, options := range map[time.Duration]*Stampede{4 * time.Second: {Keys: 1}, 3 * time.Second: {Keys: 1, ExpireAt: seconds(3)}} {
		p, all := launch(t, options)
		want := []Arrival{{At: at, Key: p.Key(0, 0), Marks: Expiry}}
		if got := where(all, func(a Arrival) bool { return a.Marks != 0 }); !slices.Equal(got, want) || len(byKey(all)) != 1 {
			t.Errorf("expiries %+v, want %+v; %d keys", got, want, len(byKey(all)))
		}
	}
}

func TestChecksBlameWhatWouldBeIgnored(t *testing.T) {
	rate, drift := perSecond(10), &Drift{Share: 0.1, Every: time.Second}
	with := func(options any, change func(*Stream)) Stream {
		s := attackWith(options)
		change(&s)
		return s
	}
	against := func(s Stream) error { return s.CheckAgainst(items(10), time.Minute) }
	sale := attackWith(&FlashSale{Keys: 1, Stock: 5, Admit: 1})
	for i, c := range []struct {
		err  error
		want string
	}{
		{Stream{}.Check(), "rate:"},
		{Stream{Rate: rate, Clients: 1}.Check(), "clients:"},
		{Stream{Rate: rate, Think: new(units.Constant(time.Second))}.Check(), "think:"},
		{Stream{Rate: rate, Batch: 2, Mix: &Mix{Update: 1}}.Check(), "batch:"},
		{Stream{Rate: rate, ReadBack: ReadBacks{Share: 1}, Mix: &Mix{Read: 1}}.Check(), "read_back:"},
		{Stream{Rate: rate, Popularity: zipf(1), Mix: &Mix{Insert: 0.5, Delete: 0.5}}.Check(), "popularity:"},
		{Stream{Rate: rate, WritePopularity: zipf(1), Mix: &Mix{Read: 1}}.Check(), "write_popularity:"},
		{Stream{Rate: rate, Popularity: zipf(0), Drift: drift}.Check(), "drift:"},
		{Stream{Rate: &Rate{Steps: []Step{{0, 1}}}, At: seconds(5)}.Check(), "rate.steps:"},
		{Stream{Rate: rate, Attack: "flood"}.Check(), "attack:"},
		{with(&Penetration{}, func(s *Stream) { s.Popularity = zipf(1) }).Check(), "popularity:"},
		{with(&Scan{}, func(s *Stream) { s.Mix = &Mix{Update: 1} }).Check(), "mix:"},
		{with(&Scan{}, func(s *Stream) { s.Rate, s.Clients = nil, 2 }).Check(), "clients:"},
		{with(&HotKey{}, func(s *Stream) { s.Mix = &Mix{Delete: 1} }).Check(), "mix:"},
		{with(&FlashSale{Admit: 0.5}, func(s *Stream) { s.Rate, s.Clients = nil, 2 }).Check(), "admit:"},
		{against(Stream{Rate: rate, At: seconds(60)}), "at:"},
		{against(Stream{Rate: &Rate{Steps: []Step{{0, 1}, {time.Minute, 2}}}}), "rate.steps:"},
		{against(Stream{Rate: rate, Popularity: &Popularity{Hotspot: &Hotspot{0.01, 0.9}}}), "popularity.hotspot.keys:"},
		{against(attackWith(&HotKey{Keys: 11})), "keys:"},
		{against(attackWith(&Stampede{Keys: 1, ExpireAt: seconds(1)})), "expire_at:"},
		{attackWith(&FlashSale{Keys: 2, Stock: 6}).CheckBeside([]Stream{sale}, items(10)), "stock:"},
		{Mix{Read: 0.9}.Check(), "the shares add up to 90%"},
		{perSecond(0).Check(), "a rate"},
		{Rate{Ramp: []units.Rate{1}}.Check(), "ramp:"},
		{Rate{Steps: []Step{{1, 1}, {1, 2}}}.Check(), "steps:"},
		{Rate{Wave: &Wave{2, 1, 1}}.Check(), "wave.high:"},
		{Popularity{Shape: "uniform", Zipf: new(1.0)}.Check(), "give exactly one"},
		{Data{ValueSize: units.Constant[units.Bytes](5 << 30)}.Check(), "value_size:"},
	} {
		if c.err == nil || !strings.HasPrefix(c.err.Error(), c.want) {
			t.Errorf("case %d: got %v, want %q", i, c.err, c.want)
		}
	}
}
