package db

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/cachedrill/cachedrill/faults"
	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/engine"
	"github.com/cachedrill/cachedrill/workload"
)

// timedQuery is a read that needs so much work, and its own client.
type timedQuery struct {
	engine                        *engine.Engine
	sent, work, promised, endedAt time.Duration
}

func (q *timedQuery) Expect(until time.Duration)                   { q.promised = until }
func (*timedQuery) Saw(*Server, rows.Key, rows.Value)              {}
func (q *timedQuery) Answered(*Server, *calls.Answer, []rows.Item) { q.endedAt = q.engine.Now }
func (*timedQuery) Resume()                                        {}

type timedBackend struct{ simulated }

func (b timedBackend) Read(id uint32) { b.Work(id, b.Query(id).client.(*timedQuery).work) }

// endsBySteps goes from one arrival or end to the next, and takes the work done off every running query.
func endsBySteps(queries []*timedQuery, knee, contention float64) []float64 {
	ends, left := make([]float64, len(queries)), map[int]float64{}
	for now, next := 0.0, 0; next < len(queries) || len(left) > 0; {
		speed, step := 1.0, math.Inf(1)
		if over := float64(len(left)) / knee; over > 1 {
			speed = math.Pow(1-contention, math.Log2(over)) / over
		}
		for _, work := range left {
			step = min(step, work/speed)
		}
		arrives := next < len(queries) && float64(queries[next].sent)-now <= step
		if arrives {
			step = float64(queries[next].sent) - now
		}
		now += step
		for i := range left {
			if left[i] -= step * speed; left[i] < 1e-3 {
				ends[i] = now
				delete(left, i)
			}
		}
		if arrives {
			left[next] = float64(queries[next].work)
			next++
		}
	}
	return ends
}

func TestOneClockOfWorkEndsQueriesWhenCountingEachWould(t *testing.T) {
	for seed := range uint64(30) {
		r := rand.New(rand.NewPCG(seed, 0))
		e, config := engine.New(t.Context(), seed), scenario.DB{Connections: 200, Knee: 0.5 + 8*r.Float64(), Contention: 0.1}
		e.Start(0, time.Millisecond)
		d := New(e, nil, config, NewRows(workload.NewPopulation(nil, nil, seed), []uint64{1}))
		region := d.AddRegion(scenario.Region{System: scenario.System{DB: config}}, &faults.Conditions{})
		d.Backend = timedBackend{simulated{d}}
		queries, load := make([]*timedQuery, config.Connections), 0.5+r.Float64()
		for i := range queries {
			e.RunUntil(e.Now + time.Duration(r.ExpFloat64()*1e6/load/config.Knee))
			queries[i] = &timedQuery{engine: e, sent: e.Now, work: 1 + time.Duration(r.ExpFloat64()*1e6)}
			region.Ask(queries[i], d.Primary(), &calls.Call{Kind: calls.KindRead}, e.NextOrder(), random.Source{}, 0)
		}
		e.RunWhile(d.Busy)
		for i, want := range endsBySteps(queries, config.Knee, 0.1) {
			if q := queries[i]; math.Abs(float64(q.endedAt)-want) > 2000 || q.endedAt > q.promised {
				t.Fatalf("seed %d: query %d ended at %v, want %v and no later than the promised %v", seed, i, q.endedAt, time.Duration(want), q.promised)
			}
		}
	}
}
