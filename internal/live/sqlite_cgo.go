//go:build cgo

package live

import _ "github.com/mattn/go-sqlite3" // registers itself

const hasSQLite = true
