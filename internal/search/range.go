package search

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/internal/study"
	"github.com/cachedrill/cachedrill/units"
)

// Range is the values of one setting that a search may try.
type Range struct {
	source    study.Source
	path      string
	scale     units.Scale
	low, high float64
	whole     bool // the setting takes no fractions
	ends      []*scenario.Scenario
	Scenario  *scenario.Scenario
}

var errMalformedRange = errors.New("--vary: expected PATH=LOW..HIGH with two rising quantities of one kind, such as workload.users.rate=1k/s..50k/s")

// NewRange reads PATH=LOW..HIGH, and checks the scenario at both ends.
func NewRange(source study.Source, text string) (*Range, error) {
	path, span, _ := strings.Cut(text, "=")
	low, high, _ := strings.Cut(span, "..")
	ends := []string{strings.TrimSpace(low), strings.TrimSpace(high)}
	malformed := fmt.Errorf("%w; got %q", errMalformedRange, text)
	_, _, err := units.ParseAlike(ends...)
	if err != nil {
		return nil, malformed
	}
	r := &Range{source: source, path: strings.TrimSpace(path)}
	for _, end := range ends {
		if r.Scenario, err = source.At(scenario.Override{Path: r.path, Value: end}); err != nil {
			return nil, err
		}
		r.ends = append(r.ends, r.Scenario)
	}
	scale, values, ok := source.Amounts(r.path, ends)
	if !ok || values[0] >= values[1] {
		return nil, malformed
	}
	r.scale, r.low, r.high = scale, values[0], values[1]
	if len(r.Scenario.SLO) == 0 {
		return nil, errors.New("limit needs an slo to search against, such as slo: [error_ratio < 0.1%]")
	}
	if scale.Name == "count" || scale.Name == "bytes" {
		_, err := r.at(r.low + min(r.high-r.low, 1)/4)
		r.whole = err != nil || scale.Name == "bytes"
	}
	return r, nil
}

func (r *Range) at(value float64) (*scenario.Scenario, error) {
	return r.source.At(scenario.Override{Path: r.path, Value: r.scale.Format(value)})
}

// between returns a round value at a share of the way, geometrically where the range is wide.
func (r *Range) between(from, to, share float64) float64 {
	value := from + share*(to-from)
	if r.low > 0 && r.high >= 10*r.low {
		value = from * math.Pow(to/from, share)
	}
	value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', 4+max(0, int(math.Log10(r.high/(r.high-r.low)))), 64), 64)
	if r.whole {
		value = math.Round(value)
	}
	return min(max(value, min(from, to)), max(from, to))
}
