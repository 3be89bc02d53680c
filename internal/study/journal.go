package study

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"os"
	"path/filepath"

	"github.com/cachedrill/cachedrill/internal/measure"
)

// Journal keeps each run as it finishes, so that a study which is interrupted can resume. The
// zero Journal keeps nothing.
type Journal struct {
	Folder  string
	Program string // names the build, so that the runs of another build are not reused
}

func (j Journal) path(run plannedRun) string {
	return filepath.Join(j.Folder, fmt.Sprintf("%s-%016x-%t", j.Program, run.id, run.whole))
}

// load returns nil for a run whose file is missing or incomplete.
func (j Journal) load(run plannedRun) *measure.Result {
	if j.Folder == "" {
		return nil
	}
	var result measure.Result
	saved, err := os.ReadFile(j.path(run))
	if err != nil || gob.NewDecoder(bytes.NewReader(saved)).Decode(&result) != nil {
		return nil
	}
	return &result
}

// save writes the file in place. That is safe, because load rejects a file that a kill cut short.
func (j Journal) save(run plannedRun, result *measure.Result) error {
	if j.Folder == "" {
		return nil
	}
	var saved bytes.Buffer
	if err := gob.NewEncoder(&saved).Encode(result); err != nil {
		return err
	}
	if err := os.MkdirAll(j.Folder, 0o777); err != nil {
		return err
	}
	return os.WriteFile(j.path(run), saved.Bytes(), 0o666)
}

// Discard removes the journal, once the study's results are saved.
func (j Journal) Discard() error {
	if j.Folder == "" {
		return nil
	}
	return os.RemoveAll(j.Folder)
}
