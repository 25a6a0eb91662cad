package diagnose

import (
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/message"
	"epitaph/internal/platform"
	"epitaph/internal/substring"
)

const kindOutOfMemory = "out-of-memory"

// outOfMemoryPhrases are in the words of Rust, C++, V8, Scudo, the sanitizers and HotSpot.
var outOfMemoryPhrases = []string{
	"memory allocation of ", "std::bad_alloc", "st9bad_alloc", "out of memory", "out-of-memory", "reached heap limit", "fatal process oom",
	"internal map failure", "internal map or unmap failure (oom", "scudo oom", "requested allocation size", "insufficient memory for the java runtime",
}

func (s *scene) outOfMemory() *crash.Finding {
	// A message that came before a fault is not what the process died of.
	said, evidence := s.cause(outOfMemoryPhrases...), message.ToolSaid
	if said == "" && s.Is(platform.Abort, platform.NoFault, platform.Breakpoint, platform.IllegalInstruction) {
		if text := strings.ToLower(s.message()); substring.ContainsAny(text, outOfMemoryPhrases...) && !strings.Contains(text, "jni detected error") {
			said, evidence = s.message(), message.ProcessSaid
		}
	}
	through := platform.OutOfMemory.FirstIn(s.machinery)
	if said == "" && through == "" {
		return nil
	}
	// With no names, the runtime that reports it cannot be told from its caller.
	if s.blamed != nil && s.blamed.Function() == "" && evidence == message.ProcessSaid && (s.blamed == s.site || len(s.machinery) == 0) {
		s.blamed = nil
	}
	all := []message.Message{quoted(evidence, said)}
	if through != "" {
		all = append(all, stoppedThrough(through))
	}
	return s.finding(kindOutOfMemory, message.OutOfMemory, quoting(said), all...)
}
