package files

import (
	"bytes"
	"io"
	"sync"

	"epitaph/internal/inflate"
	"epitaph/internal/message"
)

// largeWindow lets one xz or zstd file be sniffed at a time, since its decoder may take 64 MiB or more.
var largeWindow sync.Mutex

// sniff sets the file's kind from its first bytes.
func (f *File) sniff() format {
	if c, ok := f.content.(*compressed); ok && (c.format == inflate.XZ || c.format == inflate.Zstd) {
		largeWindow.Lock()
		defer largeWindow.Unlock()
	}
	head, err := readHead(f.content, headSize)
	isWhole := err == nil && len(head) < headSize
	found := classify(head)
	switch {
	case err == nil && allNULs(head):
		found, err = classifyPastNULs(f.content)
	case found.kind == Text && !allNULs(head): // what precedes the damage in a log is still worth reading
		err = nil
	}
	if err != nil {
		f.fail(err)
		return format{}
	}
	f.Kind = found.kind
	if found.problem != "" {
		f.Problem = f.say(found.problem, found.args)
	}
	// Keeping these saves the read that comes next.
	if isWhole && found.problem == "" {
		f.content = inMemory(bytes.Clone(head))
	} else if f.Kind == Symbols {
		f.content.keep(head)
	}
	return found
}

func allNULs(data []byte) bool { return len(data) > 0 && bytes.Count(data, []byte{0}) == len(data) }

// classifyPastNULs tells whether text follows the NULs that c starts with.
func classifyPastNULs(c content) (format, error) {
	stream := c.stream(streamBuffer)
	defer release(stream)
	buffer := make([]byte, headSize)
	for skipped := 0; skipped <= maxLeadingNULs; skipped += len(buffer) {
		block, err := readUpTo(stream, buffer)
		if len(block) > 0 && !allNULs(block) {
			head, _ := readUpTo(io.MultiReader(bytes.NewReader(bytes.TrimLeft(block, "\x00")), stream), make([]byte, headSize))
			if isBinary(head) {
				return unknown, nil
			}
			return format{kind: Text}, nil
		}
		if len(block) < len(buffer) {
			return format{kind: Other, problem: message.FileZeros}, err
		}
	}
	return format{kind: Other, problem: message.LimitZeros, args: message.Args{message.Term: sizeText(maxLeadingNULs)}}, nil
}
