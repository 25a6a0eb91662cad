package library

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/dwarf"
	"epitaph/internal/message"
	"epitaph/internal/object"
)

// Library is one build of one module: code bytes from one file, and names and lines
// perhaps from others. Addresses are the file's own. It is safe for concurrent use.
type Library struct {
	shelf     *Shelf
	sameBuild []*File
	// usesCompanions is set once an answer may depend on which companions are on the shelf.
	usesCompanions atomic.Bool

	main   *File // gives lines, or the most names
	named  *File // has a full symbol table; may be nil
	binary *File // has the code; may be nil
	loaded *File // gives the layout
	// second answers from the binary's own DWARF where its PDB has nothing; may be nil.
	second *Library

	layout    func() object.Layout
	symbols   func() object.Symbols
	functions func() []object.Symbol
	byName    func() *nameIndex

	mu         sync.Mutex // guards the rest
	dwarf      *dwarf.Data
	supplement *File
	wanted     string // the recorded name of the supplement
	answers    map[uint64]Answer
	aliases    map[*object.Cover]*aliasSet

	// Inspected is for package variables, which keeps here what it has read, so that a later log reuses it.
	Inspected any
}

// byPromise puts first the file that is likeliest to have everything, so that the others need not be read.
func byPromise(a, b *File) int {
	return cmp.Or(cmp.Compare(b.size, a.size), strings.Compare(a.Name, b.Name))
}

// merit ranks the files of a build. Of two with the same contents a sound one wins, then one with DWARF, which has columns.
// A PDB comes before the DWARF of its own image, which is that of the C runtime where MinGW built it.
func merit(f *File) int {
	merit := 4 * f.Contents().Rank()
	if !f.isDamaged() {
		merit += 2
	}
	if is[object.DWARFSource](f) != f.namesPDB() {
		merit++
	}
	return merit
}

const fullMerit = 11

// namesPDB reports whether the file is a PDB, was made from one, or was linked with one.
func (f *File) namesPDB() bool { return f.ID().DebugFile != "" }

func newLibrary(shelf *Shelf, sameBuild []*File) *Library {
	l := &Library{shelf: shelf, sameBuild: sameBuild, answers: map[uint64]Answer{}, aliases: map[*object.Cover]*aliasSet{}}
	l.chooseFiles()
	if l.binary != nil && l.binary != l.main && l.binary.namesPDB() && l.binary.Contents() == crash.HasLines {
		l.second = newLibrary(shelf, []*File{l.binary})
	}
	l.layout, l.symbols = sync.OnceValue(l.readLayout), sync.OnceValue(l.readSymbols)
	l.functions = sync.OnceValue(func() []object.Symbol { return sortSymbols(l.symbols().Functions()) })
	l.byName = sync.OnceValue(func() *nameIndex { return newNameIndex(l.functions()) })
	return l
}

func (l *Library) chooseFiles() {
	for _, f := range l.sameBuild {
		if l.main == nil || merit(f) > merit(l.main) {
			l.main = f
		}
		if f.HasCode() && (l.binary == nil || l.binary.isDamaged() && !f.isDamaged()) {
			l.binary = f
		}
		if f.hasAllSymbols() && (l.named == nil || f == l.main && !f.isDamaged() || l.named.isDamaged() && !f.isDamaged()) {
			l.named = f
		}
		if merit(l.main) == fullMerit && l.named != nil && l.binary != nil && !l.binary.isDamaged() {
			break
		}
	}
	l.loaded = cmp.Or(l.binary, l.main)
	for _, f := range l.sameBuild {
		if l.binary == nil && len(l.loaded.Layout().Segments) == 0 && len(f.Layout().Segments) > 0 {
			l.loaded = f
		}
	}
}

func (l *Library) readLayout() object.Layout {
	layout := l.loaded.Layout()
	if !layout.Text.Valid { // the binary has lost its section table, and the debug file has not
		if main := l.main.Layout(); main.Text.Valid {
			layout.Text, layout.Code = main.Text, main.Code
		}
	}
	return layout
}

// readSymbols relies on each format being one of the two.
func (l *Library) readSymbols() object.Symbols {
	if symbolizer, ok := As[object.Symbolizer](l.main); ok {
		return symbolizer.Lines(l.loaded.Object, l.layout())
	}
	table, _ := As[object.SymbolTable](cmp.Or(l.named, l.main))
	return table.Symbols(l.loaded.Object, l.layout())
}

// Files returns the files in use, the one that gives names first. A dwz file is
// among them after the first Lookup.
func (l *Library) Files() (files []*File) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, f := range []*File{l.main, l.named, l.binary, l.supplement} {
		if f != nil && !slices.Contains(files, f) {
			files = append(files, f)
		}
	}
	return files
}

// Arch returns the library's instruction set.
func (l *Library) Arch() arch.Arch { return l.main.Arch() }

// BuildID returns the build id in lowercase hex, or "".
func (l *Library) BuildID() string {
	for _, f := range l.sameBuild {
		if f.ID().Build != "" {
			return f.ID().Build
		}
	}
	return ""
}

// Contents says how much the library can tell.
func (l *Library) Contents() crash.Contents { return l.main.Contents() }

// HasCode reports whether one of the files holds the instructions.
func (l *Library) HasCode() bool { return l.binary != nil }

// Layout says where the module's parts lie.
func (l *Library) Layout() object.Layout { return l.layout() }

// InCode reports whether instructions lie at the address.
func (l *Library) InCode(address uint64) bool {
	_, ok := l.layout().Code.At(address)
	return ok
}

// Code returns up to n bytes from the address on, or nil where no file has them.
func (l *Library) Code(address uint64, n int) []byte {
	if code, ok := As[object.CodeReader](l.binary); ok && n > 0 {
		return code.Code(address, n)
	}
	return nil
}

// StubTarget reports whether a stub for a call to another module is at the address, and the symbol that it leads to, if that is known.
func (l *Library) StubTarget(address uint64) (name string, isStub bool) {
	if stubs, ok := As[object.StubReader](l.loaded); ok {
		return stubs.StubTarget(address)
	}
	return "", false
}

// IsThumb reports whether the function at the address is Thumb code. It is known only where a symbol covers it.
func (l *Library) IsThumb(address uint64) (thumb, known bool) {
	if l.Arch() != arch.ARM {
		return false, true
	}
	c := l.symbols().At([]uint64{address})[0]
	return c != nil && c.Thumb, c != nil && c.ModeKnown
}

// SymbolsAt returns the symbol that covers each address, or a zero one.
func (l *Library) SymbolsAt(addresses []uint64) []object.Symbol {
	symbols := make([]object.Symbol, len(addresses))
	for i, c := range l.symbols().At(addresses) {
		if c != nil {
			symbols[i] = c.Symbol
		}
	}
	return symbols
}

// SymbolsNamed returns the symbols with that linkage name or, if there is none, all the
// overloads, clones and cold parts that a demangled name may mean. Its first call reads every name.
func (l *Library) SymbolsNamed(name string) []object.Symbol {
	return slices.Clone(l.byName().find(name))
}

// Functions returns every function symbol once, in order of address. Do not change the result.
func (l *Library) Functions() []object.Symbol { return l.functions() }

// WhyNoFunctions says what was left out of a library that has no Functions, where its format can tell.
func (l *Library) WhyNoFunctions() message.Message {
	if selective, ok := l.symbols().(object.Selective); ok {
		return selective.WhyEmpty()
	}
	return message.KernelNoSymbols.Counting(0)
}
