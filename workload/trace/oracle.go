package trace

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"time"
)

const (
	recordSize = 24
	// No trace is this long, while any text read as a position is.
	farthestPosition = 1 << 48
)

// oracle reads libCacheSim's binary format: seconds, id, size, and the position of the id's next request.
type oracle struct {
	source   io.Reader
	buffer   [3 * batchSize * recordSize]byte
	unread   []byte
	err      error // of the read that filled the buffer
	records  int64
	empty    *int64 // counts the records of size 0, which are left out
	farthest int64  // the farthest position that a record has named
}

func (o *oracle) decode(out []Request) ([]Request, error) {
	if len(o.unread) < recordSize {
		if o.err != nil {
			return out, o.end()
		}
		var n int
		n, o.err = io.ReadFull(o.source, o.buffer[:])
		o.unread = o.buffer[:n]
	}
	out = out[:min(batchSize, len(o.unread)/recordSize)]
	records := o.unread[:len(out)*recordSize]
	// Nearly every batch is plain, which one test at its end can tell.
	farthest, smallest := unpack(records, out)
	if farthest > farthestPosition || smallest == 0 {
		return o.inspect(records, out)
	}
	o.consume(len(out), int64(farthest)-1)
	return out, nil
}

// consume passes so many records, which name no position beyond farthest.
func (o *oracle) consume(records int, farthest int64) {
	o.unread = o.unread[records*recordSize:]
	o.records += int64(records)
	o.farthest = max(o.farthest, farthest)
}

// unpack returns the farthest position named, plus 1, and the smallest size.
func unpack(records []byte, out []Request) (farthest uint64, smallest uint32) {
	smallest = math.MaxUint32
	for i := range out {
		record, r := (*[recordSize]byte)(records[i*recordSize:i*recordSize+recordSize]), &out[i]
		size := binary.LittleEndian.Uint32(record[12:])
		r.Time, r.Key, r.Size = time.Duration(binary.LittleEndian.Uint32(record[:]))*time.Second, binary.LittleEndian.Uint64(record[4:]), size
		farthest, smallest = max(farthest, binary.LittleEndian.Uint64(record[16:])+1), min(smallest, size)
	}
	return farthest, smallest
}

func (o *oracle) inspect(records []byte, out []Request) ([]Request, error) {
	kept := out[:0]
	for i := range out {
		record := [recordSize]byte(records[i*recordSize:])
		next := int64(binary.LittleEndian.Uint64(record[16:]))
		if next == math.MaxInt64 { // some converters write "never" so
			next = -1
		}
		if uint64(next+1) > farthestPosition || record == [recordSize]byte{} {
			return kept, fmt.Errorf("offset %d: this is no oracle-general record; the file is corrupt or in another format", o.records*recordSize)
		}
		if o.consume(1, next); out[i].Size == 0 {
			*o.empty++
		} else {
			kept = append(kept, out[i])
		}
	}
	return kept, nil
}

func (o *oracle) end() error {
	offset := o.records * recordSize
	switch {
	case !errors.Is(o.err, io.EOF) && !errors.Is(o.err, io.ErrUnexpectedEOF):
		return fmt.Errorf("offset %d: %w", offset, o.err)
	case len(o.unread) > 0:
		return fmt.Errorf("offset %d: the last record has %d of its 24 bytes; the file is cut off or in another format", offset, len(o.unread))
	case o.farthest > o.records:
		return fmt.Errorf("offset %d: the file is cut off: it ends after request %d, and refers to request %d. To use what is there, give --first %d",
			offset, o.records, o.farthest, o.records-*o.empty)
	}
	return io.EOF
}
