package scenario

import (
	"math"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/units"
	"github.com/cachedrill/cachedrill/workload"
)

// DB is the database.
type DB struct {
	Capacity          *units.Rate   `yaml:"capacity" above:"0" unlimited:"ok" doc:"the most reads per second that one server can serve; by default those of 64 queries at once"`
	Connections       int           `yaml:"connections" default:"64" min:"1" max:"1000000" doc:"the pool: queries that one server lets in at once. Given a capacity, the default is as many as reach it"`
	Contention        units.Ratio   `yaml:"contention" default:"3%" max:"50%" doc:"throughput lost with each doubling of the queries beyond those that reach the capacity"`
	Read              Latency       `yaml:"read" default:"{median: 3ms, p99: 20ms}" doc:"time of a read, without waiting"`
	Write             Latency       `yaml:"write" default:"{median: 5ms, p99: 30ms}" doc:"time of a write, without waiting"`
	VisibleAt         units.Ratio   `yaml:"visible_at" default:"100%" doc:"how far through a write's time its commit shows to readers and frees its row"`
	PerRow            time.Duration `yaml:"per_row" default:"10us" doc:"added for each further row of a bulk query"`
	RowLocks          bool          `yaml:"row_locks" default:"true" doc:"writes to one row wait for each other"`
	PerWaiter         time.Duration `yaml:"per_waiter" default:"2500ns" max:"1s" doc:"added to a write for each writer beyond 64 that waits for its row"`
	MaxWaiting        units.Count   `yaml:"max_waiting" default:"100k" min:"0" max:"10M" doc:"queries waiting for a connection to one server; more are refused at once"`
	DropAbandoned     bool          `yaml:"drop_abandoned" default:"false" doc:"a waiting query whose caller has left is skipped"`
	Background        units.Rate    `yaml:"background" default:"0/s" doc:"other services' reads on the primary"`
	Replicas          int           `yaml:"replicas" default:"0" min:"0" max:"64" doc:"read replicas"`
	ReadFrom          string        `yaml:"read_from" default:"replica" choices:"replica,any" doc:"with any, the primary serves reads as well as the replicas"`
	ReplicaLag        Latency       `yaml:"replica_lag" default:"50ms" doc:"how far a replica is behind"`
	PrimaryAfterWrite time.Duration `yaml:"primary_after_write" default:"0s" doc:"a row written this recently is read from the primary"`
	ChangeLag         Latency       `yaml:"change_lag" default:"200ms" doc:"how far the change log's consumers are behind"`

	// Knee is how many queries a server can work on before they slow each other. It follows from Capacity.
	Knee float64 `yaml:"-"`
}

// DefaultKnee is the Knee of a database whose capacity is not given.
const DefaultKnee = 64

const maxConnections = 1_000_000

// For returns the database with the query times of one kind of data.
func (db DB) For(data workload.Data) DB {
	if data.Read != nil {
		db.Read = *data.Read
	}
	if data.Write != nil {
		db.Write = *data.Write
	}
	return db
}

// Unlimited reports whether neither a capacity nor a pool bounds the database.
func (db DB) Unlimited() bool { return db.Connections == maxConnections && db.Knee >= maxConnections }

// ReadCapacity returns the most reads per second that the database can serve to the service.
func (db DB) ReadCapacity() float64 {
	if db.Unlimited() {
		return math.Inf(1)
	}
	server := min(float64(db.Connections), db.Knee) * float64(time.Second) / db.Read.Mean()
	primary := max(0, server-float64(db.Background))
	if db.Replicas > 0 && db.ReadFrom == "replica" {
		return server * float64(db.Replicas)
	}
	return primary * float64(db.Replicas+1) // reads are dealt evenly, so the primary is the first to fill
}

// defaultRead gives db.read the time of the first kind of data, where every kind has its own. Capacity
// is counted in such reads, and would otherwise rest on a default that no query has.
func (s *Scenario) defaultRead(db *DB, path string) {
	usesDefault := func(d workload.Data) bool { return d.Read == nil }
	if s.source(path, "db.read") == nil && len(s.Data) > 0 && !slices.ContainsFunc(s.Data, usesDefault) {
		db.Read = *s.Data[0].Read
	}
}

// sizeDatabase works out the knee of a strategy's database, and its pool unless that is given.
func (r *reader) sizeDatabase(s *Scenario, db *DB, path string) {
	s.defaultRead(db, path)
	if db.Knee = DefaultKnee; db.Capacity == nil || !r.valid("data", "db", join(path, "db")) {
		return
	}
	if db.Knee = float64(*db.Capacity); !math.IsInf(db.Knee, 1) {
		db.Knee *= db.Read.Mean() / float64(time.Second)
		if db.Knee < 0.5 || db.Knee > maxConnections {
			r.fail(s.source(path, "db.capacity"), "capacity: with these read times it means %.3g queries at once; expected 1 to %d", db.Knee, maxConnections)
		}
	}
	if s.source(path, "db.connections") == nil {
		db.Connections = int(math.Round(min(db.Knee, maxConnections)))
		db.Knee = float64(db.Connections)
	}
}

// poolFollowsCapacity reports whether writing out the default of db.connections would change a strategy's pool.
func (s *Scenario) poolFollowsCapacity() bool {
	hasCapacity := func(strategy Strategy) bool {
		return slices.ContainsFunc(strategy.Systems(), func(system System) bool { return system.DB.Capacity != nil })
	}
	return s.given["db.connections"] == nil && slices.ContainsFunc(s.Strategies, hasCapacity)
}
