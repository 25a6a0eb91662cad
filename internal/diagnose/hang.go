package diagnose

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"epitaph/internal/blame"
	"epitaph/internal/crash"
	"epitaph/internal/message"
	"epitaph/internal/platform"
)

const (
	kindHang = "hang"
	// maxThreadsTold is how many waiting threads a finding's evidence names.
	maxThreadsTold = 6
)

// A thread is a stack of a live process, with what it waits for.
type thread struct {
	*crash.Stack
	wait    platform.Wait // "" if none shows
	shownBy string
}

// threadOf leaves out what lies under the user's own frame, which is not what that frame waits for.
func threadOf(stack *crash.Stack) thread {
	t, top := thread{Stack: stack}, stack.Frames[stack.Top:]
	if lead := blame.Lead(stack); lead >= 0 {
		top = stack.Frames[stack.Top:lead]
	}
	t.wait, t.shownBy = platform.WaitIn(top)
	return t
}

func (t thread) args() message.Args {
	args := blame.SpotOf(blame.Frame(t.Stack)).Args()
	args[message.Term] = message.Key(t.wait)
	return args
}

// say words a sentence that names the thread.
func (t thread) say(sentence message.Key) message.Message {
	name := t.Title
	if t.TID != 0 {
		name = strings.TrimSpace(name + " " + strconv.Itoa(t.TID))
	}
	return sentence.With(t.args()).With(message.Args{message.Thread: name})
}

func (t thread) evidence() message.Message {
	return message.TopFrame.With(message.Args{message.OtherFunc: t.shownBy})
}

// mayBeWaiting reports whether a thread that shows no known wait stands in the C library, in a system call or with no name.
func (t thread) mayBeWaiting() bool {
	if t.Top == len(t.Frames) {
		return true
	}
	top := &t.Frames[t.Top]
	return top.Kind == crash.RuntimeCode && slices.Contains([]string{"", "syscall", "__kernel_vsyscall"}, top.Function())
}

func (s *scene) threads() (threads []thread) {
	for i := range s.crash.Stacks {
		if stack := &s.crash.Stacks[i]; stack.Role == "" {
			threads = append(threads, threadOf(stack))
		}
	}
	return threads
}

func (s *scene) hang() *crash.Finding {
	system := platform.SystemOf(s.crash)
	switch {
	case s.crash.Kind != crash.Hang:
		// A watchdog ends a process that hangs with a signal of its choice.
		if s.Is(platform.Abort, platform.OtherSignal) && s.crash.Message == "" && len(s.machinery) == 0 && s.isWaiting() {
			return s.deadlock()
		}
		return nil
	case system == platform.Android || system == platform.HarmonyOS:
		return s.notResponding()
	}
	return cmp.Or(s.deadlock(), s.stoppedProcess())
}

// deadlock finds threads that wait for mutexes. No dump says who holds those, so it is never certain.
func (s *scene) deadlock() *crash.Finding {
	var waiters []thread
	someRun := false
	for _, t := range s.threads() {
		if t.wait == platform.MutexWait {
			waiters = append(waiters, t)
		}
		someRun = someRun || t.wait == "" && !t.mayBeWaiting()
	}
	if len(waiters) < 2 {
		return nil
	}
	first := blame.SpotOf(blame.Frame(waiters[0].Stack))
	other := slices.IndexFunc(waiters, func(t thread) bool { return blame.SpotOf(blame.Frame(t.Stack)) != first })
	if other < 0 && someRun { // They queue at one lock, whose holder may be at work.
		return nil
	}
	second := waiters[max(other, 1)]
	args := first.Args()
	args[message.Count], args[message.Term], args[message.OtherTerm] = len(waiters), waiters[0].say(message.ThreadAt), second.say(message.ThreadAt)
	return s.finding(crash.DeadlockFinding, message.LikelyDeadlock, args, waitsOf(waiters)...)
}

func waitsOf(threads []thread) (evidence []message.Message) {
	for _, t := range threads {
		if t.wait != "" && len(evidence) < maxThreadsTold {
			evidence = append(evidence, t.say(message.ThreadWaitsFor))
		}
	}
	return evidence
}

// stoppedProcess says where a debugger found a live process.
func (s *scene) stoppedProcess() *crash.Finding {
	t, threads := threadOf(s.stack), s.threads()
	evidence := append(waitsOf(threads), message.ThreadCount.Counting(len(threads)))
	switch {
	case t.wait != "":
		return s.finding(kindHang, message.ThreadBlocked, t.args(), evidence...)
	case t.mayBeWaiting():
		return s.finding(kindHang, message.ThreadInLibrary, t.args(), evidence...)
	}
	return s.finding(kindHang, message.ThreadRunning, t.args(), evidence...)
}

// notResponding explains an ANR, which is about the main thread.
func (s *scene) notResponding() *crash.Finding {
	count := message.ThreadCount.Counting(len(s.crash.Stacks))
	if s.crash.MainThread() == nil {
		return s.finding(crash.HangFinding, message.NoMainThread, nil, count)
	}
	main := threadOf(s.crash.MainThread())
	locks := blame.LocksOf(s.crash)
	switch line, _ := locks.Awaited(main.Stack); {
	case line != "":
		return s.lockFinding(locks, main.Stack, main.args(), quoted(message.ThreadWaits, line))
	case main.wait == platform.MessageWait:
		return s.finding(crash.HangFinding, message.Idle, main.args(), main.evidence())
	case main.wait != "":
		return s.finding(crash.HangFinding, message.Waits, main.args(), main.evidence())
	case main.mayBeWaiting() || strings.Contains(main.State, "Waiting") || main.State == "Sleeping":
		return s.finding(crash.HangFinding, message.ThreadInLibrary, main.args(), count)
	}
	return s.finding(crash.HangFinding, message.Busy, main.args(), count)
}

// lockFinding follows Java locks from the main thread to their holders.
func (s *scene) lockFinding(locks blame.Locks, main *crash.Stack, args message.Args, evidence message.Message) *crash.Finding {
	holderOf := func(stack *crash.Stack) *crash.Stack {
		_, holder := locks.Awaited(stack)
		return holder
	}
	holder := holderOf(main)
	if holder == nil {
		args[message.Term] = message.Key("term.wait-java")
		return s.finding(crash.HangFinding, message.Waits, args, evidence)
	}
	frame := blame.Frame(holder)
	args[message.Thread], args[message.OtherFunc] = holder.Title, blame.SpotOf(frame).Function
	order := map[*crash.Stack]int{}
	for thread := main; thread != nil; thread = holderOf(thread) {
		if first, again := order[thread]; again {
			args[message.Count] = len(order) - first
			line, _ := locks.Awaited(holder)
			return s.finding(crash.HangFinding, message.Deadlock, args, evidence, quoted(message.HolderWaits, line))
		}
		order[thread] = len(order)
	}
	return s.finding(crash.HangFinding, message.WaitsForHolder, args, evidence)
}
