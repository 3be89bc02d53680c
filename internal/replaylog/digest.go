package replaylog

import (
	"fmt"
	"reflect"

	"github.com/cespare/xxhash/v2"
)

// Changed says that a strategy's own fields did not stay as they were.
const Changed Misuse = "its fields changed during the run, so it keeps state outside Env"

// Digest hashes everything that can be reached from a value, unexported fields too.
func Digest(value any) uint64 { return digest(reflect.ValueOf(value), map[uintptr]bool{}) }

func digest(v reflect.Value, seen map[uintptr]bool) (sum uint64) {
	switch v.Kind() {
	case reflect.Invalid:
	case reflect.Pointer:
		if !seen[v.Pointer()] {
			seen[v.Pointer()] = true
			sum = digest(v.Elem(), seen) + 1
			delete(seen, v.Pointer())
		}
	case reflect.Interface:
		sum = digest(v.Elem(), seen)
	case reflect.Struct:
		for i := range v.NumField() {
			sum = sum*31 + digest(v.Field(i), seen)
		}
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			sum = sum*31 + digest(v.Index(i), seen) + 1
		}
	case reflect.Map:
		// Its size alone: walking a map that another run is writing to would end the process.
		sum = uint64(v.Len())
	default:
		sum = xxhash.Sum64String(fmt.Sprint(v))
	}
	return sum
}
