package live

// This file keeps a run from pushing other clients' keys out of a Redis.

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachedrill/cachedrill/units"
)

// shared returns the nodes that hold keys. Before a run, those are all somebody else's.
func (r *redisServer) shared(ctx context.Context) (holding []*redis.Client, of int, err error) {
	nodes, err := r.primaries(ctx)
	for _, node := range nodes {
		info, err := node.Info(ctx, "keyspace").Result()
		if err != nil {
			return nil, 0, err
		}
		if strings.Contains(info, "keys=") {
			holding = append(holding, node)
		}
	}
	return holding, len(nodes), err
}

// safeShare is how full a node may get: Redis counts its buffers against maxmemory too.
const safeShare = 0.9

// checkRoom fails unless each node can take so many more bytes without evicting or refusing anything.
func checkRoom(ctx context.Context, nodes []*redis.Client, bytes float64) error {
	for _, node := range nodes {
		info, err := node.Info(ctx, "memory").Result()
		if err != nil {
			return err
		}
		used, limit := figure(info, "used_memory"), figure(info, "maxmemory")
		if limit > 0 && used+bytes > safeShare*limit {
			return fmt.Errorf("it holds other keys, and this run could push them into eviction: it uses %v of its maxmemory of %v, and the run needs about %v more; "+
				"use an empty server, or fewer keys or smaller values", mebibytes(used), mebibytes(limit), mebibytes(bytes))
		}
	}
	return nil
}

// checkEviction fails if a server would fill up and then refuse writes. lasting is true if some entries have no TTL.
func (s Stores) checkEviction(ctx context.Context, bytes float64, lasting bool) error {
	if s.redis == nil {
		return nil
	}
	server, err := dialRedis(ctx, s.redis, "cachedrill_check")
	if err != nil {
		return err
	}
	defer server.close()
	nodes, err := server.primaries(ctx)
	for _, node := range nodes {
		info, err := node.Info(ctx).Result()
		if err != nil {
			return server.wrapError(err)
		}
		policy, limit, needed := field(info, "maxmemory_policy"), figure(info, "maxmemory"), figure(info, "used_memory")+bytes/float64(len(nodes))
		evicts := strings.HasPrefix(policy, "allkeys") || strings.HasPrefix(policy, "volatile") && !lasting
		if limit > 0 && needed > limit && !evicts && !strings.Contains(info, ":keys=") { // guardMemory checks a server that holds keys
			return server.wrapError(fmt.Errorf("the run needs about %v of its maxmemory of %v, and under the maxmemory-policy %s it would refuse writes when full; "+
				"give it the policy allkeys-lru, or set cache.capacity", mebibytes(needed), mebibytes(limit), policy))
		}
	}
	return server.wrapError(err)
}

func mebibytes(bytes float64) units.Bytes { return (units.Bytes(bytes) + 1<<20 - 1) &^ (1<<20 - 1) }

// guardMemory checks for room now, and goes on checking: the run may need more than was simulated.
func (s *session) guardMemory(server *redisServer, bytes float64) error {
	shared, nodes, err := server.shared(s.ctx)
	if err != nil || len(shared) == 0 {
		return err
	}
	if err := checkRoom(s.ctx, shared, bytes/float64(nodes)); err != nil {
		return err
	}
	s.workers.Go(func() { s.watchMemory(server, shared) })
	return nil
}

func (s *session) watchMemory(server *redisServer, shared []*redis.Client) {
	for ticks := time.Tick(100 * time.Millisecond); ; {
		select {
		case <-s.ctx.Done():
			return
		case <-ticks:
		}
		if err := checkRoom(s.ctx, shared, 1); err != nil {
			s.fail(server.wrapError(fmt.Errorf("it failed during the run: %w", err)))
		}
	}
}
