package library

import (
	"strings"
	"testing"
)

func TestAPathIsNamedByWhatTellsItApart(t *testing.T) {
	for want, paths := range map[string]string{
		"2.8.0":         "rel/2.8.0/arm64/liba.so rel/2.9.0/arm64/liba.so rel/2.9.0/obj/arm64/liba.so",
		"sdk-2.8.zip":   "mail/sdk-2.8.zip!jni/liba.so builds/sdk-2.9.zip!jni/liba.so",
		"liba.so.2.1":   "lib/liba.so.2.1 lib/liba.so.2.2",
		"nightly":       "nightly/liba.so stable/liba.so",
		"2.8/debug":     "2.8/debug/liba.so 2.8/release/liba.so 2.9/debug/liba.so",
		"build/liba.so": "build/liba.so build/old/liba.so",
	} {
		var parts [][]string
		for path := range strings.FieldsSeq(paths) {
			parts = append(parts, pathParts(path))
		}
		equal(t, paths, tellApart(parts[0], parts[1:]), want)
	}
}
