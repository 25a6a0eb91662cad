// Package pdb reads Microsoft's program databases, as LLVM's "The PDB File Format" and Microsoft's cvinfo.h describe them.
//
// An address leads through the section contributions to one module, which is one object file's
// symbols and lines. Only that is read whole. Every other table is searched where it lies.
package pdb

import (
	"bytes"
	"cmp"
	"math/bits"
	"slices"
	"sync"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/message"
	"epitaph/internal/object"
	"epitaph/internal/object/coff"
)

// The streams that have fixed numbers.
const (
	infoStream = 1
	typeStream = 2
	dbiStream  = 3
	idStream   = 4
)

const (
	magic         = "Microsoft C/C++ MSF 7.00\r\n"
	oldMagic      = "Microsoft C/C++ program database"
	portableMagic = "BSJB\x01\x00"
)

type file struct {
	*container
	id    crash.ModuleID
	arch  arch.Arch
	names *stream // "/names": source paths and unwind programs
	dbi   func() *dbi
}

// Is also knows the kinds of PDB that Open refuses by name.
func Is(head []byte) bool {
	return slices.ContainsFunc([]string{magic, oldMagic, portableMagic}, func(start string) bool { return bytes.HasPrefix(head, []byte(start)) })
}

// Open reads a file's directory and its id.
func Open(source object.Source) ([]object.Object, error) {
	name := message.Args{message.File: source.Name}
	switch {
	case bytes.HasPrefix(source.Head, []byte(portableMagic)):
		return nil, message.PDBPortable.With(name)
	case !bytes.HasPrefix(source.Head, []byte(magic)):
		return nil, message.PDBTooOld.With(name)
	}
	problems := &object.Problems{File: source.Name}
	c := openContainer(source.Reader, source.Head, problems)
	if c == nil {
		return nil, problems.First()
	}
	info, header := c.stream(infoStream).all(), c.stream(dbiStream).read(0, dbiHeaderSize)
	if len(info) < infoHeaderSize {
		problems.Damaged("term.pdb-directory")
		return nil, problems.First()
	}
	names, features := readInfo(info)
	const fastLink = "MINI"
	switch {
	case bytes.Contains(features, []byte(fastLink)):
		return nil, message.PDBFastLink.With(name)
	case len(header) < dbiHeaderSize || header.U32(24) == 0 && header.U32(28) <= 4:
		return nil, problems.First().Or(message.PDBOfCompiler.With(name))
	}
	f := &file{container: c, arch: coff.Arch(header.U16(58)), names: c.stream(names)}
	// Source indexing raises the info stream's age, and leaves the one that the PE has in the DBI stream.
	f.id = crash.PDBID([16]byte(info[12:]), cmp.Or(header.U32(8), info.U32(8)), source.Name)
	f.dbi = sync.OnceValue(func() *dbi { return f.readDBI(header) })
	return []object.Object{f}, nil
}

const infoHeaderSize = 28

// readInfo finds "/names" in the hash table of named streams. The codes of the file's features follow that table.
func readInfo(info coff.Record) (names uint32, features coff.Record) {
	text := info.Part(infoHeaderSize+4, info.U32(infoHeaderSize))
	rest := info.From(infoHeaderSize + 4 + text.Len()).From(8) // past the table's size and capacity
	present := rest.Part(4, 4*rest.U32(0))
	rest = rest.From(4 + present.Len())
	rest = rest.From(4).From(4 * rest.U32(0)) // the deleted entries
	for _, used := range present {
		for range bits.OnesCount8(used) {
			if len(rest) > 0 && bytes.HasPrefix(text.From(rest.U32(0)), []byte("/names\x00")) {
				names = rest.U32(4)
			}
			rest = rest.From(8)
		}
	}
	return names, rest
}

// name returns a string of "/names".
func (f *file) name(offset uint32) string {
	const headerSize = 12
	return f.names.text(headerSize + offset)
}

func (f *file) ID() crash.ModuleID    { return f.id }
func (f *file) Arch() arch.Arch       { return f.arch }
func (f *file) ModuleName() string    { return "" }
func (f *file) Layout() object.Layout { return coff.Layout(0, f.dbi().sections) }

func (f *file) Contents() crash.Contents {
	if f.dbi().hasLines {
		return crash.HasLines
	}
	return crash.HasNames
}

func (f *file) Damage() message.Message {
	f.dbi()
	return f.problems.First()
}
