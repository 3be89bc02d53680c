package flat

// Directory is an Index that can give each key of a Span a cell of its own, which is found without
// a search. The zero Directory is empty, and has no such cells.
type Directory struct {
	order  Scatter
	first  uint64
	direct []uint32
	parts  int // of direct
	rest   Index
}

// Reserve makes room for n keys, most of them in a span. If that costs little more than a hash
// table and the Directory is empty, the span's keys get their own cells.
func (d *Directory) Reserve(n int, span Span) {
	const spareCells = 1 << 22
	size := span.To - span.From
	switch {
	case d.Direct():
	case size > 0 && size <= min(16*uint64(n), 4*uint64(n)+spareCells) && d.rest.Len() == 0:
		d.order, d.first, d.direct = span.Scatter, span.From, make([]uint32, size)
		d.parts = max((len(d.direct)+mostCellsPerPart-1)/mostCellsPerPart, min(n, len(d.direct))/valuesPerPart)
		preferHugePages(d.direct)
	default:
		d.rest.Reserve(n)
	}
}

// Direct reports whether some keys have their own cells.
func (d *Directory) Direct() bool { return d.direct != nil }

// cell returns the key's own cell, or nil.
func (d *Directory) cell(key uint64) *uint32 {
	if at := d.order.Place(key) - d.first; at < uint64(len(d.direct)) {
		return &d.direct[at]
	}
	return nil
}

// Get returns the key's value, or 0 if it is absent.
func (d *Directory) Get(key uint64) uint32 {
	if cell := d.cell(key); cell != nil {
		return *cell
	}
	return d.rest.Get(key)
}

// Add sets the value, which must not be 0, of a key that is absent.
func (d *Directory) Add(key uint64, value uint32) {
	if cell := d.cell(key); cell != nil {
		*cell = value
	} else {
		d.rest.Add(key, value)
	}
}

// Delete removes the key, if it is there.
func (d *Directory) Delete(key uint64) {
	if cell := d.cell(key); cell != nil {
		*cell = 0
	} else {
		d.rest.Delete(key)
	}
}

// Own returns the value in the key's own cell, or 0 if it has none. It is small enough to be inlined.
func (d *Directory) Own(key uint64) uint32 {
	if cell := d.cell(key); cell != nil {
		return *cell
	}
	return 0
}

// OwnAll is Own for many keys.
func (d *Directory) OwnAll(keys []uint64, values []uint32) {
	values = values[:len(keys)]
	order, first, direct := d.order, d.first, d.direct
	for i, key := range keys {
		var value uint32
		if at := order.Place(key) - first; at < uint64(len(direct)) {
			value = direct[at]
		}
		values[i] = value
	}
}

// Hashed returns the hash table of the other keys, for prefetching.
func (d *Directory) Hashed() *Index { return &d.rest }

// A part of the span has about as many values as a bucket has, however densely it is used.
const (
	valuesPerPart    = 2
	mostCellsPerPart = 16
)

// Parts returns how many parts the values are divided into, for a scan. Their order says nothing about the keys.
func (d *Directory) Parts() int { return max(len(d.rest.buckets), d.parts) }

// Position returns how far through the parts a key's value would be, from 0 up to 1.
func (d *Directory) Position(key uint64) float64 {
	if at := d.order.Place(key) - d.first; at < uint64(len(d.direct)) {
		return float64(at) / float64(len(d.direct))
	}
	const steps = 1 << 30
	return float64(home(key, steps)) / steps
}

// AppendPart appends the values of one part.
func (d *Directory) AppendPart(values []uint32, part int) []uint32 {
	if !d.Direct() {
		return appendUsed(values, d.rest.buckets[part].values[:])
	}
	parts := d.Parts()
	share := func(whole int) (from, to int) { return part * whole / parts, (part + 1) * whole / parts }
	from, to := share(len(d.direct))
	values = appendUsed(values, d.direct[from:to])
	if d.rest.Len() > 0 {
		if from, to = share(len(d.rest.buckets)); from < to {
			values = appendUsed(values, d.rest.buckets[from].values[:])
		}
	}
	return values
}

func appendUsed(values, cells []uint32) []uint32 {
	for _, value := range cells {
		if value != 0 {
			values = append(values, value)
		}
	}
	return values
}
