// Package names turns linkage names into C++, Rust and Swift names, and gives those the
// shorter forms that are used for comparing and for reading.
package names

import (
	"strings"

	"github.com/ianlancetaylor/demangle"

	"epitaph/internal/names/msvc"
	"epitaph/internal/names/swift"
)

// LinkerPrefix starts every symbol of Android's dynamic linker. Demangle keeps it, as tombstones do.
const LinkerPrefix = "__dl_"

// Demangle returns the name that a symbol stands for, as LLVM or Apple's crash reports spell
// it. A symbol that is not mangled, or is past a limit, is returned as it is.
func Demangle(symbol string) string {
	if strings.HasPrefix(symbol, "?") && len(symbol) <= maxMangledLength {
		if name, ok := msvc.Demangle(symbol); ok {
			return name
		}
	}
	if swift.Is(symbol) && len(symbol) <= maxMangledLength {
		if name, ok := swift.Demangle(symbol); ok {
			return name
		}
	}
	mangled := strings.TrimPrefix(symbol, LinkerPrefix)
	prefix := symbol[:len(symbol)-len(mangled)]
	if !strings.HasPrefix(mangled, "_") || len(mangled) > maxMangledLength {
		return symbol
	}
	mangled, version := cutAt(mangled, "@") // "@@GLIBCXX_3.4", "@plt"
	mangled, suffix := cutSuffix(mangled)
	if parts(mangled) > maxParts {
		return symbol
	}
	name, ok := decode(mangled)
	if !ok {
		return symbol
	}
	if suffix != "" {
		name += " (" + suffix + ")"
	}
	return prefix + name + version
}

// PastLimit reports whether a symbol is too long or too deeply nested to be demangled.
func PastLimit(symbol string) bool {
	return len(symbol) > maxMangledLength || strings.HasPrefix(symbol, "_") && parts(symbol) > maxParts
}

// Origin returns the symbol that a compiler's copy or part was made from:
// "parse" for "parse.part.0", "parse.cold" and "parse@@V2".
func Origin(symbol string) string {
	if strings.HasPrefix(symbol, "?") { // MSVC's, in which "@" ends each part
		return symbol
	}
	symbol, _ = cutAt(symbol, "@")
	origin, _ := cutSuffix(symbol)
	return origin
}

func decode(mangled string) (name string, ok bool) {
	// The demangler panics where it finds its own state to be impossible.
	defer func() { ok = recover() == nil && ok }()
	name, err := demangle.ToString(mangled, demangle.LLVMStyle, demangle.MaxLength(maxDemangledBits))
	return name, err == nil && name != ""
}

func cutAt(s, separator string) (before, rest string) {
	if i := strings.Index(s, separator); i > 0 {
		return s[:i], s[i:]
	}
	return s, ""
}

// cloneWords are what GCC and LLVM put after a dot when they copy or split a function.
var cloneWords = map[string]bool{
	"cold": true, "part": true, "isra": true, "constprop": true, "lto_priv": true, "localalias": true,
	"llvm": true, "__uniq": true, "__part": true, "cfi": true, "cfi_jt": true, "specialized": true,
	"argelim": true, "argprom": true, "clone": true, "_omp_fn": true, "omp_outlined": true,
}

// cutSuffix splits off ".cold", ".part.0" or ".llvm.123". Go's names hold dots
// of their own, so only known words count there.
func cutSuffix(symbol string) (origin, suffix string) {
	if strings.HasPrefix(symbol, "_Z") || strings.HasPrefix(symbol, "_R") {
		return cutMangledSuffix(symbol)
	}
	origin, suffix = cutAt(symbol, ".")
	if suffix == "" {
		return symbol, ""
	}
	word, _, _ := strings.Cut(suffix[1:], ".")
	if cloneWords[word] || word != "" && isDigit(word[0]) {
		return origin, suffix
	}
	return symbol, ""
}

// cutMangledSuffix cuts at the first dot, but for Rust's older scheme, which
// writes "::" as ".." inside a name that ends in "17h<hash>E".
func cutMangledSuffix(symbol string) (origin, suffix string) {
	for end := len(symbol); end > 0; end = strings.LastIndexByte(symbol[:end], '.') {
		if hash := end - len("17h0123456789abcdefE"); hash > 0 && symbol[end-1] == 'E' && strings.HasPrefix(symbol[hash:], "17h") {
			return symbol[:end], symbol[end:]
		}
	}
	return cutAt(symbol, ".")
}

// parts counts what could each add a level of nesting: identifiers and codes.
// Ends of lists and references to earlier parts add none.
func parts(mangled string) int {
	if len(mangled) <= maxParts {
		return len(mangled)
	}
	count := 0
	for i := 0; i < len(mangled); {
		c := mangled[i]
		switch {
		case isDigit(c):
			i = skipIdentifier(mangled, i)
			count++
		case c == 'S' || c == 'T' || c == 'B':
			i, count = skipReference(mangled, i, count)
		case c == 'E':
			i++
		default:
			i++
			count++
		}
	}
	return count
}

// skipIdentifier steps over "5atlas". A number may also be an array's size or a
// literal, with codes after it: only a plausible identifier is stepped over.
func skipIdentifier(mangled string, i int) int {
	const longest = 64
	length := 0
	for ; i < len(mangled) && isDigit(mangled[i]); i++ {
		length = min(length*10+int(mangled[i]-'0'), longest+1)
	}
	if length > longest || i+length > len(mangled) || !looksLikeWord(mangled[i:i+length]) {
		return i
	}
	return i + length
}

// looksLikeWord is false for a run of codes such as "_PPPP" or "EPKPK".
func looksLikeWord(s string) bool {
	codes := 0
	for i := range len(s) {
		if strings.IndexByte("PKROVAFIJMNQCGDXLZ", s[i]) >= 0 {
			codes++
		}
	}
	return codes <= 3 || codes*3 <= len(s)
}

// skipReference steps over "S_", "S1A_", "T0_" or Rust's "B4_".
func skipReference(mangled string, i, count int) (next, newCount int) {
	const longest = len("S1AB_")
	rest := mangled[i:min(i+longest, len(mangled))]
	if end := strings.IndexByte(rest, '_'); end == 1 || end == 2 || end > 2 && isDigit(rest[1]) {
		return i + end + 1, count
	}
	return i + 1, count + 1
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }
