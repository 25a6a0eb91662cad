package logs

import (
	"encoding/hex"
	"slices"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/message"
)

func (d *draft) addMapping(m crash.Mapping) {
	if len(d.Mappings) >= maxMappings {
		d.noteLimit(message.LogMappingsCut, maxMappings)
		return
	}
	d.Mappings = append(d.Mappings, m)
}

// 7fa1c9d10000-7fa1c9d5a000 r-xp 00000000 08:05 7730 /opt/quill/lib/libquill.so.2.1.0
var procMapsLine = expect(`\b(HEX)-(HEX) ([r-][w-][x-])[ps] (HEX) \w+:\w+ \d+(?: (.*))?$`)

// readProcMaps reads a line of /proc/PID/maps.
func (d *draft) readProcMaps(text string) bool {
	if !strings.Contains(text, "-") || !strings.Contains(text, "p ") && !strings.Contains(text, "s ") {
		return false
	}
	m := procMapsLine.match(text)
	if m != nil {
		d.addMapping(crash.Mapping{Start: hexAddr(m[1]), End: hexAddr(m[2]), Perms: m[3], Offset: hexAddr(m[4]), Path: m[5]})
	}
	return m != nil
}

// addMemory records bytes of the process, joined to the run before them if they follow it.
func (d *draft) addMemory(address uint64, bytes []byte) {
	if d.memoryBytes += len(bytes); len(bytes) == 0 || d.memoryBytes > maxMemory {
		return
	}
	if n := len(d.Excerpts); n > 0 && d.Excerpts[n-1].Address.Value+uint64(len(d.Excerpts[n-1].Bytes)) == address {
		d.Excerpts[n-1].Bytes = append(d.Excerpts[n-1].Bytes, bytes...)
		return
	}
	d.Excerpts = append(d.Excerpts, crash.Excerpt{Address: crash.At(address), Bytes: slices.Clone(bytes)})
}

// readMemoryRow reads an address and up to size bytes, printed as little-endian words of one width:
//
//	0000007b418c8a20 f9400108aa1303e0 d63f0100f9400908 ......@...@...?.
//	0x00007f2183443790: 48 89 e5 48 8b 07
//
// A word of dashes could not be read.
func (d *draft) readMemoryRow(text string, size int) bool {
	words := strings.Fields(text)
	if len(words) < 2 || len(words[0]) < 8 {
		return false
	}
	address := hexAddr(strings.TrimSuffix(words[0], ":"))
	if !address.Valid {
		return false
	}
	width := len(words[1])
	for i, word := range words[1:] {
		bytes, err := hex.DecodeString(word)
		if len(word) != width || (i+1)*width > 2*size || err != nil && strings.Trim(word, "-") != "" {
			return i > 0
		}
		if err == nil {
			slices.Reverse(bytes)
			d.addMemory(address.Value+uint64(i*width/2), bytes)
		}
	}
	return true
}
