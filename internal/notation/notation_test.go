package notation_test

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/input/logs"
	"epitaph/internal/message"
	"epitaph/internal/notation"
)

func write(c *crash.Crash, colour bool) string { return writeIn(message.English, c, colour) }

func writeIn(language message.Language, c *crash.Crash, colour bool) string {
	var text strings.Builder
	w, modules := notation.NewWriter(message.Printer{Language: language}.Context(), &text, colour), notation.ModulesOf(c)
	w.Line("SIGSEGV", w.Signpost(0, 1))
	w.Line()
	w.Facts(c)
	for i := range c.Stacks {
		w.Line()
		if w.Stack(&c.Stacks[i], modules); len(c.Stacks[i].Registers) > 0 {
			w.Line()
			w.Registers(&c.Stacks[i])
		}
	}
	w.Modules(modules)
	_ = w.Flush()
	return text.String()
}

func read(text string) (crashes []*crash.Crash) {
	_ = logs.Read(strings.NewReader(text), func(c *crash.Crash) bool {
		crashes = append(crashes, c)
		return true
	})
	return crashes
}

// asWritten ignores what tells how a crash was read.
var asWritten = cmpopts.IgnoreFields(crash.Crash{}, "FromReport", "Log")

func at(function, file string, line int) crash.Location {
	return crash.Location{Function: function, Symbol: function, File: file, Line: line}
}

func logged(function string, offset uint64) []crash.Location {
	return []crash.Location{{Function: function, Symbol: function, Offset: crash.At(offset), From: crash.FromLog}}
}

// sample has a frame of each shape.
func sample() *crash.Crash {
	frame := func(module string, address uint64, f crash.Frame) crash.Frame {
		f.Module, f.Path, f.Address = module, module, crash.At(address)
		if f.Basis == "" {
			f.Basis = crash.AndroidPC
		}
		if f.Role == "" {
			f.Role = crash.Call
		}
		return f
	}
	mangled := []crash.Location{{Function: "geo::fit(int)", Symbol: "_ZN3geo3fitEi", Offset: crash.At(0x1c), From: crash.FromLog}}
	return &crash.Crash{
		Source: "bug report.zip!tombstone_03", Line: 12, Dialect: "tombstone", Signal: "SIGSEGV", SignalCode: "SEGV_MAPERR",
		FaultAddress: crash.At(0), Access: crash.Read, Message: "check failed:\n#0 not a frame", Causes: []string{"null pointer dereference"},
		ABI: arch.ARM64, OS: "Android", OSVersion: "10", Device: "Heron 7", Fingerprint: "acme/heron:10/a,b", Time: "2025-04-14 17:50:55",
		Process: "org.fernway.atlas", PID: 4821, UID: "10234", CommandLine: `atlas --title "a, b"`,
		Stacks: []crash.Stack{{
			Title: `渲染 "main"`, Crashed: true, TID: 4830,
			Registers: []crash.Register{{Name: "x0", Value: crash.At(0)}, {Name: "pc", Value: crash.At(0x7b2a1a48)}},
			Frames: []crash.Frame{
				frame("libatlas.so", 0x2a1a48, crash.Frame{Role: crash.Exact, Shared: crash.Shared{FaultOffsets: map[string]uint64{"x0": 0, "x8": 16}}, ID: crash.BuildID("83ccc3e1"), Answer: crash.Answer{Status: crash.Resolved, Folded: []string{"atlas::twin()"}, Locations: []crash.Location{
					{Function: "atlas::Ring<long, 8>::at(long)", Symbol: "atlas::Ring<long, 8>::at(long)", File: "/src/my ring.h", Line: 7, Column: 12},
					at("run(int (&) [3])::(lambda at /src/a.cc:3:1)", `C:\src\a.cc`, 10), at("stage0()", "unit0.cc", 0),
				}}}),
				frame("libgeo.so", 0x33c88, crash.Frame{Answer: crash.Answer{Status: crash.Missing, Locations: logged("geo::run()", 104)}, Printed: logged("geo::run()", 104)}),
				frame("libgeo.so", 0x33d00, crash.Frame{Answer: crash.Answer{Status: crash.Resolved, Match: crash.ByName, Locations: []crash.Location{at("geo::go()", "geo.cc", 3)}}, Printed: logged("geo::go()", 8)}),
				{Text: "at org.fernway.Map.draw (Map.java:12)", Role: crash.Call, Answer: crash.Answer{Status: crash.NoModule}},
				frame("base.apk", 0x1000, crash.Frame{MapOffset: crash.At(0x4000), ID: crash.BuildID("aa"), Answer: crash.Answer{Status: crash.Mismatch}}),
				frame("base.apk", 0x2000, crash.Frame{MapOffset: crash.At(0x9000), Answer: crash.Answer{Status: crash.Missing}}),
				frame("libc++.so", 0x7f00001234, crash.Frame{Basis: crash.Absolute, Role: crash.Return, Answer: crash.Answer{Owner: crash.System, Status: crash.NoBase}}),
				{Module: "my app", Path: "my app", Role: crash.Call, Answer: crash.Answer{Status: crash.Missing, Locations: logged("geo::fit(int)", 0x1c)}, Printed: mangled},
				{Path: "<anonymous:7b00>", Address: crash.At(0x40), Basis: crash.AndroidPC, Role: crash.Call, Answer: crash.Answer{Status: crash.NoModule}},
				{Address: crash.At(0x5500001234), Basis: crash.Absolute, Role: crash.Call, Answer: crash.Answer{Status: crash.Resolved, BaseFrom: crash.BaseInferred, Match: crash.Forced, Locations: []crash.Location{at("main", "main.c", 1)}}},
			},
		}, {
			Role: crash.Deallocation, Waits: []string{"waiting to lock <0x0a1b>"},
			Frames: []crash.Frame{frame("libatlas.so", 0x10, crash.Frame{ID: crash.BuildID("83ccc3e1"), Basis: crash.FileOffset, Answer: crash.Answer{Status: crash.Stripped}})},
		}, {
			Title: "vector core 17", Core: &crash.Core{ID: 17, Kind: crash.VectorCore, Chip: "0", ErrorWords: "0, 0x8000, 0", Unit: "MTE", ErrorText: "The address is out of range."},
			Frames: []crash.Frame{{
				Module: "Add_mix_aic", Path: "Add_mix_aic", Address: crash.Between(0x20, 0), Basis: crash.EntryRelative, Role: crash.Exact, Answer: crash.Answer{Status: crash.Missing},
				Kernel: crash.KernelHints{Corrected: crash.At(0x4ec), Core: crash.VectorCore, TilingKey: "3", EntryBits: crash.At(0xa00)},
			}},
		}},
	}
}

func wrap(text string, width int) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		column := 0
		for word := range strings.FieldsSeq(line) {
			if column > 0 && column+len(word) > width {
				out.WriteString("\n")
				column = 0
			} else if column > 0 {
				out.WriteString(" ")
			}
			out.WriteString(word)
			column += len(word) + 1
		}
		out.WriteString("\n")
	}
	return out.String()
}

func TestACrashIsReadBackAfterATripThroughATicket(t *testing.T) {
	for _, language := range message.Languages {
		t.Run(language.Tag(), func(t *testing.T) { testTripsIn(t, language) })
	}
}

func testTripsIn(t *testing.T, language message.Language) {
	text := writeIn(language, sample(), false)
	for name, pasted := range map[string]string{
		"as written":       text,
		"in colour":        writeIn(language, sample(), true),
		"CRLF":             strings.ReplaceAll(text, "\n", "\r\n"),
		"quoted in a mail": "> > " + strings.ReplaceAll(text, "\n", "\n> > "),
		"spaces collapsed": regexp.MustCompile(` +`).ReplaceAllString(text, " "),
		"no-break spaces":  strings.ReplaceAll(text, "  ", "\u00a0 "),
		"wrapped at 72":    wrap(text, 72),
		"wrapped at 50":    wrap(text, 50),
		"quoted twice":     text + "\nAgain:\n\n" + wrap(text, 72),
	} {
		t.Run(name, func(t *testing.T) {
			crashes := read(pasted)
			if diff := cmp.Diff([]*crash.Crash{sample()}, crashes, asWritten); diff != "" {
				t.Errorf("(-written +read)\n%s\n%s", diff, pasted)
			}
		})
	}
}

func TestTheTextAroundAnExportIsLeftAlone(t *testing.T) {
	const before, after = "Hello, we see this (Epitaph report) a lot:\n\n", "Thread 1 (LWP 7):\n#0  0x00007f12 in abort ()\n"
	crashes := read(before + write(sample(), false) + "\n" + after)
	if len(crashes) != 2 || !crashes[0].FromReport || crashes[1].Dialect != "gdb" {
		t.Errorf("got %+v", crashes)
	}
}

func TestAFrameWhoseMarksAreCutOffGivesNoAddress(t *testing.T) {
	text := write(sample(), false)
	cut, _, _ := strings.Cut(text, ", return address")
	crashes := read(cut)
	if last := crashes[0].Stacks[0].Frames[6]; last.Address.Valid || !strings.Contains(last.Text, "libc++.so") {
		t.Errorf("got %+v", last)
	}
}

func TestAnyTextSurvivesInAnyField(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		" at ", "at", " [", "]", ", ", `"`, `\`, "+0x1", "@0x2", "-0x3", "0x", ":12", "-", " ", "#1", "! ", "| ", "> ", "```", "\n", "\x1b[31m", "\u202e", "\u00a0",
		"inlined", "a", "é", "Thread", "Modules", "in the log: ", " (Epitaph report)", "## ", "- **", ", and the build ids", "</details>",
		"内联", "线程", "模块", "日志原文: ", "可能是: ", ":", " (Epitaph 报告)", "，以及 build id",
	})
	text := rapid.Map(rapid.SliceOfN(pieces, 1, 4), func(parts []string) string { return strings.Join(parts, "") })
	rapid.Check(t, func(t *rapid.T) {
		location := func() crash.Location {
			return at(text.Draw(t, "function"), text.Draw(t, "file"), rapid.IntRange(0, 1).Draw(t, "line"))
		}
		module := text.Filter(func(s string) bool { return !strings.ContainsAny(s, "[</") }).Draw(t, "module")
		c := &crash.Crash{Dialect: "gdb", Process: text.Draw(t, "process"), CommandLine: text.Draw(t, "command"), Stacks: []crash.Stack{{
			Title: text.Draw(t, "title"),
			Frames: []crash.Frame{
				{
					Module: module, Address: crash.At(16), Basis: crash.FileRelative, Role: crash.Exact, ID: crash.BuildID("ab"),
					Answer: crash.Answer{Status: crash.Resolved, Locations: []crash.Location{location(), location()}, Folded: []string{text.Draw(t, "folded")}},
				},
				{Text: text.Draw(t, "text"), Answer: crash.Answer{Status: crash.NoModule}},
			},
		}}}
		written := writeIn(rapid.SampledFrom(message.Languages).Draw(t, "language"), c, false)
		if strings.ContainsFunc(written, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) || regexp.MustCompile("(?m)^ {0,3}```").MatchString(written) {
			t.Fatalf("a control code or a fence in\n%s", written)
		}
		crashes := read(written)
		if diff := cmp.Diff([]*crash.Crash{c}, crashes, asWritten, cmpopts.IgnoreFields(crash.Frame{}, "Path")); diff != "" {
			t.Fatalf("(-written +read)\n%s\n%s", diff, written)
		}
	})
}

func TestPrintable(t *testing.T) {
	for text, want := range map[string]string{
		"渲染 café":          "渲染 café",
		"a\x1b[2Jb\tc\r\n": `a\x1b[2Jb c\r\n`,
		"\u009b\u202eabc":  `\u009b\u202eabc`,
		"\x9b":             "\ufffd",
	} {
		if got := notation.Printable(text); got != want {
			t.Errorf("Printable(%q) = %q, want %q", text, got, want)
		}
	}
}

func FuzzReader(f *testing.F) {
	f.Add(write(sample(), false))
	f.Add(writeIn(message.Chinese, sample(), false))
	f.Add(wrap(write(sample(), true), 40))
	f.Fuzz(func(t *testing.T, text string) {
		crashes := read(text)
		for _, c := range crashes {
			if again := read(write(c, false)); len(again) != 1 || len(again[0].Stacks) != len(c.Stacks) {
				t.Errorf("what was read does not read again:\n%s", write(c, false))
			}
		}
	})
}

// The file was written before the marks and the signpost had translations.
func TestAChineseExportWithEnglishMarksIsStillRead(t *testing.T) {
	saved, err := os.ReadFile("testdata/chinese-with-english-marks.txt")
	if diff := cmp.Diff([]*crash.Crash{sample()}, read(string(saved)), asWritten); err != nil || diff != "" {
		t.Errorf("%v (-written +read)\n%s", err, diff)
	}
}

func TestAChineseExportHasNoEnglishMark(t *testing.T) {
	text := writeIn(message.Chinese, sample(), false)
	if left := regexp.MustCompile(`report\)|inlined|crashed|missing|address|offset|in the log|same code`).FindAllString(text, -1); len(left) != 1 {
		t.Errorf("only the core's own text should say \"address\", but %q are in\n%s", left, text)
	}
}
