package minidump

import (
	"bytes"
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/input/dump"
)

func (r *reader) readProcess() {
	const hasPID, fieldSize = 1, 256
	if info := r.stream(miscInfo); info.U32(4)&hasPID != 0 {
		r.PID = int(info.U32(8))
	}
	for line := range strings.Lines(r.stream(linuxStatus).Text()) {
		switch words := strings.Fields(line); {
		case len(words) < 2:
		case words[0] == "Tgid:":
			r.PID, _ = strconv.Atoi(words[1])
		case words[0] == "Uid:":
			r.UID = words[1]
		}
	}
	command := r.readUpTo(r.streams[linuxCommand], dump.MaxText)
	r.CommandLine = strings.TrimSpace(dump.Record(bytes.ReplaceAll(command, []byte{0}, []byte{' '})).Text())
	if strings.HasPrefix(r.Process, "app_process") { // every Android app is forked from it
		r.Process = cmp.Or(command.Text(), r.Process)
	}
	// Breakpad records an invalid parameter or a pure virtual call as an expression, a function, a file and a line.
	assertion := r.stream(assertionInfo)
	if expression := wideText(assertion.First(fieldSize)); expression != "" {
		function, file := wideText(assertion.From(fieldSize).First(fieldSize)), wideText(assertion.From(2*fieldSize).First(fieldSize))
		r.Message = fmt.Sprintf("%s:%d: %s: %s", file, assertion.U32(3*fieldSize), function, expression)
	}
}

const maxAnnotations = 1024

// readAnnotations reads a MinidumpCrashpadInfo (minidump/minidump_extensions.h): the process's pairs, and then each module's.
func (r *reader) readAnnotations() {
	const part, stringType, longestList, infoSize = "term.dump-annotations", 1, 4 + 12*maxAnnotations, 28
	list := func(at dump.Part, entrySize uint64) func(func(dump.Record) bool) {
		return r.list(r.readUpTo(at, longestList), entrySize, part)
	}
	text := func(offset uint64) string { return r.bytesAt(offset).Text() }
	readPairs := func(at dump.Part) {
		for pair := range list(at, 8) {
			r.annotate(text(pair.U32(0)), text(pair.U32(4)))
		}
	}
	info := r.stream(crashpadInfo)
	readPairs(location(info, 36))
	for link := range list(location(info, 44), 12) {
		module := r.readUpTo(location(link, 4), infoSize)
		for entry := range list(location(module, 4), 4) { // on macOS, what a library left in its __crash_info
			r.annotate("", text(entry.U32(0)))
		}
		readPairs(location(module, 12))
		for object := range list(location(module, 20), 12) {
			if object.Uint(4, 2) == stringType {
				r.annotate(text(object.U32(0)), text(object.U32(8)))
			}
		}
	}
}

// annotate also knows the keys that Chromium, Electron and Crashpad itself use.
func (r *reader) annotate(key, value string) {
	if value == "" || len(r.Annotations) == maxAnnotations {
		return
	}
	r.Annotations = append(r.Annotations, crash.Annotation{Key: key, Value: value})
	switch key {
	case "_version":
		r.AppVersion = value
	case "ver", "version":
		r.AppVersion = cmp.Or(r.AppVersion, value)
	case "abort_message", "LOG_FATAL", "exceptionReason":
		r.Message = strings.TrimSpace(value)
	case "":
		if r.isApple() && !strings.HasPrefix(value, "CoreSimulator ") {
			r.Message = cmp.Or(r.Message, strings.TrimSpace(value))
		}
	}
}
