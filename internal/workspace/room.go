package workspace

import (
	"fmt"
	"slices"

	"epitaph/internal/crash"
	"epitaph/internal/message"
)

// This file keeps the crashes within Workspace.MemoryLimit.

// makeRoom reports whether a crash that was just read may be kept. One is, however large.
func (w *Workspace) makeRoom(in *input, c *crash.Crash) bool {
	if in.lacksRoom = w.isFull(); !in.lacksRoom {
		in.size += int64(c.Size())
		w.held.Add(int64(c.Size()))
	}
	return !in.lacksRoom
}

func (w *Workspace) isFull() bool { return w.MemoryLimit > 0 && w.held.Load() >= w.MemoryLimit }

func (w *Workspace) recount() {
	w.held.Store(0)
	for _, in := range w.inputs {
		w.held.Add(in.size)
	}
}

// refill reads, after a removal, the logs for which there was no room.
func (w *Workspace) refill() {
	w.recount()
	if w.isFull() {
		return
	}
	waiting := slices.DeleteFunc(slices.Clone(w.inputs), func(in *input) bool { return !in.lacksRoom })
	for _, in := range waiting {
		w.held.Add(-in.size)
		in.crashes, in.builds, in.reported, in.size, in.lacksRoom = nil, nil, nil, 0, false
	}
	if len(waiting) > 0 {
		w.readAll(waiting)
	}
}

// reportedCrashes returns the crashes of the exports. Those that must be compared with a log's or
// another export's are all unpacked at once, so an export for which that leaves no room is left out.
func (w *Workspace) reportedCrashes(logged []*crash.Crash) (crashes []*crash.Crash, leftOut []*input) {
	wholeSize := func(crashes []*crash.Crash) (size int64) {
		for _, c := range crashes {
			size += int64(c.WholeSize())
		}
		return size
	}
	size := wholeSize(logged)
	for _, in := range w.inputs {
		more := wholeSize(in.reported)
		if more > 0 && size > 0 && w.MemoryLimit > 0 && size+more > w.MemoryLimit {
			leftOut = append(leftOut, in)
			continue
		}
		crashes, size = append(crashes, in.reported...), size+more
	}
	return crashes, leftOut
}

// tellLackOfRoom names memory as the reason for what a report lacks: once for all the logs, since they may be thousands.
func (w *Workspace) tellLackOfRoom(r *crash.Report, leftOut []*input) {
	limit := fmt.Sprint(w.MemoryLimit/1e6, " MB")
	var unread []string
	for i, in := range w.inputs {
		switch {
		case in.lacksRoom:
			unread, r.Inputs[i].Problem, r.Inputs[i].Note = append(unread, in.file.Name), message.Message{}, message.InputNoRoom.Say()
		case slices.Contains(leftOut, in):
			r.Inputs[i].Problem = message.InputNoRoomToCompare.With(message.Args{message.File: in.file.Name, message.Term: limit})
			r.Inputs[i].Note = message.Message{}
		}
	}
	if len(unread) > 0 {
		r.Problems = append(r.Problems, message.MemoryFull.With(message.Args{message.Term: limit, message.Count: len(unread), message.File: unread[0]}))
	}
}
