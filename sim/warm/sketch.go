package warm

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/workload"
)

// sketch draws the histories of one kind of data. Times are seconds, and 0 is the history's end.
type sketch struct {
	Data
	population *workload.Population
	keyOf      func(rank uint64) rows.Key
	rand       *random.Source
	byBytes    bool

	longest, meanFresh, meanWeight float64 // of the lives
	uptime, idle, race             float64
	turnover, reach                float64                // gap and cutoff under LRU
	gap                            float64                // an entry that goes unread this long is lost
	cutoff                         float64                // rows unread for longer are left out
	sweep                          float64                // an expired entry stays for this long at most
	unswept                        func(rows.Key) float64 // and for this share of that; nil while that is not known

	lost, unlucky float64 // the chance that a write loses one given command, and any of them
	filled, valid float64 // the shares of misses that fill, and of writes that commit
	rogue         func(workload.Band) float64

	traffic
	key   rows.Key
	lives []Life    // those of rows of about this one's size
	least int       // the index of the first of them in Lives
	drawn int       // and of the present one in lives
	reads []float64 // of a cold row, the latest first

	settled []settled // by band, once a policy other than LRU has settled

	end    time.Duration
	out    []workload.Arrival
	direct bool   // a plain fill is kept in fills, and not as requests
	fills  *fills // nil while rows are only counted
	index  uint16 // among the history's sketches
}

// traffic is what holds for every row of a band.
type traffic struct {
	readRate, writeRate    float64 // the latter without the unlucky writes
	unluckyRate, rogueRate float64
	refillRate             float64 // of the writes that drop the entry and are read back
	hot                    bool    // its reads are too many to list, and are drawn as needed
	memory                 float64 // nothing outlasts a pause this long
	stay                   float64 // the mean time until a pause loses the entry
	cachedShare            float64
}

// hotReads is how many reads within its memory make a row hot.
const hotReads = 3

// idlePeriods bounds the history of a row that only reads keep alive, since each period costs a read.
const idlePeriods = 64

func newSketch(d Data, service Service, source *random.Source) *sketch {
	s := &sketch{Data: d, population: service.Population, rand: source, byBytes: service.Capacity.Bytes > 0, rogue: d.rogueWrites()}
	s.keyOf, s.direct = s.population.KeysAt(d.Index, 0), d.fillsPlainly() && service.oneOrder() && !service.ReplaysAll
	s.idle, s.race = d.Idle.Seconds(), d.Race.Seconds()
	s.Lives = slices.SortedStableFunc(slices.Values(d.Lives), func(a, b Life) int { return cmp.Compare(a.Size, b.Size) })
	for _, life := range s.Lives {
		s.longest = max(s.longest, life.Whole.Seconds())
		s.meanFresh += life.Fresh.Seconds() / float64(len(s.Lives))
	}
	s.meanWeight = weightIn(service.Capacity, d.meanBytes())
	if s.sweep = min(s.longest, s.idle); service.LazyExpiry {
		s.sweep = longestUptime.Seconds()
	} else if s.sweep > longestUptime.Seconds() {
		s.sweep = 0
	}
	s.uptime = min(10*s.longest, longestUptime.Seconds(), idlePeriods*s.idle)
	s.longest = min(s.longest, s.uptime)

	f := service.Faults
	s.filled, s.valid = 1-min(fillLoss(f), mostLoss), 1-min(f.WriteErrors, mostLoss)
	if s.Commands = min(s.Commands, workload.MostLost); d.OnWrite != Keeps {
		s.lost = drawnLoss(f)
		s.unlucky = 1 - math.Pow(1-s.lost, float64(s.Commands))
	}
	return s
}

// limit sets after how long an unread entry is evicted, and how far back rows are looked for.
func (s *sketch) limit(turnover, reach float64) { s.turnover, s.reach = turnover, reach }

// enter applies those limits to a band, and returns by how much its policy stretches them.
func (s *sketch) enter(band int) (stretch float64) {
	if stretch = 1; s.settled != nil {
		stretch = s.settled[band].stretch
	}
	s.gap, s.cutoff = min(stretch*s.turnover, s.idle), min(stretch*s.reach, s.idle+s.sweep)
	return stretch
}

func (s *sketch) pause(rate float64) float64 { return s.rand.Exp() / rate }

func (s *sketch) writesTouch() bool { return s.OnWrite >= Renews }

// eachRow draws the history of a share of the rows, and tells of each that ends up cached. The time for
// which that has gone unread is the one that would make it as likely a victim under LRU.
func (s *sketch) eachRow(share float64, cached func(unread, expired float64, life *Life)) {
	for i, band := range s.Bands {
		stretch := s.enter(i)
		touchRate := s.setTraffic(band)
		// Only a row that was touched lately can be cached. Hot rows' expiry is drawn with their history.
		horizon := min(s.cutoff, s.longest+s.sweep)
		if s.hot {
			horizon = s.cutoff
		}
		touched := -math.Expm1(-touchRate * horizon)
		if touchRate == 0 {
			continue
		}
		stride := -math.Log1p(-touched * share)
		for rank := math.Floor(s.pause(stride)); rank < float64(band.Ranks); rank += 1 + math.Floor(s.pause(stride)) {
			s.key = s.keyOf(band.FirstRank + uint64(rank))
			unread := s.pause(touchRate)
			if unread >= horizon { // what is left of an exponential time has the same law below the horizon
				unread = max(0, unread-math.Floor(unread/horizon)*horizon)
			}
			if life, expired, ok := s.row(-unread, s.rand.Float()*touchRate >= s.readRate); ok {
				cached(unread/stretch, expired, life)
			}
		}
	}
}

func (s *sketch) setTraffic(band workload.Band) (touchRate float64) {
	t := traffic{readRate: s.filled * band.Reads, rogueRate: s.rogue(band), memory: min(s.gap, s.longest)}
	t.writeRate, t.unluckyRate = s.valid*band.Updates*(1-s.unlucky), s.valid*band.Updates*s.unlucky
	switch {
	case !s.ReadFills:
		t.readRate = 0
	case s.OnWrite == Drops:
		t.refillRate = min(band.ReadBacks, t.writeRate)
	case s.OnWrite != Fills:
		t.readRate += band.ReadBacks
	}
	touchRate = t.readRate + t.refillRate
	lasts := s.meanFresh
	switch {
	case t.writeRate == 0:
	case s.writesTouch():
		touchRate += t.writeRate
		lasts = math.Expm1(t.writeRate*lasts) / t.writeRate
	case s.OnWrite == Drops:
		lasts = -math.Expm1(-t.writeRate*lasts) / t.writeRate
	}
	t.hot = t.readRate*t.memory >= hotReads
	t.stay = math.Expm1(touchRate*s.gap) / touchRate
	t.cachedShare = 1 - 1/(1+t.readRate*min(lasts, t.stay))
	s.traffic = t
	return touchRate
}

func (s *sketch) weight(life *Life) float64 {
	if !s.byBytes {
		return 1
	}
	return max(1, float64(life.Bytes+int64(s.population.Size(s.key))-life.Size))
}

// leastLives is how many of the nearest sizes a row's life is drawn from.
const leastLives = 16

func (s *sketch) chooseLives() {
	all := s.Lives
	if s.lives = all; all[0].Size == all[len(all)-1].Size || len(all) <= leastLives {
		return
	}
	size := int64(s.population.Size(s.key))
	first := sort.Search(len(all), func(i int) bool { return all[i].Size >= size })
	first = max(0, min(first-leastLives/2, len(all)-leastLives))
	s.lives, s.least = all[first:first+leastLives], first
}

func (s *sketch) life() *Life {
	s.drawn = int(s.rand.Below(uint64(len(s.lives))))
	return &s.lives[s.drawn]
}

// row draws one row's history from its last touch, and keeps what matters if it ends up cached.
// An entry that is still there although it has expired comes with the time since then.
func (s *sketch) row(last float64, byWrite bool) (life *Life, expired float64, cached bool) {
	written, refilled := math.Inf(-1), false
	switch {
	case s.refillRate > 0 && !s.hot:
		// A write that is read back counts as a touch, so only the others can follow the last one.
		if last+s.pause(s.writeRate-s.refillRate) < 0 {
			return nil, 0, false
		}
		if written, refilled = last, byWrite; !byWrite {
			written, refilled = last-s.pause(s.writeRate), s.rand.Float()*s.writeRate < s.refillRate
		}
	case s.refillRate > 0:
		written, refilled, byWrite = -s.pause(s.writeRate), s.rand.Float()*s.writeRate < s.refillRate, false
	case byWrite:
		written = last
	case s.writesTouch():
		written = last - s.pause(s.writeRate)
	case s.OnWrite == Drops:
		if written = -s.pause(s.writeRate); written > last && !s.hot {
			return nil, 0, false
		}
	}
	filled, sinceWrite := s.origin(last, written, byWrite)
	wasCached := s.rand.Float() < s.cachedShare
	if sinceWrite && s.OnWrite != Fills && (s.OnWrite != Renews || !wasCached) {
		if filled = s.nextRead(written); refilled {
			filled = min(filled, written+s.ReadBack.Seconds())
		}
	}
	s.chooseLives()
	life = s.life()
	for next := s.nextRead(filled + life.Fresh.Seconds()); next <= 0; next = s.nextRead(filled + life.Fresh.Seconds()) {
		filled, life, sinceWrite = next, s.life(), false
	}
	if filled > 0 {
		return nil, 0, false
	}
	if expired = -min(filled+life.Whole.Seconds(), max(filled, last)+s.idle); expired > 0 {
		return life, expired, s.keepExpired(filled == written, expired, life)
	}
	before := len(s.out)
	// When a read-back comes depends on how long its write takes, which only the replay knows.
	clientFills := false
	if sinceWrite {
		keptWrite := s.keepRace(written, filled, wasCached, refilled, life.Chance)
		clientFills = keptWrite && refilled && filled == written+s.ReadBack.Seconds()
	}
	if s.OnWrite == Keeps {
		s.keep(filled+s.pause(s.writeRate), s.Write, life.Chance)
	}
	if s.keepFaults(filled, life.Chance); s.direct && len(s.out) == before && filled > written {
		s.keepFill(filled, max(filled, last))
		return life, 0, true
	}
	if filled > written && !clientFills {
		s.keep(filled, rows.Read, life.Chance)
	}
	if s.gap < s.longest && last > filled {
		for at := filled + 0.9*s.idle; at < last; at += 0.9 * s.idle {
			s.keep(at, rows.Read, life.Chance)
		}
		s.keep(last, rows.Read, life.Chance)
	}
	return life, 0, true
}

// keepExpired keeps the request that stored an expired entry, unless a sweep has removed that since.
func (s *sketch) keepExpired(byWrite bool, expired float64, life *Life) bool {
	if expired >= s.sweep || s.unswept != nil && expired >= s.sweep*s.unswept(s.key) {
		return false
	}
	switch filled := -expired - min(life.Whole.Seconds(), s.idle); {
	case byWrite:
		s.keep(filled, s.Write, life.Chance)
	case s.direct:
		s.keepFill(filled, filled)
	default:
		s.keep(filled, rows.Read, life.Chance)
	}
	return true
}

// keepFaults keeps what standing faults did to a copy. A write that loses a command may still have its
// effect, by a retry for example, so the next read is kept too, and the replay decides.
func (s *sketch) keepFaults(filled float64, chance uint16) {
	if s.rogueRate > 0 {
		s.keepMarked(filled+s.pause(s.rogueRate), rows.Update, chance, workload.Rogue)
	}
	if s.unluckyRate == 0 {
		return
	}
	for at := filled + s.pause(s.unluckyRate); at < 0; at += s.pause(s.unluckyRate) {
		var lost workload.Marks
		for lost == 0 {
			for command := range s.Commands {
				if s.rand.Float() < s.lost {
					lost |= workload.FirstLost << command
				}
			}
		}
		s.keepMarked(at, s.Write, chance, lost)
		next := s.nextRead(at)
		if s.keep(next, rows.Read, chance); next < at+s.race {
			s.keep(s.nextRead(at+s.race), rows.Read, chance)
		}
	}
}

// origin goes back to where the row's present stay in the cache began: a write, or else a fill.
func (s *sketch) origin(last, written float64, byWrite bool) (at float64, isWrite bool) {
	s.reads = s.reads[:0]
	if byWrite {
		if !s.hot {
			return written, true
		}
		last = written
	}
	if s.hot {
		// Far enough back for a row that only ever expires to be anywhere in its cycle.
		at = -min(s.uptime, (7+s.rand.Float())*(s.meanFresh+1/s.readRate), s.rand.Exp()*s.stay)
		return max(at, written), written >= at
	}
	for at = last; ; {
		s.reads = append(s.reads, at)
		earlier := at - s.pause(s.readRate)
		if at-max(earlier, written) > s.memory || max(earlier, written) < -s.uptime {
			return at, false
		}
		if earlier < written {
			return written, true
		}
		at = earlier
	}
}

// nextRead returns the row's first read after an instant, or something later than the end.
func (s *sketch) nextRead(after float64) float64 {
	if s.hot {
		return after + s.pause(s.readRate)
	}
	for _, at := range slices.Backward(s.reads) {
		if at > after {
			return at
		}
	}
	return math.Inf(1)
}

// keepRace keeps the last write with all that came near it, since their order decides what is cached.
// It reports whether it has kept the write.
func (s *sketch) keepRace(written, filled float64, wasCached, readBack bool, chance uint16) bool {
	before := len(s.out)
	for at := written - s.pause(s.readRate); at > written-s.race; at -= s.pause(s.readRate) {
		s.keep(at, rows.Read, chance)
	}
	for at := written - s.pause(s.writeRate); at > written-s.race; at -= s.pause(s.writeRate) {
		s.keep(at, s.Write, chance)
	}
	for at := s.nextRead(filled); at < written+s.race; at = s.nextRead(at) {
		s.keep(at, rows.Read, chance)
	}
	raced := len(s.out) > before || filled > written && filled < written+s.race
	if raced {
		s.keep(s.nextRead(written+s.race), rows.Read, chance) // a late delete may have undone all those fills
	}
	if wasCached && (raced || s.OnWrite == Renews) {
		s.keep(written-2*s.race, rows.Read, chance)
	}
	if !raced && filled != written {
		return false
	}
	var marks workload.Marks
	if readBack {
		marks = workload.ReadBack
	}
	s.keepMarked(written, s.Write, chance, marks)
	return true
}

// keepFill keeps a row that has only been read since it was filled, with its present life.
func (s *sketch) keepFill(filled, last float64) {
	if s.fills != nil {
		s.fills.add(-last, fill{s.key, float32(-filled), uint16(s.least + s.drawn), s.index})
	}
}

func (s *sketch) keep(at float64, op rows.Op, chance uint16) { s.keepMarked(at, op, chance, 0) }

func (s *sketch) keepMarked(at float64, op rows.Op, chance uint16, marks workload.Marks) {
	if at >= 0 {
		return
	}
	arrival := workload.Arrival{At: s.end - duration(-at), Key: s.key, Op: op, Route: chance, Marks: marks}
	if marks&workload.ReadBack != 0 {
		arrival.Stream = s.ReadBackStream
	}
	s.out = append(s.out, arrival)
}
