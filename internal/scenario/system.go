package scenario

import (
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
	RetryBudget  *units.Ratio  `yaml:"retry_budget" doc:"the most retries that an instance makes, as a share of its first attempts"`
	Routing      string        `yaml:"routing" default:"random" choices:"random,sticky" doc:"sticky keeps a read-back on its writer's instance"`
	Workers      units.Count   `yaml:"workers" default:"unlimited" min:"1" unlimited:"ok" doc:"requests one instance handles at once; the rest wait"`
	CancelWrites bool          `yaml:"cancel_writes" default:"false" doc:"a timeout also stops a write's handler"`
	MaxInFlight  units.Count   `yaml:"max_in_flight" default:"150k" min:"1" max:"10M" doc:"requests all instances hold at once, with a batch counting as its keys; more are refused"`
}

// Queue is the durable message queue, which also carries broadcasts.
type Queue struct {
	Latency Latency `yaml:"latency" default:"5ms" doc:"from publishing a message to its acknowledgement, and to its delivery"`
}
