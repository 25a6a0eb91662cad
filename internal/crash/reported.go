package crash

// An export that is dropped back is one more source of answers. imported files
// what it says beside what the log says, and the later steps weigh the two.

// Reported is what exports say of a frame.
type Reported struct {
	// Copy is the same frame in the export that gave the crash's Reported finding, or nil.
	Copy *Frame
	// Answers has those for this very frame first, then those for its address.
	Answers []ReportedAnswer
}

// ReportedAnswer is one export's answer.
type ReportedAnswer struct {
	*Answer
	Source string // the input file
	// ByName is set if only the module's name says that it is for this frame's build.
	ByName bool
}

// ReportedFinding is the cause that an export gives for a crash.
type ReportedFinding struct {
	Finding
	// IsOnlySource is set if the crash itself came from an export, and so may lack what the finding rests on.
	IsOnlySource bool
}

// TellsMore reports whether f has a cause where other has none, or more evidence for the same cause.
func (f *Finding) TellsMore(other *Finding) bool {
	if f.Kind != other.Kind {
		return f.IsSpecific() && !other.IsSpecific()
	}
	return len(f.Evidence) > len(other.Evidence)
}
