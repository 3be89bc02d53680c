//go:build unix && !aix

package results

import (
	"os"

	"golang.org/x/sys/unix"
)

// lock waits for a lock that lasts until the folder is closed. On a file system without locks it does
// nothing, and tryLock then fails too.
func lock(folder *os.File) { _ = unix.Flock(int(folder.Fd()), unix.LOCK_EX) }

// tryLock takes the lock if nobody holds it.
func tryLock(folder *os.File) bool {
	return unix.Flock(int(folder.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil
}
