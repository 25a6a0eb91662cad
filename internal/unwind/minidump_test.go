package unwind_test

import (
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"epitaph/internal/crash"
	"epitaph/internal/fixture"
	"epitaph/internal/workspace"
)

// minidump is one that is being written, by minidumpapiset.h.
type minidump struct{ data, directory []byte }

func pack(fields ...any) (data []byte) {
	for _, field := range fields {
		if small, ok := field.(int); ok {
			field = uint32(small)
		}
		data, _ = binary.Append(data, binary.LittleEndian, field)
	}
	return data
}

// add returns the location of what it adds: its size, and then its offset.
func (d *minidump) add(fields ...any) []byte {
	const headerSize = 32
	data := pack(fields...)
	d.data = append(d.data, data...)
	return pack(len(data), headerSize+len(d.data)-len(data))
}

func (d *minidump) stream(kind int, fields ...any) {
	d.directory = pack(d.directory, kind, d.add(fields...))
}

func (d *minidump) wide(text string) []byte {
	return d.add(2*len(text), utf16.Encode([]rune(text)))[4:]
}

func (d *minidump) text(text string) []byte { return d.add(len(text), []byte(text))[4:] }

func (d *minidump) bytes() []byte {
	directory := d.add(d.directory)
	return pack([]byte("MDMP"), 0xa793, len(d.directory)/12, directory[4:], 0, 1_700_000_000, uint64(0), d.data)
}

// context is x86-64's.
func context(register func(name string) uint64) []byte {
	data := make([]byte, 120)
	for name := range strings.FieldsSeq("rax rcx rdx rbx rsp rbp rsi rdi r8 r9 r10 r11 r12 r13 r14 r15 rip") {
		data = pack(data, register(name))
	}
	return append(data, make([]byte, 1232-len(data))...)
}

// testMinidump writes a real process as Crashpad would, and expects the core's stacks.
func testMinidump(t *testing.T, core *crash.Crash, crasher fixture.Crasher) {
	var d minidump
	d.stream(7, uint16(9), make([]byte, 6), 6, 1, 0, 0x8201, make([]byte, 32))
	var threads, memory, modules []byte
	for _, stack := range core.Stacks {
		registers := d.add(context(func(name string) uint64 { return stack.Register(name).Value }))
		if stack.Crashed {
			d.stream(6, stack.TID, 0, 6, -6, make([]byte, 144), registers)
			d.stream(24, 1, stack.TID, d.wide("pilot"), 0)
			registers = d.add(context(func(string) uint64 { return 0 })) // the handler's
		}
		threads = pack(threads, stack.TID, make([]byte, 36), registers)
		for i, f := range stack.Frames { // a handler has a stack of its own
			if data := make([]byte, 32<<10); i == 0 || f.Role == crash.Exact {
				n, _ := core.Memory().ReadAt(data, f.State.Registers.SP())
				memory = pack(memory, f.State.Registers.SP(), d.add(data[:n]))
			}
		}
	}
	for _, image := range core.Dump.Images {
		id, _ := hex.DecodeString(image.BuildID)
		modules = pack(modules, image.Start.Value, int(image.End.Value-image.Start.Value), 0, 0, d.wide(image.Path), make([]byte, 52), d.add([]byte("LEpB"), id), make([]byte, 24))
	}
	d.stream(3, len(core.Stacks), threads)
	d.stream(5, len(memory)/16, memory)
	d.stream(4, len(core.Dump.Images), modules)
	d.stream(0x47670006, []byte("harbour\x00handler\x00"))
	d.stream(0x47670007, []byte("TOKEN=env-secret\x00"))
	d.stream(0x43500001, 1, make([]byte, 32), d.add(2, d.text("ver"), d.text("2.8.0"), d.text("user"), d.text("skipper")), 0, 0)

	w := holding(dropOf("crash.dmp", d.bytes()), crasher.Program, crasher.Library, hostLibc)
	c := onlyCrash(t, w)
	if diff := cmp.Diff(pcs(core), pcs(c)); diff != "" || c.Signature != core.Signature {
		t.Errorf("%v (-core +minidump)\n%s", c.Notes, diff)
	}
	if c.Signal != "SIGABRT" || c.SignalCode != "SI_TKILL" || c.CrashedStack().Title != "pilot" || c.CommandLine != "harbour handler" || c.AppVersion != "2.8.0" ||
		c.Time != "2023-11-14 22:13:20" || !slices.Contains(c.Annotations, crash.Annotation{Key: "user", Value: "skipper"}) {
		t.Errorf("%s %s %q %q %q %s %v", c.Signal, c.SignalCode, c.CrashedStack().Title, c.CommandLine, c.AppVersion, c.Time, c.Annotations)
	}
	for _, format := range []workspace.Format{workspace.Text, workspace.JSON} {
		data := exported(t, w, workspace.ExportOptions{Format: format})
		if back := unwound(t, dropOf("export", data)); strings.Contains(string(data), "env-secret") || !slices.Equal(back.Annotations, c.Annotations) {
			t.Errorf("%s has the environment, or gives back %v", format, back.Annotations)
		}
		if strings.Contains(string(exported(t, w, workspace.ExportOptions{Format: format, Redact: true})), "skipper") {
			t.Errorf("redacted %s has an annotation", format)
		}
	}
}

const tideSymbols = `MODULE windows x86 000000010000000000000000000000001 tide.pdb
FUNC 1000 20 8 read_gauge
FUNC 1100 40 4 poll
FUNC 1200 40 0 main
STACK WIN 0 1000 20 0 0 8 4 8 0 0 0
STACK WIN 4 1100 40 0 0 4 0 4 0 1 $T0 .raSearch = $eip $T0 ^ = $esp $T0 4 + =
STACK WIN 4 1200 40 0 0 0 0 0 0 1 $T0 $ebp = $eip $T0 4 + ^ = $ebp $T0 ^ = $esp $T0 8 + =
`

// tideDump has a stack that was laid out by hand. main's caller is in a DLL that has been unloaded.
func tideDump() []byte {
	const base, sp, stale = 0x400000, 0x12f000, 0x401208
	var d minidump
	d.stream(7, uint16(0), make([]byte, 6), 10, 0, 19041, 2, make([]byte, 32))
	registers := d.add(make([]byte, 180), sp+40, base+0x1010, 0, 0, sp, make([]byte, 516))
	// read_gauge's locals and saved register; its arguments and poll's local; poll's argument, a local and main's record.
	stack := d.add(stale, 0, 0, base+0x1120, 1, 2, stale, base+0x1230, 3, 0, 0, 0x10001040)
	d.stream(3, 1, 7, make([]byte, 20), uint64(sp), stack, registers)
	d.stream(6, 7, 0, uint32(0xc0000005), 0, uint64(0), uint64(base+0x1010), 2, 0, uint64(1), uint64(0x18), make([]byte, 104), registers)
	d.stream(4, 1, uint64(base), 0x4000, 0, 0x5000, d.wide(`C:\tide\tide.exe`), make([]byte, 52), d.add([]byte("RSDS"), 1, make([]byte, 12), 1, []byte("tide.pdb\x00")), make([]byte, 24))
	d.stream(14, 12, 24, 1, uint64(0x10000000), 0x8000, 0, 0x6000, d.wide("plugin.dll"))
	return d.bytes()
}

func TestWindowsFrameData(t *testing.T) {
	c := unwound(t, dropOf("tide.dmp", tideDump()), dropOf("tide.sym", []byte(tideSymbols)))
	var got []string
	for _, f := range c.CrashedStack().Frames {
		got = append(got, strings.Join([]string{f.Module, f.Address.String(), f.Function(), string(f.FoundBy)}, " "))
	}
	want := []string{"tide.exe 0x1010 read_gauge context", "tide.exe 0x1120 poll cfi", "tide.exe 0x1230 main cfi", "plugin.dll 0x1040  cfi"}
	if diff := cmp.Diff(want, got); diff != "" || c.Signal != crash.AccessViolation || c.Access != crash.Write || c.FaultAddress != crash.At(0x18) {
		t.Errorf("%s %s %s (-want +got)\n%s", c.Signal, c.Access, c.FaultAddress, diff)
	}
}

// lldb's "process save-core" writes the pc as the exception's address, and leaves the system's version uninitialized.
func TestAMinidumpOfLLDBs(t *testing.T) {
	const pc = 0x401010
	for perms, want := range map[string]crash.Addr{"r-xp": {}, "rw-p": crash.At(pc)} {
		var d minidump
		d.stream(7, uint16(9), make([]byte, 6), uint32(2453144960), 32766, 0, 0x8201, make([]byte, 32))
		registers := d.add(context(func(name string) uint64 { return map[string]uint64{"rip": pc}[name] }))
		d.stream(3, 1, 7, make([]byte, 36), registers)
		d.stream(6, 7, 0, 11, 0, uint64(0), uint64(pc), make([]byte, 128), registers)
		d.stream(0x47670009, []byte("00401000-00402000 "+perms+" 00001000 08:01 7 /opt/harbour\n"))
		if c := unwound(t, dropOf("linux.dmp", d.bytes())); c.Signal != "SIGSEGV" || c.FaultAddress != want || c.OSVersion != "" {
			t.Errorf("with the pc in %s: %s at %s, version %q", perms, c.Signal, c.FaultAddress, c.OSVersion)
		}
	}
}

// smallCore has one thread of x86-64 whose frame pointer leads to itself, and one mapped file.
func smallCore() []byte {
	const code, stack = uint64(0x400000), uint64(0x7000)
	note := func(kind int, value []byte) []byte {
		return pack(5, len(value), kind, []byte("CORE\x00\x00\x00\x00"), value)
	}
	var registers [27]uint64
	registers[4], registers[16], registers[19] = stack, code+0x1010, stack
	notes := pack(note(1, pack(make([]byte, 12), 11, make([]byte, 96), registers)), note(0x46494c45, pack([]uint64{1, 4096, code, code + 0x4000, 0}, []byte("/a/tide\x00"))))
	memory := pack(stack, code+0x1120, code+0x1230, stack)
	segment := func(kind, flags int, offset int, address uint64, size int) []byte {
		return pack(kind, flags, uint64(offset), address, uint64(0), uint64(size), uint64(size), uint64(0))
	}
	const start = 64 + 2*56
	return pack([]byte("\x7fELF\x02\x01\x01"), make([]byte, 9), []uint16{4, 62}, 1, []uint64{0, 64, 0}, 0, []uint16{64, 56, 2, 0, 0, 0},
		segment(4, 0, start, 0, len(notes)), segment(1, 6, start+len(notes), stack, len(memory)), notes, memory)
}

// FuzzDump takes both readers, the unwinder and Breakpad's rules through to an export.
func FuzzDump(f *testing.F) {
	f.Add(tideDump(), tideSymbols)
	f.Add(smallCore(), "MODULE Linux x86_64 000000000000000000000000000000000 tide\nFUNC 1000 400 0 spin\nSTACK CFI INIT 1000 400 .cfa: $rbp 16 + .ra: .cfa -8 + ^ $rbp: .cfa -16 + ^\n")
	f.Fuzz(func(t *testing.T, dump []byte, symbols string) {
		w := holding(dropOf("dump", dump), dropOf("tide.sym", []byte(symbols)))
		for _, c := range w.Report(crash.Choices{}).Crashes {
			for i := range c.Stacks {
				if n := len(c.Stacks[i].Frames); c.Dump != nil && (n == 0 || n > 4096) {
					t.Errorf("a thread has %d frames", n)
				}
			}
			if c.Dump != nil {
				exported(t, w, workspace.ExportOptions{Format: workspace.Text, Redact: true})
			}
		}
	})
}
