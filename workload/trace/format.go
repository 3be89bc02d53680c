package trace

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cachedrill/cachedrill/internal/spell"
)

// The names of the formats.
const (
	oracleFormat  = "oracle-general"
	txtFormat     = "txt"
	csvFormat     = "csv"
	twitterFormat = "twitter"
	metaFormat    = "meta"
	monitorFormat = "monitor"
	logFormat     = "access-log"
)

// Formats lists what can be read.
func Formats() []string {
	return []string{oracleFormat, txtFormat, csvFormat, twitterFormat, metaFormat, monitorFormat, logFormat}
}

// How much of a file's start is looked at, to tell its format.
const (
	headSize  = 64 << 10
	headLines = 30
)

var (
	compressedEnding = regexp.MustCompile(`(?i)\.(gz|gzip|zst|zstd|xz)$`)
	otherArchive     = regexp.MustCompile(`^(PK\x03\x04|BZh[1-9]1AY|\x04"M\x18|PAR1|(?s:.{257})ustar)`)
	monitorStart     = regexp.MustCompile(`^\s*\+?(\d+\.\d+ (\[\d+ \S+\]|\(db \d+\)) "|\d{9,}\.\d+ "[A-Za-z]+"( ".*"|)\s*$)`)
)

// BaseName returns a trace's file name without its endings.
func BaseName(path string) string {
	name := compressedEnding.ReplaceAllString(filepath.Base(path), "")
	return strings.TrimSuffix(name, filepath.Ext(name))
}

func (r *Reader) chooseDecoder(source *bufio.Reader) error {
	if name := r.options.Format; name != "" {
		i := spell.Index(Formats(), name)
		if i < 0 {
			return errors.New(spell.Unknown("format", name, Formats()))
		}
		r.Format = Formats()[i]
	}
	head, _ := source.Peek(headSize) // the decoder meets the error again, and knows its place
	if otherArchive.Match(head) {
		return errors.New("offset 0: it is an archive, or packed with something other than gzip, zstd or xz; unpack it first")
	}
	name := strings.ToLower(filepath.Base(compressedEnding.ReplaceAllString(r.Name, "")))
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), head) // a cut character does no harm here
	namedText := slices.Contains([]string{".csv", ".tsv", ".txt", ".log"}, filepath.Ext(name))
	if r.Format == "" && !namedText && (strings.Contains(spell.Plain(name), "oraclegeneral") || bytes.IndexByte(text, 0) >= 0) {
		r.Format = oracleFormat
	}
	if r.Format == oracleFormat {
		r.Timed, r.Sized, r.decoder = true, true, &oracle{source: source, empty: &r.empty}
		return r.refuseColumns()
	}
	if at := bytes.IndexByte(text, 0); at >= 0 {
		return fmt.Errorf("line %d: %w", 1+bytes.Count(text[:at], []byte("\n")), errNotText)
	}
	return r.chooseText(newLines(r, transform.NewReader(source, unicode.BOMOverride(transform.Nop)), text, len(head) < headSize), name)
}

func (r *Reader) chooseText(lines *lines, name string) (err error) {
	if lines.head == nil { // empty, or damaged from the start
		r.Format, r.decoder = cmp.Or(r.Format, txtFormat), keyList{lines: lines}
		return nil
	}
	table := findLayout(lines, r.options.Key)
	evident := table.format()
	if at := slices.IndexFunc(lines.head, monitorStart.MatchString); at >= 0 {
		evident, table.start = monitorFormat, at
	} else if at := slices.IndexFunc(lines.head, accessLogStart.MatchString); at >= 0 && evident != csvFormat {
		evident, table.start = logFormat, at
	} else if at := slices.IndexFunc(lines.head, w3cStart.MatchString); at >= 0 {
		evident, table.start = logFormat, at
	}
	if r.Format == txtFormat && evident != "" && (evident != csvFormat || table.separator != blanks) {
		return fmt.Errorf("line %d: it is in the format %s, not a key a line", table.start+1, evident)
	}
	if r.hasColumns() && evident != monitorFormat && evident != logFormat {
		evident = csvFormat
	}
	if r.Format = cmp.Or(r.Format, evident); r.Format == "" {
		if err := refuseOtherText(lines.head); err != nil {
			return err
		}
		if r.Format = csvFormat; !table.isLikely(name) {
			r.Format = txtFormat
			r.decoder, err = guessKeyList(r, lines)
			return err
		}
	}
	switch r.Format {
	case txtFormat:
		r.decoder = keyList{lines: lines}
	case logFormat:
		r.Timed, r.decoder = true, newInference(r, (&accessLog{lines: lines}).next)
	case csvFormat:
		r.decoder, err = newCSV(r, lines, table)
	case metaFormat:
		r.decoder, err = newMeta(r, lines, table)
	case twitterFormat:
		r.Timed, r.decoder = true, newInference(r, twitter{newRecords(lines, table)}.next)
	case monitorFormat:
		r.Timed, r.decoder = true, newInference(r, (&monitor{lines: lines, clock: clock{unit: time.Second}}).next)
	}
	return cmp.Or(err, r.refuseColumns())
}

func (r *Reader) hasColumns() bool {
	return r.options.Key+r.options.Time+r.options.Size+r.options.Op != ""
}

func (r *Reader) refuseColumns() error {
	if r.Format != csvFormat && r.hasColumns() {
		return fmt.Errorf("only a table has columns to choose, and its format is %s", r.Format)
	}
	return nil
}

var errNotText = errors.New("it has a zero byte, so the file is corrupt or not text; a binary trace needs the format oracle-general")

// textOnly ends a stream at its first zero byte.
type textOnly struct{ io.Reader }

func (t textOnly) Read(p []byte) (int, error) {
	n, err := t.Reader.Read(p)
	if at := bytes.IndexByte(p[:n], 0); at >= 0 {
		return at, errNotText
	}
	return n, err
}
