package verify

// choices enumerates every combination of the decisions within one move. It counts like an odometer, with a digit
// for each call of pick.
type choices struct {
	digits []digit
	next   int
}

type digit struct{ at, size int }

func (c *choices) pick(size int) int {
	if c.next == len(c.digits) {
		c.digits = append(c.digits, digit{0, size})
	}
	c.next++
	return c.digits[c.next-1].at
}

// advance goes to the next combination, and reports whether there is one.
func (c *choices) advance() bool {
	c.next = 0
	for len(c.digits) > 0 {
		last := &c.digits[len(c.digits)-1]
		if last.at++; last.at < last.size {
			return true
		}
		c.digits = c.digits[:len(c.digits)-1]
	}
	return false
}
