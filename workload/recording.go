package workload

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/units"
	"github.com/cachedrill/cachedrill/workload/trace"
)

// Trace is a recorded file whose requests a stream sends.
type Trace struct {
	File    string      `yaml:"file" short:"scalar" required:"true" doc:"the trace, relative to the scenario's file"`
	Speed   float64     `yaml:"speed" default:"1" min:"0.000001" max:"1000000" doc:"how many times faster than recorded"`
	Loop    bool        `yaml:"loop" default:"false" doc:"starts again at its end, instead of stopping"`
	Deletes string      `yaml:"deletes" default:"update" choices:"update,delete" doc:"what a recorded delete did to the row: changed it, so that its entry was dropped, or removed it"`
	Format  string      `yaml:"format" choices:"oracle-general,txt,csv,twitter,meta,monitor,access-log" doc:"by default it follows from the file's name and start"`
	Key     string      `yaml:"key" doc:"a table's column of keys, by name or number from 1"`
	Time    string      `yaml:"time" doc:"a table's column of times, or none"`
	Size    string      `yaml:"size" doc:"a table's column of sizes, or none"`
	Op      string      `yaml:"op" doc:"a table's column of operations, or none"`
	First   units.Count `yaml:"first" min:"1" doc:"reads only so many requests of the file"`

	*recording // set by LoadTrace
}

// recording is what a first pass over a trace found out about the part that a run plays.
type recording struct {
	path      string
	inMemory  []trace.Request // in place of a file
	rows      *recordedRows
	requests  int64
	whole     bool          // the run reaches the file's end
	length    time.Duration // on the trace's clock
	tick      time.Duration // of that clock
	rate      float64       // the mean, per second of the run
	peak      float64
	reads     []int64 // by a row's number, and by rank once they are ranked
	writes    []int64
	notes     []string
	planned   float64       // how many requests a run sends
	remaining time.Duration // of the stream's time, once the trace has ended
}

// recordedRows is the keys of all traces on one kind of data. The same name is the same row.
type recordedRows struct {
	numbers flat.Index // from a trace's key to its row's number, from 1; later its rank, from 1
	keys    []uint64
	sizes   []uint32 // 0 where no trace has one
}

func (t *Trace) open() (*trace.Reader, error) {
	if t.inMemory != nil {
		return trace.FromRequests(t.inMemory), nil
	}
	return trace.Open(t.path, trace.Options{Format: t.Format, Key: t.Key, Time: t.Time, Size: t.Size, Op: t.Op, First: int64(t.First)})
}

// LoadTrace reads a stream's trace, which lies relative to a folder, for a run of that length. Once
// all of its streams are loaded, the data needs RankTraces.
func (d *Data) LoadTrace(s Stream, folder string, warmup, duration time.Duration) error {
	t := s.Trace
	d.recorded = cmp.Or(d.recorded, &recordedRows{})
	t.recording = &recording{path: t.File, rows: d.recorded, whole: true, tick: time.Minute}
	if !filepath.IsAbs(t.File) {
		t.path = filepath.Join(folder, t.File)
	}
	if info, err := os.Stat(t.path); err == nil && !info.Mode().IsRegular() {
		return units.Blame("trace", "%s must be a plain file, since every run reads it", t.path)
	}
	reader, err := t.open()
	if err != nil {
		return units.Blame("trace", "%v", err)
	}
	defer reader.Close()
	from, to := s.playing(-warmup, duration)
	mostRequests, mostTime := math.Inf(1), float64(to-from)*t.Speed
	if s.Rate != nil {
		t.planned = s.drawnRequests(warmup, duration)
		mostRequests, mostTime = t.planned+10*math.Sqrt(t.planned)+100, math.Inf(1)
	}
	if err := t.scanFile(reader, mostRequests, mostTime); err != nil {
		return units.Blame("trace", "%v", err)
	}
	if s.Rate != nil {
		t.rate, t.peak = s.startingRate(), s.Rate.peak()
		if short := t.planned - float64(t.requests); short > 0 && !t.Loop {
			t.planned, t.remaining = float64(t.requests), time.Duration(short/t.planned*float64(to-from))
		}
		return nil
	}
	if err := reader.Disorder(); err != nil {
		return units.Blame("trace", "%s: %v", t.path, err)
	}
	if t.length == 0 && t.whole {
		return units.Blame("trace", "%s has no times; give the stream a rate, such as 5k/s", t.path)
	}
	t.measure(to - from)
	return nil
}

// Play returns a kind of data and a stream that sends these requests at their own times, and how long that takes.
func Play(requests []trace.Request, name string) (Data, Stream, time.Duration, error) {
	d := Data{Name: name, ValueSize: units.Constant[units.Bytes](1024), recorded: &recordedRows{}}
	t := &Trace{Speed: 1, recording: &recording{inMemory: requests, rows: d.recorded, whole: true, tick: time.Minute}}
	s := Stream{Name: name, Data: name, Batch: 1, Trace: t}
	if err := t.scanFile(trace.FromRequests(requests), math.Inf(1), math.Inf(1)); err != nil {
		return d, s, 0, err
	}
	t.measure(0)
	d.Keys, _ = d.RankTraces([]Stream{s})
	return d, s, t.length, nil
}

// scanFile reads the whole file, so that damage anywhere in it is found, and counts the part within the bounds.
func (t *Trace) scanFile(reader *trace.Reader, mostRequests, mostTime float64) error {
	var second, inSecond float64
	err := reader.Each(func(requests []trace.Request) error {
		for i := 0; i < len(requests) && t.whole; i++ {
			r := &requests[i]
			if !r.Op.Traffic() {
				continue
			}
			if t.whole = float64(t.requests) < mostRequests && float64(r.Time) <= mostTime; r.Time%t.tick != 0 {
				t.tick = tickOf(r.Time)
			}
			if !t.whole {
				break
			}
			if now := math.Floor(r.Time.Seconds()); now > second {
				second, inSecond = now, 0
			}
			inSecond++
			t.requests, t.length, t.peak = t.requests+1, r.Time, max(t.peak, inSecond)
			t.count(r)
		}
		return nil
	})
	if t.notes = reader.Notes(); err == nil && t.requests == 0 {
		err = errors.New(t.path + " holds no read, write or delete within the run")
	}
	if reader.GuessedColumns {
		t.notes = append(t.notes, "No column is named key, so the columns were guessed: "+reader.Columns()+". If that is right, set the trace's key to say so.")
	}
	return err
}

// tickOf returns the coarsest clock resolution, of a second or less, that can represent a time exactly.
func tickOf(at time.Duration) time.Duration {
	tick := time.Second
	for at%tick != 0 {
		tick /= 10
	}
	return tick
}

func (t *Trace) count(r *trace.Request) {
	all := t.rows
	number := int(all.numbers.Get(r.Key))
	if number == 0 {
		all.keys, all.sizes = append(all.keys, r.Key), append(all.sizes, 0)
		number = len(all.keys)
		all.numbers.Put(r.Key, uint32(number))
	}
	for len(t.reads) < number {
		t.reads, t.writes = append(t.reads, 0), append(t.writes, 0)
	}
	if all.sizes[number-1] == 0 {
		all.sizes[number-1] = r.Size
	}
	if r.Op == trace.Read {
		t.reads[number-1]++
	} else {
		t.writes[number-1]++
	}
}

// measure works out the rates of a trace that is played at its recorded times for the given span.
func (t *Trace) measure(span time.Duration) {
	// Add an average gap after the last request, so that a loop does not start again at the same instant.
	t.length += max(t.tick, t.length/time.Duration(max(1, t.requests-1)))
	lasts := float64(t.length) / t.Speed
	t.rate, t.planned = float64(t.requests)/lasts*float64(time.Second), float64(t.requests)
	t.peak = max(t.rate, t.peak*t.Speed/max(1, t.tick.Seconds()))
	if t.whole && t.Loop {
		t.planned = t.rate * span.Seconds()
	} else if t.whole && lasts < float64(span) {
		t.remaining = span - time.Duration(lasts)
	}
}

// RankTraces orders the keys of the data's traces by their requests, so that an attack, a fault or
// a defence that goes for popular rows finds theirs. It returns how many keys there are, and how
// many of them have a size.
func (d *Data) RankTraces(streams []Stream) (keys, sized units.Count) {
	all := d.recorded
	order, totals := make([]uint32, len(all.keys)), make([]int64, len(all.keys))
	var traces []*Trace
	for _, s := range streams {
		if t := s.Trace; t != nil && t.recording != nil && t.rows == all {
			traces = append(traces, t)
			for i := range t.reads {
				totals[i] += t.reads[i] + t.writes[i]
			}
		}
	}
	for i := range order {
		order[i] = uint32(i)
	}
	slices.SortFunc(order, func(a, b uint32) int { return cmp.Or(cmp.Compare(totals[b], totals[a]), cmp.Compare(a, b)) })
	for rank, i := range order {
		if all.numbers.Put(all.keys[i], uint32(rank+1)); all.sizes[i] > 0 {
			sized++
		}
	}
	all.keys, all.sizes = nil, reordered(all.sizes, order)
	for _, t := range traces {
		t.reads, t.writes = reordered(t.reads, order), reordered(t.writes, order)
	}
	return units.Count(len(order)), sized
}

func reordered[T any](items []T, order []uint32) []T {
	sorted := make([]T, len(order))
	for to, from := range order {
		if int(from) < len(items) {
			sorted[to] = items[from]
		}
	}
	return sorted
}

// Recorded reports whether a trace was loaded for the data.
func (d Data) Recorded() bool { return d.recorded != nil }

// Path returns where the file of a loaded trace is.
func (t *Trace) Path() string { return t.path }

// Warnings says what a reader of the results must know of the stream's trace.
func (s Stream) Warnings() (all []string) {
	if s.Trace == nil {
		return nil
	}
	for _, note := range s.Trace.notes {
		all = append(all, "The trace of "+s.Name+": "+note)
	}
	if left := s.Trace.remaining.Round(time.Second); left > 0 {
		all = append(all, fmt.Sprintf("The trace of %s ends about %v early, and the silence counts in every mean rate. Shorten the duration, or give it loop: true.", s.Name, left))
	}
	return all
}
