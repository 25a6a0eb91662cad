package files

import "google.golang.org/protobuf/encoding/protowire"

// Fields of Tombstone in debuggerd's tombstone.proto.
const (
	fieldArch    = 1
	fieldPID     = 5
	fieldUID     = 7
	fieldSignal  = 10
	fieldThreads = 16
	lastField    = 19
)

// isTombstoneProto reports whether head starts a tombstone.proto, which has no
// magic number: its fields have the right types, up to a signal or a thread.
func isTombstoneProto(head []byte) bool {
	for len(head) > 0 {
		field, wireType, n := protowire.ConsumeTag(head)
		if n < 0 || !fitsTombstone(field, wireType) {
			return false
		}
		head = head[n:]
		if field == fieldSignal || field == fieldThreads {
			return startsWithNumberAndBytes(head, field)
		}
		if n = protowire.ConsumeFieldValue(field, wireType, head); n < 0 {
			return false
		}
		head = head[n:]
	}
	return false
}

func fitsTombstone(field protowire.Number, wireType protowire.Type) bool {
	switch {
	case field > lastField: // later versions add to the message
		return field < 64 && (wireType == protowire.VarintType || wireType == protowire.BytesType)
	case field == fieldArch, fieldPID <= field && field <= fieldUID:
		return wireType == protowire.VarintType
	}
	return wireType == protowire.BytesType
}

// startsWithNumberAndBytes checks a Signal {1: number, 2: "SIG..."} or an entry
// of the map of threads {1: tid, 2: Thread {1: id ...}}, which may run past the head.
func startsWithNumberAndBytes(value []byte, field protowire.Number) bool {
	skipVarint := func() {
		if _, n := protowire.ConsumeVarint(value); n > 0 {
			value = value[n:]
		}
	}
	for _, tag := range []string{"\x08", "\x12"} {
		if skipVarint(); !hasAt(value, 0, tag) {
			return false
		}
		value = value[1:]
	}
	skipVarint()
	if field == fieldSignal {
		return hasAt(value, 0, "SIG", "?")
	}
	return hasAt(value, 0, "\x08", "\x12", "\x1a", "\x22")
}
