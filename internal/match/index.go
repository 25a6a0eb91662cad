package match

import (
	"slices"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/library"
	"epitaph/internal/platform"
)

// buglyDigits is how much of the end of a build id Bugly prints.
const buglyDigits = 32

// fileIndex finds files by what their headers and names say.
type fileIndex struct {
	// linked leaves out the files that are never a module: companions and Ascend kernels.
	linked        []*library.File
	byID          map[crash.ModuleID][]*library.File
	byStem        map[string][]*library.File
	byWord        map[string][]*library.File // by the first word of the name
	byWindowsStem map[string][]*library.File
	named         map[nameQuery][]*library.File
	given         []*library.File // by name, and not in a folder
}

type nameQuery struct {
	module string
	// thorough is set where any file may be the module under another name.
	thorough bool
}

func indexFiles(files []*library.File) *fileIndex {
	x := &fileIndex{
		byID: map[crash.ModuleID][]*library.File{}, byStem: map[string][]*library.File{},
		byWord: map[string][]*library.File{}, named: map[nameQuery][]*library.File{},
		byWindowsStem: map[string][]*library.File{},
	}
	for _, f := range files {
		if isNoModule(f) {
			continue
		}
		x.linked = append(x.linked, f)
		x.indexWindows(f)
		stem := platform.ParseName(f.Name).Stem
		x.byStem[stem] = append(x.byStem[stem], f)
		x.byWord[firstWord(stem)] = append(x.byWord[firstWord(stem)], f)
		for _, id := range identities(f) {
			x.byID[id] = append(x.byID[id], f)
		}
	}
	return x
}

func isNoModule(f *library.File) bool { return f.Arch() == arch.Ascend || f.IsCompanion() }

// identities returns each way in which a log may name a file's build.
func identities(f *library.File) []crash.ModuleID {
	var ids []crash.ModuleID
	if f.ID().Build != "" {
		tail := f.ID().Build[max(0, len(f.ID().Build)-buglyDigits):]
		ids = append(ids, crash.ModuleID{Build: f.ID().Build}, crash.ModuleID{Build: tail, IsTail: true})
	}
	if f.ID().Debug != "" {
		ids = append(ids, crash.ModuleID{Debug: strings.ToUpper(f.ID().Debug)})
	}
	return ids
}

// withID returns the files of the build that a log names.
func (x *fileIndex) withID(id crash.ModuleID) []*library.File {
	if id.Build == "" {
		return x.byID[crash.ModuleID{Debug: strings.ToUpper(id.Debug)}]
	}
	files := slices.Clip(x.byID[crash.ModuleID{Build: id.Build, IsTail: id.IsTail}])
	if id.IsWindows() { // the age must agree too
		return slices.DeleteFunc(slices.Clone(files), func(f *library.File) bool { return compareWindowsIDs(id, f.ID()) != yes })
	}
	for _, f := range x.byID[crash.ModuleID{Debug: crash.BuildID(id.Build).Debug}] {
		if f.ID().Build == "" { // Breakpad text with no CODE_ID
			files = append(files, f)
		}
	}
	return files
}

// withName returns the files whose name or SONAME is the module's. A SONAME lies
// past the headers, so among many files it is read only where the name is a hint.
func (x *fileIndex) withName(module string, thorough bool) []*library.File {
	query := nameQuery{module, thorough}
	if files, ok := x.named[query]; ok || module == "" {
		return files
	}
	name := platform.ParseName(module)
	var files []*library.File
	for _, f := range x.byStem[name.Stem] {
		if name.Agrees(platform.ParseName(f.Name)) {
			files = append(files, f)
		}
	}
	readAll := len(x.linked) <= fewFiles || thorough && len(files) == 0 && len(x.linked) <= maxGuessedFiles
	others := x.byWord[firstWord(name.Stem)]
	if readAll {
		others = x.linked
	}
	for _, f := range others {
		if (readAll || strings.HasPrefix(crash.BaseName(f.Name), name.Stem)) && !name.Agrees(platform.ParseName(f.Name)) && name.Agrees(platform.ParseName(f.ModuleName())) {
			files = append(files, f)
		}
	}
	for _, f := range x.given {
		if thorough && !slices.Contains(files, f) && name.Agrees(platform.ParseName(f.ModuleName())) {
			files = append(files, f)
		}
	}
	x.named[query] = files
	return files
}

// firstWord returns the libfoo of "libfoo (1)" and "libfoo-release".
func firstWord(stem string) string {
	if i := strings.IndexAny(stem, " -_.("); i > 0 {
		return stem[:i]
	}
	return stem
}

// entriesAt returns the libraries at an offset in the APK of that name. Devices
// rename APKs, so where none has the name, any may be meant.
func entriesAt(containers []Container, apk string, offset uint64) []*library.File {
	hasName := func(c Container) bool { return crash.BaseName(c.Name) == apk }
	anyHasName := slices.ContainsFunc(containers, hasName)
	var files []*library.File
	for _, c := range containers {
		if anyHasName && !hasName(c) {
			continue
		}
		for _, e := range c.Entries {
			if uint64(e.Start) <= offset && offset < uint64(e.End) {
				files = append(files, e.File)
			}
		}
	}
	return files
}

// chosenAs returns the files that a user's name for one means.
func (x *fileIndex) chosenAs(name string) []*library.File { return library.Named(x.linked, name) }
