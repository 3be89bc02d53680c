package report

import (
	"fmt"
	"slices"

	"github.com/cachedrill/cachedrill/internal/metric"
	"github.com/cachedrill/cachedrill/internal/results"
)

// regionColumns are the figures that tell regions apart.
var regionColumns = []string{
	"hit_ratio", "db_qps_mean", "stale_ratio", "own_stale_reads", "error_ratio", "read_latency_p99", "write_latency_p50", "cross_region_calls",
}

// inRegion returns the results as they would be if they had only one region's figures.
func inRegion(r *results.Results, name string) *results.Results {
	own := *r
	own.Strategies = slices.Clone(r.Strategies)
	for i := range own.Strategies {
		s := &own.Strategies[i]
		s.Metrics, s.Series = s.Regions[name], s.RegionSeries[name]
	}
	return &own
}

// regionBlocks gives each region its table and its charts.
func regionBlocks(r *results.Results) (blocks []Block) {
	for i, name := range r.Regions {
		own, title := inRegion(r, name), "Region: "+name
		if i == 0 {
			title += " (it has the primary)"
		}
		file := fmt.Sprint("region-", i+1) // a name may not be fit for a file
		blocks = append(blocks, Heading(title), metricTable(own, wholeRun, regionColumns...))
		if i < mostChartedRegions {
			blocks = append(blocks, figureRow{
				{file + "-stale-reads", "Stale reads in " + name, "Reads older than a write that was already done, in any region.",
					timeline(own, "stale_ratio", "stale_ratio_peak", chartAxis{Unit: metric.Ratio})},
				{file + "-database", "Database in " + name, "How busy the busiest of this region's servers was.",
					timeline(own, "db_utilization", "", chartAxis{Unit: metric.Ratio})},
			})
		}
	}
	return blocks
}

// mostChartedRegions keeps the page small. Further regions have only their tables.
const mostChartedRegions = 4
