package random

// Stream is a sampler with a source of its own. It draws ahead in batches, which is about twice as
// fast as one at a time.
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
	s.Fill(&s.source, s.ahead[:])
}
