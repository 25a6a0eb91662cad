package postfix

import (
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/object"
)

// FrameData describes a frame of Windows on x86: a PDB's FRAMEDATA or FPO_DATA, or a STACK WIN record. Sizes are in bytes.
type FrameData struct {
	Parameters, SavedRegisters, Locals uint64
	// Program is as "$T0 $ebp = $eip $T0 4 + ^ = $ebp $T0 ^ = $esp $T0 8 + =". FPO data has none.
	Program string
	// UsesBasePointer is set if a function with no Program has saved ebp to use it as any other register.
	UsesBasePointer bool
}

const (
	wordSize = 4
	// maxSearchedWords is how far past the frame's recorded size a return address is looked for.
	// The size leaves out the arguments that are being pushed for a call.
	maxSearchedWords = 160
)

// Step finds the caller of a frame that the data describes.
func (d FrameData) Step(callee *object.Callee) (object.Caller, error) {
	roles := arch.X86.Roles()
	sp, ok := callee.Registers.Get(roles.SP)
	if !ok {
		return object.Caller{}, object.ErrNoRegister
	}
	expected := sp + callee.Pushed + d.Locals + d.SavedRegisters
	if fp, ok := callee.Registers.Get(roles.FP); ok && strings.Contains(d.Program, "@") {
		expected = fp + wordSize // the frame was aligned, so its size varies
	}
	slot := searchReturnAddress(callee, expected)
	m := machine{callee: callee, variables: map[string]value{}}
	m.set(".cbParams", d.Parameters)
	m.set(".cbCalleeParams", callee.Pushed)
	m.set(".cbSavedRegs", d.SavedRegisters)
	m.set(".cbLocals", d.Locals)
	m.set(".raSearchStart", slot)
	m.set(".raSearch", slot)

	// Only ebp is taken to be unchanged: a program does not always tell of the other registers that were saved.
	caller := object.Caller{Registers: arch.Registers{Arch: arch.X86}, Parameters: d.Parameters}
	if fp, ok := callee.Registers.Get(roles.FP); ok {
		caller.Registers.Set(roles.FP, fp)
	}
	m.assigned = func(name string) {
		number := arch.X86.Register(strings.TrimPrefix(name, "$"))
		if caller.Registers.Forget(number); m.variables[name].err == nil {
			caller.Registers.Set(number, m.variables[name].number)
		}
	}
	program := d.program()
	if _, ok := m.run(program); !ok {
		return object.Caller{}, object.ErrBadRule
	}
	for _, name := range []string{"$eip", "$esp"} {
		if result, ok := m.variables[name]; !ok {
			return object.Caller{}, object.ErrBadRule
		} else if result.err != nil {
			return object.Caller{}, result.err
		}
	}
	caller.CFA, caller.Scanned = crash.At(caller.Registers.SP()), slot != expected && caller.Registers.SP() == slot+wordSize && strings.Contains(program, ".raSearch")
	return caller, nil
}

func (d FrameData) program() string {
	const plain = "$eip .raSearchStart ^ = $esp .raSearchStart 4 + ="
	switch {
	case d.Program != "":
		return d.Program
	case d.UsesBasePointer: // MSVC pushes it second
		return "$ebp $esp .cbCalleeParams + .cbSavedRegs + 8 - ^ = " + plain
	}
	return plain
}

// searchReturnAddress returns the first slot from start on that may hold a return address, or else start.
func searchReturnAddress(callee *object.Callee, start uint64) uint64 {
	for slot := start; callee.IsReturnAddress != nil && slot < start+maxSearchedWords*wordSize; slot += wordSize {
		word, ok := callee.Word(slot)
		if !ok {
			break
		}
		if callee.IsReturnAddress(word) {
			return slot
		}
	}
	return start
}
