// Package migrations holds the database schema, as numbered goose migrations.
package migrations

import "embed"

// Files holds the migrations. One that has been released never changes.
//
//go:embed *.sql
var Files embed.FS
