package cli

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/report"
)

// output holds the flags of the commands that give results.
type output struct {
	out            string
	json, noReport bool
}

func (o *output) register(cmd *cobra.Command, usualFolder string) {
	cmd.Flags().StringVar(&o.out, "out", "", "write to `DIR`, in place of "+usualFolder)
	cmd.Flags().BoolVar(&o.json, "json", false, "print the results as JSON, and nothing else")
	cmd.Flags().BoolVar(&o.noReport, "no-report", false, "write no files")
	_ = cmd.MarkFlagDirname("out") // the flag exists
}

// folder returns where to write, or "" for nowhere. It fails before any work if the files could not go there.
func (o output) folder(usual results.Folder, names ...string) (results.Folder, error) {
	switch {
	case o.noReport && o.out != "":
		return "", badInput(errors.New("--no-report writes no files, so --out would have no effect"))
	case o.noReport:
		return "", nil
	case o.out != "":
		usual = results.Folder(o.out)
	}
	return usual, usual.Check(names)
}

// reportFolder is folder for results.json and the report of results of this kind.
func (o output) reportFolder(name string, kind results.Saved, more ...string) (results.Folder, error) {
	return o.folder(results.DefaultFolder(name), slices.Concat(report.FileNames(kind), []string{results.FileName}, more)...)
}

// deliver saves new results with their report, and prints them.
func (o output) deliver(cmd *cobra.Command, saved results.Saved, folder results.Folder) error {
	if folder == "" {
		return o.draw(cmd, saved, folder, nil)
	}
	text, err := results.Marshal(saved)
	if err != nil {
		return err
	}
	originals := results.Files{results.FileName: text}
	if fit, ok := saved.(*results.Fit); ok {
		originals[fittedName] = []byte(fit.Scenario)
	}
	return o.draw(cmd, saved, folder, originals)
}

// draw saves the report of some results beside further files, and prints them.
func (o output) draw(cmd *cobra.Command, saved results.Saved, folder results.Folder, more results.Files) error {
	saveErr := saveReport(saved, folder, more) // first, since a closed pipe ends the process
	if o.json {
		return errors.Join(saveErr, showJSON(cmd, saved))
	}
	err := show(cmd, report.Summary(saved))
	if folder != "" && saveErr == nil {
		fmt.Fprintf(cmd.OutOrStdout(), "\nReport: %s\n", filepath.Join(string(folder), report.HTMLFile))
	}
	return errors.Join(saveErr, err)
}

func saveReport(saved results.Saved, folder results.Folder, more results.Files) error {
	if folder == "" {
		return nil
	}
	files, err := report.Files(saved)
	if err != nil {
		return err
	}
	maps.Copy(files, more)
	return folder.Replace(files)
}

func show(cmd *cobra.Command, page report.Page) error {
	_, err := io.WriteString(cmd.OutOrStdout(), page.Terminal(isTerminal(cmd.OutOrStdout()) && os.Getenv("NO_COLOR") == ""))
	return err
}

func showJSON(cmd *cobra.Command, value any) error {
	text, err := results.Marshal(value)
	if err == nil {
		_, err = cmd.OutOrStdout().Write(text)
	}
	return err
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}
