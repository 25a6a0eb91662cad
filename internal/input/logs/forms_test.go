package logs

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"flag"
	"fmt"
	"html"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"epitaph/internal/crash"
	"epitaph/internal/fixture"
)

func eachLine(change func(i int, line string) string) func(string) string {
	return func(text string) string {
		var out strings.Builder
		for i, line := range strings.Split(strings.TrimSuffix(strings.ReplaceAll(text, "\r", ""), "\n"), "\n") {
			out.WriteString(change(i, line) + "\n")
		}
		return out.String()
	}
}

// formatted puts each line in a format, in which %[1]s is the line and %[2]d a number that counts up.
func formatted(format string) func(string) string {
	return eachLine(func(i int, line string) string { return fmt.Sprintf(format+"%.0[2]s", line, counter(i+95)) })
}

type counter int

func (c counter) Format(f fmt.State, verb rune) {
	if verb == 'd' {
		fmt.Fprintf(f, fmt.FormatString(f, verb), int(c))
	}
}

func replacing(pairs ...string) func(string) string { return strings.NewReplacer(pairs...).Replace }

func utf16Form(order unicode.Endianness) func(string) string {
	return func(text string) string {
		encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text) // the samples are valid UTF-8
		return encoded
	}
}

func quoteJSON(text string) string {
	quoted, _ := json.Marshal(text) // a string always marshals
	return string(quoted)
}

// encodings change only bytes, so all of the result must stay the same.
var encodings = map[string]func(string) string{
	"UTF-8 BOM":       func(text string) string { return "\ufeff" + text },
	"UTF-16LE":        utf16Form(unicode.LittleEndian),
	"UTF-16BE":        utf16Form(unicode.BigEndian),
	"CRLF":            replacing("\n", "\r\n"),
	"CR CR LF":        replacing("\n", "\r\r\n"),
	"no-break spaces": replacing(" ", "\u00a0"),
	"stray NULs":      replacing("\n", "\n\x00", "pc", "p\x00c"),
	"not UTF-8":       replacing("\n", "\xff\n", "#", "\xc3#"),
	"no last newline": func(text string) string { return strings.TrimSuffix(text, "\n") },
}

const prose = "It crashes on start, see issue #12 and #13 (at home, from the pc).\nThanks!\n"

// wrappings add to or rearrange the text, and must leave the stacks the same.
var wrappings = map[string]func(string) string{
	"CR":                     replacing("\r\n", "\r", "\n", "\r"),
	"indented":               formatted("\t  %[1]s  "),
	"collapsed spaces":       eachLine(func(_ int, line string) string { return strings.Join(strings.Fields(line), " ") }),
	"double spaced":          formatted("%[1]s\n"),
	"quoted twice":           formatted("> > %[1]s"),
	"coloured":               formatted("\x1b[1;31m%[1]s\x1b[0m"),
	"among prose":            func(text string) string { return prose + "```\n" + text + "\n```\n" + prose },
	"threadtime":             formatted("05-19 14:22:08.%03[2]d  4821  4860 E Atlas   : %[1]s"),
	"among other tags":       formatted("05-19 14:22:08.%03[2]d  4821  4860 E Atlas   : %[1]s\n05-19 14:22:08.%03[2]d   801  1190 I Window: focus #1 (at pc 0x10)"),
	"journal":                formatted("Mar 04 18:20:11 desk quilld[3301]: %[1]s"),
	"CI time":                formatted("2025-01-22T16:05:11.%07[2]dZ %[1]s"),
	"kernel time":            formatted("[ %4[2]d.591020] %[1]s"),
	"compose":                formatted("quill-1  | %[1]s"),
	"rank":                   formatted("[rank3]: %[1]s"),
	"unknown prefix":         formatted("{node=alpha/7} <%[2]d> stderr F %[1]s"),
	"ctest":                  formatted("12: %[1]s"),
	"grep -n":                formatted("crash.log:%[2]d:%[1]s"),
	"Chinese prefix":         formatted("【错误】 %[1]s"),
	"HTML":                   func(text string) string { return "<pre><code>" + html.EscapeString(text) + "</code></pre>" },
	"HTML breaks":            func(text string) string { return replacing("\n", "<br/>", " ", "&nbsp;")(html.EscapeString(text)) },
	"Markdown escapes":       func(text string) string { return regexp.MustCompile("[#_*<>`\\[\\]]").ReplaceAllString(text, `\$0`) },
	"JSON field":             func(text string) string { return `{"level":"fatal","stack":` + quoteJSON(text) + `,"id":7}` },
	"JSON lines":             eachLine(func(_ int, line string) string { return `{"log":` + quoteJSON(line+"\n") + `,"stream":"stderr"}` }),
	"JSON array":             eachLine(func(_ int, line string) string { return "  " + quoteJSON(line) + "," }),
	"escaped newlines":       func(text string) string { return "report=" + quoteJSON(text) },
	"Jira":                   func(text string) string { return "{code:java}" + strings.TrimSuffix(text, "\n") + "{code}" },
	"fence on the same line": func(text string) string { return "Here: ```" + strings.TrimSuffix(text, "\n") + "``` thanks" },
	"XML": func(text string) string {
		return "<failure><![CDATA[" + strings.TrimSuffix(text, "\n") + "]]></failure>"
	},
	"HTML blocks": func(text string) string {
		return "<div>" + strings.ReplaceAll(html.EscapeString(text), "\n", "</div><div>") + "</div>"
	},
	"boxed":           formatted("│ %[1]s │"),
	"line separators": replacing("\n", "\u2028"),
	"moved issue":     replacing("frame #", "frame fernway/atlas#"),
	"rsyslog":         replacing("\r\n", "#012", "\n", "#012"),
}

// rewrappings lose where lines began and ended. They must leave each frame's module, address and build id the same.
var rewrappings = map[string]func(string) string{
	"mail at 76":      eachLine(func(_ int, line string) string { return "> " + strings.ReplaceAll(wrapWords(line, 74), "\n", "\n> ") }),
	"terminal at 80":  eachLine(func(_ int, line string) string { return wrapColumns(line, 80) }),
	"terminal at 120": eachLine(func(_ int, line string) string { return wrapColumns(line, 120) }),
	"one line":        func(text string) string { return strings.Join(strings.Fields(text), " ") },
}

func wrapWords(line string, width int) string {
	if len(line) <= width {
		return line
	}
	indent := len(line) - len(strings.TrimLeft(line, " "))
	at := strings.LastIndexByte(line[:width+1], ' ')
	if at < indent {
		if at = strings.IndexByte(line[width:], ' '); at < 0 {
			return line
		}
		at += width
	}
	return line[:at] + "\n" + wrapWords(strings.TrimLeft(line[at:], " "), width)
}

func wrapColumns(line string, width int) string {
	if len(line) <= width {
		return line
	}
	return line[:width] + "\n" + wrapColumns(line[width:], width)
}

// stacksOf describes the signal and frames of each crash.
func stacksOf(crashes []*crash.Crash) string {
	var out strings.Builder
	for _, c := range crashes {
		fmt.Fprintln(&out, c.Signal, c.FaultAddress)
		for _, stack := range c.Stacks {
			describeStack(&out, crash.Stack{Role: stack.Role, Frames: stack.Frames})
		}
	}
	return out.String()
}

// beyondRepair lists the samples that a rewrapping ruins: it cuts a line before
// anything marks it as part of a crash, or leaves too few cuts to show their width.
var beyondRepair = map[string][]string{
	"one line":       {"windows-hs-err", "jvm-hs-err-frames"},
	"terminal at 80": {"windows-c10", "windows-obs", "bugly-symbolized-mixed", "unity-logcat-window-resolved"},
	"mail at 76":     {"windows-c10", "windows-obs", "windows-unity-module-list", "apple-swift-backtrace-linux", "clickhouse-at-in", "unity-logcat-window-resolved"},
}

func assertSame[T any](t *testing.T, form string, want, got T) {
	t.Helper()
	if diff := gocmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", form, diff)
	}
}

// assertSameInEveryForm holds a text to its own result when it is saved or wrapped in another way.
func assertSameInEveryForm(t *testing.T, text string, isWrapped bool) {
	t.Helper()
	clean := readAll(t, text)
	for form, encode := range encodings {
		if got := readAll(t, encode(text)); !reflect.DeepEqual(clean, got) {
			assertSame(t, form, clean, got)
		}
	}
	for form, wrap := range wrappings {
		if !isWrapped {
			assertSame(t, form, stacksOf(clean), stacksOf(readAll(t, wrap(text))))
		}
	}
}

func TestSamplesInEveryForm(t *testing.T) {
	for _, s := range samples(t) {
		t.Run(s.name, func(t *testing.T) {
			isWrapped := strings.HasPrefix(s.name, "paste-")
			assertSame(t, "as it is", s.rows, rowsOf(readAll(t, s.text)))
			assertSameInEveryForm(t, s.text, isWrapped)
			for form, wrap := range rewrappings {
				if !isWrapped && !slices.Contains(beyondRepair[form], s.name) {
					assertSame(t, form, s.rows, rowsOf(readAll(t, wrap(s.text))))
				}
			}
		})
	}
}

// Each testdata/shapes/NAME.txt has beside it, in NAME.want, all that is to be read from it.
func TestShapesInEveryForm(t *testing.T) {
	// A bare list counts only as it stands, and what JSON or a web page has wrapped is not wrapped again.
	// Nor can Open MPI's ranks be told apart behind a prefix that is not known.
	asTheyStand := []string{
		"addresses", "addr2line-command", "names", "studio-export", "open-mpi",
		"addresses-with-library", "names-studio-debugger", "pc-frames-in-a-table", "play-path-broken",
	}
	for _, path := range glob(t, "testdata/shapes/*.txt") {
		name, text := strings.TrimSuffix(filepath.Base(path), ".txt"), string(fixture.Read(t, path))
		t.Run(name, func(t *testing.T) {
			assertSame(t, "as it is", string(fixture.Read(t, strings.TrimSuffix(path, "txt")+"want")), describe(readAll(t, text)))
			assertSameInEveryForm(t, text, slices.Contains(asTheyStand, name))
		})
	}
}

var partners = flag.Int("partners", 12, "how many others, on average, follow each sample in TestSamplesInPairs; 1000 is all")

// arePartners picks pairs by their names alone, so that a new sample makes no new pair of two old ones.
func arePartners(first, second sample, among int) bool {
	hash := sha256.Sum256([]byte(first.name + " " + second.name))
	return first.name == second.name || int(binary.BigEndian.Uint16(hash[:]))*among < *partners<<16
}

// Whatever stands before a crash, in the same file, takes none of its frames and gives it none.
func TestSamplesInPairs(t *testing.T) {
	all := samples(t)
	for _, first := range all {
		for _, second := range all {
			if !arePartners(first, second, len(all)) {
				continue
			}
			got := rowsOf(readAll(t, first.text+"\n"+prose+second.text))
			if want := slices.Concat(first.rows, second.rows); !slices.Equal(want, got) && (first.name != second.name || !slices.Equal(first.rows, got)) {
				t.Errorf("%s then %s: %d frames, want %d", first.name, second.name, len(got), len(want))
			}
		}
	}
}
