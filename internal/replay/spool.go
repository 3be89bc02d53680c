package replay

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/workload/trace"
)

const spooledSize = 21

// spool keeps a trace in a temporary file, for caches that must know all of it before they start.
// The trace itself is thus read once, and may be a pipe.
type spool struct {
	file      *os.File
	keys      flat.Index // to each key's number, from 1
	lastUse   []int64    // by that number less 1
	nextReads []int64
}

func newSpool(from source, withNextReads bool) (*spool, error) {
	file, err := os.CreateTemp("", "cachedrill-replay-")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name()) // where an open file can go, even a killed process leaves nothing
	s, writer := &spool{file: file}, bufio.NewWriterSize(file, 1<<18)
	err = from(func(requests []trace.Request) error {
		for i := range requests {
			r := &requests[i]
			s.note(r, withNextReads)
			record := binary.LittleEndian.AppendUint64(writer.AvailableBuffer(), r.Key)
			record = binary.LittleEndian.AppendUint64(record, uint64(r.Time))
			if _, err := writer.Write(append(binary.LittleEndian.AppendUint32(record, r.Size), byte(r.Op))); err != nil {
				return fmt.Errorf("%w; TMPDIR chooses where the trace's copy goes", err)
			}
		}
		return nil
	})
	if err == nil {
		err = writer.Flush()
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *spool) note(r *trace.Request, withNextReads bool) {
	position := int64(len(s.nextReads))
	if withNextReads {
		s.nextReads = append(s.nextReads, neverRead)
	}
	switch number := s.keys.Get(r.Key); {
	case !r.Op.Traffic() || number == 0 && r.Op == trace.Delete:
	case number == 0:
		s.keys.Put(r.Key, uint32(s.keys.Len()+1))
		if withNextReads {
			s.lastUse = append(s.lastUse, position)
		}
	case withNextReads:
		if r.Op == trace.Read {
			s.nextReads[s.lastUse[number-1]] = position
		}
		s.lastUse[number-1] = position
	}
}

// each is a source.
func (s *spool) each(visit func([]trace.Request) error) error {
	requests := make([]trace.Request, 4096)
	buffer := make([]byte, len(requests)*spooledSize)
	for offset := int64(0); ; offset += int64(len(buffer)) {
		n, err := s.file.ReadAt(buffer, offset)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		for i := range n / spooledSize {
			record := buffer[i*spooledSize:]
			requests[i] = trace.Request{
				Key: binary.LittleEndian.Uint64(record), Time: time.Duration(binary.LittleEndian.Uint64(record[8:])),
				Size: binary.LittleEndian.Uint32(record[16:]), Op: trace.Op(record[20]),
			}
		}
		if err := visit(requests[:n/spooledSize]); err != nil || n < len(buffer) {
			return err
		}
	}
}

func (s *spool) close() {
	s.file.Close()
	_ = os.Remove(s.file.Name()) // it may have gone already
}
