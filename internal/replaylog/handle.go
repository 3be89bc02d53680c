package replaylog

// Handle is the underlying type of strategies.Env. Only code that can import this package can make
// one or reach its log, so Env needs no exported constructor.
type Handle struct{ log *Log }

// Handle returns a handle on the log.
func (l *Log) Handle() Handle { return Handle{l} }

// Log returns the log behind the handle.
func (h Handle) Log() *Log { return h.log }
