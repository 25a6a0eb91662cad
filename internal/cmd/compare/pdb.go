package main

import (
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"epitaph/internal/fixture"
)

// records are a PDB's lines as llvm-pdbutil prints them. They settle where llvm-symbolizer 19 misreads the same file: it takes
// the first of two rows at a function's start, and loses the last row of an inlined call or the line that it changes to.
type records struct {
	// rows has the tables' rows first, and then each inlined call's after those of its caller.
	rows []recordedRow
}

type recordedRow struct {
	extent
	line, depth int
}

var (
	dumpedTable   = regexp.MustCompile(`^ +(\w{4}):(\w{8})-(\w{8}), line/`)
	dumpedRow     = regexp.MustCompile(`(\d+|[AN]SI)(?::\S+)? +([0-9A-F]{8})\b`)
	dumpedInlinee = regexp.MustCompile(`^ +(0x\w+) \| +(\d+) \|`)
	dumpedSymbol  = regexp.MustCompile("S_([GL]PROC32|PUB32|THUNK32) \\[size = \\d+\\] `(.*)`$")
	dumpedPlace   = regexp.MustCompile(`addr = (\d+):(\d+)(?:, code size = (\d+))?`)
	dumpedSite    = regexp.MustCompile(`^ +inlinee = (0x\w+)`)
	// 0B65 code 0x28 (+0x5) line 3 (+3), or 0C2003 code 0x5F (+0x3) code end 0x7F (+0x20)
	dumpedAnnotation = regexp.MustCompile(`^ +[0-9A-F]{4,} +(?:code (0x\w+) \S+ ?)?(?:line (-?\d+) \S+)?(?:code end (0x\w+) \S+)?$`)
)

func number(text string, base int) uint64 {
	n, _ := strconv.ParseUint(text, base, 64)
	return n
}

// pdbDump reads that text, a line at a time.
type pdbDump struct {
	*layout
	starts map[string]int // the first line of each inlined function, by module and id
	module string

	section uint64
	table   extent

	kind, name  string // of the symbol whose place is to come
	function    uint64
	depth       int
	first, line int
	open        bool
}

// addPDB adds the procedures, public names and lines that llvm-pdbutil finds.
func (l *layout) addPDB(path string) error {
	out, err := exec.Command("llvm-pdbutil-19", "dump", "-l", "-il", "-publics", "-symbols", path).Output()
	if err != nil {
		return fmt.Errorf("llvm-pdbutil-19 on %s: %w", path, err)
	}
	l.pdb = &records{}
	d := pdbDump{layout: l, starts: map[string]int{}}
	for line := range strings.SplitSeq(string(out), "\n") {
		if module, ok := strings.CutPrefix(strings.TrimSpace(line), "Mod "); ok {
			d.module = module[:4]
		} else if !d.readTable(line) {
			d.readSymbol(line)
		}
	}
	return nil
}

func (d *pdbDump) readTable(line string) bool {
	if m := dumpedTable.FindStringSubmatch(line); m != nil && number(m[1], 16) > 0 {
		d.section = d.sections[number(m[1], 16)-1]
		d.table = extent{d.section + number(m[2], 16), number(m[3], 16) - number(m[2], 16)}
		return true
	}
	rows := dumpedRow.FindAllStringSubmatch(line, -1)
	if d.table.size == 0 || rows == nil {
		d.table = extent{}
		return false
	}
	for _, m := range rows { // each runs to the table's end, and the one that starts last counts
		start := d.section + number(m[2], 16)
		d.pdb.rows = append(d.pdb.rows, recordedRow{extent{start, d.table.address + d.table.size - start}, int(number(m[1], 10)), 0})
	}
	return true
}

func (d *pdbDump) readSymbol(line string) {
	if m := dumpedInlinee.FindStringSubmatch(line); m != nil {
		d.starts[d.module+m[1]] = int(number(m[2], 10))
	} else if m := dumpedSymbol.FindStringSubmatch(line); m != nil {
		d.kind, d.name = m[1], m[2]
	} else if m := dumpedPlace.FindStringSubmatch(line); m != nil && d.kind != "" {
		d.addPlaced(d.name, int(number(m[1], 10)), number(m[2], 10), number(m[3], 10))
		if d.kind = ""; len(d.functions) > 0 {
			d.function = d.functions[len(d.functions)-1].address
		}
	} else if m := dumpedSite.FindStringSubmatch(line); m != nil {
		d.first, d.open = d.starts[d.module+m[1]], false
		d.line, d.depth = d.first, d.depth+1
	} else if strings.Contains(line, "| S_INLINESITE_END") {
		d.depth--
	} else if m := dumpedAnnotation.FindStringSubmatch(strings.TrimRight(line, " ")); m != nil {
		if m[2] != "" {
			offset, _ := strconv.Atoi(m[2])
			d.line = d.first + offset
		}
		if m[1] != "" {
			d.endRow(m[1])
			d.pdb.rows, d.open = append(d.pdb.rows, recordedRow{extent{address: d.function + number(m[1], 0)}, d.line, d.depth}), true
		}
		if m[3] != "" {
			d.endRow(m[3])
		}
	}
}

func (d *pdbDump) endRow(offset string) {
	if d.open {
		last := &d.pdb.rows[len(d.pdb.rows)-1]
		last.size, d.open = d.function+number(offset, 0)-last.address, false
	}
}

// have reports whether a chain has the depth and the lines that the records give an address.
func (r *records) have(address uint64, chain []fixture.Place) bool {
	var outermost recordedRow
	var inlined []int
	for _, row := range r.rows {
		switch {
		case !row.holds(address):
		case row.depth == 0 && row.address >= outermost.address:
			outermost = row
		case row.depth == len(inlined)+1:
			inlined = append(inlined, row.line)
		}
	}
	lines := append([]int{outermost.line}, inlined...)
	slices.Reverse(lines)
	return slices.EqualFunc(lines, chain, func(line int, p fixture.Place) bool { return line == p.Line })
}
