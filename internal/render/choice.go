package render

import (
	"context"
	"slices"

	"epitaph/internal/crash"
	"epitaph/internal/message"
)

// ChoiceKind is what a choice decides.
type ChoiceKind string

// The kinds, as the forms name them.
const (
	FileChoice  ChoiceKind = "files"
	BaseChoice  ChoiceKind = "bases"
	EntryChoice ChoiceKind = "entries"
)

// Choice is what the user decided for one module of the crash on screen.
type Choice struct {
	Kind ChoiceKind
	// Module is a library's key, or its name where the crash has one build of it.
	Module string
	Value  string
}

// IsFor reports whether the choice is for the library of that key.
func (c Choice) IsFor(key string) bool { return c.Module == key || c.Module == crash.ModuleOfKey(key) }

// chosen returns the value of a choice for a library, or "".
func (v crashView) chosen(kind ChoiceKind, library crash.Library) string {
	if i := slices.IndexFunc(v.controls.Choices, func(c Choice) bool { return c.Kind == kind && c.IsFor(library.Key) }); i >= 0 {
		return v.controls.Choices[i].Value
	}
	return ""
}

// isChosen reports whether a file's row stands for the user's choice. Of several copies of the chosen build, one is in use.
func (v crashView) isChosen(library crash.Library, candidate crash.Candidate) bool {
	chosen := v.chosen(FileChoice, library)
	if library.Match == crash.Forced {
		return chosen != "" && candidate.Used && candidate.File == library.Files[0].File
	}
	return chosen == candidate.File
}

var choiceSentences = map[ChoiceKind]message.Key{FileChoice: "label.chose-file", BaseChoice: "label.chose-base", EntryChoice: "label.chose-entry"}

func (c Choice) sentence(ctx context.Context) message.Message {
	module := message.ReadableKey(c.Module)
	if c.Module == crash.Unnamed {
		module = message.Label(ctx, "label.frames-of-no-module")
	}
	return choiceSentences[c.Kind].With(message.Args{message.Module: module, message.Value: c.Value})
}

// useLabel words the button that chooses a file.
func useLabel(library crash.Library, candidate crash.Candidate) message.Key {
	if library.Status == crash.Ambiguous || hasWantedID(library, candidate) {
		return "label.use-this-one"
	}
	return "label.use-it-anyway"
}

func hasWantedID(library crash.Library, candidate crash.Candidate) bool {
	return candidate.BuildID != "" && candidate.BuildID == library.BuildID
}

// rowVerdict is the verdict on a file in a row of the table.
func rowVerdict(library crash.Library, candidate crash.Candidate) message.Message {
	if candidate.Verdict.Key == message.PassedOver && hasWantedID(library, candidate) {
		return message.Key("label.has-wanted-id").Say()
	}
	return candidate.Verdict.Short()
}

// contentsOf says what a file holds. One that was refused by its header is only now read further.
func (v crashView) contentsOf(candidate crash.Candidate) crash.Contents {
	if v.controls == nil || candidate.Contents != "" {
		return candidate.Contents
	}
	return v.controls.ContentsOf(candidate.File)
}
