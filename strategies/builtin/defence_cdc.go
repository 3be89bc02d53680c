package builtin

import (
	"time"

	. "github.com/cachedrill/cachedrill/strategies"
)

var cdcPart = Part{
	Name: "cdc", Role: Defence,
	Summary:   "A consumer of the change log deletes the entry as well, whatever the pattern does.",
	Guarantee: "A lost invalidation, or a write behind the service's back, is stale no longer than the log's lag and the delay.",
	Failure:   "Each write costs a second miss, and a fill slower than the log still stays until it expires.",
	New:       func() Options { return &cdc{} },
}

type cdc struct {
	Delay time.Duration `yaml:"delay" default:"0s" short:"scalar" doc:"added to the log's own lag, to outlast slow fills and replicas"`
}

func (d *cdc) Build(b *Builder) {
	b.Needs(Fills)
	deleteOnChange(b, d.Delay)
}
