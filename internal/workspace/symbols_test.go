package workspace_test

import (
	"bytes"
	"debug/elf"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"epitaph/internal/crash"
	"epitaph/internal/fixture"
	"epitaph/internal/inflate"
	"epitaph/internal/workspace"
)

// everyAddress returns a log with a frame at each instruction of a library for arm64.
func everyAddress(t *testing.T, path, id string) string {
	t.Helper()
	file, err := elf.NewFile(bytes.NewReader(fixture.Read(t, path)))
	if err != nil {
		t.Fatal(err)
	}
	var log strings.Builder
	for text, i := file.Section(".text"), uint64(0); 4*i < text.Size; i++ {
		fmt.Fprintf(&log, "#%02d pc %016x /data/app/libatlas.so (BuildId: %s)\n", i, text.Addr+4*i, id)
	}
	return log.String()
}

func chainsFrom(log string, library []byte) (chains []string) {
	w := workspace.New(inflate.Native, nil)
	w.Add(dropOf("log", []byte(log)), dropOf("renamed", library))
	for f := range w.Report(crash.Choices{}).Crashes[0].Frames {
		chain := ""
		for _, l := range f.Locations {
			if f.Status == crash.Resolved {
				chain += fmt.Sprintln(l.Function, l.File, l.Line)
			}
		}
		chains = append(chains, chain)
	}
	return chains
}

func TestAFlippedBitGivesNoWrongLine(t *testing.T) {
	path := filepath.Join(t.TempDir(), "libatlas.so")
	fixture.Run(t, "", "llvm-objcopy-19", "--compress-debug-sections=zlib", exampleLibrary, path)
	log, sound := everyAddress(t, path, fixture.BuildID(t, path)), fixture.Read(t, path)
	want := chainsFrom(log, sound)
	file, err := elf.NewFile(bytes.NewReader(sound))
	if err != nil || want[0] == "" {
		t.Fatal(err, want)
	}
	for _, name := range []string{".debug_line", ".debug_str"} {
		const headerSize = 24
		for s, at := file.Section(name), uint64(headerSize); at < s.FileSize; at++ {
			flipped := slices.Clone(sound)
			flipped[s.Offset+at] ^= 1 << (at % 8)
			for i, got := range chainsFrom(log, flipped) {
				if got != "" && got != want[i] {
					t.Fatalf("with a bit of byte %d of %s flipped, frame %d is %q and not %q", at, name, i, got, want[i])
				}
			}
		}
	}
}

const inlinedSource = `volatile int sink;
static inline void store(int* p) { sink = 1;
  *p = 7; }
void poke(int* p) { sink = 0;
  store(p);
  sink = 2; }
void trim(int* p) { sink = 3;
  store(p + 1); }
`

func TestOddButSoundFiles(t *testing.T) {
	plain := fixture.AndroidLibrary(t, "libatlas.so", inlinedSource, "-gdwarf-5", "-fdebug-compilation-dir=/src", "-Wl,--build-id=0x0123456789abcdef")
	log := everyAddress(t, plain, "0123456789abcdef")
	want := chainsFrom(log, fixture.Read(t, plain))
	if slices.Contains(want, "") {
		t.Fatalf("the plain build gives %q", want)
	}
	minimized := fixture.AndroidLibrary(t, "libatlas.so", inlinedSource, "-gdwarf-5", "-fdebug-compilation-dir=/src", "-Wl,--build-id=0x0123456789abcdef", "-mllvm", "-minimize-addr-in-v5=Expressions")
	if got := chainsFrom(log, fixture.Read(t, minimized)); !slices.Equal(got, want) {
		t.Errorf("with addresses as expressions, got %q, want %q", got, want)
	}

	// The note of branch protection is in a segment, and the id that is added later in none.
	late := fixture.AndroidLibrary(t, "libatlas.so", inlinedSource, "-mbranch-protection=bti", "-Wl,--build-id=none")
	note := fixture.Write(t, t.TempDir(), "note", "\x04\x00\x00\x00\x08\x00\x00\x00\x03\x00\x00\x00GNU\x00\x01\x23\x45\x67\x89\xab\xcd\xef")
	fixture.Run(t, "", "llvm-objcopy-19", "--add-section", ".note.gnu.build-id="+note, late)
	if match := explainLog(t, everyAddress(t, late, fixture.BuildID(t, late)), late).Libraries[0].Match; match != crash.ByBuildID {
		t.Errorf("a file whose id was added by objcopy is matched by %q", match)
	}
}
