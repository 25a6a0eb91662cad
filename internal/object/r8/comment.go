package r8

import (
	"strconv"
	"strings"
)

// R8 reads its comments with a lenient JSON parser, and its own documents use that: keys
// may have single quotes or none. So values are found by their keys, with no grammar.

// valueOf returns the text after a key's colon, or "".
func valueOf(comment, key string) string {
	for {
		before, rest, found := strings.Cut(comment, key)
		if !found {
			return ""
		}
		before = strings.TrimRight(before, `"' `)
		value, isKey := strings.CutPrefix(strings.TrimLeft(rest, `"' `), ":")
		if isKey && (strings.HasSuffix(before, "{") || strings.HasSuffix(before, ",")) {
			return strings.TrimSpace(value)
		}
		comment = rest
	}
}

// field returns the string that a key has, or "".
func field(comment, key string) string {
	value := valueOf(comment, key)
	if quoted, err := strconv.QuotedPrefix(value); err == nil && value[0] == '"' {
		value, _ = strconv.Unquote(quoted) // Gson escapes as Go does
		return value
	}
	value, _, _ = strings.Cut(strings.TrimPrefix(value, "'"), "'")
	return value
}

// arguments returns what stands in the brackets of each call of a function: the "1" of "removeInnerFrames(1)".
func arguments(comment, function string) (values []string) {
	for _, rest := range strings.Split(comment, function+"(")[1:] {
		value, _, _ := strings.Cut(rest, ")")
		values = append(values, value)
	}
	return values
}

// positions reads {"1":50,"3":52}.
func positions(value string) map[int]int {
	value, _, _ = strings.Cut(value, "}")
	numbers := strings.FieldsFunc(value, func(r rune) bool { return r < '0' || r > '9' })
	pairs := map[int]int{}
	for i := 0; i+1 < len(numbers); i += 2 {
		from, _ := strconv.Atoi(numbers[i])
		pairs[from], _ = strconv.Atoi(numbers[i+1])
	}
	return pairs
}
