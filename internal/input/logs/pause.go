package logs

import (
	"slices"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/message"
	"epitaph/internal/platform"
)

// In a live stream only silence ends a crash. The first pause may come at once after a line, so a whole stack waits
// for a second. One that stops short waits longer: an unwinder may take seconds to load a library's symbols.
const pausesAfterStack, pausesInStack = 2, 6

// threadRoots are the functions that a stack ends in.
var threadRoots = platform.NewNames("__start_thread __libc_init _start _start_main clone __clone clone3 __clone3 __bionic_clone")

func (r *reader) endQuietDrafts() {
	for _, d := range r.drafts {
		if d.pauses++; !d.ended && d.frames > 0 && (d.pauses >= pausesInStack || d.pauses >= pausesAfterStack && d.seemsWhole()) {
			r.end(d)
			d.cutOff = true
		}
	}
}

func (d *draft) seemsWhole() bool {
	last := d.lastFrame()
	return last != nil && (d.gap > 0 || threadRoots.Has(last.LoggedName()) || d.dialect == &dmesgDialect)
}

// resumed returns the draft's crash, joined to its start if a silence had cut that off.
func (r *reader) resumed(d *draft) *crash.Crash {
	cut := r.cut
	if r.cut = nil; d.cutOff {
		r.cut = d
	}
	if cut == nil || d.channel != cut.channel || cut.lastNumber < 0 || d.firstNumber != cut.lastNumber+1 {
		return d.Crash
	}
	var whole []*crash.Crash
	_ = Read(strings.NewReader(cut.Log+d.Log), func(c *crash.Crash) bool { // a string cannot fail to be read
		whole = append(whole, c)
		return true
	})
	if len(whole) != 1 {
		return d.Crash
	}
	whole[0].Line, whole[0].Notes = cut.Line, append(slices.Clip(whole[0].Notes), message.StackContinued.Say())
	*d.Crash = *whole[0]
	return d.Crash
}
