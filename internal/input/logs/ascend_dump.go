package logs

import (
	"cmp"
	"slices"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/message"
	"epitaph/internal/names"
)

// Newer Ascend runtimes add [Dump][Exception] lines of key=value pairs for each core of a fault.

var (
	dumpedCore = expect(`^coreId=(\d+), coreType=(\d+),`)
	dumpField  = expect(`\b(\w+)=([\w$.]*\w)`)
	// symbol=_Z9demo_mmadPU3AS5fPU3AS3Dh.cube+0x9c
	dumpedSymbol = expect(`\bsymbol=([^ +]+)\+(0xHEX)`)
	dumpedSource = expect(`\bsource=([^ ]+?):(\d+):(\d+)`)
)

func dumpFields(text string) map[string]string {
	fields := map[string]string{}
	for _, pair := range dumpField.regexp().FindAllStringSubmatch(text, maxDetails) {
		fields[pair[1]] = cmp.Or(fields[pair[1]], pair[2])
	}
	return fields
}

func (p *ascendParser) readDump(text string) response {
	groups := dumpedCore.match(text)
	if groups == nil {
		return skipped
	}
	c := &ascendCore{Core: crash.Core{ID: decimal(groups[1]), Kind: map[string]crash.CoreKind{"0": crash.CubeCore, "1": crash.VectorCore}[groups[2]]}}
	known := p.find(c)
	if waiting := p.dumped; known == nil && waiting != nil && waiting.ID == c.ID && waiting.Kind == c.Kind {
		c = waiting
	}
	fields, symbol := dumpFields(text), dumpedSymbol.match(text)
	place := parseDumpedPlace(fields)
	switch {
	case place.fixedPC.Valid && known != nil && known.PC.Valid && place.pc.Valid && known.PC != place.pc:
		return ofAnotherFault
	case dumpedRegister.in(text) && p.startsAnotherDump(known):
		return ofAnotherFault
	case known != nil:
		c = known
	case place.fixedPC.Valid || symbol != nil:
		if c.Start, c.PC = place.start, place.pc; !p.admits(c) {
			return ofAnotherFault
		}
		p.join(c)
	}
	p.dumped = c
	switch {
	case place.fixedPC.Valid:
		c.place, c.Start, c.PC = place, cmp.Or(c.Start, place.start), cmp.Or(c.PC, place.pc)
		unit, _, _ := strings.Cut(fields["errModule"], "_")
		c.Unit = cmp.Or(knownUnit(unit), c.Unit)
	case symbol != nil:
		c.printed = []crash.Location{{Function: names.Demangle(symbol[1]), Symbol: symbol[1], Offset: hexAddr(symbol[2]), From: crash.FromLog}}
	case fields["symbolCount"] != "":
		p.note(message.RuntimeFoundNoSymbol.With(message.Args{
			message.Count: decimal(fields["symbolCount"]), message.Offset: hexAddr(fields["minSymbolOffset"]), message.EndOffset: hexAddr(fields["maxSymbolEnd"]),
		}))
	default:
		c.addDumpedRegisters(text)
	}
	return taken
}

// startsAnotherDump judges a line of registers, which comes before its core's pc, where a
// dump is all there is to go by. One dump has each core once, and registers for all or for none.
func (p *ascendParser) startsAnotherDump(known *ascendCore) bool {
	if known != nil {
		return known.line == "" && known.place.fixedPC.Valid
	}
	return len(p.cores) > 0 && p.cores[0].line == "" && p.cores[0].registers == nil
}

// Fix PC with module=CUBE, originalPC=0x124000200640, fixedPC=0x12400020062c.
func (p *ascendParser) readFixedUnit(text string) response {
	if p.dumped != nil {
		p.dumped.Unit = cmp.Or(p.dumped.Unit, knownUnit(dumpFields(text)["module"]))
	}
	return taken
}

// oFile=/srv/demo_host.o fixedPCOffset=0x62c symbol=demo+0x9c source=demo.cpp:31:5 cores=[{id=5,type=0}]
func (p *ascendParser) readSummary(text string) response {
	offset := hexAddr(dumpFields(text)["fixedPCOffset"])
	if source := dumpedSource.match(text); source != nil {
		for _, c := range p.cores {
			if c.place.offset == offset && c.printed != nil {
				c.printed[0].File, c.printed[0].Line, c.printed[0].Column = source[1], decimal(source[2]), decimal(source[3])
			}
		}
	}
	return p.readSavedKernel(text)
}

// A dumpedPlace is where the runtime itself puts a core's pc.
type dumpedPlace struct {
	start, pc crash.Addr // as the core's line has them
	fixedPC   crash.Addr
	offset    crash.Addr // fixedPCOffset
	// fromEntry marks an offset that counts from the entry, because the runtime did not know where the file was loaded.
	fromEntry bool
}

func parseDumpedPlace(fields map[string]string) dumpedPlace {
	place := dumpedPlace{
		start: withoutFlags(fields["originalStartPC"]), pc: withoutFlags(fields["originalCurrentPC"]),
		fixedPC: withoutFlags(fields["fixedCurrentPC"]), offset: hexAddr(fields["fixedPCOffset"]),
	}
	fixedStart := withoutFlags(fields["fixedStartPC"])
	if !place.offset.Valid && fixedStart.Valid && place.fixedPC.Valid { // it is not printed when negative
		place.offset = crash.Between(fixedStart.Value, place.fixedPC.Value)
	}
	// A file is loaded at the start of a page, so any other start is an entry's.
	place.fromEntry = fixedStart == place.start && fixedStart.Value&entryBitsMask != 0 && fields["rawPCOffset"] == ""
	return place
}

// AIC_ERR_0=0x0 and SU_ERR_INFO_T0_0=0x1efe1203
var dumpedRegister = expect(`\b([A-Z][A-Z0-9]*_[A-Z0-9_]+)=(0xHEX)`)

func (c *ascendCore) addDumpedRegisters(text string) {
	for _, pair := range dumpedRegister.regexp().FindAllStringSubmatch(text, maxDetails) {
		name := strings.ToLower(pair[1])
		if !slices.ContainsFunc(c.registers, func(r crash.Register) bool { return r.Name == name }) {
			c.registers = appendDetail(c.registers, crash.Register{Name: name, Value: hexAddr(pair[2])})
		}
	}
}
