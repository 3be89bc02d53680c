package scenario_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/cachedrill/cachedrill/internal/scenario"
)

func TestSettingsThatAServerLacksAreRefused(t *testing.T) {
	for cache, want := range map[string]string{
		"server: memcached, replicas: 1":                            "has no replicas",
		"server: memcached, persistence: {log: 1s}":                 "keeps nothing",
		"server: memcached, capacity: 1GiB, eviction: lfu":          "segmented LRU",
		"server: memcached, nodes: 3, sharding: slots":              "Redis Cluster's",
		"server: memcached, nodes: 3, full_coverage: false":         "needs a Redis Cluster",
		"server: memcached, overhead: redis":                        "has its own",
		"server: memcached, capacity: 10k":                          "amount of memory",
		"server: memcached, capacity: 4MiB, nodes: 3":               "at least 2MiB",
		"capacity: 1GiB, slab_automove: false":                      "needs cache.server",
		"full_coverage: false":                                      "more than one",
		"nodes: 3, when_down: rehash, node_timeout: 1s":             "needs a Redis Cluster",
		"nodes: 3, replicas: 1, node_timeout: 5s, failover: 2500ms": "cannot be shorter",
		"pooled: false, pool: 4":                                    "needs cache.pooled",
	} {
		_, err := scenario.Parse("test.yaml", []byte("workload: {rate: 1/s}\nstrategies: [cache-aside]\ncache: {"+cache+"}"))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", cache, err, want)
		}
	}
}

func TestEachStrategyHasItsOwnServersDefaultsAlsoWhenPrinted(t *testing.T) {
	const shared = "workload: {rate: 1/s}\ncache: {nodes: 3, capacity: 1GiB, eviction: allkeys-lru, replicas: 1, node_timeout: 5s"
	for _, source := range []string{
		shared + "}\nstrategies: [cache-aside, {name: m, pattern: cache-aside, cache: {server: memcached}}]",
		shared + ", server: memcached}\nstrategies: [{name: r, pattern: cache-aside, cache: {server: redis}}, cache-aside]",
	} {
		s, err := scenario.Parse("test.yaml", []byte(source))
		if err != nil {
			t.Fatal(err)
		}
		redis, memcached := s.Strategies[0].System.Cache, s.Strategies[1].System.Cache
		if redis.Threads != 1 || redis.Sharding != "slots" || !redis.Overhead.Redis || redis.Replicas != 1 || redis.Failover != redis.NodeTimeout ||
			memcached.Threads != 4 || memcached.Sharding != "ring" || memcached.Overhead.Fixed != 75 || memcached.Replicas != 0 {
			t.Errorf("Redis has %+v, and Memcached %+v", redis, memcached)
		}
		printed, _ := s.YAML()
		again, err := scenario.Parse("test.yaml", printed)
		if err != nil {
			t.Fatalf("%v in\n%s", err, printed)
		}
		memcached.Failover = again.Strategies[1].System.Cache.Failover // it has no effect there
		if !reflect.DeepEqual(again.Strategies[0].System.Cache, redis) || !reflect.DeepEqual(again.Strategies[1].System.Cache, memcached) {
			t.Errorf("the caches changed in\n%s", printed)
		}
	}
}
