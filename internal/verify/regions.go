package verify

// This file models two regions, each with one instance and its own cache. The second reads from a replica,
// which applies the commits in their order, each at any moment. It also has the jobs that wait for a replica.

import (
	"slices"

	"github.com/cachedrill/cachedrill/internal/assembly"
	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/strategies"
)

const (
	// farInstance is the one in the second region.
	farInstance = 1
	// farShared stands for an instance in the address of what that region's instances share, as anywhere does in the first.
	farShared = -2
)

func (o Options) hasRegions() bool { return o.Regions[1] != "" }

func (o Options) isFar(instance int) bool {
	return o.hasRegions() && (instance == farInstance || instance == farShared)
}

// regionOf returns the name of an instance's region, which is empty if there is only one.
func (o Options) regionOf(instance int) string { return o.Regions[bit(o.isFar(instance))] }

// within returns where a job may run that any instance of a region can take.
func (o Options) within(instance int) int {
	if o.hasRegions() {
		return instance
	}
	return anywhere
}

// lags reports whether an instance's queries go to a replica.
func (m *machine) lags(instance int) bool { return m.allows(ReplicaLag) || m.isFar(instance) }

// awaited returns how many commits the replicas must have applied before a job for the latest can run on an instance.
func (m *machine) awaited(instance int) uint8 { return m.commits * bit(m.lags(instance)) }

func (s *state) waitsForReplica(t task) bool {
	return t.node != nil && int(t.after) > int(s.commits)-len(s.lagging)
}

// replicates reports whether the replicas can apply a commit. In one region that matters only to a job that waits for it.
func (m *machine) replicates(s *state) bool {
	return len(s.lagging) > 0 && (m.hasRegions() || slices.ContainsFunc(s.tasks, s.waitsForReplica))
}

func (m *machine) replicate() bool {
	if !m.replicates(&m.state) {
		return false
	}
	m.lagging = slices.Delete(m.lagging, 0, 1)
	return true
}

// tellRegions starts a job in the other region.
func (m *machine) tellRegions(index int, job strategies.Job, from origin) {
	n := m.tasks[index].node
	if from.place = 1 - n.instance; m.happens(LostMessage) {
		m.noteTask(index, history.Step{What: history.Dropped, Kind: calls.KindTellRegions, Region: m.regionOf(from.place), Why: history.CutOff})
		return
	}
	from.remote = true
	m.addJob(job, from, from.place, n.call().Message())
}

// follow adds the jobs of a trigger for a commit, in each region that hears of it, and reports whether it has any.
func (m *machine) follow(index int, change rows.Write) bool {
	trigger, plan := m.plan.Triggers[index], m.plan
	if trigger.On != assembly.OnChange && trigger.On != assembly.OnReplicated || m.Listing && !plan.Lists && !plan.CoversLists {
		return false
	}
	if trigger.On == assembly.OnReplicated && plan.WritesByRow && !m.Listing {
		change.Key = shownRow
	}
	for region := range 1 + int(bit(m.hasRegions() && plan.Remote != "none")) {
		from := origin{kind: changeLog, nth: int(m.commits), place: 2*index + region, remote: true}
		if plan.Remote == "replicated" {
			from.after = m.awaited(region)
		}
		m.addJob(trigger.Job, from, m.within(region), calls.Message{Write: change})
	}
	return true
}
