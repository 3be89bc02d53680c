package fit

import (
	"container/list"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/cachedrill/cachedrill/internal/fit/theory"
	"github.com/cachedrill/cachedrill/internal/production"
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/internal/results"
)

type hiddenPrefix struct {
	name           string
	keys, size     int
	exponent, rate float64
	writes, ttl    float64
}

var hiddenShop = []hiddenPrefix{{"item", 20_000, 400, 0.9, 1200, 0.03, 20}, {"user", 5000, 100, 0.5, 400, 0.08, 10}}

// recording is what an LRU cache showed. It shares no code with the simulator or with theory.
type recording struct {
	capture []byte
	info    []string
	misses  float64 // per second
}

func recordShop(load float64, capacity int) (r recording) {
	const warm, seconds, captured, overhead = 45.0, 75.0, 15, 80
	type entry struct {
		key     string
		bytes   int
		expires float64
	}
	source, order, cached := random.New(1, "shop"), list.New(), map[string]*list.Element{}
	var upTo [2][]float64
	for i, p := range hiddenShop {
		for rank, sum := 1, 0.0; rank <= p.keys; rank++ {
			sum += math.Pow(float64(rank), -p.exponent)
			upTo[i] = append(upTo[i], sum)
		}
	}
	var bytes, hits, misses, evicted, expired, missesBefore int
	drop := func(e *list.Element) {
		bytes -= order.Remove(e).(entry).bytes
		delete(cached, e.Value.(entry).key)
	}
	snapshot := func(now float64) {
		for _, e := range cached {
			if e.Value.(entry).expires < now {
				drop(e)
				expired++
			}
		}
		r.info = append(r.info, fmt.Sprintf("uptime_in_seconds:%.0f\nused_memory:%d\nmaxmemory:%d\nmaxmemory_policy:allkeys-lru\ntotal_commands_processed:%d\n"+
			"keyspace_hits:%d\nkeyspace_misses:%d\nevicted_keys:%d\nexpired_keys:%d\ndb0:keys=%d,expires=%[9]d,avg_ttl=0\n", now, bytes, capacity, hits+2*misses, hits, misses, evicted, expired, len(cached)))
	}
	total := hiddenShop[0].rate + hiddenShop[1].rate
	for now := 0.0; now < seconds; now += source.Exp() / total / load {
		if now > warm && r.info == nil {
			snapshot(now)
			missesBefore = misses
		}
		i := int(min(1, source.Float()*total/hiddenShop[0].rate))
		p := hiddenShop[i]
		rank, _ := slices.BinarySearch(upTo[i], source.Float()*upTo[i][p.keys-1])
		key := fmt.Sprint(p.name, ":", rank)
		show := func(command string) {
			if now > seconds-captured {
				r.capture = fmt.Appendf(r.capture, "%.6f [0 127.0.0.1:1] %s\n", 1.7e9+now, command)
			}
		}
		if e := cached[key]; e != nil && e.Value.(entry).expires < now {
			drop(e)
			expired++
		}
		e := cached[key]
		if source.Float() < p.writes {
			if show(`"del" "` + key + `"`); e != nil {
				drop(e)
			}
			continue
		}
		if show(`"get" "` + key + `"`); e != nil {
			order.MoveToFront(e)
			hits++
			continue
		}
		if now > seconds-captured {
			show(fmt.Sprintf(`"setex" "%s" "%g" "%*s"`, key, p.ttl, p.size, "hunter2"))
		}
		cached[key], bytes, misses = order.PushFront(entry{key, p.size + overhead, now + p.ttl}), bytes+p.size+overhead, misses+1
		for ; capacity > 0 && bytes > capacity; evicted++ {
			drop(order.Back())
		}
	}
	snapshot(seconds)
	r.misses = float64(misses-missesBefore) / (seconds - warm)
	return r
}

func fitWith(t *testing.T, in Input, files ...string) *results.Fit {
	t.Helper()
	for i, text := range files {
		if err := in.Files.Add(fmt.Sprintf("file%d.txt", i), []byte(text)); err != nil {
			t.Fatal(err)
		}
	}
	f, err := Run(t.Context(), in)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestAFittedServicePredictsMoreLoadAndLessMemory(t *testing.T) {
	const capacity = 1 << 20
	today := recordShop(1, capacity)
	real := []float64{today.misses, recordShop(3, capacity).misses, recordShop(1, capacity/2).misses}
	const statements = "query,calls,mean_exec_time\nSELECT * FROM items WHERE id = $1 AND pw = 'hunter2',900,0.2\n"
	f, totals := fitWith(t, traced(today.capture), today.info[0], today.info[1], statements), fitWith(t, Input{}, today.info...)
	for i, set := range []string{"load=1", "load=3", "cache.capacity=512KiB"} {
		if got := mean(t, f.Scenario, "db_reads", set, "runs=1", "duration=10s") / 10; math.Abs(got/real[i]-1) > 0.1 {
			t.Errorf("%s: the scenario misses %.0f/s, and the cache %.0f/s", set, got, real[i])
		}
		if a := totals.Service.Answers[i]; real[i] < a.Fewest || real[i] > a.Most {
			t.Errorf("%s: from INFO alone, %.0f/s is not within %+v", set, real[i], a)
		}
	}
	for i, k := range f.Service.Kinds {
		if p := hiddenShop[i]; k.Name != p.name || float64(k.TTL) != p.ttl || k.Size != float64(p.size) || math.Abs(k.Keys/float64(p.keys)-1) > 0.25 || math.Abs(float64(k.Exponent)-p.exponent) > 0.1 {
			t.Errorf("fitted %+v to %+v", k, p)
		}
	}
	if !f.Close || strings.Contains(f.Scenario, "hunter2") || !strings.Contains(f.Scenario, "# the table items, from file2.txt") || !strings.Contains(totals.Service.Measure, "capture") {
		t.Errorf("%+v\n%s\n%+v", f.Service, f.Scenario, totals.Service)
	}
	for line := range strings.Lines(f.Scenario) {
		if name, _, isSetting := strings.Cut(strings.Trim(line, " -"), ": "); isSetting && !strings.Contains(line, "#") && !slices.Contains([]string{"name", "runs", "duration", "data", "strategy"}, name) {
			t.Errorf("no source is given for %q", line)
		}
	}
}

func TestFiguresThatNoSteadyCacheHasEarnNoCheckMark(t *testing.T) {
	// It has evicted ten times as many entries as it ever stored.
	f := fitWith(t, Input{Given: Given{Rows: map[string]float64{"": 1000}, TTLs: map[string]float64{"": 60}}},
		"uptime_in_seconds:9000\nused_memory:500000\nmaxmemory:500000\nmaxmemory_policy:allkeys-lru\ntotal_commands_processed:0\n"+
			"keyspace_hits:90000\nkeyspace_misses:90000\nevicted_keys:900000\nexpired_keys:0\ndb0:keys=500,expires=500,avg_ttl=0\n")
	if f.Close || !strings.HasPrefix(f.Scenario, "# A poor fit") || !strings.Contains(f.Scenario, "keys: 1000  # from --rows") {
		t.Errorf("%+v\n%s", f.Service.Checks, f.Scenario)
	}
}

func TestRarePrefixesCountAsTheirParent(t *testing.T) {
	weights := map[string]float64{"page:home:": 500, "odd:": 1}
	for i := range 500 {
		weights["user:"+strings.Repeat("a", i+1)+":"] = 1
	}
	if main := mainPrefixes(weights); main["user:aa:"] != "user:" || main["page:home:"] != "page:home:" || main["odd:"] != "" {
		t.Errorf("%q, %q and %q", main["user:aa:"], main["page:home:"], main["odd:"])
	}
}

func TestAColdTraceHasAKindOfDataForEachPrefix(t *testing.T) {
	text, next := []byte("time,key,op,ttl\n"), popular(500)
	for step := range 6000 {
		key := []string{"page:", "null:"}[step%2] + fmt.Sprint(next())
		text = fmt.Appendf(text, "%.3f,%s,get,\n%[1]f,%[2]s,expire,%d\n", float64(step)/1000, key, 60+step%2*60)
	}
	if f := fit(t, text); !strings.Contains(f.Scenario, `# keys that begin "null:"`) || !strings.Contains(f.Scenario, "key-null: {ttl: 2m}") {
		t.Error(f.Scenario)
	}
}

func TestChancesArePoissons(t *testing.T) {
	for mean := 1e-4; mean < 1e5; mean *= 1.7 {
		below := 0.0
		for bin, got := range chances(mean) {
			upTo := distuv.Poisson{Lambda: mean}.CDF(float64(int(1) << bin / 2))
			if bin == bins-1 {
				upTo = 1
			}
			if math.Abs(got-(upTo-below)) > 0.001 {
				t.Errorf("mean %g, bin %d: got %g, want %g", mean, bin, got, upTo-below)
			}
			below = upTo
		}
	}
}

func TestThinningAndTiersKeepAServicesMisses(t *testing.T) {
	for seed := range uint64(30) {
		source := random.New(seed, "thinning")
		k := kind{prefix: &prefix{captured: &capture{seconds: 5}}, Rules: theory.Rules{TTL: 30 + 600*source.Float(), Idle: math.Inf(1)}}
		k.traffic = traffic{keys: 1e7, exponents: [mostPieces]float64{1.2 * source.Float()}, pieces: 1, reads: 1e5, writeSkew: 1, size: 100}
		s := service{kinds: []kind{k}, capacity: 1e8 + 5e8*source.Float()}
		whole := s.today()
		if thin := s.thinned(20).today(); math.Abs(20*thin.misses/whole.misses-1) > 0.01 {
			t.Errorf("seed %d: a twentieth of the keys miss %.0f/s, and all %.0f/s", seed, thin.misses, whole.misses)
		}
		s.kinds[0].tiered = true
		if tiers := s.stated().today(); math.Abs(tiers.hitRatio()-whole.hitRatio()) > 0.01 {
			t.Errorf("seed %d: tiers hit %.3f, and the law %.3f", seed, tiers.hitRatio(), whole.hitRatio())
		}
	}
}

func TestASampleOfKeysGivesTheirPrefixes(t *testing.T) {
	in := Input{}
	for i := range 300 {
		in.Files.Sample = append(in.Files.Sample, production.Key{Name: fmt.Sprint("cart:", i), Bytes: 570, Left: float64(i) / 5, Idle: -1}, production.Key{Name: fmt.Sprint("tag:", i), Bytes: 170, Left: -1, Idle: -1})
	}
	in.Files.Snapshots = []production.Snapshot{{Uptime: 1e5, Hits: 9e6, Misses: 1e6, Expired: 5e5, Entries: 600, Expiring: 300, Memory: 240_000}}
	e, err := gather(nil, in.Files, Given{})
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(e.summarise(e.known)); !strings.Contains(got, "{cart ") || !strings.Contains(got, " 500 60} {tag ") || !strings.Contains(got, " 100 NaN}") {
		t.Error(got)
	}
}

func TestTheScenarioHasLRUUnlessTheServerUsesAPolicyThatIsSimulated(t *testing.T) {
	for _, c := range []struct {
		policy, want   string
		limit, evicted float64
	}{
		{"noeviction", "allkeys-lru", 0, 0}, // so half the memory of a cache without a limit is LRU
		{"allkeys-random", "allkeys-lru", 0, 0},
		{"noeviction", "noeviction", 1e6, 0},
		{"allkeys-lfu", "allkeys-lfu", 0, 1e5}, // a hosted server that hides its maxmemory
		{"allkeys-lrm", "allkeys-lru", 0, 1e5},
		{"allkeys-lrm", "allkeys-lru", 1e6, 1e5},
	} {
		server := production.Snapshot{Uptime: 1e4, Hits: 9e6, Misses: 1e6, Entries: 1000, Memory: 1e6, Policy: c.policy, Limit: c.limit, Evicted: c.evicted}
		e, err := gather(nil, production.Files{Snapshots: []production.Snapshot{server}}, Given{})
		if err != nil {
			t.Fatal(err)
		}
		half := e.known
		half.capacity = server.Memory / 2
		if text := e.scenario(half, true); !strings.Contains(text, "eviction: "+c.want+" ") || half.eviction.Random != (c.want == "noeviction") {
			t.Errorf("%+v: random is %v in\n%s", c, half.eviction.Random, text)
		}
	}
}
