package schema

import (
	"slices"

	"epitaph/internal/crash"
)

type variableJSON struct {
	Name     string `json:"name"`
	Type     string `json:"type"`
	Value    string `json:"value,omitempty"`
	PointsTo string `json:"pointsTo,omitempty"`
	Argument bool   `json:"argument,omitempty"`
	Reason   string `json:"reason,omitempty"`
	Why      phrase `json:"why,omitzero"`
}

// stacks gives the frames that are saved with their variables those.
func (w writer) stacks(c *crash.Crash) []stackJSON {
	stacks := each(c.Stacks, w.stack)
	for s := range c.Stacks {
		stack := &c.Stacks[s]
		for f := 0; f < len(stack.Frames) && c.SavesVariables(stack, f); f++ {
			for l, list := range stack.Frames[f].ListVariables() {
				stacks[s].Frames[f].Locations[l].Variables = each(list, w.variable)
			}
		}
	}
	return stacks
}

func (w writer) variable(v crash.Variable) variableJSON {
	return variableJSON{v.Name, v.Type, v.Value, v.PointsTo, v.Argument, w.Text(v.Reason), w.phrase(v.Reason)}
}

func variablesModel(locations []locationJSON) crash.VariableSource {
	if !slices.ContainsFunc(locations, func(l locationJSON) bool { return len(l.Variables) > 0 }) {
		return nil
	}
	return crash.ListedVariables(each(locations, func(l locationJSON) []crash.Variable { return each(l.Variables, variableJSON.model) }))
}

func (v variableJSON) model() crash.Variable {
	return crash.Variable{Name: v.Name, Type: v.Type, Value: v.Value, PointsTo: v.PointsTo, Argument: v.Argument, Reason: v.Why.model(0)}
}
