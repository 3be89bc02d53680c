package live

// This file looks at a Redis in production, by commands that change nothing and fetch no value.

import (
	"context"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachedrill/cachedrill/internal/production"
)

const (
	sampledKeys = 10_000
	// sampleBatch keeps each pipeline from holding the server up for much over a millisecond.
	sampleBatch = 250
)

// Inspect takes two snapshots of the Redis, so long apart, and then a sample of its keys.
func (s Stores) Inspect(ctx context.Context, span time.Duration) (files production.Files, err error) {
	server, err := dialRedis(ctx, s.redis, "")
	if err != nil {
		return files, err
	}
	defer server.close()
	for _, pause := range []time.Duration{0, span} {
		select {
		case <-ctx.Done():
			return files, ctx.Err()
		case <-time.After(pause):
		}
		snapshot, err := server.snapshot(ctx)
		if err == nil {
			err = files.AddSnapshots(snapshot)
		}
		if err != nil {
			return files, server.wrapError(err)
		}
	}
	// It comes last, because PTTL counts as a hit.
	files.Sample, err = server.sample(ctx)
	return files, server.wrapError(err)
}

func (r *redisServer) snapshot(ctx context.Context) (production.Snapshot, error) {
	nodes, err := r.primaries(ctx)
	if err != nil {
		return production.Snapshot{}, err
	}
	var all []production.Snapshot
	for _, node := range nodes {
		info, err := node.Info(ctx, "all").Result()
		if err != nil {
			return production.Snapshot{}, err
		}
		own, err := production.ReadSnapshots(r.String(), info)
		if err != nil {
			return production.Snapshot{}, err
		}
		all = append(all, own...)
	}
	return production.Sum(all)
}

// sample takes the first keys of a SCAN, which come in the order of their hashes.
func (r *redisServer) sample(ctx context.Context) (sample []production.Key, err error) {
	nodes, err := r.primaries(ctx)
	for i, node := range nodes {
		for cursor, first := uint64(0), true; (first || cursor != 0) && len(sample) < (i+1)*sampledKeys/len(nodes); first = false {
			var names []string
			if names, cursor, err = node.Scan(ctx, cursor, "", sampleBatch).Result(); err == nil {
				sample, err = describeKeys(ctx, node, names, sample)
			}
			if err != nil {
				return nil, fmt.Errorf("sampling its keys needs SCAN, PTTL, MEMORY USAGE and OBJECT IDLETIME; without them, give fit the output of INFO: %w", err)
			}
		}
	}
	return sample, err
}

// describeKeys appends the keys that are still there. None of these commands counts as a use of its key.
func describeKeys(ctx context.Context, node *redis.Client, names []string, to []production.Key) ([]production.Key, error) {
	type answers struct {
		left, idle *redis.DurationCmd
		bytes      *redis.IntCmd
	}
	pipeline, asked := node.Pipeline(), make([]answers, len(names))
	for i, name := range names {
		asked[i] = answers{idle: pipeline.ObjectIdleTime(ctx, name), left: pipeline.PTTL(ctx, name), bytes: pipeline.MemoryUsage(ctx, name)}
	}
	_, _ = pipeline.Exec(ctx) // each command has its error
	for i, a := range asked {
		for _, err := range []error{a.left.Err(), a.bytes.Err()} {
			if ignoreNil(err) != nil {
				return nil, err
			}
		}
		key := production.Key{Name: names[i], Bytes: float64(a.bytes.Val()), Left: a.left.Val().Seconds(), Idle: a.idle.Val().Seconds()}
		if a.left.Val() < 0 {
			key.Left = -1
		}
		if a.idle.Err() != nil { // as under LFU
			key.Idle = -1
		}
		if a.bytes.Err() == nil {
			to = append(to, key)
		}
	}
	return to, nil
}
