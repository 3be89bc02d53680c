package proxy

// This file inspects Redis over connections of its own, and keeps the list of the keys that may be removed.

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"
)

// Key is a key in one of Redis's databases.
type Key struct {
	DB   int
	Name string
}

// Entry is what Redis holds under a key.
type Entry struct {
	Exists  bool
	Content string        // of any type, as text
	TTL     time.Duration // negative if it has none
}

// FrozenTTL takes the place of shorter ttls, so that none runs out because a client is held.
const FrozenTTL = 10 * time.Minute

// Store is the Redis behind the proxy.
type Store struct {
	options  redis.Options
	embedded *miniredis.Miniredis

	busy sync.RWMutex // is read-locked while an op takes effect

	mu      sync.Mutex
	clients map[int]*redis.Client
	written map[Key]bool // by the service, through the proxy
	owned   map[Key]bool // those of them that may be removed
	err     error
}

func newStore(real *redis.Options) *Store {
	s := &Store{clients: map[int]*redis.Client{}, written: map[Key]bool{}, owned: map[Key]bool{}}
	if real != nil {
		s.options = *real
	}
	s.options.Protocol, s.options.MaxRetries, s.options.DialerRetries, s.options.DisableIdentity = 2, -1, 1, true
	return s
}

// Embedded reports whether it is miniredis.
func (s *Store) Embedded() bool { return s.embedded != nil }

func (s *Store) client(db int) *redis.Client {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.clients[db] == nil {
		options := s.options
		options.DB = db
		s.clients[db] = redis.NewClient(&options)
	}
	return s.clients[db]
}

// Err returns the first error of a look at Redis.
func (s *Store) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}

func (s *Store) note(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil && s.err == nil {
		s.err = fmt.Errorf("the Redis at %s: %w", s.options.Addr, err)
	}
}

// contentOf is the command that reads each type, after the key.
var contentOf = map[string][]any{
	"string": {"GET"}, "hash": {"HGETALL"}, "set": {"SMEMBERS"}, "list": {"LRANGE", 0, -1}, "zset": {"ZRANGE", 0, -1, "WITHSCORES"}, "stream": {"XLEN"},
}

// Look returns what a key holds.
func (s *Store) Look(ctx context.Context, key Key) Entry {
	client := s.client(key.DB)
	kind, err := client.Type(ctx, key.Name).Result()
	if s.note(err); err != nil || kind == "none" {
		return Entry{}
	}
	read := []any{"DUMP"}
	if known, ok := contentOf[kind]; ok {
		read = known
	}
	pipe := client.Pipeline()
	content, ttl := pipe.Do(ctx, slices.Insert(slices.Clone(read), 1, any(key.Name))...), pipe.PTTL(ctx, key.Name)
	if _, err := pipe.Exec(ctx); err != nil {
		return Entry{} // it has just expired or changed its type; a server that is down fails the next look
	}
	items, err := content.StringSlice()
	if err != nil {
		items = []string{fmt.Sprint(content.Val())}
	}
	if kind == "set" {
		slices.Sort(items)
	}
	return Entry{Exists: true, Content: strings.Join(items, "\x00"), TTL: ttl.Val()}
}

// observe carries out an op, and returns what it did to its keys.
func (s *Store) observe(ctx context.Context, op *Op, perform func()) (effects []Effect) {
	s.busy.RLock()
	defer s.busy.RUnlock()
	if ctx.Err() != nil {
		return nil
	}
	ctx = context.WithoutCancel(ctx) // a key that is made while the proxy closes must still be noted
	before := map[Key]Entry{}
	for _, key := range s.reach(op) {
		before[key] = s.Look(ctx, key)
	}
	perform()
	for _, key := range s.reach(op) {
		e := Effect{key, before[key], s.Look(ctx, key)}
		if !e.Changed() && !slices.Contains(op.Keys, key) {
			continue
		}
		effects = append(effects, e)
		s.mu.Lock()
		if e.Changed() {
			s.written[key] = true
		}
		if op.mode != Unrelated && e.After.Exists && !e.Before.Exists {
			s.owned[key] = true
		}
		freeze := op.mode == Frozen && s.owned[key] && e.After.TTL > 0 && e.After.TTL < FrozenTTL/2
		s.mu.Unlock()
		if freeze {
			s.note(s.client(key.DB).PExpire(ctx, key.Name, FrozenTTL).Err())
		}
	}
	return effects
}

// reach returns the keys that an op may change. A script can use keys that it does not declare.
func (s *Store) reach(op *Op) []Key {
	keys := slices.Clone(op.Keys)
	if op.mode == Unrelated || !op.HasScript() && !slices.ContainsFunc(op.Commands, Command.flushes) {
		return keys
	}
	names := s.ownedNames(op.db)
	if s.embedded != nil {
		if all := s.embedded.DB(op.db).Keys(); len(all) <= 100 {
			names = all
		}
	}
	for _, name := range names {
		if key := (Key{op.db, name}); !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys
}

// Adopt allows a key from before the search to be removed, if the service has written it since the proxy began.
func (s *Store) Adopt(key Key) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.written[key] {
		s.owned[key] = true
	}
}

// Owned returns the keys that may be removed, in order.
func (s *Store) Owned() []Key {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.SortedFunc(maps.Keys(s.owned), func(a, b Key) int { return cmp.Or(a.DB-b.DB, cmp.Compare(a.Name, b.Name)) })
}

// Owns reports whether a key may be removed.
func (s *Store) Owns(key Key) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.owned[key]
}

func (s *Store) ownedNames(db int) (names []string) {
	for _, key := range s.Owned() {
		if key.DB == db {
			names = append(names, key.Name)
		}
	}
	return names
}

// Remove deletes a key, unless it is not one that may be removed.
func (s *Store) Remove(ctx context.Context, key Key) {
	if !s.Owns(key) {
		return
	}
	err := s.client(key.DB).Del(context.WithoutCancel(ctx), key.Name).Err()
	if s.note(err); err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.owned, key)
	}
}

func (s *Store) close(ctx context.Context) error {
	s.busy.Lock()
	defer s.busy.Unlock()
	for _, key := range s.Owned() {
		s.Remove(ctx, key)
	}
	for _, client := range s.clients {
		client.Close()
	}
	if s.embedded != nil {
		s.embedded.Close()
	}
	return s.Err()
}
