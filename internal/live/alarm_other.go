//go:build !linux

package live

import "time"

// alarm sends a wakeup after a while.
type alarm struct{ timer *time.Timer }

func newAlarm(w wakeup) (*alarm, error) { return &alarm{time.AfterFunc(time.Hour, w.send)}, nil }

func (a *alarm) set(after time.Duration) { a.timer.Reset(after) }

func (a *alarm) close() { a.timer.Stop() }
