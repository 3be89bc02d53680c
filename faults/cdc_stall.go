package faults

var cdcStallKind = Kind{
	Name:    "cdc-stall",
	Summary: "The change log stops delivering, and catches up afterwards.",
	New:     func() Options { return &cdcStall{} },
}

type cdcStall struct{}

func (*cdcStall) Inject(target Target, o *Occurrence) { target.Conditions().ChangeStalled.hold(o) }
