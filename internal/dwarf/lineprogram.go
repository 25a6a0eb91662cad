package dwarf

import "slices"

// A row says where the code from an address on came from.
type row struct {
	address       uint64
	file          uint64
	line, column  uint32
	discriminator uint32
}

// A sequence is a run of rows with rising addresses. Only its place is kept:
// its rows are decoded again when an address falls in it.
type sequence struct {
	span
	offset    uint64
	firstLine uint32
}

// sequences returns the table's sequences, which are in no order.
func (t *lineTable) sequences() []sequence {
	u := t.unit
	if u.hasSequences {
		return u.sequences
	}
	var sequences []sequence
	p := t.program(t.offset())
	for p.more() {
		s := sequence{offset: p.offset()}
		p.startSequence()
		if !p.nextRow() {
			continue
		}
		s.low, s.firstLine = p.address, p.line
		for p.skim(); p.nextRow(); {
			p.skim()
		}
		if s.high = p.address; s.low < s.high && p.ended && !p.discarded {
			sequences = append(sequences, s)
		}
	}
	if t.adopt(p.err); t.err == nil {
		u.sequences, u.hasSequences = slices.Clone(sequences), true
	}
	return u.sequences
}

// rowsAt returns for each sorted address the last row at or before it in the
// sequence chosen for it, if there is one.
func (t *lineTable) rowsAt(sorted []uint64, chosen []*sequence) []row {
	rows := make([]row, len(sorted))
	var p program
	var running *sequence
	var last row
	var ahead bool // whether p holds a row that is not used yet
	for i, s := range chosen {
		if s == nil {
			continue
		}
		if s != running {
			running, p = s, t.program(s.offset)
			p.startSequence()
			ahead = p.nextRow()
		}
		for ahead && p.address <= sorted[i] {
			last = p.row
			ahead = p.nextRow()
		}
		rows[i] = last
		t.adopt(p.err)
	}
	return rows
}

// A program is the state machine that makes rows (6.2.2).
type program struct {
	cursor
	row
	table     *lineTable
	ended     bool // the sequence has ended, at address
	discarded bool
}

func (t *lineTable) program(offset uint64) program {
	p := program{cursor: t.cursor, table: t}
	p.seek(offset)
	return p
}

func (p *program) startSequence() {
	p.row, p.ended, p.discarded = row{file: 1, line: 1}, false, false
}

// Opcodes (7.22).
const (
	opExtended       = 0
	opCopy           = 1
	opAdvancePC      = 2
	opAdvanceLine    = 3
	opSetFile        = 4
	opSetColumn      = 5
	opConstAddPC     = 8
	opFixedAdvancePC = 9

	opEndSequence      = 1
	opSetAddress       = 2
	opSetDiscriminator = 4
)

// nextRow runs up to the next row, and reports whether the sequence had one.
func (p *program) nextRow() bool {
	t := p.table
	p.discriminator = 0
	for !p.ended && p.more() {
		opcode := p.byte()
		if opcode >= t.opcodeBase {
			p.address += uint64(t.strides[opcode].advance)
			p.line += uint32(t.lineBase) + uint32((opcode-t.opcodeBase)%t.lineRange)
			return true
		}
		switch opcode {
		case opExtended:
			p.runExtended()
		case opCopy:
			return true
		case opAdvancePC:
			p.address += p.uleb() * uint64(t.instructionSize)
		case opAdvanceLine:
			p.line += uint32(p.sleb())
		case opSetFile:
			p.file = p.uleb()
		case opSetColumn:
			p.column = uint32(p.uleb())
		case opConstAddPC:
			p.address += uint64(t.strides[opcode].advance)
		case opFixedAdvancePC:
			p.address += p.uint(2)
		default:
			for range t.operandCounts[opcode] {
				p.uleb()
			}
		}
	}
	return false
}

// A stride is what an opcode does, if all it does is to move the address by a
// fixed amount or to take one operand.
type stride struct {
	known    bool
	operands uint8
	advance  uint16
}

func (t *lineTable) setStrides() {
	for i := range t.strides {
		switch opcode := uint8(i); {
		case opcode >= t.opcodeBase:
			t.strides[i] = stride{known: true, advance: uint16((opcode-t.opcodeBase)/t.lineRange) * uint16(t.instructionSize)}
		case opcode == opConstAddPC:
			t.strides[i] = stride{known: true, advance: uint16((255-t.opcodeBase)/t.lineRange) * uint16(t.instructionSize)}
		case opcode != opExtended && opcode != opAdvancePC && opcode != opFixedAdvancePC:
			t.strides[i] = stride{known: t.operandCounts[i] <= 1, operands: t.operandCounts[i]}
		}
	}
}

// skim passes over opcodes for as long as strides do, keeping only the address.
// Finding where sequences end is the hottest loop of a lookup.
func (p *program) skim() {
	strides, window, pos, address := &p.table.strides, p.window, p.pos, p.address
	for pos+3 < uint64(len(window)) {
		s := strides[window[pos]]
		// An operand has a second byte if the top bit of its first is set.
		second := s.operands & (window[pos+1] >> 7)
		if !s.known || second&(window[pos+2]>>7) != 0 {
			break
		}
		pos += uint64(1 + s.operands + second)
		address += uint64(s.advance)
	}
	p.pos, p.address = pos, address
}

func (p *program) runExtended() {
	length := p.uleb()
	if length == 0 {
		return
	}
	switch opcode := p.byte(); {
	case opcode == opSetAddress && length <= 9:
		p.address = p.uint(uint8(length - 1))
		p.discarded = p.discarded || p.table.isTombstone(p.address)
	case opcode == opSetDiscriminator && length > 1:
		end := p.offset() + length - 1
		p.discriminator = uint32(p.uleb())
		p.skip(max(end, p.offset()) - p.offset())
	case opcode == opEndSequence:
		p.ended = true
		fallthrough
	default:
		p.skip(length - 1)
	}
}
