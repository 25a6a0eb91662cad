package main

import (
	"cmp"
	"debug/elf"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/library"
	"epitaph/internal/message"
	"epitaph/internal/names"
	"epitaph/internal/notation"
)

// llvmSymbolizer speaks the protocol by which the sanitizers drive LLVM's:
//
//	CODE "/opt/app/libfoo.so" 0x19e3
type llvmSymbolizer struct {
	console       *console
	object        string // of every request, if it is named in the call
	abi           arch.Arch
	mangled, flat bool
	libraries     map[string]*library.Library // nil for a file that cannot be read
	data          map[string][]elf.Symbol
}

func (c *command) llvmSymbolizer(args []string) int {
	s := &llvmSymbolizer{console: c.console, libraries: map[string]*library.Library{}, data: map[string][]elf.Symbol{}}
	var requests []string
	for i := 0; i < len(args); i++ {
		name, value, hasValue := strings.Cut(strings.TrimLeft(args[i], "-"), "=")
		switch isOff := value == "false" || value == "0"; {
		case !strings.HasPrefix(args[i], "-"):
			requests = append(requests, args[i])
		case name == "obj" || name == "exe" || name == "e":
			if s.object = value; !hasValue && i+1 < len(args) {
				s.object, i = args[i+1], i+1
			}
		case name == "default-arch":
			s.abi = arch.Named(value)
		case name == "demangle" || name == "C" || name == "no-demangle":
			s.mangled = isOff || name == "no-demangle"
		case name == "inlines" || name == "inlining" || name == "i" || name == "no-inlines":
			s.flat = isOff || name == "no-inlines"
		case name == "functions" && value != "none" && value != "short", name == "f", name == "use-symbol-table":
		default:
			return c.wrongCall(message.Key("command.not-sanitizers").With(message.Args{message.Quote: args[i]}))
		}
	}
	if len(requests) > 0 {
		c.stdin = strings.NewReader(strings.Join(requests, "\n"))
	}
	request := regexp.MustCompile(`^(?:(CODE|DATA|FRAME) +)?(?:(?:FILE:)?(?:"([^"]*)"|'([^']*)'|(\S+)) +)?(\S+)$`)
	return c.answerLines(func(w io.Writer, line string) {
		parts := request.FindStringSubmatch(line)
		if parts != nil {
			if address, err := strconv.ParseUint(parts[5], 0, 64); err == nil {
				s.answer(w, parts[1], cmp.Or(parts[2], parts[3], parts[4], s.object), address)
				line = ""
			}
		}
		fmt.Fprintln(w, notation.Printable(line)) // what is no request is echoed, and an answer ends with an empty line
	})
}

func (s *llvmSymbolizer) answer(w io.Writer, command, path string, address uint64) {
	switch command {
	case "FRAME":
		fmt.Fprintln(w, "??")
	case "DATA":
		symbol := s.global(path, address)
		fmt.Fprintf(w, "%s\n%d %d\n??:?\n", s.spell(crash.Location{Symbol: symbol.Name}), symbol.Value, symbol.Size)
	default:
		chain := []crash.Location{{}}
		if lib := s.library(path); lib != nil {
			if found := lib.Lookup([]uint64{address})[0].Locations; len(found) > 0 {
				chain = found
			}
		}
		if s.flat {
			chain[0].Symbol, chain = chain[len(chain)-1].Symbol, chain[:1]
		}
		for _, at := range chain {
			fmt.Fprintf(w, "%s\n%s:%d:%d\n", s.spell(at), notation.Printable(cmp.Or(at.File, "??")), at.Line, at.Column)
		}
	}
}

func (s *llvmSymbolizer) spell(at crash.Location) string {
	if !s.mangled {
		at.Symbol = names.Demangle(at.Symbol)
	}
	return notation.Printable(cmp.Or(at.Symbol, "??"))
}

// library takes a path that may end in ":arm64", as on macOS.
func (s *llvmSymbolizer) library(name string) *library.Library {
	lib, tried := s.libraries[name]
	if tried {
		return lib
	}
	path, abi := name, s.abi
	if at := strings.LastIndexByte(name, ':'); at >= 0 && arch.Named(name[at+1:]) != "" {
		path, abi = name[:at], arch.Named(name[at+1:])
	}
	lib, err := newWorkspace(true, nil).Library(path, abi)
	if _, absent := os.Stat(path); err != nil && absent == nil { // "[vdso]" and the like are expected
		s.console.tell(message.Of(err))
	}
	s.libraries[name] = lib
	return lib
}

// global returns the variable at an address, or a zero symbol. Our own readers keep only functions.
func (s *llvmSymbolizer) global(path string, address uint64) elf.Symbol {
	symbols, tried := s.data[path]
	if !tried {
		if file, err := elf.Open(path); err == nil {
			all, _ := file.Symbols()
			exported, _ := file.DynamicSymbols()
			symbols = slices.Concat(all, exported)
			_ = file.Close()
		}
		s.data[path] = symbols
	}
	for _, symbol := range symbols {
		if elf.ST_TYPE(symbol.Info) == elf.STT_OBJECT && address-symbol.Value < symbol.Size {
			return symbol
		}
	}
	return elf.Symbol{}
}
