package faults

var regionDownKind = Kind{
	Name:    "region-down",
	Summary: "A region's instances, cache and database servers crash, and its traffic goes to the others. No other primary takes over from the first region's.",
	New:     func() Options { return &regionDown{} },
}

type regionDown struct{}

func (regionDown) Inject(target Target, o *Occurrence) {
	target.Conditions().RegionDown.hold(o) // first, so that the requests that die are tried again elsewhere
	(&appCrash{}).Inject(target, o)
	(&cacheCrash{}).Inject(target, o)
	(&dbOutage{}).Inject(target, o)
}
