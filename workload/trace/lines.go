package trace

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// longestLine leaves room for a large value in a monitor capture.
const longestLine = 256 << 20

// lines reads a text file and knows where it is.
type lines struct {
	reader  *Reader
	scanner *bufio.Scanner
	head    []string // the first lines, which are also still to be read
	sample  []string // likewise, but all whole lines of the first 64KiB
	ending  byte
	number  int
	unended bool // the last line had no line end
}

func newLines(r *Reader, source io.Reader, head []byte, whole bool) *lines {
	l := &lines{reader: r, scanner: bufio.NewScanner(textOnly{source}), ending: '\n'}
	if bytes.IndexByte(head, '\n') < 0 && bytes.IndexByte(head, '\r') >= 0 {
		l.ending = '\r'
	}
	for line := range strings.SplitSeq(string(head), string(l.ending)) {
		l.sample = append(l.sample, strings.TrimRight(line, "\r"))
	}
	if !whole && len(l.sample) > 1 {
		l.sample = l.sample[:len(l.sample)-1]
	}
	for filled := 0; len(head) > 0 && filled < headLines && len(l.head) < len(l.sample); {
		if l.head = l.sample[:len(l.head)+1]; strings.TrimSpace(l.head[len(l.head)-1]) != "" {
			filled++
		}
	}
	l.scanner.Buffer(make([]byte, 2*headSize), longestLine)
	l.scanner.Split(l.split)
	return l
}

func (l *lines) split(data []byte, atEnd bool) (int, []byte, error) {
	if at := bytes.IndexByte(data, l.ending); at >= 0 {
		return at + 1, data[:at], nil
	}
	if !atEnd || len(data) == 0 {
		return 0, nil, nil
	}
	if l.scanner.Err() != nil { // half a line, up to where the stream broke
		return 0, nil, nil
	}
	l.unended = true
	return len(data), data, nil
}

// next returns a line without its end, valid until the next call.
func (l *lines) next() ([]byte, error) {
	l.number++
	if l.scanner.Scan() {
		line := l.scanner.Bytes()
		for len(line) > 0 && line[len(line)-1] == '\r' {
			line = line[:len(line)-1]
		}
		return line, nil
	}
	switch err := l.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, l.fail("it is over the limit of 256MiB")
	case err != nil:
		return nil, l.fail("%w", err)
	case l.unended:
		l.unended = false
		l.reader.notes = append(l.reader.notes, fmt.Sprintf("Line %d, the last, has no line end. It was read as whole; check that the file is not cut off.", l.number-1))
	}
	return nil, io.EOF
}

func (l *lines) fail(format string, args ...any) error {
	return fmt.Errorf("line %d: %w", l.number, fmt.Errorf(format, args...))
}

// key lets a plain number stand for itself, so that a trace has the same keys in every format.
func (l *lines) key(name []byte) uint64 {
	if number, ok := digits(name); ok && (name[0] != '0' || len(name) == 1) {
		return number
	}
	key := xxhash.Sum64(name)
	if named := l.reader.options.Named; named != nil {
		named(key, name)
	}
	return key
}

// digits reads a field of nothing but digits.
func digits(field []byte) (number uint64, ok bool) {
	for _, c := range field {
		if c -= '0'; c > 9 {
			return 0, false
		}
		number = number*10 + uint64(c)
	}
	return number, len(field) > 0 && len(field) < 20
}

// isTitle reports whether the current line is a remark, such as a shell's prompt, above the first line of a format.
func (l *lines) isTitle(line []byte, format *regexp.Regexp) bool {
	return slices.ContainsFunc(l.head[min(l.number, len(l.head)):], format.MatchString) && !bytes.ContainsRune(line, '"')
}
