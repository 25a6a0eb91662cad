package logs

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/message"
)

// ReadProtobuf reads a tombstone in the form of debuggerd's tombstone.proto. If the
// file is damaged after the crashed thread's frames, the crash comes with a note.
// The error is a message.Message.
func ReadProtobuf(r io.Reader) (*crash.Crash, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxProtobuf+1))
	if err != nil {
		return nil, message.LogUnreadable.With(message.Args{message.Cause: err})
	}
	if len(data) > maxProtobuf {
		return nil, message.LogProtobufTooLarge.With(message.Args{message.Count: maxProtobuf >> 20})
	}
	p := protoTombstone{draft: &draft{Crash: &crash.Crash{Dialect: "tombstone-protobuf", OS: "Android", ABI: arch.ARM}, fatal: true}, guestABI: arch.ARM}
	p.readTombstone(data)
	if p.frames == 0 && (p.damaged || p.Signal == "") {
		return nil, message.LogProtobufDamaged.Say()
	}
	if p.damaged {
		p.note(message.LogProtobufCut.Say())
	}
	p.preferGuests(p.guestABI)
	p.orderStacks()
	p.complete()
	p.Log = ""
	return p.Crash, nil
}

type protoTombstone struct {
	*draft
	tid      int
	guestABI arch.Arch
	damaged  bool
}

// A protoValue is a field's value: a number or bytes, by its wire type.
type protoValue struct {
	number uint64
	bytes  []byte
}

func (v protoValue) text() string {
	text := string(v.bytes[:min(len(v.bytes), maxLine)])
	if utf8.ValidString(text) { // which is much the faster
		return text
	}
	return strings.ToValidUTF8(text, "")
}

// next reads a message's first field into value. Its number is 0 at the end, and at any damage.
func (p *protoTombstone) next(message []byte, value *protoValue) (field protowire.Number, rest []byte) {
	if len(message) == 0 {
		return 0, nil
	}
	field, kind, tagSize := protowire.ConsumeTag(message)
	*value, rest = protoValue{}, message[max(tagSize, 0):]
	size := -1
	switch {
	case tagSize < 0, kind == protowire.StartGroupType: // proto3 has no groups, and they nest without limit
	case kind == protowire.VarintType:
		value.number, size = protowire.ConsumeVarint(rest)
	case kind == protowire.BytesType:
		value.bytes, size = protowire.ConsumeBytes(rest)
	default:
		size = protowire.ConsumeFieldValue(field, kind, rest)
	}
	if size < 0 {
		p.damaged = true
		return 0, nil
	}
	return field, rest[size:]
}

// fields yields the fields of a message, up to any damage.
func (p *protoTombstone) fields(message []byte) func(yield func(protowire.Number, protoValue) bool) {
	return func(yield func(protowire.Number, protoValue) bool) {
		var value protoValue
		for field, rest := p.next(message, &value); field != 0 && yield(field, value); {
			field, rest = p.next(rest, &value)
		}
	}
}

// scalars returns the last value of each of a message's low-numbered fields. An absent field is zero.
// It runs for each frame, register and mapping, and an iterator would put its result on the heap.
func (p *protoTombstone) scalars(message []byte) (values [10]protoValue) {
	var value protoValue
	for field, rest := p.next(message, &value); field != 0; field, rest = p.next(rest, &value) {
		if int(field) < len(values) {
			values[field] = value
		}
	}
	return values
}

// count returns how often a repeated field occurs.
func (p *protoTombstone) count(message []byte, repeated protowire.Number) (n int) {
	for field := range p.fields(message) {
		if field == repeated {
			n++
		}
	}
	return n
}

var protoABIs = []arch.Arch{arch.ARM, arch.ARM64, arch.X86, arch.X8664, arch.RISCV64}

func protoABI(number uint64) arch.Arch {
	if number < uint64(len(protoABIs)) {
		return protoABIs[number]
	}
	return ""
}

func (p *protoTombstone) readTombstone(message []byte) {
	p.tid = int(int32(p.scalars(message)[6].number))
	p.Mappings = slices.Grow(p.Mappings, min(p.count(message, 17), maxMappings))
	var arguments []string
	for field, value := range p.fields(message) {
		switch field {
		case 1:
			p.ABI = protoABI(value.number)
		case 2:
			setFingerprint(p.Crash, value.text())
		case 4:
			p.Time = value.text()
		case 5:
			p.PID = int(int32(value.number))
		case 7:
			p.UID = strconv.FormatUint(value.number, 10)
		case 9:
			arguments = appendDetail(arguments, value.text())
		case 10:
			p.readSignal(value.bytes)
		case 14:
			p.say(value.text())
		case 15:
			p.readCause(value.bytes)
		case 16: // an entry of a map: the key, then the value
			p.readThread(p.scalars(value.bytes)[2].bytes, "")
		case 17:
			p.readMapping(value.bytes)
		case 24:
			p.guestABI = protoABI(value.number)
		case 25:
			p.readThread(p.scalars(value.bytes)[2].bytes, guestRole)
		}
	}
	if len(arguments) > 0 {
		p.Process, p.CommandLine = arguments[0], strings.Join(arguments, " ")
	}
}

func (p *protoTombstone) readSignal(message []byte) {
	signal := p.scalars(message)
	p.Signal, p.SignalCode = signal[2].text(), strings.TrimSuffix(signal[4].text(), "?")
	if signal[8].number != 0 {
		p.FaultAddress = crash.At(signal[9].number)
	}
}

func (p *protoTombstone) readCause(message []byte) {
	cause := p.scalars(message)
	p.addCause(cause[1].text())
	heapObject := p.scalars(cause[2].bytes)[3].bytes
	p.readHeapStack(heapObject, 5, crash.Deallocation, "deallocated")
	p.readHeapStack(heapObject, 3, crash.Allocation, "allocated")
}

// readHeapStack reads the thread id in one field of a HeapObject, and the frames in the next.
func (p *protoTombstone) readHeapStack(message []byte, tidField protowire.Number, role crash.StackRole, verb string) {
	tid := int(int32(p.scalars(message)[tidField].number))
	p.begin(crash.Stack{Title: fmt.Sprintf("%s by thread %d", verb, tid), TID: tid, Role: role})
	for field, value := range p.fields(message) {
		if field == tidField+1 {
			p.readFrame(value.bytes)
		}
	}
}

func (p *protoTombstone) readThread(message []byte, role crash.StackRole) {
	thread := p.scalars(message)
	tid := int(int32(thread[1].number))
	p.begin(crash.Stack{Title: thread[2].text(), TID: tid, Role: role, Crashed: tid == p.tid && role == ""})
	stack := p.stack()
	stack.Frames = slices.Grow(stack.Frames, min(p.count(message, 4), maxFrames-p.frames))
	stack.Registers = slices.Grow(stack.Registers, min(p.count(message, 3), maxDetails))
	for field, value := range p.fields(message) {
		switch field {
		case 3:
			register := p.scalars(value.bytes)
			setRegister(p.stack(), register[1].text(), crash.At(register[2].number))
		case 4:
			p.readFrame(value.bytes)
		case 5: // a MemoryDump: 3 is its address and 4 its bytes
			if dump := p.scalars(value.bytes); tid == p.tid {
				p.addMemory(dump[3].number, dump[4].bytes)
			}
		}
	}
}

func (p *protoTombstone) readFrame(message []byte) {
	values := p.scalars(message)
	frame := inModule(values[6].text())
	frame.Address, frame.Basis, frame.Role = crash.At(values[1].number), crash.AndroidPC, p.role(unnumbered, crash.Call)
	frame.Printed, frame.ID.Build = printed(values[4].text(), crash.At(values[5].number), ""), strings.ToLower(values[8].text())
	if values[2].number != 0 {
		frame.Absolute = crash.At(values[2].number)
	}
	if values[7].number != 0 {
		frame.MapOffset = crash.At(values[7].number)
	}
	p.add(frame)
}

func (p *protoTombstone) readMapping(message []byte) {
	values := p.scalars(message)
	bit := func(field int) uint64 { return min(values[field].number, 1) }
	perms := [...]string{"---", "--x", "-w-", "-wx", "r--", "r-x", "rw-", "rwx"}[bit(4)<<2|bit(5)<<1|bit(6)]
	p.addMapping(crash.Mapping{
		Start: crash.At(values[1].number), End: crash.At(values[2].number), Offset: crash.At(values[3].number),
		Perms: perms, Path: values[7].text(), BuildID: strings.ToLower(values[8].text()),
	})
}

// orderStacks gives the order of the text form: the crashed thread, the heap's stacks, the other threads by id.
func (p *protoTombstone) orderStacks() {
	rank := func(s crash.Stack) int {
		switch {
		case s.Crashed:
			return -2
		case s.Role != "":
			return -1
		}
		return s.TID
	}
	slices.SortStableFunc(p.Stacks, func(a, b crash.Stack) int { return cmp.Compare(rank(a), rank(b)) })
}
