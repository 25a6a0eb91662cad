package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/library"
	"epitaph/internal/message"
	"epitaph/internal/names"
	"epitaph/internal/notation"
)

// addr2line is a call in the manner of GNU's.
type addr2line struct {
	file      string
	addresses []string
	// flags has the letters of those that were given.
	flags map[byte]bool
}

var longAddr2lineFlags = map[string]byte{
	"addresses": 'a', "functions": 'f', "inlines": 'i', "pretty-print": 'p', "basenames": 's', "demangle": 'C',
	"recurse-limit": 'R', "no-recurse-limit": 'r', "exe": 'e', "target": 'b', "no-system": 'N',
}

// namesExecutable finds -e, also at the end of joined flags, and --exe. Our own --entry may have one dash.
func namesExecutable(args []string) bool {
	flag := regexp.MustCompile(`^(?:-[afipsCrR]*e|--exe(?:=|$))`)
	for _, arg := range args {
		if name, _, _ := strings.Cut(arg, "="); arg == "--" {
			break
		} else if name != "-entry" && flag.MatchString(arg) {
			return true
		}
	}
	return false
}

func parseAddr2line(args []string) (*addr2line, error) {
	a := &addr2line{file: "a.out", flags: map[byte]bool{}}
	for i := 0; i < len(args); i++ {
		letters, value := strings.TrimPrefix(args[i], "-"), ""
		if long, isLong := strings.CutPrefix(args[i], "--"); isLong {
			long, value, _ = strings.Cut(long, "=")
			letters = string(longAddr2lineFlags[long])
		} else if letters == args[i] {
			a.addresses = append(a.addresses, args[i])
			continue
		}
		for at := 0; at < len(letters); at++ {
			letter := letters[at]
			if !strings.ContainsRune("afipsCrRNeb", rune(letter)) {
				return nil, message.Key("command.not-addr2lines").With(message.Args{message.Quote: args[i]})
			}
			if a.flags[letter] = true; letter != 'e' && letter != 'b' {
				continue
			}
			if value = cmp.Or(value, letters[at+1:]); value == "" {
				if i++; i == len(args) {
					return nil, message.Key("command.want").With(message.Args{message.Term: "-e FILE"})
				}
				value = args[i]
			}
			if letter == 'e' {
				a.file = value
			}
			break
		}
	}
	return a, nil
}

func (c *command) addr2line(args []string) int {
	a, err := parseAddr2line(args)
	if err != nil {
		return c.wrongCall(err)
	}
	lib, err := newWorkspace(!a.flags['N'], nil).Library(a.file, "")
	if err != nil {
		c.console.tell(message.Of(err))
		return exitNoCrash
	}
	if len(a.addresses) > 0 {
		c.stdin = strings.NewReader(strings.Join(a.addresses, "\n"))
	}
	return c.answerLines(func(w io.Writer, line string) { a.answer(w, lib, addressIn(lib, line)) })
}

// answerLines answers each line of standard input before it waits for the next, since the caller may be waiting too.
func (c *command) answerLines(answer func(w io.Writer, line string)) int {
	in, out := bufio.NewReader(c.stdin), bufio.NewWriter(c.stdout)
	for {
		line, ended := in.ReadString('\n')
		if line != "" {
			answer(out, strings.TrimSpace(line))
		}
		if next, _ := in.Peek(in.Buffered()); !strings.Contains(string(next[:min(len(next), 512)]), "\n") {
			if err := out.Flush(); err != nil {
				c.console.tell(message.Of(err))
				return exitWrongCall
			}
		}
		if ended != nil {
			return 0
		}
	}
}

// addressIn reads hex digits, or "name+offset". Anything else is 0, on which perf relies: it sends a comma after each address.
func addressIn(lib *library.Library, text string) uint64 {
	word, _, _ := strings.Cut(text, " ")
	if address, err := crash.ParseAddr(word); err == nil {
		return address.Value
	}
	name, offset, _ := strings.Cut(text, "+")
	if name = strings.TrimSpace(name); name == "" || name == "," {
		return 0
	}
	past, _ := strconv.ParseUint(strings.TrimSpace(offset), 0, 64)
	for _, symbol := range lib.SymbolsNamed(name) {
		return symbol.Address + past
	}
	return 0
}

func (a *addr2line) answer(w io.Writer, lib *library.Library, address uint64) {
	afterAddress, afterName, beforeCaller := "\n", "\n", ""
	if a.flags['p'] {
		afterAddress, afterName, beforeCaller = ": ", " at ", " (inlined by) "
	}
	if a.flags['a'] {
		fmt.Fprintf(w, "0x%0*x%s", 2*lib.Arch().PointerSize(), address, afterAddress)
	}
	answer := lib.Lookup([]uint64{address})[0]
	if len(answer.Locations) == 0 {
		if a.flags['f'] {
			fmt.Fprint(w, "??", afterName[:1])
		}
		fmt.Fprintln(w, "??:0")
	}
	for i, at := range answer.Locations {
		if i > 0 {
			fmt.Fprint(w, beforeCaller)
		}
		if a.flags['f'] {
			name := at.Symbol
			if at.Line > 0 { // GNU's then has the name from DWARF, which knows no "main.cold"
				name = names.Origin(name)
			}
			if a.flags['C'] {
				name = names.DemangleAsGNU(name)
			}
			fmt.Fprint(w, notation.Printable(cmp.Or(name, "??")), afterName)
		}
		if a.flags['s'] {
			at.File = crash.BaseName(at.File)
		}
		line := "?"
		if at.Line > 0 {
			line = strconv.Itoa(at.Line)
		}
		if at.Line > 0 && answer.Discriminator > 0 { // GNU's repeats it on the callers' lines
			line += fmt.Sprintf(" (discriminator %d)", answer.Discriminator)
		}
		fmt.Fprintf(w, "%s:%s\n", notation.Printable(cmp.Or(at.File, "??")), line)
		if !a.flags['i'] {
			return
		}
	}
}
