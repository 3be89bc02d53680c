package results

// Diff is what changed between two saved results.
type Diff struct {
	Settings    []SettingChange `json:"settings"`
	Added       []string        `json:"added"` // strategies
	Removed     []string        `json:"removed"`
	Main        []Move          `json:"main"` // each strategy's main metrics, moved or not
	Moves       []Shift         `json:"moves"`
	Comparisons int             `json:"comparisons"`
	Regression  bool            `json:"regression"`
}

// SettingChange is a setting that differs. One that a side does not have is empty there.
type SettingChange struct {
	Path string `json:"path"`
	Old  string `json:"old"`
	New  string `json:"new"`
}

// Shift is a move beyond the noise.
type Shift struct {
	Move
	Worse     bool `json:"worse"`
	Better    bool `json:"better"`
	Tolerated bool `json:"tolerated,omitempty"` // it would be worse but for a tolerance
}
