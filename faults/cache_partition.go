package faults

var cachePartitionKind = Kind{
	Name:    "cache-partition",
	Summary: "Nodes do not answer, and keep their data.",
	New:     func() Options { return &cachePartition{} },
}

type cachePartition struct{ NodePlace }

func (f *cachePartition) Inject(target Target, o *Occurrence) {
	for _, node := range target.Nodes(f.NodePlace) {
		node.Conditions().Partitioned.hold(o)
	}
}
