package race

// This file runs the user's commands, and makes and finds the words that they write.

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Command makes one request to the service, and returns what it printed. A read's value is empty.
type Command func(ctx context.Context, value string) (output string, err error)

// mostOutput is how much of a command's output is searched.
const mostOutput = 16 << 20

// Shell returns the Command that runs a line, with the value in the variable VALUE. Whatever the line starts ends with the context.
func Shell(line string) Command {
	return func(ctx context.Context, value string) (string, error) {
		// With a pipe in place of a file, the command would seem to run for as long as anything that it left in the background.
		out, err := os.CreateTemp("", "cachedrill-race")
		if err != nil {
			return "", err
		}
		defer os.Remove(out.Name())
		defer out.Close()
		cmd := shell(ctx, line)
		cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), "VALUE="+value), out, out
		err = cmd.Run()
		endLeftovers(ctx, cmd)
		text, _ := io.ReadAll(io.NewSectionReader(out, 0, mostOutput)) // what cannot be read shows no value
		return string(text), err
	}
}

// word numbers the values that are written, from 1.
type word int

// words spells them so that they are in no earlier data, and none is part of another.
type words struct {
	prefix  string
	pattern *regexp.Regexp
	last    word
}

func newWords() *words {
	prefix := "w" + strings.ToLower(rand.Text()[:5])
	return &words{prefix: prefix, pattern: regexp.MustCompile(`(?i)` + prefix + `(\d{5})x`)}
}

func (w *words) next() word { w.last++; return w.last }

func (w *words) spell(n word) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprintf("%s%05dx", w.prefix, n)
}

// in returns the words of a text, the oldest first.
func (w *words) in(text string) (found []word) {
	for _, match := range w.pattern.FindAllStringSubmatch(text, -1) {
		n, _ := strconv.Atoi(match[1]) // it is five digits
		found = append(found, word(n))
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// newest returns the last of the words, or 0.
func newest(found []word) word {
	if len(found) == 0 {
		return 0
	}
	return found[len(found)-1]
}
