package notation

import (
	"crypto/sha256"
	"hash"
	"io"
	"slices"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/message"
)

// Reader reads one crash of a text or Markdown export, from its heading on. Frames come
// back with what the log said and with their Locations, and findings as quotations.
type Reader struct {
	crash *crash.Crash
	title string
	// words sums up the crash's lines, whatever their wrapping.
	words   hash.Hash
	modules map[string]*crash.Frame
	section section
	stack   stackReader
	// Mail doubles empty lines, removes them, or puts one after every line, so they only settle what is in doubt.
	afterBlank bool
	isSpaced   bool // one has stood where we write none

	// A line is held until the next one shows that it was not wrapped.
	held  string
	wraps int
	apply func(line string)
}

// NewReader returns a Reader that fills in c.
func NewReader(c *crash.Crash) *Reader { return &Reader{crash: c} }

// Line takes the next line, trimmed and with no prefix, and reports whether it belongs to the crash.
func (r *Reader) Line(line string) bool {
	line = inEnglish(unmark(line))
	if r.words == nil {
		heading := line[:max(0, strings.LastIndex(line, signpostStart))]
		_, r.title, _ = strings.Cut(heading, ": ")
		r.words = sha256.New()
	} else if !r.continues(line) {
		return false
	}
	if !r.isBlank(line) {
		_, _ = io.WriteString(r.words, strings.ReplaceAll(line, " ", ""))
	}
	return true
}

// isBlank is also true of what is left of Markdown's "```text" once its backquotes are gone.
func (r *Reader) isBlank(line string) bool {
	return line == "" || isDecoration(line) || line == "text" && (r.apply == nil || r.afterBlank)
}

// Close completes the crash, and returns what is equal for two quotations of the same export.
func (r *Reader) Close() (identity string) {
	r.release()
	for f := range r.crash.Frames {
		if module := r.modules[f.Module]; module != nil {
			inherit(f, module)
		}
		settle(f)
	}
	return string(r.words.Sum(nil))
}

type section int

const (
	inPreamble section = iota // findings and facts
	inStack
	inRegisters
	inModules
	inSkipped // a list that is made again from the crashes
)

func isSignpost(line string) bool {
	return strings.HasSuffix(line, ")") && strings.Contains(line, signpostStart) && slices.ContainsFunc(message.Languages, func(l message.Language) bool {
		return strings.Contains(line, strings.TrimSuffix(message.Printer{Language: l}.Label("signpost.only"), ")"))
	})
}

// continues takes a line of the current crash.
func (r *Reader) continues(line string) bool {
	if r.isBlank(line) {
		if r.afterBlank = true; line != "" {
			r.release()
		}
		return true
	}
	followsGap := r.afterBlank && !r.isSpaced
	section := r.section
	if r.section != inModules || !hasOpenMarks(r.held) && !strings.HasPrefix(line, "[") {
		if apply := r.starts(line); apply != nil {
			r.isSpaced = r.isSpaced || r.afterBlank && r.apply != nil && section == r.section && r.isInsideBlock(line)
			r.release()
			r.held, r.apply, r.afterBlank = line, apply, false
			return true
		}
	}
	isRest := isWrapped(r.held, line) && (!followsGap || r.section == inPreamble || strings.HasPrefix(line, "[") || strings.Count(r.held, "[") > strings.Count(r.held, "]"))
	if r.apply != nil && r.section != inSkipped && r.wraps < maxWraps && isRest && !isSignpost(line) {
		r.held += " " + line
		r.wraps, r.afterBlank = r.wraps+1, false
		return true
	}
	r.release()
	if r.section == inStack && r.stack.chainIsOpen && !isSignpost(line) {
		r.held, r.apply, r.afterBlank = line, r.stack.link, false
		return true
	}
	if r.section != inSkipped || isSignpost(line) || r.afterBlank && !isListed(line) {
		return false
	}
	r.afterBlank = false
	return true
}

// isInsideBlock reports whether a line that was just started is one that we write with no empty line before it.
func (r *Reader) isInsideBlock(line string) bool {
	return r.section == inStack && strings.HasPrefix(line, "#")
}

// isListed reports whether a line has the shape of one under the headings Instructions, Libraries or Groups.
func isListed(line string) bool {
	first, rest := cutWord(line)
	isCount := strings.HasSuffix(first, "x") && strings.Trim(first, "0123456789") == "x"
	return isCount || first == "=>" || strings.HasPrefix(first, "0x") || slices.Contains([]string{"", "-", "!", "$"}, first) || strings.HasPrefix(rest, marksStart)
}

// release applies the line that is held.
func (r *Reader) release() {
	if r.apply != nil {
		r.apply(r.held)
	}
	r.held, r.wraps, r.apply = "", 0, nil
}

func ignore(string) {}

// starts returns what reads line, or nil if by itself it is none of ours.
func (r *Reader) starts(line string) func(string) {
	if r.startsSection(line) {
		if r.section == inStack {
			return r.stack.heading
		}
		return ignore
	}
	switch r.section {
	case inPreamble:
		if label, _, found := strings.Cut(line, ":"); found && isLabel(label) || isQuote(line) {
			return r.labelled
		}
	case inStack:
		return r.stack.starts(line)
	case inRegisters:
		if words := strings.Fields(line); len(words) > 1 && strings.HasPrefix(words[1], "0x") {
			return r.registers
		}
	case inModules:
		name, rest := cutField(line, " ")
		isAlone := rest == "" && (!r.afterBlank || r.hasFrameIn(name))
		if isAlone || strings.HasPrefix(strings.TrimLeft(rest, " "), "[") || strings.ContainsRune("-!$", rune(line[0])) && (!r.afterBlank || isListed(line)) {
			return r.module
		}
	}
	return nil
}

func (r *Reader) hasFrameIn(module string) bool {
	for f := range r.crash.Frames {
		if f.Module == module {
			return true
		}
	}
	return false
}

func isQuote(line string) bool { return strings.HasPrefix(line, strings.TrimSpace(quotePrefix)) }

func isLabel(label string) bool {
	return slices.Contains([]string{CauseLabel, EvidenceLabel, NextLabel, NoteLabel, messageLabel, annotationLabel, logSaysLabel}, label) ||
		slices.ContainsFunc(facts, func(f fact) bool { return f.label == label })
}

// startsSection moves on to the section that line is the heading of, if it is one.
func (r *Reader) startsSection(line string) bool {
	var next section
	switch role, isStack := stackRole(line); {
	case r.section == inStack && (isInlined(r.held) || r.apply == nil && r.stack.chainIsOpen):
		return false // the line is a function's, whatever that is called
	case isStack:
		r.release() // into the stack before
		r.crash.Stacks = append(r.crash.Stacks, crash.Stack{Role: role})
		next, r.stack = inStack, stackReader{stack: &r.crash.Stacks[len(r.crash.Stacks)-1]}
	case line == RegistersHeading:
		next = inRegisters
	case line == ModulesHeading, line == LibrariesHeading && r.modules == nil:
		r.release()
		next, r.modules = inModules, map[string]*crash.Frame{}
	case line == InstructionsHeading, line == LibrariesHeading, line == GroupsHeading:
		next = inSkipped
	default:
		return false
	}
	r.section = next
	return true
}

func (r *Reader) labelled(line string) {
	c := r.crash
	if isQuote(line) {
		if strings.Count(c.Message, "\n") <= maxMessageLines {
			c.Message += "\n" + strings.TrimPrefix(line[1:], " ")
		}
		return
	}
	label, value, _ := strings.Cut(line, ":")
	switch value = strings.TrimSpace(value); label {
	case CauseLabel, EvidenceLabel, NextLabel:
		r.finding(label, value)
	case NoteLabel:
		c.Notes = append(c.Notes, quotation(value))
	case messageLabel:
		c.Message = value
	case annotationLabel:
		c.Annotations = append(c.Annotations, crash.ParseAnnotation(value))
	case logSaysLabel:
		c.Causes = append(c.Causes, value)
	default:
		f := facts[slices.IndexFunc(facts, func(f fact) bool { return f.label == label })]
		head, rest := cutField(" "+value, marksStart)
		items, _ := splitMarks(rest)
		*f.head(c) = head
		f.marks.apply(items, c)
	}
}

func (r *Reader) finding(label, value string) {
	c := r.crash
	if kindStart := strings.LastIndex(value, marksStart); label == CauseLabel && kindStart >= 0 {
		finding := crash.Finding{Kind: strings.Trim(value[kindStart:], " []"), Message: quotation(value[:kindStart])}
		if len(c.Findings) == 0 && r.title != "" {
			finding.Title = message.ReportTitle.Quoting(r.title)
		}
		c.Findings = append(c.Findings, finding)
	}
	if len(c.Findings) == 0 {
		return
	}
	if last := &c.Findings[len(c.Findings)-1]; label == EvidenceLabel {
		last.Evidence = append(last.Evidence, quotation(value))
	} else if label == NextLabel {
		last.Next = quotation(value)
	}
}

// registers reads "x0 0x1 x1 0x2" or "x8 0x0 [null]".
func (r *Reader) registers(line string) {
	stack := r.crash.CrashedStack()
	pairs, _, _ := strings.Cut(line, marksStart)
	for pair := range slices.Chunk(strings.Fields(pairs), 2) {
		if value, err := crash.ParseAddr(pair[len(pair)-1]); err == nil && len(pair) == 2 && stack != nil {
			stack.Registers = append(stack.Registers, crash.Register{Name: pair[0], Value: value})
		}
	}
}

func (r *Reader) module(line string) {
	name, rest := cutField(line, " ")
	if items, ok := splitMarks(rest); ok && r.modules[name] == nil {
		r.modules[name] = &crash.Frame{}
		moduleMarks.apply(items, r.modules[name])
	}
}

// stackRole recognises `Thread`, `Thread "name"` and `Thread [crashed]`, but not gdb's "Thread 1 (LWP 7):".
func stackRole(line string) (crash.StackRole, bool) {
	for role, noun := range stackNouns {
		if rest, ok := strings.CutPrefix(line, noun); ok && (rest == "" || strings.HasPrefix(rest, ` "`) || strings.HasPrefix(rest, marksStart)) {
			return role, true
		}
	}
	id, isCore := strings.CutPrefix(line, coreNoun+" ")
	return "", isCore && (strings.Contains(id, marksStart) || strings.Trim(id, "-0123456789") == "")
}
