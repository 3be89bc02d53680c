package study

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/units"
)

// Amounts parses a setting's values as numbers in one unit, and reports false if they have none in common. The text
// alone is ambiguous: 100B is a size or 100 billion, and 500 may be a size or a rate. So it tries each unit, and
// checks which one gives the same scenario.
func (source Source) Amounts(path string, texts []string) (units.Scale, []float64, bool) {
	for _, example := range []string{"1KiB", "1/s", "1%"} {
		scale, values, err := units.ParseAlike(append(slices.Clone(texts), example)...)
		if err == nil && source.sameScenario(path, texts, scale, values) {
			return scale, values[:len(texts)], true
		}
	}
	scale, values, err := units.ParseAlike(texts...)
	if err != nil {
		return scale, nil, false
	}
	doubtful := scale.Name == "count" || scale.Name == "bytes" // a capacity may be given as some of each
	return scale, values, !doubtful || source.sameScenario(path, texts, scale, values)
}

// sameScenario reports whether each text gives the same scenario as its value does with the unit spelled out.
func (source Source) sameScenario(path string, texts []string, scale units.Scale, values []float64) bool {
	for i, text := range texts {
		spelled := scale.Format(values[i])
		if scale.Name == "bytes" {
			spelled = fmt.Sprintf("%.0f bytes", values[i])
		}
		given, bad := source(scenario.Override{Path: path, Value: text})
		plain, unfit := source(scenario.Override{Path: path, Value: spelled})
		if bad != nil || unfit != nil || !bytes.Equal(given.JSON(), plain.JSON()) {
			return false
		}
	}
	return true
}
