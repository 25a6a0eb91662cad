// Package macho reads Mach-O libraries, executables and dSYM files, thin or universal. The structures are
// those of mach-o/loader.h, fat.h and nlist.h. debug/macho is of no use here: it reads the symbol table as it opens.
package macho

import (
	"encoding/binary"
	"errors"
	"io"

	"epitaph/internal/message"
	"epitaph/internal/object"
)

const (
	magic32, magic64      = 0xfeedface, 0xfeedfacf
	magicFat, magicFat64  = 0xcafebabe, 0xcafebabf
	fatEntry, fatEntry64  = 20, 32
	firstJavaClassVersion = 45
	fatHeaderSize         = 8
)

var le = binary.LittleEndian

// Is reports whether a file starts as Mach-O does.
func Is(head []byte) bool { return isThin(head) || isFat(head) }

func isThin(head []byte) bool {
	return len(head) >= 4 && (le.Uint32(head)|1 == magic64 || binary.BigEndian.Uint32(head)|1 == magic64)
}

// isFat tells a universal binary from a Java class, which has its version where the other counts its slices.
func isFat(head []byte) bool {
	return len(head) >= fatHeaderSize && binary.BigEndian.Uint32(head)|1 == magicFat64 && binary.BigEndian.Uint32(head[4:]) < firstJavaClassVersion
}

// Open reads a file's headers, and gives an object for each slice. One slice that cannot be read does not lose the others.
func Open(source object.Source) ([]object.Object, error) {
	if !isFat(source.Head) {
		m, err := newImage(source.Name, source.Reader, source.Head, source.Inflater)
		if err != nil {
			return nil, err
		}
		return []object.Object{m}, nil
	}
	var objects []object.Object
	var firstError error = message.MachOBadHeader.Say()
	var cutShort error
	for i, s := range fatSlices(source.Head) {
		size := uint64(source.Reader.Size())
		if s.offset > size || s.size > size-s.offset {
			cutShort = message.SymbolFileTruncated.With(message.Args{message.File: source.Name, message.Count: size, message.OtherCount: s.end()})
		}
		r := section(source.Reader, s)
		head := make([]byte, min(object.HeadSize, r.Size()))
		n, err := r.ReadAt(head, 0)
		if n < len(head) && !errors.Is(err, io.EOF) {
			return nil, message.SymbolFileUnreadable.With(message.Args{message.File: source.Name, message.Cause: err})
		}
		if m, err := newImage(source.Name, r, head[:n], source.Inflater); err == nil {
			objects = append(objects, m)
		} else if i == 0 {
			firstError = err
		}
	}
	if len(objects) == 0 && cutShort == nil {
		return nil, firstError
	}
	return objects, cutShort
}

// fatSlices reads a universal binary's table, which is always big-endian.
func fatSlices(head []byte) (slices []extent) {
	be, size := binary.BigEndian, fatEntry
	if be.Uint32(head) == magicFat64 {
		size = fatEntry64
	}
	for table, count := head[fatHeaderSize:], be.Uint32(head[4:]); count > 0 && len(table) >= size; table, count = table[size:], count-1 {
		if size == fatEntry64 {
			slices = append(slices, extent{be.Uint64(table[8:]), be.Uint64(table[16:])})
		} else {
			slices = append(slices, extent{uint64(be.Uint32(table[8:])), uint64(be.Uint32(table[12:]))})
		}
	}
	return slices
}

// extent is a run of the file's bytes.
type extent struct{ offset, size uint64 }

func (e extent) end() uint64 { return object.EndOf(e.offset, e.size) }

// section returns as much of a run of bytes as r has.
func section(r *io.SectionReader, e extent) *io.SectionReader {
	return object.Slice(r, e.offset, e.size)
}
