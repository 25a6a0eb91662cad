package match

import (
	"slices"
	"sort"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/library"
	"epitaph/internal/message"
	"epitaph/internal/platform"
)

// The checks for code that runs in no ordinary process: the Linux kernel, firmware, WebAssembly.

// anyNamed returns the files that may be a group's module whatever they are called.
func (m *matcher) anyNamed(g *group) (files []*library.File) {
	if c := g.process.Crash; c.ABI != arch.Wasm && c.Dialect != platform.ESPDialect {
		return nil
	}
	for _, f := range m.files.linked {
		if platform.MayHaveAnyName(g.process.Crash, f.Arch()) && len(files) < maxGuessedFiles {
			files = append(files, f)
		}
	}
	return files
}

// checkOutsideProcess stands in for checkCode where it applies.
func (cand *candidate) checkOutsideProcess(pf *placedFrame) (c check, applies bool) {
	switch {
	case cand.process.Dialect == platform.KernelDialect: // whose calls are rewritten as it loads them
		return cand.checkSize(pf), true
	case !slices.Contains([]arch.Arch{arch.Wasm, arch.Xtensa, arch.RISCV32}, cand.Arch()):
		return check{}, false
	case pf.role == crash.Exact || !cand.HasCode() || !cand.InCode(cand.lookupAddress(pf)):
		return check{}, false
	}
	return cand.checkCall(pf), true
}

// checkSize holds the 0x1c0 of "name+0x5b/0x1c0" against the file. The kernel measures it to the next symbol, so it
// takes in padding, and for the last function of a module's section whatever the loader put after that.
func (cand *candidate) checkSize(pf *placedFrame) check {
	o := pf.observed
	size, start := o.frame.FunctionSize, pf.address-o.frame.Logged().Offset.Value
	if !size.Valid {
		return check{}
	}
	functions := cand.Functions()
	next := sort.Search(len(functions), func(i int) bool { return functions[i].Address > start })
	section, _ := cand.Layout().Code.At(start)
	own := cand.symbolAt(start).Size
	room := crash.Known(functions[min(next, len(functions)-1)].Address-start, next < len(functions) && functions[next].Address < section.End)
	switch {
	case size.Value == own || size == room:
		return check{points: 1}
	case size.Value > own && (!room.Valid || size.Value < room.Value):
		return check{}
	}
	// Assembly has labels inside its functions, at which the kernel's measure ends.
	isAssembly := o.last || slices.ContainsFunc([]string{"asm_", "entry_", "ret_from", "el0", "el1"}, func(p string) bool { return strings.HasPrefix(o.function(), p) })
	return check{
		misfit: message.OtherSize, excused: isAssembly && size.Value < own,
		args: message.Args{message.Function: o.function(), message.Offset: size, message.OtherOffset: crash.At(own)},
	}
}

// checkCall asks that a caller be at a call, and gives more for one that leads to the function above.
func (cand *candidate) checkCall(pf *placedFrame) check {
	o := pf.observed
	starts := []uint64{pf.address}
	if pf.role == crash.Return {
		starts = []uint64{pf.address - 4, pf.address - 2}
	}
	above := cand.placeOf[o.above]
	var callee string
	for _, start := range starts {
		target, isCall := cand.CallAt(start)
		if !isCall {
			continue
		}
		if above != nil && target.Valid && cand.symbolAt(target.Value).Name != "" && cand.symbolAt(target.Value).Covers(above.address) {
			return check{points: 2}
		}
		return check{points: 1}
	}
	if above != nil {
		callee = cand.symbolAt(above.address).Name
	}
	// The frame under an interrupt's entry was stopped anywhere.
	wasInterrupted := o.above == nil || strings.HasPrefix(callee, "_xt_") || strings.HasPrefix(callee, "_interrupt")
	return check{misfit: message.NotACall, excused: cand.Arch() != arch.Wasm && (wasInterrupted || o.last)}
}
