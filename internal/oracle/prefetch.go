package oracle

// Prefetch loads the memory that a look at each row will need. Keep the result somewhere, or the
// compiler drops the loads.
func (o *Oracle) Prefetch(keys []uint64) uint32 { return o.index.Prefetch(keys) }

// PrefetchWritten is Prefetch for rows that are about to be written, whose whole record is needed.
func (o *Oracle) PrefetchWritten(keys []uint64) (loaded uint32) {
	loaded = o.index.Touch(keys)
	for _, key := range keys {
		r := o.rows.At(o.index.Peek(key))
		loaded += uint32(r.key) + r.amounts
	}
	return loaded
}
