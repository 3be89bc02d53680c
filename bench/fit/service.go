package main

// This file is the service that fit is tried on. It shares no code with the simulator, and fit sees only its Redis.

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

// table is the rows behind one key prefix. Its functions take a row's rank, from 1.
type table struct {
	prefix        string
	rows          int
	reads, writes float64 // per second
	read, written func(rank float64) float64
	size          func(rank float64, draw *rand.Rand) float64
	ttl           time.Duration
	updates       bool // a write stores the new value, and does not delete the old
}

type service struct {
	name      string
	policy    string
	maxmemory int64 // where it is to evict
	tables    []table
}

func zipf(exponent float64) func(float64) float64 {
	return func(rank float64) float64 { return math.Pow(rank, -exponent) }
}

// step has one value up to a rank, and another beyond it.
func step(last, upTo, beyond float64) func(float64) float64 {
	return func(rank float64) float64 {
		if rank <= last {
			return upTo
		}
		return beyond
	}
}

func around(median func(float64) float64, sigma float64) func(float64, *rand.Rand) float64 {
	return func(rank float64, draw *rand.Rand) float64 { return median(rank) * math.Exp(sigma*draw.NormFloat64()) }
}

func always(value float64) func(float64) float64 { return step(0, 0, value) }

var services = []service{
	{"shop", "allkeys-lru", 40 << 20, []table{
		{"product:", 200_000, 1800, 50, zipf(0.9), zipf(0.9), around(always(1300), 0.5), 90 * time.Second, false},
		{"user:", 60_000, 900, 70, zipf(0.6), always(1), around(always(300), 0), 60 * time.Second, false},
		{"price:eu:", 20_000, 500, 10, zipf(1.1), zipf(1.1), around(step(500, 6000, 400), 0.2), 30 * time.Second, false},
	}},
	// None of its prefixes follows Zipf's law, and each one's writes have a law of their own.
	{"feed", "allkeys-lru", 24 << 20, []table{
		{"post:", 300_000, 2000, 30, func(rank float64) float64 { return math.Pow(rank+200, -1.15) }, zipf(0.5), around(always(900), 0.8), 80 * time.Second, false},
		{"session:", 40_000, 1000, 60, step(2000, 60, 1), step(2000, 10, 1), around(always(500), 0.1), 45 * time.Second, true},
	}},
}

// traffic is a table's state while the service runs.
type traffic struct {
	table
	readUpTo, writtenUpTo []float64
	sizes, versions       []int
}

func newTraffic(t table) *traffic {
	all, draw := &traffic{table: t, versions: make([]int, t.rows)}, rand.New(rand.NewPCG(1, uint64(t.rows)))
	var read, written float64
	for rank := 1.0; rank <= float64(t.rows); rank++ {
		read, written = read+t.read(rank), written+t.written(rank)
		all.readUpTo, all.writtenUpTo = append(all.readUpTo, read), append(all.writtenUpTo, written)
		all.sizes = append(all.sizes, min(int(t.size(rank, draw)), len(padding)))
	}
	return all
}

var padding = strings.Repeat("x", 1<<16)

func pick(upTo []float64) int {
	row, _ := slices.BinarySearch(upTo, rand.Float64()*upTo[len(upTo)-1])
	return row
}

func (t *traffic) key(row int) string { return t.prefix + strconv.Itoa(row*7919%1_000_003) }

func (t *traffic) store(ctx context.Context, to redis.Pipeliner, row int) {
	version := strconv.Itoa(t.versions[row])
	to.Set(ctx, t.key(row), version+padding[len(version):t.sizes[row]], t.ttl)
}

// arrivals draws how many events of a Poisson process fall in a span with this mean.
func arrivals(mean float64) (count int) {
	for at := rand.ExpFloat64(); at < mean; at += rand.ExpFloat64() {
		count++
	}
	return count
}

// serve sends the service's commands until the context ends. A miss is filled a tick later, as after a query.
func (s service) serve(ctx context.Context, client *redis.Client, load float64) error {
	type read struct {
		*traffic
		row    int
		answer *redis.StringCmd
	}
	var tables []*traffic
	for _, t := range s.tables {
		tables = append(tables, newTraffic(t))
	}
	var reads []read
	last := time.Now()
	for range time.Tick(4 * time.Millisecond) {
		batch, now := client.Pipeline(), time.Now()
		for _, r := range reads {
			if r.answer.Err() != nil {
				r.store(ctx, batch, r.row)
			}
		}
		span := load * now.Sub(last).Seconds()
		reads, last = reads[:0], now
		for _, t := range tables {
			for range arrivals(span * t.writes) {
				row := pick(t.writtenUpTo)
				if t.versions[row]++; t.updates {
					t.store(ctx, batch, row)
				} else {
					batch.Del(ctx, t.key(row))
				}
			}
			for range arrivals(span * t.reads) {
				row := pick(t.readUpTo)
				reads = append(reads, read{t, row, batch.Get(ctx, t.key(row))})
			}
		}
		if _, err := batch.Exec(ctx); ctx.Err() != nil {
			break
		} else if err != nil && !errors.Is(err, redis.Nil) {
			return err
		}
	}
	return nil
}
