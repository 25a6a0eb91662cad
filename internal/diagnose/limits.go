package diagnose

const (
	// maxCauses is the most lines of a tool's diagnosis that are read and repeated.
	maxCauses = 8
	// maxMessage is the most bytes of a message that are searched for known words.
	maxMessage = 16 << 10
)
