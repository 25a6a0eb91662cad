package redact

import (
	"slices"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/message"
)

// publicBlanks are always kept. A blank that is in neither list is always dropped.
var publicBlanks = []message.Blank{
	message.Module, message.BuildID, message.OtherBuildID, message.ABI, message.OtherABI, message.Signal,
	message.Function, message.OtherFunc, message.Place, message.Offset, message.OtherOffset, message.EndOffset,
	message.Instruction, message.Register, message.Count, message.OtherCount, message.Term, message.OtherTerm,
	message.Expression, message.Field, message.Culprit, message.SystemClass,
}

// privateBlanks come back with their kind.
var privateBlanks = map[message.Blank]Kind{
	message.File:      Files,
	message.OtherFile: Files,
	message.Cause:     Files,
	message.Path:      Paths,
	message.Value:     Registers,
	message.Quote:     Message,
	message.JavaName:  Java,
	message.Thread:    Threads,
}

// message keeps the blanks that may stay.
func (r *copier) message(m message.Message) message.Message {
	if m.IsQuotation() && (!r.keep[Message] || r.hidesRetraced) {
		return message.Message{}
	}
	args := message.Args{}
	for blank, value := range m.Args {
		kind, isPrivate := privateBlanks[blank]
		part, isPart := value.(message.Message)
		switch text := m.Arg(blank); {
		case isPrivate && !r.keep[kind], !isPrivate && !slices.Contains(publicBlanks, blank):
		case blank == message.Quote && r.hidesRetraced:
		case isPart:
			args[blank] = r.message(part)
		case isPrivate:
			args[blank] = text
		case !r.namesHidden(blank, text) && (r.keep[Registers] || !isValue(m, blank)):
			args[blank] = r.function(r.modules.within(text))
		}
	}
	return m.Key.With(args)
}

// messages leaves out those of which nothing remains, and repeats.
func (r *copier) messages(list []message.Message) (kept []message.Message) {
	for _, m := range list {
		m = r.message(m)
		if !m.IsZero() && (len(kept) == 0 || !kept[len(kept)-1].Equal(m)) {
			kept = append(kept, m)
		}
	}
	return kept
}

// nearNull are the sentences whose offset is a register's value or the fault address.
var nearNull = []message.Key{message.NullAccess.Text(), message.LikelyNullAccess.Text(), message.FieldOfNull, message.PCIsNull}

// maxFieldOffset is a page. Below it such a value is a field's offset, and above it may be the program's data.
const maxFieldOffset = 4096

func isValue(m message.Message, blank message.Blank) bool {
	if blank != message.Offset || !slices.Contains(nearNull, m.Key) {
		return false
	}
	offset, err := crash.ParseAddr(m.Arg(blank))
	return err != nil || offset.Value >= maxFieldOffset
}

// namesHidden reports whether a blank names a Java or script frame that was taken out.
func (r *copier) namesHidden(blank message.Blank, value string) bool {
	if blank != message.Function && blank != message.OtherFunc && blank != message.Place {
		return false
	}
	name, _, _ := strings.Cut(value, "(")
	for hidden := range r.hidden {
		if name != "" && hidden != "" && (strings.Contains(hidden, name) || strings.Contains(value, hidden)) {
			return true
		}
	}
	return false
}
