package logs

import (
	"strings"

	"epitaph/internal/platform"
	"epitaph/internal/substring"
)

// The frames of Crashlytics' console with no signal above them: a line for each cell, or a table's row for each frame.
//
//	| 0 | libtilecore.so | `tile::Cache::evict(unsigned long)` |

var crashlyticsCellsDialect = dialect{
	name:     "crashlytics",
	cues:     []string{".so\n", ".so \n"},
	opens:    []pattern{expect(`\blib[\w.+-]+\.so$`)},
	start:    newCrashlyticsTable,
	patience: 8,
	vague:    true,
}

var crashlyticsTableDialect = dialect{
	name:     "crashlytics",
	cues:     []string{"Fatal Exception: Tombstone", "0 lib", "0 | lib"},
	opens:    []pattern{expect(`Fatal Exception: Tombstone|(?:\| |^| )0 (?:\| )?lib[^ ]*\.so (?:\| )?(?:[^ ]+ [-–] Line \d+ )?` + "`?" + `[A-Za-z_~(]`)},
	start:    newCrashlyticsTable,
	patience: 8,
}

func newCrashlyticsTable(d *draft) parser {
	return &crashlyticsTable{crashlytics: crashlytics{draft: d}}
}

var crashlyticsRow = form("", `^(?P<number>\d+) (?P<path>[^ ]+\.(?:so|apk|odex|oat)|\(Missing\))(?: (?P<place>[^ ]+\.\w+:\d+))?(?: (?P<symbol>[A-Za-z_~(<].*?)(?: \+ \d+)?)?$`)

type crashlyticsTable struct {
	crashlytics
	isRows bool
}

func (c *crashlyticsTable) read(l *line) response {
	text := l.text
	row := lineCell.replace(singleSpaced(strings.NewReplacer("`", "", "| ", "", " |", "").Replace(text)), ":")
	if number, frame, ok := crashlyticsRow.parse(row); ok && (c.frames == 0 || c.isRows) {
		if m := crashlyticsMissingID.match(text); m != nil {
			frame.Printed, frame.ID.Build = nil, m[1]
		}
		c.isRows = true
		return c.addNumbered(number, frame)
	}
	switch {
	case c.isRows:
		return skipped
	case strings.HasSuffix(text, "Fatal Exception: Tombstone"):
		c.fatal = c.fatal || c.lastLine == 0
		return takenIf(c.lastLine == 0)
	case c.lastLine == 0: // a library's name alone starts a stack only under the number 0
		above := c.linesAbove(2)
		if len(above) == 0 || above[len(above)-1].text != "0" {
			return skipped
		}
		c.cells = []string{"0"}
		c.readCell(text)
		return taken
	case c.frames == 0 && c.readTombstoneHeader(text):
		return taken
	}
	return takenIf(c.readCell(text) || text != "" && isDecimal(text) || c.gap == 0 && strings.HasSuffix(text, ".so"))
}

// readTombstoneHeader reads Unity's copy of the header, which the console shows on one line.
func (c *crashlyticsTable) readTombstoneHeader(text string) (known bool) {
	if !substring.ContainsAny(text, "Build fingerprint: ", "pid: ", "signal ", "Cause: ") && parseRegisters(text) == nil {
		return false
	}
	header, start := newTombstone(c.draft), 0
	for _, cut := range append(runOnCuts(text), runOnCut{at: len(text)}) {
		if cut.at > start {
			known = header.read(&line{text: text[start:cut.at]}) != skipped || known
			start = cut.at + 1
		}
	}
	return known
}

func (c *crashlyticsTable) finish() { c.OS, c.discard = platform.Android, c.frames < 2 && !c.fatal }
