package notation

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"epitaph/internal/crash"
	"epitaph/internal/message"
)

// Tone is how a piece of text looks on a terminal: the parameters of an SGR code.
type Tone string

// The tones.
const (
	Plain   Tone = ""
	Strong  Tone = "1"
	Faint   Tone = "2"
	Alarm   Tone = "1;31"
	Good    Tone = "32"
	Warning Tone = "33"
	Source  Tone = "36"
)

// Writer writes the notation. It keeps the first error for Flush.
type Writer struct {
	message.Printer
	out    *bufio.Writer
	colour bool
	said   map[string]bool // the gists of the reasons given under frames
}

// NewWriter returns a Writer, which uses tones only if colour is set.
func NewWriter(ctx context.Context, w io.Writer, colour bool) *Writer {
	return &Writer{Printer: message.In(ctx), out: bufio.NewWriterSize(w, 64<<10), colour: colour, said: map[string]bool{}}
}

// Flush writes what is buffered, and returns the first error.
func (w *Writer) Flush() error { return w.out.Flush() }

// Paint returns text in a tone.
func (w *Writer) Paint(tone Tone, text string) string {
	if !w.colour || tone == Plain || text == "" {
		return text
	}
	return "\x1b[" + string(tone) + "m" + text + "\x1b[0m"
}

// Line writes parts, which must be printable already, as one line.
func (w *Writer) Line(parts ...string) {
	for _, part := range parts {
		_, _ = w.out.WriteString(part)
	}
	_ = w.out.WriteByte('\n')
}

// Signpost returns what ends the heading of a crash, by which a Reader finds it among other text.
func (w *Writer) Signpost(index, count int) string {
	if count == 1 {
		return " " + w.Label("signpost.only")
	}
	return " " + w.Label("signpost.one-of", index+1, count)
}

// signpostStart is the same in every language.
const signpostStart = " (Epitaph "

// labelWidth is that of the longest label, with its colon and a space.
const labelWidth = len(EvidenceLabel) + 2

// Labelled writes "Label:    " and parts.
func (w *Writer) Labelled(label string, parts ...string) {
	label = w.Word(label)
	columns := (len(label) + utf8.RuneCountInString(label)) / 2 // a Chinese character has three bytes, and takes two
	padding := strings.Repeat(" ", max(1, labelWidth-columns-1))
	w.Line(append([]string{w.Paint(Faint, label+":"), padding}, parts...)...)
}

// Facts writes what the log says of the crash as a whole.
func (w *Writer) Facts(c *crash.Crash) {
	for i, f := range facts {
		head, items := field(*f.head(c), marksStart), f.marks.list(w, nil, c)
		if head != "" || len(items) > 0 {
			w.Labelled(f.label, strings.TrimLeft(head+bracket(items), " "))
		}
		if i == 0 {
			w.lastWords(c)
		}
	}
}

// annotationLabel starts the line of one of Crashpad's.
const annotationLabel = "Recorded"

func (w *Writer) lastWords(c *crash.Crash) {
	if said := strings.TrimSpace(c.Message); said != "" {
		lines := strings.SplitN(said, "\n", maxMessageLines+1)
		if len(lines) > maxMessageLines {
			lines[maxMessageLines] = "…"
		}
		w.Labelled(messageLabel, Printable(lines[0]))
		for _, line := range lines[1:] {
			w.Line(strings.Repeat(" ", labelWidth-len(quotePrefix)), strings.TrimSpace(quotePrefix+Printable(line)))
		}
	}
	for _, a := range c.Annotations {
		w.Labelled(annotationLabel, Printable(message.Excerpt(a.String())))
	}
	for _, cause := range c.Causes {
		w.Labelled(logSaysLabel, Printable(cause))
	}
}

// registersPerLine fit in 100 columns at 64 bits each.
const registersPerLine = 4

// Registers writes a stack's registers, with those together of which the same is noted.
func (w *Writer) Registers(s *crash.Stack) {
	w.Line(w.Paint(Strong, w.Word(RegistersHeading)))
	var notes []string
	cells, width := map[string][]string{}, 0
	for _, r := range s.Registers {
		width = min(max(width, len(r.Name)), maxColumn)
	}
	for _, r := range s.Registers {
		note := w.Text(r.Note)
		if note != "" && cells[note] == nil {
			notes = append(notes, note)
		}
		cells[note] = append(cells[note], fmt.Sprintf("%-*s %-18s", width, moduleField(cmp.Or(r.Name, "?")), crash.At(r.Value.Value)))
	}
	for _, note := range append(notes, "") {
		for row := range slices.Chunk(cells[note], registersPerLine) {
			if line := "  " + strings.Join(row, " "); note == "" {
				w.Line(strings.TrimRight(line, " "))
			} else {
				w.Line(line, w.Paint(Faint, bracket([]string{Printable(note)})))
			}
		}
	}
}

// Instructions writes the code around the pc.
func (w *Writer) Instructions(instructions []crash.Instruction) {
	w.Line(w.Paint(Strong, w.Word(InstructionsHeading)))
	for _, i := range instructions {
		line := i.Address.String() + "  " + Printable(i.Text)
		if i.Current {
			w.Line(w.Paint(Strong, "  => "+line))
		} else {
			w.Line("     ", line)
		}
	}
}

// Modules writes the list that a crash's frames leave their build ids to, after an empty line.
func (w *Writer) Modules(modules Modules) {
	if len(modules.names) == 0 {
		return
	}
	w.Line()
	w.Line(w.Paint(Strong, w.Word(ModulesHeading)))
	for _, name := range modules.names {
		w.Line("  ", moduleField(name), w.Paint(Faint, bracket(modules.marksOf(w, nil, name))))
	}
}

// LibraryName is a library's key, which the command's flags take. The page has none, and gives the module's name.
func LibraryName(p message.Printer, l *crash.Library) string {
	if p.ForPage {
		return cmp.Or(l.Module, l.Key)
	}
	return cmp.Or(l.Key, l.Module)
}

// Library writes the first line of an entry under LibrariesHeading, with its standing and its size first.
// Given the modules of a report's only crash, the entries take the place of Modules.
func (w *Writer) Library(l *crash.Library, modules Modules, tone Tone, standing, size string) {
	rest := []string{size}
	if modules.shared[l.Module] != nil {
		rest = modules.marksOf(w, rest, l.Module)
	} else {
		id := map[crash.IDKind]crash.ModuleID{"": {Build: l.BuildID}, crash.DebugIDKind: {Debug: l.BuildID}, crash.CodeIDKind: {Code: l.BuildID}}[l.IDKind]
		rest = moduleMarks.list(w, rest, &crash.Frame{ID: id, Answer: crash.Answer{Owner: l.Owner}})
	}
	w.Line("  ", w.Paint(Strong, moduleField(LibraryName(w.Printer, l))), marksStart,
		w.Paint(tone, standing), w.Paint(Faint, ", "+strings.Join(rest, ", ")), "]")
}
