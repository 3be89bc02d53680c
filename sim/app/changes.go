package app

// This file carries the news of a write to the jobs that wait for it, in its own region and in the others.

import (
	"time"

	"github.com/cachedrill/cachedrill/internal/assembly"
	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/db"
	"github.com/cachedrill/cachedrill/sim/queue"
)

// committed hands a commit to the change log's consumers in every region.
func (s *Service) committed(by db.Client, write rows.Write, before rows.Version, row rows.Value) {
	if home := s.Regions[0]; home.tap.Watches(write.Key) {
		writer, _ := by.(*task)
		home.observeCommit(writer, write, before, row, false)
	}
	write.Value = row
	for _, a := range s.Regions {
		k := a.Kinds[write.Key.Data()]
		a.addChangeJobs(k, assembly.OnChange, write)
		a.addChangeJobs(k, assembly.OnReplicated, write)
		for i := 0; k.isShown && i < len(a.Kinds); i++ {
			if pages := a.Kinds[i]; pages.WritesByRow && a.pages.Shows(i, k.Index) {
				a.addChangeJobs(pages, assembly.OnReplicated, write)
			}
		}
	}
}

// addChangeJobs adds a kind's jobs for a commit.
func (a *App) addChangeJobs(k *Kind, occasion assembly.Occasion, change rows.Write) {
	for _, trigger := range k.Triggers {
		if trigger.On != occasion {
			continue
		}
		if due, hears := a.hearsAt(k, occasion, change.Key); hears {
			a.addJob(k, &k.Jobs[trigger.Job], calls.Message{Write: change}, queue.ChangeLog, nil, due+trigger.Span)
		}
	}
}

// hearsAt returns when the region's consumers get a commit that has just been made, if they do.
func (a *App) hearsAt(k *Kind, occasion assembly.Occasion, key rows.Key) (due time.Duration, hears bool) {
	switch {
	case occasion == assembly.OnReplicated:
		return a.queue.AfterReplica(a.servers.Applied(key)), true
	case k.Remote == "replicated":
		return max(a.queue.ChangeDue(), a.servers.Applied(key)), true
	case a == a.service.Regions[0]:
		return a.queue.ChangeDue(), true
	default:
		return a.servers.Reach(a.queue.ChangeDue() + a.servers.TimeFromPrimary()), k.Remote != "none"
	}
}

// tellRegions starts the job that the task's call asks for in each other region.
func (t *task) tellRegions() {
	a := t.app
	for _, other := range a.service.Regions {
		if other == a {
			continue
		}
		in := other.pick(uint32(t.rand.Uint64()))
		if a.servers.CutOffFrom(other.servers) || in == nil {
			t.observeCutOff(other)
			continue
		}
		due := t.now + a.servers.TimeTo(other.servers)
		j := t.newJob(queue.Broadcast, in, due)
		j.Spec, j.Remote = &other.Kinds[t.kind.Index].Jobs[t.Call.Target], true
		other.queue.Add(&j, due)
	}
}
