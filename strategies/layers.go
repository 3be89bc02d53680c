package strategies

// Layer is a wrapper's position around its step: a lower layer is further out, and runs first. So the order does not
// depend on how a scenario lists its defences. Your own defence may use any number between two named layers.
type Layer int

// Around Read.
const (
	LayerShed Layer = 10 * (iota + 1)
	LayerValidate
	LayerFallback
	LayerBypass
	LayerReconcile
	LayerHotKeys
	LayerLocal
	LayerRefresh
	LayerReadFlight
	LayerCachedError
)

// Around Load. The pattern's own guard is innermost.
const (
	LayerFilter Layer = 100 + 10*iota
	LayerAbsent
	LayerFlight
	LayerHotSet
	LayerMutex
	LayerBlockLoad
)

// Around Query and Commit.
const (
	LayerStopwatch Layer = 200 + 10*iota
	LayerBreaker
	LayerRateLimit
	LayerBulkhead
	LayerStatement // what changes the statement itself
	LayerMarker    // also around Write
)

// Around Fill.
const (
	LayerNullCache Layer = 300 + 10*iota
	LayerTTL
	LayerJitter
	LayerExpiry
	LayerCompress
)

// Around Change. Steps.Deliver enters inside LayerRetry. LayerLocalDrop is also around Write.
const (
	LayerErrorPolicy Layer = 400 + 10*iota
	LayerRetry
	layerDeliver
	LayerPatch
	LayerLocalDrop
	_ // the tiers take the layers after LayerLocalDrop
	LayerBothKeys
	layerRemote  Layer = layerDeliver + 1
	layerRebuild Layer = 499
)

// Around Command.
const (
	LayerUnpack Layer = 500 + 10*iota
	LayerSplit
	LayerChunk
	LayerBlock
	LayerCacheBreaker
	layerNewKeys
	LayerHoldOff
)

type wrap struct {
	layer Layer
	apply func()
}

func addWrap[Step any](b *Builder, step *Step, layer Layer, around func(next Step) Step) {
	b.wraps = append(b.wraps, wrap{layer, func() { *step = around(*step) }})
}

// WrapRead puts a wrapper around Steps.Read.
func (b *Builder) WrapRead(layer Layer, around func(next ReadStep) ReadStep) {
	b.plan.PlainLookup = false
	b.WatchRead(layer, around)
}

// WrapLoad puts a wrapper around Steps.Load.
func (b *Builder) WrapLoad(layer Layer, around func(next LoadStep) LoadStep) {
	b.plan.PlainLoad = false
	addWrap(b, &b.Steps.Load, layer, around)
}

// WrapQuery puts a wrapper around Steps.Query.
func (b *Builder) WrapQuery(layer Layer, around func(next ReadStep) ReadStep) {
	b.plan.PlainLoad = false
	addWrap(b, &b.Steps.Query, layer, around)
}

// WrapFill puts a wrapper around Steps.Fill.
func (b *Builder) WrapFill(layer Layer, around func(next FillStep) FillStep) {
	b.Steps.wrappedFills = true
	addWrap(b, &b.Steps.Fill, layer, around)
}

// WrapWrite puts a wrapper around Steps.Write.
func (b *Builder) WrapWrite(layer Layer, around func(next WriteStep) WriteStep) {
	b.plan.PlainWrite = false
	addWrap(b, &b.Steps.Write, layer, around)
}

// WrapCommit puts a wrapper around Steps.Commit. On a derived kind it ignores wrappers below LayerStatement, which
// time or limit a write: a page sends no write to the database, and the row's strategy has those wrappers.
func (b *Builder) WrapCommit(layer Layer, around func(next CommitStep) CommitStep) {
	if b.Pages != nil && layer < LayerStatement {
		return
	}
	b.plan.PlainWrite = false
	addWrap(b, &b.Steps.Commit, layer, around)
}

// WrapChange puts a wrapper around Steps.Change.
func (b *Builder) WrapChange(layer Layer, around func(next FillStep) FillStep) {
	addWrap(b, &b.Steps.Change, layer, around)
}

// WrapCommand puts a wrapper around Steps.Command.
func (b *Builder) WrapCommand(layer Layer, around func(next CommandStep) CommandStep) {
	b.plan.PlainLookup = false
	b.WatchCommand(layer, around)
}

// WatchRead is WrapRead for a wrapper that does nothing before the lookup, and passes on a hit whose
// value is Plain. The simulator skips the wrapper for those hits, which is much faster.
func (b *Builder) WatchRead(layer Layer, around func(next ReadStep) ReadStep) {
	b.plan.PlainLoad = false
	addWrap(b, &b.Steps.Read, layer, around)
}

// WatchCommand is WrapCommand for a wrapper that passes on every Get unchanged, and every hit whose value is Plain.
// The simulator skips the wrapper for those hits.
func (b *Builder) WatchCommand(layer Layer, around func(next CommandStep) CommandStep) {
	b.Steps.wrappedFills = true
	b.Steps.wrappedCommands = true
	b.plan.PlainLoad = false
	addWrap(b, &b.Steps.Command, layer, around)
}
