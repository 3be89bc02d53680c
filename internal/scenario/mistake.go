package scenario

import (
	"fmt"
	"strings"
	"unicode"
)

// Mistake is one thing that is wrong with a scenario.
type Mistake struct {
	Source       string // the file, or the override
	Line, Column int    // from 1; 0 in an override
	Text         string // the line itself
	Problem      string
}

func (m Mistake) Error() string {
	if m.Line == 0 {
		return printable(m.Source + ": " + m.Problem)
	}
	const reach = 60 // characters shown on either side
	line := []rune(printable(m.Text))
	at := min(max(m.Column-1, 0), len(line))
	before, after := string(line[max(0, at-reach):at]), string(line[at:min(len(line), at+reach)])
	return fmt.Sprintf("%s\n    %s%s\n    %s^", printable(fmt.Sprintf("%s:%d:%d: %s", m.Source, m.Line, m.Column, m.Problem)),
		before, after, strings.Repeat(" ", len([]rune(before))))
}

// printable keeps a file's control characters from reaching the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// Mistakes is the error of Parse: all that is wrong, in the order of the file.
type Mistakes []Mistake

func (all Mistakes) Error() string {
	const most = 50
	var lines []string
	for _, m := range all[:min(len(all), most)] {
		lines = append(lines, m.Error())
	}
	if len(all) > most {
		lines = append(lines, fmt.Sprintf("… and %d more mistakes", len(all)-most))
	}
	return strings.Join(lines, "\n")
}
