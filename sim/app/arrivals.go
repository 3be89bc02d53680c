package app

// Arrivals are taken a window at a time. Nothing that decides a lookup's way changes within a
// window, so its lookups are sent at once, and the memory that they will need is loaded together.

import (
	"time"

	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/cache"
	"github.com/cachedrill/cachedrill/sim/engine"
	"github.com/cachedrill/cachedrill/sim/store"
	"github.com/cachedrill/cachedrill/workload"
)

// ArrivalBatch is how many arrivals Play takes at a time.
const ArrivalBatch = 1024

// windowSize is how many arrivals a window has at most, so that a byte indexes it.
const windowSize = 256

// window is some successive arrivals. Its lists hold indexes into them.
type window struct {
	arrivals                []workload.Arrival
	size                    int
	first                   engine.Order      // of the first arrival in the service's window
	places                  [windowSize]uint8 // of its arrivals in that window
	lookups, others         [windowSize]uint8
	lookupCount, otherCount int

	keys        [windowSize]uint64
	nodes       [windowSize]*cache.Node // that own the keys
	likelySlots [windowSize]uint32
}

// PlayBefore runs until the last open-loop request before an instant is under way.
func (s *Service) PlayBefore(end time.Duration) {
	buffer := make([]workload.Arrival, ArrivalBatch)
	for count := s.generator.FillBefore(buffer, end); count > 0; count = s.generator.FillBefore(buffer, end) {
		s.Play(buffer[:count])
	}
}

// Play runs until the last of a batch of arrivals is under way.
func (s *Service) Play(arrivals []workload.Arrival) {
	e, win := s.engine, &s.window
	e.CheckIn()
	for len(arrivals) > 0 {
		e.RunUntil(arrivals[0].At)
		end, lookupKinds := s.runAhead(arrivals[len(arrivals)-1].At)
		taken := win.open(arrivals, end, lookupKinds)
		switch win.first = s.takeOrders(taken); {
		case e.Reference:
		case len(s.Regions) == 1:
			s.Regions[0].sendAhead(win)
		default:
			s.divide(arrivals[:taken], win.first, lookupKinds)
		}
		for _, i := range win.others[:win.otherCount] {
			e.RunUntil(arrivals[i].At)
			s.arrive(arrivals[i:], win.orderOf(i))
		}
		arrivals = arrivals[taken:]
	}
	win.arrivals = nil // or it would keep a warm start's whole history in memory
}

// runAhead lets reads take short cuts if they may, up to the last arrival of a batch at most. It returns where
// the next window must end, and the kinds of data whose reads may begin as lookups.
func (s *Service) runAhead(last time.Duration) (end time.Duration, lookupKinds uint64) {
	ahead := last
	for _, a := range s.Regions {
		if ahead = min(ahead, s.engine.Now+a.config.Timeout); !a.mayRunAhead() {
			ahead = -never
		}
	}
	for _, a := range s.Regions {
		a.aheadUntil = ahead
	}
	if ahead == -never {
		return s.engine.QuietUntil(), 0
	}
	return min(s.engine.QuietUntil(), ahead), s.Regions[0].plainKinds
}

// mayRunAhead reports whether reads may take short cuts for the present batch of arrivals. Those count a
// request as in flight too early, or not for long enough, so the count must be far from app.max_in_flight.
func (a *App) mayRunAhead() bool {
	clients := int64(a.tasks.live()+a.retriers.Len()+a.lookups.Len()+ArrivalBatch) + a.service.batchedKeys + a.service.loopingClients
	return !a.config.Exact && 2*clients*a.mostKeysPerRead*int64(a.config.Retries+2) < int64(a.config.MaxInFlight)
}

func (a *App) sendAhead(win *window) {
	win.locate(a.cache)
	a.prefetch(win)
	a.sendLookups(win)
}

// divide gives each region its part of a window to send ahead.
func (s *Service) divide(arrivals []workload.Arrival, first engine.Order, lookupKinds uint64) {
	for i := 0; i < len(arrivals); i++ {
		part := &s.regionOf(&arrivals[i]).part
		part.places[uint8(len(part.arrivals))] = uint8(i)
		part.arrivals = append(part.arrivals, arrivals[i])
		for range arrivals[i].More {
			i++
			part.arrivals = append(part.arrivals, arrivals[i])
		}
	}
	for _, a := range s.Regions {
		if part := &a.part; len(part.arrivals) > 0 {
			part.first = first
			part.open(part.arrivals, never, lookupKinds)
			a.sendAhead(part)
			part.arrivals = part.arrivals[:0]
		}
	}
}

// takeOrders returns the first Order of so many arrivals.
func (s *Service) takeOrders(arrivals int) engine.Order {
	first := engine.FirstArrived + s.arrived
	s.arrived += 2 * engine.Order(arrivals)
	return first
}

func (win *window) orderOf(index uint8) engine.Order {
	return win.first + 2*engine.Order(win.places[index])
}

// randOf returns the draws of an open-loop request, which are the same under every strategy.
func (a *App) randOf(arrival *workload.Arrival) random.Source {
	return a.requestRand.For(uint64(arrival.At)<<16 + uint64(arrival.Route) + uint64(arrival.Key)*0x9e3779b97f4a7c15)
}

// Arrive starts now the open-loop request that the first of the arrivals begins.
func (s *Service) Arrive(arrivals []workload.Arrival) { s.arrive(arrivals, s.takeOrders(1)) }

// ArriveEverywhere starts now a read in each region that its stream reaches.
func (s *Service) ArriveEverywhere(read workload.Arrival) {
	for _, a := range s.Regions {
		if named := s.named[read.Stream]; named == a || named == nil && a.config.Share > 0 {
			a.requestOf([]workload.Arrival{read}, s.takeOrders(1), a.randOf(&read)).attemptRequest()
		}
	}
}

func (s *Service) arrive(arrivals []workload.Arrival, order engine.Order) {
	switch first := &arrivals[0]; {
	case first.Marks&workload.Expiry != 0:
		s.EachStore(func(memory *store.Store) { memory.ExpireRow(first.Key) })
	case first.Marks&workload.Rogue != 0:
		s.Regions[0].WriteAside(first.Key, first.Op)
	default:
		a := s.regionOf(first)
		a.requestOf(arrivals, order, a.randOf(first)).attemptRequest()
	}
}

// open takes the first request and those that follow it before the end, and returns how many
// arrivals they are. A request at the instant of the one before it waits for the next window, so
// that it finds all done that takes no time.
func (win *window) open(arrivals []workload.Arrival, end time.Duration, lookupKinds uint64) (taken int) {
	var lookups, others int
	for last := -never; taken < min(len(arrivals), windowSize); taken++ {
		a := &arrivals[taken]
		if (a.At >= end || a.At == last) && taken > 0 {
			break
		}
		last, win.keys[taken] = a.At, uint64(a.Key)
		if a.Op == rows.Read && a.More|uint16(a.Marks) == 0 && lookupKinds>>a.Key.Data()&1 != 0 {
			win.lookups[uint8(lookups)] = uint8(taken)
			lookups++
			continue
		}
		win.others[uint8(others)] = uint8(taken)
		others++
		for range a.More {
			taken++
			win.keys[min(taken, windowSize-1)] = uint64(arrivals[taken].Key)
		}
	}
	win.arrivals, win.size, win.lookupCount, win.otherCount = arrivals, min(taken, windowSize), lookups, others
	return taken
}

func (win *window) locate(c *cache.Cluster) {
	if only := c.Only(); only != nil {
		for i := 0; i < windowSize && win.nodes[i] == nil; i++ {
			win.nodes[i] = only // once and for all
		}
		return
	}
	for i, key := range win.keys[:win.size] {
		win.nodes[i] = c.Home(rows.Key(key))
	}
}
