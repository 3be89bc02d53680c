package evict

// noEviction lets nothing go, so that a full cache refuses writes. It is Redis's default (evict.c).
type noEviction struct{}

func newNoEviction(Config) Policy { return noEviction{} }

func (noEviction) Hit(Slot)            {}
func (noEviction) Admit(Entry)         {}
func (noEviction) Evict() Slot         { return 0 }
func (noEviction) Insert(Slot, Entry)  {}
func (noEviction) Replace(Slot, Entry) {}
func (noEviction) Remove(Slot)         {}
