package proxy

import (
	"fmt"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"
)

// passing returns a proxy that lets everything through.
func passing(t *testing.T, real *redis.Options) *Server {
	s, err := Listen(t.Context(), "127.0.0.1:0", real)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	go func() {
		for op, ok := receive(t.Context(), s.Ops()); ok; op, ok = receive(t.Context(), s.Ops()) {
			op.Run(Claimed)
			op.Deliver()
		}
	}()
	return s
}

// converse sends random commands, alone, in pipelines and in transactions, and returns the replies.
func converse(t *testing.T, client *redis.Client) (replies []string) {
	defer client.Close()
	ctx, random := t.Context(), rand.New(rand.NewPCG(1, 2))
	for range 60 {
		pipe := client.Pipeline()
		if random.IntN(2) == 0 {
			pipe = client.TxPipeline()
		}
		for range 1 + random.IntN(4) {
			key, value := fmt.Sprint("proxy", random.IntN(3)), fmt.Sprint("a\r\n\x00", random.IntN(9))
			commands := [][]any{{"set", key, value}, {"get", key}, {"del", key, "proxyh"}, {"incr", key}, {"mget", key, "proxy0"}, {"ping"},
				{"hset", "proxyh", "f", value}, {"hgetall", "proxyh"}, {"eval", "return {KEYS[1], redis.call('exists', KEYS[1])}", 1, key}}
			pipe.Do(ctx, commands[random.IntN(len(commands))]...)
		}
		answered, _ := pipe.Exec(ctx) // each command has its own error
		replies = append(replies, fmt.Sprint(answered))
	}
	subscription := client.Subscribe(ctx, "news")
	defer subscription.Close()
	confirmed, err := subscription.Receive(ctx)
	client.Publish(ctx, "news", "hello")
	message, _ := subscription.ReceiveMessage(ctx)
	return append(replies, fmt.Sprint(confirmed, err, message, client.Info(ctx).Err(), client.Del(ctx, "proxy0", "proxy1", "proxy2", "proxyh")))
}

func TestRepliesAreThoseOfRedisItself(t *testing.T) {
	real := &redis.Options{Addr: miniredis.RunT(t).Addr()}
	if url := os.Getenv("CACHEDRILL_TEST_RACE_REDIS"); url != "" {
		real, _ = redis.ParseURL(url) // .ci/race made it
	}
	real.DB = 4
	for _, real.Protocol = range []int{2, 3} {
		options := *real
		want := converse(t, redis.NewClient(&options))
		got := converse(t, redis.NewClient(&redis.Options{Addr: passing(t, real).Address(), Protocol: real.Protocol, Password: "another"}))
		for i := range want {
			if got[i] != want[i] {
				t.Fatalf("RESP%d: got %q, want %q", real.Protocol, got[i], want[i])
			}
		}
	}
}
