package logs

import (
	"slices"
	"strings"
)

// A line is one line of a report, with what wrapped it undone.
type line struct {
	// text is what parsers read. After splitPrefix it is trimmed, has single spaces and no known prefix.
	text   string
	whole  string // text before splitPrefix
	raw    string // for Crash.Log
	number int    // in the file; the lines of a report that was saved on one line share it
	cues   cueSet
	cut    bool // at maxLine
	runOn  bool // it was cut out of a report on one line
	pause  bool // no line: a live stream has kept us waiting
	// isJSON marks a line of JSON as the file has it, for the dialect that reads its keys. Its strings follow it, marked inJSON.
	isJSON, inJSON bool
	uncut          string // all of a line that was cut, from its first brace on

	takenBy *draft // the native crash that it is part of

	origin
	split    bool // splitPrefix has run
	prefixed bool // and found a prefix other than a quote mark
}

// A source yields the lines that a file's reports had before they were saved or pasted.
type source struct {
	nextSaved func() savedLine
	ended     bool
	ahead     []*line
	skeleton  []byte
	// header is that of the present entry in `logcat -v long`, which stands on a line of its own.
	header origin
	// The widths to which a terminal or a mail program has cut lines, once that is plain.
	columns, mailWidth int
	// inExport is set inside one of our exports, whose marks tell where each line ends.
	inExport bool
	hasEvent bool // a line of JSON has had a key of a crash service's event
}

// next returns the next line, or nil after the last.
func (s *source) next() *line {
	l := s.peek(0)
	if l == nil {
		return nil
	}
	s.drop()
	if l.cues != 0 && !s.inExport && !s.rejoinWideRow(l) {
		s.rejoin(l)
	}
	return l
}

func (s *source) drop() {
	if len(s.ahead) < 16 {
		s.ahead = slices.Delete(s.ahead, 0, 1) // keeps the array
	} else {
		s.ahead = s.ahead[1:]
	}
}

// peek returns the line that next would return after i others, or nil.
func (s *source) peek(i int) *line {
	for len(s.ahead) <= i && !s.ended {
		switch saved := s.nextSaved(); {
		case saved.end:
			s.ended = true
		case saved.pause:
			s.ahead = append(s.ahead, &line{pause: true})
		default:
			s.unwrap(saved)
		}
	}
	if i >= len(s.ahead) {
		return nil
	}
	return s.ahead[i]
}

// unwrap queues the lines that one line of the file holds.
func (s *source) unwrap(saved savedLine) {
	text := strings.TrimRight(saved.text, "\r")
	if isPlain(text) {
		s.queue(text, text, saved.number)
		return
	}
	for part := range strings.SplitSeq(cleanBytes(text), "\r") {
		lines, isJSON := s.unpack(part)
		if isJSON {
			s.queueJSON(part, saved.number)
		}
		first := len(s.ahead)
		for _, packed := range lines {
			for _, raw := range splitBlocks(packed) {
				s.queue(unescape(raw), raw, saved.number)
			}
		}
		for _, l := range s.ahead[first:] {
			l.inJSON = isJSON
		}
	}
}

func (s *source) queue(text, raw string, number int) {
	if header, ok := longHeader(text); ok {
		s.header = header
		return
	}
	cues := s.cuesIn(text)
	if cues != 0 {
		if parts := splitRunOn(text); parts != nil {
			for _, part := range parts {
				l := s.newLine(part, part, number, s.cuesIn(part))
				l.runOn = true
				s.ahead = append(s.ahead, l)
			}
			return
		}
	}
	s.ahead = append(s.ahead, s.newLine(text, raw, number, cues))
}

func (s *source) newLine(text, raw string, number int, cues cueSet) *line {
	kept := truncate(text, maxLine)
	uncut := ""
	if len(kept) < len(text) {
		uncut = text[max(0, strings.IndexByte(text, '{')):]
	}
	return &line{
		uncut: uncut, text: kept, whole: kept, raw: truncate(raw, maxLine), cut: len(kept) < len(text),
		number: number, cues: cues, origin: s.header,
	}
}

func (s *source) cuesIn(text string) cueSet {
	s.skeleton = appendSkeleton(append(s.skeleton[:0], ' '), text) // so that a cue can start at a word
	s.skeleton = append(s.skeleton, '\n')                          // or end the line
	return allCues().find(s.skeleton)
}

// truncate cuts text to at most size bytes of whole characters.
func truncate(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return strings.Clone(strings.ToValidUTF8(text[:size], ""))
}
