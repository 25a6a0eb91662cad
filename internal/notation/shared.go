package notation

import "epitaph/internal/crash"

// What many frames share is written once: the meaning of their addresses in the
// stack's heading, and the identity of their module in a list.

// convention returns the basis and the callers' role that most of a stack's frames have.
func convention(s *crash.Stack) (usual crash.Frame) {
	bases, roles := map[crash.Basis]int{}, map[crash.FrameRole]int{}
	for i := range s.Frames {
		f := &s.Frames[i]
		if f.Basis != "" && f.Basis != crash.Absolute {
			if bases[f.Basis]++; bases[f.Basis] > bases[usual.Basis] {
				usual.Basis = f.Basis
			}
		}
		if f.Role != "" && i > 0 {
			if roles[f.Role]++; roles[f.Role] > roles[usual.Role] {
				usual.Role = f.Role
			}
		}
	}
	return usual
}

// usualRole is the role of a frame that has no mark for one.
func usualRole(usual *crash.Frame, index int) crash.FrameRole {
	if index == 0 {
		return crash.Exact
	}
	return usual.Role
}

// Modules is a crash's modules in the order of their first frames. Each is a
// frame that holds only what all the module's frames agree on.
type Modules struct {
	names  []string
	shared map[string]*crash.Frame
}

// ModulesOf lists the modules of c.
func ModulesOf(c *crash.Crash) Modules {
	modules := Modules{shared: map[string]*crash.Frame{}}
	for f := range c.Frames {
		if f.Module == "" {
			continue
		}
		shared := modules.shared[f.Module]
		if shared == nil {
			shared = &crash.Frame{}
			inherit(shared, f)
			modules.names, modules.shared[f.Module] = append(modules.names, f.Module), shared
		}
		keepIfEqual(&shared.Owner, f.Owner)
		keepIfEqual(&shared.ID.Build, f.ID.Build)
		keepIfEqual(&shared.ID.IsTail, f.ID.IsTail)
		keepIfEqual(&shared.ID.Debug, f.ID.Debug)
		keepIfEqual(&shared.ID.Code, f.ID.Code)
		keepIfEqual(&shared.ID.DebugFile, f.ID.DebugFile)
		keepIfEqual(&shared.MapOffset, f.MapOffset)
	}
	return modules
}

// marksOf appends the marks that all of a module's frames share.
func (m Modules) marksOf(w *Writer, items []string, module string) []string {
	if shared := m.shared[module]; shared != nil {
		return moduleMarks.list(w, items, shared)
	}
	return items
}

// inherit gives f the marks of its module that it does not have itself.
func inherit(f, module *crash.Frame) {
	for _, m := range moduleMarks {
		if value, present := m.get(module); present {
			if _, own := m.get(f); !own {
				m.set(f, value)
			}
		}
	}
}

func keepIfEqual[V comparable](shared *V, value V) {
	if *shared != value {
		*shared = *new(V)
	}
}
