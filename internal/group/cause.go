package group

import (
	"slices"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/message"
)

// causeOf names what tells two bugs in one function apart. It is "" where the log says too little to tell.
func causeOf(c *crash.Crash) string {
	if len(c.Findings) == 0 {
		return ""
	}
	switch f := &c.Findings[0]; {
	case slices.Contains([]message.Key{message.UnlocatedAccess.Text(), message.UnreadInstruction.Text(), message.UnknownInstruction.Text()}, f.Message.Key):
		return ""
	case f.Message.Key == message.SentSignal.Text() || f.Message.Key == message.LikelySentSignal.Text():
		return "sent"
	case (f.Kind == crash.AbortFinding || f.Kind == crash.HangFinding) && !f.Message.IsQuotation() && f.Message.Key != "": // These have many causes.
		return strings.TrimPrefix(string(f.Message.Key), "finding.")
	default:
		return f.Kind
	}
}

// signaturesByCause returns each crash's signature, with its cause added where that signature has several.
func signaturesByCause(crashes []*crash.Crash) []string {
	causes := map[string][]string{}
	for _, c := range crashes {
		if cause := causeOf(c); cause != "" && !slices.Contains(causes[c.Signature], cause) {
			causes[c.Signature] = append(causes[c.Signature], cause)
		}
	}
	signatures := make([]string, len(crashes))
	for i, c := range crashes {
		if signatures[i] = c.Signature; len(causes[c.Signature]) > 1 && causeOf(c) != "" {
			signatures[i] += " (" + causeOf(c) + ")"
		}
	}
	return signatures
}

// stallOrder has the findings of an ANR, from the least sign of a stall to the most.
var stallOrder = []message.Key{
	message.NoMainThread.Text(), message.Idle.Text(), message.ThreadInLibrary.Text(), message.Waits.Text(), message.Busy.Text(),
	message.WaitsForHolder.Text(), message.Deadlock.Text(),
}

// bystanders marks the processes of a dump that are less stalled than another process in the same file.
func bystanders(crashes []*crash.Crash) []bool {
	stall := func(c *crash.Crash) int {
		if c.Kind != crash.Hang || len(c.Findings) == 0 || c.Process == "" {
			return -1
		}
		rank := slices.Index(stallOrder, c.Findings[0].Message.Key)
		// A daemon's main thread waits for input all day, and an app's does not wait for a lock.
		if awaited, _ := c.Findings[0].Message.Args[message.Term].(message.Message); awaited.Key == "term.wait-java" || awaited.Key == "term.wait-mutex" {
			rank = max(rank, slices.Index(stallOrder, message.WaitsForHolder.Text()))
		}
		return rank
	}
	worst := map[string]*crash.Crash{}
	for _, c := range crashes {
		if other := worst[c.Source]; other == nil || stall(c) > stall(other) {
			worst[c.Source] = c
		}
	}
	marks := make([]bool, len(crashes))
	for i, c := range crashes {
		marks[i] = stall(c) >= 0 && stall(c) < stall(worst[c.Source]) && c.Process != worst[c.Source].Process
	}
	return marks
}
