// Package static embeds what the page is made of.
package static

import "embed"

// FS holds the icon, the examples and, after `make build`, the build's outputs.
// The pattern for those also matches a committed file, so a fresh clone compiles.
//
//go:embed icon.svg example/libatlas.so example/tombstone.txt more-examples built
var FS embed.FS
