package live

// This file reaches a Redis or a cluster.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
)

// serverTimeout is how long a server may be silent before it counts as dead.
const serverTimeout = 10 * time.Second

// redisServer is a Redis or a cluster of them.
type redisServer struct {
	*address
	client   redis.UniversalClient
	embedded *miniredis.Miniredis
	info     string // its answer to INFO when it was dialled
}

var quietRedis = sync.OnceFunc(logging.Disable)

func redisOptions(a *address) (*redis.Options, error) {
	rest := maps.Clone(a.options)
	secure, err := takeTLS(rest, a.url.Scheme == "rediss" || a.url.Scheme == "valkeys", tlsVerifyFull)
	switch {
	case err != nil:
		return nil, a.wrapError(err)
	case secure.mode == tlsAllow || secure.mode == tlsPrefer:
		return nil, errors.New("a Redis port has TLS or has not, so it cannot be preferred: write rediss:// or redis://")
	case rest.Has("master_name") || rest.Has("sentinelMasterId"):
		return nil, errSentinelURL
	}
	u := a.with(rest)
	u.Scheme = strings.Replace(u.Scheme, "valkey", "redis", 1)
	options, err := redis.ParseURL(u.String())
	if err == nil {
		options.TLSConfig, err = secure.config(cmp.Or(u.Hostname(), "localhost"))
	}
	return options, a.wrapError(err)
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
	options.MaxRetries, options.DialerRetries = -1, 1
	options.ContextTimeoutEnabled = true
	options.DialTimeout, options.ReadTimeout, options.WriteTimeout = serverTimeout, serverTimeout, serverTimeout
	options.ConnMaxIdleTime = -1
	options.ClientName = name
	options.Protocol = 2
	options.DisableIdentity = true
	options.PoolSize = mostClients
	r.client = redis.NewClient(options)
	if err = r.client.Ping(ctx).Err(); err != nil {
		err = cannotConnect(err)
	} else if a != nil {
		err = r.identify(ctx, options)
	}
	if err != nil {
		r.close()
		return nil, r.wrapError(withPermissions(err))
	}
	return r, nil
}

// identify finds out what kind of server this is, and joins its cluster if it has one.
func (r *redisServer) identify(ctx context.Context, o *redis.Options) (err error) {
	if r.info, err = r.client.Info(ctx).Result(); err != nil {
		return fmt.Errorf("INFO is needed to keep the server's other data safe: %w", err)
	}
	if figure(r.info, "cluster_enabled") == 0 {
		return refuseSentinel(r.info)
	}
	_ = r.client.Close()
	r.client = redis.NewClusterClient(&redis.ClusterOptions{
		Addrs: []string{o.Addr}, Username: o.Username, Password: o.Password, TLSConfig: o.TLSConfig,
		MaxRetries: -1, MaxRedirects: -1, DialerRetries: 1, ContextTimeoutEnabled: true, DialTimeout: serverTimeout, ReadTimeout: serverTimeout, WriteTimeout: serverTimeout,
		ConnMaxIdleTime: -1, ClientName: o.ClientName, Protocol: 2, DisableIdentity: true, PoolSize: mostClients,
	})
	return r.client.Ping(ctx).Err()
}

func (r *redisServer) close() {
	_ = r.client.Close()
	if r.embedded != nil {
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
	slices.SortFunc(all, func(a, b *redis.Client) int { return cmp.Compare(a.Options().Addr, b.Options().Addr) })
	return all, err
}

// field returns a value from the answer to INFO, or nothing.
func field(info, name string) string {
	_, rest, _ := strings.Cut(info, "\n"+name+":")
	value, _, _ := strings.Cut(rest, "\r")
	return value
}

// figure returns a number from the answer to INFO, or 0.
func figure(info, name string) float64 {
	number, _ := strconv.ParseFloat(field(info, name), 64)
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
