package main

// This file runs a service on real servers, and saves what its team would have.

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"
)

const (
	warmUp   = 4 * time.Minute
	measured = 90 * time.Second
	captured = 5 * time.Second
)

// outcome is what a server or a scenario did.
type outcome struct{ HitRatio, Misses float64 } // misses per second

// The conditions, in the order of an [3]outcome.
var conditions = []string{"today", "3 × load", "half the memory"}

func startRedis(ctx context.Context, socket string, options ...string) (client *redis.Client, stop func(), err error) {
	server := exec.Command(*redisServer, append([]string{"--port", "0", "--unixsocket", socket, "--save", ""}, options...)...)
	if err := server.Start(); err != nil {
		return nil, nil, err
	}
	client = redis.NewClient(&redis.Options{Network: "unix", Addr: socket, ReadTimeout: time.Minute, DialerRetries: 100})
	return client, func() { _, _ = server.Process.Kill(), server.Wait() }, client.Ping(ctx).Err()
}

func figure(info, name string) float64 {
	value, _ := strconv.ParseFloat(regexp.MustCompile(`\n` + name + `:(\d+)`).FindStringSubmatch(info)[1], 64) // it is digits
	return value
}

func pause(ctx context.Context, span time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(span):
	}
}

// record runs the service under each condition, on a server each. A maxmemory of 0 is no limit.
func record(ctx context.Context, s service, maxmemory int64, folder string) error {
	ctx, end := context.WithCancel(ctx)
	defer end()
	group, ctx := errgroup.WithContext(ctx)
	var clients [3]*redis.Client
	for i, load := range []float64{1, 3, 1} {
		client, stop, err := startRedis(ctx, filepath.Join(folder, strconv.Itoa(i)), "--maxmemory", strconv.FormatInt(maxmemory, 10), "--maxmemory-policy", s.policy)
		if stop != nil {
			defer stop()
		}
		if err != nil {
			return err
		}
		clients[i] = client
		group.Go(func() error { return s.serve(ctx, client, load) })
	}
	group.Go(func() error {
		defer end()
		return observe(ctx, clients, maxmemory, folder)
	})
	return group.Wait()
}

func observe(ctx context.Context, clients [3]*redis.Client, maxmemory int64, folder string) error {
	infos := func() (all [3]string, err error) {
		for i := 0; i < len(clients) && err == nil; i++ {
			all[i], err = clients[i].Info(ctx).Result()
		}
		return all, err
	}
	pause(ctx, warmUp/2)
	early, err := infos()
	if err != nil {
		return err
	}
	if maxmemory == 0 {
		maxmemory = int64(figure(early[0], "used_memory"))
	}
	if err := clients[2].ConfigSet(ctx, "maxmemory", strconv.FormatInt(maxmemory/2, 10)).Err(); err != nil {
		return err
	}
	pause(ctx, warmUp/2)
	before, err := infos()
	if err != nil {
		return err
	}
	pause(ctx, measured)
	after, err := infos()
	if err != nil {
		return err
	}
	var outcomes [3]outcome
	for i := range outcomes {
		grew := func(name string) float64 { return figure(after[i], name) - figure(before[i], name) }
		outcomes[i] = outcome{grew("keyspace_hits") / (grew("keyspace_hits") + grew("keyspace_misses")), grew("keyspace_misses") / measured.Seconds()}
	}
	figures, _ := json.Marshal(outcomes) // they are numbers
	socket := clients[0].Options().Addr
	capture, _ := exec.CommandContext(ctx, "timeout", strconv.Itoa(int(captured.Seconds())), "redis-cli", "-s", socket, "monitor").Output() // timeout always fails
	for name, text := range map[string][]byte{"before.txt": []byte(before[0]), "after.txt": []byte(after[0]), "monitor.txt": capture, "real.json": figures} {
		if err := os.WriteFile(filepath.Join(folder, name), text, 0o666); err != nil {
			return err
		}
	}
	return sample(ctx, socket, folder)
}
