package units

import (
	"fmt"
	"math"
	"strconv"
	"time"
)

// Scale is a kind of quantity, for searching and plotting over a setting whose type is not known.
type Scale struct {
	Name   string // the unit of its numbers
	parse  func(string) (float64, error)
	format func(float64) string
}

func scaleOf[T ~int64 | ~float64](name string, per float64, parse func(string) (T, error), format func(T) string) Scale {
	return Scale{name,
		func(text string) (float64, error) { value, err := parse(text); return float64(value) / per, err },
		func(value float64) string {
			if T(1)/2 == 0 {
				return format(T(math.Round(value * per)))
			}
			return format(T(value * per))
		},
	}
}

var scales = []Scale{
	scaleOf("count", 1, ParseNumber, func(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }),
	scaleOf("seconds", float64(time.Second), ParseDuration, FormatDuration),
	scaleOf("ratio", 1, ParseRatio, Ratio.String),
	scaleOf("per second", 1, ParseRate, Rate.String),
	scaleOf("bytes", 1, ParseBytes, Bytes.String),
	scaleOf("bytes per second", 1, ParseBandwidth, Bandwidth.String),
}

// ParseAlike reads finite quantities of one kind. Times come as seconds.
func ParseAlike(texts ...string) (Scale, []float64, error) {
	for _, scale := range scales {
		var values []float64
		for _, text := range texts {
			if value, err := scale.parse(text); err == nil && value < float64(Never/time.Second)*1e6 && text != "never" {
				values = append(values, value)
			}
		}
		if len(values) == len(texts) {
			return scale, values, nil
		}
	}
	return Scale{}, nil, fmt.Errorf("%q are not finite quantities of one kind", texts)
}

// Format writes a value as a scenario would.
func (s Scale) Format(value float64) string { return s.format(value) }
