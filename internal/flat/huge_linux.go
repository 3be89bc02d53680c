package flat

import (
	"syscall"
	"unsafe"
)

const hugePage = 2 << 20

// preferHugePages asks the kernel to back a large table with huge pages. Random lookups otherwise
// spend much of their time translating addresses. It is only advice, so its error is of no interest.
func preferHugePages[T any](table []T) {
	var item T
	start := unsafe.Pointer(unsafe.SliceData(table))
	bytes := unsafe.Slice((*byte)(start), uintptr(cap(table))*unsafe.Sizeof(item))
	if skip := int(-uintptr(start) % hugePage); len(bytes) >= skip+hugePage {
		_ = syscall.Madvise(bytes[skip:], syscall.MADV_HUGEPAGE)
	}
}
