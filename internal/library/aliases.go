package library

import (
	"cmp"
	"slices"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/dwarf"
	"epitaph/internal/message"
	"epitaph/internal/names"
	"epitaph/internal/object"
)

// nameOutermost gives the outermost function the symbol table's name, as llvm-symbolizer
// does: DWARF may have only a plain name, and does not tell a clone from its origin.
// Unlike llvm-symbolizer, it never puts one function's name beside another's line.
func (l *Library) nameOutermost(a *Answer, address uint64, result dwarf.Result, c *object.Cover) {
	var frame dwarf.Frame
	if n := len(result.Frames); n > 0 {
		frame = result.Frames[n-1]
	}
	// A symbol with no size has run on into a function that the table lacks.
	ranOn := c != nil && c.Unsized && c.Address < result.Start && symbolOfFrame(frame) != ""
	if c == nil || ranOn {
		a.addFolded(result.Folded)
		return
	}
	if len(a.Locations) == 0 {
		a.Locations = make([]crash.Location, 1)
	}
	set := l.aliasSet(c)
	chosen := set.choose(frame)
	at := &a.Locations[len(a.Locations)-1]
	if !keepsDebugName(chosen.symbol, frame) {
		at.Function = chosen.function
	}
	at.Symbol, at.Offset = chosen.symbol, crash.At(address-c.Address)
	if chosen.unsure {
		a.Reason = message.FoldedUnsure.Say()
	}
	// The symbol table has the fuller names, but may lack local functions.
	if a.Folded = slices.Clip(chosen.folded); len(a.Folded) < object.MaxFolded {
		a.addFolded(slices.DeleteFunc(slices.Clone(result.Folded), func(f dwarf.Frame) bool { return set.find(f) >= 0 }))
	}
}

func symbolOfFrame(f dwarf.Frame) string { return cmp.Or(f.Linkage, f.Name) }

func (a *Answer) addFolded(frames []dwarf.Frame) {
	if len(frames) == 0 || len(a.Locations) == 0 {
		return
	}
	for _, other := range locations(frames, demangler{}) {
		if other.Function != a.Locations[len(a.Locations)-1].Function {
			a.Folded = appendFolded(a.Folded, other.Function)
		}
	}
}

func appendFolded(list []string, function string) []string {
	if function == "" || len(list) == object.MaxFolded || slices.Contains(list, function) {
		return list
	}
	return append(list, function)
}

// keepsDebugName is true where DWARF has the better name for reading: an extern "C"
// function has its scopes there, and Dart's symbols are like "Precompiled_Ring_at_1234".
func keepsDebugName(symbol string, frame dwarf.Frame) bool {
	return frame.Name != "" && frame.Linkage == "" && (symbol == frame.Name || strings.HasPrefix(symbol, "Precompiled_"))
}

// alias is one of the names of a piece of code.
type alias struct {
	symbol, function string
	// origin is function with no clone suffix, version or leading underscores.
	// A constructor's variants share it, and so do "pipe2" and "__pipe2".
	origin string
	// plain is false for a C++ or Rust name that only a definition can have made.
	plain bool
}

func newAlias(symbol string) alias {
	a := alias{symbol: symbol, function: names.Demangle(symbol)}
	a.plain = a.function == symbol || strings.Contains(symbol, "@")
	a.origin = a.function
	if origin := names.Origin(strings.TrimPrefix(symbol, names.LinkerPrefix)); origin != symbol {
		a.origin = names.Demangle(origin)
	}
	a.origin = strings.TrimLeft(a.origin, "_")
	return a
}

// aliasSet is the names of one piece of code. Some are names of one function, like
// "raise" and "gsignal"; others are functions of their own that came out the same.
type aliasSet struct {
	aliases []alias // the preferred one first
	// mayFold is set if plain names that differ may be functions that differ.
	mayFold bool
	choices map[choiceKey]choice
}

type choiceKey struct {
	symbol, qualified string
	hasLine           bool
}

// choice is the alias to show, with the other functions in the set.
type choice struct {
	alias
	folded []string
	unsure bool // the line may belong to one of the others
}

func (l *Library) aliasSet(c *object.Cover) *aliasSet {
	if set := l.aliases[c]; set != nil {
		return set
	}
	set := &aliasSet{}
	if len(c.Aliases) > 1 {
		set.mayFold, set.choices = l.symbols().MayFold(), map[choiceKey]choice{}
	}
	for _, symbol := range c.Aliases {
		set.aliases = append(set.aliases, newAlias(symbol))
	}
	l.aliases[c] = set
	return set
}

// choose returns the preferred name of the function that DWARF describes.
func (s *aliasSet) choose(frame dwarf.Frame) choice {
	if len(s.aliases) == 1 {
		return choice{alias: s.aliases[0]}
	}
	key := choiceKey{symbolOfFrame(frame), frame.Qualified, frame.Line > 0}
	c, known := s.choices[key]
	if known {
		return c
	}
	i := s.find(frame)
	unknown := i < 0 && frame.Line > 0
	if unknown { // the lines are those of the function that the linker met first
		i = len(s.aliases) - 1
	}
	own := s.aliases[max(0, i)]
	c.alias = s.aliases[slices.IndexFunc(s.aliases, func(a alias) bool { return s.sameFunction(a, own) })]
	for _, a := range s.aliases {
		if !s.sameFunction(a, own) {
			c.folded = appendFolded(c.folded, a.function)
		}
	}
	c.unsure = unknown && len(c.folded) > 0
	s.choices[key] = c
	return c
}

// find returns the index of a frame's function, by its linkage name or else by its plain one, or -1.
func (s *aliasSet) find(frame dwarf.Frame) int {
	symbol := symbolOfFrame(frame)
	i := slices.IndexFunc(s.aliases, func(a alias) bool { return a.symbol == symbol })
	if i < 0 && symbol != "" {
		origin := newAlias(symbol).origin
		i = slices.IndexFunc(s.aliases, func(a alias) bool { return a.origin == origin })
	}
	if i < 0 && frame.Name != "" {
		plain := "::" + names.Bare(cmp.Or(frame.Qualified, frame.Name))
		i = slices.IndexFunc(s.aliases, func(a alias) bool { return strings.HasSuffix("::"+names.Bare(a.function), plain) })
	}
	return i
}

func (s *aliasSet) sameFunction(a, b alias) bool {
	return a.origin == b.origin || (a.plain || b.plain) && !s.mayFold
}
