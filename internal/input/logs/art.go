package logs

import (
	"cmp"
	"fmt"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/platform"
)

// Dumps of all threads on Android: ANR traces from the device or Play Console,
// what ART prints as it aborts, and `debuggerd -b`.

var artDialect = dialect{
	name:     "art",
	cues:     []string{"----- pid", " prio=0", "\" tid=0", "\" sysTid=0", "Subject: ", "Runtime aborting", "Cmd line: "},
	opens:    []pattern{artProcess, artThread, anrSubject, expect(`Runtime aborting\.\.\.|Cmd line: `)},
	start:    func(d *draft) parser { return &art{draft: d, threadNames: map[string]string{}} },
	patience: 2000, // the collector's statistics
}

var (
	// ----- pid 4821 at 2023-04-04 22:06:31.064728684+0200 -----
	artProcess = expect(`----- pid (\d+) at (.*) -----`)
	// "TileWorker" daemon prio=5 tid=12 Native
	artThread  = expect(`"(.*)" (?:daemon )?(?:(?:prio=\d+ )?tid=(\d+) (\w+)|prio=\d+ \(not attached\)|sysTid=(\d+))`)
	anrSubject = expect(`Subject: ((?:Input dispatching|Broadcast of|[eE]xecuting service|ContentProvider|Context\.start|No response|Process .* failed|App requested).*)`)
	artSysTID  = expect(`\| sysTid=(\d+)`)
	// at org.fernway.atlas.Tiles$Worker.run(Tiles.java:87)
	javaFrame = expect(`(?:^| )at ([\w$-]+\.[^ ()]+ ?\([^()]*\))$`)
	// Android 5.0: native: tile::Cache::evict(bool)+76 [0xb4f1a2b3] (libtilecore.so)
	artOldFrame = form("", `native: (?P<symbol>.*?)(?:\+(?P<offset>\d+))? \[0x(?P<absolute>HEX)\] \((?P<path>.*)\)$`)
	// - waiting to lock <0x0a1b2c3d> (a java.lang.Object) held by thread 12
	artLock       = expect(`(?:^| )- ((?:waiting (?:to lock|on)|sleeping on|locked|parking to) .*)`)
	artLockHolder = expect(`held by (?:thread |tid=)(\d+)$`)
)

type art struct {
	*draft
	threadNames  map[string]string // by ART's own thread id, which lock lines use
	nativeFrames int
	aborting     bool
	abortedNext  bool // the next thread is the one that aborted
	isTraceFile  bool
}

func (a *art) read(l *line) response {
	text := l.text
	if answer, isFrame := a.readPCFrame(text); isFrame {
		if answer == taken {
			a.nativeFrames++
		}
		return answer
	}
	if m := artThread.match(text); m != nil {
		// ART's own aborts and JNI errors are logged with their source file, and are no ANR.
		a.aborting = a.aborting || strings.Contains(l.raw, ".cc:")
		return a.readThread(m)
	}
	if strings.HasPrefix(text, "----- end ") {
		return takenLast
	}
	if text == "Aborting thread:" {
		a.abortedNext = true
		return taken
	}
	if len(a.Stacks) == 0 {
		return takenIf(a.readHeader(text))
	}
	return takenIf(a.gap <= 2 && a.readThreadLine(text))
}

func (a *art) readHeader(text string) bool {
	if m := artProcess.match(text); m != nil && !a.isTraceFile {
		a.PID, a.Time, a.isTraceFile = decimal(m[1]), m[2], true
		return true
	}
	if m := anrSubject.match(text); m != nil && !a.isTraceFile {
		a.Message = m[1]
		return true
	}
	switch key, value, _ := strings.Cut(text, ": "); key {
	case "Cmd line":
		a.CommandLine = value
		a.Process, _, _ = strings.Cut(value, " ")
	case "Build fingerprint":
		setFingerprint(a.Crash, strings.Trim(value, "'"))
	case "ABI":
		a.ABI = arch.Named(strings.Trim(value, "'"))
	case "Runtime aborting...":
		a.aborting = true
	default:
		return false
	}
	return true
}

func (a *art) readThread(m []string) response {
	name, artID, state, sysTID := m[1], m[2], m[3], m[4]
	if len(a.Stacks) > 0 && a.depth() == 0 && a.stack().Title == name && a.gap == 0 && a.threadNames[artID] == name {
		return taken // Play Console has a heading of its own above ART's
	}
	if _, seen := a.threadNames[artID]; seen && artID != "0" && !a.abortedNext && !a.wasAborting(name) {
		return skipped // another dump
	}
	if artID != "" && len(a.threadNames) < maxStacks {
		a.threadNames[artID] = name
	}
	a.begin(crash.Stack{Title: name, State: state, TID: decimal(sysTID), Crashed: a.abortedNext})
	a.abortedNext = false
	return taken
}

// wasAborting reports whether the thread was printed as the one that aborted, which ART also lists among the others.
func (a *art) wasAborting(name string) bool { return a.Stacks[0].Crashed && a.Stacks[0].Title == name }

func (a *art) readThreadLine(text string) bool {
	if m := javaFrame.match(text); m != nil {
		a.add(crash.Frame{Text: m[1]})
	} else if _, frame, ok := cutJavaFrame(text); ok { // its file's name holds brackets
		a.add(crash.Frame{Text: frame})
	} else if _, frame, ok := artOldFrame.parse(text); ok {
		frame.Role = a.role(unnumbered, crash.Call)
		a.add(frame)
		a.nativeFrames++
	} else if m := artLock.match(text); m != nil {
		a.stack().Waits = appendDetail(a.stack().Waits, m[1])
	} else if m := artSysTID.match(text); m != nil {
		a.stack().TID = decimal(m[1])
	} else {
		return hasAnyPrefix(text, "| ", "kernel: ", "native: ", "NOTE: ", "(no managed stack frames)")
	}
	return true
}

func (a *art) finish() {
	a.OS, a.PID = platform.Android, cmp.Or(a.PID, a.origin.pid)
	a.dropFalseNames(false)
	contended := false
	for i := range a.Stacks {
		thread := &a.Stacks[i]
		for j, wait := range thread.Waits {
			if m := artLockHolder.match(wait); m != nil {
				if contended = true; a.threadNames[m[1]] != "" {
					thread.Waits[j] += fmt.Sprintf(" (%q)", a.threadNames[m[1]])
				}
			}
		}
	}
	a.discard = a.nativeFrames == 0 && !a.isTraceFile && !contended && !a.isPastedJavaDump()
	if !a.aborting {
		a.Kind = crash.Hang
	}
}

// isPastedJavaDump tells an ANR with only Java frames, as Play Console has them, from a few stacks that an app logged.
func (a *art) isPastedJavaDump() bool {
	return a.channel == "" && !a.aborting && a.frames > 1
}
