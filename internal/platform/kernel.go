package platform

import (
	"slices"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/message"
)

// This file is what is known of the code that runs in no ordinary process: the Linux kernel, an ESP32's firmware, WebAssembly.

// The logs of the first two.
const (
	KernelDialect = "kernel"
	ESPDialect    = "esp"
)

// The modules that these logs do not name.
const (
	kernelModule   = "vmlinux"
	firmwareModule = "firmware"
	wasmModule     = "wasm"
)

// ImpliedModule returns the module of a frame that names none, where the log can mean only one. Else it returns "".
func ImpliedModule(c *crash.Crash, f *crash.Frame) string {
	// On every ESP32 the program's code lies here, and the ROM's below it or, on the P4, at 0x4fc00000.
	const firmwareStart, firmwareEnd, p4ROM = 0x4007_0000, 0x6000_0000, 0x4fc
	switch address := f.Address.Value; {
	case c.Dialect == KernelDialect && f.Logged().Offset.Valid:
		return kernelModule
	case c.Dialect == ESPDialect && address >= firmwareStart && address < firmwareEnd && address>>20 != p4ROM:
		return firmwareModule
	case c.ABI == arch.Wasm && f.Address.Valid:
		return wasmModule
	}
	return ""
}

// MayHaveAnyName reports whether a file of this instruction set may be a crash's module, whatever it is called.
// Firmware is named for its project, and a bundler renames a .wasm file.
func MayHaveAnyName(c *crash.Crash, file arch.Arch) bool {
	return c.ABI == arch.Wasm && file == arch.Wasm || c.Dialect == ESPDialect && (file == arch.Xtensa || file == arch.RISCV32)
}

// stemOutsideProcess reads quill-queue.ko as the kernel prints it, Debian's vmlinux-6.1.0-9-amd64, and Emscripten's quill.wasm.debug.wasm.
func stemOutsideProcess(name string) (stem string, ok bool) {
	if stem, ok = strings.CutSuffix(name, ".wasm"); ok {
		return strings.TrimSuffix(TrimExtensions(stem), ".wasm"), true
	}
	if strings.HasPrefix(name, kernelModule+"-") {
		return kernelModule, true
	}
	stem, ok = strings.CutSuffix(name, ".ko")
	return strings.ReplaceAll(stem, "-", "_"), ok
}

// OwnerInKernel takes the kernel for the system wherever a loadable module is on the stack, since that is the likelier to be at fault.
func OwnerInKernel(c *crash.Crash, module string) crash.Owner {
	if module == kernelModule && slices.ContainsFunc(c.CrashedStack().Frames, func(f crash.Frame) bool { return f.Module != "" && f.Module != kernelModule }) {
		return crash.System
	}
	return ""
}

// stepOutsideProcess says where such code's symbols are, or nothing.
func stepOutsideProcess(c *crash.Crash, m *crash.Module) message.Step {
	switch {
	case c.Dialect == KernelDialect && m.Name == kernelModule:
		return message.InKernelBuild
	case c.Dialect == KernelDialect:
		return message.InModuleBuild
	case c.Dialect == ESPDialect:
		return message.InFirmwareBuild
	case c.ABI == arch.Wasm:
		return message.InWasmBuild
	}
	return ""
}
