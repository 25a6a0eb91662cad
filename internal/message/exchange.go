package message

// Sentences for what is sent to somebody else, or comes from them.
const (
	CauseInOutline   Key = "cause-in-outline"
	RequestInArchive Key = "request-in-archive"
)

// InOutline states a cause by its title alone. place has the blanks of a function and a line, and may be nil.
func InOutline(title Message, place Args) Message {
	return CauseInOutline.With(place).With(Args{Term: title})
}

// TitleOfKind returns our own title for a kind of finding, or nothing for a kind that has none.
func TitleOfKind(kind string) Message {
	for _, key := range []Key{"kind." + Key(kind), Finding(kind).Title()} {
		if key.IsKnown() {
			return key.Say()
		}
	}
	return Message{}
}

// ForOthersCode returns a reason as it reads for a library that the user cannot rebuild.
func (m Message) ForOthersCode() Message {
	if key := m.Key + ".theirs"; key.IsKnown() {
		m.Key = key
	}
	return m
}

// WithTermsOnly returns a message with only the blanks that hold words of our own and numbers, so with no name or place.
func (m Message) WithTermsOnly() Message {
	args := Args{}
	for _, blank := range []Blank{Term, OtherTerm, Signal, Count} {
		if value, present := m.Args[blank]; present {
			args[blank] = value
		}
	}
	return m.Key.With(args)
}
