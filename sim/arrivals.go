package sim

// Arrivals are taken a window at a time. Nothing that decides a lookup's way changes within a
// window, so its lookups are sent at once, and the memory that they will need is loaded together.

import (
	"time"

	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/events"
	"github.com/cachedrill/cachedrill/workload"
)

// arrivalBatch is how many arrivals are made at a time, and windowSize how many a window has at most.
const (
	arrivalBatch = 1024
	windowSize   = 256 // so that a byte indexes it
)

// window is some successive arrivals. Its lists hold indexes into them.
type window struct {
	arrivals                []workload.Arrival
	size                    int
	first                   events.Order // of its first arrival
	lookups, others         [windowSize]uint8
	lookupCount, otherCount int

	keys        [windowSize]uint64
	nodes       [windowSize]*node // that own the keys
	likelySlots [windowSize]uint32
}

// play runs until the last arrival before an instant is under way.
func (w *world) play(end time.Duration) {
	buffer := make([]workload.Arrival, arrivalBatch)
	for count := w.generator.FillBefore(buffer, end); count > 0; count = w.generator.FillBefore(buffer, end) {
		w.playArrivals(buffer[:count])
	}
}

// playUntil runs all that comes before an instant.
func (w *world) playUntil(end time.Duration) {
	w.play(end)
	w.runUntil(max(w.now, end-1))
}

func (w *world) playArrivals(arrivals []workload.Arrival) {
	w.checkIn()
	win := &w.window
	for len(arrivals) > 0 {
		w.runUntil(arrivals[0].At)
		end, lookupKinds := min(w.callbackTimes.First(), w.now+w.calendar.Reach()/2), uint64(0)
		if w.aheadUntil = -never; w.mayRunAhead() {
			w.aheadUntil = min(arrivals[len(arrivals)-1].At, w.now+w.System.App.Timeout)
			end, lookupKinds = min(end, w.aheadUntil), w.plainKinds
		}
		taken := win.open(arrivals, end, lookupKinds)
		win.first, w.arrived = firstArrived+w.arrived, w.arrived+2*events.Order(taken)
		if win.locate(&w.cache); !w.reference {
			w.prefetch(win)
		}
		w.sendLookups(win)
		for _, i := range win.others[:win.otherCount] {
			w.runUntil(arrivals[i].At)
			w.arriveAs(arrivals[i:], win.first+2*events.Order(i), w.randOf(&arrivals[i]))
		}
		arrivals = arrivals[taken:]
	}
	win.arrivals = nil // or it would keep a warm start's whole history in memory
}

// mayRunAhead reports whether short cuts may be taken for the present batch of arrivals. They count a request
// as in flight too early, or not for long enough, so the count must be far from app.max_in_flight.
func (w *world) mayRunAhead() bool {
	clients := int64(w.tasks.live()+w.cache.lookups.Len()+arrivalBatch) + w.loopingClients
	return !w.exactLegs && 2*clients*int64(w.System.App.Retries+2) < int64(w.System.App.MaxInFlight)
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

func (win *window) locate(c *cluster) {
	if c.only != nil {
		for i := 0; i < windowSize && win.nodes[i] == nil; i++ {
			win.nodes[i] = c.only // once and for all
		}
		return
	}
	for i, key := range win.keys[:win.size] {
		win.nodes[i] = c.groups[c.shards.Owner(rows.Key(key))].primary
	}
}
