//go:build unix && !aix

package results

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func TestOnlyAbandonedStagingFoldersAreRemoved(t *testing.T) {
	folder := t.TempDir()
	root, err := os.OpenRoot(folder)
	if err != nil {
		t.Fatal(err)
	}
	defer root.Close()
	running, remove, err := newStaging(root)
	if err != nil {
		t.Fatal(err)
	}
	defer remove()
	stays := map[string]bool{running: true, ".cachedrill-notes": true, ".cachedrill-" + strings.Repeat("A", 26): false}
	for name := range stays {
		if err := stage(root, name, "plots/a.svg", nil); err != nil {
			t.Fatal(err)
		}
	}
	if err := Folder(folder).Replace(Files{FileName: []byte("{}")}); err != nil {
		t.Fatal(err)
	}
	for name, want := range stays {
		if _, err := os.Stat(filepath.Join(folder, name, "plots/a.svg")); (err == nil) != want {
			t.Errorf("%s: %v; want it to stay: %v", name, err, want)
		}
	}
}

func TestRunsThatShareAFolderKeepTheirStagedFiles(t *testing.T) {
	root, err := os.OpenRoot(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer root.Close()
	var runs sync.WaitGroup
	for range 4 {
		runs.Go(func() {
			for range 50 {
				name, remove, err := newStaging(root)
				if err != nil {
					t.Error(err)
					return
				}
				err = root.WriteFile(name+"/a", nil, 0o666)
				removeAbandoned(root)
				if _, gone := root.Stat(name + "/a"); errors.Join(err, gone) != nil {
					t.Error(err, gone)
				}
				remove()
			}
		})
	}
	runs.Wait()
}
