package workspace

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/input/files"
	"epitaph/internal/library"
	"epitaph/internal/match"
	"epitaph/internal/message"
	"epitaph/internal/object"
)

// System is where this machine keeps symbols, as gdb looks for them.
type System struct {
	// DebugRoot has a .build-id folder, and a debug file at the path of each binary.
	DebugRoot string
	// Caches are debuginfod's, with a folder for each build id.
	Caches []string
	// Folders are searched whole.
	Folders []string
}

// ThisSystem reads the environment.
func ThisSystem() *System {
	s := &System{DebugRoot: "/usr/lib/debug", Folders: filepath.SplitList(os.Getenv("EPITAPH_SYMBOLS"))}
	if cache := os.Getenv("DEBUGINFOD_CACHE_PATH"); cache != "" {
		s.Caches = []string{cache}
	} else if home, err := os.UserHomeDir(); err == nil {
		cache, _ := os.UserCacheDir()
		s.Caches = []string{filepath.Join(cache, "debuginfod_client"), filepath.Join(home, ".debuginfod_client_cache")}
	}
	return s
}

// A place is a file that may be a module's, with the sentence that says where that is.
type place struct {
	path string
	is   message.Key
}

func (s *System) placesFor(path, id string) (places []place) {
	// "//host/share" would reach the network on Windows.
	if strings.HasPrefix(path, "/") && !strings.HasPrefix(filepath.ToSlash(path), "//") {
		path = strings.TrimSuffix(path, " (deleted)")
		beside := filepath.Join(filepath.Dir(path), ".debug", filepath.Base(path))
		for _, name := range []string{path, path + ".debug", beside, beside + ".debug"} {
			places = append(places, place{name, "found.at-path"})
		}
		places = append(places, place{s.DebugRoot + path, "found.in-debug-root"}, place{s.DebugRoot + path + ".debug", "found.in-debug-root"})
	}
	if len(id) > 2 && strings.Trim(id, "0123456789abcdef") == "" {
		link := filepath.Join(s.DebugRoot, ".build-id", id[:2], id[2:])
		places = append(places, place{link + ".debug", "found.in-debug-root"}, place{link, "found.in-debug-root"})
		for _, cache := range s.Caches {
			places = append(places, place{filepath.Join(cache, id, "debuginfo"), "found.in-cache"}, place{filepath.Join(cache, id, "executable"), "found.in-cache"})
		}
	}
	return places
}

// A search finds files for one report.
type search struct {
	*Workspace
	folders *Workspace // of System.Folders, once they are needed
}

// finder returns what adds this machine's files for a module, or nil if they are not wanted.
func (w *Workspace) finder() func(*crash.Module) {
	if w.System == nil {
		return nil
	}
	s, tried := search{Workspace: w}, map[crash.ModuleID]bool{}
	return func(m *crash.Module) {
		if !m.ID.IsZero() && !tried[m.ID] {
			tried[m.ID] = true
			s.complete(m.Path, m.ID)
		}
	}
}

// complete looks for what a build lacks: its lines, its code, and the dwz file that holds part of its lines.
func (s *search) complete(path string, id crash.ModuleID) {
	build := func() *library.Library {
		if have := match.WithID(slices.Concat(s.shelf.Files(), s.shelf.Found()), id); len(have) > 0 {
			return s.shelf.Library(have[0])
		}
		return nil
	}
	have := build()
	isWhole := func() bool { return have != nil && have.Contents() == crash.HasLines && have.HasCode() }
	take := func(in *input, where message.Key) {
		adds := func(f *library.File) bool {
			return have == nil || f.Contents().Rank() > have.Contents().Rank() || f.HasCode() && !have.HasCode()
		}
		if found := match.WithID(in.symbols, id); slices.ContainsFunc(found, adds) {
			s.adopt(in, found, where)
			have = build()
		}
	}
	for _, at := range s.System.placesFor(path, id.Build) {
		if in := s.open(at.path, !isWhole()); in != nil {
			take(in, at.is)
		}
	}
	for _, in := range s.inFolders(!isWhole()) {
		take(in, "found.in-folders")
	}
	if have != nil {
		s.completeSupplement(have.Files()[0])
	}
}

func (s *search) completeSupplement(main *library.File) {
	link, ok := library.As[object.Companion](main)
	if !ok {
		return
	}
	name, id := link.SupplementLink()
	isIt := func(f *library.File) bool {
		companion, ok := library.As[object.Companion](f)
		return ok && companion.Supplements(id)
	}
	if id == "" || slices.ContainsFunc(slices.Concat(s.shelf.Files(), s.shelf.Found()), isIt) {
		return
	}
	if target, err := filepath.EvalSymlinks(main.Name); err == nil && !filepath.IsAbs(name) {
		name, _ = filepath.Abs(filepath.Join(filepath.Dir(target), name))
	}
	var inputs []*input
	for _, at := range s.System.placesFor(name, id) {
		inputs = append(inputs, s.open(at.path, true))
	}
	for _, in := range append(inputs, s.inFolders(true)...) {
		if in != nil && slices.ContainsFunc(in.symbols, isIt) {
			s.adopt(in, in.symbols, "found.supplement")
			return
		}
	}
}

// open returns the symbol file at a path, or nil. A log may name any path, so nothing but a plain file is touched.
func (s *search) open(path string, wanted bool) *input {
	if !wanted {
		return nil
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return nil
	}
	if inputs := s.aside(path).inputs; len(inputs) == 1 && inputs[0].file.Kind == files.Symbols {
		return inputs[0]
	}
	return nil
}

func (s *search) inFolders(wanted bool) []*input {
	if !wanted {
		return nil
	}
	if s.folders == nil {
		s.folders = s.aside(s.System.Folders...)
	}
	return slices.DeleteFunc(slices.Clone(s.folders.inputs), func(in *input) bool { return len(in.symbols) == 0 })
}

// aside opens paths in a workspace of their own.
func (w *Workspace) aside(paths ...string) *Workspace {
	other := New(w.inflater, nil)
	for _, path := range paths {
		if path != "" {
			other.Add(SymbolsAt(path))
		}
	}
	return other
}

func (s *search) adopt(in *input, found []*library.File, where message.Key) {
	for _, f := range found {
		f.FoundIn = where
	}
	s.inputs = append(s.inputs, &input{file: in.file, drop: &Drop{Name: in.file.Name, SymbolsOnly: true}, symbols: found})
	s.restock()
}
