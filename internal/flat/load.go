package flat

import "unsafe"

const cacheLine = 64

// Load reads from each cache line of a value's first bytes, so that the processor fetches them together. Keep the
// sum that it returns, or the compiler drops the reads.
func Load[T any](value *T, size uintptr) (sum uint32) {
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(value)), min(size, unsafe.Sizeof(*value)))
	for i := 0; i < len(bytes); i += cacheLine {
		sum += uint32(bytes[i])
	}
	return sum + uint32(bytes[len(bytes)-1])
}
