package pdb

import (
	"bytes"
	"encoding/binary"
	"io"
	"strings"
	"testing"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/fixture"
	"epitaph/internal/message"
	"epitaph/internal/object"
)

// The lines of sound files are held to llvm-symbolizer's by cmd/compare.

const source = `volatile int sink;
namespace tide {
struct Gauge { int level; int read() const { return level * sink; } };
__attribute__((noinline)) int __stdcall sample(const Gauge *gauge, int scale) {
  volatile int kept[5] = {scale};
  return gauge->read() + kept[0];
}
}
extern "C" __declspec(dllexport) int run(tide::Gauge *gauge) { return tide::sample(gauge, 3) + sink; }`

func build(t testing.TB, cpu string) []byte {
	return fixture.Read(t, strings.TrimSuffix(fixture.WindowsDLL(t, cpu, "tide.cc", source), "dll")+"pdb")
}

func open(data []byte) (*file, error) {
	objects, err := Open(object.Source{Name: "tide.pdb", Reader: io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), Head: data[:min(len(data), object.HeadSize)]})
	if err != nil {
		return nil, err
	}
	return objects[0].(*file), nil
}

func mustOpen(t *testing.T, data []byte) *file {
	t.Helper()
	f, err := open(data)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// streamIn returns the bytes of a stream's first block, to be changed in place.
func streamIn(f *file, data []byte, number uint32) []byte {
	return data[f.stream(number).blocks.U32(0)*f.blockSize:][:min(f.blockSize, f.stream(number).size)]
}

func TestWhatIsRefusedIsNamed(t *testing.T) {
	sound := build(t, "x86_64")
	fastLink := bytes.Clone(sound)
	info := streamIn(mustOpen(t, sound), fastLink, infoStream)
	copy(info[len(info)-4:], "MINI")
	for want, data := range map[message.Key][]byte{
		message.PDBFastLink: fastLink, message.PDBPortable: []byte(portableMagic + "\x01\x00"), message.PDBTooOld: []byte(oldMagic), message.SymbolFileTruncated: sound[:5000],
	} {
		if _, err := open(data); err == nil || message.Of(err).Key != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestSourceIndexingKeepsTheID(t *testing.T) {
	data := build(t, "x86_64")
	before := mustOpen(t, data)
	streamIn(before, data, infoStream)[8] += 2
	if after := mustOpen(t, data); after.ID() != before.ID() || !strings.HasSuffix(after.ID().Debug, "1") {
		t.Errorf("got %v, want %v", after.ID(), before.ID())
	}
}

func TestAStrippedFileGivesPublicNames(t *testing.T) {
	data := build(t, "i686")
	modules := streamIn(mustOpen(t, data), data, dbiStream)[dbiHeaderSize:]
	copy(modules[34:], "\xff\xff"+strings.Repeat("\x00", 12)) // the first has no stream, as after /PDBSTRIPPED
	f := mustOpen(t, data)
	result := f.Lines(f, f.Layout()).Lookup([]uint64{0x1004})[0]
	if f.Contents() != crash.HasNames || len(result.Locations) != 1 || result.Locations[0].Function != "tide::sample(struct tide::Gauge const *, int)" || result.Doubt.Key != message.PDBNearestPublic {
		t.Errorf("got %s and %+v", f.Contents(), result)
	}
}

type stack []byte

func (s stack) ReadAt(p []byte, address uint64) (int, error) {
	return bytes.NewReader(s).ReadAt(p, int64(address))
}

func step(f *file, address uint64) (object.Caller, error) {
	memory := make(stack, 256)
	for at := 0; at < len(memory); at += 4 {
		binary.LittleEndian.PutUint32(memory[at:], uint32(0x5000+at))
	}
	callee := &object.Callee{Address: address, Exact: true, Registers: arch.Registers{Arch: arch.X86}, Memory: memory}
	callee.Registers.Set(arch.X86.Roles().SP, 64)
	return f.Step(callee)
}

func TestFrameDataFollowsAPrologue(t *testing.T) {
	f := mustOpen(t, build(t, "i686"))
	if caller, err := step(f, 0x1000); err != nil || caller.Registers.PC() != 0x5000+64 || caller.Parameters != 8 {
		t.Errorf("at the entry: %+v, %v", caller, err)
	}
	// By then there is room for five ints.
	if caller, err := step(f, 0x1010); err != nil || caller.Registers.PC() < 0x5000+64+20 || caller.Registers.SP() != caller.Registers.PC()-0x5000+4 {
		t.Errorf("in the body: %+v, %v", caller, err)
	}
}

func FuzzFile(f *testing.F) {
	sound := build(f, "i686")
	// A PDB is mostly padding, so the input is written over the bytes that are in use.
	var used []int
	for i := 1; i < len(sound); i++ {
		if sound[i] != 0 && sound[i] != 0xff || sound[i-1] != 0 && sound[i-1] != 0xff {
			used = append(used, i)
		}
	}
	for seed := range 300 {
		f.Add(uint32(seed*7919), []byte{byte(seed * 37), 0xff, byte(seed), 0x7f}[:1+seed%4])
	}
	f.Fuzz(func(t *testing.T, at uint32, change []byte) {
		data := bytes.Clone(sound)
		copy(data[used[int(at)%len(used)]:], change)
		file, err := open(data)
		if err != nil {
			return
		}
		var addresses []uint64
		for address := uint64(0x1000); address < 0x1060; address += 3 {
			addresses = append(addresses, address)
			_, _ = step(file, address)
		}
		lines := file.Lines(file, file.Layout())
		if len(lines.Lookup(addresses)) != len(addresses) {
			t.Error("an address has no result")
		}
		lines.Functions()
		lines.Boundaries(func(_, _ uint64) bool { return true })
	})
}
