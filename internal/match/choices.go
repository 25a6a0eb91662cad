package match

import (
	"maps"
	"slices"

	"epitaph/internal/crash"
	"epitaph/internal/message"
)

// byModule lets a choice name its module as a log prints it, with the path.
func byModule[T any](choices map[string]T) map[string]T {
	keyed := make(map[string]T, len(choices))
	for _, key := range slices.Sorted(maps.Keys(choices)) {
		keyed[crash.BaseName(key)] = choices[key]
	}
	return keyed
}

// takeChoices sets the choices that hold for a crash. The guesses follow from them.
func (m *matcher) takeChoices(c *crash.Crash) {
	own, hasOwn := m.Own[c]
	if hasOwn || m.hasOwn {
		m.guesses = nil
	}
	if m.Choices, m.hasOwn = m.common, hasOwn; hasOwn {
		m.Choices = own
	}
}

// chosen returns what the user decided for a group.
func chosen[T any](choices map[string]T, g *group) (T, bool) {
	choice, ok := choices[g.Key]
	if !ok && g.Name != "" {
		choice, ok = choices[g.Name]
	}
	return choice, ok
}

// strayChoices returns the choices that had no effect.
func (m *matcher) strayChoices(groups []*group) []message.Message {
	modules := map[string]bool{}
	for _, g := range groups {
		modules[g.Key], modules[g.Name], modules[g.observed[0].Name] = true, true, true
		modules[crash.Unnamed] = modules[crash.Unnamed] || g.observed[0].Name == ""
	}
	var problems []message.Message
	for _, module := range slices.Sorted(maps.Keys(m.Choices.Files)) {
		args := message.Args{message.Module: module, message.File: m.Choices.Files[module]}
		if len(m.files.chosenAs(m.Choices.Files[module])) == 0 {
			problems = append(problems, message.ChosenFileAbsent.With(args))
		} else if !modules[module] {
			problems = append(problems, message.ChosenModuleAbsent.With(args))
		}
	}
	for _, module := range slices.Sorted(maps.Keys(m.Choices.Bases)) {
		if !modules[module] {
			problems = append(problems, message.ChosenModuleAbsent.With(message.Args{message.Module: module}))
		}
	}
	return problems
}
