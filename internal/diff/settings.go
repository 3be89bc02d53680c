package diff

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/cachedrill/cachedrill/internal/results"
)

func settings(before, after *results.Results) []results.SettingChange {
	changes, at := []results.SettingChange{}, map[string]int{}
	for _, a := range withConditions(before) {
		at[a.Path], changes = len(changes), append(changes, results.SettingChange{Path: a.Path, Old: a.Value})
	}
	for _, a := range withConditions(after) {
		if i, known := at[a.Path]; known {
			changes[i].New = a.Value
		} else {
			changes = append(changes, results.SettingChange{Path: a.Path, New: a.Value})
		}
	}
	return slices.DeleteFunc(changes, func(c results.SettingChange) bool { return c.Old == c.New })
}

func withConditions(r *results.Results) []results.Assumption {
	var lists struct{ SLO, Expect []any }
	_ = json.Unmarshal(r.Scenario, &lists) // a scenario without them has none
	all := slices.Clone(r.Assumptions)
	add := func(path string, list []any) {
		if len(list) == 0 {
			return
		}
		var text strings.Builder
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(list) // it came from JSON
		all = append(all, results.Assumption{Path: path, Value: strings.TrimSpace(text.String())})
	}
	add("slo", lists.SLO)
	add("expect", lists.Expect)
	return all
}
