// Package production reads what a team can save from its servers: Redis's INFO, Memcached's stats, and
// a database's statistics of statements. It keeps figures and table names, and its messages quote nothing else.
package production

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// HeadSize is how much of a file Recognises needs.
	HeadSize = 64 << 10
	// MaxFileSize leaves room for the 10,000 statements that a server keeps.
	MaxFileSize = 64 << 20
)

// Files is what has been read.
type Files struct {
	Snapshots  []Snapshot // of one server, the earlier first
	Statements *Statements
	Sample     []Key // of the keys in the cache
}

// Key is a key that a Redis holds. Times are seconds.
type Key struct {
	Name  string
	Bytes float64 // with the server's overhead
	Left  float64 // of its TTL, or -1 if it has none
	Idle  float64 // in whole seconds, or -1 if the server counts frequencies instead
}

func decode(content []byte) string {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), content) // a cut character does no harm
	return strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ", "\u202f", " ", "\ufeff", "").Replace(ansi.Strip(string(text)))
}

// Recognises reports whether a file that starts so is for Add, and no trace.
func Recognises(head []byte) bool {
	text := decode(head)
	_, _, isTable := findHeader(text)
	return isTable || isSnapshot(text)
}

// Add reads a file.
func (f *Files) Add(name string, content []byte) (err error) {
	text := decode(content)
	switch _, _, isTable := findHeader(text); {
	case len(content) > MaxFileSize:
		err = errors.New("it is over the limit of 64MiB")
	case isTable && f.Statements != nil:
		err = fmt.Errorf("%s is an export of statements too; give one, from the server that the service reads", f.Statements.File)
	case isTable:
		f.Statements, err = readStatements(name, text)
	default:
		var snapshots []Snapshot
		if snapshots, err = ReadSnapshots(name, text); err == nil {
			err = f.AddSnapshots(snapshots...)
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// AddSnapshots takes up to two in all, in any order.
func (f *Files) AddSnapshots(snapshots ...Snapshot) error {
	all := slices.Concat(f.Snapshots, snapshots)
	if len(all) > 2 {
		return errors.New("that makes more than two snapshots; give the first and the last of one server")
	}
	if len(all) == 2 {
		if all[0].Clock > all[1].Clock {
			all[0], all[1] = all[1], all[0]
		}
		if err := follows(all[0], all[1]); err != nil {
			return err
		}
	}
	f.Snapshots = all
	return nil
}

func follows(a, b Snapshot) error {
	switch {
	case a.Memcached != b.Memcached || a.process != b.process:
		return errors.New("the two snapshots are of different servers, or it restarted between them; give one, or two of the same server")
	case b.Clock-a.Clock < 1:
		return errors.New("the two snapshots are under a second apart; take the second a minute later")
	case b.Hits < a.Hits || b.Misses < a.Misses || b.Evicted < a.Evicted || b.Expired < a.Expired || b.Commands < a.Commands:
		return errors.New("the server's counters were reset between the two snapshots; give only the later one")
	case b.Hits+b.Misses == a.Hits+a.Misses:
		return errors.New("the server had no reads between the two snapshots; take them while the service is busy")
	}
	return nil
}
