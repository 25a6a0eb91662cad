package logs

import (
	"cmp"
	"slices"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/names"
	"epitaph/internal/platform"
)

// inModule returns a frame in the file or mapping at path.
func inModule(path string) crash.Frame { return crash.Frame{Path: path, Module: moduleOf(path)} }

// moduleOf returns the base name of the file at path, or "" if path names no file.
func moduleOf(path string) string {
	if isUnknown(path) {
		return ""
	}
	return crash.ModuleOf(path)
}

// isUnknown reports whether a tool printed this word for want of a name.
func isUnknown(name string) bool {
	switch name {
	case "", "?", "??", "???", "n/a", "null", "(null)", "<null>", "Unknown", "unknown", "<unknown>", "(unknown)", "(Unknown)",
		"<unknown function>", "Unknown symbol", "Not mapped", "Missing", "(Missing)", "<unresolved>", "<redacted>":
		return true
	}
	return strings.HasPrefix(name, "___lldb_unnamed_symbol")
}

// printed returns the name and place that a log gives a frame, as a list of one or none.
func printed(symbol string, offset crash.Addr, place string) []crash.Location {
	location := crash.Location{From: crash.FromLog}
	if symbol = strings.TrimSpace(symbol); !isUnknown(symbol) {
		location.Symbol, location.Function, location.Offset = symbol, names.Demangle(symbol), offset
	}
	setPlace(&location, place)
	if location.Symbol == "" && location.File == "" {
		return nil
	}
	return []crash.Location{location}
}

// printedWithOffset is printed for "name+104", "name + 0x1d" or "name".
func printedWithOffset(text, place string) []crash.Location {
	symbol, offset := cutOffset(text)
	return printed(symbol, offset, place)
}

func cutOffset(text string) (symbol string, offset crash.Addr) {
	if plus := strings.LastIndexByte(text, '+'); plus >= 0 {
		if offset = offsetAddr(strings.TrimSpace(text[plus+1:])); offset.Valid {
			return strings.TrimSpace(text[:plus]), offset
		}
	}
	return text, crash.Addr{}
}

// setPlace reads "file", "file:line" or "file:line:column".
func setPlace(location *crash.Location, place string) {
	var numbers [2]int
	for range numbers {
		colon := strings.LastIndexByte(place, ':')
		if colon < 0 || strings.Trim(place[colon+1:], "0123456789?") != "" {
			break
		}
		numbers = [2]int{decimal(place[colon+1:]), numbers[0]}
		place = place[:colon]
	}
	if !isUnknown(place) {
		location.File, location.Line, location.Column = place, numbers[0], numbers[1]
	}
}

func sameFrame(a, b *crash.Frame) bool {
	// Whether gdb prints an address beside a line depends on a setting.
	if a.Address.Valid != b.Address.Valid {
		return a.HasLoggedLine() && a.Logged().Symbol == b.Logged().Symbol && a.Logged().Line == b.Logged().Line
	}
	return a.Address == b.Address && a.Text == b.Text && (a.Address.Valid || a.Logged().Symbol == b.Logged().Symbol)
}

// joinBuildIDs gives frames the ids that the log prints elsewhere.
func (d *draft) joinBuildIDs() {
	type archived struct {
		path   string
		offset crash.Addr
	}
	inArchive := map[archived]string{}
	for _, m := range d.Mappings {
		switch {
		case m.BuildID == "" || m.Path == "":
		case isArchive(m.Path):
			inArchive[archived{m.Path, m.Offset}] = m.BuildID
		default:
			d.noteBuildID(m.Path, m.BuildID)
		}
	}
	for frame := range d.Frames {
		frame.ID.Debug = d.debugIDs[frame.Module]
		container, _, _ := strings.Cut(frame.Path, "!")
		switch {
		case frame.ID.Build != "" || frame.Module == "":
		case isArchive(container): // which holds many libraries
			frame.ID.Build = inArchive[archived{container, frame.MapOffset}]
		default:
			frame.ID.Build = cmp.Or(d.buildIDs[frame.Path], d.buildIDs[frame.Module])
		}
	}
}

func isArchive(path string) bool { return platform.IsArchive(path) || strings.HasSuffix(path, ".zip") }

// numberOf reads a frame's number, which may be absent.
func numberOf(digits string) int {
	if digits == "" {
		return unnumbered
	}
	return decimal(digits)
}

// isPrefixOf reports whether stack b starts with all the frames of a.
func isPrefixOf(a, b []crash.Frame) bool {
	return len(a) <= len(b) && slices.EqualFunc(a, b[:len(a)], func(x, y crash.Frame) bool { return sameFrame(&x, &y) })
}
