package source

import (
	"slices"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/java"
	"epitaph/internal/message"
)

// chooseJava goes by the package that a file declares. A Java location has only a base name, and Kotlin's folders need not follow its packages.
func (f *Folder) chooseJava(location *crash.Location) choice {
	class, _ := java.SplitName(location.Function)
	pkg, _ := java.SplitName(class)
	key := pkg + " " + location.File
	if chosen, known := f.chosen[key]; known {
		return chosen
	}
	found := slices.DeleteFunc(slices.Clone(f.byBase[strings.ToLower(location.File)]), func(i int) bool { return packageOf(f.read(i)) != pkg })
	chosen := choice{source: -1, lack: message.SourceAbsent}
	switch {
	case len(found) == 0:
	case slices.ContainsFunc(found[1:], func(i int) bool { return !slices.Equal(f.read(i), f.read(found[0])) }):
		chosen.lack = message.SourcesDiffer
	default:
		chosen = choice{source: found[0]}
	}
	f.chosen[key] = chosen
	return chosen
}

func packageOf(lines []string) string {
	for _, line := range lines {
		if words := strings.Fields(strings.ReplaceAll(line, ";", " ")); len(words) > 1 && words[0] == "package" {
			return strings.ReplaceAll(words[1], "`", "")
		}
	}
	return ""
}
