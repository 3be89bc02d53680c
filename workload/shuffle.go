package workload

import (
	"math/big"
	"math/bits"

	"github.com/cachedrill/cachedrill/internal/random"
)

// shuffle is a seeded permutation of 0..n-1 that needs no table: a multiplication modulo n, a step
// that breaks up its regular spacing, and another multiplication.
type shuffle struct {
	n                     uint64
	first, second         affine
	undoFirst, undoSecond affine
	lowMask, blockedSize  uint64
}

// affine is x → (times·x + plus) mod n without a division. It holds times/n to 128 binary places and
// (plus+½)/n to 64, so the remainder is the fraction that overflow leaves; the half absorbs rounding.
type affine struct{ timesHigh, timesLow, plus uint64 }

func newShuffle(n uint64, source random.Source) shuffle {
	s := shuffle{n: n, lowMask: 1<<(bits.Len64(n)/2) - 1}
	s.blockedSize = n &^ s.lowMask
	s.first, s.undoFirst = drawAffine(n, &source)
	s.second, s.undoSecond = drawAffine(n, &source)
	return s
}

func drawAffine(n uint64, source *random.Source) (do, undo affine) {
	for n > 1 {
		times, plus := source.Below(n), source.Below(n)
		if inverse := new(big.Int).ModInverse(big.NewInt(int64(times)), big.NewInt(int64(n))); inverse != nil {
			undo = newAffine(inverse.Uint64(), 0, n)
			return newAffine(times, plus, n), newAffine(inverse.Uint64(), (n-undo.apply(plus, n))%n, n)
		}
	}
	return affine{}, affine{}
}

func newAffine(times, plus, n uint64) (a affine) {
	var rest uint64
	a.timesHigh, rest = bits.Div64(times, 0, n)
	a.timesLow, _ = bits.Div64(rest, 0, n)
	a.plus, _ = bits.Div64(plus, 1<<63, n)
	return a
}

func (a *affine) apply(x, n uint64) uint64 {
	carry, _ := bits.Mul64(a.timesLow, x)
	x, _ = bits.Mul64(a.timesHigh*x+a.plus+carry, n)
	return x
}

// flipLowBits flips low bits by a hash of the high ones, and so undoes itself. It leaves alone the last,
// partial block, where the result could pass n.
func (s *shuffle) flipLowBits(x uint64) uint64 {
	if x >= s.blockedSize {
		return x
	}
	block := (x | s.lowMask) * 0x9e3779b97f4a7c15
	return x ^ (block^block>>32)*0xd6e8feb86659fd93>>40&s.lowMask
}

func (s *shuffle) forward(x uint64) uint64 {
	return s.second.apply(s.flipLowBits(s.first.apply(x, s.n)), s.n)
}

// forwardAll is forward in steps, each of which the processor overlaps for many numbers.
func (s *shuffle) forwardAll(numbers []uint64) {
	for i, x := range numbers {
		numbers[i] = s.flipLowBits(s.first.apply(x, s.n))
	}
	for i, x := range numbers {
		numbers[i] = s.second.apply(x, s.n)
	}
}

func (s *shuffle) backward(x uint64) uint64 {
	return s.undoFirst.apply(s.flipLowBits(s.undoSecond.apply(x, s.n)), s.n)
}
