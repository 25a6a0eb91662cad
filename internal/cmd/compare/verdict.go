package main

import (
	"slices"

	"epitaph/internal/fixture"
)

// A verdict says how two answers relate. The symbol tables, read by Go's
// debug/elf, decide those between equal and different.
type verdict int

const (
	equal verdict = iota
	// Both name the function by a symbol, and the two symbols start at one address.
	alias
	// Several functions share the code, and the two describe different ones.
	folded
	// llvm-symbolizer names a symbol whose size does not cover the address,
	// or does not read the table that has the name.
	bySymbolTable
	// llvm-symbolizer has other lines than llvm-pdbutil prints, and ours are those.
	byPDBRecords
	different
	verdictCount
)

var verdictNames = [verdictCount]string{
	equal: "equal", alias: "alias", folded: "folded", bySymbolTable: "settled by the symbol table",
	byPDBRecords: "settled by the PDB's records", different: "different",
}

func (l *layout) judge(c comparison) verdict {
	ours, ourName := withoutOutermostName(c.ours)
	theirs, theirName := withoutOutermostName(c.theirs)
	// With no line, llvm-symbolizer takes a file from the symbol table's STT_FILE entries.
	if ours[0].File == "" && theirs[0].Line == 0 {
		theirs[0].File = ""
	}
	switch same := slices.Equal(ours, theirs); {
	case !same && c.folded && ours[0].File != "" && l.areAliases(ourName, theirName, c.address):
		return folded
	case !same && l.pdb != nil && l.pdb.have(c.address, c.ours) && !l.pdb.have(c.address, c.theirs) && (ourName == theirName || l.isFunctionAt(ourName, c.address)):
		return byPDBRecords
	case !same, ourName == "" && l.hasFunctionAt(c.address):
		return different
	case ourName == theirName:
		return equal
	case l.areAliases(ourName, theirName, c.address):
		return alias
	case l.covers(theirName, c.address):
		return different
	case ourName == "" || l.isFunctionAt(ourName, c.address) || theirName != "" && ours[0].Line > 0 && !l.hasFunctionAt(c.address):
		return bySymbolTable
	}
	return different
}

func withoutOutermostName(chain []fixture.Place) ([]fixture.Place, string) {
	rest := slices.Clone(chain)
	name := rest[len(rest)-1].Symbol
	rest[len(rest)-1].Symbol = ""
	return rest, name
}
