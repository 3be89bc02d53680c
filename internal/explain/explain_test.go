package explain

import (
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/rows"
)

func TestMermaidKeepsNamesAsText(t *testing.T) {
	got := Mermaid(&results.Story{Title: "t", Cause: "late fill", Steps: []results.Step{
		{Who: "a;b\nend", Action: "get", Place: "%%{x}", Result: "<b>#"},
		{Action: "drops v1", Place: "%%{x}"},
	}})
	want := `sequenceDiagram
    title t
    participant p0 as a#59;b#10;end
    participant p1 as #37;#37;#123;x#125;
    p0->>p1: get: #60;b#62;#35;
    Note over p1: drops v1
    Note over p0,p1: Cause: late fill
`
	if got != want {
		t.Error(got)
	}
}

func TestMermaidSeesNoStyleOrOptionInAName(t *testing.T) {
	got := Mermaid(&results.Story{Title: "style a:b;c", Steps: []results.Step{{Who: "wrap: job", Action: "begins"}}})
	want := `sequenceDiagram
    title style a#58;b#59;c
    participant p0 as wrap#58; job
    Note over p0: begins
`
	if got != want {
		t.Error(got)
	}
}

// One copy outlives 200,000 writes. The story must name the first, without keeping the others.
func TestAHotRowTakesLittleMemory(t *testing.T) {
	const writes = 200_000
	read := measure.Incident{Done: 1, At: writes + 1, Span: writes}
	r := NewRecorder(measure.Incidents{Read: &read}, func() {})
	old := rows.Value{}.WithSize(1).From(rows.FromCache)
	r.Observe(history.Step{What: history.Stored, Place: "cache", Value: old, Why: history.AtStart})
	before := liveBytes()
	for i := 1; i <= writes; i++ {
		step := history.Step{
			At: time.Duration(i), Actor: history.Actor{ID: uint32(i), Role: history.Writer}, Op: rows.Update, Before: rows.Version(i - 1),
			Value: rows.Value{Version: rows.Uncommitted | rows.Version(i)}, Answer: calls.Answer{Value: rows.Value{Version: rows.Version(i)}},
		}
		for _, step.What = range []history.Happening{history.Began, history.Committed, history.Answered, history.Ended} {
			r.Observe(step)
		}
	}
	if grown := liveBytes() - before; grown > 2<<20 {
		t.Errorf("it holds %d bytes", grown)
	}
	step := history.Step{At: read.At, Arrived: read.At, Actor: history.Actor{ID: writes + 1, Role: history.Reader}, Place: "cache", Answer: calls.Answer{Value: old, Found: true}}
	for _, step.What = range []history.Happening{history.Called, history.Answered} {
		r.Observe(step)
	}
	if story := r.Explanation().Read; story == nil || story.Cause != string(Expiry) || !strings.Contains(Text(story), "acknowledges v2") {
		t.Errorf("got %+v", story)
	}
}

func liveBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}
