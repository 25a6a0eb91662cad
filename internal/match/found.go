package match

import (
	"epitaph/internal/crash"
	"epitaph/internal/library"
)

// WithID returns those of the files that are the build which a log names.
func WithID(files []*library.File, id crash.ModuleID) []*library.File {
	return indexFiles(files).withID(id)
}

// withFound adds files that the user did not give. Only their ids lead to them.
func (x *fileIndex) withFound(files []*library.File) *fileIndex {
	for id, found := range indexFiles(files).byID {
		x.byID[id] = append(x.byID[id], found...)
	}
	return x
}
