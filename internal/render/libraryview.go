package render

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/message"
	"epitaph/internal/platform"
)

// LibrariesOf returns the libraries that a crash names, the user's own first, each in the order of the frames.
func LibrariesOf(c *crash.Crash, r *crash.Report) []crash.Library {
	order := map[string]int{}
	for frame := range c.Frames {
		if frame.Library != "" && order[frame.Library] == 0 {
			order[frame.Library] = len(order) + 1
		}
	}
	var libraries []crash.Library
	for _, library := range r.Libraries {
		if order[library.Key] > 0 {
			libraries = append(libraries, asInCrash(library, c))
		}
	}
	slices.SortFunc(libraries, func(a, b crash.Library) int {
		return cmp.Or(cmp.Compare(a.Owner, b.Owner), order[a.Key]-order[b.Key]) // the user's Owner is ""
	})
	return libraries
}

// asInCrash narrows what a report says of a library with no id, for which each crash may have been given another file.
func asInCrash(l crash.Library, c *crash.Crash) crash.Library {
	i := slices.IndexFunc(c.Modules, func(m *crash.Module) bool { return m.Key == l.Key })
	if i < 0 || l.BuildID != "" || len(c.Modules[i].Files) == 0 || c.Modules[i].Match == l.Match && l.Status != crash.Ambiguous {
		return l
	}
	l.Match, l.Files, l.Status = c.Modules[i].Match, c.Modules[i].Files, ""
	for frame := range c.Frames {
		if frame.Library == l.Key && l.Status != crash.Resolved {
			l.Status, l.Reason = frame.Status, frame.Reason.Or(c.Modules[i].Caveat)
		}
	}
	return l
}

// libraryID names a library's entry. A key's suffix comes and goes with other crashes, so it counts only where this crash needs it.
func (v crashView) libraryID(key string) string {
	name := crash.ModuleOfKey(key)
	if slices.ContainsFunc(v.libraries, func(l crash.Library) bool { return l.Key != key && crash.ModuleOfKey(l.Key) == name }) {
		name = key
	}
	return v.id("library " + name)
}

// awaitsChoice reports whether files were given for a library and none was taken.
func awaitsChoice(l crash.Library) bool {
	return l.Status == crash.Mismatch && l.Owner == "" || l.Status == crash.Ambiguous
}

// isVerdict reports whether a library's reason only repeats the verdict on one of its files.
func isVerdict(l *crash.Library) bool {
	return slices.ContainsFunc(l.Files, func(file crash.Candidate) bool { return file.Verdict.Key == l.Reason.Key })
}

// wantedModules names the user's own modules for which no file was given.
func (v crashView) wantedModules(ctx context.Context) []string {
	var modules []string
	for _, library := range v.libraries {
		if library.Status == crash.Missing && library.Owner == "" && library.Key != crash.Unnamed && !crash.IsMappingKey(library.Key) {
			modules = append(modules, LibraryName(ctx, library, v.libraries))
		}
	}
	return modules
}

// maxMenu is the most symbol files that are offered as a menu, and not as a field that completes.
const maxMenu = 100

func wantedKind(c *crash.Crash) message.Key {
	if c.ABI == arch.Ascend {
		return "label.add-kernel"
	}
	return "label.add-unstripped"
}

// plainName is a library's module, or where the log names only an APK, the library that was found in it.
func plainName(library crash.Library) string {
	if platform.IsArchive(crash.ModuleOfKey(library.Key)) && !platform.IsArchive(library.Module) {
		return library.Module
	}
	return message.ReadableKey(crash.NameOfKey(library.Key))
}

// LibraryName is what the page calls a library. It adds what tells it from any of its name among the others.
func LibraryName(ctx context.Context, library crash.Library, among []crash.Library) string {
	if library.Key == crash.Unnamed {
		return message.Label(ctx, "label.no-module-named")
	}
	name := plainName(library)
	_, suffix, _ := strings.Cut(library.Key, crash.KeySeparator)
	if slices.ContainsFunc(among, func(other crash.Library) bool { return other.Key != library.Key && plainName(other) == name }) && suffix != "" {
		name = message.Label(ctx, "label.name-with-id", name, suffix)
	}
	if platform.IsArchive(library.Module) {
		return message.Label(ctx, "label.library-in", name)
	}
	return name
}

func (v crashView) moduleName(frame *crash.Frame) string {
	if isJava(frame) {
		return moduleCaption(frame)
	}
	for _, library := range v.libraries {
		if library.Key == frame.Library && library.Key != crash.Unnamed {
			return plainName(library)
		}
	}
	return moduleCaption(frame)
}

// libraryMark is a glyph and its class: a status is never shown by colour alone.
func libraryMark(library crash.Library) (glyph, class string) {
	switch {
	case library.Status == crash.Resolved && library.Match.IsChecked():
		return "✓", "good"
	case library.Status == crash.Missing && library.Owner != "", library.Status == crash.NoModule:
		return "–", "quiet"
	}
	return "!", "warning"
}

func libraryCaption(ctx context.Context, library crash.Library) string {
	if library.Status == crash.Resolved && library.Match != "" {
		return Dotted(library.Release, matchCaption(ctx, &library))
	}
	return Dotted(library.Release, Caption(ctx, "status", library.Status), Caption(ctx, "match", library.Match), Caption(ctx, "owner", library.Owner))
}

// isSameBuildAsUsed reports whether a candidate is of the same build as a file in use, so that choosing it would change nothing.
func isSameBuildAsUsed(library crash.Library, candidate crash.Candidate) bool {
	return candidate.BuildID != "" && slices.ContainsFunc(library.Files, func(other crash.Candidate) bool {
		return other.Used && other.BuildID == candidate.BuildID
	})
}

// needsBase reports whether a library's frames are absolute addresses, for which the user may give a load address.
func (v crashView) needsBase(library crash.Library) bool {
	for frame := range v.Frames {
		if frame.Library == library.Key && frame.Basis == crash.Absolute {
			return true
		}
	}
	return false
}

func idCaption(ctx context.Context, buildID string, kind crash.IDKind) string {
	if buildID == "" {
		return message.Label(ctx, "label.no-build-id")
	}
	return message.Label(ctx, "label.has-build-id", buildID, kind.Term())
}
