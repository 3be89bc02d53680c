package warm

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/faults"
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/sim/cache/evict"
	"github.com/cachedrill/cachedrill/sim/cache/slab"
	"github.com/cachedrill/cachedrill/units"
	"github.com/cachedrill/cachedrill/workload"
)

// Plan is how one run reaches its steady state.
type Plan struct {
	History   *History
	Simulated time.Duration // of full traffic between the history and 0s, the warm-up included
	Reason    string        // for that length, if it needs one; it completes "because of"
	Rate      float64       // of that traffic, in requests a second
	Entries   float64       // about how many all stores hold at 0s
	Local     float64       // of those, in the instances' memory
	Loaded    float64       // how many rows the strategy loads when it starts
	endless   string        // what grows without a bound, if anything

	Extra float64 // the work of reads of pages each second beyond that of plain requests, in requests

	reserved    float64       // room to make in the shared cache for what the history leaves out
	draining    time.Duration // how long the history's entries last if nothing refills them
	beginsEmpty bool          // some kind that is cached has no history
	learns      bool          // nothing says beforehand how long it takes to settle
	step        time.Duration // the period of what repeats
	service     Service
	extended    bool
	brief       bool    // it is never extended
	regions     []*Plan // each one's own, in a plan that Join has made; otherwise this one
}

// leastSimulated lets queues and requests in flight build up.
const leastSimulated = 2 * time.Second

// moverWindows is after how many of its windows Memcached's page mover has forgotten how the past began.
const moverWindows = 4

// cheapRequests is how many requests are worth simulating to do without an approximation of the history.
const cheapRequests = 1e6

// NewPlan works out the history, and for how long the traffic must then be simulated.
func NewPlan(service Service, source random.Source) *Plan {
	service.measurePages()
	p := &Plan{History: newHistory(service, source), Simulated: max(leastSimulated, service.Warmup), service: service}
	p.Entries, p.regions = p.History.Entries, []*Plan{p}
	var undrawn []load
	for _, d := range service.Data {
		p.Rate += d.Requests
		undrawn = append(undrawn, p.undrawnLoads(d)...)
	}
	gap, crowded := math.Inf(1), false // an entry that goes unread this long is evicted
	if p.History.Turnover > 0 {
		gap = p.History.Turnover.Seconds()
	}
	if joint := cheTime(roomOf(service.Capacity), append(p.History.loads(), undrawn...)); undrawn != nil && !math.IsInf(joint, 1) {
		gap, crowded = joint, true
	}
	for i, d := range service.Data {
		if d.Pages == nil {
			p.planRows(&service.Data[i], gap, crowded)
		}
	}
	for i := range service.Data {
		if service.Data[i].Pages != nil {
			p.planPages(&service.Data[i], gap)
		}
		d := service.Data[i]
		p.planOtherKeys(d, gap)
		p.planTiers(d)
		p.planTimers(d)
		p.holdAllRows(d)
	}
	if !math.IsInf(gap, 1) {
		p.planPolicy(gap, crowded)
	}
	for _, period := range service.Faults.Periods {
		// An outage can outlast its cause, so one that repeats within the run has also happened before it.
		if period <= service.Duration {
			p.need(2*period.Seconds(), "a fault that repeats")
			p.step = max(p.step, period)
		}
	}
	if p.learns {
		p.need(leastToLearn/p.Rate, "what the strategy or the eviction policy has to learn")
	}
	p.setLength(p.Simulated)
	return p
}

// planPolicy plans for a full shared cache, whose entries are evicted after so many seconds without a read.
func (p *Plan) planPolicy(gap float64, crowded bool) {
	service, policy, h := p.service, p.service.Policy, p.History
	reason := "the eviction policy " + policy.Name
	if fifo, _ := evict.Lookup("fifo"); service.ReadsReplicas {
		policy.Turnovers = max(policy.Turnovers, fifo.Turnovers)
	}
	// Redis tells the time in whole seconds, so it evicts from a cache that turns over faster almost at random.
	settling := max(policy.Turnovers*gap, min(8*policy.Turnovers*gap, 8), policy.Requests*p.Entries/p.Rate)
	expiresSoon := p.expiresSoon(gap, leastTurnoversInALife)
	if expiresSoon && len(service.Data) > 1 {
		settling = max(settling, gap) // the history only estimates how much room one kind's expired entries take from another
	}
	drawn := !crowded && h.Turnover > 0 && service.oneOrder() // the history has all that the cache holds, in its order
	if costly := settling*p.Rate > cheapRequests || service.AlwaysDraw; drawn && costly && settling > p.Simulated.Seconds() && p.scalesDown(gap) {
		h.policy, h.overfills = new(policy), true
		policy, _ = evict.Lookup("lru") // what remains is to fill the nodes that have fewer keys
		settling = policy.Turnovers * gap
	}
	if drawn && h.overfills && service.EvenNodes && !expiresSoon {
		return
	}
	p.need(settling, reason)
	if service.MovesPages {
		p.need(moverWindows*slab.Window, "Memcached's moving of pages")
	}
	// Where only expiry makes room, kinds with different lives take many of them to divide the cache.
	p.learns = p.learns || policy.Learns && (!policy.Freezes || len(service.Data) > 1)
	if slices.ContainsFunc(service.Data, p.keepsForGood) {
		// What such a cache holds is whatever came first, so it must really begin empty.
		p.need(reach*gap, reason)
		p.History, p.learns = &History{}, true
	}
}

// Join returns the plan of a service from those of its regions.
func Join(regions []*Plan) *Plan {
	if len(regions) == 1 {
		return regions[0]
	}
	all := &Plan{History: &History{}, beginsEmpty: true, service: regions[0].service, regions: regions}
	for _, p := range regions {
		if p.History = (&History{}); p.Simulated > all.Simulated {
			all.Simulated, all.Reason = p.Simulated, p.Reason
		}
		p.reserved = p.Entries - p.Local
		all.Rate, all.Extra, all.Loaded = all.Rate+p.Rate, all.Extra+p.Extra, all.Loaded+p.Loaded
		all.Entries, all.Local = all.Entries+p.Entries, all.Local+p.Local
		all.draining, all.step = max(all.draining, p.draining), max(all.step, p.step)
		all.endless, all.learns = cmp.Or(all.endless, p.endless), all.learns || p.learns
	}
	all.setLength(all.Simulated)
	return all
}

// Brief returns the plan with the least that follows its history, for a trial that needs no precision.
func (p *Plan) Brief() *Plan {
	return &Plan{History: p.History, Simulated: max(leastSimulated, p.service.Warmup), Rate: p.Rate, service: p.service, regions: p.regions, brief: true}
}

// Requests returns about how many requests are simulated before 0s, beyond the history.
func (p *Plan) Requests() float64 { return p.Rate * p.Simulated.Seconds() }

// Written returns about how many writes are still remembered at 0s, since an older copy of their row is.
func (p *Plan) Written() float64 {
	written := p.History.Written
	for _, d := range p.service.Data {
		var writes []workload.Band
		for _, band := range d.Bands {
			writes = append(writes, workload.Band{Ranks: band.Ranks, Updates: band.Updates})
		}
		if _, lifetime := d.Longest(); d.Caches {
			written += min(p.Entries, Distinct(writes, min(p.Simulated, lifetime).Seconds()))
		}
	}
	return written
}

// need makes the simulated past at least so many seconds long.
func (p *Plan) need(seconds float64, reason string) {
	if length := duration(min(seconds, longestUptime.Seconds())); length > p.Simulated && p.Rate > 0 {
		p.Simulated, p.Reason = length, reason
	}
}

// planRows plans for a kind's rows in the shared cache.
func (p *Plan) planRows(data *Data, gap float64, crowded bool) {
	d := *data
	if p.need(d.Race.Seconds(), "a lag or delay that writes race with"); !d.Caches || len(d.Bands) == 0 {
		return
	}
	whole := p.rowMemory(d, gap).span()
	p.planWave(d, whole)
	if d.DriftsAsOne && whole <= d.DriftEvery.Seconds() {
		d.DriftCycle = 0 // the cache has forgotten the last change
	}
	if d.DriftCycle > 0 {
		_, lifetime := d.Longest()
		whole, p.step = max(whole, min(d.DriftCycle, 2*lifetime, duration(reach*gap)).Seconds()), max(p.step, d.DriftEvery)
	}
	cheap := p.service.Requests / 4
	if p.approximates(d) {
		cheap = max(cheap, cheapRequests)
	}
	if reason := p.beyondHistory(d, gap, crowded); reason != "" {
		if hastened := p.hastened(d, gap); hastened > 0 {
			data.hasten, whole = duration(hastened), hastenedLives*hastened
		}
		p.need(whole, reason)
		// Spreading the expiries makes entries older or younger than they are, until they are replaced.
		_, lifetime := d.Longest()
		data.scatter = !d.Preloads && (whole >= 2*lifetime.Seconds() || !d.hasPhases() || data.hasten > 0 || p.service.OneOfSeveral)
	} else if whole*p.Rate <= cheap && !p.service.AlwaysDraw {
		p.need(whole, "")
	}
	if _, lifetime := d.Longest(); d.ReadFills {
		p.draining = max(p.draining, duration(min(whole, lifetime.Seconds(), longestUptime.Seconds())))
	}
	if d.unprovenPart() != "" {
		p.learns = p.learns || d.learns()
		p.need(2*d.Notes.Seconds(), "what the strategy notes down")
	}
}

// wavesSimulated is after how many periods of a wave its mean rate, which the history has, stands for the rest.
const wavesSimulated = 4

// planWave plans for a rate that rises and falls. At its mean, the cache would forget in so many seconds.
func (p *Plan) planWave(d Data, forgets float64) {
	if period := d.WavePeriod.Seconds(); period > 0 {
		_, lifetime := d.Longest()
		p.need(min(wavesSimulated*period, 2*lifetime.Seconds(), forgets+period, forgets/max(d.Trough, 1e-9)), "a rate that rises and falls")
		p.step = max(p.step, d.WavePeriod)
	}
}

// A hastened lifetime is so many turnovers of the cache, and the past so many such lifetimes.
const hastenedTurnovers, hastenedLives = 100, 8

// hastened returns a shorter lifetime for the first half of the past, or 0. Where rows never change and
// only expiry makes room, which rows are cached is the same for any TTL that is far above the turnover.
func (p *Plan) hastened(d Data, gap float64) float64 {
	_, lifetime := d.Longest()
	unchanging := !d.writes() && d.Rogue == nil && d.DriftCycle == 0 && d.Unknown.Reads == 0 && p.service.Faults.Periods == nil
	if p.service.Policy.Freezes && unchanging && !p.keepsForGood(d) && hastenedLives*hastenedTurnovers*gap < 2*lifetime.Seconds() {
		return hastenedTurnovers * gap
	}
	return 0
}

// rowMemory returns how the shared cache forgets a kind's rows.
func (p *Plan) rowMemory(d Data, gap float64) memory {
	_, lifetime := d.Longest()
	frozen := p.freezes(d) && !math.IsInf(gap, 1)
	idle := d.Idle.Seconds()
	if d.Scans {
		idle = math.Inf(1) // a scan comes by at even times, so no pause may ever be long enough
	}
	if policy := p.service.Policy; policy.Learns || frozen || !d.ReadFills {
		gap = math.Inf(1) // an entry may stay however long it goes unread, or stay away however often it is read
	} else if policy.Name != "lru" {
		gap *= 3
	}
	m := memory{bands: d.Bands, lifetime: lifetime.Seconds(), gap: min(gap, idle)}
	rogue, kept := d.rogueWrites(), 1-p.service.Faults.Lost()
	m.renewal = func(band workload.Band) float64 {
		changes := band.Updates + rogue(band)
		switch {
		case d.OnWrite != Keeps && !d.KeepsExpiry && band.Updates*kept > 0:
			return band.Updates * kept
		case d.Scans && d.Idle < lifetime && !endless(lifetime):
			return 0 // the history lets entries idle out, so it has their ages wrong
		case changes == 0 && (d.ReadFills || len(d.Lives) == 0) && (!frozen || endless(lifetime)):
			return band.Reads // nothing can be stale, so a read puts the row right
		case changes == 0 && endless(lifetime):
			return math.Inf(1) // nothing ever happens to it
		case endless(lifetime) || d.Pinned > band.FirstRank:
			return changes // it goes stale once, and stays so
		default:
			return 0
		}
	}
	return m
}

// undrawnLoads returns the entries of a kind that the shared cache gets beyond its history.
func (p *Plan) undrawnLoads(d Data) (loads []load) {
	capacity := p.service.Capacity
	if a := d.Absent; a != nil && a.ID == 0 && d.Unknown.Reads > 0 {
		loads = append(loads, load{[]workload.Band{d.Unknown}, weightIn(capacity, float64(a.Bytes)), p.stay(a.Lifetime)})
	}
	if len(d.Lives) == 0 {
		return loads
	}
	if d.Pages != nil && !d.Preloads {
		return append(loads, p.pageLoads(d)...)
	}
	_, lifetime := d.Longest()
	row := weightIn(capacity, d.meanBytes())
	if d.cachesNewRows() {
		loads = append(loads, load{[]workload.Band{newRows(d.Growth)}, row, p.stay(lifetime)})
	}
	if d.Preloads {
		loads = append(loads, load{[]workload.Band{{Ranks: d.Keys, Updates: 1e9}}, row, lifetime.Seconds()})
	}
	return loads
}

// stay returns how long an unread entry stays in a shared cache that has room.
func (p *Plan) stay(lifetime time.Duration) float64 {
	if p.service.LazyExpiry {
		return math.Inf(1)
	}
	return lifetime.Seconds()
}

// newRows is a band of keys that are each written once.
func newRows(rate float64) workload.Band {
	const keys = 1 << 50
	return workload.Band{Ranks: keys, Updates: rate / keys}
}

// planOtherKeys plans for the entries of keys beyond the starting rows: new rows, and keys that no row has.
func (p *Plan) planOtherKeys(d Data, gap float64) {
	if _, lifetime := d.Longest(); d.cachesNewRows() {
		p.planKeys(newRows(d.Growth), Store{Lifetime: lifetime}, gap, "inserted rows")
	}
	if a := d.Absent; a != nil && d.Unknown.Reads > 0 {
		p.planKeys(d.Unknown, *a, gap, "an attack's keys that are remembered as absent")
	}
}

func (p *Plan) planKeys(band workload.Band, store Store, gap float64, what string) {
	m := p.memoryOf(store, []workload.Band{band})
	if store.ID == 0 {
		m.gap = gap
	}
	m.renewal = func(band workload.Band) float64 { return band.Reads }
	span := m.span()
	if span > longestUptime.Seconds() {
		p.endless = what
		return
	}
	if store.ID == 0 && p.service.LazyExpiry && math.IsInf(gap, 1) && band.Reads*span < 1 {
		p.endless = what
	}
	p.need(span, what)
	p.hold(store, m)
}

// planTiers plans for the stores that keep rows beside the shared cache.
func (p *Plan) planTiers(d Data) {
	for _, tier := range d.Tiers {
		m, rogue := p.memoryOf(tier, d.Bands), d.rogueWrites()
		m.lastResort = tier.Refreshed
		m.renewal = func(band workload.Band) float64 {
			switch changes := band.Updates + rogue(band); {
			case changes == 0 || tier.Refreshed:
				return band.Reads
			case tier.Invalidated && band.Updates > 0 && p.service.Faults.LostBroadcasts < 1:
				return band.Updates * (1 - p.service.Faults.LostBroadcasts)
			case endless(tier.Lifetime):
				return changes
			default:
				return 0
			}
		}
		p.hold(tier, m)
		p.planTierPolicy(tier, &m)
		p.need(m.span(), "the strategy's own store of rows, such as a local tier")
	}
}

// planTierPolicy allows for a full tier that does not evict as LRU does, as for the shared cache.
func (p *Plan) planTierPolicy(tier Store, m *memory) {
	policy := tier.Policy
	if policy.Turnovers < 1 || math.IsInf(m.gap, 1) {
		return
	}
	var reads float64
	for _, band := range m.bands {
		reads += float64(band.Ranks) * band.Reads
	}
	p.need(max(policy.Turnovers*m.gap, policy.Requests*tier.entries(tier.Capacity)/reads), "a local tier's eviction policy")
	if m.gap *= 3; policy.Learns {
		m.gap = math.Inf(1)
	}
}

// entries returns how many of the store's entries fit in a capacity.
func (s Store) entries(capacity units.Capacity) float64 {
	return roomOf(capacity) / weightIn(capacity, float64(s.Bytes))
}

// memoryOf returns how one instance's store forgets, but for its renewal.
func (p *Plan) memoryOf(store Store, bands []workload.Band) memory {
	m := memory{bands: slices.Clone(bands), lifetime: store.Lifetime.Seconds()}
	reads := slices.Clone(bands)
	for i := range reads {
		if store.PerInstance {
			m.bands[i].Reads /= float64(p.service.Instances)
		}
		reads[i].Reads, reads[i].Updates = m.bands[i].Reads, 0
	}
	room, weight := roomOf(store.Capacity), weightIn(store.Capacity, float64(store.Bytes))
	if store.Front.Limited() {
		room += store.entries(store.Front) * weight
	}
	m.gap = cheTime(room, []load{{reads, weight, m.lifetime}})
	return m
}

// hold counts the entries of a store that the simulated past fills.
func (p *Plan) hold(store Store, m memory) {
	entries := Distinct(m.bands, min(m.lifetime, m.gap, m.span(), longestUptime.Seconds()))
	if store.PerInstance {
		entries *= float64(p.service.Instances)
		p.Local += entries
	}
	p.Entries += entries
}

// holdAllRows counts the entries of a strategy that loads the whole table.
func (p *Plan) holdAllRows(d Data) {
	if capacity := p.service.Capacity; d.Preloads {
		if d.Timer > 0 && d.Growth > 0 && !capacity.Limited() {
			p.endless = "inserted rows" // each reload brings them in again
		}
		p.Loaded += float64(d.Keys)
		p.Entries += min(float64(d.Keys), roomOf(capacity)/weightIn(capacity, d.meanBytes()))
	}
}

// planTimers lets a timer fire under full traffic, unless firing in the history's last period does as well.
func (p *Plan) planTimers(d Data) {
	if d.Timer > 0 && (d.Preloads || d.Deletes+d.Growth > 0 || d.unprovenPart() != "") {
		rounds := 1.0
		if f := p.service.Faults; f.Lost()+f.ReadErrors > 0 || f.Periods != nil || p.service.Capacity.Limited() {
			rounds = 3 // one round may not undo all that the one before it left
		}
		p.need(rounds*d.Timer.Seconds()+leastSimulated.Seconds(), "a timer of the strategy")
		p.step = max(p.step, d.Timer)
	}
}

// hasPhases reports whether the history knows where in its lifetime each row's entry is.
func (d Data) hasPhases() bool {
	return len(d.Lives) > 0 && !d.Blocks && !d.Preloads && !d.KeepsExpiry && d.unprovenPart() == ""
}

func (d Data) writes() bool { return d.Updates+d.Increments+d.Takes+d.Deletes+d.Growth > 0 }

func (d Data) cachesNewRows() bool { return d.Growth > 0 && (d.InsertFills || d.ReadsNewRows) }

func (b Behaviour) meanBytes() (mean float64) {
	for _, life := range b.Lives {
		mean += float64(life.Bytes) / float64(len(b.Lives))
	}
	return mean
}

// fillLoss returns the chance that a miss stores nothing.
func fillLoss(f faults.Summary) float64 { return 1 - (1-f.LostSets)*(1-f.ReadErrors) }
