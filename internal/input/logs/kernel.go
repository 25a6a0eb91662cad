package logs

import (
	"cmp"
	"slices"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/platform"
)

// The Linux kernel's own reports: an oops, a warning, a panic, a hung task, KASAN. A frame is
// name+0x5b/0x1c0 [module], with the function's size after the slash (kernel/kallsyms.c), and most have no address.

var kernelDialect = dialect{
	name:     platform.KernelDialect,
	unwinder: crash.Unwinder{Complete: true},
	cues: []string{
		"BUG: ", "kernel BUG at", "Unable to handle kernel", "Internal error: ", "general protection fault", "WARNING: CPU: ", "Kernel panic - ", "Oops: ",
		"blocked for more than", "UBSAN: ", "divide error: ", "invalid opcode: ", "Call Trace:", "Call trace:", "/0x0", "/0xa", "/0xb", "/0xc", "/0xd", "/0xe", "/0xf",
	},
	opens:    []pattern{kernelHeading, kernelOops, expect(`Call [tT]race:$|(?:(?:[RE]IP: (?:\w{4}:)?|pc : |PC is at |epc : )|\[<HEX>\] \(?|\? |(?:\[<HEX>\] \()?[\w.$]+\)? from (?:\[<HEX>\] \()?)?[\w.$]+\+0xHEX/0xHEX\b`)},
	start:    func(d *draft) parser { return &kernel{draft: d} },
	patience: 60,
}

var (
	kernelHeading = expect(`(?:\bBUG: (?:kernel NULL|unable to handle|KASAN: |KFENCE: |KCSAN: |KMSAN: |soft lockup|scheduling while|sleeping function|Bad page|spinlock |\w+ stack guard|stack guard)|` +
		`kernel BUG at |Unable to handle kernel |general protection fault(?:, |: \d)|WARNING: CPU: \d|Kernel panic - not syncing|INFO: task .* blocked for more than|UBSAN: .* in |` +
		`divide error: \d|invalid opcode: \d).*`)
	kernelOops  = expect(`(?:\bOops:|Internal error:) .*\[#\d+\]`)
	kernelFrame = expect(`^(?:<\w+> )?(?:\[<(HEX)>\] \(?)?(\? )?([\w.$]+)\+(0xHEX)/(0xHEX)(?: \[([\w-]+)(?: ([0-9a-f]{16,}))?\])?(?:\)| [^ ]+:\d+| \(\w+\)| SS:ESP .*)?$`)
	// [<c01f3218>] (seq_vprintf) from [<c01f32a0>] (seq_printf+0x3c/0x5c), and from 5.15 with no addresses or brackets
	kernelARMFrame = expect(`^((?:\[<HEX>\] \()?[\w.$+/]+(?: \[[\w-]+\])?\)?) from (.*\+0xHEX/0x.*)`)
	// RIP: 0010:name+0x5b/0x1c0, pc : name+0x5b/0x1c0, and of old RIP: 0010:[<ffffffff81012345>] [<ffffffff81012345>] name+0x5b/0x1c0
	kernelPC       = expect(`^(?:[RE]IP:? (?:00[16]0:)?(?:\[<HEX>\] )??|e?pc : |PC is at |EIP is at |IP: |NIP (?:\[HEX\] )?)((?:\[<HEX>\] )?[\w.$]+\+0x.*)`)
	kernelAddress  = expect(`(?:address:?|dereference at|request at|for address:?| at addr) (?:0x)?(HEX|\(null\))(?: |:|$)`)
	kernelAccess   = expect(`^#PF: \w+ (read|write|instruction fetch)|^(Read|Write) of size \d+ at addr|\bWnR = ([01])| when (read|write)$`)
	kernelTask     = expect(`\bPID: (\d+) [cC]omm: (.+?) (?:Kdump: \w+ )?(?:Not tainted|Tainted:[A-Z ]*?) ?(\d[^ ]*)(?:.* ([0-9a-f]{40})$)?`)
	kernelHeapTask = expect(`^(?:(Allocated)|Freed) by task (\d+)`)
	// RSP: 0018:ffffb41c80e37c10 EFLAGS: 00010246
	kernelSegment = expect(` [0-9a-f]{4}:`)
	// syzbot adds lines: name+0x5b/0x1c0 drivers/quill.c:88, under "helper drivers/quill.h:12 [inline]"
	kernelPlace = expect(`(?:^(?:RIP: 0010:)?([\w.$]+))? ([^ ]+\.[chS]:\d+)( \[inline\])?(?: \[[\w-]+\])?$`)
)

type kernel struct {
	*draft
	inTrace   bool
	hasTrace  bool
	inUser    bool // the registers at hand are those of the process that made the system call
	inlined   []crash.Location
	vmlinuxID string
}

func (k *kernel) read(l *line) response {
	text := l.text
	if m := kernelPC.match(text); m != nil {
		return k.readPC(m[1])
	}
	// 32-bit ARM prints each frame with its caller, and only old versions give the first an offset.
	if m := kernelARMFrame.match(text); m != nil {
		if frame, _, ok := k.parseFrame(m[1]); ok && k.frames == 0 {
			k.add(frame)
		}
		text, k.inTrace = m[2], k.inTrace || k.gap == 0
	}
	if frame, isGuess, ok := k.parseFrame(text); ok {
		if k.frames > 0 && !k.inTrace && k.hasTrace {
			return skipped
		}
		k.inTrace, k.hasTrace = true, true
		// A "?" marks an address that was found on the stack, and that the unwinder did not reach.
		if last := k.lastFrame(); !isGuess && (last == nil || k.depth() > 1 || last.Role != crash.Exact || !sameKernelFrame(last, &frame)) {
			k.add(frame)
		}
		return taken
	}
	if m := kernelPlace.match(text); m != nil && m[3] != "" {
		k.inlined = append(k.inlined[:min(len(k.inlined), maxDetails)], printed(m[1], crash.Addr{}, m[2])...)
		return taken
	}
	switch m := kernelHeapTask.match(text); {
	case m != nil && k.hasTrace:
		role := crash.Deallocation
		if m[1] != "" {
			role = crash.Allocation
		}
		k.begin(crash.Stack{Title: m[0], Role: role, TID: decimal(m[2])})
		k.inTrace = true
	case hasAnySuffix(text, "Call Trace:", "Call trace:"), text == "Backtrace:":
		if k.hasTrace {
			return skipped
		}
		k.inTrace = true
	case strings.HasPrefix(text, "---[ end "), strings.HasPrefix(text, "=========") && k.hasTrace:
		k.inTrace = false // x86 then prints the registers again
	case hasAnyPrefix(text, "RIP: 0033:", "RIP: 0023:"):
		k.inUser = true
	case hasAnySuffix(text, "work creation:", "call_rcu():"):
		k.begin(crash.Stack{Title: strings.TrimSuffix(text, ":"), Role: crash.Related})
	default:
		return takenIf(k.readHeader(text))
	}
	return taken
}

func (k *kernel) readPC(text string) response {
	frame, _, ok := k.parseFrame(text)
	frame.Role = crash.Exact
	switch {
	case !ok:
		return skipped
	case k.frames == 0, k.inTrace: // in a trace, it is where an interrupt struck
		k.add(frame)
	case !sameKernelFrame(&k.Stacks[0].Frames[0], &frame):
		return skipped
	}
	return taken
}

func sameKernelFrame(a, b *crash.Frame) bool {
	return a.Logged().Symbol == b.Logged().Symbol && a.Logged().Offset == b.Logged().Offset
}

func (k *kernel) parseFrame(text string) (frame crash.Frame, isGuess, ok bool) {
	place := kernelPlace.match(text)
	if place != nil && place[3] == "" {
		text = strings.Replace(text, " "+place[2], "", 1)
	} else {
		place = make([]string, 3)
	}
	m := kernelFrame.match(text)
	if m == nil {
		return frame, false, false
	}
	frame = inModule(m[6])
	frame.Printed, k.inlined = slices.Concat(k.inlined, printed(m[3], hexAddr(m[4]), place[2])), nil
	frame.FunctionSize, frame.ID.Build, frame.Role = hexAddr(m[5]), m[7], crash.Return
	if strings.HasSuffix(text, "(P)") { // arm64's mark for a pc from saved registers
		frame.Role = crash.Exact
	}
	return frame, m[2] != "", true
}

func (k *kernel) readHeader(text string) (known bool) {
	if k.hasTrace {
		// The panic that an oops ends in is no news, unless it brings a stack of its own.
		return k.inTrace && (strings.HasPrefix(text, "<") || parseRegisters(kernelSegment.replace(text, " ")) != nil)
	}
	if m := kernelHeading.match(text); m != nil {
		if k.frames > 0 && k.fatal && !strings.HasPrefix(m[0], "invalid opcode") {
			return false
		}
		k.addCause(m[0])
		k.fatal, known = true, true
	}
	if m := kernelAccess.match(text); m != nil {
		k.Access, known = map[string]crash.Access{"r": crash.Read, "0": crash.Read, "w": crash.Write, "1": crash.Write, "i": crash.Execute}[strings.ToLower(m[1] + m[2] + m[3] + m[4])[:1]], true
	}
	if m := kernelAddress.match(text); m != nil && known && !k.FaultAddress.Valid {
		k.FaultAddress = hexAddr(strings.Replace(m[1], "(null)", "0", 1))
	}
	if m := kernelTask.match(text); m != nil {
		k.PID, k.Process, k.OSVersion, k.vmlinuxID, known = decimal(m[1]), m[2], m[3], m[4], true
	}
	if strings.HasPrefix(text, "KASAN: ") { // what a general protection fault meant
		k.addCause(text)
		known = true
	}
	if registers := parseRegisters(kernelSegment.replace(text, " ")); registers != nil && !k.inUser {
		for _, r := range registers {
			setRegister(k.stack(), strings.Replace(r.Name, "r0", "r", min(1, len(r.Name)-2)), r.Value) // R08
		}
		known = true
	}
	k.fatal = k.fatal || kernelOops.in(text)
	// The link register may be left over from an earlier call. The trace has the true caller.
	return known || kernelOops.in(text) || hasAnyPrefix(text, "Modules linked in:", "LR is at ", "lr : ", "ra : ", "LR [")
}

func (k *kernel) finish() {
	k.OS, k.discard = platform.Linux, k.frames == 0 && len(k.Causes) == 0 || k.frames == 1 && !k.fatal
	k.firstStack().Title = cmp.Or(k.firstStack().Title, k.Process)
	if k.firstStack().Register("rsp").Valid {
		k.ABI = arch.X8664
	}
	for frame := range k.Frames {
		if frame.Module == "" {
			frame.ID.Build = k.vmlinuxID
		}
	}
	// A stack that the kernel merely logged, as it does for a failed allocation, must not bury a process's crash in the same log.
	k.weak = !k.fatal
}
