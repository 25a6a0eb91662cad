package breakpad

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/klauspost/compress/flate"

	"epitaph/internal/object"
)

// Writer writes a file as its functions come. Other readers want all FILE records first, and then
// all INLINE_ORIGIN records, so the origins and the functions, compressed, are held until the end.
type Writer struct {
	out                    *bufio.Writer // the part at hand: one of the next three
	head, originPart, body *bufio.Writer
	heldOrigins, heldBody  bytes.Buffer
	packer                 *flate.Writer

	base    uint64
	files   map[string]uint32
	origins map[Name]uint32

	function *Function
	lines    []row
	root     *call
	calls    map[callKey]*call
}

// call is one INLINE record, with the calls that were inlined into it.
type call struct {
	callKey
	ranges   []Range
	children []*call
}

type callKey struct {
	parent             *call
	origin, file, line uint32
}

// NewWriter starts a file. Errors are left for Close to return.
func NewWriter(out io.Writer, h Header, layout object.Layout) *Writer {
	w := &Writer{head: bufio.NewWriter(out), base: firstAddress(layout), files: map[string]uint32{}, origins: map[Name]uint32{}}
	w.packer, _ = flate.NewWriter(&w.heldBody, flate.BestSpeed) // only a bad level fails
	w.out, w.originPart, w.body = w.head, bufio.NewWriter(&w.heldOrigins), bufio.NewWriter(w.packer)
	system, codeID := "Linux", h.BuildID
	if h.IsWindows {
		system, codeID = "windows", h.CodeID
	}
	w.named(fmt.Sprintf("MODULE %s %s %s", system, h.Arch, cmp.Or(h.DebugID, noDebugID)), h.Name)
	if codeID != "" {
		w.named("INFO CODE_ID", strings.ToUpper(codeID))
	}
	for _, s := range layout.Segments {
		mode := "-"
		if s.Executable {
			mode = "x"
		}
		fmt.Fprintf(w.out, "%s %x %x %x %x %s\n", infoSegment, s.Address, s.Size, s.FileOffset, s.FileSize, mode)
	}
	for _, r := range layout.Code {
		fmt.Fprintf(w.out, "%s %x %x\n", infoCode, r.Start, r.End-r.Start)
	}
	if layout.Text.Valid {
		fmt.Fprintf(w.out, "%s %x\n", infoText, layout.Text.Value)
	}
	if layout.Fixed {
		fmt.Fprintln(w.out, infoFixed)
	}
	if layout.OffsetsKnown {
		fmt.Fprintln(w.out, infoOffsets)
	}
	return w
}

// Add gives some addresses of a function their inline chain, which is innermost first
// and is nil where there are no lines. Ranges must come in order. f's own Range is not used.
func (w *Writer) Add(f Function, r Range, frames []Frame) {
	if current := w.function; current == nil || current.Name != f.Name || current.Entry != f.Entry || current.End != r.Start {
		w.flush()
		f.Start = r.Start
		w.function, w.root, w.calls = &f, &call{}, map[callKey]*call{}
	}
	w.function.End = r.End
	if len(frames) == 0 {
		return
	}
	parent := w.root
	for i := len(frames) - 1; i > 0; i-- {
		parent = w.addCall(callKey{parent, w.originID(frames[i-1].Name), w.fileID(frames[i].File), uint32(frames[i].Line)}, r)
	}
	if frames[0].File != "" || frames[0].Line != 0 {
		w.addLine(row{Range: r, file: w.fileID(frames[0].File), line: uint32(frames[0].Line)})
	}
}

func (w *Writer) addCall(key callKey, r Range) *call {
	c := w.calls[key]
	if c == nil {
		c = &call{callKey: key}
		w.calls[key], key.parent.children = c, append(key.parent.children, c)
	}
	if n := len(c.ranges); n > 0 && c.ranges[n-1].End == r.Start {
		c.ranges[n-1].End = r.End
	} else {
		c.ranges = append(c.ranges, r)
	}
	return c
}

func (w *Writer) addLine(line row) {
	if n := len(w.lines); n > 0 {
		if last := &w.lines[n-1]; last.End == line.Start && last.file == line.file && last.line == line.line {
			last.End = line.End
			return
		}
	}
	w.lines = append(w.lines, line)
}

func (w *Writer) fileID(path string) uint32 {
	id, known := w.files[path]
	if !known {
		id = uint32(len(w.files))
		w.files[path] = id
		w.out = w.head
		w.named(fmt.Sprint("FILE ", id), path)
	}
	return id
}

func (w *Writer) originID(name Name) uint32 {
	id, known := w.origins[name]
	if !known {
		id = uint32(len(w.origins))
		w.origins[name] = id
		w.out = w.originPart
		w.withName(fmt.Sprint("INLINE_ORIGIN ", id), name)
	}
	return id
}

func (w *Writer) flush() {
	f := w.function
	if f == nil {
		return
	}
	w.out = w.body
	for _, alias := range f.Aliases {
		w.named(infoAlias, alias)
	}
	keyword := "FUNC"
	for _, other := range f.Folded {
		w.named(infoFolded, other)
	}
	if len(f.Folded) > 0 || f.Multiple {
		keyword = "FUNC m"
	}
	if f.Entry != f.Start {
		fmt.Fprintf(w.out, "%s %x\n", infoStart, f.Entry-w.base)
	}
	w.withName(fmt.Sprintf("%s %x %x 0", keyword, f.Start-w.base, f.End-f.Start), f.Name)
	w.writeCalls(w.root, 0)
	for _, line := range w.lines {
		text := w.appendRange(w.out.AvailableBuffer(), line.Range)
		w.endLine(appendDecimals(text, line.line, line.file))
	}
	w.function, w.lines = nil, w.lines[:0]
}

func (w *Writer) writeCalls(parent *call, depth uint32) {
	if depth == maxInlineDepth {
		return
	}
	for _, c := range parent.children {
		text := appendDecimals(append(w.out.AvailableBuffer(), "INLINE"...), depth, c.line, c.file, c.origin)
		for _, r := range c.ranges {
			text = w.appendRange(append(text, ' '), r)
		}
		w.endLine(text)
		w.writeCalls(c, depth+1)
	}
}

func (w *Writer) appendRange(text []byte, r Range) []byte {
	return strconv.AppendUint(append(strconv.AppendUint(text, r.Start-w.base, 16), ' '), r.End-r.Start, 16)
}

func appendDecimals(text []byte, numbers ...uint32) []byte {
	for _, n := range numbers {
		text = strconv.AppendUint(append(text, ' '), uint64(n), 10)
	}
	return text
}

func (w *Writer) withName(record string, name Name) {
	if name.Function != "" {
		w.named(infoSymbol, name.Symbol)
	}
	w.named(record, cmp.Or(name.Function, name.Symbol))
}

// A name is the only text that comes from a file, and must not start a record of its own.
var lineBreaks = strings.NewReplacer("\n", "\ufffd", "\r", "\ufffd")

func (w *Writer) named(record, name string) {
	w.endLine(append(w.out.AvailableBuffer(), record+" "+lineBreaks.Replace(cmp.Or(name, omitted))...))
}

func (w *Writer) endLine(text []byte) {
	_, _ = w.out.Write(append(text, '\n')) // bufio keeps the error for Flush
}

// Close writes what is left, and returns the first error in writing.
func (w *Writer) Close() error {
	w.flush()
	held := errors.Join(w.originPart.Flush(), w.body.Flush(), w.packer.Close())
	_, err := w.head.ReadFrom(io.MultiReader(&w.heldOrigins, flate.NewReader(&w.heldBody)))
	return cmp.Or(held, err, w.head.Flush())
}

// noDebugID is a GUID and an age of 0.
const noDebugID = "000000000000000000000000000000000"
