package logs

import (
	"cmp"
	"slices"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/platform"
)

// sessionPatience allows for the locals of `bt full` and the other commands between two backtraces.
const sessionPatience = 2000

// A session is a crash seen in a debugger, which prints the same frames again and
// again: where it stopped, after `bt`, after `up`, after `thread apply all bt`.
type session struct {
	*draft
	threads       []string          // the debugger's number for each of the stacks, or ""
	headings      map[string]string // by number
	crashedThread string
	stopped       crash.Stack // what is known of the crashed thread apart from its frames
	pc            crash.Addr  // where it is printed apart from the registers
	wentUp        bool        // a caller was selected
}

// readHeading starts a thread's stack, unless the session had another thread by that number: then this is another run.
func (s *session) readHeading(number, heading string, stack crash.Stack) response {
	if earlier, seen := s.headings[number]; seen && earlier != heading {
		return skipped
	}
	if s.headings == nil {
		s.headings = map[string]string{}
	}
	if len(s.headings) < maxStacks {
		s.headings[number] = heading
	}
	s.beginThread(number, stack)
	return taken
}

func (s *session) beginThread(number string, stack crash.Stack) {
	s.begin(stack)
	if len(s.threads) < len(s.Stacks) {
		s.threads = append(s.threads, number)
	}
}

func (s *session) addFrame(number int, frame crash.Frame) response {
	switch {
	case len(s.Stacks) == 0:
		s.beginThread("", crash.Stack{})
	case s.depth() == 0 || number > s.lastNumber:
	case !s.hasPrinted(number, &frame):
		return skipped // another crash
	case number > 0:
		s.wentUp = true // `frame 3`
		return taken
	default:
		s.beginThread("", crash.Stack{})
	}
	frame.Role = s.role(number, crash.Return)
	s.lastNumber = number - 1
	return s.addNumbered(number, frame)
}

// hasPrinted reports whether a stack has this frame at this depth.
func (s *session) hasPrinted(number int, frame *crash.Frame) bool {
	for _, stacks := range [][]crash.Stack{s.Stacks[max(0, len(s.Stacks)-maxDetails):], s.Stacks[:1]} {
		if slices.ContainsFunc(stacks, func(stack crash.Stack) bool {
			return number < len(stack.Frames) && sameFrame(&stack.Frames[number], frame)
		}) {
			return true
		}
	}
	return false
}

func (s *session) finish() {
	if len(s.Stacks) == 0 {
		s.beginThread("", crash.Stack{})
	}
	crashed := s.findCrashed()
	stack := &s.Stacks[crashed]
	stack.Crashed, stack.Registers = true, s.stopped.Registers
	// With a caller selected, a debugger shows the registers as that frame will have them.
	if s.wentUp && len(stack.Frames) > 0 && stack.Register("pc", "rip", "eip") != stack.Frames[0].Address {
		stack.Registers = nil
	}
	stack.Title, stack.TID = cmp.Or(s.stopped.Title, stack.Title), cmp.Or(stack.TID, s.stopped.TID)
	s.fillAddresses(stack)
	s.dropRepeats(crashed)
	if s.Signal == "" && s.isStalled() {
		s.Kind = crash.Hang
	}
}

// fillAddresses gives the crashed thread's frames the addresses that gdb left out and printed later. It prints none at a line's start.
func (s *session) fillAddresses(crashed *crash.Stack) {
	fill := func(i int, address crash.Addr) {
		if frame := &crashed.Frames[i]; !frame.Address.Valid && frame.Text == "" {
			frame.Address, frame.Basis = address, crash.Absolute
		}
	}
	for i, other := range s.Stacks {
		shared := min(len(other.Frames), len(crashed.Frames))
		if s.threads[i] == "" && isPrefixOf(other.Frames[:shared], crashed.Frames) {
			for at := range shared {
				fill(at, other.Frames[at].Address)
			}
		}
	}
	if len(crashed.Frames) > 0 && !s.wentUp {
		fill(0, cmp.Or(s.pc, crashed.PC()))
	}
}

// isStalled reports whether stacks with no signal show a live process: none could have faulted, or several wait for mutexes.
func (s *session) isStalled() bool {
	const depth = 8 // a wait in the C library, with its inlined functions
	waiting, atMutex := 0, 0
	for _, stack := range s.Stacks {
		if isHandlingSignal(stack) {
			return false
		}
		if len(stack.Frames) == 0 || stack.Frames[0].HasLoggedLine() && !platform.IsToolchainFile(stack.Frames[0].Printed[0].File) {
			continue
		}
		wait, _ := platform.WaitIn(stack.Frames[:min(len(stack.Frames), depth)])
		if wait != "" {
			waiting++
		}
		if wait == platform.MutexWait {
			atMutex++
		}
	}
	return waiting == len(s.Stacks) || atMutex > 1
}

// findCrashed returns the index of the fullest stack of the thread that crashed.
func (s *session) findCrashed() int {
	first := slices.Index(s.threads, s.crashedThread) // or, if that is not known, one with no number
	if first < 0 {
		first = slices.Index(s.threads, "")
	}
	if first < 0 {
		first = slices.IndexFunc(s.Stacks, isHandlingSignal)
	}
	if first < 0 {
		first = max(0, slices.Index(s.threads, "1")) // a core file's first thread
	}
	best := first
	for i, stack := range s.Stacks {
		sameThread := s.threads[i] == s.threads[best] && s.threads[i] != "" ||
			(s.threads[i] == "" || s.threads[best] == "") && isPrefixOf(s.Stacks[best].Frames, stack.Frames) &&
				(s.crashedThread == "" || s.threads[i] == "" || s.threads[i] == s.crashedThread)
		if longer := len(stack.Frames) - len(s.Stacks[best].Frames); sameThread && (longer > 0 || longer == 0 && s.threads[best] == "") {
			best = i
		}
	}
	return best
}

func isHandlingSignal(stack crash.Stack) bool {
	return slices.ContainsFunc(stack.Frames, func(f crash.Frame) bool {
		name := strings.TrimPrefix(f.Logged().Symbol, "__GI_")
		return platform.IsTrampoline(&f) || name == "abort" || name == "raise"
	})
}

// dropRepeats drops each stack that is the start of a fuller one of the same thread.
func (s *session) dropRepeats(crashed int) {
	fullest := map[string]int{}
	for i, number := range s.threads {
		if best, seen := fullest[number]; !seen || len(s.Stacks[i].Frames) > len(s.Stacks[best].Frames) {
			fullest[number] = i
		}
	}
	var stacks []crash.Stack
	for i, stack := range s.Stacks {
		repeats := func(other int) bool { return other != i && isPrefixOf(stack.Frames, s.Stacks[other].Frames) }
		// A stack with no number is that of the thread that was selected, as a rule the crashed one.
		ofCrashed := s.threads[i] == "" || s.threads[i] == s.threads[crashed]
		if i == crashed || !repeats(fullest[s.threads[i]]) && (!ofCrashed || !repeats(crashed)) {
			stacks = append(stacks, stack)
		}
	}
	s.Stacks = stacks
}
