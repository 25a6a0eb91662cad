package library

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"epitaph/internal/names"
	"epitaph/internal/object"
)

// nameIndex finds symbols by name. Demangling a big library's every name takes
// seconds, so only those that spell the wanted identifiers are demangled.
type nameIndex struct {
	symbols  []object.Symbol
	byOrigin map[string][]int32
	sketches func() []sketch

	mu     sync.Mutex
	byBare map[string][]object.Symbol
	bare   map[int]string // of the symbols that have been demangled
}

// sketch is a Bloom filter of the identifiers in a mangled name.
type sketch [4]uint64

func newNameIndex(symbols []object.Symbol) *nameIndex {
	x := &nameIndex{symbols: symbols, byOrigin: make(map[string][]int32, len(symbols)), byBare: map[string][]object.Symbol{}, bare: map[int]string{}}
	for i, symbol := range symbols {
		origin := names.Origin(symbol.Name)
		x.byOrigin[origin] = append(x.byOrigin[origin], int32(i))
	}
	x.sketches = sync.OnceValue(func() []sketch {
		sketches := make([]sketch, len(symbols))
		for i, symbol := range symbols {
			sketches[i] = sketchOf(symbol.Name)
		}
		return sketches
	})
	return x
}

// sortSymbols orders symbols by address, and drops repeats.
func sortSymbols(symbols []object.Symbol) []object.Symbol {
	slices.SortFunc(symbols, func(a, b object.Symbol) int {
		if a.Address != b.Address {
			return cmp.Compare(a.Address, b.Address)
		}
		return cmp.Or(cmp.Compare(a.Size, b.Size), strings.Compare(a.Name, b.Name))
	})
	return slices.Compact(symbols)
}

func (x *nameIndex) find(name string) []object.Symbol {
	if names.LacksPackage(name) { // a redacted JNI name
		return slices.DeleteFunc(slices.Clone(x.symbols), func(symbol object.Symbol) bool { return names.WithoutPackage(symbol.Name) != name })
	}
	var exact []object.Symbol
	for _, i := range x.byOrigin[names.Origin(name)] {
		if symbol := x.symbols[i]; symbol.Name == name || unversioned(symbol.Name) == name {
			exact = append(exact, symbol)
		}
	}
	if len(exact) > 0 || names.Demangle(name) != name {
		return exact
	}
	bare := names.Bare(name)
	x.mu.Lock()
	defer x.mu.Unlock()
	found, known := x.byBare[bare]
	if !known {
		found = x.search(bare)
		x.byBare[bare] = found
	}
	return found
}

func unversioned(symbol string) string {
	name, _, _ := strings.Cut(symbol, "@")
	return name
}

func (x *nameIndex) search(bare string) (found []object.Symbol) {
	words := spelledWords(bare)
	var wanted sketch
	for _, word := range words {
		wanted.add(word)
	}
	sketches := x.sketches()
	for i, symbol := range x.symbols {
		if !sketches[i].has(wanted) || slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(symbol.Name, word) }) {
			continue
		}
		if x.bare[i] == "" {
			x.bare[i] = names.Bare(names.Demangle(symbol.Name))
		}
		if x.bare[i] == bare {
			found = append(found, symbol)
		}
	}
	return found
}

// abbreviated are the scopes that a mangled name may give as a code.
var abbreviated = strings.Fields("operator std allocator basic_string string basic_istream istream basic_ostream ostream basic_iostream iostream")

// spelledWords returns the scopes of a bare name that its symbol must spell out.
func spelledWords(bare string) (words []string) {
	if strings.HasPrefix(bare, "<") { // Rust's "<A as B>::f" is one escaped identifier, then f
		bare = bare[strings.LastIndexByte(bare, '>')+1:]
	}
	bare, _, _ = strings.Cut(bare, "operator ") // a conversion's type may be a code
	for scope := range strings.SplitSeq(strings.TrimPrefix(bare, names.LinkerPrefix), "::") {
		scope = strings.TrimPrefix(scope, "~")
		if scope != "" && !slices.Contains(abbreviated, scope) && !strings.ContainsFunc(scope, isNotInIdentifier) {
			words = append(words, scope)
		}
	}
	return words
}

func isNotInIdentifier(r rune) bool {
	return r != '_' && (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z')
}

// sketchOf takes every number in a C++ name as the length of an identifier, which
// finds the real ones and some more. Any other name gets a sketch that has everything.
func sketchOf(symbol string) (s sketch) {
	if !strings.HasPrefix(symbol, "_Z") || strings.Contains(symbol, "$") {
		return sketch{^s[0], ^s[1], ^s[2], ^s[3]}
	}
	for end := 1; end < len(symbol); end++ {
		if symbol[end]-'0' <= 9 {
			continue
		}
		for start := end - 1; start >= max(0, end-3) && symbol[start]-'0' <= 9; start-- {
			if length, _ := strconv.Atoi(symbol[start:end]); length > 0 && end+length <= len(symbol) {
				s.add(symbol[end : end+length])
			}
		}
	}
	return s
}

func (s *sketch) add(word string) {
	bit := byte(len(word)*31 + int(word[0])*7 + int(word[len(word)/2])*13 + int(word[len(word)-1]))
	s[bit/64] |= 1 << (bit % 64)
}

func (s *sketch) has(other sketch) bool {
	return other[0]&^s[0]|other[1]&^s[1]|other[2]&^s[2]|other[3]&^s[3] == 0
}
