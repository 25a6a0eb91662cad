package swift

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const maxWords = 26

// identifier reads one that may repeat the words of earlier ones: "02Myac1_B".
func (p *postfixParser) identifier() *node {
	if p.skip("00") {
		length := p.natural()
		p.skip("_")
		return p.remember(plainName(punycode(p.take(length))))
	}
	var b strings.Builder
	for hasWords := p.skip("0"); ; {
		for hasWords && (isLower(p.peek()) || isUpper(p.peek())) {
			letter := p.next()
			index := int(letter | 0x20 - 'a')
			require(index < len(p.words) && b.Len() < maxSpelled)
			b.WriteString(p.words[index])
			hasWords = isLower(letter)
		}
		if p.skip("0") {
			break
		}
		literal := p.take(p.natural())
		b.WriteString(literal)
		p.noteWords(literal)
		if !hasWords {
			break
		}
	}
	require(b.Len() > 0)
	return p.remember(plainName(b.String()))
}

// noteWords cuts at underscores, and before a capital that follows no capital. A word has two letters or more, and starts with no digit.
func (p *postfixParser) noteWords(literal string) {
	start := -1
	for i := 0; i <= len(literal); i++ {
		if start >= 0 && (i == len(literal) || literal[i] == '_' || isUpper(literal[i]) && !isUpper(literal[i-1])) {
			if i-start >= 2 && len(p.words) < maxWords {
				p.words = append(p.words, literal[start:i])
			}
			start = -1
		}
		if start < 0 && i < len(literal) && literal[i] != '_' && !isDigit(literal[i]) {
			start = i
		}
	}
}

// operatorName spells the letters that stand for an operator's signs.
func operatorName(letters string, fixity byte) *node {
	const codes, signs = "acdeglmnopqrstxz", "&@/=><*!|+?%-~^."
	name := []byte(letters)
	for i, c := range name {
		if c < utf8.RuneSelf {
			at := strings.IndexByte(codes, c)
			require(at >= 0)
			name[i] = signs[at]
		}
	}
	return &node{kind: declName, text: string(name) + table("p: prefix|P: postfix|i: infix").get(string(fixity))}
}

// punycode decodes RFC 3492, with "_" for its hyphen and A to J for its digits.
func punycode(text string) string {
	const base, minThreshold, maxThreshold, firstBias, firstCode = 36, 1, 26, 72, 0x80
	var decoded []rune
	if end := strings.LastIndexByte(text, '_'); end >= 0 {
		decoded, text = []rune(text[:end]), text[end+1:]
	}
	code, bias := firstCode, firstBias
	for at := 0; text != ""; at++ {
		before := at
		for weight, k := 1, base; ; k += base {
			require(text != "" && weight < maxNumber)
			digit := strings.IndexByte("abcdefghijklmnopqrstuvwxyzABCDEFGHIJ", text[0])
			require(digit >= 0)
			text, at = text[1:], at+digit*weight
			threshold := min(max(k-bias, minThreshold), maxThreshold)
			if digit < threshold {
				break
			}
			weight *= base - threshold
		}
		length := len(decoded) + 1
		bias, code, at = adaptBias(at-before, length, before == 0), code+at/length, at%length
		require(code <= unicode.MaxRune)
		letter := rune(code)
		if letter >= 0xd800 && letter < 0xd880 { // how ASCII's spaces and signs are carried, for a name in backticks
			letter -= 0xd800
		}
		require(unicode.IsGraphic(letter))
		decoded = slices.Insert(decoded, at, letter)
	}
	return string(decoded)
}

// adaptBias is section 6.1 of the RFC.
func adaptBias(delta, length int, isFirst bool) (bias int) {
	if isFirst {
		delta /= 700
	} else {
		delta /= 2
	}
	for delta += delta / length; delta > 35*26/2; bias += 36 {
		delta /= 35
	}
	return bias + 36*delta/(delta+38)
}
