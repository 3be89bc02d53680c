// Package cli is the command line. Each command is one file, and one line in commands.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/sim"
)

func commands() []*cobra.Command {
	return []*cobra.Command{
		runCommand(),
		explainCommand(),
		verifyCommand(),
		raceCommand(),
		checkCommand(),
		initCommand(),
		listCommand(),
		schemaCommand(),
		reportCommand(),
		diffCommand(),
		limitCommand(),
		tuneCommand(),
		liveCommand(),
		calibrateCommand(),
		replayCommand(),
		fitCommand(),
	}
}

// The exit codes.
const (
	exitFailed      = 1
	exitBadInput    = 2
	exitFinding     = 3 // an expectation failed, or a property is broken
	exitInterrupted = 130
)

// exitError is an error with the exit code that it causes.
type exitError struct {
	error
	code int
}

func (e exitError) Unwrap() error { return e.error }

func badInput(err error) error { return exitError{err, exitBadInput} }

// Main runs the command line and returns its exit code.
func Main(args []string, stdout, stderr io.Writer) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once
	// Listening would undo nohup. A closing terminal may send SIGHUP twice, so a second one ends nothing.
	if !signal.Ignored(syscall.SIGHUP) {
		var stopHangups func()
		ctx, stopHangups = signal.NotifyContext(ctx, syscall.SIGHUP)
		defer stopHangups()
	}

	started, root := false, rootCommand()
	root.PersistentPreRun = func(*cobra.Command, []string) { started = true }
	root.SetArgs(append([]string{}, args...))
	root.SetOut(stdout)
	root.SetErr(stderr)
	command, err := root.ExecuteContextC(ctx)

	exit, hasCode := errors.AsType[exitError](err)
	_, hasLines := errors.AsType[scenario.Mistakes](err)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errResumable):
		fmt.Fprintln(stderr, "cachedrill: interrupted; no results were written, and", errResumable)
		return exitInterrupted
	case errors.Is(err, context.Canceled):
		fmt.Fprintln(stderr, "cachedrill: interrupted; nothing was written")
		return exitInterrupted
	case hasLines:
		fmt.Fprintln(stderr, err)
		return exitBadInput
	case !started:
		fmt.Fprintf(stderr, "cachedrill: %v\nSee '%s --help'.\n", err, command.CommandPath())
		return exitBadInput
	}
	fmt.Fprintln(stderr, "cachedrill:", err)
	switch {
	case hasCode:
		return exit.code
	case errors.Is(err, sim.ErrTooLarge):
		return exitBadInput
	}
	return exitFailed
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "cachedrill",
		Short: "Compare cache strategies under your traffic, attacks and faults",
		Example: `  cachedrill run tour          # see what it does
  cachedrill init shop         # write shop.yaml, to edit
  cachedrill run shop.yaml`,
		Version: version(), SilenceErrors: true, SilenceUsage: true,
	}
	root.AddCommand(commands()...)
	return root
}

// version is that of this module, also inside a binary of a user's own.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(info.Deps, &info.Main) {
			if module.Path == "github.com/cachedrill/cachedrill" && module.Version != "" {
				return module.Version
			}
		}
	}
	return "(devel)"
}

// needs checks the number of arguments, and names what is missing.
func needs(what string, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) == 0:
			return fmt.Errorf("%s needs %s", cmd.Name(), what)
		case len(args) > most:
			return fmt.Errorf("%s takes %s, and %q is one argument too many", cmd.Name(), what, args[most])
		}
		return nil
	}
}
