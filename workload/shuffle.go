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

// affine is x → (times·x + plus) mod n. The ratio times/n saves the division (Shoup's method).
type affine struct{ times, ratio, plus uint64 }

func newShuffle(n uint64, source random.Source) shuffle {
	s := shuffle{n: n, lowMask: 1<<(bits.Len64(n)/2) - 1}
	s.blockedSize = n &^ s.lowMask
	s.first, s.undoFirst = newAffine(n, &source)
	s.second, s.undoSecond = newAffine(n, &source)
	return s
}

func newAffine(n uint64, source *random.Source) (do, undo affine) {
	if n == 1 {
		return affine{}, affine{}
	}
	by := func(times uint64) affine {
		ratio, _ := bits.Div64(times, 0, n)
		return affine{times: times, ratio: ratio}
	}
	for {
		times := source.Below(n)
		if inverse := new(big.Int).ModInverse(big.NewInt(int64(times)), big.NewInt(int64(n))); inverse != nil {
			do, undo = by(times), by(inverse.Uint64())
			do.plus = source.Below(n)
			undo.plus = (n - undo.apply(do.plus, n)) % n
			return do, undo
		}
	}
}

func (a *affine) apply(x, n uint64) uint64 {
	quotient, _ := bits.Mul64(a.ratio, x)
	x = a.times*x - quotient*n // below 2n
	x = min(x, x-n) + a.plus   // x-n wraps around unless x is too large
	return min(x, x-n)
}

// stir flips low bits by a hash of the high ones, and so undoes itself. It leaves alone the last,
// partial block, where the result could pass n.
func (s *shuffle) stir(x uint64) uint64 {
	if x >= s.blockedSize {
		return x
	}
	block := (x | s.lowMask) * 0x9e3779b97f4a7c15
	return x ^ (block^block>>32)*0xd6e8feb86659fd93>>40&s.lowMask
}

func (s *shuffle) forward(x uint64) uint64 {
	return s.second.apply(s.stir(s.first.apply(x, s.n)), s.n)
}

func (s *shuffle) backward(x uint64) uint64 {
	return s.undoFirst.apply(s.stir(s.undoSecond.apply(x, s.n)), s.n)
}
