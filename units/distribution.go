package units

// Distribution is a time or size that varies. Exactly one form is set.
type Distribution[T ~int64] struct {
	Constant    *T            `yaml:"constant" short:"scalar" doc:"always this"`
	Exponential *T            `yaml:"exponential" doc:"exponential, with this mean"`
	Uniform     []T           `yaml:"uniform" doc:"uniform between two bounds"`
	Median      *T            `yaml:"median" doc:"log-normal, with p99"`
	P99         *T            `yaml:"p99" doc:"log-normal, with median"`
	Quantiles   *Quantiles[T] `yaml:"quantiles" doc:"as copied from a dashboard"`
}

// Quantiles are points of a measured distribution.
type Quantiles[T ~int64] struct {
	Min  *T `yaml:"min" doc:"the smallest value"`
	P50  *T `yaml:"p50" required:"true" doc:"the median"`
	P75  *T `yaml:"p75" doc:"the 75th percentile"`
	P90  *T `yaml:"p90" doc:"the 90th percentile"`
	P95  *T `yaml:"p95" doc:"the 95th percentile"`
	P99  *T `yaml:"p99" doc:"the 99th percentile"`
	P999 *T `yaml:"p999" doc:"the 99.9th percentile"`
	Max  *T `yaml:"max" doc:"the largest value"`
}

// Constant returns the distribution that is always value.
func Constant[T ~int64](value T) Distribution[T] { return Distribution[T]{Constant: &value} }
