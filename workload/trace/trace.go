// Package trace reads recorded traffic as a stream, in memory that does not grow with the file.
package trace

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"
)

// Op is what a request did to the recorded cache.
type Op uint8

// The operations.
const (
	Read Op = iota
	Write
	Increment
	Delete
	Fill   // stores what a read just missed, so it is no traffic of its own
	Expire // only gives a key a TTL
)

// Traffic reports whether a client asked for it.
func (o Op) Traffic() bool { return in(o, 1<<Read|1<<Write|1<<Increment|1<<Delete) }

// UsesValue reports whether a client reads or stores the key's value.
func (o Op) UsesValue() bool { return in(o, 1<<Read|1<<Write|1<<Increment) }

// in tests a set with a bit for each Op. Unlike a chain of comparisons it has no branch, which a
// replay would often mispredict.
func in(o Op, set uint32) bool { return set>>(o&31)&1 != 0 }

// Request is one operation on one key.
type Request struct {
	Time      time.Duration // since the first request; it never goes back
	Key       uint64        // a number stands for itself, and text for its hash
	Size      uint32        // of the value, or 0 if unknown
	TTL       float32       // in seconds, or 0
	Op        Op
	Guessed   bool // Size is the mean of other keys
	Missed    bool // the trace says that this read missed
	MayBeFill bool // this write may have refilled an evicted key
}

// Options say how to read a trace. The zero value finds out from the file.
type Options struct {
	Format              string
	Key, Time, Size, Op string // a table's columns: a name, a number from 1, or "none"
	First               int64  // stop after so many requests, unless 0

	// Named, if set, is told the text of each key that is no number, no later than its request.
	Named func(key uint64, name []byte)
	// Progress, if set, is told how much of a file from Open has been read.
	Progress func(share float64)
}

// Error is a trace that cannot be read, or not in the way that was asked for.
type Error struct {
	Name string
	Err  error
}

func (e Error) Error() string { return e.Name + ": " + e.Err.Error() }
func (e Error) Unwrap() error { return e.Err }

// decoder appends about a batch of requests, with times on the file's own clock. At the end it
// returns io.EOF, possibly with requests.
type decoder interface {
	decode(out []Request) ([]Request, error)
}

// batchSize keeps a batch within the processor's cache.
const batchSize = 1024

// Reader reads one trace.
type Reader struct {
	Name, Format string
	Timed, Sized bool // its requests have times, and sizes

	GuessedColumns bool // neither an option nor a sure name gave the key's column

	// Of the requests so far:
	Counts     [Expire + 1]int64 // by operation
	ReadBytes  int64
	MayBeFills int64

	columns []column // of a table: those that are read
	options Options
	decoder decoder
	closers []io.Closer
	batch   []Request
	err     error

	count          int64
	origin, latest time.Duration
	disorder       int64 // the first request that is over a second earlier than one before it
	guesses        int64
	empty          int64 // records of size 0
	repeats        repeats
	skipped        map[string]int64 // by command
	notes          []string
}

// Open reads a file, which may be compressed.
func Open(path string, options Options) (*Reader, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, Error{path, errors.Unwrap(err)}
	}
	var source io.Reader = file
	if info, err := file.Stat(); err == nil && info.Size() > 0 && options.Progress != nil {
		source = &progressReader{source: file, size: info.Size(), tell: options.Progress}
	}
	r, err := NewReader(source, path, options)
	if err != nil {
		file.Close()
		return nil, err
	}
	r.closers = append(r.closers, file)
	return r, nil
}

type progressReader struct {
	source     io.Reader
	done, size int64
	tell       func(share float64)
}

func (w *progressReader) Read(p []byte) (int, error) {
	n, err := w.source.Read(p)
	w.done += int64(n)
	w.tell(min(1, float64(w.done)/float64(w.size)))
	return n, err
}

// NewReader reads a stream. The name is for messages, and a hint at the format.
func NewReader(source io.Reader, name string, options Options) (*Reader, error) {
	r := &Reader{Name: name, options: options, skipped: map[string]int64{}, batch: make([]Request, 0, batchSize)}
	plain, err := r.decompress(bufio.NewReaderSize(source, headSize))
	if err == nil {
		err = r.chooseDecoder(plain)
	}
	if err != nil {
		r.Close()
		return nil, Error{name, err}
	}
	return r, nil
}

// FromRequests returns a reader of requests that are in memory.
func FromRequests(requests []Request) *Reader {
	return &Reader{Name: "the trace", Timed: true, decoder: &inMemory{requests}}
}

type inMemory struct{ left []Request }

func (m *inMemory) decode(out []Request) ([]Request, error) {
	n := min(batchSize, len(m.left))
	if out, m.left = append(out, m.left[:n]...), m.left[n:]; n == 0 {
		return out, io.EOF
	}
	return out, nil
}

// Next returns the next requests, which are valid until it is called again, or else io.EOF or an Error.
func (r *Reader) Next() ([]Request, error) {
	r.batch = r.batch[:0]
	for len(r.batch) == 0 && r.err == nil {
		r.batch, r.err = r.decoder.decode(r.batch)
	}
	if left := r.options.First - r.count; r.options.First > 0 && int64(len(r.batch)) >= left {
		r.batch, r.err = r.batch[:left], io.EOF
	}
	switch {
	case r.err != nil && !errors.Is(r.err, io.EOF):
		return nil, Error{r.Name, r.err}
	case len(r.batch) == 0 && r.count == 0:
		return nil, Error{r.Name, errors.New(strings.TrimSpace("it holds no requests. " + strings.Join(r.Notes(), " ")))}
	case len(r.batch) == 0 && r.repeats.none() && r.repeats.refusal != nil && r.count != r.options.First:
		return nil, Error{r.Name, r.repeats.refusal}
	case len(r.batch) == 0:
		return nil, io.EOF
	}
	r.review()
	r.repeats.look(r.batch)
	r.count += int64(len(r.batch))
	return r.batch, nil
}

// Each calls visit with every batch, until it fails or the trace ends.
func (r *Reader) Each(visit func([]Request) error) error {
	for {
		batch, err := r.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := visit(batch); err != nil {
			return err
		}
	}
}

// review counts the batch, and puts its times in order.
func (r *Reader) review() {
	if r.count == 0 {
		r.origin = r.batch[0].Time
	}
	batch, origin := r.batch, r.origin
	latest, readBytes := r.latest, r.ReadBytes
	r.Counts[Read] += int64(len(batch))
	for i := range batch {
		q := &batch[i]
		if q.Time -= origin; q.Time < latest {
			if q.Time < latest-time.Second && r.disorder == 0 {
				r.disorder = r.count + int64(i) + 1
			}
			q.Time = latest
		}
		latest = q.Time
		if q.Op == Read {
			readBytes += int64(q.Size)
		} else {
			r.Counts[Read]--
			r.Counts[q.Op]++
			if q.MayBeFill {
				r.MayBeFills++
			}
		}
	}
	r.latest, r.ReadBytes = latest, readBytes
}

// Disorder returns an error if the times read so far go back by over a second.
func (r *Reader) Disorder() error {
	if r.disorder == 0 {
		return nil
	}
	return fmt.Errorf("its times go back at request %d; sort it by time, the oldest first", r.disorder)
}

// Notes says what was skipped, guessed or doubtful so far. It never quotes a value.
func (r *Reader) Notes() []string {
	notes := append([]string{}, r.notes...)
	if len(r.skipped) > 0 {
		notes = append(notes, r.skippedNote())
	}
	if 100*r.MayBeFills > r.Counts[Read] {
		notes = append(notes, fmt.Sprintf("%d stores came right after a read of a key that had been cached, and changed its value. They count as writes. "+
			"The capture does not show whether they were refills after an eviction instead.", r.MayBeFills))
	}
	if r.empty > 0 {
		notes = append(notes, fmt.Sprintf("Skipped, as libCacheSim skips them: records of size 0 (%d).", r.empty))
	}
	if r.repeats.none() {
		notes = append(notes, "No key was seen twice, so no cache can hit. Check that the key is read from the right place.")
	}
	if r.guesses > 0 {
		notes = append(notes, fmt.Sprintf("The trace gives no size for %d of its requests, which got the mean of the known sizes.", r.guesses))
	}
	if err := r.Disorder(); err != nil {
		notes = append(notes, fmt.Sprintf("Requests were taken in the file's order, but %v.", err))
	}
	return notes
}

// Columns says which columns of a table are read, such as `key from "url", time from "ts"`. It is empty for other formats.
func (r *Reader) Columns() string {
	parts := make([]string, len(r.columns))
	for i, column := range r.columns {
		parts[i] = column.String()
	}
	return strings.Join(parts, ", ")
}

func (r *Reader) skippedNote() string {
	names := slices.SortedFunc(maps.Keys(r.skipped), func(a, b string) int {
		return cmp.Or(cmp.Compare(r.skipped[b], r.skipped[a]), cmp.Compare(a, b))
	})
	for i, name := range names {
		names[i] = fmt.Sprintf("%s (%d)", name, r.skipped[name])
	}
	return "Skipped, as no read, write or delete of a key: " + strings.Join(names, ", ") + "."
}

// Close releases the file.
func (r *Reader) Close() {
	for _, c := range r.closers {
		c.Close()
	}
	r.closers = nil
}
