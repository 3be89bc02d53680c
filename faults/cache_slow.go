package faults

var cacheSlowKind = Kind{
	Name:    "cache-slow",
	Summary: "Nodes take longer over each round trip and each command.",
	New:     func() Options { return &cacheSlow{} },
}

type cacheSlow struct {
	NodePlace
	Factor float64 `yaml:"factor" default:"10" above:"0" max:"1000000" doc:"multiplies the times"`
}

func (f *cacheSlow) Inject(target Target, o *Occurrence) {
	for _, node := range target.Nodes(f.NodePlace) {
		node.Conditions().Slow.set(o, f.Factor)
	}
}

func (f *cacheSlow) addTo(sum *Summary) { sum.CacheSlow *= max(f.Factor, 1) }
