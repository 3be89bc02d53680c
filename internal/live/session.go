package live

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/cachedrill/cachedrill/internal/live/paced"
	"github.com/cachedrill/cachedrill/units"
)

// session is what one run has in the stores: its keys, its table and its tiers. It implements paced.Backend.
type session struct {
	*clock
	*cache
	*table
	stores  Stores
	run     string
	tiers   []*tier
	workers sync.WaitGroup
	lags    lags
}

func runName(run string) string { return "cachedrill_" + run }

func keyPrefix(run string) string { return "cachedrill:" + run + ":" }

func newSession(ctx context.Context, stores Stores) (*session, error) {
	var id [6]byte
	_, _ = rand.Read(id[:]) // it never fails
	clock, err := newClock(ctx)
	return &session{clock: clock, stores: stores, run: hex.EncodeToString(id[:])}, err
}

// openCache connects to a Redis that must have room for so many bytes.
func (s *session) openCache(bytes float64) error {
	server, err := dialRedis(s.ctx, s.stores.redis, runName(s.run))
	if err != nil {
		return err
	}
	if server.embedded == nil {
		err = server.checkWritable(s.ctx, s.run)
	}
	if server.embedded == nil && err == nil {
		err = s.guardMemory(server, bytes)
	}
	if err != nil {
		server.close()
		return server.wrapError(err)
	}
	s.cache = newCache(server, s.clock, s.run)
	for i := range s.connections {
		s.workers.Go(func() { s.serve(&s.connections[i]) })
	}
	return nil
}

// openTable connects to the database, and makes the run's table.
func (s *session) openTable() error {
	server, err := dialDB(s.ctx, s.stores.db)
	if err != nil {
		return err
	}
	// Were it cancelled, the table could appear after the clean-up.
	ctx, cancel := context.WithTimeout(context.Background(), serverTimeout)
	defer cancel()
	s.table = newTable(server, s.clock, &s.workers, s.run)
	s.query = s.stores.query
	if _, err = s.claim(ctx, s.table.name); err == nil {
		err = s.checkQuery(ctx)
	}
	if err == nil {
		err = s.createChecked(ctx)
	}
	return server.wrapError(err)
}

// close ends all work, and removes what the run stored.
func (s *session) close() (err error) {
	s.clock.close()
	s.workers.Wait()
	for _, tier := range s.tiers {
		tier.cache.Close()
	}
	if c := s.cache; c != nil {
		if c.embedded == nil {
			_, failed := c.remove(context.Background(), s.run, func(string) (bool, error) { return false, nil })
			err = c.wrapError(failed)
		}
		c.close()
	}
	if t := s.table; t != nil {
		if t.lockConn != nil && t.made {
			ctx, cancel := context.WithTimeout(context.Background(), queryTimeout)
			defer cancel()
			err = errors.Join(err, t.wrapError(t.drop(ctx, t.name)))
		}
		t.close()
	}
	if err != nil {
		return fmt.Errorf("the run's data may be left behind; `cachedrill live --clean` removes it: %w", err)
	}
	return nil
}

// Timing implements paced.Backend.
func (s *session) Timing() (cache, db bool) { return s.stores.redis != nil, s.stores.db != nil }

// Load implements paced.Backend. Expiries run while entries are loaded, so the clock is set back by
// the time that this is expected to take, and the loading is done again if that was too little.
func (s *session) Load(state paced.State) error {
	if err := s.table.load(state.IDs, state.Row); err != nil {
		return s.table.wrapError(fmt.Errorf("loading the rows: %w", err))
	}
	lead := 20 * time.Millisecond
	for e := range state.Entries {
		lead += 10*time.Microsecond + 5*time.Duration(e.Value.Size())
	}
	for {
		s.set(state.Now - lead)
		if err := s.cache.load(state.Entries); err != nil {
			return s.cache.wrapError(fmt.Errorf("loading the warm cache: %w", err))
		}
		state.Tiers()
		over := s.Now() - state.Now
		if over <= 0 {
			_, err := s.Wait(state.Now)
			return err
		}
		lead = (lead + over) * 3 / 2
	}
}

// NewTier implements paced.Backend.
func (s *session) NewTier(capacity units.Capacity) paced.Tier {
	tier, err := newTier(capacity, s.clock)
	if err != nil {
		panic(err) // its configuration is ours
	}
	s.tiers = append(s.tiers, tier)
	return tier
}

// Arrived implements paced.Backend.
func (s *session) Arrived(late time.Duration) { s.lags.add(late) }
