package diagnose

import (
	"slices"
	"strings"

	"epitaph/internal/blame"
	"epitaph/internal/crash"
	"epitaph/internal/message"
	"epitaph/internal/platform"
	"epitaph/internal/substring"
)

// A memoryReport is known by lowercase phrases in a line that a tool printed.
type memoryReport struct {
	kind    string
	wording message.Finding
	phrases []string
}

// toolReports are in the words of the sanitizers, and of a tombstone's causes for MTE and GWP-ASan.
var toolReports = []memoryReport{
	{kindUseAfterFree, message.UseAfterFree, []string{"use-after-free", "use after free"}},
	{kindUseAfterScope, message.UseAfterScope, []string{"use-after-return", "use-after-scope"}},
	{kindDoubleFree, message.DoubleFree, []string{"double-free", "double free"}},
	{kindBufferOverflow, message.BufferOverflow, []string{
		"buffer-overflow", "buffer-underflow", "buffer overflow", "buffer underflow", "container-overflow", "global-overflow",
		"intra-object-overflow", "allocation-tail-overwritten", "out of bounds for type",
	}},
	{kindInvalidFree, message.InvalidFree, []string{"bad-free", "attempting free on address", "invalid (wild) free", "alloc-dealloc-mismatch", "new-delete-type-mismatch"}},
	{kindDataRace, message.DataRace, []string{"data race"}},
	{kindNullDereference, message.NullDereference, []string{"load of null pointer", "store to null pointer", "within null pointer", "call on null pointer"}},
	{kindMisaligned, message.Misaligned, []string{"of misaligned address", "to misaligned address", "within misaligned address"}},
	{kindDivisionByZero, message.DivisionByZero, []string{"runtime error: division by zero"}},
}

// allocatorReports are the messages of glibc, Scudo and bionic. glibc's "double free or
// corruption" is a double free only where the block was found among the free ones.
var allocatorReports = []memoryReport{
	{kindDoubleFree, message.DoubleFree, []string{"free(): double free detected", "double free or corruption (fasttop)", "double free for ptr", "double free of object"}},
	{kindDoubleFree, message.LikelyDoubleFree, []string{
		"double free or corruption (top)", "double free or corruption (!prev)", "invalid chunk state when deallocating",
	}},
	{kindInvalidFree, message.InvalidFree, []string{
		"free(): invalid pointer", "munmap_chunk(): invalid pointer", "realloc(): invalid pointer", "misaligned pointer when deallocating",
		"allocation type mismatch when", "passed to free: value not allocated", "pointer being freed was not allocated", "non-aligned pointer being freed",
	}},
	{kindHeapCorruption, message.HeapCorruption, []string{
		"double free or corruption", "corrupted size", "corrupted double-linked list", "(): corrupted", "(): memory corruption", "(): unaligned",
		"(): invalid size", "(): invalid next", "(): invalid old size", "(): mismatching next", "linked list corrupted", "(): too many chunks",
		"malloc_consolidate(): ", "corrupted chunk header", "race on chunk header", "heap corruption detected",
		"incorrect checksum for freed object", "memory corruption of free block",
		// malloc's own assertions, as glibc words them up to 2.35, in 2.36, and since
		"sysmalloc: assertion", "_malloc: assertion", "_int_free: assertion", "malloc assertion failure", "malloc): assertion", "(_int_free): assertion",
	}},
}

// memoryError repeats what a sanitizer, memory tagging or an allocator found.
func (s *scene) memoryError() *crash.Finding {
	lines := s.toolLines()
	if report, line, ok := firstReport(toolReports, lines); ok {
		// Tags are few, so the allocation that a tag points to is a guess.
		if strings.Contains(line, "[MTE]") || strings.Contains(strings.Join(lines, ""), "tag-mismatch") {
			report.wording = hedged(report.wording)
		}
		return s.memoryFinding(report, lines)
	}
	if s.Is(platform.Abort, platform.NoFault, platform.Breakpoint) { // Apple's allocator traps
		if report, line, ok := firstReport(allocatorReports, append(strings.Split(s.message(), "\n"), s.causes()...)); ok {
			return s.memoryFinding(report, []string{line})
		}
	}
	switch text := strings.Join(lines, "\n"); {
	case s.Detail == platform.LateTagMismatch:
		return s.memoryFinding(memoryReport{kind: kindTagMismatch, wording: message.LateTagMismatch}, lines)
	case s.Detail == platform.TagMismatch || strings.Contains(text, "tag-mismatch"):
		return s.memoryFinding(memoryReport{kind: kindTagMismatch, wording: message.TagMismatch}, lines)
	case strings.Contains(text, "detected memory leaks"):
		return s.memoryFinding(memoryReport{kind: kindSanitizer, wording: message.Leak}, lines)
	case substring.ContainsAny(text, "Sanitizer: ", "runtime error: ") && !substring.ContainsAny(text, signalReports...):
		return s.memoryFinding(memoryReport{kind: kindSanitizer, wording: message.SanitizerReport}, lines)
	case allocatorErrors.FirstIn(s.machinery) != "":
		return s.finding(crash.AbortFinding, message.AllocatorAbort, quoting(s.message()), stoppedThrough(allocatorErrors.FirstIn(s.machinery)))
	}
	return nil
}

// signalReports are a sanitizer's words for a plain signal, which other diagnoses explain.
var signalReports = []string{": SEGV", ": BUS", ": FPE", ": ILL", ": ABRT", ": TRAP", ": stack-overflow"}

var allocatorErrors = platform.NewNames("malloc_printerr malloc_zone_error malloc_vreport __malloc_assert scudo::report*")

// toolLines returns the diagnosis in a log's causes, or in an abort message that is a sanitizer's report.
// Any other message is the program's, and may say "use after free" as a mere guess.
func (s *scene) toolLines() []string {
	lines := slices.DeleteFunc(slices.Clone(s.causes()), func(line string) bool { return strings.Contains(line, "stack low address") })
	if len(lines) == 0 && strings.Contains(s.message(), "Sanitizer: ") {
		for line := range strings.Lines(s.message()) {
			if substring.ContainsAny(line, "Sanitizer: ", "Cause: ", " is located ") && len(lines) < maxCauses {
				lines = append(lines, line)
			}
		}
	}
	return lines
}

func firstReport(reports []memoryReport, lines []string) (report memoryReport, line string, ok bool) {
	for _, line := range lines {
		// A test may well be called use-after-free.cc.
		isPath := func(word string) bool { return strings.ContainsAny(strings.TrimSuffix(word, "."), "/.") }
		words := strings.Join(slices.DeleteFunc(strings.Fields(strings.ToLower(line)), isPath), " ")
		for _, report := range reports {
			if substring.ContainsAny(words, report.phrases...) {
				return report, line, true
			}
		}
	}
	return memoryReport{}, "", false
}

func hedged(wording message.Finding) message.Finding {
	switch wording {
	case message.UseAfterFree:
		return message.LikelyUseAfterFree
	case message.BufferOverflow:
		return message.LikelyBufferOverflow
	}
	return wording
}

var participles = map[crash.Access]message.Key{crash.Read: "term.was-read", crash.Write: "term.was-written"}

var roleEvidence = map[crash.StackRole]message.Key{
	crash.Deallocation: message.FreedIn,
	crash.Allocation:   message.AllocatedIn,
	crash.Related:      message.OtherAccessIn,
}

func (s *scene) memoryFinding(report memoryReport, lines []string) *crash.Finding {
	args := message.Args{message.Term: participles[s.crash.Access]}
	var evidence []message.Message
	for i, line := range lines {
		sentence := message.ToolSaid
		if i > 0 && strings.HasPrefix(line, "[MTE]") {
			sentence = message.LessLikelyCause
		}
		evidence = append(evidence, quoted(sentence, line))
	}
	if report.kind == kindSanitizer {
		args[message.Quote] = message.Excerpt(lines[0])
	}
	// MTE lists several candidates, the likeliest first.
	told := map[crash.StackRole]bool{"": true, crash.Related: report.kind != kindDataRace, crash.Deallocation: report.kind == kindBufferOverflow}
	for i := range s.crash.Stacks {
		stack := &s.crash.Stacks[i]
		if told[stack.Role] {
			continue
		}
		told[stack.Role] = true
		if frame := blame.Frame(stack); blame.SpotOf(frame).Function != "" {
			evidence = append(evidence, roleEvidence[stack.Role].With(blame.SpotOf(frame).Args()))
			if stack.Role == crash.Deallocation {
				args[message.OtherFunc] = blame.SpotOf(frame).Function
			}
		}
	}
	return s.finding(report.kind, report.wording, args, evidence...)
}
