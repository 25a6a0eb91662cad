package workspace

import (
	"errors"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"epitaph/internal/crash"
	"epitaph/internal/export"
	"epitaph/internal/input/files"
	"epitaph/internal/input/logs"
	"epitaph/internal/library"
	"epitaph/internal/match"
	"epitaph/internal/message"
	"epitaph/internal/object/r8"
	"epitaph/internal/pipeline"
)

// concurrentFiles overlaps the browser's slow reads, and uses the terminal's cores.
const concurrentFiles = 16

// input is one file, and what reading it gave.
type input struct {
	file    *files.File
	drop    *Drop
	place   int // among the files of a listed folder
	crashes []*crash.Crash
	builds  map[*crash.Crash]match.Builds // of those that are packed
	symbols []*library.File
	mapping *r8.Mapping
	problem message.Message
	seems   message.Message // what a text with no crash appears to be
	// What an export holds.
	reported []*crash.Crash
	packed   []export.Symbols
	// size is the memory that its crashes take. lacksRoom is set if it has more, or was not read, for the MemoryLimit.
	size      int64
	lacksRoom bool
}

// given reports whether the user named this very file, and not a folder or archive that holds it.
func (in *input) given() bool { return in.file.Name == in.drop.Name }

// list unpacks the drops. A file that is here already, by name, is left out.
func (w *Workspace) list(drops []Drop) []*input {
	owners := map[string]*Drop{}
	for _, in := range w.inputs {
		owners[in.file.Name] = in.drop
	}
	var sources []files.Source
	var inputs []*input
	listed := map[string]bool{}
	for _, drop := range drops {
		w.drops++
		drop.number = w.drops
		if l := newListing(&drop); l != nil {
			w.listings, listed[drop.Name] = append(w.listings, l), true
		}
		for _, source := range drop.Sources {
			if owners[source.Name] == nil {
				owners[source.Name] = &drop
				sources = append(sources, source)
			}
		}
	}
	w.meter.begin(message.ProgressListing.Say(), 0, int64(len(sources)))
	var owner *Drop
	for _, file := range files.Expand(sources, w.inflater, func(int) { w.meter.advance(1) }) {
		if file.Parent == nil { // an archive's entries follow it
			owner = owners[file.Name]
		}
		listed[owner.Name] = true
		inputs = append(inputs, &input{file: file, drop: owner, problem: file.Problem})
	}
	for i, drop := range drops {
		drop.number = w.drops - len(drops) + 1 + i
		repeated := slices.ContainsFunc(drop.Sources, func(s files.Source) bool { return owners[s.Name].Name != drop.Name })
		if !listed[drop.Name] && owners[drop.Name] == nil && !repeated {
			problem := message.InputEmptyFolder.With(message.Args{message.File: drop.Name})
			inputs = append(inputs, &input{file: &files.File{Name: drop.Name, Kind: files.Other}, drop: &drop, problem: problem})
		}
	}
	return inputs
}

func (w *Workspace) readAll(inputs []*input) {
	var total int64
	for _, in := range inputs {
		if in.mayBeLog() {
			total += in.file.Size
		}
	}
	w.meter.begin(message.ProgressReading.Say(), 0, total)
	var readers errgroup.Group
	readers.SetLimit(concurrentFiles)
	for _, in := range inputs {
		readers.Go(func() error {
			if err := w.read(in); err != nil {
				in.problem = explain(in.file.Name, err)
			}
			return nil
		})
	}
	_ = readers.Wait() // each input keeps its own error
}

func (w *Workspace) read(in *input) (err error) {
	switch {
	case in.file.Kind == files.Symbols:
		in.symbols, err = library.Open(in.file.Name, in.file.Open(), w.inflater)
	case in.file.Kind == files.Mapping:
		in.mapping = r8.Open(in.file.Name, in.file.Stream)
	case in.file.Kind == files.Export:
		err = w.readExport(in)
	case (in.file.Kind == files.Core || in.file.Kind == files.Minidump) && !in.drop.SymbolsOnly:
		err = w.readDump(in)
	case !in.mayBeLog():
	case w.isFull():
		in.lacksRoom = true
	case in.file.Kind == files.Protobuf:
		var c *crash.Crash
		if c, err = logs.ReadProtobuf(meteredReader{in.file.Stream(), &w.meter}); err == nil {
			w.keep(in, c)
		}
	default:
		err = logs.Read(meteredReader{in.file.Stream(), &w.meter}, func(c *crash.Crash) bool { return w.keep(in, c) })
		if in.given() && len(in.crashes)+len(in.reported) == 0 && !in.isSource() {
			in.seems = logs.Seems(in.file.Stream())
		}
	}
	return err
}

// keep reports whether to read on.
func (w *Workspace) keep(in *input, c *crash.Crash) bool {
	if c.FromReport {
		return w.keepReported(in, c)
	}
	if c.Dialect == "java" && in.isTestReport() {
		return true
	}
	c.Source = in.file.Name
	packed := c.Pack()
	if !w.makeRoom(in, packed) {
		return false
	}
	if in.crashes = append(in.crashes, packed); packed != c {
		if in.builds == nil {
			in.builds = map[*crash.Crash]match.Builds{}
		}
		in.builds[packed] = pipeline.BuildsOf(c)
	}
	return true
}

// mayBeLog leaves out the source files of a folder, whose tests and comments may quote stacks.
func (in *input) mayBeLog() bool {
	isText := in.file.Kind == files.Text && (in.given() || !in.isSource())
	return !in.drop.SymbolsOnly && !in.file.InPackage() && (isText || in.file.Kind == files.Protobuf)
}

var sourceExtensions = strings.Fields(`.c .cc .cpp .cxx .c++ .cce .asc .cu .cuh .h .hh .hpp .hxx .inc .inl .ipp .tcc .def
	.m .mm .s .asm .rs .go .dart .zig .swift .cs .f .f90 .pyx .y .l .java .kt .py .js .ts`)

func (in *input) isSource() bool { return in.file.Kind == files.Text && isSourceName(in.file.Name) }

func isSourceName(name string) bool {
	return slices.Contains(sourceExtensions, strings.ToLower(path.Ext(name)))
}

// explain words an error so that it names the file.
func explain(name string, err error) message.Message {
	var known message.Message
	if errors.As(err, &known) && known.Arg(message.File) == name {
		return known
	}
	return message.InputProblem.With(message.Args{message.File: name, message.Cause: err})
}
