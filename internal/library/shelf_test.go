package library

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"epitaph/internal/crash"
	"epitaph/internal/fixture"
	"epitaph/internal/message"
)

func fileNames(files []*File) (names []string) {
	for _, f := range files {
		names = append(names, f.Name)
	}
	return names
}

func TestDebugFileJoinsItsLibrary(t *testing.T) {
	for _, id := range []string{"sha1", "none"} {
		t.Run("build id "+id, func(t *testing.T) {
			path := atlas(t, "-Wl,--build-id="+id)
			debugPath := objcopy(t, path, "libatlas.debug", "--only-keep-debug")
			stripped := open(t, objcopy(t, path, "stripped.so", "--strip-all", "--add-gnu-debuglink=libatlas.debug"))
			debug := openBytes(t, "renamed", fixture.Read(t, debugPath))
			// Another build with the same layout, under the name that the link records.
			edited := fixture.AndroidLibrary(t, "libatlas.so", "\n"+atlasSource, "-Wl,--build-id="+id)
			other := open(t, objcopy(t, edited, "libatlas.debug", "--only-keep-debug"))

			for _, first := range []*File{stripped, debug} {
				var shelf Shelf
				shelf.Set([]*File{other, stripped, debug})
				l := shelf.Library(first)
				if shelf.Library(stripped) != l || shelf.Library(debug) != l || shelf.Library(other) == l {
					t.Errorf("sameBuild of %s: %q", first.Name, fileNames(l.sameBuild))
				}
				equal(t, "files", fileNames(l.Files()), []string{"renamed", "stripped.so"})
				equal(t, "code", []bool{l.HasCode(), l.Layout().OffsetsKnown}, []bool{true, true})
				agreeWithLLVM(t, l, path)
			}
		})
	}
}

func TestRichestTwinIsUsed(t *testing.T) {
	path := atlas(t)
	padded := func(path string) *File {
		return openBytes(t, filepath.Base(path), append(fixture.Read(t, path), make([]byte, 1<<16)...))
	}
	exports, named := padded(objcopy(t, path, "exports", "--strip-all")), open(t, objcopy(t, path, "names", "--strip-debug"))
	equal(t, "of two", shelve(exports, named).Files()[0].Name, "names")
	equal(t, "of three", shelve(exports, named, open(t, path)).Files()[0].Name, "libatlas.so")

	// DWARF from one file, and the symbol table from another.
	agreeWithLLVM(t, shelve(open(t, objcopy(t, path, "lines", "--strip-all", "--keep-section=.debug_*", "--wildcard")), named), path)
}

func TestShelfKeepsWhatIsUnchanged(t *testing.T) {
	path := atlas(t)
	full, stripped, other := open(t, path), open(t, objcopy(t, path, "stripped", "--strip-all")), open(t, atlas(t, "-O0"))
	var shelf Shelf
	shelf.Set([]*File{stripped})
	alone := shelf.Library(stripped)
	shelf.Set([]*File{other, stripped})
	shelf.Set([]*File{stripped, other})
	if shelf.Library(stripped) != alone {
		t.Error("an unrelated file made the library anew")
	}
	shelf.Set([]*File{stripped, other, full})
	equal(t, "with a twin", shelf.Library(stripped).Contents(), crash.HasLines)
	shelf.Set([]*File{stripped})
	equal(t, "with the other removed", shelf.Library(stripped).Contents(), crash.HasExports)
}

func TestShelfReadsNothingOfOtherFiles(t *testing.T) {
	var files []*File
	var meters []*meter
	for i := range 2000 {
		f, m := openMetered(t, fmt.Appendf(nil, "MODULE Linux arm64 %032X0 lib%d.so\n", i+1, i))
		files, meters = append(files, f), append(meters, m)
	}
	equal(t, "sameBuild", len(shelve(files...).sameBuild), 1)
	for _, m := range meters[1:] {
		if m.reads.Load() != 1 {
			t.Fatalf("another file was read %d times", m.reads.Load())
		}
	}
}

// withCompanion checks the answers before and after a companion is put on the shelf.
func withCompanion(t *testing.T, path, companionPath, plain string, reason message.Key, wanted string) {
	t.Helper()
	f, companion := open(t, path), openBytes(t, "renamed", fixture.Read(t, companionPath))
	equal(t, "companions", []bool{f.IsCompanion(), companion.IsCompanion()}, []bool{false, true})
	var shelf Shelf
	shelf.Set([]*File{f})
	a := lookup(shelf.Library(f), functionsOf(t, plain)[scaleSymbol].Address)
	expect(t, a, crash.Resolved, scaleSymbol+"+0x0", reason)
	if !strings.Contains(a.Reason.Error(), wanted) {
		t.Errorf("%q does not name %s", a.Reason.Error(), wanted)
	}
	shelf.Set([]*File{f, companion})
	expect(t, lookup(shelf.Library(f), functionsOf(t, plain)[scaleSymbol].Address), crash.Resolved, scaleSymbol+"+0x0", "")
	agreeWithLLVM(t, shelf.Library(f), plain)
}

func TestSplitDWARF(t *testing.T) {
	for _, flags := range []string{"clang-19 -gdwarf-4", "clang-19 -gdwarf-5", "g++ -gdwarf-5 -fdebug-types-section"} {
		t.Run(flags, func(t *testing.T) {
			dir, words := t.TempDir(), strings.Fields(flags)
			in := func(name string) string { return filepath.Join(dir, name) }
			fixture.Write(t, dir, "atlas.cc", atlasSource)
			for name, form := range map[string]string{"plain": "-g", "split": "-gsplit-dwarf"} {
				fixture.Run(t, dir, words[0], append(words[1:], form, "-O2", "-fPIC", "-c", "atlas.cc", "-o", name+".o")...)
				fixture.Run(t, dir, "ld.lld-19", "-shared", name+".o", "-o", name+".so")
			}
			withCompanion(t, in("split.so"), in("split.dwo"), in("plain.so"), message.NeedsSplitDWARF, "split.dwo")
			if words[0] == "clang-19" {
				fixture.Run(t, dir, "llvm-dwp-19", "split.dwo", "-o", "split.dwp")
				withCompanion(t, in("split.so"), in("split.dwp"), in("plain.so"), message.NeedsSplitDWARF, ".dwp")
			}
		})
	}
}

func TestDwzSupplement(t *testing.T) {
	dir := t.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	fixture.Write(t, dir, "atlas.cc", atlasSource)
	fixture.Run(t, dir, "g++", "-g", "-O2", "-shared", "-fPIC", "-nostdlib", "atlas.cc", "-o", "plain.so")
	for _, flags := range [][]string{nil, {"--dwarf-5"}} {
		for _, name := range []string{"a.so", "b.so"} {
			fixture.Write(t, dir, name, fixture.Read(t, in("plain.so")))
		}
		fixture.Run(t, dir, "dwz", append(flags, "-m", "common.debug", "a.so", "b.so")...)
		withCompanion(t, in("a.so"), in("common.debug"), in("plain.so"), message.NeedsSupplement, "common.debug")
		l := load(t, in("a.so"), in("common.debug"))
		lookup(l, 0)
		equal(t, "files", fileNames(l.Files()), []string{"a.so", "common.debug"})
	}
}
