package main

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/cachedrill/cachedrill/units"
	"github.com/cachedrill/cachedrill/workload"
)

const (
	binaryTrace = "trace.oracleGeneral.bin"
	csvTrace    = "trace.csv"

	keys      = 1_000_000
	perSecond = 10_000
	valueSize = 1000
)

// size varies by key, so that a curve has real work to do in bytes.
func size(id uint32) uint32 { return 100 + id*7919%(2*valueSize) }

// generate writes one trace in both formats, each under two paths.
func generate(folder string) error {
	ids, next := draw(), make([]int64, *requests)
	upcoming := slices.Repeat([]int64{-1}, keys+1)
	for i, id := range slices.Backward(ids) {
		next[i], upcoming[id] = upcoming[id], int64(i+1)
	}
	return errors.Join(os.Mkdir(filepath.Join(folder, "data"), 0o777),
		write(folder, binaryTrace, func(w *bufio.Writer) {
			for i, id := range ids {
				record := binary.LittleEndian.AppendUint32(w.AvailableBuffer(), uint32(i/perSecond))
				record = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(record, uint64(id)), size(id))
				_, _ = w.Write(binary.LittleEndian.AppendUint64(record, uint64(next[i]))) // Flush reports it
			}
		}),
		write(folder, csvTrace, func(w *bufio.Writer) {
			fmt.Fprintln(w, "time,key,size")
			for i, id := range ids {
				fmt.Fprintf(w, "%d,%d,%d\n", i/perSecond, id, size(id))
			}
		}))
}

func draw() []uint32 {
	data := workload.Data{Keys: keys, ValueSize: units.Constant[units.Bytes](valueSize)}
	stream := workload.Stream{Rate: &workload.Rate{Constant: new(units.Rate(perSecond))}, Popularity: &workload.Popularity{Zipf: exponent}, Mix: &workload.Mix{Read: 1}}
	generator := workload.NewPopulation([]workload.Data{data}, []workload.Stream{stream}, 1).Generator(0, units.MaxDuration)
	ids, arrivals := make([]uint32, 0, *requests), make([]workload.Arrival, 1024)
	for len(ids) < *requests {
		for _, a := range arrivals[:generator.Fill(arrivals[:min(len(arrivals), *requests-len(ids))])] {
			ids = append(ids, uint32(a.Key.ID())+1)
		}
	}
	return ids
}

func write(folder, name string, fill func(*bufio.Writer)) error {
	file, err := os.Create(filepath.Join(folder, name))
	if err != nil {
		return err
	}
	w := bufio.NewWriterSize(file, 1<<20)
	fill(w)
	return errors.Join(w.Flush(), file.Close(), os.Link(file.Name(), filepath.Join(folder, "data", name)))
}
