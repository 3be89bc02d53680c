// Command service serves one row through go-zero's cache or rockscache, for the tests of `cachedrill race`.
//
// Every service in this folder listens on PORT, uses the Redis at REDIS, keeps its row in the file DATABASE, and caches
// as VARIANT says. A request for / reads the row, and one for /VALUE writes it.
package main

import (
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"sync/atomic"
	"time"

	"github.com/dtm-labs/rockscache"
	"github.com/redis/go-redis/v9"
	"github.com/zeromicro/go-zero/core/logx"
	"github.com/zeromicro/go-zero/core/stores/cache"
	zeroredis "github.com/zeromicro/go-zero/core/stores/redis"
	"github.com/zeromicro/go-zero/core/syncx"
)

const key = "product:1"

func query() (string, error) {
	row, err := os.ReadFile(os.Getenv("DATABASE"))
	return "name: " + string(row), err
}

var commits atomic.Int64

func commit(value string) error {
	next := fmt.Sprint(os.Getenv("DATABASE"), os.Getpid(), "-", commits.Add(1))
	return errors.Join(os.WriteFile(next, []byte(value), 0o666), os.Rename(next, os.Getenv("DATABASE")))
}

func goZero() (read func() (string, error), invalidate func() error) {
	logx.Disable()
	node := cache.NewNode(zeroredis.MustNewRedis(zeroredis.RedisConf{Host: os.Getenv("REDIS"), Type: zeroredis.NodeType, NonBlock: true}),
		syncx.NewSingleFlight(), cache.NewStat("products"), os.ErrNotExist)
	return func() (row string, err error) {
		err = node.Take(&row, key, func(any) (err error) {
			row, err = query()
			return err
		})
		return row, err
	}, func() error { return node.Del(key) }
}

func rocksCache() (read func() (string, error), invalidate func() error) {
	options := rockscache.NewDefaultOptions()
	options.StrongConsistency = os.Getenv("VARIANT") == "rockscache-strong"
	client := rockscache.NewClient(redis.NewClient(&redis.Options{Addr: os.Getenv("REDIS")}), options)
	return func() (string, error) { return client.Fetch(key, 5*time.Minute, query) }, func() error { return client.TagAsDeleted(key) }
}

func main() {
	library := rocksCache
	if os.Getenv("VARIANT") == "go-zero" {
		library = goZero
	}
	read, invalidate := library()
	http.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) {
		row, err := read()
		fmt.Fprintln(w, row, err)
	})
	http.HandleFunc("/{value}", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(w, errors.Join(commit(r.PathValue("value")), invalidate()))
	})
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), nil))
}
