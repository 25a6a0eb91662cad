package logs

import (
	"regexp"
	"regexp/syntax"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"epitaph/internal/crash"
)

// A pattern is a regular expression that is compiled on first use, and run only
// on text that holds its longest literal. Both matter in the browser.
type pattern struct{ *lazyPattern }

type lazyPattern struct {
	source string
	uses   atomic.Int32

	parsed, compiled, built sync.Once
	longest                 string
	expression              *regexp.Regexp
	automaton               *dfa
}

// usesBeforeDFA spares a short log the building of one.
const usesBeforeDFA = 64

// expect returns the pattern for an expression, in which HEX stands for up to 16
// hex digits. Lines reach patterns trimmed, with each run of spaces as one space.
func expect(expression string) pattern { return pattern{&lazyPattern{source: expression}} }

func (p pattern) expanded() string { return strings.ReplaceAll(p.source, "HEX", "[0-9a-fA-F]{1,16}") }

func (p pattern) literal() string {
	p.parsed.Do(func() { p.longest = longestLiteral(p.expanded()) })
	return p.longest
}

func (p pattern) regexp() *regexp.Regexp {
	p.compiled.Do(func() { p.expression = regexp.MustCompile(p.expanded()) })
	return p.expression
}

// mayMatch is a quick test that every match passes.
func (p pattern) mayMatch(text string) bool {
	switch {
	case !strings.Contains(text, p.literal()):
		return false
	case p.uses.Load() < usesBeforeDFA:
		p.uses.Add(1)
		return true
	}
	p.built.Do(func() { p.automaton = newDFA(p.expanded()) })
	return p.automaton.mayMatch(text)
}

// longestLiteral returns a string that every match of the expression contains.
func longestLiteral(expression string) (longest string) {
	tree, err := syntax.Parse(expression, syntax.Perl)
	if err != nil || tree.Op != syntax.OpConcat {
		return ""
	}
	for _, part := range tree.Sub {
		if part.Op == syntax.OpLiteral && part.Flags&syntax.FoldCase == 0 && len(part.Rune) > len(longest) {
			longest = string(part.Rune)
		}
	}
	return longest
}

// match returns the first match and its groups, or nil.
func (p pattern) match(text string) []string {
	if !p.mayMatch(text) {
		return nil
	}
	return p.regexp().FindStringSubmatch(text)
}

// group returns the first of a match's groups that has this name and is not empty.
func (p pattern) group(groups []string, name string) string {
	for i, groupName := range p.regexp().SubexpNames() {
		if groupName == name && groups[i] != "" {
			return groups[i]
		}
	}
	return ""
}

// index returns where the first match starts, or -1.
func (p pattern) index(text string) int {
	if p.mayMatch(text) {
		if span := p.regexp().FindStringIndex(text); span != nil {
			return span[0]
		}
	}
	return -1
}

func (p pattern) in(text string) bool {
	return p.mayMatch(text) && p.regexp().MatchString(text)
}

// cut returns text without the first match, and that match's groups or nil.
func (p pattern) cut(text string) (rest string, groups []string) {
	if groups = p.match(text); groups == nil {
		return text, nil
	}
	at := p.index(text)
	return strings.TrimSpace(text[:at] + text[at+len(groups[0]):]), groups
}

func (p pattern) replace(text, template string) string {
	if !p.mayMatch(text) {
		return text
	}
	return p.regexp().ReplaceAllString(text, template)
}

// hexAddr reads hex digits with or without "0x". Anything else is an absent address.
func hexAddr(text string) crash.Addr {
	value, err := strconv.ParseUint(strings.TrimPrefix(text, "0x"), 16, 64)
	if err != nil {
		return crash.Addr{}
	}
	return crash.At(value)
}

// offsetAddr reads "0x1d" as hex and "29" as decimal.
func offsetAddr(text string) crash.Addr {
	if strings.HasPrefix(text, "0x") {
		return hexAddr(text)
	}
	value, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return crash.Addr{}
	}
	return crash.At(value)
}

// decimal reads a number, or gives 0.
func decimal(text string) int {
	value, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		return 0
	}
	return int(value)
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isHex(text string) bool { return text != "" && strings.Trim(text, "0123456789abcdefABCDEF") == "" }

func hasAnyPrefix(text string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(text, prefix) {
			return true
		}
	}
	return false
}

func hasAnySuffix(text string, suffixes ...string) bool {
	for _, suffix := range suffixes {
		if strings.HasSuffix(text, suffix) {
			return true
		}
	}
	return false
}
