package crash

import (
	"strconv"
	"strings"

	"epitaph/internal/message"
	"epitaph/internal/names"
)

// Answer is what a frame turned out to be in the source, or why that is not known.
type Answer struct {
	Status Status
	Match  Match
	Reason message.Message
	Owner  Owner
	// Library is the Key of this frame's entry in Report.Libraries, and File the symbol file that answered.
	Library, File string
	// FileAddress is the address that was looked up, as the module's file counts them.
	FileAddress Addr
	// Entry is the symbol of an Ascend kernel that an EntryRelative Address was counted from.
	Entry string
	// Base is the load address that an absolute Address was taken against.
	Base     Addr
	BaseFrom BaseSource
	// Locations is the inline chain, innermost first.
	Locations []Location
	// Folded names the other functions that the linker gave this same code.
	Folded []string
	// Readings are the inline chains that a Java frame may stand for, where its mapping allows several.
	Readings [][]Location
}

// Depth is how much an answer tells beyond what the log printed.
type Depth int

// From least to most.
const (
	TellsNothing Depth = iota
	TellsName
	TellsLine
)

// Depth says how much the answer tells.
func (a *Answer) Depth() (most Depth) {
	for _, l := range a.Locations {
		switch {
		case l.From == FromLog:
		case l.Line > 0:
			return TellsLine
		default:
			most = TellsName
		}
	}
	return most
}

// Location is a function and, if known, a place in its source.
type Location struct {
	Function string // demangled, with no offset
	Symbol   string // the linkage name, or the plain name where there is none
	Offset   Addr   // from the symbol's start
	File     string
	Line     int
	Column   int
	// From is empty when a symbol file gave the location.
	From    Origin
	Snippet *Snippet
}

// Snippet is the source text around a location.
type Snippet struct {
	FirstLine int
	Lines     []string
	// File is the input that they are from. ByName is set if nothing but its base name ties it to the location's file.
	File   string
	ByName bool
}

// Caption names the file that is shown, and says if it may be another.
func (s *Snippet) Caption() message.Message {
	key := message.SourceShown
	if s.ByName {
		key = message.SourceShownByName
	} else if s.File == "" {
		return message.Message{}
	}
	return key.With(message.Args{message.File: s.File})
}

// Origin marks a location that no symbol file vouches for.
type Origin string

// The origins.
const (
	FromLog    Origin = "log"
	FromReport Origin = "report"
)

// ShortPlace is "ring.h:7", or "" with no line.
func (l Location) ShortPlace() string {
	if l.File == "" || l.Line <= 0 {
		return ""
	}
	return BaseName(l.File) + ":" + strconv.Itoa(l.Line)
}

// originMarks stand between a module's name and an offset that is no address in its file: libc.so.6+.text+0xeca.
var originMarks = map[Basis]string{TextRelative: "+.text", CodeRelative: "+code"}

// ModuleAndOrigin returns what a frame's relative Address counts from.
func (f *Frame) ModuleAndOrigin() string { return f.Module + originMarks[f.Basis] }

// CutOrigin is the reverse of ModuleAndOrigin.
func CutOrigin(text string) (module string) {
	return strings.TrimSuffix(strings.TrimSuffix(text, originMarks[TextRelative]), originMarks[CodeRelative])
}

// Status says how far a frame was resolved.
type Status string

// The statuses. docs/no-lines.md gives their meanings.
const (
	Resolved   Status = "resolved"
	NameOnly   Status = "name-only"
	Missing    Status = "missing"
	Mismatch   Status = "mismatch"
	Ambiguous  Status = "ambiguous"
	Stripped   Status = "stripped"
	Outside    Status = "outside"
	NoBase     Status = "no-base"
	NoModule   Status = "no-module"
	Unreadable Status = "unreadable"
)

// Match says why a file is believed to be the module that crashed.
type Match string

// The matches.
const (
	ByBuildID  Match = "build-id"
	ByEvidence Match = "evidence" // the code's layout fits the log
	ByName     Match = "name"     // nothing could be checked
	Forced     Match = "forced"   // the user insisted
	AsGiven    Match = "given"    // the only file of a plain lookup, which has no build to check it against
)

// BaseSource says where a load address came from.
type BaseSource string

// The sources.
const (
	BaseFromLog  BaseSource = "log" // maps, registers or a header
	BaseInferred BaseSource = "inferred"
	BaseFromUser BaseSource = "user"
	BaseFromFile BaseSource = "file" // a non-PIE executable is loaded where it says
)

// IsChecked reports whether an id or the code vouches for the file, or there is nothing to check.
func (m Match) IsChecked() bool { return m != ByName && m != Forced }

// Chain returns the frame's locations, or before a lookup the log's. It leaves out a name that tells nothing: the one symbol
// that holds all of a Dart snapshot, or the function that merely follows a call that never returns, which logs print as "next+0x0".
func (f *Frame) Chain() []Location {
	chain := f.Locations
	if len(chain) == 0 {
		chain = f.Printed
	}
	if len(chain) == 1 && (strings.HasPrefix(chain[0].Function, "_kDart") || chain[0].From == FromLog && chain[0].Offset == At(0) && f.Role == Return) {
		return nil
	}
	return chain
}

// Function returns the bare name of the function that a frame's inlined calls are in, or "".
func (f *Frame) Function() string {
	if chain := f.Chain(); len(chain) > 0 {
		return names.Bare(chain[len(chain)-1].Function)
	}
	return ""
}
