package results

// Trace sums up a recorded trace.
type Trace struct {
	Name    string   `json:"name"`
	Format  string   `json:"format"`
	Columns string   `json:"columns,omitempty"` // of a table: what was read from which
	Reads   int64    `json:"reads"`
	Writes  int64    `json:"writes"`
	Deletes int64    `json:"deletes"`
	Fills   int64    `json:"fills"`
	Keys    int64    `json:"keys,omitempty"` // distinct; a replay counts them only if it needs to
	Notes   []string `json:"notes"`
}

// Requests counts what clients asked for, which fills are not.
func (t Trace) Requests() int64 { return t.Reads + t.Writes + t.Deletes }

// Replay is what the replay command found.
type Replay struct {
	Format  int      `json:"format"`
	Trace   Trace    `json:"trace"`
	Sample  float64  `json:"sample"`
	Results []Misses `json:"results"`
	Curve   []Misses `json:"curve,omitempty"` // of LRU, the last with room for every key
	Targets []Target `json:"targets,omitempty"`
}

// ByPolicy returns the Results of each policy, which stand together.
func (r *Replay) ByPolicy() (policies [][]Misses) {
	for i, m := range r.Results {
		if i == 0 || m.Policy != r.Results[i-1].Policy {
			policies = append(policies, nil)
		}
		policies[len(policies)-1] = append(policies[len(policies)-1], m)
	}
	return policies
}

// Misses is how one policy did at one capacity. Its requests are the trace's reads.
type Misses struct {
	Policy        string  `json:"policy"`
	Capacity      int64   `json:"capacity"`
	Unit          string  `json:"unit"`            // entries or bytes
	Share         float64 `json:"share,omitempty"` // of the distinct keys, if the capacity was given so
	Requests      int64   `json:"requests"`
	Misses        int64   `json:"misses"`
	MissRatio     float64 `json:"miss_ratio"`
	ByteMissRatio Number  `json:"byte_miss_ratio"`
}

// Target is the least LRU cache that reaches a hit ratio, or null if none does.
type Target struct {
	HitRatio float64 `json:"hit_ratio"`
	Entries  Number  `json:"entries"`
	Bytes    Number  `json:"bytes"`
}
