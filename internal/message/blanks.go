package message

// Blank names a value in a template. The name also says what kind of data the
// value is, which decides whether a redacted report keeps it.
type Blank string

// Blanks that say nothing of a person, a device or a machine's folders.
const (
	Module       Blank = "module" // a base name
	BuildID      Blank = "buildId"
	OtherBuildID Blank = "otherBuildId"
	ABI          Blank = "abi"
	OtherABI     Blank = "otherAbi"
	Signal       Blank = "signal"
	Function     Blank = "function"
	OtherFunc    Blank = "otherFunction"
	Place        Blank = "place"  // "ring.h:7": a source base name and a line
	Offset       Blank = "offset" // a module-relative address
	OtherOffset  Blank = "otherOffset"
	EndOffset    Blank = "endOffset"
	Instruction  Blank = "instruction"
	Register     Blank = "register" // its name
	Count        Blank = "count"
	OtherCount   Blank = "otherCount"
	Term         Blank = "term" // words of our own, never the user's: "AVX2", "read", "64 MiB"
	OtherTerm    Blank = "otherTerm"
	Expression   Blank = "expression" // of the source: "this->berth->hull"
	Field        Blank = "field"
	Culprit      Blank = "culprit"     // a message about an expression
	SystemClass  Blank = "systemClass" // of the Java platform: "java.io.IOException"
)

// Blanks that redaction drops.
const (
	File      Blank = "file" // an input file's name
	OtherFile Blank = "otherFile"
	Path      Blank = "path"     // a path on a device or a build machine
	Value     Blank = "value"    // a register's value, an absolute address, bytes of memory
	Quote     Blank = "quote"    // text from the log, such as an abort message
	Thread    Blank = "thread"   // a thread's or a process's name or id
	JavaName  Blank = "javaName" // a class or a method of the app
	Cause     Blank = "cause"    // the text of an error
)
