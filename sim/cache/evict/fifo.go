package evict

// fifo evicts entries in the order they were stored (Belady, "A Study of Replacement Algorithms for
// a Virtual-Storage Computer", 1966): an LRU that takes no notice of use.
type fifo struct{ LRU }

func newFIFO(Config) Policy { return &fifo{emptyLRU()} }

func (*fifo) Hit(Slot)            {}
func (*fifo) Replace(Slot, Entry) {}
