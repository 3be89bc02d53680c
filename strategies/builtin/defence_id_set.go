package builtin

import . "github.com/cachedrill/cachedrill/strategies"

var idSetPart = Part{
	Name: "id_set", Role: Defence,
	Summary:   "The exact set of the ids that exist turns the others away before the database.",
	Guarantee: "No unknown or deleted key gets a query.",
	Failure:   "It takes several times a Bloom filter's memory, and a new row is \"not found\" wherever its mark has not arrived.",
	New:       func() Options { return &idSet{} },
}

type idSet struct{ membershipOptions }

func (d *idSet) Build(b *Builder) { d.build(b, StoreSpec{Name: "id set"}, bytesPerID*b.Keys) }
