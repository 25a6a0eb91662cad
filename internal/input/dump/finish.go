package dump

import (
	"slices"

	"epitaph/internal/crash"
	"epitaph/internal/message"
)

// codeAround is how much on each side of the pc an export may hold.
const codeAround = 64

// New returns a dump that a reader can fill in.
func New() *crash.Dump { return &crash.Dump{Vectors: map[int]map[uint64][]byte{}} }

// Finish makes a crash of what a reader found. needed is how long the file would be if it were whole.
// It fails, with the damage as its reason, if no thread could be read.
func Finish(c *crash.Crash, file File, memory *Memory, needed uint64, cutShort message.Key) (*crash.Crash, error) {
	size := uint64(file.Size())
	if shortfall := file.Shortfall(); !shortfall.IsZero() {
		c.Notes = append(c.Notes, shortfall)
	}
	if size < needed { // it explains any other damage
		c.Notes = slices.DeleteFunc(c.Notes, func(m message.Message) bool { return m.Key == message.DumpDamaged })
		c.Notes = append(c.Notes, cutShort.With(message.Args{message.Count: size, message.OtherCount: needed}))
	}
	if len(c.Stacks) == 0 {
		reason := message.Args{}
		if len(c.Notes) > 0 {
			reason[message.Cause] = c.Notes[0]
		}
		return nil, message.DumpHasNoThread.With(reason)
	}
	crash.SortMappings(c.Mappings)
	crash.SortMappings(c.Dump.Images)
	c.Unwinder, c.Dump.Memory = crash.DumpUnwinder, memory
	// After a jump into data, what lies at the pc is the user's.
	pc := c.CrashedStack().PC().Value
	isCode := func(m crash.Mapping) bool { return m.Holds(pc) && (m.IsExecutable() || m.Perms == "") }
	if code := memory.Read(pc-codeAround, 2*codeAround); len(code) > codeAround && slices.ContainsFunc(c.Mappings, isCode) {
		c.Excerpts = crash.Excerpts{{Address: crash.At(pc - codeAround), Bytes: code}}
	}
	return c, nil
}

// Note adds a note, once.
func Note(c *crash.Crash, note message.Message) {
	if !slices.ContainsFunc(c.Notes, note.Equal) {
		c.Notes = append(c.Notes, note)
	}
}

// Damaged notes that a part of the dump could not be read.
func Damaged(c *crash.Crash, part message.Key) {
	Note(c, message.DumpDamaged.With(message.Args{message.Term: part}))
}

// AddThread adds a stack, up to the limit.
func AddThread(c *crash.Crash, stack crash.Stack) {
	switch {
	case stack.Registers == nil:
		Damaged(c, "term.dump-registers")
	case len(c.Stacks) < MaxThreads || stack.Crashed:
		c.Stacks = append(c.Stacks, stack)
	default:
		Note(c, message.LogStacksCut.Counting(MaxThreads))
	}
}

// Perms spells a mapping's permissions.
func Perms(read, write, execute bool) string {
	perms := []byte("---")
	for i, allowed := range []bool{read, write, execute} {
		if allowed {
			perms[i] = "rwx"[i]
		}
	}
	return string(perms)
}
