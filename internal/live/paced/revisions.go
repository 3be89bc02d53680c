package paced

// Queries complete in any order, and the simulated rows must see commits in the order of the real ones.
// So each row counts its commits, and a completion that has seen a later commit waits for it.

import (
	"errors"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/engine"
)

// revision is a row after so many commits. A read finds its own by walking on from the latest when it was sent.
type revision struct {
	commits int64
	version rows.Version
	next    *revision
	waiting []func() // for the next
}

var errWentBack = errors.New("the database returned a row as it was before a commit that it had confirmed; is it a replica?")

func (d *realDB) latest(key rows.Key) *revision {
	r := d.revisions[key]
	if r == nil {
		if r = (&revision{version: d.db.Rows.Get(key).Version}); key.ID() < rows.FirstUnknownID {
			d.revisions[key] = r
		}
	}
	return r
}

// reach calls a function with the revision after so many commits, once the simulated rows have them all.
func (r *revision) reach(commits int64, then func(*revision)) {
	for r.commits < commits && r.next != nil {
		r = r.next
	}
	switch {
	case r.commits > commits:
		panic(engine.Aborted{Err: errWentBack})
	case r.commits == commits:
		then(r)
	default:
		r.waiting = append(r.waiting, func() { r.reach(commits, then) })
	}
}

// countdown returns a function that calls another when it has been called so many times.
func countdown(count int, then func()) func() {
	return func() {
		if count--; count == 0 {
			then()
		}
	}
}

// inOrder returns the completion of writes, which applies each to the simulated rows in the order of its row's commits.
func (d *realDB) inOrder(writes []rows.Write, then func(*calls.Answer)) func(commits []int64) {
	for i := range writes {
		writes[i].Key = writes[i].Key.Row()
		d.latest(writes[i].Key)
	}
	return awaited(d.link, func(commits []int64) {
		answer := &calls.Answer{}
		step := countdown(len(writes)+1, func() { then(answer) })
		for i, write := range writes {
			d.latest(write.Key).reach(commits[i]-1, func(r *revision) {
				d.db.Apply(write, nil, answer)
				r.next = &revision{commits: commits[i], version: answer.Value.Version}
				d.revisions[write.Key] = r.next
				step()
				for _, waiter := range r.waiting {
					waiter()
				}
			})
		}
		step()
	})
}
