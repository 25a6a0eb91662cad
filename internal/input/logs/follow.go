package logs

import (
	"io"
	"time"

	"epitaph/internal/crash"
)

// Follow is Read for a live stream such as `adb logcat`, where nothing marks the
// end of a crash: one also ends when it has had no new line for about the time
// given. If yield stops it early, one goroutine stays until r's Read returns.
// pass may be nil, and is given each line that is part of no crash.
func Follow(r io.Reader, quiet time.Duration, yield func(*crash.Crash) bool, pass func(line string)) error {
	saved := newSavedLines(r)
	lines, done := make(chan savedLine, 256), make(chan struct{})
	defer close(done)
	go func() {
		for l := (savedLine{}); !l.end; {
			l = saved.next()
			select {
			case lines <- l:
			case <-done:
				return
			}
		}
	}()

	// Only time spent waiting counts, so a slow yield cannot cut the next crash in two.
	var waited time.Duration
	var ended bool
	readLines(func() (l savedLine) {
		if len(lines) > 0 {
			l = <-lines
		} else {
			start := time.Now()
			select {
			case l = <-lines:
				waited += time.Since(start)
			case <-time.After(quiet - waited):
				l, waited = savedLine{pause: true}, 0
			}
		}
		ended = l.end
		return l
	}, yield, pass)
	if !ended {
		return nil
	}
	return saved.problem()
}
