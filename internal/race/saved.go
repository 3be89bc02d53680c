package race

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/internal/verify"
)

// ParseSaved reads the schedules of the races in a Result's JSON, and returns the faults that they use.
func ParseSaved(text []byte) (schedules []Schedule, faults []verify.Fault, err error) {
	var saved struct{ Races []struct{ Schedule Schedule } }
	if err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), &saved); err != nil {
		return nil, nil, fmt.Errorf("it is not what race --save writes: %w", err)
	}
	if len(saved.Races) == 0 {
		return nil, nil, errors.New("it holds no race")
	}
	for i, race := range saved.Races {
		s := race.Schedule
		valid := len(s.Clients) >= 2 && len(s.Clients) <= 3 && s.Cost >= 0 && s.Cost <= 2 &&
			slices.ContainsFunc(s.Clients, func(c Client) bool { return c.Role == history.Writer })
		for _, c := range s.Clients {
			valid = valid && (c.Role == history.Reader || c.Role == history.Writer && !c.Late) && (c.Instance == 0 || c.Instance == 1)
		}
		for _, m := range s.Moves {
			valid = valid && m.Client >= 0 && (m.Fault == "" || slices.Contains(Faults, m.Fault))
			if m.Fault != "" && !slices.Contains(faults, m.Fault) {
				faults = append(faults, m.Fault)
			}
		}
		if !valid {
			return nil, nil, fmt.Errorf("race %d has no valid schedule; save it again", i+1)
		}
		schedules = append(schedules, s)
	}
	return schedules, faults, nil
}
