package logs

import (
	"cmp"
	"slices"
	"strings"

	"epitaph/internal/crash"
)

// An AI Core's units run on after the scalar unit has issued their instructions, so the
// printed pc is past the one that failed. The unit that failed latches bits of its own
// instruction's address in its error register. docs/ascend.md says how far each rule is checked.

// A pcRule lists the bits of the pc that a unit's error registers replace.
type pcRule []struct {
	register        string
	from, to, width int
}

func (rule pcRule) apply(c *ascendCore) crash.Addr {
	pc := c.PC.Value
	for _, field := range rule {
		register, mask := c.register(field.register), uint64(1)<<field.width-1
		if !register.Valid {
			return crash.Addr{}
		}
		pc = pc&^(mask<<field.to) | register.Value>>field.from&mask<<field.to
	}
	return crash.At(pc)
}

var (
	rules910B = map[string]pcRule{
		"CUBE": {{"cube", 0, 2, 8}, {"cube", 24, 10, 8}},
		"CCU":  {{"ccu", 0, 2, 8}, {"ccu", 23, 10, 8}},
		"MTE":  {{"mte", 0, 2, 8}, {"mte", 32, 10, 8}},
		"VEC":  {{"vec", 0, 2, 8}, {"vec", 32, 10, 8}},
		"FIXP": {{"fixp_error0", 0, 2, 8}, {"fixp_error1", 0, 10, 8}},
	}
	rules950 = map[string]pcRule{
		"SU":   {{"su", 0, 2, 16}},
		"MTE":  {{"mte", 0, 2, 16}},
		"VEC":  {{"vec", 32, 0, 32}},
		"CUBE": {{"cube", 32, 2, 16}},
		"L1":   {{"l1", 32, 2, 16}},
	}
)

// unitMasks gives the bits of each unit of units910B in each of the six 32-bit error words.
var (
	units910B = [...]string{"CUBE", "CCU", "MTE", "VEC", "FIXP"}
	unitMasks = [6][len(units910B)]uint32{
		{0x000ffe00, 0x000001fc, 0xffe00000, 0, 0},
		{0, 0, 0x0001ffff, 0x7ffe0000, 0},
		{0, 0xc0004101, 0x3fff0600, 0x000038fe, 0},
		{0x400c0000, 0x8f010007, 0x30f2c000, 0, 0x00001ff0},
		{0x00004000, 0x000018e0, 0x0001061f, 0, 0x0000a000},
		{0, 0, 0, 0x7fffffff, 0},
	}
)

// A 950 prints the indexes of its error bits, of which each unit has 64.
var (
	units950       = []string{"CUBE", "MTE", "L1", "SC", "SU", "VEC"}
	precedences950 = []string{"SU", "MTE", "VEC", "CUBE", "L1", "SC"}
)

// knownUnit keeps the log's own text out of Core.Unit.
func knownUnit(name string) string {
	if slices.Contains(units950, name) || slices.Contains(units910B[:], name) {
		return name
	}
	return ""
}

func (c *ascendCore) is950() bool { return strings.Contains(c.line, "sc error info") }

// failedUnit also says whether any error bit is set, and gives the chip's rules if they are known.
func (c *ascendCore) failedUnit() (unit string, anyBit bool, rules map[string]pcRule) {
	if c.is950() {
		unit, anyBit = c.failedUnit950()
		return unit, anyBit, rules950
	}
	// A 910A or 310P has the same first error words, but other error registers. Its line has no "chipId".
	if strings.Contains(c.line, "chipId") || c.extension != "" {
		rules = rules910B
	}
	words := strings.Split(cmp.Or(c.ErrorWords, c.ErrorCode), ",")
	for i, masks := range unitMasks[:min(2*len(words), len(unitMasks))] {
		word := uint32(hexAddr(strings.TrimSpace(words[i/2])).Value >> (i % 2 * 32))
		if column := slices.IndexFunc(masks[:], func(mask uint32) bool { return word&mask != 0 }); column >= 0 {
			return units910B[column], true, rules
		}
		anyBit = anyBit || word != 0
	}
	return "", anyBit, rules
}

func (c *ascendCore) failedUnit950() (unit string, anyBit bool) {
	// "0" is the cube unit's first bit, but is also printed for none.
	if c.ErrorCode == "0" && (c.ErrorText == "" || c.Cause == crash.TimeoutOrTrap) {
		return "", false
	}
	failed := map[string]bool{}
	for code := range strings.SplitSeq(c.ErrorCode, ",") {
		if bit := offsetAddr(strings.TrimSpace(code)); bit.Valid && !strings.Contains(code, "x") && bit.Value/64 < uint64(len(units950)) {
			failed[units950[bit.Value/64]] = true
		}
	}
	if i := slices.IndexFunc(precedences950, func(unit string) bool { return failed[unit] }); i >= 0 {
		unit = precedences950[i]
	}
	return unit, true
}
