package workspace

import (
	"slices"

	"epitaph/internal/object/r8"
)

// mappings lists those that lie in no archive first. Of several copies only the first is read, and these cost least.
func (w *Workspace) mappings() []*r8.Mapping {
	var plain, packed []*r8.Mapping
	for _, in := range w.inputs {
		switch {
		case in.mapping == nil:
		case in.file.Parent == nil:
			plain = append(plain, in.mapping)
		default:
			packed = append(packed, in.mapping)
		}
	}
	return slices.Concat(plain, packed)
}
