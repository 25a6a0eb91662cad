package notation

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/names"
)

// stackReader reads the lines of one stack.
type stackReader struct {
	stack         *crash.Stack
	usual         crash.Frame
	started       int  // how many frames have had their first line
	chainIsOpen   bool // the last line was marked as inlined
	readingIsOpen bool // and so was the last of a reading
}

func (s *stackReader) heading(line string) {
	line, isCore := strings.CutPrefix(line, coreNoun)
	s.stack.Title, line = cutField(strings.TrimPrefix(line, stackNouns[s.stack.Role]), marksStart)
	items, _ := splitMarks(line)
	if isCore {
		s.stack.Core = &crash.Core{}
		s.stack.Core.ID, _ = strconv.Atoi(s.stack.Title)
		coreMarks.apply(items, s.stack.Core)
		s.stack.Title = s.stack.Core.Title()
	}
	stackMarks.apply(items, s.stack)
	addressMarks.apply(items, &s.usual)
}

// starts returns what reads line, or nil. Frames count from 0, which keeps out another tool's frames that follow ours.
func (s *stackReader) starts(line string) func(string) {
	switch number, _ := cutWord(line); {
	case number == "#"+strconv.Itoa(s.started):
		s.started++
		return s.frame
	case strings.HasPrefix(line, strings.TrimSpace(thrownPrefix)) && s.started == 0:
		return s.thrown
	case isQuote(line) && s.started == 0:
		return s.wait
	case strings.HasPrefix(line, reasonPrefix) && s.started == 0:
		return s.correction
	case s.started == 0:
		return nil
	case strings.HasPrefix(line, printedPrefix):
		return s.printed
	case strings.HasPrefix(line, readingPrefix):
		return s.reading
	case strings.HasPrefix(line, foldedPrefix):
		return s.folded
	case strings.HasPrefix(line, reasonPrefix), isQuote(line):
		return ignore
	}
	return nil
}

func (s *stackReader) last() *crash.Frame { return &s.stack.Frames[len(s.stack.Frames)-1] }

func (s *stackReader) wait(line string) {
	if line = strings.TrimSpace(line[1:]); s.stack.Core != nil {
		s.stack.Core.ErrorText = line
	} else if s.stack.Thrown != nil {
		s.thrownMessage(line)
	} else {
		s.stack.Waits = append(s.stack.Waits, line)
	}
}

func (s *stackReader) correction(line string) {
	if s.stack.Core != nil {
		s.stack.Core.Correction = quotation(line[len(reasonPrefix):])
	}
}

func (s *stackReader) frame(line string) {
	_, line = cutWord(line)
	line = strings.TrimSpace(line)
	var f crash.Frame
	rest, ok := cutWhere(line, &f)
	if f.Role = usualRole(&s.usual, len(s.stack.Frames)); f.Address.Valid {
		f.Basis = cmp.Or(f.Basis, s.usual.Basis)
	}
	s.stack.Frames = append(s.stack.Frames, f)
	// A damaged line may have lost a mark that changes the address's meaning, so it stays as text.
	if !ok || !s.addLink(rest) {
		*s.last() = crash.Frame{Text: line}
	}
}

func (s *stackReader) link(line string) {
	if !s.addLink(" " + line) {
		s.last().Locations = nil
	}
}

func (s *stackReader) addLink(line string) bool {
	at, items, ok := parseLocation(line)
	l, f := link{Location: at}, s.last()
	linkMarks.apply(items, &l)
	for _, table := range []marks[crash.Frame]{answerMarks, addressMarks, placeMarks, moduleMarks} {
		table.apply(items, f)
	}
	switch {
	case l.notNative, l.Function == crash.OmittedFrame:
		f.Text = l.Function
	case l.Function != "" || l.File != "" || l.inlined:
		f.Locations = append(f.Locations, l.Location)
	}
	if l.named || l.loggedOffset.Valid {
		f.Printed = []crash.Location{{Function: l.Function, Symbol: l.Function, Offset: l.loggedOffset, From: crash.FromLog}}
	}
	s.chainIsOpen = l.inlined
	return ok
}

func (s *stackReader) printed(line string) {
	if at, items, ok := parseLocation(" " + line[len(printedPrefix):]); ok && isJavaText(at.Function, items) {
		s.last().Text = at.Function
	} else if ok {
		at.Symbol, at.Function, at.From = at.Function, names.Demangle(at.Function), crash.FromLog
		s.last().Printed = append(s.last().Printed, at)
	}
}

func (s *stackReader) folded(line string) {
	function, _ := cutField(line[len(foldedPrefix):])
	s.last().Folded = append(s.last().Folded, function)
}

// settle fills in what a frame's lines say by leaving it out.
func settle(f *crash.Frame) {
	for i := range f.Locations {
		f.Locations[i].Symbol = f.Locations[i].Function
	}
	onlyLogged := !slices.ContainsFunc(f.Locations, func(l crash.Location) bool { return l.From != crash.FromLog })
	if len(f.Printed) == 0 && onlyLogged {
		f.Printed = f.Locations
	}
	if f.Text != "" && len(f.Locations) == 0 {
		f.Status = cmp.Or(f.Status, crash.NoModule)
	}
	if len(f.Locations) > 0 {
		f.Status = cmp.Or(f.Status, crash.Resolved)
	}
}
