package scenario

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/cachedrill/cachedrill/units"
)

// Cache is the shared cache cluster.
type Cache struct {
	Server         string          `yaml:"server" default:"redis" choices:"redis,memcached" doc:"what each node runs"`
	Nodes          int             `yaml:"nodes" default:"1" min:"1" max:"10000" doc:"primary nodes"`
	Capacity       units.Capacity  `yaml:"capacity" default:"unlimited" doc:"of all primaries together, in entries or bytes"`
	Eviction       string          `yaml:"eviction" default:"lru" doc:"what leaves a full Redis node"`
	SlabAutomove   bool            `yaml:"slab_automove" default:"true" doc:"Memcached moves pages to the sizes of value that need them"`
	Expiry         string          `yaml:"expiry" default:"active" choices:"active,lazy" doc:"lazy keeps an expired entry in memory until it is read or evicted"`
	Overhead       Overhead        `yaml:"overhead" default:"redis" doc:"memory per entry beyond its value: redis, or fixed bytes; 75B on Memcached"`
	Latency        Latency         `yaml:"latency" default:"{median: 0.5ms, p99: 2ms}" doc:"round trip to an idle node"`
	OpTime         time.Duration   `yaml:"op_time" default:"10us" doc:"a node's CPU time per command"`
	Threads        int             `yaml:"threads" default:"1" min:"1" max:"256" doc:"per node; 4 on Memcached"`
	Bandwidth      units.Bandwidth `yaml:"bandwidth" default:"10Gbit/s" doc:"per node, or unlimited"`
	Timeout        time.Duration   `yaml:"timeout" default:"100ms" above:"0s" doc:"how long the service waits for a command"`
	Pooled         bool            `yaml:"pooled" default:"true" doc:"connections are kept; otherwise each command opens one"`
	Pool           units.Count     `yaml:"pool" default:"unlimited" min:"1" unlimited:"ok" doc:"connections from each instance to each node; a command waits up to the timeout for one"`
	ConnectTime    time.Duration   `yaml:"connect_time" default:"1ms" doc:"to open a connection: per command unless pooled, else after a timeout or a restart"`
	ConnectCPU     *time.Duration  `yaml:"connect_cpu" doc:"a node's CPU time per new connection; a twentieth of connect_time unless given"`
	Start          string          `yaml:"start" default:"warm" choices:"warm,cold,preloaded" doc:"the steady state, empty, or the most popular keys loaded at one instant"`
	Sharding       string          `yaml:"sharding" default:"slots" choices:"slots,ring,modulo,range" doc:"how a key finds its node; slots is Redis Cluster, and Memcached has ring"`
	FullCoverage   bool            `yaml:"full_coverage" default:"true" doc:"a Redis Cluster refuses every key while any primary counts as failed"`
	NodeTimeout    time.Duration   `yaml:"node_timeout" default:"15s" above:"0s" doc:"how long a primary is gone before a Redis Cluster counts it as failed"`
	WhenDown       string          `yaml:"when_down" default:"miss" choices:"miss,rehash,gutter" doc:"where the keys of a failed node go"`
	FlushOnRejoin  bool            `yaml:"flush_on_rejoin" default:"false" doc:"a node that was down comes back empty"`
	GutterTTL      time.Duration   `yaml:"gutter_ttl" default:"10s" above:"0s" doc:"the longest TTL on the gutter node"`
	Replicas       int             `yaml:"replicas" default:"0" min:"0" max:"8" doc:"per primary"`
	ReplicationLag Latency         `yaml:"replication_lag" default:"1ms" doc:"how far a replica is behind"`
	Failover       time.Duration   `yaml:"failover" default:"15s" never:"ok" doc:"from the loss of a primary until a replica takes over; node_timeout if that is given"`
	ReadFrom       string          `yaml:"read_from" default:"primary" choices:"primary,replica,any" doc:"which nodes serve plain reads"`
	Racks          int             `yaml:"racks" default:"1" min:"1" max:"10000" doc:"node n stands in rack n mod racks, its replicas in the racks after"`
	Persistence    Persistence     `yaml:"persistence" default:"none" doc:"what a crashed node comes back with: none, {snapshot: 5m} or {log: 1s}"`
}

// Overhead is the memory an entry takes beyond its value.
type Overhead struct {
	Redis bool        // Redis's structures and its allocator's size classes
	Fixed units.Bytes // otherwise
}

// Persistence is how a cache node saves itself. At most one field is set.
type Persistence struct {
	Snapshot time.Duration `yaml:"snapshot" above:"0s" doc:"a full copy this often"`
	Log      time.Duration `yaml:"log" above:"0s" doc:"a log of commands, synced this often"`
}

// UnmarshalText reads `redis` or a size.
func (o *Overhead) UnmarshalText(text []byte) (err error) {
	if *o = (Overhead{Redis: strings.EqualFold(string(text), "redis")}); o.Redis {
		return nil
	}
	if o.Fixed, err = units.ParseBytes(string(text)); err != nil || o.Fixed > 1<<20 {
		return fmt.Errorf("expected redis, or a size of up to 1MiB such as 64B; got %.40q", text)
	}
	return nil
}

// MarshalText is the inverse of UnmarshalText.
func (o Overhead) MarshalText() ([]byte, error) {
	if o.Redis {
		return []byte("redis"), nil
	}
	return []byte(o.Fixed.String()), nil
}

// UnmarshalText reads `none`; the other forms are maps.
func (p *Persistence) UnmarshalText(text []byte) error {
	if *p = (Persistence{}); !strings.EqualFold(string(text), "none") {
		return fmt.Errorf("expected none, {snapshot: 5m} or {log: 1s}; got %.40q", text)
	}
	return nil
}

// MarshalText writes the zero Persistence.
func (Persistence) MarshalText() ([]byte, error) { return []byte("none"), nil }

// Check refuses both forms at once.
func (p Persistence) Check() error {
	if p.Snapshot > 0 && p.Log > 0 {
		return errors.New("give snapshot or log, not both")
	}
	return nil
}
