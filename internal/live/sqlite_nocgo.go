//go:build !cgo

package live

const hasSQLite = false
