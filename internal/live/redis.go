package live

// This file reaches a Redis, and looks after what else it holds.

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"github.com/cachedrill/cachedrill/units"
)

// patience is how long a server may be silent before it counts as dead.
const patience = 10 * time.Second

// redisServer is a Redis or a cluster of them.
type redisServer struct {
	*address
	client   redis.UniversalClient
	embedded *miniredis.Miniredis
}

var quietRedis = sync.OnceFunc(logging.Disable)

func redisOptions(a *address) (*redis.Options, error) {
	u := *a.url
	u.Scheme = strings.Replace(u.Scheme, "valkey", "redis", 1)
	options, err := redis.ParseURL(u.String())
	return options, a.blame(err)
}

// dialRedis connects under a name, by which Clean tells that a run is alive. With no address it starts a miniredis.
func dialRedis(ctx context.Context, a *address, name string) (r *redisServer, err error) {
	quietRedis()
	r, options := &redisServer{address: a}, &redis.Options{}
	if a == nil {
		if r.embedded, err = miniredis.Run(); err != nil {
			return nil, fmt.Errorf("starting the embedded Redis: %w", err)
		}
		r.address, options.Addr = &address{product: "the embedded Redis"}, r.embedded.Addr()
	} else if options, err = redisOptions(a); err != nil {
		return nil, err
	}
	// A retry would hide a failure, and could repeat an addition.
	options.MaxRetries, options.DialerRetries, options.ContextTimeoutEnabled = -1, 1, true
	options.DialTimeout, options.ReadTimeout, options.WriteTimeout, options.ConnMaxIdleTime = patience, patience, patience, -1
	options.ClientName, options.Protocol, options.DisableIdentity, options.PoolSize = name, 2, true, mostClients
	r.client = redis.NewClient(options)
	if err = r.client.Ping(ctx).Err(); err == nil && a != nil {
		err = r.joinCluster(ctx, options)
	}
	if err != nil {
		r.close()
		return nil, r.blame(fmt.Errorf("cannot connect: %w", err))
	}
	return r, nil
}

func (r *redisServer) joinCluster(ctx context.Context, o *redis.Options) error {
	info, err := r.client.Info(ctx, "cluster").Result()
	if err != nil {
		return fmt.Errorf("INFO is needed to keep the server's other data safe: %w", err)
	}
	if figure(info, "cluster_enabled") == 0 {
		return nil
	}
	_ = r.client.Close()
	r.client = redis.NewClusterClient(&redis.ClusterOptions{
		Addrs: []string{o.Addr}, Username: o.Username, Password: o.Password, TLSConfig: o.TLSConfig,
		MaxRetries: -1, MaxRedirects: -1, DialerRetries: 1, ContextTimeoutEnabled: true, DialTimeout: patience, ReadTimeout: patience, WriteTimeout: patience,
		ConnMaxIdleTime: -1, ClientName: o.ClientName, Protocol: 2, DisableIdentity: true, PoolSize: mostClients,
	})
	return r.client.Ping(ctx).Err()
}

func (r *redisServer) close() {
	if _ = r.client.Close(); r.embedded != nil {
		r.embedded.Close()
	}
}

// primaries returns a client for each node that holds keys of its own.
func (r *redisServer) primaries(ctx context.Context) (all []*redis.Client, err error) {
	cluster, ok := r.client.(*redis.ClusterClient)
	if !ok {
		return []*redis.Client{r.client.(*redis.Client)}, nil
	}
	var mutex sync.Mutex
	err = cluster.ForEachMaster(ctx, func(_ context.Context, node *redis.Client) error {
		mutex.Lock()
		defer mutex.Unlock()
		all = append(all, node)
		return nil
	})
	return all, err
}

// figure returns a number from the answer to INFO, or 0.
func figure(info, name string) float64 {
	_, rest, _ := strings.Cut(info, "\n"+name+":")
	line, _, _ := strings.Cut(rest, "\r")
	number, _ := strconv.ParseFloat(line, 64)
	return number
}

// total adds up figures of a section of INFO over the primaries.
func (r *redisServer) total(ctx context.Context, section string, names ...string) (sum float64, err error) {
	nodes, err := r.primaries(ctx)
	for _, node := range nodes {
		info, err := node.Info(ctx, section).Result()
		if err != nil {
			return 0, err
		}
		for _, name := range names {
			sum += figure(info, name)
		}
	}
	return sum, err
}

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

func mebibytes(bytes float64) units.Bytes { return (units.Bytes(bytes) + 1<<20 - 1) &^ (1<<20 - 1) }

var ownKey = regexp.MustCompile(`^cachedrill:([0-9a-f]{12}):[0-9a-f]+:[0-9a-f]+$`)

// remove deletes the keys of the runs that match a pattern and are not spared, and returns how many.
func (r *redisServer) remove(ctx context.Context, runs string, spare func(run string) (bool, error)) (count int, err error) {
	nodes, err := r.primaries(ctx)
	for _, node := range nodes {
		for cursor, first := uint64(0), true; first || cursor != 0; first = false {
			var keys []string
			if keys, cursor, err = node.Scan(ctx, cursor, "cachedrill:"+runs+":*", 1000).Result(); err != nil {
				return count, err
			}
			deletes := node.Pipeline()
			for _, key := range keys {
				if match := ownKey.FindStringSubmatch(key); match != nil {
					if spared, err := spare(match[1]); err != nil {
						return count, err
					} else if !spared {
						deletes.Unlink(ctx, key)
					}
				}
			}
			done, err := deletes.Exec(ctx)
			if count += len(done); err != nil {
				return count, err
			}
		}
	}
	return count, err
}

// alive reports whether a run is still connected.
func (r *redisServer) alive(ctx context.Context, run string) (bool, error) {
	nodes, err := r.primaries(ctx)
	for _, node := range nodes {
		clients, err := node.ClientList(ctx).Result()
		if err != nil {
			return false, fmt.Errorf("CLIENT LIST is needed to tell a run that is under way from a killed one: %w", err)
		}
		if strings.Contains(clients, " name="+runName(run)+" ") {
			return true, nil
		}
	}
	return false, err
}
