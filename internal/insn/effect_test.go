package insn_test

import (
	"debug/elf"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"epitaph/internal/arch"
	"epitaph/internal/fixture"
	"epitaph/internal/insn"
)

// busyProgram takes the C library through its start, its formatting, its strings and its heap.
const busyProgram = `
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static int order(const void *a, const void *b) { return strcmp(*(char **)a, *(char **)b); }
int main(int argc, char **argv) {
  char *lines[3];
  for (int i = 0; i < 3; i++) sprintf(lines[i] = calloc(300, 1), "%g %ld %s", strtod("2.5e-3", 0) * (9 - i), -7777L * i / argc, "kestrel");
  qsort(lines, 3, sizeof *lines, order);
  return strstr(lines[1], "rel") == 0;
}`

// trace returns the registers before each instruction, as qemu logs them.
func trace(t *testing.T, a arch.Arch, cpu, program string) (states []arch.Registers) {
	t.Helper()
	log := filepath.Join(t.TempDir(), "trace")
	fixture.Run(t, "", "env", "-i", "QEMU_SINGLESTEP=1", "QEMU_ONE_INSN_PER_TB=1", "/usr/bin/qemu-"+cpu, "-d", "cpu,nochain", "-D", log, program)
	state := arch.Registers{Arch: a}
	for field := range strings.FieldsSeq(strings.ReplaceAll(string(fixture.Read(t, log)), " =", "=")) {
		name, digits, _ := strings.Cut(strings.ToLower(field), "=")
		if len(name) == 3 && name[1] == '0' { // x05
			name = name[:1] + name[2:]
		}
		value, err := strconv.ParseUint(digits, 16, 64)
		register := a.Register(name)
		if err != nil || len(digits) != 16 {
			continue
		}
		if _, isRepeat := state.Get(register); isRepeat {
			states, state = append(states, state), arch.Registers{Arch: a}
		}
		state.Set(register, value)
	}
	return states
}

func sumOf(sum insn.Sum, r *arch.Registers) uint64 {
	base, _ := r.Get(sum.Base)
	index, _ := r.Get(sum.Index)
	if factor, ok := r.Get(sum.Factor); ok {
		index *= factor
	}
	return base + index*uint64(sum.Scale) + uint64(sum.Offset)
}

// Each instruction that really runs must change no register but those that its effects name, and a Set must give the value.
func TestEffectsAgreeWithQEMU(t *testing.T) {
	for a, cpu := range map[arch.Arch]string{arch.ARM64: "aarch64", arch.X8664: "x86_64"} {
		dir := t.TempDir()
		fixture.Run(t, dir, cpu+"-linux-gnu-gcc", "-O2", "-static", fixture.Write(t, dir, "busy.c", busyProgram), "-o", "busy")
		file, err := elf.Open(filepath.Join(dir, "busy"))
		if err != nil {
			t.Fatal(err)
		}
		text := file.Section(".text")
		code, _ := text.Data()
		_ = file.Close()
		states, seen, sets := trace(t, a, cpu, filepath.Join(dir, "busy")), map[uint64]bool{}, 0
		for i := 1; i < len(states); i++ {
			before, after, pc := &states[i-1], &states[i], states[i-1].PC()
			if pc-text.Addr >= uint64(len(code)) || seen[pc] {
				continue
			}
			seen[pc] = true
			in, _ := insn.Decode(a, code[pc-text.Addr:], pc, false)
			expected := *before
			if in.Call || in.Return {
				expected.Forget(a.Roles().LR)
				expected.Forget(a.Roles().SP)
			}
			for _, e := range insn.Effects(a, code[pc-text.Addr:], pc) {
				switch e.Kind {
				case insn.Unknown:
					expected = arch.Registers{Arch: a}
				case insn.Load, insn.Clobber:
					expected.Forget(e.Register)
				case insn.Set:
					expected.Forget(e.Register)
					// Only the low bytes are compared where an index may have been extended.
					size := e.Size
					if e.Sum.Index != arch.NoRegister && a == arch.ARM64 {
						size = min(size, 4)
					}
					if strings.Contains(in.Text, "xtb") || strings.Contains(in.Text, "xth") {
						size = 1
					}
					if got, ok := after.Get(e.Register); ok && e.Sum.Index != insn.Loaded && (got^sumOf(e.Sum, before))<<(64-8*size) != 0 {
						t.Errorf("%s gives %#x, and %+v gives %#x", in.Text, got, e, sumOf(e.Sum, before))
					}
					sets++
				case insn.Store:
				}
			}
			for r := range a.Roles().PC {
				if want, ok := expected.Get(r); ok {
					if got, _ := after.Get(r); got != want {
						t.Errorf("%s changes register %d", in.Text, r)
					}
				}
			}
		}
		if t.Logf("%s: %d instructions, %d of which set a sum", a, len(seen), sets); sets < 1000 {
			t.Errorf("%s: only %d instructions set a sum", a, sets)
		}
	}
}
