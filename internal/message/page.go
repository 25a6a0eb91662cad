package message

import "strings"

// This file is how the page words a message differently from the terminal.

// withoutFlags leaves out what a template says of the command's flags, which stands in parentheses: "choose one (--use FILE)".
func withoutFlags(template string) string {
	for {
		before, rest, found := strings.Cut(template, " (--")
		if !found {
			return template
		}
		_, after, _ := strings.Cut(rest, ")")
		template = before + after
	}
}

// KeySeparator starts the suffix of a library's key. It is safe in a shell, and unlike "@" is not in the names of Android's libraries.
const KeySeparator = "%"

// ReadableKey spells a library's key for somebody who need not type it: "base.apk (7af454e9)".
func ReadableKey(key string) string {
	if name, suffix, found := strings.Cut(key, KeySeparator); found {
		return name + " (" + suffix + ")"
	}
	return key
}

// Short returns the few words, with no advice, that stand for a message in a table. One that has none is returned whole.
func (m Message) Short() Message {
	if short := m.Key + ".short"; short.IsKnown() {
		m.Key = short
	}
	return m
}

// ShortID returns as much of a build id as people compare.
func ShortID(id string) string { return id[:min(len(id), 8)] }

// WithShortIDs cuts a sentence's build ids short, unless two of them would then look the same.
func (m Message) WithShortIDs() Message {
	id, other := ShortID(m.Arg(BuildID)), ShortID(m.Arg(OtherBuildID))
	if id == other {
		return m
	}
	return m.With(Args{BuildID: id, OtherBuildID: other})
}
