// Package docs embeds the manual, so that a running Rackpulse can serve it.
package docs

import "embed"

// Pages holds one Markdown file for each page.
//
//go:embed *.md
var Pages embed.FS
