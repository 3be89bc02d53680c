package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/internal/spell"
	"github.com/cachedrill/cachedrill/scenarios"
)

// input holds the flags of the commands that read a scenario.
type input struct{ sets, only []string }

func (in *input) register(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&in.sets, "set", nil, "change a setting, as `PATH=VALUE`; may be repeated")
	cmd.Flags().StringArrayVar(&in.only, "only", nil, "take only the strategy of this `NAME`; may be repeated")
	cmd.ValidArgsFunction = func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		return availableScenarios(), cobra.ShellCompDirectiveDefault
	}
}

func availableScenarios() []string {
	files, _ := fs.Glob(os.DirFS("."), "*.y*ml") // the pattern is well formed
	return append(files, scenarios.Names()...)
}

// source is a scenario's file with the command line's changes.
type source struct {
	input
	name      string
	text      []byte
	overrides []scenario.Override
}

// open reads a file, or else takes the shipped scenario of that name.
func (in input) open(name string) (source, error) {
	s := source{input: in, name: name}
	var err error
	if s.overrides, err = in.overrides(); err != nil {
		return s, err
	}
	if s.text, err = readLimited(name); err == nil {
		return s, nil
	}
	info, statErr := os.Stat(name)
	if shipped, ok := scenarios.Source(name); ok && (statErr != nil || info.IsDir()) {
		s.text = shipped
		return s, nil
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = errors.New("no such file, and " + spell.Unknown("scenario", name, availableScenarios()))
	}
	return s, badInput(err)
}

func (in input) overrides() (all []scenario.Override, err error) {
	for _, set := range in.sets {
		override, err := scenario.ParseOverride(set)
		if err != nil {
			return nil, badInput(fmt.Errorf("--set: %w", err))
		}
		all = append(all, override)
	}
	return all, nil
}

// readLimited reads just enough of a file to tell that it is too large.
func readLimited(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, scenario.MaxFileSize+1))
}

// parse reads the scenario, with further overrides after those of --set.
func (s source) parse(more ...scenario.Override) (*scenario.Scenario, error) {
	parsed, err := scenario.Parse(s.name, s.text, slices.Concat(s.overrides, more)...)
	if err != nil || len(s.only) == 0 {
		return parsed, err
	}
	if parsed, err = parsed.Only(splitNames(s.only, parsed.StrategyNames())); err != nil {
		return nil, badInput(fmt.Errorf("--only: %w", err))
	}
	return parsed, nil
}

func (in input) load(name string) (*scenario.Scenario, error) {
	s, err := in.open(name)
	if err != nil {
		return nil, err
	}
	return s.parse()
}

// commandLine returns the command that gives the same results, for a POSIX shell.
func (in input) commandLine(command, name string) string {
	words := []string{"cachedrill", command, quote(name)}
	for _, set := range in.sets {
		words = append(words, "--set", quote(set))
	}
	for _, only := range in.only {
		words = append(words, "--only", quote(only))
	}
	return strings.Join(words, " ")
}

var shellWord = regexp.MustCompile(`^[\w./=%:,+@-]+$`)

func quote(word string) string {
	if shellWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
