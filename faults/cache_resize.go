package faults

var cacheResizeKind = Kind{
	Name:    "cache-resize",
	Summary: "The cluster grows or shrinks. Slots take their entries along; other shardings leave them behind.",
	New:     func() Options { return &cacheResize{} },
}

type cacheResize struct {
	To int `yaml:"to" required:"true" min:"1" max:"10000" doc:"nodes, each as large as before"`
}

func (f *cacheResize) Inject(target Target, o *Occurrence) {
	target.Conditions().CacheSize.set(o, f.To)
}
