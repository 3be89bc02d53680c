package faults

import "time"

// Target is a running system, as faults see it.
type Target interface {
	// Nodes returns the cache nodes at a place, as they are now.
	Nodes(NodePlace) []Node
	// Instances returns the app instances at a place.
	Instances(InstancePlace) []Instance
	// Conditions returns the conditions that belong to no node or instance.
	Conditions() *Conditions
	// Tamper changes or deletes a row directly in the database. The row is of the named kind of data, or else of the
	// first. It is drawn by the writes' popularity, or uniformly.
	Tamper(data string, popular, vanish bool)
	// After runs a function later, unless the measured time is over by then.
	After(delay time.Duration, run func())
}

// Node is one cache server.
type Node interface {
	Conditions() *NodeConditions
	// Drop deletes a share of the entries, and returns how many.
	Drop(share float64) int
	// Expire makes a share of the entries expire now, and returns how many.
	Expire(share float64) int
}

// Instance is one process of the service.
type Instance interface {
	Conditions() *InstanceConditions
	// Restart lets it finish its work, empties it, and brings it back after a while.
	Restart(downtime time.Duration)
}

// Conditions are what faults can change in one region's database, change log, queue and cluster.
type Conditions struct {
	DBDown, ReplicasDown     Hold
	DBSlow, ReplicasSlow     Factor
	ReadErrors, WriteErrors  Chance
	ReplicaLag, ChangeLag    Extra
	ChangeStalled, QueueDown Hold
	BroadcastLoss            Chance
	CacheSize                Latest
	RegionDown               Hold
	CutOff                   Outage // from the other regions
}

// NodeConditions are what faults can change in one cache node.
type NodeConditions struct {
	Crashed, Partitioned            Hold
	Slow                            Factor
	LostGets, LostSets, LostDeletes Chance
}

// InstanceConditions are what faults can change in one instance.
type InstanceConditions struct {
	Crashed, Paused, JobsStalled Hold
	NewKeys                      bool // from its next start, it uses other keys in the shared cache
}
