package diagnose

import (
	"slices"

	"epitaph/internal/blame"
	"epitaph/internal/crash"
	"epitaph/internal/message"
	"epitaph/internal/platform"
)

const kindJavaException = "java-exception"

// javaErrors are the exceptions that have a next step of their own.
var javaErrors = []struct {
	classes platform.Names
	kind    string
	wording message.Finding
}{
	{platform.NewNames("java.lang.NullPointerException kotlin.KotlinNullPointerException"), kindJavaException, message.JavaNullPointer},
	{platform.NewNames("java.lang.OutOfMemoryError"), kindOutOfMemory, message.JavaOutOfMemory},
	{platform.NewNames("java.lang.StackOverflowError"), crash.StackOverflowFinding, message.JavaStackOverflow},
	{platform.NewNames("java.lang.UnsatisfiedLinkError"), kindJavaException, message.JavaLinkError},
	{
		platform.NewNames("java.lang.NoSuchMethod* java.lang.NoSuchField* java.lang.ClassNotFoundException java.lang.NoClassDefFoundError java.lang.AbstractMethodError"),
		kindJavaException, message.JavaMissingMember,
	},
}

// maxWrappers is how many of the exceptions around the root cause the evidence names.
const maxWrappers = 6

// javaException tells of the root cause, and then of the exceptions that passed it on.
func (s *scene) javaException() *crash.Finding {
	chain := s.crash.Exceptions()
	if len(chain) == 0 {
		return nil
	}
	root := blame.Stack(s.crash)
	kind, wording := kindJavaException, message.JavaException
	for _, known := range javaErrors {
		if known.classes.Has(root.Thrown.Class) {
			kind, wording = known.kind, known.wording
		}
	}
	args := thrownArgs(root)
	args[message.Quote] = message.Excerpt(root.Thrown.Message)
	if turn := blame.Recursion(root); kind == crash.StackOverflowFinding && turn.Period > 0 {
		args = thrownArgs(&crash.Stack{Thrown: root.Thrown, Frames: root.Frames[turn.Start:turn.End]})
	} else if top := slices.IndexFunc(root.Frames, func(f crash.Frame) bool { return len(f.Locations) > 0 }); top >= 0 {
		if thrower := root.Frames[top].Locations[0].Function; thrower != args[message.Function] {
			args[message.OtherFunc] = thrower
		}
	}
	var evidence []message.Message
	for _, outer := range chain[1:min(len(chain), 1+maxWrappers)] {
		evidence = append(evidence, message.JavaWrappedBy.With(thrownArgs(outer)))
	}
	return s.finding(kind, wording, args, evidence...)
}

// thrownArgs names a stack's exception, and its first frame of the app's own or else its top one.
func thrownArgs(stack *crash.Stack) message.Args {
	frame := blame.Frame(stack)
	if frame != nil && frame.Status == crash.Generated && len(stack.Frames) > 1 {
		frame = &stack.Frames[1]
	}
	args, class := blame.SpotOf(frame).Args(), stack.Thrown.Class
	args[message.Term] = message.Key("term.app-exception").With(message.Args{message.JavaName: class})
	if platform.JavaOwner(class) == crash.System {
		args[message.Term] = message.Key("term.system-exception").With(message.Args{message.SystemClass: class})
	}
	return args
}

// pendingException names the exception that a JNI call left pending, or says nothing.
func (s *scene) pendingException() message.Message {
	for i := range s.crash.Stacks {
		if stack := &s.crash.Stacks[i]; stack.Role == crash.Related && stack.Thrown != nil {
			return message.JavaPending.With(thrownArgs(stack))
		}
	}
	return message.Message{}
}

// withJava makes it the next step to add a mapping, as long as the user's first frame needs one.
func (s *scene) withJava(f crash.Finding) crash.Finding {
	if f.Next.Key == message.JavaAddMapping { // from an export whose maker had none
		f.Next = (f.Message.Key + ".next").With(f.Message.Args)
	}
	stack := blame.Stack(s.crash)
	if lead := blame.Lead(stack); lead >= 0 && slices.Contains([]message.Key{message.JavaNeedsMapping, message.JavaWrongMapping}, stack.Frames[lead].Reason.Key) {
		f.Next = message.JavaAddMapping.Say()
	}
	return f
}
