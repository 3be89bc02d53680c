//go:build !linux

package live

import "time"

// alarm rings a bell after a while.
type alarm struct{ timer *time.Timer }

func newAlarm(b bell) (*alarm, error) { return &alarm{time.AfterFunc(time.Hour, b.ring)}, nil }

func (a *alarm) set(after time.Duration) { a.timer.Reset(after) }

func (a *alarm) close() { a.timer.Stop() }
