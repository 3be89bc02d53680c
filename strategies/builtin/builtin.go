// Package builtin registers the patterns, presets and defences that come with cachedrill, a file each.
// They use only what package strategies exports, so any of them can be copied to start one's own.
package builtin

import (
	"slices"

	. "github.com/cachedrill/cachedrill/strategies"
)

func init() {
	for _, part := range parts {
		Register(part)
	}
}

// Includes reports whether the part of this name is built in, and not a user's.
func Includes(name string) bool {
	return slices.ContainsFunc(parts, func(part Part) bool { return part.Name == name })
}

// parts is in the order of the manual.
var parts = []Part{
	noCachePart,
	ttlOnlyPart,
	cacheAsidePart,
	deleteFirstPart,
	deleteInTransactionPart,
	doubleDeletePart,
	updateAfterPart,
	updateFirstPart,
	writeThroughPart,
	writeBehindPart,
	cdcInvalidatePart,
	cdcUpdatePart,
	fullCachePart,
	periodicRefreshPart,
	serialQueuePart,
	lockedPart,
	leasePart,
	versionedPart,
	stockInCachePart,
	tagIndexPart,
	tagVersionsPart,
	generationPart,
	idListPart,
	versionedKeyPart,

	goZeroPart,
	rocksCachePart,
	fusionCachePart,
	railsPart,
	symfonyPart,
	springPart,

	singleFlightPart,
	batchMissesPart,
	mutexPart,
	earlyRefreshPart,
	staleWhileRevalidatePart,
	refreshAheadPart,
	pinPart,
	jitterPart,
	prewarmPart,
	breakerPart,
	rateLimitPart,
	bulkheadPart,
	shedPart,
	fallbackPart,
	nullCachePart,
	bloomPart,
	badKeyFilterPart,
	idSetPart,
	validatePart,
	retryInvalidationPart,
	deleteBothKeysPart,
	cdcPart,
	reconcilePart,
	bypassAfterWritePart,
	holdOffPart,
	remoteMarkerPart,
	localPart,
	hotKeysPart,
	compressPart,
	chunkPart,
	bigTTLPart,
	hotSetPart,
	granularityPart,
}
