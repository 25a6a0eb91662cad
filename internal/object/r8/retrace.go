package r8

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/java"
	"epitaph/internal/narrow"
)

// Context is what stands above a frame in its stack.
type Context struct {
	// Thrown is the original class of the exception, for the top frame of its stack.
	Thrown string
	// Outline is the position in the frame above, if IsUnderOutline.
	Outline        int
	IsUnderOutline bool
}

// Fit is how far a mapping knows a frame.
type Fit int

// From least to most.
const (
	LacksClass Fit = iota
	LacksMethod
	LacksPosition
	Fits
)

// Result is what a frame stands for.
type Result struct {
	Fit Fit
	// Readings has an inline chain, innermost first, for each thing that the frame may be. A chain is empty if the shrinker made all of it.
	Readings [][]crash.Location
	// Below is the context of the next frame.
	Below Context
}

// maxLineReadings is how many lines are listed for a position that stands for a range of them. Past it, the line is unknown.
const maxLineReadings = 8

// Retrace looks up a frame, whose class Load must have been given.
func (m *Mapping) Retrace(call java.Call, context Context) Result {
	class := m.Class(call.Class)
	if class == nil {
		return Result{Fit: LacksClass}
	}
	class.parse()
	l := lookup{class: class, call: call, context: context}
	stretches := narrow.To(class.methods[call.Method], l.hasTypes)
	if len(stretches) == 0 { // R8 leaves out a method that kept its name and its lines
		l.Fit = LacksMethod
		l.read(&stretch{calls: []entry{{method: call.Method}}, method: &method{isSynthesized: class.isSynthesized}}, call.Line)
		return l.Result
	}
	l.Fit = Fits
	if l.readPosition(stretches, call.Line) {
		return l.Result
	}
	// Position 0 is a method's start, where a stack overflows or a monitor is taken.
	if call.Line > 0 {
		l.Fit = LacksPosition
	}
	l.namesGenerated = isMixed(stretches)
	for _, s := range stretches {
		if isAll := len(stretches) == 1 && (s.positions() == catchAll || call.Line == 0) && s.calls[0].lines.from == s.calls[0].lines.to; isAll && s.calls[0].lines.known {
			l.read(s, s.positions().from)
		} else {
			l.add(l.chain(&stretch{calls: []entry{{class: s.outermost().class, method: s.outermost().method}}, method: s.method}, java.NoLine))
		}
	}
	return l.Result
}

type lookup struct {
	Result
	class   *Class
	call    java.Call
	context Context
	// namesGenerated is set where the frame may be a method that the shrinker made, or another. Then each is a reading.
	namesGenerated bool
}

func (m *method) isGenerated() bool { return m.isSynthesized || m.isOutline }

func isMixed(stretches []*stretch) bool {
	return slices.ContainsFunc(stretches, func(s *stretch) bool { return s.isGenerated() != stretches[0].isGenerated() })
}

// hasTypes tells overloads apart, where the log prints a frame's types.
func (l *lookup) hasTypes(s *stretch) bool {
	if l.call.Types == nil || s.residualTypes != nil {
		return l.call.Types == nil || slices.Equal(s.residualTypes, l.call.Types)
	}
	return slices.EqualFunc(s.outermost().types, l.call.Types, func(original, printed string) bool {
		element := java.ElementOf(printed)
		if class := l.class.mapping.Class(element); class != nil {
			printed = class.Name + printed[len(element):]
		}
		return original == printed
	})
}

// readPosition reads the stretches that hold a position, or else those that hold any, and reports whether there are some.
func (l *lookup) readPosition(stretches []*stretch, position int) bool {
	holding := func(position int) []*stretch {
		return slices.DeleteFunc(slices.Clone(stretches), func(s *stretch) bool { return !s.positions().has(position) })
	}
	found := holding(position)
	for _, s := range found {
		if inCaller, isCallSite := s.callSite[l.context.Outline]; isCallSite && l.context.IsUnderOutline && len(holding(inCaller)) > 0 {
			position, found = inCaller, holding(inCaller)
			break
		}
	}
	if len(found) == 0 && (position > 0 || l.call.IsNative()) { // a native method has no code, and so no range
		found = slices.DeleteFunc(slices.Clone(stretches), func(s *stretch) bool { return s.positions().known })
	}
	l.namesGenerated = isMixed(found)
	for _, s := range found {
		l.read(s, position)
	}
	return len(found) > 0
}

// read adds the readings of a position in a stretch.
func (l *lookup) read(s *stretch, position int) {
	if s.isOutline && position != java.NoLine {
		l.Below = Context{Outline: position, IsUnderOutline: true}
	}
	chain, top := l.chain(s, position), s.calls[0]
	isSpread := top.lines.from < top.lines.to && top.lines.to-top.lines.from != top.positions.to-top.positions.from
	if !isSpread || len(chain) == 0 || chain[0].Line != 0 || top.lines.to-top.lines.from >= maxLineReadings || !top.positions.known {
		l.add(chain)
		return
	}
	for line := top.lines.from; line <= top.lines.to; line++ {
		chain = slices.Clone(chain)
		chain[0].Line = line
		l.add(chain)
	}
}

func (l *lookup) add(chain []crash.Location) {
	if !slices.ContainsFunc(l.Readings, func(other []crash.Location) bool { return SameChain(chain, other) }) {
		l.Readings = append(l.Readings, chain)
	}
}

// SameChain reports whether two readings name the same places.
func SameChain(a, b []crash.Location) bool {
	return slices.EqualFunc(a, b, func(x, y crash.Location) bool {
		return x.Function == y.Function && x.File == y.File && x.Line == y.Line
	})
}

// chain returns a stretch's calls, less those that the shrinker made or says to remove.
func (l *lookup) chain(s *stretch, position int) (chain []crash.Location) {
	calls, removed := s.calls, 0
	for _, r := range s.rewrites {
		if len(r.thrown) > 0 && !slices.ContainsFunc(r.thrown, func(class string) bool { return class != l.context.Thrown }) {
			removed += r.remove
		}
	}
	if removed < len(calls) {
		calls = calls[removed:]
	}
	if s.isGenerated() && !l.namesGenerated {
		calls = calls[:len(calls)-1]
	}
	for _, e := range calls {
		if e.isSynthesized && !l.namesGenerated {
			continue
		}
		class := cmp.Or(e.class, l.class.Name)
		name := class + "." + e.method
		location := crash.Location{Function: name, Symbol: name}
		if !l.call.IsNative() {
			location.File, location.Line = l.fileOf(class), max(0, l.lineOf(e, position))
		}
		chain = append(chain, location)
	}
	return chain
}

// lineOf returns the source line of a position in an entry, or 0 or less if that is not known.
func (l *lookup) lineOf(e entry, position int) int {
	switch {
	case e.lines.known && e.lines.from == e.lines.to:
		return e.lines.from
	case !e.lines.known && !e.positions.known && l.call.HasDexPC():
		return 0
	case !e.lines.known:
		return position
	case !e.positions.known && e.lines.has(position):
		return position
	case e.positions.known && e.lines.to-e.lines.from == e.positions.to-e.positions.from:
		return e.lines.from + position - e.positions.from
	}
	return 0
}

// fileOf goes by the mapping, then by what ProGuard left in the class file, and then by the class's name.
func (l *lookup) fileOf(class string) string {
	m, inferred := l.class.mapping, java.SourceFileOf(class)
	switch recorded := m.sourceFile(class); {
	case recorded != "":
		return recorded
	case class != l.class.Name || !l.call.HasSourceFile():
		return inferred
	case !m.IsR8:
		return l.call.File
	}
	return strings.TrimSuffix(inferred, path.Ext(inferred)) + path.Ext(l.call.File)
}
