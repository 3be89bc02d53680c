package race

// This file serves the built-in patterns, with their own code, over HTTP and Redis.

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachedrill/cachedrill/internal/assembly"
	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/replaylog"
	"github.com/cachedrill/cachedrill/internal/verify"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/strategies"
)

// served runs a strategy. A value's Number is the place of its word in words.
type served struct {
	ctx     context.Context
	plan    *assembly.Plan
	cache   *redis.Client
	tokens  atomic.Uint32
	rowLock sync.Mutex

	mu    sync.Mutex
	words []string
	row   rows.Value
}

// handler is one request or job.
type handler struct {
	*served
	log   replaylog.Log
	begun rows.Value
}

func (s *served) run(work func(strategies.Env) error) error {
	h := &handler{served: s}
	h.log.Host, h.log.Caller.Token = h, s.tokens.Add(1)
	for s.ctx.Err() == nil {
		h.log.Rewind()
		if err := work(assembly.NewEnv(&h.log)); !h.log.Parked() {
			return err
		}
	}
	return s.ctx.Err()
}

func (s *served) read(context.Context, string) (string, error) {
	var value rows.Value
	err := s.run(func(env strategies.Env) (err error) {
		value, err = s.plan.Steps.Read(env, 0)
		return err
	})
	return s.word(value), err
}

func (s *served) word(value rows.Value) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.words[value.Number]
}

func (s *served) write(_ context.Context, word string) (string, error) {
	s.mu.Lock()
	s.words = append(s.words, word)
	value := rows.Value{Number: int64(len(s.words) - 1), Version: rows.Uncommitted | rows.Version(len(s.words))}.WithSize(1)
	s.mu.Unlock()
	return "", s.run(func(env strategies.Env) error {
		return s.plan.Steps.Write(env, rows.Write{Op: rows.Update, Value: value})
	})
}

func (h *handler) Perform() bool {
	var answer calls.Answer
	switch call := h.log.Call; call.Kind {
	case calls.KindRetry:
		time.Sleep(time.Millisecond)
		return false
	case calls.KindCommand:
		answer = h.command(call.Command)
	case calls.KindRead, calls.KindReadPrimary:
		h.mu.Lock()
		answer.Value = h.row
		h.mu.Unlock()
	case calls.KindBegin, calls.KindApply:
		h.rowLock.Lock()
		if h.begun = call.Value; call.Kind == calls.KindBegin {
			break
		}
		fallthrough
	case calls.KindCommit:
		h.mu.Lock()
		h.row.Version, h.row.Number = h.row.Version+1, h.begun.Number
		answer.Value = h.row
		h.mu.Unlock()
		h.rowLock.Unlock()
	case calls.KindRollback:
		h.rowLock.Unlock()
	case calls.KindSpawn:
		time.AfterFunc(call.TTL, func() {
			_ = h.run(func(env strategies.Env) error { return h.plan.Jobs[call.Target].Run(env, call.Message()) }) // nobody waits for it
		})
	case calls.KindNow, calls.KindPoll:
	default:
		panic(fmt.Sprint("a call of kind ", call.Kind))
	}
	logged := h.log.Record()
	answer.Fingerprint = logged.Fingerprint
	*logged = answer
	return true
}

var scripts = map[calls.Verb]*redis.Script{
	calls.GetOrLease: redis.NewScript(`local held = redis.call('GET', KEYS[1]) if held then return held end redis.call('SET', KEYS[1], ARGV[2], 'EX', 3) return 1`),
	calls.SetWithLease: redis.NewScript(`if redis.call('GET', KEYS[1]) ~= ARGV[2] then return 0 end
		redis.call('SET', KEYS[1], ARGV[1], 'EX', 60) return 1`),
	calls.SetIfNewer: redis.NewScript(`local held = redis.call('GET', KEYS[1])
		if held and tonumber(string.match(held, '%d+')) >= tonumber(string.match(ARGV[1], '%d+')) then return 0 end
		redis.call('SET', KEYS[1], ARGV[1], 'EX', 60) return 1`),
	calls.Unlock: redis.NewScript(`if redis.call('GET', KEYS[1]) == ARGV[2] then return redis.call('DEL', KEYS[1]) end return 0`),
}

func (h *handler) command(c calls.Command) (answer calls.Answer) {
	key, text, token := "row:1", "", fmt.Sprint("token ", h.log.Caller.Token)
	if c.Key.Space() == rows.LockSpace {
		key, text = "lock:1", token
	} else if !c.Verb.Reads() {
		text = fmt.Sprint(uint64(c.Value.Version), " ", c.Value.Number, " ", h.word(c.Value))
	}
	var reply *redis.Cmd
	switch c.Verb {
	case calls.Get:
		reply = h.cache.Do(h.ctx, "GET", key)
	case calls.Delete:
		reply = h.cache.Do(h.ctx, "DEL", key)
	case calls.Set:
		reply = h.cache.Do(h.ctx, "SET", key, text, "EX", 60)
	case calls.SetIfAbsent:
		reply = h.cache.Do(h.ctx, "SET", key, text, "NX", "EX", 3)
	case calls.SetIfPresent:
		reply = h.cache.Do(h.ctx, "SET", key, text, "XX", "EX", 60)
	case calls.ReleaseLease:
		reply = scripts[calls.Unlock].Run(h.ctx, h.cache, []string{key}, text, token)
	default:
		reply = scripts[c.Verb].Run(h.ctx, h.cache, []string{key}, text, token)
	}
	if err := reply.Err(); err != nil && !errors.Is(err, redis.Nil) {
		return calls.Answer{Err: calls.ErrCache}
	}
	answer.Done = reply.Val() == "OK" || reply.Val() == int64(1)
	if n, _ := fmt.Sscan(fmt.Sprint(reply.Val()), &answer.Value.Version, &answer.Value.Number); n == 2 {
		answer.Found, answer.Value = true, answer.Value.WithSize(1).From(rows.FromCache)
	}
	return answer
}

func TestAgreesWithVerify(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ design, like string }{
		{"ttl-only", "ttl-only"}, {"cache-aside", "cache-aside"}, {"delete-first", "delete-first"}, {"delete-in-transaction", "delete-first"},
		{"double-delete, delay: 30ms", "double-delete"}, {"update-after", "update-after"}, {"update-first", "update-first"},
		{"write-through", "write-through"}, {"cache-aside, mutex: true", "cache-aside"}, {"locked", "locked"}, {"lease", "lease"}, {"versioned", "versioned"},
	} {
		for _, fault := range append([]verify.Fault{verify.None}, Faults...) {
			t.Run(c.design+"/"+string(fault), func(t *testing.T) {
				guarded := strings.Contains("locked lease versioned", c.like)
				if fault != verify.None || guarded && c.design != "versioned" || c.like == "double-delete" {
					slow(t)
				}
				t.Parallel()
				plan, err := assembly.Build(parse(t, c.design).Specs[0], strategies.Setting{Keys: 1, Instances: 1, CacheNodes: 1})
				if err != nil {
					t.Fatal(err)
				}
				stage, options := listen(t, nil), quick()
				if fault != verify.None {
					options = quick(fault)
				}
				s := &served{ctx: t.Context(), plan: plan, cache: connect(t, redis.Options{Addr: stage.Address()}), words: []string{"first"}, row: rows.Value{}.WithSize(1).From(rows.FromDB)}
				overHTTP(t, &options, s.read, s.write)
				verdicts, cause := predicted(t, c.design, fault)
				if fault != verify.None && !guarded {
					cause = "" // several are as short
				}
				check(t, stage, options, want{verdicts, c.like, cause})
			})
		}
	}
}
