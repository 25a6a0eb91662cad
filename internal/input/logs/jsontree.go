package logs

import "strings"

// A jsonValue is an object, an array, or the text of anything else. A nil one is empty.
type jsonValue struct {
	key      string // in lowercase with no "_", since services spell their keys both ways
	text     string
	children []*jsonValue
}

// get follows a path of keys.
func (v *jsonValue) get(keys ...string) *jsonValue {
	if v == nil || len(keys) == 0 {
		return v
	}
	for _, child := range v.children {
		if child.key == keys[0] {
			return child.get(keys[1:]...)
		}
	}
	return nil
}

func (v *jsonValue) at(keys ...string) string {
	if v = v.get(keys...); v == nil || v.text == "null" {
		return ""
	}
	return v.text
}

func (v *jsonValue) items(keys ...string) []*jsonValue {
	if v = v.get(keys...); v == nil {
		return nil
	}
	return v.children
}

// walk visits v and, wherever visit returns true, what it holds.
func (v *jsonValue) walk(visit func(*jsonValue) bool) {
	if visit(v) {
		for _, child := range v.children {
			child.walk(visit)
		}
	}
}

const (
	maxJSONValues = 2_000_000
	maxJSONDepth  = 64
)

// A jsonScanner builds a tree of JSON that comes a line at a time. encoding/json will not do: people paste
// a piece from the middle of a document, with its brackets unbalanced and its strings cut by wrapping.
type jsonScanner struct {
	open     []*jsonValue // open[0] stands for what was left out around the text
	key      string
	token    []byte
	hasToken bool
	inString bool
	escaped  bool
	values   int
	deepest  int // in place of maxJSONDepth
	tooDeep  int // brackets open past maxJSONDepth
	wraps    int // closing brackets that nothing opened
}

func (s *jsonScanner) root() *jsonValue {
	if s.open == nil {
		s.open = []*jsonValue{{}}
	}
	return s.open[0]
}

func (s *jsonScanner) isInside() bool { return len(s.open) > 1 || s.inString }

func (s *jsonScanner) feed(text string) {
	s.root()
	for i := range len(text) {
		switch c := text[i]; {
		case s.inString:
			s.inString = s.escaped || c != '"'
			s.escaped = !s.escaped && c == '\\'
			if s.inString && len(s.token) < maxLine {
				s.token = append(s.token, c)
			}
		case c == '"':
			s.endToken()
			s.inString, s.hasToken = true, true
		case c == ':':
			s.key = strings.ToLower(strings.ReplaceAll(string(s.token), "_", ""))
			s.token, s.hasToken = s.token[:0], false
		case c == '{' || c == '[':
			s.push()
		case c == '}' || c == ']':
			s.endToken()
			s.pop()
		case c == ',':
			s.endToken()
		case isWordByte(c) && len(s.token) < maxLine, c == '-' && !s.hasToken:
			s.token, s.hasToken = append(s.token, c), true
		}
	}
}

func (s *jsonScanner) add(text string) *jsonValue {
	value := &jsonValue{key: s.key, text: text}
	if s.values++; s.values <= maxJSONValues && s.tooDeep == 0 {
		parent := s.open[len(s.open)-1]
		parent.children = append(parent.children, value)
	}
	s.key, s.token, s.hasToken = "", s.token[:0], false
	return value
}

func (s *jsonScanner) endToken() {
	if s.hasToken {
		s.add(decodeBackslashes(string(s.token)))
	}
}

func (s *jsonScanner) push() {
	if value := s.add(""); len(s.open) < max(maxJSONDepth, s.deepest) {
		s.open = append(s.open, value)
	} else {
		s.tooDeep++
	}
}

func (s *jsonScanner) pop() {
	switch {
	case s.tooDeep > 0:
		s.tooDeep--
	case len(s.open) > 1:
		s.open = s.open[:len(s.open)-1]
	case s.wraps < maxJSONDepth:
		s.open[0], s.wraps = &jsonValue{children: []*jsonValue{s.open[0]}}, s.wraps+1
	}
}
