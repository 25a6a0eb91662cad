package crash

import "epitaph/internal/message"

// Variable is an argument or a local of a frame.
type Variable struct {
	Name, Type string
	Argument   bool
	// Value is as a debugger prints it: 42, 0x7f10 "kestrel", {x = 1, y = ?}. It is empty if Reason says why there is none.
	Value  string
	Reason message.Message
	// PointsTo is the value of the struct that a pointer leads to, where that is at hand.
	PointsTo string
}

// VariableSource lists the variables of each of a frame's locations. It may read files to do so, so ask only for what is shown.
type VariableSource interface{ List() [][]Variable }

// ListedVariables are those that a saved report has.
type ListedVariables [][]Variable

// List implements VariableSource.
func (l ListedVariables) List() [][]Variable { return l }

// maxSavedVariables is how many frames of the crashed thread a saved report gives the variables of.
const maxSavedVariables = 32

// SavesVariables reports whether a saved report lists the variables of a frame.
func (c *Crash) SavesVariables(stack *Stack, frame int) bool {
	return frame < maxSavedVariables && stack == c.CrashedStack()
}

// ListVariables returns a list, which may be empty, for each of the frame's locations.
func (f *Frame) ListVariables() [][]Variable {
	if f.Variables != nil {
		if lists := f.Variables.List(); len(lists) == len(f.Locations) {
			return lists
		}
	}
	return make([][]Variable, len(f.Locations))
}
