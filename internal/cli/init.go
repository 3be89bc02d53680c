package cli

import (
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cachedrill/cachedrill/scenarios"
)

//go:embed starter.yaml
var starter []byte

func initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init [NAME]",
		Short: "Write a commented scenario to start from",
		Long:  "Write NAME.yaml (scenario.yaml by default): a copy of the shipped scenario of that name,\nor else a commented starter. It never replaces a file.\n\nStarters for common services: " + strings.Join(starters(), ", ") + ".",
		Example: `  cachedrill init shop            # a general starter, as shop.yaml
  cachedrill init session-store   # a copy of that starter`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.FixedCompletions(scenarios.Names(), cobra.ShellCompDirectiveNoFileComp),
		RunE: func(cmd *cobra.Command, args []string) error {
			name := append(args, "scenario")[0]
			extension := filepath.Ext(name)
			if !strings.EqualFold(extension, ".yaml") && !strings.EqualFold(extension, ".yml") {
				name, extension = name+".yaml", ".yaml"
			}
			text, shipped := scenarios.Source(strings.TrimSuffix(filepath.Base(name), extension))
			if !shipped {
				text = starter
			}
			if err := create(name, text); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s. Edit it, then: cachedrill run %s\n", name, quote(name))
			return nil
		},
	}
}

func starters() (names []string) {
	for _, s := range scenarios.All() {
		if s.Group == "starters" {
			names = append(names, s.Name)
		}
	}
	return names
}

func create(name string, text []byte) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return badInput(fmt.Errorf("%s exists, and was not changed; choose another name", name))
	} else if err != nil {
		return err
	}
	_, err = file.Write(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(name))
	}
	return nil
}
