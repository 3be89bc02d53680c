package workload

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

const recordedCSV = "time,key,op,size\n5,a,get,10\n5,b,get,20\n6,b,set,20\n6,b,fill,20\n6,b,del,\n"

func record(t *testing.T, s Stream, warmup, duration time.Duration) *Population {
	t.Helper()
	folder, data := t.TempDir(), items(0)
	s.Trace.File = "t.csv"
	if err := os.WriteFile(filepath.Join(folder, "t.csv"), []byte(recordedCSV), 0o666); err != nil {
		t.Fatal(err)
	}
	if err := data.LoadTrace(s, folder, warmup, duration); err != nil {
		t.Fatal(err)
	}
	data.Keys, _ = data.RankTraces([]Stream{s})
	return NewPopulation([]Data{data}, []Stream{s}, 1)
}

func TestATraceKeepsItsRequestsAndTimes(t *testing.T) {
	for _, c := range []struct {
		stream Stream
		warmup time.Duration
		want   string // time, operation, rank and size
	}{
		{Stream{Trace: &Trace{Speed: 1}}, 0, "0s read 1 10, 500ms read 0 20, 1s update 0 20, 1.5s update 0 20"},
		{Stream{Trace: &Trace{Speed: 2, Deletes: "delete"}, At: seconds(1)}, time.Second, "1s read 1 10, 1.25s read 0 20, 1.5s update 0 20, 1.75s delete 0 20"},
		{Stream{Trace: &Trace{Speed: 1, Loop: true}, For: seconds(2)}, time.Second, "-1s read 1 10, -500ms read 0 20, 0s update 0 20, 500ms update 0 20, 1s read 1 10, 1.5s read 0 20"},
		{Stream{Trace: &Trace{Speed: 0.25}}, 0, "0s read 0 10, 2s read 1 20"},
	} {
		p := record(t, c.stream, c.warmup, 3*time.Second)
		g := p.Generator(-c.warmup, 3*time.Second)
		var got []string
		for _, a := range drain(g) {
			got = append(got, fmt.Sprint(a.At, a.Op, p.Rank(a.Key), p.Size(a.Key)))
		}
		if strings.Join(got, ", ") != c.want || g.Err() != nil || c.stream.Requests(c.warmup, 3*time.Second) != float64(len(got)) {
			t.Errorf("got %q and %v, with %g planned\nwant %s", got, g.Err(), c.stream.Requests(c.warmup, 3*time.Second), c.want)
		}
	}
}

func TestARateReplacesATracesTimes(t *testing.T) {
	p := record(t, Stream{Trace: &Trace{Speed: 1, Loop: true}, Rate: perSecond(100)}, 0, 10*time.Second)
	all := drain(p.Generator(0, 10*time.Second))
	wantCount(t, "requests", len(all), 1000)
	for i, a := range all {
		if (p.Rank(a.Key) == 1) != (i%4 == 0) {
			t.Fatalf("request %d is out of order", i)
		}
	}
	if want := []Band{{0, 1, 25, 50, 0}, {1, 1, 25, 0, 0}}; !slices.Equal(p.Bands(0), want) {
		t.Errorf("bands %v, want %v", p.Bands(0), want)
	}
}

func TestATraceThatChangesFailsTheRun(t *testing.T) {
	for text, want := range map[string]string{recordedCSV + "7,b": "line 7", recordedCSV + "7,c,get,1\n": "has changed", "time,key,op,size\n5,a,get,10\n": "has changed"} {
		s := Stream{Trace: &Trace{Speed: 1}}
		p := record(t, s, 0, time.Minute)
		if err := os.WriteFile(s.Trace.path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		g := p.Generator(0, time.Minute)
		if drain(g); g.Err() == nil || !strings.Contains(g.Err().Error(), want) {
			t.Errorf("%v, want %s", g.Err(), want)
		}
	}
}
