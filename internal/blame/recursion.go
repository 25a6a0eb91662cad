package blame

import (
	"epitaph/internal/crash"
)

// A Cycle is frames that repeat with a period.
type Cycle struct{ Start, End, Period int }

// Turns is how often they do.
func (c Cycle) Turns() int { return (c.End - c.Start) / c.Period }

// minTurns is how often frames must repeat to count as a recursion.
const minTurns = 4

// Cycles finds the recursions from frame number from on, in time linear in the frames.
func Cycles(frames []crash.Frame, from int) []Cycle {
	keys := frameKeys(frames)
	var cycles []Cycle
	for start := from; start < len(keys); start++ {
		var best Cycle
		for period := 1; period <= maxCycle && start+period*minTurns <= len(keys); period++ {
			if best.Period > 0 && period%best.Period == 0 && start+period < best.End {
				continue // It would end where best does.
			}
			end := start + period
			for end < len(keys) && keys[end] == keys[end-period] {
				end++
			}
			if c := (Cycle{start, end, period}); c.Turns() >= minTurns && end > best.End {
				best = c
			}
		}
		if best.Period > 0 {
			cycles, start = append(cycles, best), best.End-1
		}
	}
	return cycles
}

// frameKeys gives frames of one function the same number, since a recursion may have several call sites.
func frameKeys(frames []crash.Frame) []int {
	type key struct {
		module, name string
		address      crash.Addr
	}
	numbers := map[key]int{}
	keys := make([]int, len(frames))
	for i := range frames {
		frame := &frames[i]
		k := key{frame.Module, frame.Text, frame.Address}
		if locations := frame.Chain(); len(locations) > 0 && locations[len(locations)-1].Function != "" {
			k = key{module: frame.Module, name: locations[len(locations)-1].Function}
		} else if k.module == "" && k.name == "" && (frame.Status == crash.NoModule || !k.address.Valid) { // Garbage repeats too, and is no recursion.
			keys[i] = -i - 1
			continue
		}
		if _, known := numbers[k]; !known {
			numbers[k] = i
		}
		keys[i] = numbers[k]
	}
	return keys
}

// Recursion returns the longest cycle near the top of a stack, or a zero one.
func Recursion(stack *crash.Stack) (longest Cycle) {
	top := stack.Top
	for _, c := range Cycles(stack.Frames, top) {
		if c.Start <= top+maxLeafFrames && c.End-c.Start > longest.End-longest.Start {
			longest = c
		}
	}
	return longest
}

const (
	// maxCycle is the most frames in one turn of a recursion.
	maxCycle = 64
	// maxLeafFrames is how many frames may stand above the recursion that used up the stack.
	maxLeafFrames = 32
)
