package main

import (
	_ "embed"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"

	"epitaph/internal/fixture"
)

// A specimen is a sound file of one format, with the files that make the command use it.
type specimen struct {
	format, file string
	with         string // paths, with spaces between
	want         string // a place or a name in its source, which the report must have
	// module is the one that a symbol file may be forced on. Damage to its id would otherwise have it refused unread.
	module string
}

const (
	atlasLine = "ring.h:11"
	berthLine = "berth.c:11"
	callLine  = "tiles.cc:30"
	atlasName = "draw_frame"
)

// symbolSpecimens hold no crash, so the crash must be shown whatever becomes of them.
var symbolSpecimens = []specimen{
	{"ELF, DWARF 5", "libatlas.so", "tombstone.txt", atlasLine, "libatlas.so"},
	{"ELF, DWARF 2", "dwarf2/libatlas.so", "tombstone.txt", atlasLine, "libatlas.so"},
	{"ELF, DWARF 4 with type units", "dwarf4/libatlas.so", "tombstone.txt", atlasLine, "libatlas.so"},
	{"ELF, 64-bit DWARF", "dwarf64/libatlas.so", "tombstone.txt", atlasLine, "libatlas.so"},
	{"ELF, zlib sections", "zlib/libatlas.so", "tombstone.txt", atlasLine, "libatlas.so"},
	{"ELF, zstd sections", "zstd/libatlas.so", "tombstone.txt", atlasLine, "libatlas.so"},
	{"ELF, debug file", "only-keep-debug/libatlas.so", "tombstone.txt", atlasLine, "libatlas.so"},
	{"ELF, names only", "strip-debug/libatlas.so", "tombstone.txt", atlasName, "libatlas.so"},
	{"ELF, no sections", "strip-sections/libatlas.so", "tombstone.txt only-keep-debug/libatlas.so", atlasLine, ""},
	{"ELF, MiniDebugInfo", "mini/libatlas.so", "tombstone.txt", atlasName, "libatlas.so"},
	{"ELF of GCC, for a core", "libberth.so", "x86_64.core harbour", berthLine, "libberth.so"},
	{"ELF of arm32, for a core", "atlas-arm", "arm.core", atlasLine, "atlas-arm"},
	{"Kernel module", "berth.ko", "oops.txt", "module.c:2", ""},
	{"Split DWARF, skeleton", "split5/libatlas.so", "tombstone.txt split5/tiles.dwo", callLine, ""},
	{"Split DWARF 4, .dwo", "split4/tiles.dwo", "tombstone.txt split4/libatlas.so", callLine, ""},
	{"Split DWARF 5, .dwo", "split5/tiles.dwo", "tombstone.txt split5/libatlas.so", callLine, ""},
	{"Split DWARF 4, .dwp", "split4/libatlas.so.dwp", "tombstone.txt split4/libatlas.so", callLine, ""},
	{"Split DWARF 5, .dwp", "split5/libatlas.so.dwp", "tombstone.txt split5/libatlas.so", callLine, ""},
	{"dwz supplement", "dwz/common.debug", "x86_64.core harbour dwz/libberth.so", berthLine, ""},
	{"Mach-O", "arm64/Atlas", "Atlas.ips", atlasName, "Atlas"},
	{"Mach-O, universal", "Atlas", "Atlas.ips", atlasName, "Atlas"},
	{"dSYM", "arm64/Atlas.dSYM/Contents/Resources/DWARF/Atlas", "Atlas.ips arm64/Atlas", callLine, "Atlas"},
	{"dSYM, universal", "Atlas.dwarf", "Atlas.ips", callLine, "Atlas"},
	{"PE of x86-64, for a minidump", "win-x86_64/atlas.dll", "windows.dmp win-x86_64/atlas.pdb", callLine, ""},
	{"PE of x86", "win-i686/atlas.dll", "win-i686/log.txt", "MapView_render", "atlas.dll"},
	{"PE of arm64", "win-aarch64/atlas.dll", "win-aarch64/log.txt", "MapView_render", "atlas.dll"},
	{"PE with DWARF", "mingw/atlas.dll", "mingw/log.txt", callLine, "atlas.dll"},
	{"PDB of x86-64", "win-x86_64/atlas.pdb", "windows.dmp win-x86_64/atlas.dll", callLine, "atlas.dll"},
	{"PDB of x86", "win-i686/atlas.pdb", "win-i686/log.txt", callLine, "atlas.dll"},
	{"Breakpad text", "libberth.so.sym", "linux.dmp", berthLine, "libberth.so"},
	{"WebAssembly", "atlas.wasm", "wasm.txt", "web.cc:17", "atlas.wasm"},
	{"ProGuard mapping", "proguard.txt", "java.txt", "Dial.java:45", ""},
	{"R8 mapping", "mapping.txt", "logcat.txt", "Tile.kt:41", ""},
	{"Zip", "symbols.zip", "tombstone.txt", atlasLine, ""},
	{"Zip64", "zip64.zip", "tombstone.txt", atlasLine, ""},
	{"APK", "app.apk", "tombstone.txt", atlasLine, ""},
	{"APK in a zip", "nested.zip", "tombstone.txt", atlasLine, ""},
	{"Tar", "symbols.tar", "tombstone.txt", atlasLine, ""},
	{"Tar, gzip", "symbols.tar.gz", "tombstone.txt", atlasLine, ""},
	{"Tar, xz", "symbols.tar.xz", "tombstone.txt", atlasLine, ""},
	{"Tar, zstd", "symbols.tar.zst", "tombstone.txt", atlasLine, ""},
	{"Tar, lz4", "symbols.tar.lz4", "tombstone.txt", atlasLine, ""},
	{"Debian package", "atlas.deb", "tombstone.txt", atlasLine, ""},
	{"ELF, gzip", "libatlas.so.gz", "tombstone.txt", atlasLine, ""},
	{"Our symbol bundle", "symbol-bundle.html", "tombstone.txt", atlasLine, ""},
}

// crashSpecimens hold the crash. Where none is left in one, an error must name it.
var crashSpecimens = []specimen{
	{"Core of x86-64", "x86_64.core", "harbour libberth.so", berthLine, ""},
	{"Core, zstd", "x86_64.core.zst", "harbour libberth.so", berthLine, ""},
	{"Core of arm64", "aarch64.core", "atlas-aarch64", atlasLine, ""},
	{"Core of arm32", "arm.core", "atlas-arm", atlasLine, ""},
	{"Core of x86", "i386.core", "atlas-i386", callLine, ""},
	{"Minidump of Linux", "linux.dmp", "harbour libberth.so", berthLine, ""},
	{"Minidump of Windows", "windows.dmp", "win-x86_64/atlas.dll win-x86_64/atlas.pdb", callLine, ""},
	{"Tombstone", "tombstone.txt", "libatlas.so", atlasLine, ""},
	{"Tombstone, protobuf", "tombstone.pb", "libatlas.so", atlasLine, ""},
	{"Tombstone, gzip", "tombstone.txt.gz", "libatlas.so", atlasLine, ""},
	{"Tombstone in a zip", "bugreport.zip", "libatlas.so", atlasLine, ""},
	{"Apple's .ips", "Atlas.ips", "arm64/Atlas.dSYM", callLine, ""},
	{"Java trace", "java.txt", "proguard.txt", "Dial.java:45", ""},
	{"Our JSON", "report.json", "", atlasLine, ""},
	{"Our text", "report.txt", "", atlasLine, ""},
	{"Our Markdown", "report.md", "", atlasLine, ""},
	{"Our HTML", "report.html", "", atlasLine, ""},
	{"Our bundle", "bundle.html", "", atlasLine, ""},
}

//go:embed specimens.sh
var specimensScript string

// buildSpecimens makes them all anew, and returns their folder.
func buildSpecimens() (string, error) {
	progress("building a file of each format")
	top, err := os.Getwd()
	dir := filepath.Join(top, folder, "specimens")
	if err := errors.Join(err, os.RemoveAll(dir)); err != nil {
		return "", err
	}
	log, err := os.ReadFile(exampleLog)
	if err != nil {
		return "", err
	}
	for name, content := range map[string][]byte{
		"berth.c": []byte(fixture.CrasherLibrary), "harbour.c": []byte(fixture.CrasherProgram), "tombstone.pb": asProtobuf(string(log)),
	} {
		if _, err := write("specimens/"+name, content); err != nil {
			return "", err
		}
	}
	if err := runTool(dir, "bash", "-euc", specimensScript, "specimens.sh", top); err != nil {
		return "", err
	}
	for _, cpu := range []string{"x86_64", "aarch64", "arm", "i386"} {
		writeCore, program := fixture.EmulatedCore(cpu), "atlas-"+cpu
		if cpu == "x86_64" {
			writeCore, program = fixture.KernelCore, "harbour"
		}
		scratch, err := os.MkdirTemp(dir, "crash")
		if err != nil {
			return "", err
		}
		core, err := writeCore(scratch, filepath.Join(dir, program))
		if err != nil {
			return "", err
		}
		if err := errors.Join(os.Rename(core, filepath.Join(dir, cpu+".core")), os.RemoveAll(scratch)); err != nil {
			return "", err
		}
	}
	return dir, runTool(dir, "zstd", "x86_64.core")
}

// asProtobuf says a tombstone's registers and frames by the field numbers of debuggerd's tombstone.proto.
func asProtobuf(log string) []byte {
	number := func(field protowire.Number, hex string) string {
		value, _ := strconv.ParseUint(hex, 16, 64) // the patterns take only hex digits
		return string(protowire.AppendVarint(protowire.AppendTag(nil, field, protowire.VarintType), value))
	}
	text := func(field protowire.Number, value string) string {
		return string(protowire.AppendString(protowire.AppendTag(nil, field, protowire.BytesType), value))
	}
	thread := number(1, "12fc") + text(2, "render")
	for _, m := range regexp.MustCompile(`  (x\d+|lr|sp|pc) +(\w{16})`).FindAllStringSubmatch(log, -1) {
		thread += text(3, text(1, m[1])+number(2, m[2]))
	}
	for _, m := range regexp.MustCompile(`#\d+ pc (\w+) +(\S+)(?:.*BuildId: (\w+))?`).FindAllStringSubmatch(log, -1) {
		thread += text(4, number(1, m[1])+text(6, m[2])+text(8, m[3]))
	}
	signal := number(1, "b") + text(2, "SIGSEGV") + number(3, "1") + text(4, "SEGV_MAPERR") + number(8, "1") + number(9, "10")
	return []byte(number(1, "1") + text(2, "acme/heron/heron:14/AB1C/1:user/release-keys") + text(4, "2025-05-19 14:22:08.417+0000") +
		number(5, "12d5") + number(6, "12fc") + text(9, "org.fernway.atlas") + text(10, signal) + text(16, number(1, "12fc")+text(2, thread)))
}
