//go:build linux || darwin

package machine

import "syscall"

// reserved is the address space that Go's runtime and the program's threads take without using it.
const reserved = 2 << 30

func addressSpace() (uint64, error) {
	var limit syscall.Rlimit
	err := syscall.Getrlimit(syscall.RLIMIT_AS, &limit)
	return limit.Cur - min(reserved, limit.Cur*3/4), err
}
