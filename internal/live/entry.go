package live

import (
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/rows"
)

// A cell begins in Redis with a header; filler brings it to its value's size. commands.lua knows
// these offsets. Times and versions are big-endian and unsigned, so that bytes compare as they do.
const (
	atFilled     = 0
	atLease      = 1
	atLeaseUntil = 5
	atExpires    = 13
	atVersion    = 21
	atNumber     = 29
	atFresh      = 37
	atFlags      = 45
	atSource     = 46
	atSize       = 47
	atLoadTime   = 51
	atMark       = 59
	headerBytes  = 64

	// entryMark shows that a run stored the entry, and so that a clean-up may delete it.
	entryMark = "drill"

	signBit = 1 << 63
)

var errForeignEntry = errors.New("a key of this run holds something that another client wrote")

func appendTime(to []byte, t time.Duration) []byte {
	return binary.BigEndian.AppendUint64(to, uint64(t)^signBit)
}

func encode(cell calls.Cell) []byte {
	v, order := cell.Value, binary.BigEndian
	var flags rows.Flag
	for flag := rows.Flag(1); flag != 0; flag <<= 1 {
		if v.Has(flag) {
			flags |= flag
		}
	}
	b := make([]byte, 1, max(headerBytes, v.Size()))
	if cell.Filled {
		b[atFilled] = 1
	}
	b = order.AppendUint32(b, cell.Lease)
	b = appendTime(b, cell.LeaseUntil)
	b = appendTime(b, cell.Expires)
	b = order.AppendUint64(b, uint64(v.Version))
	b = order.AppendUint64(b, uint64(v.Number))
	b = appendTime(b, v.Fresh)
	b = append(b, byte(flags), byte(v.Source()))
	b = order.AppendUint32(b, uint32(v.Size()))
	b = appendTime(b, v.LoadTime())
	b = append(b, entryMark...)
	return append(b, filler(int64(cap(b)-len(b)))...)
}

// decode reads an entry's header. Nothing is an empty cell.
func decode(b []byte) (calls.Cell, error) {
	if len(b) == 0 {
		return calls.Cell{}, nil
	}
	if len(b) < headerBytes || string(b[atMark:headerBytes]) != entryMark {
		return calls.Cell{}, errForeignEntry
	}
	order := binary.BigEndian
	timeAt := func(at int) time.Duration { return time.Duration(order.Uint64(b[at:]) ^ signBit) }
	cell := calls.Cell{Filled: b[atFilled] == 1, Lease: order.Uint32(b[atLease:]), LeaseUntil: timeAt(atLeaseUntil), Expires: timeAt(atExpires)}
	value := rows.Value{Version: rows.Version(order.Uint64(b[atVersion:])), Number: int64(order.Uint64(b[atNumber:])), Fresh: timeAt(atFresh)}
	cell.Value = value.With(rows.Flag(b[atFlags])).From(rows.Source(b[atSource])).WithSize(int64(order.Uint32(b[atSize:]))).WithLoadTime(timeAt(atLoadTime))
	return cell, nil
}

// noise is random, so that no server compresses it away.
var noise = sync.OnceValue(func() []byte {
	b := make([]byte, largestValue)
	_, _ = rand.NewChaCha8([32]byte{}).Read(b) // it never fails
	return b
})

// largestValue is half of the packet that MariaDB accepts by default, since its driver escapes bytes.
const largestValue = 8 << 20

// filler returns bytes that nobody may change.
func filler(size int64) []byte {
	if size <= largestValue {
		return noise()[:size]
	}
	return append(noise()[:largestValue:largestValue], filler(size-largestValue)...)
}
