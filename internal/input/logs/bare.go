package logs

import (
	"strings"

	"epitaph/internal/crash"
)

// bareLists reads the two forms that have no mark of a crash: a list of addresses,
// as addr2line takes it, and a list of names, as addr2line prints it. Source code
// and prose hold such lines too, so a list counts only if it is most of the text.
type bareLists struct {
	addresses, names *draft
	listed, other    int    // lines
	signal           string // that a line above the list names
	isHex            bool   // an address is more than decimal digits
}

// maxOtherLines is how much text may stand around a list.
const maxOtherLines = 10

var (
	addressesDialect = dialect{name: "addresses"}
	namesDialect     = dialect{name: "names"}

	// addr2line -f -e ./lib/libMNN.so 2a1a48 28d7f4
	addr2lineCommand = expect(`(?:addr2line|llvm-symbolizer)[^ ]* (?:.* )?(?:-\w*e |--(?:exe|obj)[= ])([^ ]+)(.*)`)
	// #3 _ZN4tile5Cache5evictEmb+96, or tile::Cache::evict(unsigned long, bool) at cache.cc:214
	bareName  = expect(`^(?:#?\d+[:.]? |at )?(_[ZR][\w.$]+|(?:\[Inlined\] |\w+ )?[\w~]*(?:<.*>)?::[^ ;=]*(?:<.*>[^ ;=]*)?\([^;=]*\)(?: const)?)(?: ?\+ ?(?:0x)?HEX)?(?: (?:at )?([^ ]+:\d+))?$`)
	plainName = expect(`^(?:#?\d+[:.]? |at )?([A-Za-z_]\w*)(?:\(\))?(?: (?:at )?([^ ]+:\d+))?$`)
	// libquill.so+0x1c4d1, libquill.so 0x1c4d1, and #1 0x1c4d1
	labelledAddress = expect(`^(?:#\d+:? |\d+[:.] )?(?:([^ ]+\.so[.\d]*)(?: ?[+@:] ?| ))?((?:0x)?HEX)$`)
	// The frames that Android Studio's debugger copies have a line or else an address: abort 0x0000007daf48158c
	nameAndAddress = expect(`^([\w<:~(].*) 0x(00[0-9a-f]{14})$`)
	capitalWord    = expect(`^[A-Z][a-z]+$`) // "Thanks"
	barePlace      = expect(`^(?:at )?([^ ]+:[\d?]+)(?: \(discriminator \d+\))?$`)
)

func (b *bareLists) read(l *line) {
	if b.other > maxOtherLines {
		return
	}
	switch l.splitPrefix(); {
	case l.text == "":
	case !l.prefixed && (b.readAddresses(l) || b.readName(l)):
		b.listed++
	default:
		b.other++
		if m := looseSignal.match(l.text); m != nil && b.names == nil && b.addresses == nil {
			b.signal = signalOf(m)
		}
	}
}

func (b *bareLists) readAddresses(l *line) bool {
	if frame, ok := parseImageOffset(l.text); ok {
		if b.isHex = true; b.addresses == nil {
			b.addresses = newDraft(&addressesDialect, l, 0)
		}
		b.addresses.add(frame)
		b.addresses.take(l)
		return true
	}
	text, path := l.text, ""
	if m := addr2lineCommand.match(text); m != nil {
		path, text = m[1], m[2]
	} else if m := labelledAddress.match(text); m != nil && (m[1] == "" || len(m[2]) > 3) {
		path, text = m[1], m[2]
	}
	var addresses []crash.Addr
	isHex := b.isHex
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(" ,;[]", r) }) {
		if word = strings.ToLower(word); path != "" && word[0] == '-' {
			continue
		}
		// "added" is hex too. So is "2024", but it is meant so only among others, or where the text has nothing else.
		isPrefixed := hasAnyPrefix(word, "0x", "00") && len(word) > 2
		if !hexAddr(word).Valid || path == "" && !isPrefixed && (len(word) < 4 || !isNumeric(word)) {
			return false
		}
		isHex = isHex || isPrefixed || path != "" || strings.ContainsAny(word, "abcdef")
		addresses = append(addresses, hexAddr(word))
	}
	if len(addresses) == 0 {
		return false
	}
	b.isHex = isHex
	if b.addresses == nil {
		b.addresses = newDraft(&addressesDialect, l, 0)
	}
	for _, address := range addresses {
		frame := inModule(path)
		frame.Address, frame.Basis, frame.Role = address, crash.Bare, crash.Exact
		b.addresses.add(frame)
	}
	b.addresses.take(l)
	return true
}

func (b *bareLists) readName(l *line) bool {
	if m := nameAndAddress.match(l.text); m != nil && !strings.ContainsAny(m[1], "=;") && (!strings.Contains(m[1], " ") || strings.Contains(m[1], "(")) {
		frame := crash.Frame{Address: hexAddr(m[2]), Basis: crash.Absolute, Role: crash.Return, Printed: printed(m[1], crash.Addr{}, "")}
		if b.names == nil {
			frame.Role = crash.Exact
		}
		b.addName(l, frame)
		return true
	}
	if !strings.Contains(l.text, "::") && !strings.Contains(l.text, "_Z") && !strings.Contains(l.text, "_R") && b.names == nil {
		return false
	}
	text, _, _ := strings.Cut(l.text, " (discriminator ")
	m := bareName.match(text)
	if m == nil && b.names != nil {
		if place, last := barePlace.match(l.text), b.names.lastFrame(); place != nil && last != nil && len(last.Printed) > 0 {
			setPlace(&last.Printed[0], place[1])
			b.names.take(l)
			return true
		}
		if b.names.lastLine == l.number-1 && !capitalWord.in(l.text) {
			m = plainName.match(l.text)
		}
	}
	if m == nil {
		return false
	}
	b.addName(l, crash.Frame{Printed: printed(strings.TrimPrefix(strings.TrimPrefix(m[1], "[Inlined] "), "::"), crash.Addr{}, m[2])})
	return true
}

func (b *bareLists) addName(l *line, frame crash.Frame) {
	if b.names == nil {
		b.names = newDraft(&namesDialect, l, 0)
	}
	b.names.add(frame)
	b.names.take(l)
}

// draft returns the list that the text was, or nil.
func (b *bareLists) draft() *draft {
	d := b.addresses
	if !b.isHex && b.other > 0 {
		d = nil
	}
	if b.names != nil && b.names.frames > 1 && (d == nil || d.frames == 1) {
		d = b.names
	}
	if d == nil || b.other > min(maxOtherLines, b.listed+1) {
		return nil
	}
	if d == b.names {
		d.Signal = b.signal
	}
	d.fatal = d.fatal || b.signal != "" // addresses under a signal are from a crash, and no plain lookup
	d.complete()
	return d
}
