package logs

import (
	"regexp/syntax"
	"slices"
	"sync"
	"sync/atomic"
	"unicode/utf8"
)

// A dfa rules out text that an expression cannot match, in one step for each byte. Package regexp has none, and
// takes fifty times as long to fail on a line that is full of hex. It is built as it runs (Cox, "Regular Expression
// Matching in the Wild"). It takes \b for granted and all non-ASCII runes for one, so it may let text pass in vain.
type dfa struct {
	program *syntax.Prog
	start   *dfaState

	mu     sync.Mutex
	states map[string]*dfaState
}

type dfaState struct {
	waiting []rune // the instructions that read next, as runes so that the list makes a key
	// matches is set if a match has been found, and matchesAtEnd if there is one should the text end here.
	matches, matchesAtEnd bool
	next                  [nonASCII + 1]atomic.Pointer[dfaState]
}

const (
	nonASCII = utf8.RuneSelf
	// maxDFAStates is half a megabyte of them. Text that needs more is left to regexp.
	maxDFAStates = 500
)

var undecided = &dfaState{matches: true}

// newDFA takes an expression that regexp has compiled, and so meets no error.
func newDFA(expression string) *dfa {
	tree, _ := syntax.Parse(expression, syntax.Perl)
	d := &dfa{states: map[string]*dfaState{}}
	d.program, _ = syntax.Compile(tree.Simplify())
	d.start = d.stateOf(nil, true)
	return d
}

func (d *dfa) mayMatch(text string) bool {
	s := d.start
	for _, r := range text {
		if s.matches {
			return true
		}
		next := s.next[min(r, nonASCII)].Load()
		if next == nil {
			next = d.step(s, min(r, nonASCII))
		}
		if s = next; len(s.waiting) == 0 && !s.matches && !s.matchesAtEnd {
			return false
		}
	}
	return s.matches || s.matchesAtEnd
}

func (d *dfa) step(from *dfaState, r rune) *dfaState {
	d.mu.Lock()
	defer d.mu.Unlock()
	var reached []uint32
	for _, pc := range from.waiting {
		if in := &d.program.Inst[pc]; mayRead(in, r) {
			reached = append(reached, in.Out)
		}
	}
	to := d.stateOf(reached, false)
	from.next[r].Store(to)
	return to
}

func mayRead(in *syntax.Inst, r rune) bool {
	switch {
	case in.Op == syntax.InstRuneAny, in.Op == syntax.InstRuneAnyNotNL:
		return true
	case r == nonASCII: // "k" folds to the Kelvin sign
		return syntax.Flags(in.Arg)&syntax.FoldCase != 0 || len(in.Rune) > 0 && in.Rune[len(in.Rune)-1] >= nonASCII
	}
	return in.MatchRune(r)
}

// stateOf follows the instructions that read nothing, from those reached and from the start, since a match may begin anywhere.
func (d *dfa) stateOf(reached []uint32, atStart bool) *dfaState {
	var waiting []rune
	var matches, matchesAtEnd bool
	seen := make([][2]bool, len(d.program.Inst))
	var follow func(pc uint32, atEnd int)
	follow = func(pc uint32, atEnd int) {
		if seen[pc][atEnd] {
			return
		}
		seen[pc][atEnd] = true
		switch in := &d.program.Inst[pc]; in.Op {
		case syntax.InstFail:
		case syntax.InstMatch:
			matches, matchesAtEnd = matches || atEnd == 0, true
		case syntax.InstAlt, syntax.InstAltMatch:
			follow(in.Out, atEnd)
			follow(in.Arg, atEnd)
		case syntax.InstCapture, syntax.InstNop:
			follow(in.Out, atEnd)
		case syntax.InstEmptyWidth:
			if op := syntax.EmptyOp(in.Arg); op == syntax.EmptyEndText {
				follow(in.Out, 1)
			} else if op != syntax.EmptyBeginText || atStart {
				follow(in.Out, atEnd)
			}
		default:
			if atEnd == 0 {
				waiting = append(waiting, rune(pc))
			}
		}
	}
	for _, pc := range append(reached, uint32(d.program.Start)) {
		follow(pc, 0)
	}
	slices.Sort(waiting)
	key := string(waiting)
	if matchesAtEnd {
		key += "\x00" // instruction 0 always fails, and never waits
	}
	switch {
	case matches:
		return undecided
	case d.states[key] != nil:
	case len(d.states) == maxDFAStates:
		return undecided
	default:
		d.states[key] = &dfaState{waiting: waiting, matchesAtEnd: matchesAtEnd}
	}
	return d.states[key]
}
