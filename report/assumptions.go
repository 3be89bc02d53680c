package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cachedrill/cachedrill/internal/results"
)

// leftOut repeats "What it leaves out" of docs/model.md.
var leftOut = List{
	{Text: "The service's own CPU time, except for compression, and networks that reorder or duplicate."},
	{Text: "A database's page cache, its query plans, and the cost of idle connections."},
	{Text: "Transactions over several rows."},
	{Text: "Memory fragmentation, pauses for snapshots, and clocks that drift."},
	{Text: "The time that a load balancer takes to notice a dead instance."},
	{Text: "Users who change their behaviour when the service is slow, beyond retries and closed loops."},
}

func assumptions(r *results.Results) Section {
	t := Table{Header: []string{"Part", "Given", "Default"}, Prose: true}
	rowOf := map[string]Row{}
	defaults := 0
	for _, a := range r.Assumptions {
		part, name := partOf(r, a.Path)
		if _, known := rowOf[part]; !known {
			rowOf[part] = TextRow(part, "", "")
			t.Rows = append(t.Rows, rowOf[part])
		}
		cell := &rowOf[part].Cells[1]
		if !a.Given {
			cell = &rowOf[part].Cells[2]
			defaults++
		}
		cell.Items = append(cell.Items, name+": "+a.Value)
	}
	return Section{"Assumptions", []Block{
		Text(fmt.Sprintf("The scenario gives %d of these %d settings. The rest are defaults, which may be far from your system: "+
			"docs/inputs.md in cachedrill's manual says where to measure each.", len(r.Assumptions)-defaults, len(r.Assumptions))),
		t, Heading("What the model leaves out"), leftOut,
	}}
}

// partOf splits a setting's path into the block or item that it belongs to, and the rest.
func partOf(r *results.Results, path string) (part, name string) {
	var items []string // whose names may have dots in them
	for _, s := range r.Strategies {
		items = append(items, "strategies."+s.Name)
	}
	for _, s := range r.Streams {
		items = append(items, "workload."+s.Name)
	}
	for _, item := range items {
		if rest, ok := strings.CutPrefix(path, item+"."); ok && len(item) > len(part) {
			part, name = item, rest
		}
	}
	switch steps := strings.Split(path, "."); {
	case part != "":
		return part, name
	case len(steps) == 1:
		return "run", path
	case len(steps) > 2 && slices.Contains([]string{"data", "faults"}, steps[0]):
		return strings.Join(steps[:len(steps)-1], "."), steps[len(steps)-1]
	default:
		return steps[0], strings.Join(steps[1:], ".")
	}
}
