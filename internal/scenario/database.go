package scenario

import (
	"time"

	"github.com/cachedrill/cachedrill/units"
)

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

// ReadCapacity returns the reads per second that the database can serve to the service.
func (db DB) ReadCapacity() float64 {
	server := float64(db.Connections) * float64(time.Second) / db.Read.Mean()
	if db.Replicas > 0 {
		return server * float64(db.Replicas)
	}
	return max(0, server-float64(db.Background))
}
