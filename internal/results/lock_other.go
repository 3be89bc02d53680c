//go:build !unix || aix

package results

import "os"

// A folder cannot be locked here, so no staging folder is ever known to be abandoned.

func lock(*os.File) {}

func tryLock(*os.File) bool { return false }
