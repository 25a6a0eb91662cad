package notation

import (
	"strconv"
	"strings"

	"epitaph/internal/crash"
)

// marksStart separates a line's fields from its marks.
const marksStart = " ["

// A mark is one item in the brackets that end a line: "inlined", or "tid 4321".
// It is bound to a field of T, so one table serves the writer and the reader.
type mark[T any] struct {
	name string
	get  func(*T) (value string, present bool)
	set  func(*T, string)
}

// flag is a mark with no value, present when the field equals value.
func flag[T any, V comparable](name string, at func(*T) *V, value V) mark[T] {
	return mark[T]{
		name,
		func(t *T) (string, bool) { return "", *at(t) == value },
		func(t *T, rest string) {
			if rest == "" {
				*at(t) = value
			}
		},
	}
}

func text[T any, V ~string](name string, at func(*T) *V) mark[T] {
	return mark[T]{
		name,
		func(t *T) (string, bool) { return string(*at(t)), *at(t) != "" },
		func(t *T, value string) { *at(t) = V(value) },
	}
}

func number[T any](name string, at func(*T) *int) mark[T] {
	return mark[T]{
		name,
		func(t *T) (string, bool) { return strconv.Itoa(*at(t)), *at(t) != 0 },
		func(t *T, value string) { *at(t), _ = strconv.Atoi(value) },
	}
}

func address[T any](name string, at func(*T) *crash.Addr) mark[T] {
	return mark[T]{
		name,
		func(t *T) (string, bool) { return at(t).String(), at(t).Valid },
		func(t *T, value string) { *at(t), _ = crash.ParseAddr(value) },
	}
}

// marks is a table of them. No name may be the first words of another.
type marks[T any] []mark[T]

// list appends the marks that t has to items, in the writer's language.
func (table marks[T]) list(w *Writer, items []string, t *T) []string {
	for _, m := range table {
		value, present := m.get(t)
		if !present {
			continue
		}
		item := markWords.translate(w.Language, m.name)
		if value != "" {
			item += " " + field(value, ",", "]", `"`)
		}
		items = append(items, item)
	}
	return items
}

// apply sets t's fields from items. It skips those that it does not know, which a later version may write.
func (table marks[T]) apply(items []string, t *T) {
	for _, item := range items {
		for _, m := range table {
			if rest, ok := cutName(item, m.name); ok {
				value, _ := cutField(rest)
				m.set(t, value)
			}
		}
	}
}

// cutName returns what follows a mark's name in an item.
func cutName(item, name string) (rest string, ok bool) {
	rest, ok = strings.CutPrefix(item, name)
	return rest, ok && (rest == "" || rest[0] == ' ')
}

// bracket returns " [a, b]", or "" for no items.
func bracket(items []string) string {
	if len(items) == 0 {
		return ""
	}
	return marksStart + strings.Join(items, ", ") + "]"
}

// splitMarks is the reverse of bracket, and gives the names in English. It fails on anything else, such as a list that was cut short.
func splitMarks(rest string) (items []string, ok bool) {
	if rest = strings.TrimSpace(rest); rest == "" {
		return nil, true
	}
	if rest[0] != '[' {
		return nil, false
	}
	start, quoted := 1, false
	for i := 1; i < len(rest); i++ {
		switch c := rest[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case !quoted && (c == ',' || c == ']'):
			items, start = append(items, markInEnglish(strings.TrimSpace(rest[start:i]))), i+1
			if c == ']' {
				return items, start == len(rest)
			}
		}
	}
	return nil, false
}
