package logs

import (
	"strings"

	"epitaph/internal/crash"
)

// A looseLine is a line that may be a frame in a format that nobody described, taken apart by what its pieces look like.
type looseLine struct {
	*line
	head      string // what stands before the first piece: a prefix, the frame's number, perhaps a plain name
	rest      string // what is left after the head once the pieces are out
	addresses []crash.Addr
	path      string
	offset    crash.Addr // in the module
	symbol    string
	into      crash.Addr // the function
	place     string
	buildID   string
}

const (
	moduleFile = `(?:[\w./+!@~=\\:-]*\.(?:so(?:\.[\d.]*\d)?|dll|DLL|exe|dylib|node|apk|odex|oat|elf|bin)\b|\.{0,2}/[\w./+@~=-]*\w)`
	// A C++ or Rust name, with its template arguments and its parameters.
	qualifiedName = `(?:\(anonymous namespace\)::|<[^ ].*>::)?[A-Za-z_~][\w$]*(?:<.*>)?(?:::(?:\(anonymous namespace\)|operator ?(?:\(\)|[^ (]+)|[\w~${}#]+(?:<.*>)?))+`
)

var (
	looseBuildID = expect(`[(\[]?(?i:build[ _-]?id)[:=]? ?([0-9a-f]{16,64})[)\]]?`)
	loosePlace   = expect(`([\w./+@~-]+\.(?:c|cc|cpp|cxx|h|hh|hpp|hxx|inc|inl|tcc|S|s|rs|go|zig|swift|m|mm|d|f90|cu|nim|cr|pas|ml|jl))(?::| : |,? line |\()(\d+)(?::\d+)?`)
	// libquill.so+0x1c4d1, libquill.so(+0x1c4d1), libquill.so + 0x1c4d1, and quilld+0x1c4d1 in brackets
	looseModuleOffset = expect(`(` + moduleFile + `)["']?(?: ?\(? ?\+ ?|@| offset[ :=]+)(0xHEX)\)?`)
	looseModule       = expect(moduleFile)
	looseLibrary      = expect(`[\w./+!@~=-]+\.so\b(?:\.[\d.]*\d)?`)
	// A debugger's arguments, and the registers that are printed beside a pc.
	looseValues   = expect(`\(\w+=.*\)|\b(?:[fsb]p|lr|frame)[=:] ?0xHEX(?: (?:[fsb]p|lr)[=:] ?0xHEX)*`)
	looseFunction = expect(`(\b_[ZR][\w.$]+|` + qualifiedName + `(?:\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)(?: const)?)?|\b[A-Za-z_]\w*\((?:[\w:][\w:<>,*& ]*)?\))` +
		`(?:\)? ?\+ ?(0xHEX|\d+)\b)?|\b([A-Za-z_][\w.$@]*) ?\+ ?(0xHEX|\d+)\b`)
	looseAddress = expect(`\b(?:0[xX]([0-9a-fA-F]{3,16})|([0-9a-f]{8}|[0-9a-f]{12}|[0-9a-fA-F]{16}))\b`)
	// Julia: quill_open at /src/open.c:12, or at /usr/lib/libquill.so (unknown line)
	looseNameAt = expect(`^([^ ]+) at \.?/`)
	// The place of the call that logged the line: [./source/server/backtrace.h:98]
	loggerPlace = expect(`^.*?\.\w+:\d+\] `)
	// Source code, a range of addresses, the output of ldd, a URL, a UUID, disassembly.
	notAFrame = expect(`[;{,]$| = | == |=> |://|\b(?:0x)?[0-9a-f]{6,} ?- ?(?:0x)?[0-9a-f]{4,}\b|^[0-9a-f]+: (?:[0-9a-f]{2} |[0-9a-f]{4,8} [a-z]+ )|<[^ ]*\+(?:0x)?HEX>(?::|$)|\+\d+\(\w+\)|^'.*'$|^//|^/\*|^(?:#include|#define|import |return |case )`)
)

// mayBeLooseFrame spares nearly every line the patterns.
func mayBeLooseFrame(text string) bool {
	run := 0
	for i := range len(text) {
		switch c := text[i]; {
		case isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'f':
			if run++; run == 8 {
				return true
			}
			continue
		case i == 0:
		case c == 'x' && text[i-1] == '0', c == ':' && text[i-1] == ':', c == 'Z' && text[i-1] == '_', c == ')' && text[i-1] == '(', c == '+':
			return true
		case c == '/' && (strings.HasSuffix(text[:i], " at ") || strings.HasSuffix(text[:i], " at .")):
			return true
		}
		run = 0
	}
	return false
}

const maxLooseLine = 4 << 10

// parseLooseLine returns nil for a line that holds no address, no module with an offset and no function.
func parseLooseLine(l *line) *looseLine {
	if len(l.text) > maxLooseLine || notAFrame.in(l.text) {
		return nil
	}
	loose, text, first := &looseLine{line: l}, l.text, len(l.text)
	// take blanks out the first match, so that no later pattern sees it.
	take := func(p pattern) []string {
		var span []int
		if p.mayMatch(text) {
			span = p.regexp().FindStringSubmatchIndex(text)
		}
		if span == nil {
			return nil
		}
		groups := make([]string, len(span)/2)
		for i := range groups {
			if span[2*i] >= 0 {
				groups[i] = text[span[2*i]:span[2*i+1]]
			}
		}
		text, first = text[:span[0]]+strings.Repeat("\x00", span[1]-span[0])+text[span[1]:], min(first, span[0])
		return groups
	}
	if m := loggerPlace.match(text); m != nil && !looseAddress.in(m[0]) && mayBeLooseFrame(text[len(m[0]):]) {
		text = strings.Repeat(" ", len(m[0])) + text[len(m[0]):]
	}
	if m := looseNameAt.match(text); m != nil && !looseAddress.in(m[1]) && !strings.HasPrefix(m[1], "_Z") {
		loose.symbol, first, text = m[1], 0, strings.Repeat(" ", len(m[1]))+text[len(m[1]):]
	}
	text = looseValues.regexp().ReplaceAllStringFunc(text, func(s string) string { return strings.Repeat(" ", len(s)) })
	if m := take(looseBuildID); m != nil {
		loose.buildID = m[1]
	}
	if m := take(loosePlace); m != nil {
		loose.place = m[1] + ":" + m[2]
	}
	if m := take(looseModuleOffset); m != nil {
		loose.path, loose.offset = m[1], hexAddr(m[2])
	} else if m := take(looseLibrary); m != nil {
		loose.path = m[0]
	} else if at := looseModule.index(text); at == 0 || at > 0 && !isWordByte(text[at-1]) {
		loose.path = take(looseModule)[0]
	}
	if m := take(looseFunction); m != nil && loose.symbol == "" {
		loose.symbol, loose.into = m[1]+m[3], offsetAddr(m[2]+m[4])
	}
	// Eight decimal digits may be a date or a count, unless zeros pad them.
	for range maxLooseAddresses + 1 {
		if m := looseAddress.match(text); m != nil && m[2] != "" && (!isNumeric(m[2]) || isDecimal(m[2]) && m[2][0] != '0') {
			text = strings.Replace(text, m[2], strings.Repeat("1", len(m[2])-1)+" ", 1)
		} else if m = take(looseAddress); m != nil {
			loose.addresses = append(loose.addresses, hexAddr(m[1]+m[2]))
		}
	}
	if len(loose.addresses) > maxLooseAddresses || loose.addresses == nil && !loose.offset.Valid && loose.symbol == "" {
		return nil
	}
	loose.head, loose.rest = l.text[:first], text[first:]
	return loose
}

// maxLooseAddresses allows for a pc, a frame pointer and an offset. More is a dump of memory or of registers.
const maxLooseAddresses = 3

var (
	looseWord   = expect(`[A-Za-z_][\w.$-]*`)
	fillerWords = strings.Fields("at in from pc ip sp fp bp addr address offset frame func function module lib symbol sym unknown null line file inlined inline by called n a discriminator")
)

// plainWords returns the words of text that may be a C function's or a program's name.
func plainWords(text string) (words []string) {
	for _, span := range looseWord.regexp().FindAllStringIndex(text, 8) {
		word := text[span[0]:span[1]]
		if (span[0] == 0 || !isDigit(text[span[0]-1])) && !containsWord(fillerWords, word) {
			words = append(words, word)
		}
	}
	return words
}

func containsWord(words []string, word string) bool {
	for _, w := range words {
		if strings.EqualFold(w, word) {
			return true
		}
	}
	return false
}

// frame makes a frame of the pieces, and of the plain words that are the line's own.
func (l *looseLine) frame(words []string) crash.Frame {
	symbol, into, path, offset := l.symbol, l.into, l.path, l.offset
	// quilld+0x1c4d1 is too far into a function, and is in the same place of its page as the address.
	if path == "" && into.Valid && plainName.in(symbol) && len(l.addresses) > 0 && into.Value >= 0x1000 && (l.addresses[0].Value-into.Value)%0x1000 <= 1 {
		symbol, into, path, offset = "", crash.Addr{}, symbol, into
	}
	// A word before the address and a name after it are columns, as in "2 quilld 0x55d0c66c1ca8 main + 92".
	if column := strings.Fields(l.head); path == "" && len(l.addresses) > 0 && len(words) > 0 && len(column) > 0 && column[len(column)-1] == words[0] &&
		(symbol != "" && strings.Index(l.text, symbol) > len(l.head) || symbol == "" && len(words) == 2 && !strings.Contains(l.head, words[1])) {
		path, words = words[0], words[1:]
	}
	if symbol == "" && len(words) == 1 {
		symbol = words[0]
	}
	frame := inModule(path)
	frame.ID.Build, frame.Role, frame.Basis = l.buildID, crash.Return, crash.Absolute
	frame.Printed = printed(strings.TrimSuffix(symbol, "()"), into, l.place)
	if strings.Contains(symbol, "::") {
		frame.Printed = printed(symbol, into, l.place)
	}
	if len(l.addresses) > 0 {
		frame.Address = l.addresses[0]
	}
	// Of two addresses in the same place of their page, the lower counts from the module.
	if a := l.addresses; !offset.Valid && len(a) > 1 && a[0] != a[1] && (a[0].Value-a[1].Value)%0x1000 == 0 && frame.Module != "" {
		frame.Address, offset = crash.At(max(a[0].Value, a[1].Value)), crash.At(min(a[0].Value, a[1].Value))
	}
	switch {
	case offset.Valid:
		frame.Address, frame.Basis, frame.Absolute = offset, crash.FileRelative, frame.Address
		if (frame.Absolute.Value-offset.Value)%0x1000 > 1 {
			frame.Absolute = crash.Addr{} // a stack pointer, perhaps
		}
	case frame.Module != "" && frame.Address.Value < crash.MaxFixedAddress:
		frame.Basis = crash.FileRelative // which in a program that is not position-independent is the same
	}
	return frame
}
