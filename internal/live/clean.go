package live

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/redis/go-redis/v9"
)

// Removed is what Clean did.
type Removed struct {
	Keys   int `json:"keys"`
	Tables int `json:"tables"`
	Spared int `json:"spared"` // runs that are still under way
}

// Clean removes what killed runs left on the servers.
func (s Stores) Clean(ctx context.Context) (removed Removed, err error) {
	alive := map[string]bool{} // by the run's name
	if s.redis != nil {
		removed.Keys, err = s.cleanCache(ctx, alive)
	}
	if s.db != nil && err == nil {
		removed.Tables, err = s.cleanDB(ctx, alive)
	}
	for _, spared := range alive {
		if spared {
			removed.Spared++
		}
	}
	return removed, err
}

func (s Stores) cleanCache(ctx context.Context, alive map[string]bool) (int, error) {
	server, err := dialRedis(ctx, s.redis, "cachedrill_clean")
	if err != nil {
		return 0, err
	}
	defer server.close()
	count, err := server.remove(ctx, "*", func(run string) (_ bool, err error) {
		if _, known := alive[runName(run)]; !known {
			alive[runName(run)], err = server.alive(ctx, run)
		}
		return alive[runName(run)], err
	})
	return count, server.blame(err)
}

func (s Stores) cleanDB(ctx context.Context, alive map[string]bool) (count int, err error) {
	server, err := dialDB(ctx, s.db)
	if err != nil {
		return 0, err
	}
	defer server.close()
	tables, err := server.leftovers(ctx)
	for _, table := range tables {
		free, err := server.claim(ctx, table)
		alive[table] = !free
		if free {
			err = server.drop(ctx, table)
			count++
		}
		if err != nil {
			return count, server.blame(err)
		}
	}
	return count, server.blame(err)
}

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
			removed, err := unlink(ctx, node, keys, spare)
			count += removed
			if err != nil {
				return count, err
			}
		}
	}
	return count, err
}

// unlink deletes those of a node's keys that belong to a run which is not spared.
func unlink(ctx context.Context, node *redis.Client, keys []string, spare func(run string) (bool, error)) (int, error) {
	deletes := node.Pipeline()
	for _, key := range keys {
		match := ownKey.FindStringSubmatch(key)
		if match == nil {
			continue
		}
		spared, err := spare(match[1])
		if err != nil {
			return 0, err
		}
		if !spared {
			deletes.Unlink(ctx, key)
		}
	}
	done, err := deletes.Exec(ctx)
	return len(done), err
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

var ownTable = regexp.MustCompile(`^cachedrill_[0-9a-f]{12}$`)

// leftovers returns the tables of runs, alive or not.
func (s *sqlServer) leftovers(ctx context.Context) (names []string, err error) {
	listed, err := s.pool.QueryContext(ctx, s.tables)
	if err != nil {
		return nil, err
	}
	defer listed.Close()
	for listed.Next() {
		var name string
		if err := listed.Scan(&name); err != nil {
			return nil, err
		}
		if ownTable.MatchString(name) {
			names = append(names, name)
		}
	}
	return names, listed.Err()
}
