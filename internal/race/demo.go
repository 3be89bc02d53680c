package race

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

// Demo is a small service with the usual cache-aside code, and a variable for a database.
type Demo struct {
	cache *redis.Client
	name  atomic.Value
}

const demoKey = "product:1"

// NewDemo returns the service, which uses the Redis at an address.
func NewDemo(address string) *Demo {
	d := &Demo{cache: redis.NewClient(&redis.Options{Addr: address})}
	d.name.Store("kettle")
	return d
}

// Read is the service's Command to read.
func (d *Demo) Read(ctx context.Context, _ string) (string, error) {
	name, err := d.cache.Get(ctx, demoKey).Result()
	if !errors.Is(err, redis.Nil) {
		return name, err
	}
	name = d.name.Load().(string)
	return name, d.cache.Set(ctx, demoKey, name, 5*time.Minute).Err()
}

// Write is its Command to write.
func (d *Demo) Write(ctx context.Context, name string) (string, error) {
	d.name.Store(name)
	return "", d.cache.Del(ctx, demoKey).Err()
}

// Close ends its connections.
func (d *Demo) Close() error { return d.cache.Close() }
