package files

import (
	"io"
	"math"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"epitaph/internal/blockcache"
	"epitaph/internal/inflate"
	"epitaph/internal/message"
)

// concurrentReads hides the latency of reads in the browser, where each blocks only its goroutine.
const concurrentReads = 32

// Expand returns each source and, at any depth, what is inside it: sources in
// the order given, and each archive just before its entries. Clutter such as
// __MACOSX is left out. progress may be nil; it is told how many sources are done.
func Expand(sources []Source, inflater inflate.Inflater, progress func(done int)) []*File {
	expanded := make([][]*File, len(sources))
	var mu sync.Mutex
	done := 0
	concurrently(len(sources), func(i int) {
		if sources[i].named || !IsClutter(sources[i].Name) {
			expanded[i] = expandSource(sources[i], inflater)
		}
		if progress != nil {
			mu.Lock()
			defer mu.Unlock()
			done++
			progress(done)
		}
	})
	return slices.Concat(expanded...)
}

// concurrently calls do for each index below n, starting them in order.
func concurrently(n int, do func(i int)) {
	var readers errgroup.Group
	readers.SetLimit(concurrentReads)
	for i := range n {
		readers.Go(func() error { do(i); return nil })
	}
	_ = readers.Wait() // each file keeps its own error
}

// expansion unpacks one source. Only sniffing is concurrent, so the budget is spent in a fixed order.
type expansion struct {
	inflater inflate.Inflater
	budget   *budget
	files    []*File
}

func expandSource(source Source, inflater inflate.Inflater) []*File {
	file := &File{Name: source.Name, Size: source.Size, content: &stored{}}
	if source.Err != nil {
		file.fail(unreadable(source.Name, source.Err))
		return []*File{file}
	}
	file.content = &stored{from: sourceReader{source}, length: source.Size}
	e := expansion{inflater: inflater, budget: newBudget()}
	e.add(file, file.sniff(), 0)
	return e.files
}

// add lists a sniffed file, and what is inside it.
func (e *expansion) add(file *File, found format, depth int) {
	for ; found.compression != "" && depth < maxDepth; depth++ {
		found = e.unwrap(file, found.compression)
	}
	e.files = append(e.files, file)
	switch {
	case file.Kind != Archive:
	case depth == maxDepth:
		file.fail(file.say(message.LimitDepth, message.Args{message.Count: maxDepth}))
	default:
		e.addEntries(file, found, depth+1)
	}
}

// entry is a file of an archive.
type entry struct {
	*File
	locate func() error // finds its content, where listing did not
	found  format
}

func (e *expansion) addEntries(archive *File, found format, depth int) {
	list, size := e.listTar, int64(math.MaxInt64) // a compressed tar's size would cost a pass of its own
	archive.isPackage = found.isPackage
	if found.isPackage {
		list, size = e.listDeb, archive.content.size()
	} else if !found.isTar {
		list, size = e.listZip, archive.content.size()
	}
	blocks := blockcache.New(io.NewSectionReader(archive.content, 0, size), 2*concurrentReads)
	defer blocks.Release()
	entries, err := list(archive, blocks)
	switch {
	case err != nil && len(entries) == 0:
		archive.fail(err)
	case err != nil:
		archive.Problem = archive.explain(err)
	case len(entries) == 0:
		archive.Kind, archive.Problem = Other, archive.say(message.ArchiveEmpty, nil)
	}
	concurrently(len(entries), func(i int) { entries[i].sniff() })
	for _, entry := range entries {
		e.add(entry.File, entry.found, depth)
	}
}

// sniff does nothing for an entry that has a kind already.
func (e *entry) sniff() {
	if e.Kind == "" && e.locate != nil {
		if err := e.locate(); err != nil {
			e.fail(err)
		}
	}
	if e.Kind == "" {
		e.found = e.File.sniff()
	}
}

// entryName is an entry's path as it is shown. Some Windows tools write backslashes.
func entryName(recorded string) string {
	name := strings.ToValidUTF8(strings.ReplaceAll(recorded, `\`, "/"), "\uFFFD")
	return strings.TrimLeft(strings.TrimPrefix(name, "./"), "/")
}

func newEntry(archive *File, name string, size int64) *File {
	return &File{Name: archive.Name + "!" + name, Size: size, Parent: archive, content: &stored{}}
}

func tooManyEntries(archive *File) error {
	return archive.say(message.LimitEntries, message.Args{message.Count: maxEntries})
}
