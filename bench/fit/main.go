// Command fit tries `cachedrill fit` on services that drive a real Redis, and prints the table of docs/validation.md.
//
//	go build ./cmd/cachedrill && go run ./bench/fit ./cachedrill FOLDER
//
// It records each service in FOLDER, which takes six minutes, unless that has been done. It needs redis-server and redis-cli.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sync/errgroup"
)

var redisServer = flag.String("server", "redis-server", "the Redis or Valkey to run")

func main() {
	if flag.Parse(); flag.NArg() != 2 {
		log.Fatal("usage: fit [-server PROGRAM] CACHEDRILL FOLDER")
	}
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	var folders []string
	recordings, recording := errgroup.WithContext(ctx)
	for _, s := range services {
		for _, maxmemory := range []int64{0, s.maxmemory} {
			folder := filepath.Join(flag.Arg(1), s.name)
			if maxmemory > 0 {
				folder += "-evicting"
			}
			folders = append(folders, folder)
			if _, err := os.Stat(filepath.Join(folder, "real.json")); err == nil {
				continue
			}
			recordings.Go(func() error {
				if err := os.MkdirAll(folder, 0o777); err != nil {
					return err
				}
				return record(recording, s, maxmemory, folder)
			})
		}
	}
	if err := recordings.Wait(); err != nil {
		return err
	}
	return printTables(ctx, folders)
}

// cachedrill runs a command, and reads its results.
func cachedrill(ctx context.Context, results any, args ...string) error {
	command := exec.CommandContext(ctx, flag.Arg(0), append(args, "--json")...)
	command.Stderr = os.Stderr
	text, err := command.Output()
	if err != nil {
		return fmt.Errorf("cachedrill %s: %w", strings.Join(args, " "), err)
	}
	return json.Unmarshal(text, results)
}

func sample(ctx context.Context, socket, folder string) error {
	return cachedrill(ctx, new(any), "fit", "--redis", "unix://"+socket, "--out", filepath.Join(folder, "sampled"))
}
