package sim

// This file says beforehand what a run's start takes.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/cachedrill/cachedrill/internal/machine"
	"github.com/cachedrill/cachedrill/sim/warm"
	"github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
)

// ErrTooLarge is the error of a run that would need too much memory or time.
var ErrTooLarge = errors.New("too large to simulate")

// Cost is about what one run's warm start takes. For another start all but Later is zero.
type Cost struct {
	Drawn     float64       // requests in the history, and rows that the strategy loads as it starts
	Stored    float64       // entries that the history leaves in the cache
	Simulated time.Duration // of full traffic after it, the warm-up included
	Requests  float64       // in that time
	Extra     float64       // what those of them that read pages cost on top, in plain requests
	Reason    string        // for that length, or empty; it completes "because of"
	Entries   float64       // in all stores at 0s
	Memory    units.Bytes
	Later     units.Bytes // the most memory that the run may come to take on top
}

// What a warm start costs, as measured in docs/performance.md.
const (
	requestsPerSecond = 3e6 // of one core
	drawnWork         = 3   // a request of the history misses, and costs as much as this many
	storedWork        = 0.5 // likewise for drawing and storing one of its entries
	secondWork        = 10  // and for a second in which nothing happens

	bytesPerEntry   = 190
	bytesPerRequest = 24   // of the history
	bytesPerLocal   = 260  // more, for an entry in an instance's memory
	bytesPerWrite   = 480  // of the history: its row is tracked from then on
	bytesPerLink    = 12   // for each row of each page
	bytesPerTask    = 2000 // a request in flight, with its query
	bytesPerRetry   = 400  // a client that is backing off
	bytesAnyway     = 40 << 20
)

// mostRequests is how many a warm start may simulate, unless the scenario's warmup asks for them.
const mostRequests = 2e9

func (c Config) mostPast() float64 { return cmp.Or(c.MostPast, mostRequests) }

// Work returns the warm start's cost as a number of plain requests.
func (c Cost) Work() float64 {
	return drawnWork*c.Drawn + storedWork*c.Stored + c.Requests + c.Extra + secondWork*c.Simulated.Seconds()
}

// Time returns about how long the warm start keeps one core busy.
func (c Cost) Time() time.Duration {
	return time.Duration(c.Work() / requestsPerSecond * float64(time.Second))
}

// Estimate returns the cost of a run's warm start, in a few milliseconds. Its error wraps ErrTooLarge
// if Run would refuse it.
func Estimate(ctx context.Context, config Config) (Cost, error) {
	if config.System.Cache.Start != "warm" {
		return Cost{Later: laterMemory(config)}, nil
	}
	plan, err := guard(ctx, config, planStart)
	if err != nil {
		return Cost{}, err
	}
	cost := costOf(plan)
	cost.Later = laterMemory(config)
	return cost, checkSize(plan, config)
}

// laterMemory supposes the worst: that each key which is read gets an entry, and that every request fails slowly.
func laterMemory(config Config) units.Bytes {
	var rate, keys, clients float64
	for _, s := range config.Streams {
		keys, clients = keys+s.Requests(-config.Warmup, config.Duration)*float64(max(s.Batch, 1)), clients+float64(s.Clients)
		if s.Clients == 0 {
			rate += s.PeakRate()
		}
	}
	app := config.System.App
	inFlight := min(float64(app.MaxInFlight), clients+rate*float64(app.Retries+1)*min(app.Timeout, config.Duration).Seconds())
	var backingOff float64
	if len(config.Faults) > 0 {
		backingOff = rate * min(app.Backoff.Seconds()*(math.Exp2(float64(app.Retries))-1), config.Duration.Seconds())
	}
	var rows, room float64
	for _, data := range config.Data {
		rows, room = rows+float64(data.Keys), max(room, float64(config.System.Cache.Capacity.Bytes)/max(data.ValueSize.Mean(), 1))
	}
	entries := min(keys, rows)
	if capacity := config.System.Cache.Capacity; capacity.Limited() {
		entries = min(entries, room+float64(capacity.Entries))
	}
	if config.System.Cache.Start == "warm" {
		entries = 0 // they are there at 0s
	}
	return units.Bytes(bytesPerEntry*entries + bytesPerTask*inFlight + bytesPerRetry*backingOff)
}

func costOf(plan *warm.Plan) Cost {
	h := plan.History
	return Cost{
		Drawn: h.Requests + plan.Loaded, Stored: h.Entries, Simulated: plan.Simulated, Requests: plan.Requests(), Extra: plan.Extra * plan.Simulated.Seconds(), Reason: plan.Reason, Entries: plan.Entries,
		Memory: units.Bytes(bytesAnyway + bytesPerLink*plan.Links() + bytesPerEntry*plan.Entries + bytesPerLocal*plan.Local + bytesPerRequest*h.Requests + bytesPerWrite*plan.Written()),
	}
}

func checkSize(plan *warm.Plan, config Config) error {
	if plan.Entries > strategies.MaxHeldRows {
		return fmt.Errorf("%w: a warm cache would hold %.0f million entries, and the limit is 50 million; "+
			"give cache.capacity, a shorter ttl or start: cold", ErrTooLarge, plan.Entries/1e6)
	}
	if needed, have := costOf(plan).Memory, machine.Memory(); needed > have {
		return fmt.Errorf("%w: a warm cache of %.1f million entries needs about %.1f GiB of memory, and this process may use %.1f GiB; "+
			"give cache.capacity or a shorter ttl, or scale the keys and the rate down together", ErrTooLarge, plan.Entries/1e6, float64(needed)/(1<<30), float64(have)/(1<<30))
	}
	if most := config.mostPast(); plan.Simulated > config.Warmup && plan.Requests() > most {
		return fmt.Errorf("%w: because of %s, its steady state takes %s of traffic to reach, which is %.0f million requests, and the limit is %.0f million; "+
			"give a shorter ttl, scale the keys and the rate down together, write at: 0s on a fault, attack or drift that begins with the run, or give warmup: %[3]s and wait",
			ErrTooLarge, plan.Reason, units.FormatDuration(plan.Simulated), plan.Requests()/1e6, most/1e6)
	}
	return nil
}
