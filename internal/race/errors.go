package race

// This file says what to change when the search cannot go on.

import (
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
)

// failure is the panic that ends a search.
type failure struct{ error }

func (s *session) fail(err error) {
	if err != nil {
		panic(failure{err})
	}
}

// flag names a client's command as the user gave it.
func (s *session) flag(c *client) string {
	name, given := "--read", len(s.Reads)
	if c.writes() {
		name, given = "--write", len(s.Writes)
	}
	if given == 1 {
		return "the " + name + " command"
	}
	return fmt.Sprintf("the %s %s command", [...]string{"first", "second"}[c.Instance%given], name)
}

// printed quotes the start of a command's output.
func printed(c *client) string {
	if text := strings.TrimSpace(c.output); text != "" {
		return fmt.Sprintf("It printed %.200q.", text)
	}
	return "It printed nothing."
}

// notFound reports whether the shell could not read the line or find its program, which no waiting will change.
func notFound(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && slices.Contains([]int{2, 126, 127}, exit.ExitCode())
}

func (s *session) failed(c *client) error {
	return fmt.Errorf("%s failed: %w. %s\nRun it by hand, with the service up and using the Redis at %s. If the service needs longer to start, raise --wait",
		s.flag(c), c.err, printed(c), s.server.Address())
}

func (s *session) hangs(c *client) error {
	return fmt.Errorf("%s hangs: it did not end within %s, although nothing held it up. It must make one request and exit. If the service is that slow, raise --timeout",
		s.flag(c), s.Timeout)
}

func (s *session) neverConnects() error {
	if s.server.Connected() {
		return fmt.Errorf("the service connected to %s, but neither --read nor --write made it send a command. "+
			"Check that they reach a cached row, that caching is on, and that the client is not in cluster or sentinel mode", s.server.Address())
	}
	return fmt.Errorf("the service never connected to %s. Set its Redis address to that, without TLS, and restart it; or give --listen the address that it uses", s.server.Address())
}

func (s *session) neverShows(read, write *client) error {
	if read.err != nil {
		return s.failed(read)
	}
	advice := "The write must store $VALUE in a field that the read prints. The shell does not expand it between single quotes inside the command"
	for _, o := range read.done {
		for _, e := range o.Effects {
			if e.Before.Exists && !e.Changed() && !s.server.Owns(e.Key) {
				advice += fmt.Sprintf(". The read also used the key %q, which was there before the search and so was not removed; if it is the cached row, delete it", e.Key.Name)
			}
		}
	}
	if len(read.done) == 0 {
		advice = "The read sent Redis no command, so it may come from a cache inside the process, which cannot be controlled from here; turn that off. " + advice
	}
	return fmt.Errorf("%s never shows the value that %s wrote (%s), even with the cached keys removed. %s\n%s",
		s.flag(read), s.flag(write), s.words.spell(write.word), printed(read), advice)
}

func (s *session) stopped(read *client) error {
	return fmt.Errorf("%s has stopped showing the value. %s\nThe search makes thousands of requests: check that the service is still up, and turn off any rate limit that is not kept in Redis",
		s.flag(read), printed(read))
}
