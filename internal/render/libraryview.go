package render

import (
	"cmp"
	"context"
	"slices"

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
			libraries = append(libraries, library)
		}
	}
	slices.SortFunc(libraries, func(a, b crash.Library) int {
		return cmp.Or(cmp.Compare(a.Owner, b.Owner), order[a.Key]-order[b.Key]) // the user's Owner is ""
	})
	return libraries
}

// wantedModules names the user's own modules for which no file was given.
func (v crashView) wantedModules(ctx context.Context) []string {
	var modules []string
	for _, library := range v.libraries {
		if library.Status == crash.Missing && library.Owner == "" && library.Key != crash.Unnamed {
			modules = append(modules, v.libraryName(ctx, library))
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

// plainName is a library's module, or where the log names only an APK, the file that was found for it.
func plainName(library crash.Library) string {
	used := slices.IndexFunc(library.Files, func(c crash.Candidate) bool { return c.Used })
	if used >= 0 && platform.IsArchive(library.Module) {
		return crash.BaseName(library.Files[used].File)
	}
	return crash.NameOfKey(library.Key)
}

// libraryName is plainName, or the key if another library of this crash has that name.
func (v crashView) libraryName(ctx context.Context, library crash.Library) string {
	name := plainName(library)
	switch {
	case library.Key == crash.Unnamed:
		return message.Label(ctx, "label.no-module-named")
	case slices.ContainsFunc(v.libraries, func(other crash.Library) bool { return other.Key != library.Key && plainName(other) == name }):
		return library.Key
	}
	return name
}

func (v crashView) moduleName(frame *crash.Frame) string {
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
		return Dotted(library.Release, Caption(ctx, "match", library.Match))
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

func idCaption(ctx context.Context, buildID string) string {
	if buildID == "" {
		return message.Label(ctx, "label.no-build-id")
	}
	return message.Label(ctx, "label.has-build-id", buildID)
}
