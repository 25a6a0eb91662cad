package diagnose

import (
	"regexp"
	"slices"
	"strings"

	"epitaph/internal/blame"
	"epitaph/internal/crash"
	"epitaph/internal/message"
	"epitaph/internal/platform"
)

// A wait is something that a thread may be blocked on, told by a native function or a Java method near its top.
type wait struct {
	what      message.Key
	functions platform.Names
	methods   []string
}

var idle = wait{"", platform.NewNames("android::Looper::pollInner android::Looper::pollOnce"), []string{"MessageQueue.nativePollOnce"}}

// waits has the general last: a binder call ends in ioctl, and a join in a futex.
var waits = []wait{
	{"term.wait-binder", platform.NewNames("android::IPCThreadState::waitForResponse android::IPCThreadState::transact"), []string{"BinderProxy.transact"}},
	{"term.wait-join", platform.NewNames("pthread_join __pthread_clockjoin_ex std::thread::join"), []string{"Thread.join"}},
	{"term.wait-sleep", platform.NewNames("nanosleep clock_nanosleep __clock_nanosleep usleep sleep"), []string{"Thread.sleep"}},
	{"term.wait-mutex", platform.NewNames("pthread_mutex_lock __pthread_mutex_lock* ___pthread_mutex_lock NonPI::MutexLockWithTimeout std::mutex::lock pthread_rwlock_*"), []string{"ReentrantLock.lock"}},
	{"term.wait-wake", platform.NewNames("pthread_cond_* ___pthread_cond_* sem_wait sem_timedwait std::condition_variable::*"), []string{"Object.wait", "Unsafe.park"}},
	{"term.wait-io", platform.NewNames(`read write pread64 pwrite64 fsync fdatasync __openat recvfrom recvmsg sendto __connect __ppoll poll __poll
		__pselect6 select epoll_wait __epoll_pwait flock`), []string{"libcore.io.Linux"}},
	{"term.wait-driver", platform.NewNames("__ioctl ioctl"), nil},
}

// waitDepth is how many frames from the top can say what a thread waits for.
const waitDepth = 8

func (s *scene) hang() *crash.Finding {
	if s.crash.Kind != crash.Hang {
		return nil
	}
	count := message.ThreadCount.With(message.Args{message.Count: len(s.crash.Stacks)})
	main := s.crash.MainThread()
	if main == nil {
		return s.finding(crash.HangFinding, message.NoMainThread, nil, count)
	}
	frame := blame.Frame(main)
	args := blame.SpotOf(frame).Args()
	if line, _ := awaitedLock(main); line != "" {
		return s.lockFinding(main, args, quoted(message.ThreadWaits, line))
	}
	// The loop that waits for messages is also on the stack while it handles one.
	first := slices.IndexFunc(main.Frames, func(f crash.Frame) bool { return !f.Kind.IsPlumbing() })
	if shown := idle.shownBy(main.Frames[:first+1]); !shown.IsZero() {
		return s.finding(crash.HangFinding, message.Idle, args, shown)
	}
	// What lies under the user's own frame is not what that frame waits for.
	top := main.Frames[:min(len(main.Frames), waitDepth)]
	if lead := blame.Lead(main); lead >= 0 && lead < len(top) {
		top = top[:lead]
	}
	for _, w := range waits {
		if shown := w.shownBy(top); !shown.IsZero() {
			args[message.Term] = w.what
			return s.finding(crash.HangFinding, message.Waits, args, shown)
		}
	}
	return s.finding(crash.HangFinding, message.Busy, args, count)
}

// shownBy returns the evidence that frames are in this wait, or nothing.
func (w wait) shownBy(frames []crash.Frame) message.Message {
	shown := w.functions.FirstIn(frames)
	for _, method := range w.methods {
		if shown == "" && slices.ContainsFunc(frames, func(f crash.Frame) bool { return strings.Contains(f.Text, method) }) {
			shown = method
		}
	}
	if shown == "" {
		return message.Message{}
	}
	return message.TopFrame.With(message.Args{message.OtherFunc: shown})
}

// lockFinding follows Java locks from the main thread to their holders.
func (s *scene) lockFinding(main *crash.Stack, args message.Args, evidence message.Message) *crash.Finding {
	holders := map[string]*crash.Stack{}
	for i := range s.crash.Stacks {
		stack := &s.crash.Stacks[i]
		// A thread in Object.wait prints "locked" for the monitor that it has let go.
		_, released := waitLine(stack, "waiting on")
		for _, line := range stack.Waits {
			if lock := lockPattern.FindString(line); strings.Contains(line, "locked <") && lock != released {
				holders[lock] = stack
			}
		}
	}
	holderOf := func(stack *crash.Stack) *crash.Stack {
		_, lock := awaitedLock(stack)
		return holders[lock]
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
			line, _ := awaitedLock(holder)
			return s.finding(crash.HangFinding, message.Deadlock, args, evidence, quoted(message.HolderWaits, line))
		}
		order[thread] = len(order)
	}
	return s.finding(crash.HangFinding, message.WaitsForHolder, args, evidence)
}

// waiting to lock <0x0a1b2c3d> (a java.lang.Object) held by thread 12
var lockPattern = regexp.MustCompile(`<0x[0-9a-f]+>`)

// awaitedLock returns the line that says which lock a thread is blocked on, and that lock.
func awaitedLock(stack *crash.Stack) (line, lock string) { return waitLine(stack, "waiting to lock") }

func waitLine(stack *crash.Stack, phrase string) (line, lock string) {
	for _, line := range stack.Waits {
		if strings.Contains(line, phrase) {
			return line, lockPattern.FindString(line)
		}
	}
	return "", ""
}
