// Package formats lists the formats of symbol files.
package formats

import (
	"epitaph/internal/object"
	"epitaph/internal/object/breakpad"
	"epitaph/internal/object/elf"
	"epitaph/internal/object/macho"
	"epitaph/internal/object/pdb"
	"epitaph/internal/object/pe"
	"epitaph/internal/object/wasm"
)

// A Format is one kind of symbol file.
type Format struct {
	// Matches tells it by a file's first bytes.
	Matches func(head []byte) bool
	// Open reads a file's headers, and gives several objects for a universal binary. Its error is a message.Message.
	Open func(object.Source) ([]object.Object, error)
}

var formats = []Format{
	{elf.Is, elf.Open},
	{macho.Is, macho.Open},
	{pe.Is, pe.Open},
	{pdb.Is, pdb.Open},
	{wasm.Is, wasm.Open},
	{breakpad.Is, breakpad.Open},
}

// Of returns the format of a file that starts so, or nil.
func Of(head []byte) *Format {
	for i := range formats {
		if formats[i].Matches(head) {
			return &formats[i]
		}
	}
	return nil
}
