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
	buffer   [4 * batchSize * recordSize]byte
	unread   []byte
	err      error // of the read that filled the buffer
	records  int64
	promised int64 // the farthest position that a record has named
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
	unread, promised := o.unread, o.promised
	for i := range out {
		record, r := unread[:recordSize], &out[i]
		unread = unread[recordSize:]
		r.Time = time.Duration(binary.LittleEndian.Uint32(record)) * time.Second
		r.Key, r.Size = binary.LittleEndian.Uint64(record[4:]), binary.LittleEndian.Uint32(record[12:])
		next := int64(binary.LittleEndian.Uint64(record[16:]))
		if uint64(next+1) > farthestPosition || r.Size == 0 {
			if next == math.MaxInt64 { // how libCacheSim's newer converters write "never"
				next = -1
			}
			if uint64(next+1) > farthestPosition || [recordSize]byte(record) == [recordSize]byte{} {
				return out[:i], fmt.Errorf("offset %d: this is no oracle-general record; the file is corrupt or in another format", (o.records+int64(i))*recordSize)
			}
			r.Size = max(r.Size, 1)
		}
		promised = max(promised, next)
	}
	o.unread, o.promised, o.records = unread, promised, o.records+int64(len(out))
	return out, nil
}

func (o *oracle) end() error {
	offset := o.records * recordSize
	switch {
	case !errors.Is(o.err, io.EOF) && !errors.Is(o.err, io.ErrUnexpectedEOF):
		return fmt.Errorf("offset %d: %w", offset, o.err)
	case len(o.unread) > 0:
		return fmt.Errorf("offset %d: the last record has %d of its 24 bytes; the file is cut off or in another format", offset, len(o.unread))
	case o.promised > o.records:
		return fmt.Errorf("offset %d: the file is cut off: it ends after request %d, and refers to request %d. To use what is there, give --first %d",
			offset, o.records, o.promised, o.records)
	}
	return io.EOF
}
