package cli

import (
	"errors"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/cachedrill/cachedrill/internal/live"
	"github.com/cachedrill/cachedrill/internal/simtest"
	"github.com/cachedrill/cachedrill/scenarios"
)

// Each help's examples are followed in order, in a folder with the starter as shop.yaml.
// It and the tour have a hundredth of their traffic, and no added seeds to make up for that.
func TestEveryExampleWorksOnTheStarter(t *testing.T) {
	tour, _ := scenarios.Source("tour")
	starter := append([]byte("runs: 3\n"), starter...)
	thousands := regexp.MustCompile(`(rate: \d+)k/s`)
	for _, cmd := range append(commands(), rootCommand()) {
		t.Run(cmd.Name(), func(t *testing.T) {
			if cmd.Name() == "verify" {
				simtest.OnlyInFull(t)
			}
			t.Chdir(t.TempDir())
			write := func(name string, text []byte) {
				if err := os.WriteFile(name, thousands.ReplaceAll(text, []byte("${1}0/s")), 0o666); err != nil {
					t.Fatal(err)
				}
			}
			write("tour", tour)
			if !strings.Contains(cmd.Example, "cachedrill init shop") {
				write("shop.yaml", starter)
			}
			for line := range strings.Lines(cmd.Example) {
				line, _, _ = strings.Cut(strings.TrimSpace(line), " #")
				switch words := strings.Fields(line); {
				case len(words) == 0 || words[0] != "cachedrill":
				case cmd.Name() == "live", cmd.Name() == "calibrate", cmd.Name() == "replay", cmd.Name() == "fit":
					rehearse(t, words[1:]) // these take real time, servers or a trace
				case words[1] == "race":
					follow(t, line+" --help") // these need a service, so only their flags are read
				case words[1] == "tune":
					follow(t, line+" --budget 30")
				case words[1] == "limit":
					follow(t, strings.ReplaceAll(line, "k/s", "0/s")+" --set runs=1")
				case words[1] == "init" && words[2] == "shop":
					follow(t, line)
					write("shop.yaml", starter)
				default:
					follow(t, line)
				}
			}
		})
	}
}

// follow runs a line, which may end in a finding but not in an error.
func follow(t *testing.T, line string) {
	output, err := exec.CommandContext(t.Context(), "sh", "-c", line).CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() != exitFinding) {
		t.Errorf("%s: %v\n%s", line, err, output)
	}
}

// rehearse reads a command line, and checks the scenario of a live run, without opening a store.
func rehearse(t *testing.T, args []string) {
	root := rootCommand()
	cmd, _, err := root.Find(args)
	if err != nil {
		t.Fatal(err)
	}
	cmd.RunE = func(cmd *cobra.Command, names []string) (err error) {
		if cmd.Name() != "live" || len(names) == 0 {
			return nil
		}
		var in input
		in.sets, _ = cmd.Flags().GetStringArray("set") // both flags exist
		in.only, _ = cmd.Flags().GetStringArray("only")
		s, err := in.load(names[0])
		if err != nil {
			return err
		}
		return live.Stores{}.Check(s)
	}
	root.SetArgs(args)
	if err := root.Execute(); err != nil {
		t.Errorf("%s: %v", strings.Join(args, " "), err)
	}
}
