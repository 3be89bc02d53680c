package strategies_test

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/cachedrill/cachedrill/internal/assembly"
	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/replaylog"
	"github.com/cachedrill/cachedrill/internal/simtest"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/strategies"
)

// desk runs a strategy's requests one at a time, and notes what each sends.
type desk struct {
	replaylog.Log
	plan  *assembly.Plan
	cells map[[2]uint64]calls.Cell // by store and key
	jobs  []func(strategies.Env) error

	request   string
	cacheDown bool
	sent      []string
	queries   int
}

// Perform implements replaylog.Host.
func (d *desk) Perform() bool {
	call, answer := d.Call, d.Record()
	switch shared := call.Target == calls.SharedCache; {
	case call.Kind == calls.KindCommand && shared && d.cacheDown:
		answer.Err = calls.ErrCache
	case call.Kind == calls.KindCommand:
		at := [2]uint64{uint64(call.Target), uint64(call.Key)}
		cell := d.cells[at]
		got := cell.Apply(&call.Command, 0)
		answer.Value, answer.Found, answer.Done = got.Value.From(rows.FromCache), got.Found, got.Done
		if d.cells[at] = cell; shared {
			d.sent = append(d.sent, call.Verb.String())
		}
	case call.Kind == calls.KindRead:
		answer.Value = rows.Value{}.WithSize(1).From(rows.FromDB)
		if d.queries++; d.request == "read-absent" {
			answer.Value = answer.Value.With(rows.Absent)
		} else if d.request == "read-failing" {
			answer.Err = calls.ErrDB
		}
	case call.Kind == calls.KindSpawn && call.TTL == 0:
		d.jobs = append(d.jobs, func(env strategies.Env) error { return d.plan.Jobs[call.Target].Run(env, call.Message()) })
	}
	return true
}

func (d *desk) handle(handler func(strategies.Env) error) error {
	d.Clear()
	d.Rewind()
	d.Host = d
	d.Caller.Token++
	return handler(assembly.NewEnv(&d.Log))
}

// send carries out a request and the jobs that it starts, and describes them as compare.py does.
func (d *desk) send(request string) string {
	d.request, d.sent, d.queries, d.jobs = request, nil, 0, nil
	outcome := "ok"
	if d.handle(func(env strategies.Env) error {
		if request == "write" {
			return d.plan.Steps.Write(env, rows.Write{Op: rows.Update})
		}
		_, err := d.plan.Steps.Read(env, 0)
		return err
	}) != nil {
		outcome = "error"
	}
	for _, job := range d.jobs {
		_ = d.handle(job) // no client hears of it
	}
	return fmt.Sprint(cmp.Or(strings.Join(d.sent, " "), "-"), " | ", d.queries, " | ", outcome)
}

// The file holds what the real libraries did on a real Redis. bench/libraries/compare.py writes it.
func TestPresetsDoWhatTheirLibrariesDo(t *testing.T) {
	cases := map[string]string{
		"miss": "read", "hit": "read read", "write": "read write", "read after a write": "read write read",
		"missing row": "read-absent", "missing row again": "read-absent read-absent", "failing query": "read-failing",
		"read with a failing cache": "stop read", "write with a failing cache": "stop write",
	}
	// rockscache looks and locks in one script, where the preset looks first.
	asVerbs := strings.NewReplacer("eval:luaGet eval:luaSet", "get get-or-lease set-with-lease", "eval:luaGet eval:luaUnlock", "get get-or-lease release-lease",
		"eval:luaGet", "get", "eval:delete", "outdate", "set:nx", "set-if-absent", "mget", "get", "unlink", "delete", "del", "delete")
	recorded, err := os.ReadFile("testdata/libraries.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(recorded)) {
		fields := strings.SplitN(strings.TrimSpace(line), " | ", 3)
		design := fields[0]
		if design == "rockscache" {
			design += ", on_invalidate_error: fail" // it hands the error to its caller, as the driver does
		}
		plan, err := assembly.Build(simtest.Parse(t, calm.text(design)).Strategies[0].Specs[0], strategies.Setting{Keys: 1, Instances: 1, CacheNodes: 1})
		if err != nil {
			t.Fatal(err)
		}
		d, got := &desk{plan: plan, cells: map[[2]uint64]calls.Cell{}}, ""
		for request := range strings.FieldsSeq(cases[fields[1]]) {
			if d.cacheDown = d.cacheDown || request == "stop"; request != "stop" {
				got = d.send(request)
			}
		}
		if want := asVerbs.Replace(fields[2]); got != want {
			t.Errorf("%s, %s: got %q, want %q", fields[0], fields[1], got, want)
		}
	}
}
