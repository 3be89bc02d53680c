package cli

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/study"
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

func (o output) runFolder(plan *study.Plan) (results.Folder, error) {
	return o.folder(results.DefaultFolder(plan.Scenario.Name), append(report.FileNames(), results.FileName)...)
}

// pageFolder is folder for a command that saves only a page and its figures.
func (o output) pageFolder(name string) (results.Folder, error) {
	return o.folder(results.DefaultFolder(name), "report.html", "report.md", results.FileName)
}

// deliver prints a scenario's results, and saves their report, with or without results.json.
func (o output) deliver(cmd *cobra.Command, r *results.Results, folder results.Folder, withResults bool) error {
	return o.saveAndPrint(cmd, r, folder,
		func() report.Page { return report.Summary(r) },
		func(saved []byte) (results.Files, error) {
			files, err := report.Files(r)
			if err == nil && withResults {
				files[results.FileName] = saved
			}
			return files, err
		})
}

// deliverPage prints a page or its figures, and saves both with some further files.
func (o output) deliverPage(cmd *cobra.Command, page report.Page, figures any, folder results.Folder, more results.Files) error {
	return o.saveAndPrint(cmd, figures, folder,
		func() report.Page { return page },
		func(saved []byte) (results.Files, error) {
			files, err := page.Files()
			if err == nil {
				maps.Copy(files, more)
				files[results.FileName] = saved
			}
			return files, err
		})
}

// saveAndPrint builds the page and the files only if they are wanted. render is given the figures as JSON.
func (o output) saveAndPrint(cmd *cobra.Command, figures any, folder results.Folder,
	page func() report.Page, render func(saved []byte) (results.Files, error),
) error {
	saved, err := results.Marshal(figures)
	if err != nil {
		return err
	}
	// Saving comes first, since a closed pipe ends the process.
	var saveErr error
	if folder != "" {
		var files results.Files
		if files, saveErr = render(saved); saveErr == nil {
			saveErr = folder.Replace(files)
		}
	}
	if o.json {
		_, err = cmd.OutOrStdout().Write(saved)
	} else if err = show(cmd, page()); folder != "" && saveErr == nil {
		fmt.Fprintf(cmd.OutOrStdout(), "\nReport: %s\n", filepath.Join(string(folder), "report.html"))
	}
	return errors.Join(saveErr, err)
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
