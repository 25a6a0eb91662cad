package logs

import (
	"bufio"
	"bytes"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"epitaph/internal/message"
)

// A savedLine is a line as the file has it, or one of two events.
type savedLine struct {
	text   string
	number int
	pause  bool // a live stream has kept us waiting
	end    bool
}

// savedLines cuts a file into lines, and passes over those above maxSavedLine.
type savedLines struct {
	scanner   *bufio.Scanner
	number    int
	searched  int  // bytes of the present line that are known to hold no line end
	skipping  bool // through a line that is too long
	firstLong int  // the number of the first such line
}

func newSavedLines(r io.Reader) *savedLines {
	s := &savedLines{scanner: bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))}
	s.scanner.Buffer(nil, 2*maxSavedLine)
	s.scanner.Split(s.split)
	return s
}

func (s *savedLines) split(data []byte, atEOF bool) (advance int, token []byte, err error) {
	end := bytes.IndexByte(data[s.searched:], '\n')
	switch {
	case end >= 0:
		end += s.searched
		advance = end + 1
	case atEOF && len(data) > 0, len(data) >= maxSavedLine:
		end, advance = len(data), len(data)
	default:
		s.searched = len(data)
		return 0, nil, nil
	}
	s.searched = 0
	if !s.skipping && end < maxSavedLine {
		return advance, data[:end], nil
	}
	if s.firstLong == 0 {
		s.firstLong = s.number + 1
	}
	if s.skipping = advance == end && !atEOF; s.skipping {
		return advance, nil, nil
	}
	return advance, data[:0], nil
}

func (s *savedLines) next() savedLine {
	if !s.scanner.Scan() {
		return savedLine{end: true}
	}
	s.number++
	return savedLine{text: s.scanner.Text(), number: s.number}
}

// problem says why not all of the file was read, or is nil.
func (s *savedLines) problem() error {
	if err := s.scanner.Err(); err != nil {
		return message.LogUnreadable.With(message.Args{message.Count: s.number, message.Cause: err})
	}
	if s.firstLong > 0 {
		return message.LogLineSkipped.With(message.Args{message.Count: s.firstLong, message.OtherCount: maxSavedLine >> 20})
	}
	return nil
}
