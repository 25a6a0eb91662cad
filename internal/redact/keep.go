package redact

import (
	"slices"
	"strings"

	"epitaph/internal/message"
)

// Kind is a kind of data that redaction leaves out unless it is put back.
type Kind string

// The kinds, as --keep names them.
const (
	Message   Kind = "message"
	Threads   Kind = "threads"
	Process   Kind = "process"
	Device    Kind = "device"
	Time      Kind = "time"
	Java      Kind = "java"
	Paths     Kind = "paths"
	Files     Kind = "files"
	Registers Kind = "registers"
	Memory    Kind = "memory"
	Variables Kind = "variables"
	Maps      Kind = "maps"
	Log       Kind = "log"
)

// Choice is a kind with the words that offer it to the user.
type Choice struct {
	Kind  Kind
	Label message.Key
}

// Choices lists every kind.
var Choices = []Choice{
	{Message, message.KeepMessage},
	{Threads, message.KeepThreads},
	{Process, message.KeepProcess},
	{Device, message.KeepDevice},
	{Time, message.KeepTime},
	{Java, message.KeepJava},
	{Paths, message.KeepPaths},
	{Files, message.KeepFiles},
	{Registers, message.KeepRegisters},
	{Memory, message.KeepMemory},
	{Variables, message.KeepVariables},
	{Maps, message.KeepMaps},
	{Log, message.KeepLog},
}

// Keep is the kinds to put back. The zero value puts back none.
type Keep map[Kind]bool

// ParseKeep reads the names of kinds.
func ParseKeep(names []string) (Keep, error) {
	keep := Keep{}
	for _, name := range names {
		kind := Kind(strings.TrimSpace(name))
		if !slices.ContainsFunc(Choices, func(c Choice) bool { return c.Kind == kind }) {
			return nil, message.KeepUnknown.With(message.Args{message.Term: KindNames()})
		}
		keep[kind] = true
	}
	return keep, nil
}

// KindNames returns "message, threads, ...".
func KindNames() string {
	names := make([]string, len(Choices))
	for i, c := range Choices {
		names[i] = string(c.Kind)
	}
	return strings.Join(names, ", ")
}

// when returns value if its kind is kept.
func when[T any](kept bool, value T) (zero T) {
	if kept {
		return value
	}
	return zero
}
