package logs

import (
	"slices"

	"epitaph/internal/crash"
)

// dialects lists every family of logs. Where several could start a crash at one line, the first does.
var dialects = []*dialect{
	&exportDialect,
	&appleJSONDialect,
	&sentryEventDialect,
	&valgrindDialect,
	&kernelDialect,
	&espDialect,
	&clickhouseDialect,
	&unrealContextDialect,
	&unrealDialect,
	&obsDialect,
	&wineDialect,
	&unityWindowsDialect,
	&eventViewerDialect,
	&swiftDialect,
	&llvmDialect,
	&pythonDialect,
	&monoDialect,
	&aospStackDialect,
	&dartDialect,
	&dartVMDialect,
	&artDialect,
	&appleDialect,
	&crashlyticsDialect,
	&harmonyDialect,
	&ascendDialect,
	&tombstoneDialect,
	&unityDialect,
	&ndkStackDialect,
	&systemdDialect,
	&sanitizerDialect,
	&gdbDialect,
	&lldbDialect,
	&c10Dialect,
	&chromiumDialect,
	&breakpadDialect,
	&breakpadTableDialect,
	&sentryDialect,
	&hotspotDialect,
	&glogDialect,
	&rustDialect,
	&dmesgDialect,
	&backwardDialect,
	&nameTraceDialect,
	&glibcDialect,
	&windbgDialect,
	&visualStudioDialect,
	&bugsnagDialect,
	&crashlyticsTableDialect,
	&crashlyticsCellsDialect,
	&goDialect,
	&dotnetDialect,
	&wasmDialect,
	&javaDialect,
}

// A dialect is one family of logs.
type dialect struct {
	name string
	// cues are literals of four bytes or more, one of which is in every line that
	// opens matches. Any number in a cue stands for any other. Only a line
	// with a cue is joined to those wrapped off it, so some are there for that.
	cues []string
	// opens matches the lines that can be the first of a crash. What stands
	// before the match is taken for a prefix, and removed from later lines too.
	opens []pattern
	// start returns the parser for one crash, which is then given its first line.
	start func(*draft) parser
	// patience is how many skipped lines in a row end the crash, if not defaultPatience.
	patience int
	// persistent crashes go on although a crash of another dialect starts among their lines.
	persistent bool
	// vague is set if other logs have lines like its first. It then starts no crash while another is open.
	vague bool
	// unwinder is how the stacks of this family are taken.
	unwinder crash.Unwinder
}

// A parser fills in the draft of one crash.
type parser interface {
	// read is given each line of the process that printed the first one.
	read(l *line) response
	// finish is called once, after the last line.
	finish()
}

// A response is what a parser makes of a line.
type response int

const (
	// skipped: the line is not part of this crash. If it can start another, this one ends.
	skipped response = iota
	taken
	// takenLast: the line is the last of the crash.
	takenLast
)

func takenIf(ok bool) response {
	if ok {
		return taken
	}
	return skipped
}

// opening returns where in text the dialect's first line starts, or -1.
func (d *dialect) opening(text string) int {
	first := -1
	for _, p := range d.opens {
		if at := p.index(text); at >= 0 && (first < 0 || at < first) {
			first = at
		}
	}
	return first
}

// opensCrash reports whether any dialect could start a crash at the line.
func opensCrash(l *line) bool {
	for i, d := range dialects {
		if l.cues&cueOf(i) != 0 && !d.vague && d.opening(l.text) >= 0 {
			return true
		}
	}
	return false
}

// UnwinderOf returns how the stacks of a dialect are taken, for a crash that an export gives back.
func UnwinderOf(name string) crash.Unwinder {
	if i := slices.IndexFunc(dialects, func(d *dialect) bool { return d.name == name }); i >= 0 {
		return dialects[i].unwinder
	}
	if name == unknownDialect.name {
		return unknownDialect.unwinder
	}
	return crash.Unwinder{}
}
