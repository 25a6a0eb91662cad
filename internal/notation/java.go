package notation

import (
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/java"
)

// A Java exception stands under its stack's heading, and a retraced frame above what the log printed:
//
//	Caused by
//	  thrown: org.fernway.Jam [in the log a.d, frames in common 12]
//	  | the lid is shut
//	  #0  -  org.fernway.Dial.spin at Dial.kt:17
//	         in the log: a.b.c(SourceFile:3) [not native]
//	  #1  -  a.b.d(Unknown Source) [not native, ambiguous]
//	         may be: org.fernway.Dial.open
//	         may be: org.fernway.Dial.shut
const (
	thrownPrefix  = "thrown: "
	readingPrefix = "may be: "
)

var thrownMarks = marks[crash.Thrown]{
	text("in the log", func(t *crash.Thrown) *string { return &t.Printed.Class }),
	number("frames in common", func(t *crash.Thrown) *int { return &t.Shared }),
}

func (l *stackLayout) thrown(t *crash.Thrown) {
	if t == nil {
		return
	}
	marked := *t
	if marked.Printed.Class == t.Class {
		marked.Printed.Class = ""
	}
	l.Line("  ", l.Paint(Faint, l.prefix(thrownPrefix)), l.Paint(Strong, field(t.Class, marksStart)), l.Paint(Faint, bracket(thrownMarks.list(l.Writer, nil, &marked))))
	if t.Message != "" {
		for _, line := range strings.SplitN(t.Message, "\n", maxMessageLines) {
			l.Line("  ", strings.TrimSpace(quotePrefix+Printable(line)))
		}
	}
}

func (s *stackReader) thrown(line string) {
	s.stack.Thrown = &crash.Thrown{}
	s.stack.Thrown.Class, line = cutField(" "+strings.TrimPrefix(line, strings.TrimSpace(thrownPrefix)), marksStart)
	items, _ := splitMarks(line)
	thrownMarks.apply(items, s.stack.Thrown)
}

// thrownMessage reads a line of the exception's message.
func (s *stackReader) thrownMessage(line string) {
	t := s.stack.Thrown
	if t.Message = strings.TrimPrefix(t.Message+"\n"+line, "\n"); t.Printed.Class != "" {
		t.Printed.Message = t.Message
	}
}

// isRetraced reports whether a mapping gave a Java frame names that take the place of the log's.
func isRetraced(f *crash.Frame) bool {
	return f.Kind == crash.ManagedCode && f.Depth() > crash.TellsNothing
}

// IsIdleOffset reports whether an offset says nothing: ART prints "a.b.c+0" for a method whose position it does not know.
func IsIdleOffset(f *crash.Frame, offset crash.Addr) bool {
	return f.Kind == crash.ManagedCode && offset == crash.At(0)
}

// javaLines writes what stands under a Java frame's links.
func (l *stackLayout) javaLines(f *crash.Frame) {
	if f.Text != "" && isRetraced(f) {
		l.Line(l.indent, l.Paint(Faint, l.prefix(printedPrefix)+functionField(f.Text)+bracket(linkMarks.list(l.Writer, nil, &link{notNative: true}))))
	}
	for _, chain := range f.Readings {
		for i := range chain {
			marks := linkMarks.list(l.Writer, nil, &link{inlined: i+1 < len(chain)})
			l.Line(l.indent, l.Paint(Warning, strings.TrimSpace(l.prefix(readingPrefix))), l.location(f, &chain[i], false), l.Paint(Faint, bracket(marks)))
		}
	}
}

// reading reads one call of a reading.
func (s *stackReader) reading(line string) {
	at, items, ok := parseLocation(" " + line[len(readingPrefix):])
	if !ok {
		return
	}
	l, f := link{Location: at}, s.last()
	linkMarks.apply(items, &l)
	if l.Symbol = l.Function; !s.readingIsOpen || len(f.Readings) == 0 {
		f.Readings = append(f.Readings, nil)
	}
	last := &f.Readings[len(f.Readings)-1]
	*last, s.readingIsOpen = append(*last, l.Location), l.inlined
}

// isJavaText reports whether the marks of an "in the log" line make it a frame's Text.
func isJavaText(text string, items []string) bool {
	var l link
	linkMarks.apply(items, &l)
	_, isFrame := java.ParseFrame(text)
	return l.notNative && isFrame
}
