package library

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/fixture"
	"epitaph/internal/message"
	"epitaph/internal/object"
)

type kernelSymbols = []fixture.KernelSymbol

// inEachForm runs a check on a kernel in each byte order, linked and not.
func inEachForm(t *testing.T, k fixture.Kernel, check func(*testing.T, *Library)) {
	for _, order := range []string{"little", "big", "unset"} {
		for _, k.Unlinked = range []bool{false, true} {
			k.BigEndian, k.OrderUnset = order == "big", order == "unset"
			t.Run(fmt.Sprint(order, " unlinked=", k.Unlinked), func(t *testing.T) {
				l := shelve(openBytes(t, "kernel.o", k.Bytes()))
				equal(t, "ABI", l.Arch(), arch.Ascend)
				check(t, l)
			})
		}
	}
}

func TestKernelSymbolRules(t *testing.T) {
	twoSections := []fixture.KernelSection{{Name: ".text", Size: 0x100}, {Name: ".text.more", Address: 0x200, Size: 0x100}}
	for name, c := range map[string]struct {
		kernel fixture.Kernel
		count  int
		want   map[uint64]string
	}{
		"both tables": {
			fixture.Kernel{Symbols: kernelSymbols{{Name: "a", Size: 8}}, Dynamic: kernelSymbols{{Name: "b", Address: 8, Size: 8}}},
			2, map[uint64]string{0: "a+0x0", 12: "b+0x4", 16: ""},
		},
		"unusable symbols are dropped": {
			fixture.Kernel{Symbols: kernelSymbols{
				{Name: "a", Size: 64}, {Name: "undefined", Address: 4, Size: 4, Undefined: true}, {Name: "lost", Address: 8, Size: 4, Section: 77},
				{Name: "absolute", Address: 12, Size: 4, Section: elf.SHN_ABS}, {Address: 16, Size: 4}, {Name: "x", Address: 20, Size: 4, BadName: true},
				{Name: "label", Address: 24, Size: 4, Untyped: true},
			}},
			1, map[uint64]string{4: "a+0x4", 8: "a+0x8", 12: "a+0xc", 16: "a+0x10", 20: "a+0x14", 24: "a+0x18"},
		},
		"a bad table is skipped": {
			fixture.Kernel{BadSymtab: true, Symbols: kernelSymbols{{Name: "a", Size: 8}}, Dynamic: kernelSymbols{{Name: "b", Address: 8, Size: 8}}},
			1, map[uint64]string{0: "", 8: "b+0x0"},
		},
		"equal symbols count once": {
			fixture.Kernel{Symbols: kernelSymbols{{Name: "a", Size: 8}, {Name: "a", Size: 8}}, Dynamic: kernelSymbols{{Name: "a", Size: 8}}},
			1, map[uint64]string{4: "a+0x4"},
		},
		"size 0 reaches to the next of its section": {
			fixture.Kernel{Sections: twoSections, Symbols: kernelSymbols{
				{Name: "a"}, {Name: "label", Address: 0x10, Untyped: true}, {Name: "b", Address: 0x40, Size: 8}, {Name: "c", Address: 0x80}, {Name: "d", Address: 0x240, Section: 2},
			}},
			4, map[uint64]string{0x3c: "a+0x3c", 0x48: "", 0xfc: "c+0x7c", 0x100: "", 0x200: "", 0x2fc: "d+0xbc", 0x300: ""},
		},
		"the last to start wins, then the smaller": {
			fixture.Kernel{Symbols: kernelSymbols{{Name: "small", Address: 0x10, Size: 8}, {Name: "large", Address: 0x10, Size: 0x20}, {Name: "outer", Size: 0x100}}},
			3, map[uint64]string{0xc: "outer+0xc", 0x14: "small+0x4", 0x18: "large+0x8", 0x30: "outer+0x30"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			inEachForm(t, c.kernel, func(t *testing.T, l *Library) {
				equal(t, "count", len(l.Functions()), c.count)
				for address, want := range c.want {
					if a := lookup(l, address); want == "" {
						equal(t, "locations", len(a.Locations), 0)
					} else {
						equal(t, "answer", []any{a.Status, outermost(a), len(a.Folded)}, []any{crash.NameOnly, want, 0})
					}
				}
			})
		})
	}
}

func contains(t *testing.T, m message.Message, want string) {
	t.Helper()
	if !strings.Contains(m.Error(), want) {
		t.Errorf("%q lacks %q", m.Error(), want)
	}
}

func TestKernelReasons(t *testing.T) {
	unusable := kernelSymbols{{Name: "a", Undefined: true}, {Name: "b", Undefined: true}, {Name: "c", Section: 50}, {Name: "d", BadName: true}, {Name: "e", Untyped: true}}
	inEachForm(t, fixture.Kernel{Symbols: unusable}, func(t *testing.T, l *Library) {
		contains(t, l.WhyNoFunctions(), "5 dropped (1 not a function, 2 undefined, 1 in no valid section, 1 with no valid name)")
	})
	inEachForm(t, fixture.Kernel{Symbols: unusable, BadSymtab: true}, func(t *testing.T, l *Library) {
		contains(t, l.WhyNoFunctions(), "5 dropped (5 in a damaged table)")
	})
}

func TestUnlinkedKernelWithSeveralCodeSections(t *testing.T) {
	k := fixture.Kernel{
		Unlinked: true, Sections: []fixture.KernelSection{{Name: ".text.a", Size: 0x40}, {Name: ".text.b", Size: 0x40}},
		Symbols: kernelSymbols{{Name: "a", Size: 0x40}, {Name: "b", Section: 2}},
	}
	equal(t, "functions", shelve(openBytes(t, "kernel.o", k.Bytes())).Functions(), []object.Symbol{{Name: "a", Size: 0x40}, {Name: "b", Address: 0x40, Size: 0x40}})
}

// asKernel turns an arm64 object file into an unlinked kernel: the machine and the kinds of relocation are all that differ.
func asKernel(t testing.TB, object []byte) []byte {
	t.Helper()
	file, err := elf.NewFile(bytes.NewReader(object))
	if err != nil {
		t.Fatal(err)
	}
	kinds := map[elf.R_AARCH64]uint64{elf.R_AARCH64_ABS64: 0x101, elf.R_AARCH64_ABS32: 0x102}
	data, order := bytes.Clone(object), file.ByteOrder
	order.PutUint16(data[18:], 0x1029) // e_machine
	for _, s := range file.Sections {
		for at := s.Offset + 8; strings.HasPrefix(s.Name, ".rela.debug") && at < s.Offset+s.Size; at += 24 {
			info := order.Uint64(data[at:])
			order.PutUint64(data[at:], info&^0xffffffff|kinds[elf.R_AARCH64(elf.R_TYPE64(info))])
		}
	}
	return data
}

func TestUnlinkedKernelAgreesWithItsLinkedTwin(t *testing.T) {
	for _, target := range []string{"aarch64-linux-gnu", "aarch64_be-linux-gnu"} {
		object := atlas(t, "-c", "-fno-PIC", "--target="+target)
		dir := filepath.Dir(object)
		fixture.Write(t, dir, "at-zero.ld", "SECTIONS { .text 0 : { *(.text) *(.text.*) } /DISCARD/ : { *(.eh_frame) } }")
		fixture.Run(t, dir, "ld.lld-19", "-T", "at-zero.ld", "--unresolved-symbols=ignore-all", object, "-o", "linked")
		agreeWithLLVM(t, shelve(openBytes(t, "kernel.o", asKernel(t, fixture.Read(t, object)))), filepath.Join(dir, "linked"))
	}
}

func TestKernelRelocationPairs(t *testing.T) {
	pair := func(place uint64, add, subtract uint32) []elf.Rela64 {
		return []elf.Rela64{{Off: place, Info: elf.R_INFO(2, add), Addend: 4}, {Off: place, Info: elf.R_INFO(1, subtract)}}
	}
	kernel := func(relocations []elf.Rela64) fixture.Kernel {
		return fixture.Kernel{
			Sections: []fixture.KernelSection{{Name: ".text", Size: 0x400}, {Name: ".debug_line", Data: make([]byte, 4), Relocations: relocations}},
			Symbols:  kernelSymbols{{Name: "from", Address: 0x10}, {Name: "to", Address: 0x130}},
		}
	}
	inEachForm(t, kernel(slices.Concat(pair(0, 0x144, 0x148), pair(2, 0x152, 0x156))), func(t *testing.T, l *Library) {
		debug := l.main.Object.(object.DWARFSource).DWARF()
		got, want := make([]uint16, 2), []uint16{0x124, 0x124}
		if strings.HasSuffix(t.Name(), "unlinked=false") { // applied by the linker already
			want = []uint16{0, 0}
		}
		equal(t, "error", binary.Read(debug.Section(".debug_line"), debug.Order, got), nil)
		equal(t, "section", got, want)
	})
	for _, bad := range [][]elf.Rela64{pair(0, 0x152, 0x999), pair(3, 0x152, 0x156), {{Info: elf.R_INFO(9, 0x102)}}} {
		k := kernel(bad)
		k.Unlinked = true
		if f := openBytes(t, "kernel.o", k.Bytes()); f.Object.(object.DWARFSource).DWARF().Section(".debug_line") != nil || !f.isDamaged() {
			t.Errorf("%v was applied", bad)
		}
	}
}

func hostLibrary(t testing.TB, section string) []byte {
	t.Helper()
	small := []fixture.KernelSection{{Name: ".text", Size: 0x40}}
	first := fixture.Kernel{Sections: small, Symbols: kernelSymbols{{Name: "add_0", Size: 8}}}
	second := fixture.Kernel{Sections: small, BigEndian: true, Symbols: kernelSymbols{{Name: "mul_0", Size: 8}}}
	path := atlas(t)
	fixture.Write(t, filepath.Dir(path), "blob", slices.Concat(make([]byte, 20), first.Bytes(), []byte(elf.ELFMAG+"odd"), second.Bytes()))
	return fixture.Read(t, objcopy(t, path, "host.so", "--add-section="+section+"=blob"))
}

func TestEmbeddedKernels(t *testing.T) {
	for _, section := range []string{".ascend.kernel.ascend910b.ops", ".aicore_binary", "__aicore_rel_binary"} {
		host := openBytes(t, "host.so", hostLibrary(t, section))
		equal(t, "names", fileNames(host.Embedded()), []string{"host.so!" + section, "host.so!" + section + "#2"})
		var shelf Shelf
		shelf.Set([]*File{host})
		for i, want := range []string{"add_0+0x4", "mul_0+0x4"} {
			expect(t, lookup(shelf.Library(host.Embedded()[i]), 4), crash.NameOnly, want, "")
		}
	}
}
