package logs

import (
	"slices"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/platform"
)

// Event 1000 of Windows' Application log. Its labels are translated, and have changed between
// releases. Its fields keep their order: the program, the module, the exception and the offset.

var eventViewerDialect = dialect{
	name:     "event-viewer",
	cues:     []string{"0.0.0.0", "<EventData>"},
	opens:    []pattern{expect(`[:：] ?` + eventImageFields), expect(`<EventData>`)},
	start:    func(d *draft) parser { return &eventViewer{draft: d} },
	patience: 15,
}

const eventImageFields = `([^:：,，\\]+?\.[A-Za-z]\w*|unknown|StackHash\w*)[^:：.]*[:：] ?(\d+(?:\.\d+){3})[^:：]*[:：] ?0x([0-9a-fA-F]{8})\b`

var (
	// Faulting module name: topiary.dll, version: 1.7.4.0, time stamp: 0xb93e07d2
	eventImage = expect(`(?:^|[:：] ?)` + eventImageFields)
	eventValue = expect(`(?:^|[:：] ?)(?:0x)+(HEX)\b`)
	eventPath  = expect(`[A-Za-z]:\\[^:*?"<>|]*\.\w+`)
	eventData  = expect(`<Data(?: Name=["']\w+["'])?>([^<]*)</Data>`)
)

type eventViewer struct {
	*draft
	images [][]string // each with its name, version and time stamp
	values []string   // the code, the offset and the process
	data   []string   // the XML's fields
}

func (e *eventViewer) read(l *line) response {
	text, answer := l.text, skipped
	if strings.Contains(text, "<Data") || strings.Contains(text, "EventData>") {
		return e.readXML(text)
	}
	for len(e.images) < 2 && len(e.values) == 0 && eventImage.in(text) {
		m := eventImage.match(text)
		e.images, text, answer = append(e.images, m[1:]), text[eventImage.index(text)+len(m[0]):], taken
	}
	if eventImage.in(text) || len(e.images) == 0 {
		return skipped
	}
	for len(e.values) < 3 && e.gap <= 1 && eventValue.in(text) {
		m := eventValue.match(text)
		e.values, text, answer = append(e.values, m[1]), text[eventValue.index(text)+len(m[0]):], taken
	}
	if e.addFrame(); e.frames > 0 && e.gap <= 3 {
		for _, path := range eventPath.regexp().FindAllString(text, 2) {
			if e.notePath(path) {
				answer = taken
			}
		}
	}
	return answer
}

func (e *eventViewer) notePath(path string) bool {
	frame := e.lastFrame()
	if strings.EqualFold(crash.BaseName(path), frame.Module) {
		frame.Path = path
	}
	return frame.Path == path || strings.EqualFold(crash.BaseName(path), e.Process)
}

// readXML reads the same fields from the event's XML, unless its text has given them.
func (e *eventViewer) readXML(text string) response {
	for _, m := range eventData.regexp().FindAllStringSubmatch(text, maxDetails) {
		e.data = appendDetail(e.data, m[1])
	}
	const fields = 9
	if d := e.data; e.frames == 0 && len(d) >= fields && !slices.ContainsFunc([]string{d[2], d[5], d[6], d[7]}, func(field string) bool { return !hexAddr(field).Valid }) {
		e.images, e.values = [][]string{d[:3], d[3:6]}, d[6:fields]
		e.addFrame()
	}
	if !strings.Contains(text, "</EventData>") {
		return taken
	}
	for _, field := range e.data {
		if e.frames > 0 && platform.HasDrive(field) {
			e.notePath(field)
		}
	}
	return takenLast
}

func (e *eventViewer) addFrame() {
	if len(e.values) > 2 {
		e.PID = int(hexAddr(e.values[2]).Value)
	}
	if len(e.values) < 2 || e.frames > 0 {
		return
	}
	if len(e.images) > 1 {
		e.Process, e.AppVersion = e.images[0][0], e.images[0][1]
	}
	e.setException(e.values[0])
	module := e.images[len(e.images)-1]
	frame := crash.Frame{Address: hexAddr(e.values[1]), Basis: crash.Absolute, Role: crash.Exact, Path: "<unknown>"}
	if name := strings.TrimSuffix(module[0], "_unloaded"); strings.Contains(name, ".") {
		frame.Module, frame.Path, frame.Basis = name, name, crash.ImageRelative
		if stamp := hexAddr(module[2]).Value; stamp != 0 {
			frame.ID.Code = crash.CodeID(uint32(stamp), 0)
		}
		if name != module[0] {
			e.addCause(module[0])
		}
	}
	e.add(frame)
}

func (e *eventViewer) finish() {}
