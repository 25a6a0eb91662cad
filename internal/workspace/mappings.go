package workspace

import (
	"slices"
	"strings"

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

// isTestReport knows the files in which Gradle keeps the exceptions of failed tests. They come with the build folder that holds a mapping.
func (in *input) isTestReport() bool {
	within := strings.TrimPrefix(in.file.Name, in.drop.Name)
	return slices.ContainsFunc([]string{"/test-results/", "/reports/tests/", "/reports/androidTests/"}, func(folder string) bool { return strings.Contains(within, folder) })
}
