package r8

import (
	"slices"
	"strconv"
	"strings"

	"epitaph/internal/java"
	"epitaph/internal/message"
)

// Class is one class of the shrunk program.
type Class struct {
	Name string // the original one

	mapping   *Mapping
	firstLine int
	text      []byte // its lines, until they are parsed

	isSynthesized bool
	methods       map[string][]*stretch // by new name
	fields        map[string][]string
}

// A span is a range of lines or positions. Both ends count.
type span struct {
	from, to int
	known    bool
}

func (s span) has(n int) bool { return s.known && s.from <= n && n <= s.to }

// catchAll is the range that R8 gives a method whose every position is one line.
var catchAll = span{0, 65535, true}

// An entry is one line of a method: "1:3:void org.fernway.Knob.turn(int):40:42 -> c".
type entry struct {
	positions     span
	class, method string // class is empty for the one that the entry stands in
	types         []string
	lines         span
	isSynthesized bool
}

// A stretch is some positions of a method, with the calls that were inlined there, innermost first.
type stretch struct {
	calls []entry
	// callSite turns a position in an outline that is called here into one of this method.
	callSite map[int]int
	rewrites []rewrite
	*method
}

// A method is what all the stretches of one method in the shrunk program share. R8 says it under the first.
type method struct {
	isSynthesized, isOutline bool
	residualTypes            []string
}

// A rewrite takes calls off the top of the stack of an exception.
type rewrite struct {
	thrown []string // it must be of each of these classes
	remove int
}

func (s *stretch) outermost() *entry { return &s.calls[len(s.calls)-1] }
func (s *stretch) positions() span   { return s.calls[0].positions }

// parse reads the class's members, the first time that it is called.
func (c *Class) parse() {
	if c.methods != nil {
		return
	}
	c.methods, c.fields = map[string][]*stretch{}, map[string][]string{}
	var last *stretch
	lastName, hasMember := "", false
	for line := range strings.Lines(string(c.text)) {
		left, name, _ := strings.Cut(strings.TrimSpace(line), arrow)
		e, isMethod := parseEntry(left)
		switch {
		case line[0] == '#' && last != nil:
			last.annotate(line)
		case line[0] == '#':
			c.isSynthesized = c.isSynthesized || !hasMember && field(line, "id") == synthesizedID
		case name == "" || !isMethod && strings.Contains(left, "("):
			c.mapping.Damage = c.mapping.Damage.Or(message.MappingBadLine.With(message.Args{message.File: c.mapping.Name, message.Count: c.firstLine}))
			last = nil
		case !isMethod:
			_, original := java.SplitName(left[strings.LastIndexByte(left, ' ')+1:])
			c.fields[name], last, hasMember = append(c.fields[name], original), nil, true
		case last != nil && name == lastName && last.isCalledBy(e):
			last.calls = append(last.calls, e)
			last.method = &method{} // what was said of an inlined call is not said of this one
		default:
			last, lastName, hasMember = &stretch{calls: []entry{e}, method: &method{}}, name, true
			c.methods[name] = append(c.methods[name], last)
		}
	}
	for _, stretches := range c.methods {
		joinMethods(stretches)
	}
	c.text = nil
}

// isCalledBy reports whether the next entry is the caller that the stretch's calls were inlined into. Two
// overloads that kept their lines may share a range too, but then neither gives original lines.
func (s *stretch) isCalledBy(next entry) bool {
	return next.positions.known && next.positions == s.positions() && (next.lines.known || s.outermost().lines.known) &&
		(next.positions != span{0, 0, true} || next.lines.from == next.lines.to)
}

// joinMethods gives the stretches of one method one record.
func joinMethods(stretches []*stretch) {
	methods := map[string]*method{}
	for _, s := range stretches {
		outer := s.outermost()
		key := outer.class + " " + outer.method + " " + strings.Join(outer.types, " ")
		first := methods[key]
		if first == nil || s.residualTypes != nil && !slices.Equal(s.residualTypes, first.residualTypes) {
			methods[key] = s.method
			continue
		}
		first.isSynthesized, first.isOutline = first.isSynthesized || s.isSynthesized, first.isOutline || s.isOutline
		s.method = first
	}
}

const synthesizedID = "com.android.tools.r8.synthesized"

// annotate reads a comment under the stretch's latest entry.
func (s *stretch) annotate(comment string) {
	switch field(comment, "id") {
	case synthesizedID:
		s.isSynthesized, s.outermost().isSynthesized = true, true
	case "com.android.tools.r8.outline":
		s.isOutline = true
	case "com.android.tools.r8.outlineCallsite":
		s.callSite = positions(valueOf(comment, "positions"))
	case "com.android.tools.r8.residualsignature":
		s.residualTypes, _ = java.ParseDescriptor(field(comment, "signature"))
	case "com.android.tools.r8.rewriteFrame":
		var r rewrite
		for _, descriptor := range arguments(comment, "throws") {
			r.thrown = append(r.thrown, strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(descriptor, "L"), ";"), "/", "."))
		}
		for _, count := range arguments(comment, "removeInnerFrames") {
			n, _ := strconv.ParseUint(count, 10, 16)
			r.remove += int(n)
		}
		s.rewrites = append(s.rewrites, r)
	}
}

// parseEntry reads what stands before a method's arrow.
func parseEntry(text string) (e entry, ok bool) {
	head, rest, _ := strings.Cut(text, "(")
	parameters, lines, isClosed := strings.Cut(rest, ")")
	colon := strings.LastIndexByte(head, ':')
	result, name, hasName := strings.Cut(strings.TrimSpace(head[colon+1:]), " ")
	if !isClosed || !hasName {
		return e, false
	}
	e.class, e.method = java.SplitName(name)
	e.types = append(strings.FieldsFunc(parameters, func(r rune) bool { return r == ',' || r == ' ' }), result)
	if e.positions, ok = parseSpan(head[:max(colon, 0)]); ok {
		e.lines, ok = parseSpan(strings.TrimPrefix(lines, ":"))
	}
	return e, ok
}

// parseSpan reads "40:42", "40" or "".
func parseSpan(text string) (span, bool) {
	if text = strings.TrimSpace(text); text == "" {
		return span{}, true
	}
	first, last, isRange := strings.Cut(text, ":")
	if !isRange {
		last = first
	}
	from, fromErr := strconv.ParseInt(first, 10, 32)
	to, toErr := strconv.ParseInt(last, 10, 32)
	return span{int(min(from, to)), int(max(from, to)), true}, fromErr == nil && toErr == nil
}

// Fields returns the original names of the fields with this new one.
func (c *Class) Fields(name string) []string {
	c.parse()
	return c.fields[name]
}

// Methods returns the original names of the methods with this new one, with repeats.
func (c *Class) Methods(name string) (names []string) {
	c.parse()
	for _, s := range c.methods[name] {
		names = append(names, s.outermost().method)
	}
	return names
}
