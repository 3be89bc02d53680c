package evict

import "math/bits"

// What Redis 7 allocates for a string entry beside its value, with a 20-byte key.
const (
	tableEntryBytes = 32 + 11 // a hash table's entry, and its share of the buckets
	keyBytes        = 32
	objectBytes     = 16
	longestEmbedded = 44 // a value up to this shares its object's allocation
)

// RedisBytes returns the memory that Redis uses for an entry with a value of the given size.
func RedisBytes(valueSize int64, hasTTL bool) int64 {
	total := int64(tableEntryBytes + keyBytes)
	if hasTTL {
		total += tableEntryBytes
	}
	// A string has a closing zero and a header that grows with its length.
	switch {
	case valueSize <= longestEmbedded:
		return total + sizeClass(objectBytes+valueSize+4)
	case valueSize < 1<<8:
		return total + objectBytes + sizeClass(valueSize+4)
	case valueSize < 1<<16:
		return total + objectBytes + sizeClass(valueSize+6)
	}
	return total + objectBytes + sizeClass(valueSize+10)
}

// sizeClass rounds up as jemalloc does: to four sizes for each doubling, at least 16 bytes apart.
func sizeClass(size int64) int64 {
	spacing := int64(1) << max(4, bits.Len64(uint64(size-1))-3)
	return (size + spacing - 1) &^ (spacing - 1)
}
