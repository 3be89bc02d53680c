package cli

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/cachedrill/cachedrill/internal/live"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/scenarios"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"cachedrill": func() { os.Exit(Main(os.Args[1:], os.Stdout, os.Stderr)) }})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:  "testdata",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "figures": figures},
		Condition: func(string) (bool, error) { // the one condition is [cgo]
			return !errors.Is(live.Stores{}.Ping(t.Context(), 1), live.ErrNoSQLite), nil
		},
	})
}

// exits CODE ARGS… runs cachedrill and requires that exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if exit, ok := errors.AsType[*exec.ExitError](ts.Exec("cachedrill", args[1:]...)); ok {
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// figures DIR NAME prints all that was saved of one strategy.
func figures(ts *testscript.TestScript, _ bool, args []string) {
	r, err := results.LoadRun(ts.MkAbs(args[0]))
	ts.Check(err)
	if r.Strategy(args[1]) == nil {
		ts.Fatalf("no strategy %s", args[1])
	}
	text, err := results.Marshal(r.Strategy(args[1]))
	ts.Check(err)
	fmt.Fprintf(ts.Stdout(), "%s", text)
}

func TestEveryHelpHasAnExample(t *testing.T) {
	for _, cmd := range commands() {
		if !strings.Contains(cmd.Example, "cachedrill "+cmd.Name()) {
			t.Errorf("%s has no example", cmd.Name())
		}
	}
}

func TestShippedScenariosAreValid(t *testing.T) {
	for _, name := range scenarios.Names() {
		if _, err := (input{}).load(name); err != nil {
			t.Error(err)
		}
	}
}
