package render

import "epitaph/internal/crash"

// variablesOf returns a list for each of a frame's locations. The live page asks for it only when the frame is opened.
func (v crashView) variablesOf(stack *crash.Stack, number int) [][]crash.Variable {
	frame := &stack.Frames[number]
	if v.controls == nil && !v.SavesVariables(stack, number) {
		return make([][]crash.Variable, len(frame.Locations))
	}
	return frame.ListVariables()
}
