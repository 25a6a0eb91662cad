// Package message is everything that Epitaph says, as data. The steps of the
// pipeline pick a Key and fill in its blanks. Only a renderer turns that into
// text, with a Printer, so redaction can drop a blank and any language can be used.
package message

import (
	"errors"
	"fmt"
	"maps"
	"strings"
)

// Key names a template of the catalog. Saved reports hold keys, so a released one keeps its meaning.
type Key string

// Args fills a template's blanks. In a Message, each value is a string or a Message.
type Args map[Blank]any

// Message is a sentence, or a part of one. The zero Message says nothing.
type Message struct {
	Key  Key
	Args Args
}

// Say returns a message that has no blanks to fill.
func (k Key) Say() Message { return Message{Key: k} }

// Counting returns a message about n things.
func (k Key) Counting(n int) Message { return k.With(Args{Count: n}) }

// With fills in the blanks. Words of our own must be a Key or a Message. Any
// other value stands as fmt.Sprint prints it, and an empty one is absent.
// A Cause that is itself a message about the same File says it all, and is returned alone.
func (k Key) With(args Args) Message {
	if err, ok := args[Cause].(error); ok {
		if cause, ok := errors.AsType[Message](err); ok && cause.Arg(File) != "" && args[File] == cause.Arg(File) {
			return cause
		}
	}
	m := Message{Key: k}
	for blank, value := range args {
		switch v := value.(type) {
		case Key:
			value = v.Say()
		case Message:
		default:
			value = fmt.Sprint(v)
		}
		if part, isPart := value.(Message); isPart && part.IsZero() || value == "" {
			continue
		}
		if m.Args == nil {
			m.Args = make(Args, len(args))
		}
		m.Args[blank] = value
	}
	return m
}

// With returns m with new values in some of its blanks. An empty value takes one out.
func (m Message) With(args Args) Message {
	all := Args{}
	maps.Copy(all, m.Args)
	maps.Copy(all, args)
	return m.Key.With(all)
}

// Or returns m, or other if m says nothing.
func (m Message) Or(other Message) Message {
	if m.IsZero() {
		return other
	}
	return m
}

// IsZero reports whether the message says nothing.
func (m Message) IsZero() bool { return m.Key == "" }

// Arg returns the data in a blank, or "" if that is absent or holds a message.
func (m Message) Arg(blank Blank) string {
	text, _ := m.Args[blank].(string)
	return text
}

// Equal reports whether two messages say the same.
func (m Message) Equal(other Message) bool {
	return m.Key == other.Key && maps.EqualFunc(m.Args, other.Args, func(a, b any) bool {
		x, isPart := a.(Message)
		if y, ok := b.(Message); isPart || ok {
			return x.Equal(y)
		}
		return a == b
	})
}

// Error lets a message travel as an error from the step that knows the cause. It is in English.
func (m Message) Error() string { return Printer{}.Text(m) }

// Of returns the message that an error is, or else its text as a quotation.
func Of(err error) Message {
	if m, ok := err.(Message); ok { //nolint:errorlint // a wrapped one would lose what is wrapped round it
		return m
	}
	return Key("term.error").With(Args{Cause: err})
}

// Finding names the three templates of a finding, which take the same blanks.
type Finding string

// Text is the sentence that states the finding.
func (f Finding) Text() Key { return "finding." + Key(f) }

// Title is a few words, for a heading.
func (f Finding) Title() Key { return f.Text() + ".title" }

// Next says what to try.
func (f Finding) Next() Key { return f.Text() + ".next" }

// maxExcerpt is the most bytes of a log's text that a sentence repeats.
const maxExcerpt = 400

// Excerpt returns the start of a text on one line, for the Quote blank.
func Excerpt(text string) string {
	const searched = 16 << 10
	return Clip(strings.Join(strings.Fields(text[:min(len(text), searched)]), " "), maxExcerpt)
}

// Clip returns valid UTF-8 of at most about limit bytes.
func Clip(text string, limit int) string {
	if len(text) > limit {
		return strings.ToValidUTF8(text[:limit], "") + "…"
	}
	return strings.ToValidUTF8(text, "\ufffd")
}
