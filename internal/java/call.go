// Package java reads the names that Java runtimes print: a call in a stack, and the classes and members in a sentence.
package java

import (
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Call is a frame as a runtime prints it. In a shrunk program its names and its line are the shrinker's.
type Call struct {
	Class, Method string
	File          string // or what stands for one: "SourceFile", "Unknown Source", "Native Method"
	Line          int    // NoLine if none was printed
	// Types are the parameters' and then the result's, where the runtime prints them: "java.lang.String", "int[]".
	Types []string
}

// NoLine is the Line of a call that was printed without one. 0 is a position like any other.
const NoLine = -1

// Name is "org.fernway.Dial$Knob.turn".
func (c Call) Name() string { return c.Class + "." + c.Method }

// ParseFrame reads a line of a stack, less its "at":
//
//	java.base/java.lang.Thread.run(Thread.java:833)
//	a.b.c (SourceFile:12)                  Play Console, Crashlytics
//	void a.b.c(int) (SourceFile:12)        ART's abort messages
//	a.b.c(Ljava/lang/String;)V+0           hs_err
func ParseFrame(text string) (Call, bool) {
	head, rest, found := strings.Cut(text, "(")
	if !found {
		return Call{}, false
	}
	head, _, _ = strings.Cut(strings.TrimSpace(head), " + ") // Crashlytics once printed the line twice
	if result, name, isTyped := strings.Cut(head, " "); isTyped && isType(result) {
		parameters, place, hasPlace := strings.Cut(rest, ") (")
		call, ok := ParseMethod(result + " " + name + "(" + strings.TrimSuffix(parameters, ")") + ")")
		return call, ok && (!hasPlace || call.setPlace(place))
	}
	call, ok := parseName(head)
	if types, isDescriptor := ParseDescriptor("(" + rest); isDescriptor {
		call.Types = types
		return call, ok
	}
	return call, ok && call.setPlace(rest)
}

// ParseMethod reads a method with no place, as a tombstone names it: "a.b.c", or "void a.b.c(int, a.d)".
func ParseMethod(text string) (Call, bool) {
	head, parameters, isTyped := strings.Cut(text, "(")
	if !isTyped {
		return parseName(text)
	}
	result, name, _ := strings.Cut(head, " ")
	call, ok := parseName(name)
	parameters, isClosed := strings.CutSuffix(parameters, ")")
	call.Types = append(strings.FieldsFunc(parameters, func(r rune) bool { return r == ',' || r == ' ' }), result)
	return call, ok && isClosed && !slices.ContainsFunc(call.Types, func(t string) bool { return !isType(t) })
}

// parseName leaves out a loader and a module, "app//" or "java.base@17/", and the address of a hidden class.
func parseName(name string) (Call, bool) {
	dot := strings.LastIndexByte(name, '.')
	if dot < 0 {
		return Call{}, false
	}
	class, method := name[:dot], name[dot+1:]
	if slash := strings.LastIndexByte(class, '/'); slash >= 0 && strings.IndexAny(class[slash:], "0123456789") == 1 {
		class = class[:slash]
	}
	class = class[strings.LastIndexByte(class, '/')+1:]
	return Call{Class: class, Method: method, Line: NoLine}, IsClass(class) && (isIdentifier(method) || IsInitializer(method))
}

// scriptExtensions are those of other languages, whose frames have the same shape.
const scriptExtensions = ".py .js .cjs .mjs .ts .ets .cs .dart .lua .rb .go .rs .swift .c .cc .cpp .cxx .h .hpp "

// setPlace reads "Dial.java:12)". A file's name may hold colons and brackets.
func (c *Call) setPlace(text string) bool {
	place, isClosed := strings.CutSuffix(text, ")")
	c.File = place
	if colon := strings.LastIndexByte(place, ':'); colon >= 0 {
		if line, err := strconv.ParseInt(place[colon+1:], 10, 32); err == nil {
			c.File, c.Line = place[:colon], max(int(line), NoLine)
			if line == -2 { // StackTraceElement's mark of a native method
				c.File = nativeMethod
			}
			return isClosed && !isScriptPlace(c.File)
		}
	}
	return isClosed && (c.HasSourceFile() || c.IsNative() || c.HasDexPC() || c.MapID() != "" || slices.Contains(placeholders, place))
}

// isScriptPlace takes what stands before a place's last number. In a script's, that number may be a column.
func isScriptPlace(file string) bool {
	unnumbered, extension := strings.TrimRight(file, "0123456789"), path.Ext(file)
	hasLine := unnumbered != file && strings.HasSuffix(unnumbered, ":")
	return hasLine || strings.Contains(file, "/") || len(extension) > 1 && strings.Contains(scriptExtensions, extension+" ")
}

const nativeMethod = "Native Method"

// placeholders are what -renamesourcefileattribute is usually given.
var placeholders = []string{"SourceFile", "PG", "ProGuard", "Proguard", "proguard", "SF", "lambda", "<generated>", "D8$$SyntheticClass", "R8$$SyntheticClass"}

// IsNative reports whether the method has no Java body. ART spells it "Native method".
func (c Call) IsNative() bool { return strings.EqualFold(c.File, nativeMethod) }

// HasDexPC reports whether the class names no file, in which case ART may print the dex pc for a line.
func (c Call) HasDexPC() bool {
	return strings.EqualFold(c.File, "Unknown Source") || c.File == "unavailable" || c.File == "Unknown"
}

// HasSourceFile reports whether File is a real one.
func (c Call) HasSourceFile() bool {
	return slices.Contains([]string{".java", ".kt", ".kts", ".scala", ".groovy", ".clj", ".aidl"}, path.Ext(c.File))
}

// MapID returns the id that R8 puts in place of the file's name, or "".
func (c Call) MapID() string {
	if id, found := strings.CutPrefix(c.File, "r8-map-id-"); found {
		return id
	}
	return ""
}

// IsInitializer reports whether a method is a constructor or a class's initializer.
func IsInitializer(method string) bool { return method == "<init>" || method == "<clinit>" }

// IsClass reports whether text can be a class's full name.
func IsClass(text string) bool {
	for part := range strings.SplitSeq(text, ".") {
		if !isIdentifier(part) {
			return false
		}
	}
	return true
}

func isType(text string) bool { return IsClass(ElementOf(text)) }

// ElementOf returns the "int" of "int[][]".
func ElementOf(typeName string) string { return strings.TrimRight(typeName, "[]") }

func isIdentifier(text string) bool {
	return text != "" && (text[0] < '0' || text[0] > '9') && !strings.ContainsFunc(text, func(r rune) bool { return !isNamePart(r) })
}

// isNamePart allows the hyphen of Kotlin's "draw-eZhPAX0" and D8's "-$$Nest$m", and an obfuscation dictionary's letters.
func isNamePart(r rune) bool {
	return r == '_' || r == '$' || r == '-' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

// SplitName parts "org.fernway.Dial" at its last dot. The first part is empty if there is none.
func SplitName(name string) (scope, last string) {
	dot := strings.LastIndexByte(name, '.')
	return name[:max(dot, 0)], name[dot+1:]
}

var primitives = [...]string{'B': "byte", 'C': "char", 'D': "double", 'F': "float", 'I': "int", 'J': "long", 'S': "short", 'V': "void", 'Z': "boolean"}

// ParseDescriptor reads the types of "(ILa/b;)V" (JVM specification, 4.3.3), and ignores what follows them.
func ParseDescriptor(text string) (types []string, ok bool) {
	text, ok = strings.CutPrefix(text, "(")
	for isResult := false; ok && !isResult; {
		text, isResult = strings.CutPrefix(text, ")")
		element := strings.TrimLeft(text, "[")
		name, dimensions := "", len(text)-len(element)
		switch {
		case strings.HasPrefix(element, "L"):
			name, text, ok = strings.Cut(element[1:], ";")
		case element != "" && int(element[0]) < len(primitives):
			name, text = primitives[element[0]], element[1:]
		}
		types, ok = append(types, strings.ReplaceAll(name, "/", ".")+strings.Repeat("[]", dimensions)), ok && name != ""
	}
	return types, ok
}
