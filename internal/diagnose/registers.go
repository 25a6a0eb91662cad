package diagnose

import (
	"encoding/binary"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/blame"
	"epitaph/internal/crash"
	"epitaph/internal/memo"
	"epitaph/internal/message"
	"epitaph/internal/platform"
)

// statusRegisters hold flags or segments, where 0 is not a null pointer.
var statusRegisters = platform.NewNames(`pst pstate cpsr fpsr fpcr fpscr esr eflags efl rflags flags cs ss ds es fs gs xcs xss xds xes xfs
	fs_base gs_base err trapno k0 k1 k2 k3 k4 k5 k6 k7 vg vlenb`)

// register returns one at the site, by the name that an instruction gives it.
func (s *scene) register(name string) crash.Addr { return crash.Known(s.registers.Named(name)) }

const (
	// stackReach is how far above the stack pointer a value is taken to be in the stack, with no map to say.
	stackReach = 64 << 10
	// redZone is how far below the stack pointer a function may keep data.
	redZone = 128
)

// annotateRegisters says what each register of each thread holds.
func (s *scene) annotateRegisters() {
	for i := range s.crash.Stacks {
		stack := &s.crash.Stacks[i]
		sp := stack.SP()
		for r := range stack.Registers {
			if register := &stack.Registers[r]; register.Value.Valid && !statusRegisters.Has(register.Name) {
				register.Note = s.noteOn(stack, register, sp)
			}
		}
	}
}

var (
	nullNote   = message.HoldsNull.Say()
	stackNote  = message.HoldsStack.Say()
	taggedNote = message.HoldsTagged.Say()

	// A batch has millions of registers, which point to the same few places.
	codeNote = memo.Of(func(at blame.Spot) message.Message { return message.HoldsCode.With(at.Args()) })
	dataNote = memo.Of(func(module string) message.Message {
		return message.HoldsData.With(message.Args{message.Module: module})
	})
)

func (s *scene) noteOn(stack *crash.Stack, register *crash.Register, sp crash.Addr) message.Message {
	value := register.Value.Value
	address := s.abi.Untag(value)
	switch {
	case value == 0:
		return nullNote
	case value < crash.NullLimit:
		return message.Message{}
	case sp.Valid && address-(s.abi.Untag(sp.Value)-redZone) < stackReach:
		return stackNote
	}
	if at, ok := s.codeInRegister(stack, register); ok {
		return codeNote(at)
	}
	if note := s.space().noteOnData(address); !note.IsZero() {
		return note
	}
	if meaning := poison(value); meaning != "" {
		return message.HoldsPattern.With(message.Args{message.Term: meaning})
	}
	if text := asText(value); text != "" {
		return message.HoldsText.With(message.Args{message.Value: text})
	}
	if s.abi == arch.ARM64 && isTaggedPointer(value) {
		return taggedNote
	}
	return message.Message{}
}

// isTaggedPointer reports whether a value is a tag in the top byte over an address as high as a heap's.
func isTaggedPointer(value uint64) bool {
	address := value << 8 >> 8
	return value != address && address >= 1<<32 && address < 1<<48 && address%(1<<32) != 0
}

// poisons are the values that allocators, compilers and programmers fill dead memory with.
var poisons = map[uint32]message.Key{
	0xdeadbeef: "term.poison-deadbeef",
	0xdeadbaad: "term.poison-deadbaad",
	0xbaadf00d: "term.poison-baadf00d",
	0xebadde09: "term.poison-ebadde09",
	0xcccccccc: "term.poison-cccccccc",
	0xcdcdcdcd: "term.poison-cdcdcdcd",
	0xdddddddd: "term.poison-dddddddd",
	0xfeeefeee: "term.poison-feeefeee",
	0xaaaaaaaa: "term.poison-aaaaaaaa",
	0xfefefefe: "term.poison-fefefefe",
	0xbebebebe: "term.poison-bebebebe",
	0xebebebeb: "term.poison-ebebebeb",
	0xefefefef: "term.poison-efefefef",
	0xa5a5a5a5: "term.poison-a5a5a5a5",
	0x5a5a5a5a: "term.poison-5a5a5a5a",
	0xe5e5e5e5: "term.poison-e5e5e5e5",
}

func poison(value uint64) message.Key {
	if high := uint32(value >> 32); high != 0 && high != uint32(value) {
		return ""
	}
	return poisons[uint32(value)]
}

// asText returns the characters that a value spells in memory. It wants seven or eight,
// since a pointer's six bytes or a small number's four are often all printable by chance.
func asText(value uint64) string {
	text := strings.TrimSuffix(string(binary.LittleEndian.AppendUint64(nil, value)), "\x00")
	for i := range len(text) {
		if text[i] < ' ' || text[i] > '~' {
			return ""
		}
	}
	return text
}
