package render

import (
	"strings"

	"epitaph/internal/crash"
)

// repeats remembers what a saved report has shown, since it has no script to render a part when that is opened.
type repeats struct {
	frames map[frameKey]bool
	// stacks and libraries have the id of the element that showed each first.
	stacks, libraries map[string]string
}

type frameKey struct {
	library string
	address crash.Addr
}

func newRepeats() *repeats {
	return &repeats{frames: map[frameKey]bool{}, stacks: map[string]string{}, libraries: map[string]string{}}
}

// opens reports whether a frame's row opens to its details. In a saved report, those in
// sight in a group's first crash do. Any other does once, and only if it has more than its row shows.
func (v crashView) opens(frame *crash.Frame, inSight bool) bool {
	if v.shown == nil {
		return true
	}
	key := frameKey{frame.Library, frame.Address}
	if inSight && !v.isLater || !v.shown.frames[key] && (frame.Depth() == crash.TellsLine || len(frame.Folded) > 0) {
		v.shown.frames[key] = true
		return true
	}
	return false
}

// earlierStack returns the id of a thread that a saved report has shown with these very frames, or "".
func (v crashView) earlierStack(stack *crash.Stack) string {
	if v.shown == nil || len(stack.Frames) == 0 || len(stack.Waits) > 0 || stack.Core != nil {
		return ""
	}
	key := []string{stack.Outline()}
	for i := range stack.Frames {
		key = append(key, stack.Frames[i].Library, stack.Frames[i].File)
	}
	return firstShown(v.shown.stacks, key, v.stackIDs[stack])
}

// earlierLibraries returns the id of a list that a saved report has shown with these very libraries, or "".
func (v crashView) earlierLibraries() string {
	if v.shown == nil {
		return ""
	}
	var key []string
	for _, library := range v.libraries {
		key = append(key, library.Key, string(library.Status), string(library.Match))
	}
	return firstShown(v.shown.libraries, key, v.id("libraries"))
}

func firstShown(shown map[string]string, key []string, id string) (earlier string) {
	joined := strings.Join(key, "\n")
	if earlier = shown[joined]; earlier == "" {
		shown[joined] = id
	}
	return earlier
}
