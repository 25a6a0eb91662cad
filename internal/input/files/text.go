package files

import (
	"bytes"
	"regexp"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"epitaph/internal/object/r8"
)

func classifyText(head []byte) format {
	// The only error is a character that the end of the head cuts in two.
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), head)
	switch {
	case isBinary(text):
		return unknown
	case r8.IsMapping(text):
		return format{kind: Mapping}
	case isExport(text):
		return format{kind: Export}
	}
	return format{kind: Text}
}

// isBinary allows text any encoding, NULs and a few stray control bytes. One byte in
// eleven of compressed data is a control byte, and more of most other binary data.
func isBinary(head []byte) bool {
	const layout = "\a\b\t\n\v\f\r\x1b"
	plain, control := 0, 0
	for _, b := range head {
		switch {
		case b >= ' ':
			plain++
		case b == 0:
		case bytes.IndexByte([]byte(layout), b) >= 0:
			plain++
		default:
			control++
		}
	}
	return control*20 > plain
}

func isExport(text []byte) bool {
	text = bytes.TrimSpace(text)
	if hasAt(text, 0, "<") {
		return bytes.Contains(text, []byte(`<meta name="epitaph"`))
	}
	return hasAt(text, 0, "{") && exportStart().Match(text)
}

// Other programs' JSON has a "schema" too, but as a name or an object. A tool that
// sorts keys puts the schema last, and then the first crash's own keys tell.
var exportStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\{\s*(?:"schema"\s*:\s*\d|"crashes"\s*:\s*\[\s*\{(?s:.*)"dialect"\s*:)`)
})
