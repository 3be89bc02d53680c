package verify

// choices enumerates the ways through a move, like an odometer whose wheels appear as it turns.
type choices struct {
	wheels []wheel
	next   int
}

type wheel struct{ at, size int }

func (c *choices) pick(size int) int {
	if c.next == len(c.wheels) {
		c.wheels = append(c.wheels, wheel{0, size})
	}
	c.next++
	return c.wheels[c.next-1].at
}

// advance turns to the next way, and reports whether there is one.
func (c *choices) advance() bool {
	c.next = 0
	for len(c.wheels) > 0 {
		last := &c.wheels[len(c.wheels)-1]
		if last.at++; last.at < last.size {
			return true
		}
		c.wheels = c.wheels[:len(c.wheels)-1]
	}
	return false
}
