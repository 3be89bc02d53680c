package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cachedrill/cachedrill/units"
	"github.com/cachedrill/cachedrill/workload/trace"
)

const standardInput = "-"

// recorded holds the flags of the commands that read a trace.
type recorded struct {
	trace.Options
	first string
	begun io.Reader // a pipe whose first bytes were already read, with those bytes put back
}

func (r *recorded) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&r.Format, "format", "", "read it as `NAME`: "+strings.Join(trace.Formats(), ", ")+" (default: detected from the file's name and first lines)")
	flags.StringVar(&r.Key, "key", "", "a table's `COLUMN` of keys, by name or number from 1")
	flags.StringVar(&r.Time, "time", "", "a table's `COLUMN` of times, or none")
	flags.StringVar(&r.Size, "size", "", "a table's `COLUMN` of sizes in bytes, or none")
	flags.StringVar(&r.Op, "op", "", "a table's `COLUMN` of operations, or none")
	flags.StringVar(&r.first, "first", "", "read only the first `N` requests")
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(trace.Formats(), cobra.ShellCompDirectiveNoFileComp)) // the flag exists
}

// open reads a file, or standard input.
func (r *recorded) open(cmd *cobra.Command, path string, options trace.Options) (*trace.Reader, error) {
	if cmd.Flags().Changed("first") {
		count, err := units.ParseCount(r.first)
		if err != nil || count < 1 {
			return nil, badInput(fmt.Errorf("--first: expected a number of requests, such as 10M; got %q", r.first))
		}
		options.First = int64(count)
	}
	switch {
	case path == standardInput && r.begun == nil:
		return trace.NewReader(interruptible(cmd), "standard input", options)
	case path == standardInput:
		return trace.NewReader(r.begun, "standard input", options)
	case r.begun != nil:
		return trace.NewReader(r.begun, path, options)
	}
	return trace.Open(path, options)
}

// interruptible returns standard input. A plain read from a silent pipe would outlast Ctrl-C.
func interruptible(cmd *cobra.Command) io.Reader {
	input, feed := io.Pipe()
	context.AfterFunc(cmd.Context(), func() { feed.CloseWithError(cmd.Context().Err()) })
	go func() {
		_, err := io.CopyBuffer(feed, struct{ io.Reader }{cmd.InOrStdin()}, make([]byte, 1<<18))
		feed.CloseWithError(err)
	}()
	return input
}

// traceName returns what a trace is called in the name of a folder.
func traceName(path string) string {
	if path == standardInput {
		return "stdin"
	}
	return trace.BaseName(path)
}

// blameTrace gives a mistake in a trace the exit code of bad input.
func blameTrace(cmd *cobra.Command, err error) error {
	if _, ok := errors.AsType[trace.Error](err); ok {
		return cmp.Or(cmd.Context().Err(), badInput(err))
	}
	return err
}
