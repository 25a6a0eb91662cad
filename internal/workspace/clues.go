package workspace

import (
	"maps"
	"path"
	"slices"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/platform"
)

// A clue is what a file's name has in common with something that a report needs. Clues only
// set the order of reading: every file is still told apart and matched by its content.

const (
	maxLikelyLogs = 8
	// maxPerClue keeps a name that is everywhere, such as main.c, from filling the first turn.
	maxPerClue = 32

	packageClue = "/package"
)

// cluesIn returns a file's own name, and for one that may have symbols its stem or its build id.
func cluesIn(name string) []string {
	base := strings.ToLower(crash.BaseName(name))
	switch path.Ext(base) {
	case ".o", ".obj", ".d":
		return nil
	case ".apk", ".aab", ".ipa", ".hap":
		return []string{packageClue}
	}
	if isSourceName(base) {
		return []string{base}
	}
	clues := []string{stemOf(base)}
	if _, link, ok := strings.Cut(name, ".build-id/"); ok { // .build-id/83/ccc3e1.debug
		clues = append(clues, stemOf(strings.Replace(link, "/", "", 1)))
	}
	return clues
}

// stemOf is the same for libfoo.so.1, libfoo.so.debug and libfoo.sym, and for Foo.exe and foo.pdb.
func stemOf(name string) string {
	stem, _, _ := strings.Cut(strings.ToLower(name), ".")
	return stem
}

// cluesWantedBy returns those of a report's libraries, and of the source files of its first crashes.
func cluesWantedBy(r *crash.Report) []string {
	wanted := map[string]bool{}
	for _, l := range r.Libraries {
		wanted[stemOf(l.Module)], wanted[l.BuildID] = true, true
		wanted[packageClue] = wanted[packageClue] || platform.IsArchive(l.Module)
		if l.Module == platform.DartModule {
			wanted["app"] = true // app.android-arm64.symbols
		}
	}
	for _, c := range r.Crashes[:min(len(r.Crashes), maxLikelyLogs)] {
		for _, m := range c.Modules {
			wanted[stemOf(m.ID.DebugFile)] = true
		}
		if stack := c.CrashedStack(); stack != nil {
			for i := range stack.Frames {
				for _, l := range stack.Frames[i].Chain() {
					wanted[strings.ToLower(crash.BaseName(l.File))] = true
				}
			}
		}
	}
	maps.DeleteFunc(wanted, func(clue string, isWanted bool) bool { return clue == "" || !isWanted })
	return slices.Collect(maps.Keys(wanted))
}

var logWords = []string{"tombstone", "logcat", "bugreport", "crash", "hs_err", "anr_", "plog"}

func isNamedLikeALog(name string) bool {
	base := strings.ToLower(crash.BaseName(name))
	switch extension := path.Ext(base); extension {
	case ".crash", ".ips", ".dmp", ".core":
		return true
	case "", ".txt", ".log", ".pb":
		return base == "core" || slices.ContainsFunc(logWords, func(word string) bool { return strings.Contains(base, word) })
	}
	return false
}
