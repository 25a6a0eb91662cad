package pipeline

import (
	"epitaph/internal/crash"
	"epitaph/internal/message"
	"epitaph/internal/retrace"
)

// retraceInputs takes the choices of mappings out of in, where they would name no module.
func retraceInputs(crashes []*crash.Crash, in *Inputs) retrace.Inputs {
	java := retrace.Inputs{Mappings: in.Mappings, Scope: in.Scope, ChosenFor: map[*crash.Crash]string{}, Progress: func(file string, done, total int) {
		in.Progress(message.ProgressResolving.With(message.Args{message.Module: crash.BaseName(file)}), done, total)
	}}
	for c, own := range ownChoices(crashes, in.Choices) {
		if file := own.Files[crash.MappingModule]; file != "" {
			java.ChosenFor[c] = file
		}
	}
	in.Choices, java.Chosen = retrace.SplitChoices(in.Choices)
	return java
}
