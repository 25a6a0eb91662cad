package logs

import (
	"cmp"
	"fmt"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/message"
)

// An ascendCore gathers what the lines of a fault say of one core.
type ascendCore struct {
	crash.Core
	line      string // the runtime's, from the device on; empty if only the dump has this core
	extension string // "errcode:(...) errorStr: ..."
	place     dumpedPlace
	printed   []crash.Location
	registers []crash.Register // the dump's, until complete puts the line's in their place
}

const (
	pcMask        = 1<<48 - 1 // a 910A and a 310P keep flags above
	entryBitsMask = 0xfff
)

// The runtime has worded its line in seven ways. These parts are in all of them. A
// value must be followed by something, or a line that was cut short would give a wrong one.
var (
	coreAndCode  = expect(`core id is (\d+) ?, error code ?= ?((?:0xHEX|\d+)(?:, ?\d+)*) ?,`)
	coreDevice   = expect(`^device\((?:chipId: ?)?(\d+)(?:, ?dieId: ?(\d+))?`)
	coreSerial   = expect(`serial number is (\d+)`)
	corePCs      = expect(`pc start: ?(0xHEX|0) ?, ?current: ?(0xHEX|0) ?[,.]`)
	coreRegister = expect(`\b(\w+ error info|fixp_error\d info|aic error mask|para base|mte error|aic cond): ?((?:0xHEX|0)(?:, ?(?:0xHEX|0)\b)*)(?:[,.]| \w)`)
	coreText     = expect(`(?:errorStr:|error string =) ?(.*?) ?(?:fixp_error0|subErrType|dump info:|\[FUNC:|$)`)
	otherUnit    = expect(`(?i)aicpu|sdma|\bdsa\b`)
)

// parseCoreLine returns nil for a line that is not about an AI Core.
func parseCoreLine(text string) *ascendCore {
	groups := coreAndCode.match(text)
	head, _, _ := strings.Cut(text, "core id is")
	if groups == nil || otherUnit.in(head) {
		return nil
	}
	c := &ascendCore{line: text, Core: crash.Core{
		Chip: group(coreDevice, head, 1), Die: group(coreDevice, head, 2), Serial: group(coreSerial, head, 1),
		ID: decimal(groups[1]), ErrorCode: groups[2],
	}}
	if strings.Contains(head, "aivec") || strings.Contains(head, "vector") {
		c.Kind = crash.VectorCore
	} else if strings.Contains(head, "aicore") {
		c.Kind = crash.CubeCore
	}
	c.readPCs()
	return c
}

func (c *ascendCore) readPCs() {
	if groups := corePCs.match(c.line); groups != nil {
		c.Start, c.PC = withoutFlags(groups[1]), withoutFlags(groups[2])
	}
}

func withoutFlags(text string) crash.Addr {
	address := hexAddr(text)
	address.Value &= pcMask
	return address
}

func (c *ascendCore) isOnDeviceOf(other *ascendCore) bool {
	return c.Chip == "" || other.Chip == "" || c.Chip == other.Chip && c.Die == other.Die
}

// complete works out the rest of the core, and returns its frame.
func (c *ascendCore) complete() crash.Frame {
	if c.line != "" {
		c.registers = append(lineRegisters(c.line), lineRegisters(c.extension)...)
	} else {
		c.takeCodeFromDump()
	}
	const longestText = 1024 // the runtime's own limit on a line
	c.ErrorText = truncate(cmp.Or(group(coreText, c.extension, 1), group(coreText, c.line, 1)), longestText)
	switch {
	case strings.Contains(c.ErrorText, "DDR address of the MTE"):
		c.Cause = crash.BadAddress
	case strings.Contains(c.ErrorText, "timeout or trap"):
		c.Cause = crash.TimeoutOrTrap
	}
	if c.PC.Valid || c.place.fixedPC.Valid {
		c.correct()
	}

	frame := crash.Frame{Role: crash.Exact, Basis: crash.EntryRelative, Printed: c.printed, Kernel: crash.KernelHints{Core: c.Kind}}
	if c.Start.Valid {
		frame.Kernel.EntryBits = crash.At(c.Start.Value & entryBitsMask)
	}
	if !c.place.fromEntry {
		frame.Kernel.Dumped = c.place.offset
	}
	switch {
	case c.line != "" && c.PC.Valid:
		frame.Address, frame.Kernel.Corrected = c.fromEntry(c.PC), c.fromEntry(c.CorrectedPC)
	case c.place.fromEntry:
		frame.Address = c.place.offset
	default:
		frame.Address, frame.Basis = c.place.offset, crash.FileRelative
	}
	return frame
}

func (c *ascendCore) fromEntry(pc crash.Addr) crash.Addr {
	if !pc.Valid {
		return crash.Addr{}
	}
	return crash.Between(c.Start.Value, pc.Value)
}

// lineRegisters names them "mte", "fixp_error0" and "para_base". The second of "su error info: A,B" is "su_1".
func lineRegisters(text string) (registers []crash.Register) {
	for _, groups := range coreRegister.regexp().FindAllStringSubmatch(text, maxDetails) {
		name := strings.TrimSuffix(strings.TrimSuffix(groups[1], " error info"), " info")
		for i, value := range strings.Split(groups[2], ",") {
			register := crash.Register{Name: strings.ReplaceAll(name, " ", "_"), Value: hexAddr(strings.TrimSpace(value))}
			if i > 0 {
				register.Name += fmt.Sprint("_", i)
			}
			registers = appendDetail(registers, register)
		}
	}
	return registers
}

func (c *ascendCore) register(name string) crash.Addr {
	return (&crash.Stack{Registers: c.registers}).Register(name)
}

// takeCodeFromDump spells AIC_ERR_0 to AIC_ERR_5 as the runtime's line would.
func (c *ascendCore) takeCodeFromDump() {
	var words []string
	for i := 0; i < 6; i += 2 {
		low, high := c.register(fmt.Sprint("aic_err_", i)), c.register(fmt.Sprint("aic_err_", i+1))
		if !low.Valid || !high.Valid {
			return
		}
		words = append(words, strings.Replace(crash.At(high.Value<<32|low.Value).String(), "0x0", "0", 1))
	}
	c.ErrorCode, c.ErrorWords = words[0], strings.Join(words, ", ")
}

// correct sets Unit, CorrectedPC and Correction. The runtime's own word comes first.
func (c *ascendCore) correct() {
	unit, anyBit, rules := c.failedUnit()
	c.Unit = cmp.Or(c.Unit, unit)
	why := message.PCLacksRegisters
	switch rule := rules[c.Unit]; {
	case c.place.fixedPC.Valid && c.place.fixedPC == c.PC:
		c.CorrectedPC, why = c.PC, message.PCKeptByRuntime
	case c.place.fixedPC.Valid:
		c.CorrectedPC, c.Correction = c.place.fixedPC, message.PCCorrectedByRuntime.With(message.Args{message.Term: c.Unit})
		return
	case rules == nil:
		why = message.PCNoRuleForChip
	case !anyBit && c.extension == "" && !c.is950(): // the error code is only the first of three words
	case !anyBit:
		why = message.PCNoErrorBit
	case rule == nil:
		why = message.PCNoRuleForError
	default:
		if c.CorrectedPC = rule.apply(c); c.CorrectedPC.Valid {
			c.Correction = message.PCCorrected.With(message.Args{
				message.Offset: c.fromEntry(c.PC), message.Term: c.Unit, message.OtherOffset: c.fromEntry(c.CorrectedPC),
			})
			return
		}
	}
	c.Correction = why.Say()
}
