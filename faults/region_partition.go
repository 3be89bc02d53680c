package faults

var regionPartitionKind = Kind{
	Name:    "region-partition",
	Summary: "A region is cut off from the others. Queries across the link fail, deletes across it are lost, and replicas get nothing until it is over.",
	New:     func() Options { return &regionPartition{} },
}

type regionPartition struct{}

func (regionPartition) Inject(target Target, o *Occurrence) { target.Conditions().CutOff.hold(o) }
