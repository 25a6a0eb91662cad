package message

import (
	"context"
	"maps"
	"strconv"
	"strings"
)

// Printer turns messages into text. The zero Printer writes English.
type Printer struct {
	Language Language
	// ForPage words them for the page, whose reader has no flags to give and no keys to type.
	ForPage bool
}

// Span is a stretch of a message's text.
type Span struct {
	Text string
	// Value marks the data in a blank, which may be anybody's text. Code marks what the template has between backquotes.
	Value, Code bool
}

// Text returns a message as plain text, with its code between backquotes. An unknown key gives "".
func (p Printer) Text(m Message) string {
	var text strings.Builder
	p.write(m, func(part string, _ bool) { text.WriteString(part) })
	return text.String()
}

// Label returns the text of a renderer's own words, whose blanks are {1}, {2} and so on.
func (p Printer) Label(key Key, values ...any) string {
	args := Args{}
	for i, value := range values {
		args[Blank(strconv.Itoa(i+1))] = value
	}
	return p.Text(key.With(args))
}

// Spans returns a message for a renderer that marks up code, or must quote the data.
func (p Printer) Spans(m Message) (spans []Span) {
	inCode := false
	p.write(m, func(text string, isValue bool) {
		if isValue {
			spans = append(spans, Span{Text: text, Value: true, Code: inCode})
			return
		}
		for i, part := range strings.Split(text, "`") {
			if inCode = inCode != (i > 0); part != "" {
				spans = append(spans, Span{Text: part, Code: inCode})
			}
		}
	})
	return spans
}

// Templates returns those whose keys start so, for the page's script, which fills in plain blanks itself.
func (p Printer) Templates(prefix string) map[Key]string {
	templates := maps.Clone(p.catalog())
	maps.DeleteFunc(templates, func(key Key, _ string) bool { return !strings.HasPrefix(string(key), prefix) })
	return templates
}

// write is expand for a whole text. Where a sentence fills a blank at the end of another, one full stop ends both.
func (p Printer) write(m Message, emit func(text string, isValue bool)) {
	stopped := false
	p.expand(m, func(text string, isValue bool) {
		if stopped && !isValue {
			text = strings.TrimPrefix(strings.TrimPrefix(text, "."), "。")
		}
		if text != "" {
			stopped = len(text) > 1 && strings.HasSuffix(text, ".") || text == "." && !isValue || strings.HasSuffix(text, "。")
			emit(text, isValue)
		}
	})
}

func (p Printer) expand(m Message, emit func(text string, isValue bool)) {
	rest := p.catalog().template(m.Key)
	if p.ForPage {
		rest = withoutFlags(rest)
	}
	for rest != "" {
		var fixed, optional string
		fixed, rest, _ = strings.Cut(rest, "[")
		optional, rest, _ = strings.Cut(rest, "]")
		if p.fill(fixed, m.Args, emit); isComplete(optional, m.Args) {
			p.fill(optional, m.Args, emit)
		}
	}
}

// cutBlank returns the text before a template's first blank, what is between its braces, and the rest.
func cutBlank(template string) (before, blank, rest string) {
	before, rest, _ = strings.Cut(template, "{")
	blank, rest, _ = strings.Cut(rest, "}")
	return before, blank, rest
}

func isComplete(template string, args Args) bool {
	for template != "" {
		var blank string
		if _, blank, template = cutBlank(template); blank != "" && args[Blank(blank)] == nil && !strings.ContainsAny(blank, "|?") {
			return false
		}
	}
	return true
}

func (p Printer) fill(template string, args Args, emit func(text string, isValue bool)) {
	for template != "" {
		var before, blank string
		before, blank, template = cutBlank(template)
		emit(before, false)
		name, fallback, _ := strings.Cut(blank, "|")
		if counted, forms, isPlural := strings.Cut(name, "?"); isPlural {
			one, many, _ := strings.Cut(forms, ":")
			count, _ := args[Blank(counted)].(string)
			if fallback = many; p.Language.isSingular(count) {
				fallback = one
			}
		}
		switch value := args[Blank(name)].(type) {
		case string:
			if p.ForPage && Blank(name) == Module {
				value = ReadableKey(value)
			}
			if Blank(name) == Cause {
				value = p.translateError(value)
			}
			emit(value, true)
		case Message:
			p.expand(value, emit)
		default:
			emit(fallback, false)
		}
	}
}

type printerKey struct{}

// Context returns a context in which renderers use this printer.
func (p Printer) Context() context.Context {
	return context.WithValue(context.Background(), printerKey{}, p)
}

// In returns the printer of a context.
func In(ctx context.Context) Printer {
	p, _ := ctx.Value(printerKey{}).(Printer)
	return p
}

// Label is Printer.Label in the language of a context.
func Label(ctx context.Context, key Key, values ...any) string { return In(ctx).Label(key, values...) }

// In returns the message's text in the language of a context.
func (m Message) In(ctx context.Context) string { return In(ctx).Text(m) }
