package results

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

const (
	// FileName is the file that holds the results themselves.
	FileName = "results.json"
	// PlotsFolder and SweepFile are all that a later run may remove without replacing it.
	PlotsFolder = "plots"
	SweepFile   = "sweep.csv"
	// manifestName lists the files in a folder that cachedrill wrote, and so may replace.
	manifestName = ".cachedrill-files"
)

// Files holds contents by their path within a Folder, with slashes.
type Files map[string][]byte

// Folder is where results are written.
type Folder string

// DefaultFolder returns results/NAME, with a name that cannot lead anywhere else.
func DefaultFolder(name string) Folder {
	safe := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) || strings.ContainsRune(" ._", r) {
			return r
		}
		return '-'
	}, name)
	if safe = strings.Trim(fmt.Sprintf("%.60s", safe), " .-"); !filepath.IsLocal(safe) {
		safe = "scenario"
	}
	return Folder(filepath.Join("results", safe))
}

func (f Folder) path(name string) string { return filepath.Join(string(f), filepath.FromSlash(name)) }

func (f Folder) written() []string {
	manifest, _ := os.ReadFile(f.path(manifestName)) // without one, nothing there is ours
	return strings.FieldsFunc(string(manifest), func(r rune) bool { return r == '\n' || r == '\r' })
}

// Check refuses a folder in which writing these files would replace something that no run wrote.
func (f Folder) Check(names []string) error {
	written := f.written()
	for _, name := range names {
		switch info, err := os.Lstat(f.path(name)); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return fmt.Errorf("cannot write to %s: %w", f, err)
		case info.IsDir() || !slices.Contains(written, name):
			return fmt.Errorf("%s was not written by cachedrill, so it stays; move it, or choose another folder with --out", f.path(name))
		}
	}
	return nil
}

// Replace writes the files, and moves them into place only once all are complete. Plots of an
// earlier run that are not among them go, as does what a killed run staged; all else in the folder stays.
func (f Folder) Replace(files Files) error {
	names := slices.Sorted(maps.Keys(files))
	if err := f.Check(names); err != nil {
		return err
	}
	if err := os.MkdirAll(string(f), 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(string(f))
	if err != nil {
		return err
	}
	defer root.Close()
	removeAbandoned(root)
	staging, removeStaging, err := newStaging(root)
	if err != nil {
		return err
	}
	defer removeStaging()
	for _, name := range names {
		if err := errors.Join(root.MkdirAll(path.Dir(name), 0o777), stage(root, staging, name, files[name])); err != nil {
			return err
		}
	}

	// The manifest names old and new files alike until the old are gone, so a crash orphans none.
	all := slices.Compact(slices.Sorted(slices.Values(append(f.written(), names...))))
	if err := writeManifest(root, staging, all); err != nil {
		return err
	}
	for _, name := range names {
		if err := root.Rename(path.Join(staging, name), name); err != nil {
			return err
		}
	}
	return writeManifest(root, staging, slices.DeleteFunc(all, func(name string) bool {
		return files[name] == nil && (path.Dir(name) == PlotsFolder || name == SweepFile) && root.Remove(name) == nil
	}))
}

func stage(root *os.Root, staging, name string, content []byte) error {
	name = path.Join(staging, name)
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	return root.WriteFile(name, content, 0o666)
}

func writeManifest(root *os.Root, staging string, names []string) error {
	if err := stage(root, staging, manifestName, []byte(strings.Join(names, "\n")+"\n")); err != nil {
		return err
	}
	return root.Rename(path.Join(staging, manifestName), manifestName)
}
