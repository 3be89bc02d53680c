package scenario

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/cachedrill/cachedrill/units"
)

// Latency is a time that varies from call to call.
type Latency = units.Distribution[time.Duration]

// System is what a strategy runs on, and may change for itself.
type System struct {
	App   App   `yaml:"app" doc:"the service's instances"`
	Cache Cache `yaml:"cache" doc:"the shared cache"`
	DB    DB    `yaml:"db" doc:"the database"`
	Queue Queue `yaml:"queue" doc:"the message queue"`
}

// App is the service that runs the strategy.
type App struct {
	Instances    int           `yaml:"instances" default:"4" min:"1" max:"10000" doc:"processes, each with its own memory"`
	Timeout      time.Duration `yaml:"timeout" default:"1s" above:"0s" never:"ok" doc:"how long a client waits for one attempt"`
	Retries      int           `yaml:"retries" default:"0" min:"0" max:"100" doc:"further attempts after an error"`
	Backoff      time.Duration `yaml:"backoff" default:"100ms" doc:"the mean wait before the first retry; it doubles with each"`
	Routing      string        `yaml:"routing" default:"random" choices:"random,sticky" doc:"sticky keeps a read-back on its writer's instance"`
	Workers      units.Count   `yaml:"workers" default:"unlimited" min:"1" unlimited:"ok" doc:"requests one instance handles at once; the rest wait"`
	CancelWrites bool          `yaml:"cancel_writes" default:"false" doc:"a timeout also stops a write's handler"`
	MaxInFlight  units.Count   `yaml:"max_in_flight" default:"150k" min:"1" max:"10M" doc:"requests all instances hold at once; more are refused"`
}

// Cache is the shared cache cluster.
type Cache struct {
	Nodes          int             `yaml:"nodes" default:"1" min:"1" max:"10000" doc:"primary nodes"`
	Capacity       units.Capacity  `yaml:"capacity" default:"unlimited" doc:"of all primaries together, in entries or bytes"`
	Eviction       string          `yaml:"eviction" default:"lru" doc:"what leaves a full node"`
	Expiry         string          `yaml:"expiry" default:"active" choices:"active,lazy" doc:"lazy keeps an expired entry in memory until it is read or evicted"`
	Overhead       Overhead        `yaml:"overhead" default:"redis" doc:"memory per entry beyond its value: redis, or fixed bytes"`
	Latency        Latency         `yaml:"latency" default:"{median: 0.5ms, p99: 2ms}" doc:"round trip to an idle node"`
	OpTime         time.Duration   `yaml:"op_time" default:"10us" doc:"a node's CPU time per command"`
	Threads        int             `yaml:"threads" default:"1" min:"1" max:"256" doc:"per node: 1 is Redis, more is Memcached"`
	Bandwidth      units.Bandwidth `yaml:"bandwidth" default:"10Gbit/s" doc:"per node, or unlimited"`
	Timeout        time.Duration   `yaml:"timeout" default:"100ms" above:"0s" doc:"how long the service waits for a command"`
	Pooled         bool            `yaml:"pooled" default:"true" doc:"connections are kept; otherwise each command opens one"`
	ConnectTime    time.Duration   `yaml:"connect_time" default:"1ms" doc:"to open a connection: per command unless pooled, else once after a restart"`
	Start          string          `yaml:"start" default:"warm" choices:"warm,cold,preloaded" doc:"the steady state, empty, or the most popular keys loaded at one instant"`
	Sharding       string          `yaml:"sharding" default:"slots" choices:"slots,ring,modulo,range" doc:"how a key finds its node"`
	WhenDown       string          `yaml:"when_down" default:"miss" choices:"miss,rehash,gutter" doc:"where the keys of a failed node go"`
	FlushOnRejoin  bool            `yaml:"flush_on_rejoin" default:"false" doc:"a node that was down comes back empty"`
	GutterTTL      time.Duration   `yaml:"gutter_ttl" default:"10s" above:"0s" doc:"the longest TTL on the gutter node"`
	Replicas       int             `yaml:"replicas" default:"0" min:"0" max:"8" doc:"per primary"`
	ReplicationLag Latency         `yaml:"replication_lag" default:"1ms" doc:"how far a replica is behind"`
	Failover       time.Duration   `yaml:"failover" default:"15s" never:"ok" doc:"time to promote a replica"`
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

// DB is the database.
type DB struct {
	Connections       int           `yaml:"connections" default:"64" min:"1" max:"1000000" doc:"queries one server works on at once"`
	Capacity          *units.Rate   `yaml:"capacity" above:"0" doc:"in place of connections: reads per second that one server can serve"`
	Read              Latency       `yaml:"read" default:"{median: 3ms, p99: 20ms}" doc:"time of a read, without waiting"`
	Write             Latency       `yaml:"write" default:"{median: 5ms, p99: 30ms}" doc:"time of a write, without waiting"`
	PerRow            time.Duration `yaml:"per_row" default:"10us" doc:"added for each further row of a bulk query"`
	RowLocks          bool          `yaml:"row_locks" default:"true" doc:"writes to one row wait for each other"`
	MaxWaiting        units.Count   `yaml:"max_waiting" default:"100k" min:"0" max:"10M" doc:"queries waiting for one server; more are refused at once"`
	DropAbandoned     bool          `yaml:"drop_abandoned" default:"false" doc:"a waiting query whose caller has left is skipped"`
	Background        units.Rate    `yaml:"background" default:"0/s" doc:"other services' reads on the primary"`
	Replicas          int           `yaml:"replicas" default:"0" min:"0" max:"64" doc:"read replicas; fills read them"`
	ReplicaLag        Latency       `yaml:"replica_lag" default:"50ms" doc:"how far a replica is behind"`
	PrimaryAfterWrite time.Duration `yaml:"primary_after_write" default:"0s" doc:"a row written this recently is read from the primary"`
	ChangeLag         Latency       `yaml:"change_lag" default:"200ms" doc:"how far the change log's consumers are behind"`
}

// Queue is the durable message queue, which also carries broadcasts.
type Queue struct {
	Latency Latency `yaml:"latency" default:"5ms" doc:"from publishing a message to its acknowledgement, and to its delivery"`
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

// ReadCapacity returns the reads per second that the database can serve to the service.
func (db DB) ReadCapacity() float64 {
	server := float64(db.Connections) * float64(time.Second) / db.Read.Mean()
	if db.Replicas > 0 {
		return server * float64(db.Replicas)
	}
	return max(0, server-float64(db.Background))
}
