package main

import (
	"errors"
	"flag"
	"strings"

	"epitaph/internal/message"
)

// flagSet parses as package flag does, but its errors are messages. That package has them only as English text.
type flagSet struct {
	*flag.FlagSet
	refusal error
}

// Func keeps the reason why set refuses a value.
func (f *flagSet) Func(name string, set func(string) error) {
	f.FlagSet.Func(name, "", func(value string) error {
		err := set(value)
		if err != nil {
			f.refusal = message.Key("command.bad-value").With(message.Args{message.Term: name, message.Quote: value, message.Cause: err})
		}
		return err
	})
}

// Parse always gets past the argument that it refuses, so that Args has the rest.
func (f *flagSet) Parse(args []string) error {
	f.refusal = nil
	err := f.FlagSet.Parse(args)
	if err == nil || errors.Is(err, flag.ErrHelp) {
		return err
	}
	if f.refusal != nil {
		return f.refusal
	}
	key, rest := message.Key("command.unknown-flag"), f.Args()
	switch text := err.Error(); {
	case strings.HasPrefix(text, "flag needs an argument"):
		key = message.Key("command.needs-value")
	case strings.HasPrefix(text, "invalid boolean"):
		key = message.Key("command.takes-no-value")
	case strings.HasPrefix(text, "bad flag syntax"):
		rest = rest[1:]
		_ = f.FlagSet.Parse(append([]string{"--"}, rest...))
	}
	return key.With(message.Args{message.Quote: args[len(args)-len(rest)-1]})
}
