// Command libraries sends one request through go-zero's cache or rockscache. See compare.py.
package main

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/dtm-labs/rockscache"
	"github.com/redis/go-redis/v9"
	"github.com/zeromicro/go-zero/core/logx"
	"github.com/zeromicro/go-zero/core/stores/cache"
	zeroredis "github.com/zeromicro/go-zero/core/stores/redis"
	"github.com/zeromicro/go-zero/core/syncx"
)

const key = "row"

var errNoRow = errors.New("no such row")

func main() {
	library, socket, request := os.Args[1], os.Args[2], os.Args[3]
	logx.Disable()
	send := map[string]func(socket, request string) error{"go-zero": goZero, "rockscache": rocksCache}[library]
	if err := send(socket, request); err != nil && !errors.Is(err, errNoRow) {
		fmt.Println("error")
	}
}

func query(request string) (string, error) {
	fmt.Println("query")
	switch request {
	case "read-absent":
		return "", errNoRow
	case "read-failing":
		return "", errors.New("the query failed")
	}
	return "value", nil
}

func goZero(socket, request string) error {
	node := cache.NewNode(zeroredis.MustNewRedis(zeroredis.RedisConf{Host: socket, Type: zeroredis.NodeType, NonBlock: true}),
		syncx.NewSingleFlight(), cache.NewStat("rows"), errNoRow)
	if request == "write" {
		return node.Del(key)
	}
	var row string
	return node.Take(&row, key, func(any) (err error) {
		row, err = query(request)
		return err
	})
}

func rocksCache(socket, request string) error {
	client := rockscache.NewClient(redis.NewClient(&redis.Options{Network: "unix", Addr: socket}), rockscache.NewDefaultOptions())
	if request == "write" {
		return client.TagAsDeleted(key)
	}
	defer time.Sleep(200 * time.Millisecond) // a reload goes on in the background
	_, err := client.Fetch(key, 5*time.Minute, func() (string, error) {
		row, err := query(request)
		if errors.Is(err, errNoRow) {
			return "", nil
		}
		return row, err
	})
	return err
}
