package random

// Stream is a sampler with a source of its own. It draws ahead in batches, which is about twice as
// fast as one at a time and gives the same values.
type Stream struct {
	Sampler
	source Source
	left   uint8
	ahead  [streamBatch]int64 // the next is the last
}

const streamBatch = 64

// NewStream returns the draws of a sampler from a source.
func NewStream(sampler Sampler, source Source) *Stream {
	return &Stream{Sampler: sampler, source: source}
}

// Next returns one value.
func (s *Stream) Next() int64 {
	if s.left == 0 {
		s.refill()
	}
	s.left--
	return s.ahead[s.left%streamBatch]
}

func (s *Stream) refill() {
	s.left = streamBatch
	if s.form != curved {
		for i := streamBatch - 1; i >= 0; i-- {
			s.ahead[i] = s.Draw(&s.source)
		}
		return
	}
	for i := streamBatch - 1; i >= 0; i-- {
		if word := s.source.Uint64(); s.serves(word) {
			s.ahead[i] = s.interpolate(word)
		} else {
			s.ahead[i] = s.compute(word)
		}
	}
}
