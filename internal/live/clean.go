package live

// This file removes what runs stored. A name proves nothing, since a user's table or key may look
// like ours. So a run marks all that it makes, and only what has the mark is removed.

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"
)

// Removed is what Clean did.
type Removed struct {
	Keys   int `json:"keys"`
	Tables int `json:"tables"`
	Spared int `json:"spared"` // runs that are still under way

	Names    []Leftover `json:"removed"`
	Unmarked []Leftover `json:"unmarked"` // named like a run's data but without its mark, so left alone
}

// Leftover is a table, or the keys that start with a prefix.
type Leftover struct {
	Table  string `json:"table,omitempty"`
	Prefix string `json:"prefix,omitempty"`
	Keys   int    `json:"keys,omitempty"`
}

// Clean removes what killed runs left on the servers. After an error it still says what it removed.
func (s Stores) Clean(ctx context.Context) (Removed, error) {
	removed := Removed{Names: []Leftover{}, Unmarked: []Leftover{}}
	alive := map[string]bool{} // by the run's name
	var err error
	if s.redis != nil {
		err = s.cleanCache(ctx, alive, &removed)
	}
	if s.db != nil && err == nil {
		err = s.cleanDB(ctx, alive, &removed)
	}
	for _, spared := range alive {
		if spared {
			removed.Spared++
		}
	}
	return removed, err
}

func (s Stores) cleanCache(ctx context.Context, alive map[string]bool, removed *Removed) error {
	server, err := dialRedis(ctx, s.redis, "cachedrill_clean")
	if err != nil {
		return err
	}
	defer server.close()
	counts, err := server.remove(ctx, "*", func(run string) (bool, error) {
		if _, known := alive[runName(run)]; !known {
			connected, err := server.alive(ctx, run)
			if err != nil {
				return true, err
			}
			alive[runName(run)] = connected
		}
		return alive[runName(run)], nil
	})
	for _, run := range slices.Sorted(maps.Keys(counts.removed)) {
		removed.Keys += counts.removed[run]
		removed.Names = append(removed.Names, Leftover{Prefix: keyPrefix(run), Keys: counts.removed[run]})
	}
	for _, run := range slices.Sorted(maps.Keys(counts.unmarked)) {
		removed.Unmarked = append(removed.Unmarked, Leftover{Prefix: keyPrefix(run), Keys: counts.unmarked[run]})
	}
	return server.wrapError(err)
}

func (s Stores) cleanDB(ctx context.Context, alive map[string]bool, removed *Removed) error {
	server, err := dialDB(ctx, s.db)
	if err != nil {
		return err
	}
	defer server.close()
	marked, unmarked, err := server.runTables(ctx)
	if err != nil {
		return server.wrapError(err)
	}
	for _, table := range unmarked {
		removed.Unmarked = append(removed.Unmarked, Leftover{Table: table})
	}
	for _, table := range marked {
		free, err := server.claim(ctx, table)
		if err != nil {
			return server.wrapError(err)
		}
		if alive[table] = !free; !free {
			continue
		}
		if err := server.drop(ctx, table); err != nil {
			return server.wrapError(err)
		}
		removed.Tables++
		removed.Names = append(removed.Names, Leftover{Table: table})
	}
	return nil
}

var runKey = regexp.MustCompile(`^cachedrill:([0-9a-f]{12}):[0-9a-f]+:[0-9a-f]+$`)

// keyCounts counts keys by the run that their names give.
type keyCounts struct{ removed, unmarked map[string]int }

// remove deletes the marked keys of the runs that match a pattern and are not spared.
func (r *redisServer) remove(ctx context.Context, runs string, spare func(run string) (bool, error)) (keyCounts, error) {
	counts := keyCounts{map[string]int{}, map[string]int{}}
	nodes, err := r.primaries(ctx)
	for _, node := range nodes {
		for cursor, first := uint64(0), true; first || cursor != 0; first = false {
			var keys []string
			if keys, cursor, err = node.Scan(ctx, cursor, keyPrefix(runs)+"*", 1000).Result(); err != nil {
				return counts, err
			}
			if err := counts.unlink(ctx, node, keys, spare); err != nil {
				return counts, err
			}
		}
	}
	return counts, err
}

// unlinkMarked deletes a key if its value has the mark. It returns 1 if it did, 0 if the key is gone,
// and -1 if the key is somebody else's. As a script it cannot delete a value that it has not checked.
var unlinkMarked = fmt.Sprintf(`local kind = redis.call('TYPE', KEYS[1]).ok
if kind == 'none' then return 0 end
if kind ~= 'string' or redis.call('GETRANGE', KEYS[1], %d, %d) ~= %q then return -1 end
return redis.call('UNLINK', KEYS[1])`, atMark, headerBytes-1, entryMark)

// unlink deletes those of a node's keys that belong to a run which is not spared.
func (c keyCounts) unlink(ctx context.Context, node *redis.Client, keys []string, spare func(run string) (bool, error)) error {
	deletes, runOf := node.Pipeline(), map[*redis.Cmd]string{}
	for _, key := range keys {
		match := runKey.FindStringSubmatch(key)
		if match == nil {
			continue
		}
		spared, err := spare(match[1])
		if err != nil {
			return err
		}
		if !spared {
			runOf[deletes.Eval(ctx, unlinkMarked, []string{key})] = match[1]
		}
	}
	_, err := deletes.Exec(ctx)
	for answer, run := range runOf {
		switch answer.Val() {
		case int64(1):
			c.removed[run]++
		case int64(-1):
			c.unmarked[run]++
		}
	}
	return err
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

var runTable = regexp.MustCompile(`^cachedrill_[0-9a-f]{12}$`)

// tableMark is the comment on a run's table. It holds the table's name, so a copy that a user made does not count as marked.
func tableMark(table string) string {
	return "cachedrill live made " + table + ", and cachedrill live --clean may drop it"
}

// runTables returns the tables that are named like a run's, alive or not.
func (s *sqlServer) runTables(ctx context.Context) (marked, unmarked []string, err error) {
	listed, err := s.pool.QueryContext(ctx, s.tables)
	if err != nil {
		return nil, nil, err
	}
	defer listed.Close()
	for listed.Next() {
		var name, comment string
		switch err := listed.Scan(&name, &comment); {
		case err != nil:
			return nil, nil, err
		case !runTable.MatchString(name):
		case comment == tableMark(name):
			marked = append(marked, name)
		default:
			unmarked = append(unmarked, name)
		}
	}
	return marked, unmarked, listed.Err()
}
