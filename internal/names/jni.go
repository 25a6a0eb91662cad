package names

import "strings"

// A native Java method is exported as "Java_", its class with "_" for ".", "_", its name, and if it is overloaded
// "__" and its parameters' types. "_" before a digit is an escape (JNI specification, "Resolving Native Method Names").
const (
	jniPrefix       = "Java_"
	hiddenJNIPrefix = jniPrefix + "…_"
)

// WithoutPackage turns each "Java_org_fernway_atlas_MapView_render" in a name into "Java_…_MapView_render".
func WithoutPackage(name string) string {
	before, pkg, member, after := cutJNI(name)
	switch {
	case member == "":
		return name
	case pkg == "":
		return before + jniPrefix + member + WithoutPackage(after)
	}
	return before + hiddenJNIPrefix + member + WithoutPackage(after)
}

// JNIPackage returns the "org_fernway_atlas" of the first such name in a text, or "".
func JNIPackage(name string) string {
	_, pkg, _, _ := cutJNI(name)
	return pkg
}

// LacksPackage reports whether WithoutPackage has taken something out of a name.
func LacksPackage(name string) bool { return strings.Contains(name, hiddenJNIPrefix) }

// cutJNI finds the first JNI name in a text. member is its class and method. The parameters, which name packages too, are in no part.
func cutJNI(text string) (before, pkg, member, after string) {
	before, rest, found := strings.Cut(text, jniPrefix)
	if !found {
		return text, "", "", ""
	}
	after = strings.TrimLeft(rest, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")
	name := rest[:len(rest)-len(after)]
	var separators []int
	for i := 0; i < len(name); i++ {
		next := name[i+1:]
		if name[i] != '_' || startsEscape(next) {
			continue
		}
		// "__1" is a separator and then a name that starts with "_", but "__3" starts an array parameter.
		if strings.HasPrefix(next, "_") && (!startsEscape(next[1:]) || next[1] == '3') {
			name = name[:i]
			break
		}
		separators = append(separators, i)
	}
	if len(separators) < 2 {
		return before, "", name, after
	}
	end := separators[len(separators)-2]
	return before, name[:end], name[end+1:], after
}

func startsEscape(text string) bool { return text != "" && '0' <= text[0] && text[0] <= '3' }
