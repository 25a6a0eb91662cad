package ascend

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"epitaph/internal/blame"
	"epitaph/internal/crash"
	"epitaph/internal/message"
)

const kindKernelFault = "kernel-fault"

// maxKernelPlaces is how many of the places where cores stopped a finding names.
const maxKernelPlaces = 4

// Explain gives the cause of a fault, which has no signal, and whose registers hold no pointers.
func Explain(c *crash.Crash) crash.Finding {
	places := EqualCores(c)
	stack := &c.Stacks[places[0][0]]
	core, wording := stack.Core, message.KernelFault
	switch core.Cause {
	case crash.BadAddress:
		wording = message.KernelBadAddress
	case crash.TimeoutOrTrap:
		wording = message.KernelTimeout
	}
	args := kernelPlaceArgs(c, places[0])
	args[message.OtherTerm] = core.Unit
	evidence := []message.Message{errorCodeEvidence(core), core.Correction}
	for _, place := range places[1:min(len(places), maxKernelPlaces)] {
		evidence = append(evidence, message.KernelElsewhere.With(kernelPlaceArgs(c, place)))
	}
	if len(places) > maxKernelPlaces {
		evidence = append(evidence, message.KernelMorePlaces.With(message.Args{message.Count: len(places)}))
	}
	finding := crash.Finding{
		Kind: kindKernelFault, Title: wording.Title().With(args), Next: wording.Next().With(args),
		Evidence: slices.DeleteFunc(evidence, message.Message.IsZero),
	}
	if core.Cause == "" {
		args[message.Quote] = message.Excerpt(core.ErrorText)
	}
	finding.Message = wording.Text().With(args)
	return finding
}

func errorCodeEvidence(core *crash.Core) message.Message {
	code := core.ErrorCode
	if core.ErrorWords != "" && core.ErrorWords != code {
		code = "(" + core.ErrorWords + ")"
	}
	if code == "" {
		return message.Message{}
	}
	args := message.Args{message.Term: code}
	if core.Cause != "" { // otherwise the finding itself quotes it
		args[message.Quote] = message.Excerpt(core.ErrorText)
	}
	return message.KernelErrorCode.With(args)
}

// kernelPlaceArgs words some cores that stopped at one place, and that place.
func kernelPlaceArgs(c *crash.Crash, stacks []int) message.Args {
	first := &c.Stacks[stacks[0]]
	chain := first.Frames[0].Chain()
	at := blame.SpotAmong(chain, kernelAndOffset(&first.Frames[0]))
	if at.Place == "" && len(chain) == 1 && chain[0].Offset.Valid {
		at.Function += "+" + chain[0].Offset.String()
	}
	args := at.Args()
	args[message.Term] = first.Core.Name()
	if len(stacks) > 1 {
		args[message.Term] = message.Key("term.cores").With(message.Args{message.Count: len(stacks), message.Term: first.Core.Kind.Word()})
	}
	return args
}

// kernelAndOffset is "demo_200000000+0x31c".
func kernelAndOffset(frame *crash.Frame) string {
	name, offset := cmp.Or(frame.Entry, frame.Module, Unnamed), frame.Stop()
	if offset.Valid && !offset.Negative {
		name += "+"
	}
	return name + offset.String()
}

// Signature is "AI Core MTE error: Copy < Process < demo_0_mix_aiv".
func Signature(c *crash.Crash) string {
	stack := &c.Stacks[EqualCores(c)[0][0]]
	event := strings.Join(strings.Fields("AI Core "+stack.Core.Unit+" error"), " ")
	if stack.Core.Cause == crash.TimeoutOrTrap {
		event = "AI Core timeout or trap"
	}
	frame := &stack.Frames[0]
	locations := frame.Chain()
	if parts := slices.Compact(blame.Functions(frame)); len(parts) > 1 {
		return event + ": " + strings.Join(parts[:min(len(parts), blame.SignatureDepth)], " < ")
	}
	// A whole operator is inlined into its entry, so that name alone would make all its faults one.
	if n := len(locations); n > 0 && locations[n-1].Offset.Valid {
		return event + ": " + frame.Function() + "+" + locations[n-1].Offset.String()
	}
	return event + ": " + kernelAndOffset(frame)
}

// EqualCores returns the indexes of the stacks, with the cores that stopped at one place together. Cores with an error of their
// own come first, since the others may only have timed out waiting for them.
func EqualCores(c *crash.Crash) [][]int {
	type place struct {
		kind   crash.CoreKind // the two halves of a mixed kernel have an entry each
		stop   crash.Addr
		basis  crash.Basis
		symbol string
	}
	var sets [][]int
	setOf := map[place]int{}
	for i := range c.Stacks {
		core, frame := c.Stacks[i].Core, &c.Stacks[i].Frames[0]
		key := place{core.Kind, frame.Stop(), frame.Basis, ""}
		if !key.stop.Valid {
			key.symbol = c.Stacks[i].Outline()
		}
		if _, known := setOf[key]; !known {
			setOf[key], sets = len(sets), append(sets, nil)
		}
		sets[setOf[key]] = append(sets[setOf[key]], i)
	}
	onlyWaited := func(i int) int {
		if c.Stacks[i].Core.OnlyWaited() {
			return 1
		}
		return 0
	}
	for _, set := range sets {
		slices.SortStableFunc(set, func(a, b int) int { return onlyWaited(a) - onlyWaited(b) })
	}
	slices.SortStableFunc(sets, func(a, b []int) int { return onlyWaited(a[0]) - onlyWaited(b[0]) })
	return sets
}

// Identity is equal for one fault given twice. It leaves out the fractions of a second, in which standard error and the plog file differ.
func Identity(c *crash.Crash) string {
	time, _, _ := strings.Cut(c.Time, ".")
	text := fmt.Appendln(nil, c.PID, time)
	for i := range c.Stacks {
		core := c.Stacks[i].Core
		text = fmt.Appendln(text, core.Chip, core.Die, core.Serial, core.Kind, core.ID, core.Start, c.Stacks[i].Outline())
	}
	return fmt.Sprintf("%.16x", sha256.Sum256(text))
}
