package replay

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/workload/trace"
)

// source calls visit with each batch of a trace.
type source func(visit func([]trace.Request) error) error

type player interface{ Play([]trace.Request) }

// intake counts a trace's reads, and passes on the requests of the sampled keys.
func (j *job) intake(visit func([]trace.Request) error) error {
	return j.reader.Each(func(requests []trace.Request) error {
		j.all = tally{j.reader.Counts[trace.Read], j.reader.ReadBytes}
		if j.Sample == 1 {
			j.sampled = j.all
		} else {
			requests = j.keepSample(requests)
		}
		if err := j.ctx.Err(); err != nil {
			return err
		}
		return visit(requests)
	})
}

func (j *job) keepSample(requests []trace.Request) []trace.Request {
	bound := uint64(float64(j.Sample) * (1 << 53))
	kept := requests[:0]
	for _, r := range requests {
		if random.Mix(r.Key^0x5bd1e995)>>11 >= bound {
			continue
		}
		kept = append(kept, r)
		if r.Op == trace.Read {
			j.sampled.reads++
			j.sampled.bytes += int64(r.Size)
		}
	}
	return kept
}

// roundSize is how many requests a cache plays in a row, so that its tables stay in the processor's cache.
const roundSize = 1 << 18

// feed gives every player the whole trace. They play one round while the next is read.
func feed(ctx context.Context, from source, players []player, jobs int) error {
	if len(players) == 1 {
		return from(func(requests []trace.Request) error {
			players[0].Play(requests)
			return ctx.Err()
		})
	}
	jobs = min(cmp.Or(jobs, runtime.GOMAXPROCS(0)), len(players))
	var playing sync.WaitGroup
	defer playing.Wait()
	var round, spare []trace.Request
	start := func() {
		playing.Wait()
		requests, taken := round, new(atomic.Int64)
		round, spare = spare[:0], round
		for range jobs {
			playing.Go(func() {
				for i := taken.Add(1); i <= int64(len(players)) && ctx.Err() == nil; i = taken.Add(1) {
					players[i-1].Play(requests)
				}
			})
		}
	}
	err := from(func(requests []trace.Request) error {
		if round = append(round, requests...); len(round) >= roundSize {
			start()
		}
		return ctx.Err()
	})
	if err == nil {
		start()
		playing.Wait()
	}
	return cmp.Or(err, ctx.Err())
}
