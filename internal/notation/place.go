package notation

import (
	"slices"
	"strconv"
	"strings"

	"epitaph/internal/crash"
)

const (
	nowhere     = "-"
	offsetStart = "+0x"
	fileStart   = " at "
)

// where returns a frame's first column: "libfoo.so+0x1a48" for a relative
// address, "libfoo.so@0x7f001a48" for an absolute one, or the part that is known.
func where(f *crash.Frame) string {
	name := f.Module
	if name != "" && f.Address.Valid {
		name = f.ModuleAndOrigin()
	}
	if name == "" && f.Path != "" {
		if name = f.Path; !isMappingName(name) {
			name = "<" + name + ">"
		}
	}
	name = moduleField(name)
	switch {
	case !f.Address.Valid && name == "":
		return nowhere
	case !f.Address.Valid, f.Address.Negative, f.Basis == crash.Absolute && name == "":
		return name + f.Address.String()
	case f.Basis == crash.Absolute:
		return name + "@" + f.Address.String()
	}
	return name + "+" + f.Address.String()
}

func moduleField(name string) string {
	_, isNoun := stackRole(name)
	isHeading := slices.Contains([]string{RegistersHeading, InstructionsHeading, ModulesHeading, LibrariesHeading, GroupsHeading}, name)
	if isNoun || isHeading || strings.Contains(name, " ") || strings.HasPrefix(name, "0x") {
		return quote(name)
	}
	return leadingField(name, offsetStart, "@0x", "-0x")
}

// isMappingName tells "[vdso]", "<anonymous:7f00>" and "/memfd:jit-cache" from a module's name.
func isMappingName(name string) bool {
	return strings.HasPrefix(name, "[") || strings.HasPrefix(name, "<") || strings.Contains(name, "/")
}

// cutWhere is the reverse of where.
func cutWhere(line string, f *crash.Frame) (rest string, ok bool) {
	var name string
	switch {
	case line == nowhere || strings.HasPrefix(line, nowhere+" "):
		return line[len(nowhere):], true
	case strings.HasPrefix(line, "0x"):
		line = "@" + line
	default:
		name, line = cutField(line, " ", offsetStart, "@0x", "-0x")
	}
	if strings.HasPrefix(line, offsetStart) {
		name = crash.CutOrigin(name) // the marks repeat it
	}
	if isMappingName(name) {
		f.Path = name
	} else {
		f.Module, f.Path = name, name
	}
	digits, rest := cutWord(line)
	if digits == "" {
		return rest, true
	}
	if digits[0] == '@' {
		f.Basis = crash.Absolute
	}
	var err error
	f.Address, err = crash.ParseAddr(strings.TrimLeft(digits, "+@"))
	return rest, err == nil
}

// cutWord cuts text before its first space.
func cutWord(text string) (word, rest string) {
	if i := strings.IndexByte(text, ' '); i >= 0 {
		return text[:i], text[i:]
	}
	return text, ""
}

func functionField(function string) string {
	return leadingField(function, offsetStart, fileStart, marksStart)
}

// place returns "/src/ring.h:7:12".
func place(l *crash.Location) string {
	file := field(l.File, marksStart)
	if _, number := cutNumber(l.File); number >= 0 {
		file = quote(l.File)
	}
	if l.Line <= 0 {
		return file
	}
	file += ":" + strconv.Itoa(l.Line)
	if l.Column <= 0 {
		return file
	}
	return file + ":" + strconv.Itoa(l.Column)
}

// cutNumber cuts ":12" off the end of text. The number is negative if there is none.
func cutNumber(text string) (before string, number int) {
	if i := strings.LastIndexByte(text, ':'); i >= 0 {
		if n, err := strconv.ParseUint(text[i+1:], 10, 31); err == nil {
			return text[:i], int(n)
		}
	}
	return text, -1
}

// parseLocation reads " function+0x68 at file:7:12 [marks]", of which any part may be absent.
func parseLocation(line string) (l crash.Location, items []string, ok bool) {
	l.Function, line = cutField(line, offsetStart, fileStart, marksStart)
	if strings.HasPrefix(line, offsetStart) {
		var digits string
		digits, line = cutWord(line[1:])
		l.Offset, _ = crash.ParseAddr(digits)
	}
	if rest, found := strings.CutPrefix(line, fileStart); found {
		line = cutPlace(rest, &l)
	}
	items, ok = splitMarks(line)
	return l, items, ok
}

func cutPlace(line string, l *crash.Location) (rest string) {
	numbered, rest := cutField(line, marksStart)
	quoted := strings.HasPrefix(line, `"`)
	if quoted {
		l.File = numbered
		numbered, rest = cutWord(rest)
	}
	for range 2 {
		if before, number := cutNumber(numbered); number >= 0 {
			numbered, l.Line, l.Column = before, number, l.Line
		}
	}
	if !quoted {
		l.File = numbered
	}
	return rest
}

// getFaultOffsets returns "x0+0x18 x8+0x10".
func getFaultOffsets(f *crash.Frame) (string, bool) {
	var sums []string
	for register, offset := range f.Shared.FaultOffsets {
		sums = append(sums, register+"+"+crash.At(offset).String())
	}
	slices.Sort(sums)
	return strings.Join(sums, " "), len(sums) > 0
}

func setFaultOffsets(f *crash.Frame, sums string) {
	f.Shared.FaultOffsets = map[string]uint64{}
	for sum := range strings.FieldsSeq(sums) {
		register, digits, _ := strings.Cut(sum, "+")
		if offset, err := crash.ParseAddr(digits); err == nil {
			f.Shared.FaultOffsets[register] = offset.Value
		}
	}
}
