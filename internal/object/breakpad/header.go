// Package breakpad reads and writes Breakpad's text symbol files.
package breakpad

import (
	"bytes"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/object"
)

// Header is what the first lines of a file say.
type Header struct {
	Name    string
	Arch    string // spelled as a tombstone spells its ABI
	DebugID string // uppercase; empty if it is all zeros
	BuildID string // lowercase; empty if there is no INFO CODE_ID
	// IsWindows is set for a PE's symbols. Their INFO CODE_ID is CodeID, and BuildID is the GUID.
	IsWindows bool
	CodeID    string
}

// Range is some addresses, with End excluded.
type Range = object.Range

// firstAddress is what the records' addresses count from. This package's callers see them with it added.
func firstAddress(l object.Layout) uint64 {
	if len(l.Segments) == 0 {
		return 0
	}
	return l.Segments[0].Address
}

// The records that Epitaph adds. Other readers skip an INFO record that they do not know.
// Saved symbol bundles hold them, so their meanings are fixed. Numbers are in hex, and names are mangled.
//
//	EPITAPH_SEGMENT address size offset filesize x   a loaded segment, with "-" for x if it is not executable;
//	                                                 other records count from the first one's address
//	EPITAPH_CODE address size                        a range of code
//	EPITAPH_TEXT address                             the start of .text
//	EPITAPH_FIXED                                    the program is not position-independent
//	EPITAPH_OFFSETS                                  the segments' offsets are those of the real binary
//	NEXT_SYMBOL name                                 the next record's symbol, where that record has a fuller name
//	NEXT_ALIAS name, NEXT_FOLDED name                another symbol, or another function, at the next FUNC
//	NEXT_START address                               where the next FUNC's function starts, if before the record
const (
	infoSegment = "INFO EPITAPH_SEGMENT"
	infoCode    = "INFO EPITAPH_CODE"
	infoText    = "INFO EPITAPH_TEXT"
	infoFixed   = "INFO EPITAPH_FIXED"
	infoOffsets = "INFO EPITAPH_OFFSETS"

	// These stand before the FUNC or INLINE_ORIGIN record that they add to.
	infoNext   = "INFO NEXT_"
	infoSymbol = infoNext + "SYMBOL"
	infoAlias  = infoNext + "ALIAS"
	infoFolded = infoNext + "FOLDED"
	infoStart  = infoNext + "START"
)

// omitted is what dump_syms writes for an empty name.
const omitted = "<name omitted>"

const byteOrderMark = "\ufeff"

// Is reports whether a file starts as Breakpad text does.
func Is(head []byte) bool {
	line, _, _ := bytes.Cut(bytes.TrimPrefix(head, []byte(byteOrderMark)), []byte("\n"))
	if !bytes.HasPrefix(line, []byte("MODULE ")) {
		return false
	}
	words := strings.Fields(string(line))
	return len(words) >= 4 && len(words[3]) >= 8 && isHex(words[3])
}

// ParseHeader reads a file's first bytes:
//
//	MODULE Linux arm64 C0BCC3F19827FE653058404B2831D9E60 libatlas.so
//	INFO CODE_ID F1C3BCC0279865FE3058404B2831D9E64135386C
func ParseHeader(head []byte) (Header, bool) {
	first, rest, _ := strings.Cut(string(head), "\n")
	words := strings.SplitN(strings.TrimSpace(first), " ", 5)
	if !Is(head) || len(words) < 5 {
		return Header{}, false
	}
	h := Header{Arch: words[2], Name: words[4]}
	if strings.Trim(words[3], "0") != "" {
		h.DebugID = strings.ToUpper(words[3])
	}
	if system := words[1]; system == "mac" || system == "ios" { // the id is the UUID, and then an age of 0
		h.BuildID = crash.UUID(strings.TrimSuffix(h.DebugID, "0")).Build
	}
	for line := range strings.Lines(rest) {
		if words := strings.Fields(line); len(words) > 2 && words[0] == "INFO" && words[1] == "CODE_ID" && isHex(words[2]) {
			h.BuildID = strings.ToLower(words[2])
		}
	}
	if h.IsWindows = words[1] == "windows"; h.IsWindows {
		const guidDigits, stampDigits = 32, 8
		stamp := min(len(h.BuildID), stampDigits)
		h.CodeID, h.BuildID = strings.ToUpper(h.BuildID[:stamp])+h.BuildID[stamp:], strings.ToLower(h.DebugID[:min(len(h.DebugID), guidDigits)])
	}
	return h, true
}

func isHex(s string) bool { return s != "" && strings.Trim(s, "0123456789abcdefABCDEF") == "" }
