// Package dwarf turns addresses into functions, lines and inline chains, reading
// only what those addresses need. It reads DWARF 2 to 5, split units and
// supplementary files, and knows nothing of ELF.
//
// A batch takes three steps: find the units that cover its addresses (cover.go),
// visit each of them once (visit.go), and read the strings (text.go). Ranges are
// never sorted or searched. The batch is, and each range looks up its addresses.
package dwarf

import (
	"encoding/binary"
	"io"
	"slices"
	"sync"
)

// Object is the debug sections of one file.
type Object struct {
	Order binary.ByteOrder
	// Section returns a section such as ".debug_info" or ".debug_info.dwo",
	// inflated and relocated, or nil. It is called from several goroutines.
	Section func(name string) *io.SectionReader
}

// A Prefetcher is the reader under a section that is slow to get to an offset, as a compressed one is.
type Prefetcher interface {
	// Prefetch starts on the way there, and returns at once.
	Prefetch(offset int64)
}

// Config is a file with its companions.
type Config struct {
	Object
	// Supplement is the dwz or .debug_sup file, or nil.
	Supplement *Object
	// Splits returns every .dwo and .dwp file on offer. It is called at most
	// once, when a skeleton unit is hit.
	Splits func() []*Object
	// InCode reports whether real code lies at an address. It tells discarded
	// code at 0 from a kernel that starts at 0, and is called from several
	// goroutines. If it is nil, code lies everywhere but at 0 and 1.
	InCode func(address uint64) bool
}

// Result is the answer for one address.
type Result struct {
	// Frames is the inline chain, innermost first. It is empty if no unit covers
	// the address. A line with no function gives one nameless frame.
	Frames []Frame
	// Start is the start of the outermost function's range that holds the address.
	Start uint64
	// Discriminator tells apart the blocks of the innermost line.
	Discriminator int
	// Folded names the other functions at this address.
	Folded []Frame
	// Wanted is the recorded name of a .dwo file that is missing.
	Wanted string
	// NeedsSupplement says that a name or path is in a supplement that is missing.
	NeedsSupplement bool
	// Err says how the address's unit is damaged. There are no Frames then.
	Err error
}

// Frame is a function and a place in it. Line 0 means that the compiler gave none.
type Frame struct {
	Linkage, Name string
	// Qualified is Name with its enclosing scopes. It is set only where there is no Linkage.
	Qualified    string
	File         string
	Line, Column int
}

// Data answers for one file. It is safe for concurrent use.
type Data struct {
	mu     sync.Mutex // held for a whole batch
	inCode func(address uint64) bool
	pages  *pageCache
	main   *file
	splits *splits
	cover  coverage
}

// New reads nothing.
func New(config Config) *Data {
	d := &Data{inCode: config.InCode, pages: &pageCache{}}
	if d.inCode == nil {
		d.inCode = func(address uint64) bool { return address > 1 }
	}
	d.main = newFile(config.Object, "", d.pages)
	if config.Supplement != nil {
		d.main.supplement = newFile(*config.Supplement, "", d.pages)
	}
	d.splits = &splits{own: config.Object, offer: config.Splits, pages: d.pages}
	return d
}

// Lookup answers for a batch of addresses, in the order asked. One large batch
// is much cheaper than many small ones. Indexes are kept for the next batch,
// and the file's bytes are not.
func (d *Data) Lookup(addresses []uint64) []Result {
	d.mu.Lock()
	defer d.mu.Unlock()
	defer d.pages.clear()

	sorted := slices.Compact(slices.Sorted(slices.Values(addresses)))
	answers := d.answer(sorted)
	results := make([]Result, len(addresses))
	for i, address := range addresses {
		at, _ := slices.BinarySearch(sorted, address)
		results[i] = answers[at].result()
	}
	return results
}
