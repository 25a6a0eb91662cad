package notation

import (
	"strconv"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
)

// Saved exports use these words: add to them, and change none.

// The headings of a crash's sections and of the report's.
const (
	RegistersHeading    = "Registers"
	InstructionsHeading = "Instructions"
	ModulesHeading      = "Modules"
	LibrariesHeading    = "Libraries"
	GroupsHeading       = "Groups"
)

// The labels of the lines about a finding or a whole crash.
const (
	CauseLabel    = "Cause"
	EvidenceLabel = "Evidence"
	NextLabel     = "Next"
	NoteLabel     = "Note"
	messageLabel  = "Message"
	logSaysLabel  = "Log says"
)

// How the lines under a frame start.
const (
	printedPrefix = "in the log: "
	foldedPrefix  = "same code as: "
	reasonPrefix  = "! "
	quotePrefix   = "| "
)

// A fact is one labelled line about a crash: "Signal: SIGSEGV [code SEGV_MAPERR]".
type fact struct {
	label string
	head  func(*crash.Crash) *string
	marks marks[crash.Crash]
}

func accessOf(c *crash.Crash) *crash.Access { return &c.Access }
func kindOf(c *crash.Crash) *crash.Kind     { return &c.Kind }

var facts = []fact{
	{"Signal", func(c *crash.Crash) *string { return &c.Signal }, marks[crash.Crash]{
		text("code", func(c *crash.Crash) *string { return &c.SignalCode }),
		address("fault address", func(c *crash.Crash) *crash.Addr { return &c.FaultAddress }),
		flag("read", accessOf, crash.Read),
		flag("write", accessOf, crash.Write),
		flag("execute", accessOf, crash.Execute),
	}},
	{"System", func(c *crash.Crash) *string { return &c.OS }, marks[crash.Crash]{
		text("version", func(c *crash.Crash) *string { return &c.OSVersion }),
		text("ABI", func(c *crash.Crash) *arch.Arch { return &c.ABI }),
	}},
	{"Device", func(c *crash.Crash) *string { return &c.Device }, marks[crash.Crash]{
		text("fingerprint", func(c *crash.Crash) *string { return &c.Fingerprint }),
	}},
	{"Process", func(c *crash.Crash) *string { return &c.Process }, marks[crash.Crash]{
		text("version", func(c *crash.Crash) *string { return &c.AppVersion }),
		number("pid", func(c *crash.Crash) *int { return &c.PID }),
		text("uid", func(c *crash.Crash) *string { return &c.UID }),
		text("node", func(c *crash.Crash) *string { return &c.Node }),
		text("command", func(c *crash.Crash) *string { return &c.CommandLine }),
	}},
	{"Log", func(c *crash.Crash) *string { return &c.Source }, marks[crash.Crash]{
		number("line", func(c *crash.Crash) *int { return &c.Line }),
		text("format", func(c *crash.Crash) *string { return &c.Dialect }),
		flag("hang", kindOf, crash.Hang),
		flag("trace", kindOf, crash.Trace),
		text("time", func(c *crash.Crash) *string { return &c.Time }),
	}},
}

// stackNouns start a stack's heading.
var stackNouns = map[crash.StackRole]string{
	"":                 "Thread",
	crash.Allocation:   "Allocated by",
	crash.Deallocation: "Freed by",
	crash.Cause:        "Caused by",
	crash.Suppressed:   "Suppressed",
	crash.Exception:    "Thrown at",
	crash.Related:      "Related stack",
}

var stackMarks = marks[crash.Stack]{
	flag("crashed", func(s *crash.Stack) *bool { return &s.Crashed }, true),
	text("number", func(s *crash.Stack) *string { return &s.Number }),
	number("tid", func(s *crash.Stack) *int { return &s.TID }),
	text("state", func(s *crash.Stack) *string { return &s.State }),
}

// coreNoun starts the heading of an Ascend core's stack, and its number follows.
const coreNoun = "AI Core"

func coreKindOf(c *crash.Core) *crash.CoreKind { return &c.Kind }

var coreMarks = marks[crash.Core]{
	flag("cube", coreKindOf, crash.CubeCore),
	flag("vector", coreKindOf, crash.VectorCore),
	text("chip", func(c *crash.Core) *string { return &c.Chip }),
	text("die", func(c *crash.Core) *string { return &c.Die }),
	text("serial", func(c *crash.Core) *string { return &c.Serial }),
	text("unit", func(c *crash.Core) *string { return &c.Unit }),
	text("error code", func(c *crash.Core) *string { return &c.ErrorCode }),
	text("error words", func(c *crash.Core) *string { return &c.ErrorWords }),
	text("cause", func(c *crash.Core) *crash.CoreCause { return &c.Cause }),
	address("start", func(c *crash.Core) *crash.Addr { return &c.Start }),
	address("pc", func(c *crash.Core) *crash.Addr { return &c.PC }),
	address("corrected pc", func(c *crash.Core) *crash.Addr { return &c.CorrectedPC }),
}

func basisOf(f *crash.Frame) *crash.Basis     { return &f.Basis }
func roleOf(f *crash.Frame) *crash.FrameRole  { return &f.Role }
func ownerOf(f *crash.Frame) *crash.Owner     { return &f.Owner }
func matchOf(f *crash.Frame) *crash.Match     { return &f.Match }
func foundByOf(f *crash.Frame) *crash.FoundBy { return &f.FoundBy }
func statusOf(f *crash.Frame) *crash.Status   { return &f.Status }

// addressMarks say what an address means. A stack's heading has them for all its frames.
var addressMarks = marks[crash.Frame]{
	flag("tombstone pc", basisOf, crash.AndroidPC),
	flag("ELF address", basisOf, crash.FileRelative),
	flag("image offset", basisOf, crash.ImageRelative),
	flag("file offset", basisOf, crash.FileOffset),
	flag("code offset", basisOf, crash.CodeRelative),
	flag(".text offset", basisOf, crash.TextRelative),
	flag("entry offset", basisOf, crash.EntryRelative),
	flag("bare address", basisOf, crash.Bare),
	flag("exact", roleOf, crash.Exact),
	flag("return address", roleOf, crash.Return),
	flag("call site", roleOf, crash.Call),
	flag("inferred frame", roleOf, crash.Inferred),
	address("function size", func(f *crash.Frame) *crash.Addr { return &f.FunctionSize }),
}

// moduleMarks say which file a frame is in. The list of modules has them for all of a module's frames.
var moduleMarks = marks[crash.Frame]{
	flag("system", ownerOf, crash.System),
	flag("vendor", ownerOf, crash.Vendor),
	flag("runtime", ownerOf, crash.Runtime),
	text("build id", func(f *crash.Frame) *string { return &f.ID.Build }),
	flag("end of the id only", func(f *crash.Frame) *bool { return &f.ID.IsTail }, true),
	text("debug id", func(f *crash.Frame) *string { return &f.ID.Debug }),
	text("code id", func(f *crash.Frame) *string { return &f.ID.Code }),
	text("debug file", func(f *crash.Frame) *string { return &f.ID.DebugFile }),
	address("map offset", func(f *crash.Frame) *crash.Addr { return &f.MapOffset }),
}

// answerMarks say how far a frame's answer goes, and how far it can be trusted.
var answerMarks = marks[crash.Frame]{
	flag("name only", statusOf, crash.NameOnly),
	flag("missing", statusOf, crash.Missing),
	flag("mismatch", statusOf, crash.Mismatch),
	flag("ambiguous", statusOf, crash.Ambiguous),
	flag("stripped", statusOf, crash.Stripped),
	flag("outside", statusOf, crash.Outside),
	flag("no load address", statusOf, crash.NoBase),
	flag("no module", statusOf, crash.NoModule),
	flag("unreadable", statusOf, crash.Unreadable),
	flag("generated", statusOf, crash.Generated),
	flag("unchecked", matchOf, crash.ByName),
	flag("forced", matchOf, crash.Forced),
	flag("guess from a stack scan", foundByOf, crash.ByScan),
	flag("by frame pointer", foundByOf, crash.ByFramePointer),
	flag("by link register", foundByOf, crash.ByLinkRegister),
	flag("load address inferred", func(f *crash.Frame) *crash.BaseSource { return &f.BaseFrom }, crash.BaseInferred),
}

// placeMarks are a frame's other addresses, and what finds an Ascend kernel's entry.
var placeMarks = marks[crash.Frame]{
	address("absolute", func(f *crash.Frame) *crash.Addr { return &f.Absolute }),
	address("moved to", func(f *crash.Frame) *crash.Addr { return &f.Shared.Moved }),
	{"fault at", getFaultOffsets, setFaultOffsets},
	address("corrected", func(f *crash.Frame) *crash.Addr { return &f.Kernel.Corrected }),
	address("dumped", func(f *crash.Frame) *crash.Addr { return &f.Kernel.Dumped }),
	text("core", func(f *crash.Frame) *crash.CoreKind { return &f.Kernel.Core }),
	text("tiling key", func(f *crash.Frame) *string { return &f.Kernel.TilingKey }),
	address("entry bits", func(f *crash.Frame) *crash.Addr { return &f.Kernel.EntryBits }),
	text("counted from", func(f *crash.Frame) *string { return &f.Entry }),
}

// A link is one line of a frame: a location of its inline chain, with what only the notation says of it.
type link struct {
	crash.Location
	inlined   bool // the next line goes on with the chain
	noLine    bool
	notNative bool // Function is the frame's Text
	// named stands for a line that would repeat this function as the log's, at loggedOffset.
	named        bool
	loggedOffset crash.Addr
}

func originOf(l *link) *crash.Origin { return &l.From }

var linkMarks = marks[link]{
	flag("inlined", func(l *link) *bool { return &l.inlined }, true),
	flag("no line recorded", func(l *link) *bool { return &l.noLine }, true),
	flag("from the log", originOf, crash.FromLog),
	flag("from a report", originOf, crash.FromReport),
	flag("not native", func(l *link) *bool { return &l.notNative }, true),
	flag("named in the log", func(l *link) *bool { return &l.named }, true),
	// Visual Studio prints a line and no file.
	{"line", func(l *link) (string, bool) { return strconv.Itoa(l.Line), l.File == "" && l.Line > 0 }, func(l *link, n string) { l.Line, _ = strconv.Atoi(n) }},
	address("logged offset", func(l *link) *crash.Addr { return &l.loggedOffset }),
}
