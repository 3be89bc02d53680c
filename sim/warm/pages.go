package warm

// This file plans for derived kinds. Pages that share a row change together, so no history is drawn for
// them: their past is simulated until they have forgotten that the cache began empty.

import (
	"cmp"
	"math"
	"slices"

	"github.com/cachedrill/cachedrill/workload"
)

// Derived is what a plan needs of a derived kind, beyond its Behaviour.
type Derived struct {
	Tags, TagBytes float64 // the entries that a page's fill stores beside it, and the size of each
	Stamped        bool    // each change gives a page a new key, and leaves the old entry
	AsOne          bool    // any write to a source changes all pages
	ReadsMembers   bool
	InSets         bool // a write finds its pages in a set. One that it then fails to delete is found by no later write

	// How often a page changes each second: seldom is exceeded by nine pages in ten.
	seldom, usually float64
}

// sampledPages is from how many pages the rates of change are taken.
const sampledPages = 200

// measurePages works out how often the pages of each derived kind change, and counts that among their updates.
func (s *Service) measurePages() {
	for i := range s.Data {
		if d := &s.Data[i]; d.Pages != nil {
			s.measureKind(d)
		}
	}
}

func (s *Service) measureKind(d *Data) {
	pages, all := s.Population.Pages(), s.Population.Data()
	var lists, writes float64
	for kind, count := range workload.Reach(all, d.Index) {
		if from := s.Data[kind]; count > 0 && from.Pages == nil {
			writes += from.totalWrites()
		}
	}
	for _, source := range all[d.Index].BuiltFrom {
		from := s.Data[workload.IndexOf(all, source.Data)]
		lists += (float64(source.Reorder)*from.totalWrites() + 2*from.Deletes + from.Growth) / float64(d.Keys)
	}
	rates := make([]float64, sampledPages)
	for i := range rates {
		rates[i] = lists
		for _, row := range pages.Rows(s.Population.Key(d.Index, uint64(i)*d.Keys/sampledPages)) {
			if !d.Pages.ReadsMembers {
				rates[i] += s.Data[row.Data()].writesAt(s.Population.Rank(row))
			}
		}
	}
	slices.Sort(rates)
	if d.Pages.seldom, d.Pages.usually = rates[sampledPages/10], rates[sampledPages/2]; d.Pages.AsOne {
		d.Pages.seldom, d.Pages.usually = writes, writes
	}
}

func (d Data) totalWrites() float64 {
	total := d.Updates + d.Increments + d.Takes + d.Deletes + max(d.Growth, 0)
	for _, flow := range d.Rogue {
		total += flow.Rate
	}
	return total
}

// writesAt returns the writes a second of the row of a rank. It leaves out those of a stream that drifts.
func (d Data) writesAt(rank uint64) float64 {
	i, _ := slices.BinarySearchFunc(d.Bands, rank, func(b workload.Band, rank uint64) int { return cmp.Compare(b.FirstRank+b.Ranks, rank+1) })
	switch {
	case d.totalWrites() == 0:
		return 0
	case i == len(d.Bands) || d.DriftCycle > 0:
		return d.totalWrites() / float64(d.Keys)
	}
	rate := d.Bands[i].Updates
	for _, flow := range d.Rogue {
		if !flow.Popular {
			rate += flow.Rate / float64(d.Keys)
		}
	}
	return rate
}

// pageLoads returns the entries of a derived kind in the shared cache: its pages, their tags, and old pages.
func (p *Plan) pageLoads(d Data) []load {
	capacity, pages := p.service.Capacity, d.Pages
	_, lifetime := d.Longest()
	page, stay := weightIn(capacity, d.meanBytes()-pages.Tags*pages.TagBytes), p.stay(lifetime)
	tags := slices.Clone(d.Bands)
	var refills float64
	tagsOfOne := min(pages.Tags, p.rowsOf(d, float64(d.Keys))/float64(d.Keys)) // pages share some
	for i, band := range d.Bands {
		tags[i].Ranks = uint64(math.Ceil(float64(band.Ranks) * tagsOfOne))
		if band.Reads > 0 && pages.Stamped {
			refills += float64(band.Ranks) * band.Reads * pages.usually / (band.Reads + pages.usually)
		}
	}
	return []load{{d.Bands, page, stay}, {tags, weightIn(capacity, pages.TagBytes), stay}, {[]workload.Band{newRows(refills)}, page, stay}}
}

// planPages plans for a derived kind in the shared cache.
func (p *Plan) planPages(data *Data, gap float64) {
	d, pages := *data, data.Pages
	const reason = "pages, which are built from rows"
	p.need(d.Race.Seconds(), "a lag or delay that writes race with")
	members := p.service.Population.Data()[d.Index].Members()
	switch {
	case pages.ReadsMembers:
		p.Extra += d.Requests * float64(members)
	case pages.Stamped:
		p.Extra += d.Requests * 4
	default:
		p.Extra += d.Requests * pages.Tags / 2
	}
	for kind, count := range workload.Reach(p.service.Population.Data(), d.Index) {
		if member := &p.service.Data[kind]; count > 0 && pages.ReadsMembers && member.Caches {
			// Its own history does not know of the reads that come through the lists.
			rates := [2]float64{member.writesAt(member.Keys * 9 / 10), member.writesAt(member.Keys / 2)}
			if member.Pages != nil {
				rates = [2]float64{member.Pages.seldom, member.Pages.usually}
			}
			p.need(p.forgetting(member, d.Bands, rates[0], rates[1], gap), reason)
		}
	}
	if pages.ReadsMembers {
		p.holdForPages(p.rowsOf(d, Distinct(d.Bands, min(gap, p.Simulated.Seconds()))))
	}
	if !d.Caches || len(d.Bands) == 0 {
		return
	}
	p.beginsEmpty = true
	whole := p.forgetting(data, d.Bands, pages.seldom, pages.usually, gap)
	p.need(whole, reason)
	p.planWave(d, whole)
	_, lifetime := d.Longest()
	kept := min(p.stay(lifetime), gap)
	if pages.Stamped && pages.usually > 0 || pages.Tags > 1 && !endless(lifetime) {
		if kept > longestUptime.Seconds() {
			p.endless, kept = "old pages", whole
		} else {
			p.need(oldEntriesStay*kept, "old pages and tags, which stay until they expire or are evicted")
		}
	}
	if stays := min(lifetime, d.Idle); pages.Stamped && pages.usually > 0 && p.freezes(d) && !math.IsInf(gap, 1) && !endless(stays) {
		p.need(frozenLives*stays.Seconds(), "old pages, which the eviction policy keeps until they expire")
	}
	if loads, span := p.pageLoads(d), min(kept, p.Simulated.Seconds()); !d.Preloads {
		p.holdForPages(Distinct(loads[0].bands, span) + Distinct(loads[2].bands, span))
		if pages.Tags > 1 {
			p.holdForPages(p.rowsOf(d, Distinct(d.Bands, min(oldEntriesStay*kept, p.Simulated.Seconds()))))
		}
	}
	p.learns = p.learns || d.learns()
	data.Bands = slices.Clone(d.Bands)
	for i := range data.Bands {
		data.Bands[i].Updates = pages.seldom // for its tiers
	}
}

func (p *Plan) holdForPages(entries float64) {
	p.Entries, p.reserved = p.Entries+entries, p.reserved+entries
}

// rowsOf returns how many different rows so many pages of a kind show, if they are picked evenly.
func (p *Plan) rowsOf(d Data, pages float64) (rows float64) {
	for kind, count := range workload.Reach(p.service.Population.Data(), d.Index) {
		if from := p.service.Data[kind]; from.Pages == nil {
			rows -= float64(from.Keys) * math.Expm1(-float64(count)*pages/float64(from.Keys))
		}
	}
	return rows
}

// oldEntriesStay is for how many lifetimes entries that nothing replaces are simulated. A tag outlives its
// page by a quarter, and active expiry takes a while to come by.
const oldEntriesStay = 1.5

// frozenLives is the same where old pages keep new ones out, so that each generation depends on the one before.
const frozenLives = 4

// A page's expiry hardly matters if it changes over so many times in a lifetime, and its changes hardly
// matter if they come under so many times.
const changesHideExpiry, expiryHidesChanges = 30, 0.02

// outageShare is the share of deletes that a repeating fault is taken to fail.
const outageShare = 0.05

// forgetting returns how long a kind must be simulated, if its entries are read as the bands say and change at some rates.
// It has their expiries spread out if those matter.
func (p *Plan) forgetting(data *Data, bands []workload.Band, seldom, usually, gap float64) float64 {
	d := *data
	d.Bands = slices.Clone(bands)
	for i := range d.Bands {
		d.Bands[i].Updates = 0
	}
	m, f := p.rowMemory(d, gap), p.service.Faults
	exact := d.OnWrite != Keeps && f.Lost() == 0 && f.ReplicaLag == 0 && f.RogueWrites == nil && f.Periods == nil && math.IsInf(gap, 1)
	calm := usually == 0 || usually*m.lifetime < expiryHidesChanges && d.OnWrite != Keeps
	timeless := m.lifetime > longestUptime.Seconds() || d.OnWrite != Keeps && seldom*m.lifetime > changesHideExpiry
	changes := cmp.Or(seldom, usually) * (1 - f.Lost())
	if d.Pages != nil && d.Pages.InSets && (f.Lost() > 0 || f.Periods != nil) {
		// A page goes stale with its first failed delete, and stays so until it expires.
		timeless, changes = m.lifetime > longestUptime.Seconds(), 0
		if timeless {
			changes = cmp.Or(seldom, usually) * cmp.Or(f.Lost(), outageShare)
		}
	}
	m.renewal = func(band workload.Band) float64 {
		switch {
		case d.Scans || d.DriftCycle > 0 && !timeless:
			return 0
		case calm || exact && timeless && d.ReadFills:
			return band.Reads + changes
		case d.OnWrite != Keeps:
			return changes
		case timeless:
			return min(band.Reads, changes) // it is stored, goes stale, and stays so
		}
		return 0
	}
	data.scatter = !timeless && !d.Preloads
	return m.span()
}

// Links returns how many rows and fragments all pages show together.
func (p *Plan) Links() (links float64) {
	all := p.service.Population.Data()
	for kind, data := range all {
		for _, count := range workload.Reach(all, kind) {
			links += float64(count) * float64(data.Keys)
		}
	}
	return links
}
