package platform

import (
	"slices"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/message"
	"epitaph/internal/names"
)

// Wait is something that a thread may be blocked on, as a sentence has it.
type Wait message.Key

// The waits that findings tell from the others.
const (
	MessageWait Wait = "term.wait-message" // it has nothing to do
	MutexWait   Wait = "term.wait-mutex"
	JoinWait    Wait = "term.wait-join"
)

// waits are told by a native function or a Java method near the top. The general come last: a binder call ends in ioctl, and a join in a futex.
var waits = []struct {
	wait      Wait
	functions Names
	methods   []string
}{
	{"term.wait-binder", NewNames("android::IPCThreadState::waitForResponse android::IPCThreadState::transact"), []string{"BinderProxy.transact"}},
	{JoinWait, NewNames("pthread_join __pthread_join ___pthread_join __pthread_clockjoin_ex __pthread_timedjoin_ex std::thread::join"), []string{"Thread.join"}},
	{"term.wait-sleep", NewNames("nanosleep __nanosleep clock_nanosleep __clock_nanosleep usleep sleep __sleep +[NSThread·sleepFor*"), []string{"Thread.sleep"}},
	{MutexWait, NewNames(`pthread_mutex_lock pthread_mutex_timedlock pthread_mutex_clocklock __pthread_mutex_lock* ___pthread_mutex_lock
		__pthread_mutex_timedlock* NonPI::MutexLockWithTimeout std::mutex::lock std::recursive_mutex::lock pthread_rwlock_rdlock pthread_rwlock_wrlock
		__pthread_rwlock_rdlock* __pthread_rwlock_wrlock* __pthread_rwlock_timed* std::sys::sync::mutex::futex::Mutex::lock_contended
		std::sys::unix::locks::futex_mutex::Mutex::lock_contended absl::Mutex::LockSlow* __psynch_mutexwait __psynch_rw_* _os_unfair_lock_lock_slow`), []string{"ReentrantLock.lock"}},
	{"term.wait-wake", NewNames(`pthread_cond_wait pthread_cond_timedwait pthread_cond_clockwait __pthread_cond_wait* __pthread_cond_timedwait*
		___pthread_cond_wait ___pthread_cond_timedwait* ___pthread_cond_clockwait* sem_wait sem_timedwait __new_sem_wait* pthread_barrier_wait
		std::condition_variable::wait* std::condition_variable::__do_timed_wait art::ConditionVariable::Wait* art::ConditionVariable::TimedWait
		std::sys::sync::condvar::* std::thread::park g_cond_wait* absl::CondVar::Wait*
		__psynch_cvwait semaphore_wait_trap semaphore_timedwait_trap _dispatch_semaphore_wait_slow _dispatch_group_wait_slow`), []string{"Object.wait", "Unsafe.park"}},
	{"term.wait-io", NewNames(`read write __libc_read __libc_write pread64 pwrite64 fsync fdatasync __openat recv recvfrom recvmsg sendto accept accept4
		__accept4 connect __connect ppoll __ppoll poll __poll __pselect6 select __select epoll_wait epoll_pwait __epoll_pwait flock`), []string{"libcore.io.Linux"}},
	{"term.wait-process", NewNames("wait4 __wait4 waitpid"), nil},
	{"term.wait-signal", NewNames("pause __libc_pause sigsuspend __sigsuspend sigwait __sigtimedwait __rt_sigtimedwait"), nil},
	{"term.wait-driver", NewNames("__ioctl ioctl"), nil},
	{"term.wait-thread", NewNames("__ulock_wait* __DISPATCH_WAIT_FOR_QUEUE__ __futex_wait* futex_wait* __futex_abstimed_wait* __lll_lock_wait* __timedwait_cp std::sys::pal::unix::futex::futex_wait"), nil},
}

var (
	messageLoops = NewNames("android::Looper::pollInner android::Looper::pollOnce android::IPCThreadState::getAndExecuteCommand")
	binderRead   = NewNames("android::IPCThreadState::talkWithDriver")
)

// waitDepth is how many frames from the top can say what a thread waits for.
const waitDepth = 12

// WaitIn returns what the top frames of a thread show it to wait for, and the function that shows it. It gives "" if they show no wait.
func WaitIn(frames []crash.Frame) (wait Wait, function string) {
	frames = frames[:min(len(frames), waitDepth)]
	// The loop that waits for messages is also on the stack while it handles one.
	first := slices.IndexFunc(frames, func(f crash.Frame) bool { return !f.Kind.IsPlumbing() && !binderRead.Has(f.Function()) })
	if function = shownIn(frames[:first+1], messageLoops, "MessageQueue.nativePollOnce"); function != "" {
		return MessageWait, function
	}
	for _, w := range waits {
		if function = shownIn(frames, w.functions, w.methods...); function != "" {
			return w.wait, function
		}
	}
	return "", ""
}

func shownIn(frames []crash.Frame, functions Names, methods ...string) string {
	for i := range frames {
		for _, location := range slices.Backward(frames[i].Chain()) {
			// gdb prints a symbol's version: pthread_cond_wait@@GLIBC_2.3.2.
			if name, _, _ := strings.Cut(names.Bare(location.Function), "@"); functions.Has(name) {
				return name
			}
		}
	}
	for _, method := range methods {
		if slices.ContainsFunc(frames, func(f crash.Frame) bool { return strings.Contains(f.Text, method) }) {
			return method
		}
	}
	return ""
}
