package results

// This file keeps the hidden folders in which files wait until all of them are complete. A process
// locks its staging folder, and the system ends that lock when the process dies.

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"regexp"
)

var stagingName = regexp.MustCompile(`^\.cachedrill-[A-Z2-7]{26}$`)

// newStaging makes a staging folder, and returns its name and a function that removes it.
func newStaging(root *os.Root) (name string, remove func(), err error) {
	for {
		name = ".cachedrill-" + rand.Text()[:26]
		if err := root.Mkdir(name, 0o777); err != nil {
			return "", nil, err
		}
		folder, err := root.Open(name)
		if err == nil {
			lock(folder)
			if _, err = root.Lstat(name); err == nil {
				return name, func() { folder.Close(); _ = root.RemoveAll(name) }, nil
			}
			folder.Close()
		}
		// If the folder is gone, another process removed it just before it was locked.
		if !errors.Is(err, fs.ErrNotExist) {
			return "", nil, err
		}
	}
}

// removeAbandoned removes the staging folders of killed runs. One that cannot be removed does no harm.
func removeAbandoned(root *os.Root) {
	entries, _ := fs.ReadDir(root.FS(), ".")
	for _, entry := range entries {
		if !entry.IsDir() || !stagingName.MatchString(entry.Name()) {
			continue
		}
		if folder, err := root.Open(entry.Name()); err == nil {
			if tryLock(folder) {
				_ = root.RemoveAll(entry.Name())
			}
			folder.Close()
		}
	}
}
