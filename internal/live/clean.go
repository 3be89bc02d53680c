package live

import "context"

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
		if alive[table] = !free; free {
			err = server.drop(ctx, table)
			count++
		}
		if err != nil {
			return count, server.blame(err)
		}
	}
	return count, server.blame(err)
}
