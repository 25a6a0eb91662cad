package main

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// folder keeps the inputs, about 6 GB, from one run to the next.
const folder = ".cache/bench"

// A library is the largest debug file of a Debian package.
type library struct {
	name                      string
	shipped, plain, noAranges string // its paths, in three shapes
	buildID                   []byte
	functions                 []elf.Symbol
}

func prepareLibraries() (libraries []*library, err error) {
	for _, source := range [][2]string{{"libjvm", "openjdk-17-dbg"}, {"ceph-osd", "ceph-osd-dbg"}} {
		base := filepath.Join(folder, source[0])
		l := &library{name: source[0], shipped: base + ".zlib", plain: base + ".plain", noAranges: base + ".no-aranges"}
		if err := l.prepare(source[1]); err != nil {
			return nil, err
		}
		libraries = append(libraries, l)
	}
	return libraries, nil
}

func (l *library) prepare(debianPackage string) error {
	if err := makeOnce(l.shipped, func(path string) error { return extractLargest(debianPackage, path) }); err != nil {
		return err
	}
	if err := objcopy(l.shipped, l.plain, "--decompress-debug-sections"); err != nil {
		return err
	}
	if err := objcopy(l.plain, l.noAranges, "--remove-section=.debug_aranges"); err != nil {
		return err
	}
	symbols, err := readELF(l.plain, (*elf.File).Symbols)
	if err != nil {
		return err
	}
	l.functions = slices.DeleteFunc(symbols, func(s elf.Symbol) bool { return elf.ST_TYPE(s.Info) != elf.STT_FUNC || s.Size == 0 })
	note, err := sectionOf(l.plain, ".note.gnu.build-id")
	l.buildID = note[min(16, len(note)):] // after three words and "GNU"
	return err
}

// makeOnce makes a file unless it is there. An interrupted run leaves none.
func makeOnce(path string, write func(path string) error) error {
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	progress("making %s", path)
	if err := write(path + ".part"); err != nil {
		return err
	}
	return os.Rename(path+".part", path)
}

func objcopy(from, to, option string) error {
	return makeOnce(to, func(path string) error { return runTool("", "llvm-objcopy-19", option, from, path) })
}

func runTool(dir, tool string, args ...string) error {
	cmd := exec.Command(tool, args...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s %q: %w\n%s", tool, args, err, out)
	}
	return nil
}

func extractLargest(debianPackage, path string) error {
	pattern := filepath.Join(folder, debianPackage+"_*.deb")
	debs, _ := filepath.Glob(pattern)
	if debs == nil {
		if err := runTool(folder, "apt-get", "download", debianPackage); err != nil {
			return err
		}
		if debs, _ = filepath.Glob(pattern); debs == nil {
			return fmt.Errorf("apt-get left no %s", pattern)
		}
	}
	unpacked := filepath.Join(folder, "unpacked")
	defer os.RemoveAll(unpacked)
	if err := runTool("", "dpkg-deb", "-x", debs[0], unpacked); err != nil {
		return err
	}
	files, _ := filepath.Glob(filepath.Join(unpacked, "usr/lib/debug/.build-id/*/*.debug"))
	var largest string
	var size int64
	for _, file := range files {
		if info, err := os.Stat(file); err == nil && info.Size() > size {
			largest, size = file, info.Size()
		}
	}
	return os.Rename(largest, path)
}

func readELF[T any](path string, read func(*elf.File) (T, error)) (result T, err error) {
	f, err := elf.Open(path)
	if err != nil {
		return result, err
	}
	defer f.Close()
	return read(f)
}

func sectionOf(path, name string) ([]byte, error) {
	return readELF(path, func(f *elf.File) ([]byte, error) {
		if s := f.Section(name); s != nil {
			return s.Data()
		}
		return nil, fmt.Errorf("%s has no %s", path, name)
	})
}

// huge returns the library with its units six times over: 2.5 GB for ceph-osd,
// with its lines and strings past 2 GiB. The answers stay the same.
func (l *library) huge() (string, error) {
	path := filepath.Join(folder, l.name+".huge")
	return path, makeOnce(path, func(path string) error {
		info, err := sectionOf(l.noAranges, ".debug_info")
		if err != nil {
			return err
		}
		repeated := filepath.Join(folder, "repeated")
		defer os.Remove(repeated)
		return errors.Join(os.WriteFile(repeated, bytes.Repeat(info, 6), 0o644),
			runTool("", "llvm-objcopy-19", "--update-section=.debug_info="+repeated, l.noAranges, path))
	})
}

const framesPerCrash = 32

// addresses returns places in random functions, the same each time.
func (l *library) addresses(crashes int) []uint64 {
	random := rand.New(rand.NewPCG(1, 1))
	addresses := make([]uint64, crashes*framesPerCrash)
	for i := range addresses {
		function := l.functions[random.IntN(len(l.functions))]
		addresses[i] = function.Value + random.Uint64N(function.Size)
	}
	return addresses
}

// tombstones returns a log with a crash for every 32 addresses.
func (l *library) tombstones(addresses []uint64) (log []byte) {
	for i, address := range addresses {
		if i%framesPerCrash == 0 {
			log = fmt.Appendf(log, "*** *** *** *** *** *** *** *** *** *** *** *** *** *** *** ***\nABI: 'x86_64'\n"+
				"pid: %[1]d, tid: %[1]d, name: bench  >>> bench <<<\n"+
				"signal 11 (SIGSEGV), code 1 (SEGV_MAPERR), fault addr 0x0\n\nbacktrace:\n", 1000+i)
		}
		log = l.appendFrame(log, i%framesPerCrash, address)
	}
	return log
}

func (l *library) appendFrame(log []byte, number int, address uint64) []byte {
	return fmt.Appendf(log, "      #%02d pc %016x  /data/app/%s.so (BuildId: %x)\n", number, address, l.name, l.buildID)
}

// write puts a log or a list in the folder, and returns its path.
func write(name string, content []byte) (string, error) {
	path := filepath.Join(folder, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	return path, os.WriteFile(path, content, 0o644)
}
