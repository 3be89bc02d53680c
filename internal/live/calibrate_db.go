package live

// This file measures a database: the times of its queries, and how it behaves under load.

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/stat"

	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/rows"
)

const bulkRows = 100

func (c *calibration) measureDB() error {
	if err := c.table.load([]uint64{uint64(c.rows)}, func(rows.Key) rows.Value { return c.value }); err != nil {
		return err
	}
	bulk := make([]rows.Key, min(bulkRows, c.rows))
	for i := range bulk {
		bulk[i] = rows.Key(i)
	}
	var times [3][]float64
	for i, query := range []func(){
		func() { c.Read([]rows.Key{c.anyKey()}, nil) },
		func() { c.Write(c.updateOf(c.anyKey()), nil) },
		func() { c.Read(bulk, nil) },
	} {
		var err error
		if times[i], err = c.sample(query); err != nil {
			return err
		}
	}
	reads, writes, bulks := times[0], times[1], times[2]
	most, err := c.measureCeiling(stat.Mean(reads, nil))
	if err != nil {
		return err
	}
	c.print("  read: %s", quantiles(reads))
	c.print("  write: %s", quantiles(writes))
	c.print("  per_row: %s", span(max(0, bulks[len(bulks)/2]-reads[len(reads)/2])/float64(len(bulk)-1)))
	if most < 2 {
		return nil
	}
	if err := c.measureVisibility(writes[len(writes)/2]); err != nil || most < 2*scenario.DefaultKnee {
		return err
	}
	return c.measureHotRow(most)
}

func (c *calibration) updateOf(key rows.Key) []rows.Write {
	return []rows.Write{{Key: key, Value: c.value, Op: rows.Update}}
}

// loadStep is what so many clients that never pause got done in a second.
type loadStep struct {
	clients int
	rate    float64
}

// measureCeiling doubles the clients that read, for as long as the server has connections to spare.
// It returns the most that it had.
func (c *calibration) measureCeiling(meanRead float64) (most int, err error) {
	var steps []loadStep
	var peak loadStep
	for clients := 1; most < c.Connections; clients = min(2*clients, c.Connections) {
		if most > 0 && (c.lockConn == nil || c.checkSlots(c.ctx, clients-most) != nil) {
			break
		}
		if err := c.table.open(c.ctx, clients); err != nil {
			return 0, fmt.Errorf("%w; lower --connections", err)
		}
		rate, err := c.throughput(clients, func() error {
			_, err := c.read(c.ctx, []rows.Key{c.anyKey()})
			return err
		})
		if err != nil {
			return 0, err
		}
		if most, steps = clients, append(steps, loadStep{clients, rate}); rate > peak.rate {
			peak = loadStep{clients, rate}
		}
	}
	note := fmt.Sprintf("the best of 1 to %d clients, with %d", most, peak.clients)
	if peak.clients == most && c.lockConn != nil {
		note += "; it may do more with a higher --connections"
	}
	// One read at a time was measured too. A stall in a short step must not put the capacity below that.
	c.print("  capacity: %.0f/s # %s", math.Ceil(max(peak.rate, 1/meanRead)), note)
	if lost, ok := contention(steps, peak, meanRead); ok {
		c.print("  contention: %.1f%%", 100*lost)
	}
	return most, nil
}

// contention fits the loss for each doubling to the steps beyond the peak. It reports false if there are none.
func contention(steps []loadStep, peak loadStep, meanRead float64) (float64, bool) {
	knee := peak.rate * meanRead // by Little's law
	var doublings, logKept []float64
	for _, step := range steps {
		if step.clients > peak.clients && float64(step.clients) > knee {
			doublings, logKept = append(doublings, math.Log2(float64(step.clients)/knee)), append(logKept, math.Log(step.rate/peak.rate))
		}
	}
	if doublings == nil {
		return 0, false
	}
	_, slope := stat.LinearRegression(doublings, logKept, nil, true)
	return min(math.Abs(math.Expm1(slope)), 0.5), true
}

// measureVisibility sends a read at a random moment of each write. The share of those reads that still
// get the old row tells how far through a write its commit shows.
func (c *calibration) measureVisibility(usualWrite float64) error {
	const leastTries = 50
	reach := 2 * usualWrite
	var tries, missed, writing float64
	for began := time.Now(); time.Since(began) < 2*c.Step || tries < leastTries; tries++ {
		time.Sleep(pause)
		old, took, err := c.readDuringWrite(time.Duration(rand.Float64() * reach * 1e9))
		if err != nil {
			return err
		}
		if writing += min(took.Seconds(), reach); old {
			missed++
		}
	}
	c.print("  visible_at: %.0f%%", 100*min(1, missed*reach/writing))
	return nil
}

// readDuringWrite reports whether a read that is sent so long after a write misses it, and how long the write took.
func (c *calibration) readDuringWrite(delay time.Duration) (old bool, took time.Duration, err error) {
	key, sending := c.anyKey(), make(chan time.Time, 1)
	var reader errgroup.Group
	var seen int64
	reader.Go(func() error {
		for len(sending) == 0 { // a sleeping goroutine would wake later than most writes end
			runtime.Gosched()
		}
		for sent := <-sending; time.Since(sent) < delay; {
			runtime.Gosched()
		}
		found, err := c.readRows(c.ctx, []rows.Key{key})
		if err == nil {
			seen = found[0].Commits
		}
		return err
	})
	time.Sleep(pause / 10) // for the reader to be running
	sent := time.Now()
	sending <- sent
	commits, err := c.write(c.ctx, c.updateOf(key))
	took = time.Since(sent)
	if err = errors.Join(err, reader.Wait()); err != nil {
		return false, 0, err
	}
	return seen < commits[0], took, nil
}

// measureHotRow measures what each waiter adds to a write of one row. It compares all clients with the number
// that the model lets wait at no cost.
func (c *calibration) measureHotRow(most int) error {
	var each [2]float64
	for i, clients := range []int{scenario.DefaultKnee, most} {
		rate, err := c.throughput(clients, func() error {
			_, err := c.write(c.ctx, c.updateOf(0))
			return err
		})
		if err != nil {
			return err
		}
		each[i] = 1 / rate
	}
	c.print("  per_waiter: %s", span(max(0, each[1]-each[0])/float64(most-scenario.DefaultKnee)))
	return nil
}
