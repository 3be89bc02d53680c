package race

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/singleflight"

	"github.com/cachedrill/cachedrill/internal/explain"
)

// shop is a service that each case puts together from these parts.
type shop struct {
	*redis.Client
	ctx    context.Context
	row    atomic.Value
	tokens atomic.Int64
	query  time.Duration
	lock   sync.RWMutex // of the row, in the database
	flight singleflight.Group
	local  atomic.Value
}

const key = "shop:product:1"

func (s *shop) load() string {
	row, _ := s.row.Load().(string)
	time.Sleep(s.query)
	return row
}

func (s *shop) commit(value string) { time.Sleep(s.query); s.row.Store(value) }

// The values are hexadecimal in Redis, so the search cannot see its words there.
func encode(value string) string { return "v" + hex.EncodeToString([]byte(value)) }

func (s *shop) cached() (string, bool) {
	text, found := strings.CutPrefix(s.Get(s.ctx, key).Val(), "v")
	value, _ := hex.DecodeString(text) // it is what encode wrote
	return string(value), found
}

// through reads through the cache, with a way to load.
func (s *shop) through(load func() string) string {
	if value, found := s.cached(); found {
		return value
	}
	return load()
}

func (s *shop) fill() string {
	value := s.load()
	s.Set(s.ctx, key, encode(value), time.Second)
	return value
}

func (s *shop) plainRead() string { return s.through(s.fill) }

func (s *shop) plainWrite(value string) { s.commit(value); s.Del(s.ctx, key) }

// leasedRead takes a lease, and fills if it is granted.
func (s *shop) leasedRead(token string, fill func(token, value string)) string {
	return s.through(func() string {
		granted := s.SetNX(s.ctx, key, token, time.Second).Val()
		value := s.load()
		if granted {
			fill(token, encode(value))
		}
		return value
	})
}

func (s *shop) token() string { return fmt.Sprint("lease ", s.tokens.Add(1)) }

func (s *shop) watchedFill(token, value string) {
	_ = s.Watch(s.ctx, func(tx *redis.Tx) (err error) { // a fill that fails only leaves the cache empty
		if tx.Get(s.ctx, key).Val() == token {
			_, err = tx.TxPipelined(s.ctx, func(p redis.Pipeliner) error { return p.Set(s.ctx, key, value, time.Minute).Err() })
		}
		return err
	}, key)
}

var fillScript = redis.NewScript(`if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('SET', KEYS[1], ARGV[2], 'EX', 60) end return 0`)

func (s *shop) scriptedFill(token, value string) {
	fillScript.Run(s.ctx, s, []string{key}, token, value)
}

func (s *shop) soundRead() string { return s.leasedRead(s.token(), s.scriptedFill) }

// admit checks a session from before the search, and a rate limit.
func (s *shop) admit() bool {
	var count *redis.IntCmd
	_, _ = s.Pipelined(s.ctx, func(p redis.Pipeliner) error { // count has the error
		count = p.Incr(s.ctx, "rate:127.0.0.1")
		return p.Expire(s.ctx, "rate:127.0.0.1", time.Minute).Err()
	})
	return s.Get(s.ctx, "session:abc").Val() == "alice" && count.Val() < 40
}

func (s *shop) serve(t *testing.T, options *Options, read func(*shop) string, write func(*shop, string)) {
	overHTTP(t, options, func(context.Context, string) (string, error) { return read(s), nil },
		func(_ context.Context, value string) (string, error) { write(s, value); return "", nil })
}

func newShop(t *testing.T, stage Stage) *shop {
	return &shop{ctx: t.Context(), Client: connect(t, redis.Options{Addr: stage.Address(), Password: "any", DB: 3, ClientName: "shop"})}
}

var variants = []struct {
	name  string
	slow  bool
	read  func(*shop) string
	write func(*shop, string)
	want  want
}{
	{"a lease checked and used in two commands", false, func(s *shop) string {
		return s.leasedRead(s.token(), func(token, value string) {
			if s.Get(s.ctx, key).Val() == token {
				s.Set(s.ctx, key, value, time.Minute)
			}
		})
	}, (*shop).plainWrite, want{"bb", "cache-aside", explain.LateFill}},
	{"a lease whose token is always the same", true, func(s *shop) string { return s.leasedRead("lease", s.scriptedFill) },
		(*shop).plainWrite, want{"bb", "lease", explain.LateFill}},
	{"a lock that only readers take", false, func(s *shop) string {
		return s.through(func() string {
			for !s.SetNX(s.ctx, "lock", 1, time.Second).Val() && s.ctx.Err() == nil {
				time.Sleep(time.Millisecond)
			}
			defer s.Del(s.ctx, "lock")
			return s.plainRead()
		})
	}, (*shop).plainWrite, want{"bb", "cache-aside", explain.LateFill}},
	{"a wrong key", false, (*shop).soundRead, func(s *shop, value string) { s.commit(value); s.Del(s.ctx, "shop:products:1") },
		want{"bb", "ttl-only", explain.LostInvalidation}},
	{"a lease and a shared load", true, func(s *shop) string {
		value, _, _ := s.flight.Do("", func() (any, error) { return s.soundRead(), nil })
		return value.(string)
	}, (*shop).plainWrite, want{"hb", "lease", explain.SharedLoad}},
	{"a lease and a delete that is not waited for", true, (*shop).soundRead, func(s *shop, value string) { s.commit(value); go s.Del(s.ctx, key) },
		want{"hb", "lease", explain.SlowInvalidation}},
	{"a lease and a delete later than settle", true, (*shop).soundRead, func(s *shop, value string) {
		s.commit(value)
		time.AfterFunc(160*time.Millisecond, func() { s.Del(s.ctx, key) })
	}, want{"hb", "lease", explain.SlowInvalidation}},
	{"a second look at the database", true, func(s *shop) string {
		return s.through(func() string {
			value := s.fill()
			if s.load() != value {
				s.Del(s.ctx, key)
			}
			return value
		})
	}, (*shop).plainWrite, want{"hb", "cache-aside", explain.LateFill}},
	{"a mark that hides a late fill for a while", true, func(s *shop) string {
		if s.Exists(s.ctx, "written").Val() == 1 {
			return s.load()
		}
		return s.through(func() string {
			value := s.load()
			s.Set(s.ctx, key, encode(value), time.Hour)
			return value
		})
	}, func(s *shop, value string) { s.Set(s.ctx, "written", 1, 2*time.Second); s.plainWrite(value) }, want{"bb", "cache-aside", explain.LateFill}},
	{"a lease under WATCH", true, func(s *shop) string { return s.leasedRead(s.token(), s.watchedFill) }, (*shop).plainWrite, want{"hh", "lease", ""}},
	{"a lease with slow queries", true, func(s *shop) string { return s.soundRead() }, (*shop).plainWrite, want{"hh", "lease", ""}},
	{"cache-aside with slow queries", true, (*shop).plainRead, (*shop).plainWrite, want{"bb", "cache-aside", explain.LateFill}},
	{"row locks", true, func(s *shop) string {
		return s.through(func() string { s.lock.RLock(); defer s.lock.RUnlock(); return s.fill() })
	}, func(s *shop, value string) { s.lock.Lock(); defer s.lock.Unlock(); s.plainWrite(value) }, want{"hh", "", ""}},
	{"one worker", true, func(s *shop) string { s.lock.Lock(); defer s.lock.Unlock(); return s.plainRead() },
		func(s *shop, value string) { s.lock.Lock(); defer s.lock.Unlock(); s.plainWrite(value) }, want{"uu", "", ""}},
	{"a cache inside the process", true, func(s *shop) string {
		if value, _ := s.local.Load().(string); value != "" {
			return value
		}
		s.lock.RLock()
		defer s.lock.RUnlock()
		s.local.Store(s.soundRead())
		return s.local.Load().(string)
	}, func(s *shop, value string) {
		s.lock.Lock()
		defer s.lock.Unlock()
		s.plainWrite(value)
		s.local.Store("")
	}, want{"uu", "", ""}},
	{"keys by generation", true, func(s *shop) string {
		name := key + ":" + s.Get(s.ctx, "generation").Val()
		value, err := s.Get(s.ctx, name).Result()
		if err != nil {
			value = s.load()
			s.Set(s.ctx, name, value, time.Minute)
		}
		return value
	}, func(s *shop, value string) { s.commit(value); s.Incr(s.ctx, "generation") }, want{"hh", "", ""}},
}

func TestVariants(t *testing.T) {
	t.Parallel()
	for _, c := range variants {
		t.Run(c.name, func(t *testing.T) {
			if c.slow {
				slow(t)
			}
			t.Parallel()
			stage, options := listen(t, nil), quick()
			s := newShop(t, stage)
			if strings.Contains(c.name, "slow queries") {
				s.query = 40 * time.Millisecond
			}
			if c.name == "a lease whose token is always the same" || c.name == "a second look at the database" {
				options.Budget = time.Minute // these need two readers and two interruptions, however busy the machine is
			}
			s.serve(t, &options, c.read, c.write)
			check(t, stage, options, c.want)
		})
	}
}

func TestLeavesOtherDataInARealRedis(t *testing.T) {
	t.Parallel()
	real := &redis.Options{Password: "secret"}
	if url := os.Getenv("CACHEDRILL_TEST_RACE_REDIS"); url != "" {
		real, _ = redis.ParseURL(url) // .ci/race made it
	} else {
		server := miniredis.RunT(t)
		server.RequireAuth(real.Password)
		real.Addr = server.Addr()
	}
	real.DB = 3
	direct := connect(t, *real)
	direct.MSet(t.Context(), "session:abc", "alice", "orders", "17", key, encode("from yesterday"))
	stage, options := listen(t, real), quick()
	var once sync.Once
	newShop(t, stage).serve(t, &options, func(s *shop) string {
		if !s.admit() {
			return "refused"
		}
		return s.plainRead()
	}, func(s *shop, value string) {
		if s.admit() {
			s.plainWrite(value)
			once.Do(func() { s.FlushDB(s.ctx) })
		}
	})
	found := check(t, stage, options, want{"bb", "cache-aside", explain.LateFill})
	if left := slices.Sorted(slices.Values(direct.Keys(t.Context(), "*").Val())); !slices.Equal(left, []string{"orders", "session:abc"}) {
		t.Errorf("Redis is left with %q", left)
	}
	if story := explain.Text(&found.Races[0].Story); strings.Contains(story, "session") || strings.Contains(story, "rate") || !strings.Contains(story, "SET "+key+" v1") {
		t.Errorf("the story should be about the row alone:\n%s", story)
	}
}

func TestASavedScheduleFailsUntilTheRaceIsFixed(t *testing.T) {
	t.Parallel()
	search := func(saved []Schedule, read func(*shop) string, want want) *Result {
		stage, options := listen(t, nil), quick()
		options.Saved = saved
		newShop(t, stage).serve(t, &options, read, (*shop).plainWrite)
		return check(t, stage, options, want)
	}
	text, _ := json.Marshal(search(nil, (*shop).plainRead, want{"bb", "cache-aside", explain.LateFill}))
	saved, _, err := ParseSaved(text)
	if err != nil {
		t.Fatal(err)
	}
	if again := search(saved, (*shop).plainRead, want{"bb", "cache-aside", explain.LateFill}); again.Schedules != 1 {
		t.Errorf("it took %d schedules", again.Schedules)
	}
	search(saved, (*shop).soundRead, want{"hh", "lease", ""})
	search(saved, variants[0].read, variants[0].want) // a fix that is none
}

func TestSaysWhatToChange(t *testing.T) {
	fixed := func(output string, err error) Command {
		return func(context.Context, string) (string, error) { return output, err }
	}
	for message, change := range map[string]func(*Options){
		"the --write command failed: no":             func(o *Options) { o.Writes[0] = fixed("", errors.New("no")) },
		"the --read command failed: exit status 127": func(o *Options) { o.Reads[0] = Shell("no-such-program") },
		"the --read command hangs":                   func(o *Options) { o.Reads[0], o.Timeout = Shell("sleep 60"), 100*time.Millisecond },
		"the service never connected":                func(o *Options) { o.Reads[0], o.Writes[0] = fixed("kettle", nil), fixed("", nil) },
		"the --read command never shows the value":   func(o *Options) { o.Writes[0] = fixed("", nil) },
	} {
		t.Run(message, func(t *testing.T) {
			t.Parallel()
			stage, options := listen(t, nil), quick()
			options.Wait = 200 * time.Millisecond
			newShop(t, stage).serve(t, &options, (*shop).plainRead, (*shop).plainWrite)
			change(&options)
			if _, err := stage.Search(t.Context(), options); err == nil || !strings.Contains(err.Error(), message) {
				t.Errorf("got %v", err)
			}
		})
	}
}
