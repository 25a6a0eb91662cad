package logs

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strconv"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/platform"
	"epitaph/internal/substring"
)

// The JSON of an .ips file, by Apple's "Interpreting the JSON format of a crash report": a line about the report, and then the report.
// MetricKit's diagnostics and KSCrash's reports are gathered here too.

var appleJSONDialect = dialect{
	name: platform.AppleDialect,
	cues: appleKeys,
	opens: []pattern{expect(`[\[{]*"(?:(?:app_name|bug_type|procName|modelCode|procRole|binaryUUID)" ?: ?"|(?:uptime|faultingThread|imageOffset)" ?: ?\d|` +
		`(?:crashDiagnostics|hangDiagnostics|callStackTree|callStacks|callStackRootFrames|diagnosticMetaData|binary_images|lastExceptionBacktrace)" ?: ?[\[{])`)},
	start:      func(d *draft) parser { return &appleJSON{draft: d, json: jsonScanner{deepest: 2 * maxTreeDepth}} },
	patience:   5,
	persistent: true,
}

var appleKeys = []string{
	`"bug_type"`, `"procName"`, `"modelCode"`, `"procRole"`, `"faultingThread"`, `"imageOffset"`, `"lastExceptionBacktrace"`, `"binary_images"`,
	`"crashDiagnostics"`, `"hangDiagnostics"`, `"callStackTree"`, `"callStacks"`, `"callStackRootFrames"`, `"diagnosticMetaData"`, `"binaryUUID"`, `"slice_uuid"`,
}

type appleJSON struct {
	*draft
	json      jsonScanner
	isSaved   bool // it is the file's own JSON, and not text that was packed into some other
	isReport  bool // and no other JSON that has one of its keys
	hasFrames bool
	more      []*draft // the reports after the first, which have ended
}

func (j *appleJSON) read(l *line) response {
	text := cmp.Or(l.uncut, l.text)
	switch isOver := !j.json.isInside() && j.lastLine != 0; {
	case j.lastLine == 0:
		j.isSaved = !l.inJSON
	case l.isJSON && !j.isSaved, text == "":
		return skipped
	case !j.json.inString && !jsonPiece.in(text) && !strings.Contains(text, `":`) && (isOver || strings.Contains(text, " ")):
		return skipped
	case isOver && (j.gap > 0 || j.hasFrames && j.json.wraps == 0 && strings.HasPrefix(text, "{")):
		return skipped
	}
	j.hasFrames = j.hasFrames || substring.ContainsAny(text, "imageOffset", "binaryUUID", "instruction_addr")
	j.isReport = j.isReport || j.hasFrames || substring.ContainsAny(text, `"bug_type"`, `"faultingThread"`, `"procRole"`)
	j.json.feed(text)
	return taken
}

// finish makes a crash of each report. The first is the draft's own.
func (j *appleJSON) finish() {
	j.json.endToken()
	var header *jsonValue
	next := func() *appleReport {
		if !j.discard {
			more := &draft{Crash: &crash.Crash{Dialect: j.Dialect, Line: j.Line}, dialect: j.dialect, log: j.log, ended: true}
			j.more = append(j.more, more)
			return &appleReport{draft: more}
		}
		j.discard = false
		return &appleReport{draft: j.draft}
	}
	j.discard = true
	var visit func(v *jsonValue, depth int)
	visit = func(v *jsonValue, depth int) {
		switch {
		case len(j.more) >= maxDetails, depth > maxJSONDepth:
		case v.get("usedimages") != nil, v.get("faultingthread") != nil, v.get("largestprocess") != nil, isIPSThread(v.get("threads")):
			next().readIPS(header, v)
		case v.get("bugtype") != nil && v.at("osversion") != "" && depth > 0:
			header = v
		case v.get("callstacktree") != nil:
			next().readMetricKit(v.get("callstacktree"), v.get("diagnosticmetadata"))
		case v.get("callstacks") != nil:
			next().readMetricKit(v, nil)
		case v.get("callstackrootframes") != nil:
			next().readMetricKit(&jsonValue{children: []*jsonValue{{key: "callstacks", children: []*jsonValue{v}}}}, nil)
		case v.get("crash", "threads") != nil:
			next().readKSCrash(v)
		default:
			for _, child := range v.children {
				visit(child, depth+1)
			}
		}
	}
	visit(j.json.root(), 0)
	for _, more := range j.more {
		more.complete()
	}
}

func isIPSThread(threads *jsonValue) bool {
	return slices.ContainsFunc(threads.items(), func(thread *jsonValue) bool {
		frames := thread.items("frames")
		return len(frames) > 0 && frames[0].get("imageoffset") != nil
	})
}

func (r *appleReport) readIPS(header, v *jsonValue) {
	r.Process, r.PID, r.Device = cmp.Or(v.at("procname"), header.at("appname")), decimal(v.at("pid")), cmp.Or(v.at("modelcode"), v.at("product"))
	r.bundleID = cmp.Or(v.at("bundleinfo", "cfbundleidentifier"), header.at("bundleid"))
	r.AppVersion = appVersion(cmp.Or(v.at("bundleinfo", "cfbundleshortversionstring"), header.at("appversion")),
		cmp.Or(v.at("bundleinfo", "cfbundleversion"), header.at("buildversion")))
	r.ABI, r.Time = arch.Named(v.at("cputype")), cmp.Or(v.at("capturetime"), header.at("timestamp"))
	r.setSystem(cmp.Or(v.at("osversion", "train"), header.at("osversion")))
	r.wentOn = v.at("isnonfatal") == "true" || v.at("issimulated") == "true"
	r.readIPSException(v)

	images := make([]appleImage, len(v.items("usedimages")))
	for i, item := range v.items("usedimages") {
		images[i] = sizedImage(cmp.Or(item.at("path"), item.at("name")), item.at("base"), item.at("size"), item.at("uuid"))
		if images[i].abi = arch.Named(item.at("arch")); strings.HasSuffix(images[i].Path, "*") {
			images[i].Path = item.at("name")
		}
		r.addImage(images[i])
	}
	if frames := v.items("lastexceptionbacktrace"); len(frames) > 0 {
		r.beginException()
		r.addIPSFrames(frames, images)
	} else if traces := v.items("asibacktraces"); len(traces) > 0 {
		r.beginException()
		for text := range strings.Lines(traces[0].text) {
			if _, frame, ok := parseAppleFrame(singleSpaced(strings.TrimSpace(text))); ok {
				frame.Role = crash.Return
				r.add(frame)
			}
		}
	}
	for i, thread := range v.items("threads") {
		crashed := thread.at("triggered") == "true" || v.at("faultingthread") == strconv.Itoa(i)
		r.begin(crash.Stack{Title: cmp.Or(thread.at("name"), thread.at("queue"), threadTitle(i)), TID: decimal(thread.at("id")), Crashed: crashed})
		r.addIPSFrames(thread.items("frames"), images)
		if crashed {
			r.readIPSState(cmp.Or(thread.get("threadstate"), v.get("threadstate")))
			r.readIPSCode(thread.get("instructionstate", "instructionstream"), v.get("instructionbytestream"))
		}
	}
	r.finishReport()
}

func appVersion(version, build string) string {
	if version == "" || build == "" {
		return version + build
	}
	return version + " (" + build + ")"
}

func sizedImage(path, start, size, uuid string) (image appleImage) {
	image.Kind, image.Path, image.name, image.BuildID = crash.ImageMapping, path, moduleOf(path), crash.UUID(uuid).Build
	if image.Start = offsetAddr(start); offsetAddr(size).Value > 0 {
		image.End = crash.At(image.Start.Value + offsetAddr(size).Value)
	}
	return image
}

func (r *appleReport) readIPSException(v *jsonValue) {
	exception, termination := v.get("exception"), v.get("termination")
	r.kind, r.signal, r.detail, r.codes = exception.at("type"), exception.at("signal"), exception.at("subtype"), exception.at("codes")
	if text := exception.at("message"); text != "" {
		r.addCause(strings.TrimSpace(text))
	}
	if namespace := termination.at("namespace"); namespace != "" {
		words := []string{namespace, termination.at("code"), termination.at("indicator")}
		for _, reason := range slices.Concat(termination.items("reasons"), termination.items("details")) {
			words = append(words, reason.text)
		}
		r.setTermination(namespace, offsetAddr(termination.at("code")), singleSpaced(strings.ReplaceAll(strings.Join(words, " "), "\n", " ")))
	}
	if reason := v.get("exceptionreason"); reason != nil {
		r.say(strings.Trim(reason.at("name")+": "+reason.at("composedmessage"), ": "))
	}
	for _, library := range v.items("asi") {
		for _, said := range library.children {
			r.say(strings.TrimSpace(said.text))
		}
	}
	r.noteRegions(v.at("vmregioninfo"))
	// The report of a jetsam event has no stack. It lists every process, and gives a reason to those that were ended.
	for _, process := range v.items("processes") {
		if reason := process.at("reason"); reason != "" && (r.termination == "" || process.at("name") == v.at("largestprocess")) {
			r.Process, r.PID, r.explanation = process.at("name"), decimal(process.at("pid")), ""
			r.setTermination("JETSAM", crash.Addr{}, "JETSAM "+reason)
		}
	}
}

func (r *appleReport) addIPSFrames(frames []*jsonValue, images []appleImage) {
	for _, v := range frames {
		offset := offsetAddr(v.at("imageoffset"))
		if !offset.Valid {
			continue
		}
		frame := crash.Frame{Address: offset, Basis: crash.ImageRelative, Role: r.role(unnumbered, crash.Return)}
		if index := offsetAddr(v.at("imageindex")); index.Valid && index.Value < uint64(len(images)) {
			image := &images[index.Value]
			frame.Module, frame.Path, frame.ID.Build, frame.Absolute = moduleOf(image.Path), image.Path, image.BuildID, crash.At(image.Start.Value+offset.Value)
			if image.Start.Value == 0 { // it stands for all that is in no image
				frame = crash.Frame{Path: "???", Address: offset, Basis: crash.Absolute, Role: frame.Role}
			}
		}
		place := v.at("sourcefile")
		if line := v.at("sourceline"); line != "" {
			place += ":" + line
		}
		frame.Printed = printedByApple(v.at("symbol"), offsetAddr(v.at("symbollocation")), place)
		r.add(frame)
	}
}

func (r *appleReport) readIPSState(state *jsonValue) {
	var registers []*jsonValue
	for _, v := range state.items() {
		if v.key != "x" && v.key != "r" {
			registers = append(registers, v)
			continue
		}
		for i, numbered := range v.children {
			registers = append(registers, &jsonValue{key: v.key + strconv.Itoa(i), children: numbered.children})
		}
	}
	// They come in the order of a hash table.
	slices.SortStableFunc(registers, func(a, b *jsonValue) int {
		return cmp.Compare(uint(r.ABI.Register(a.key)), uint(r.ABI.Register(b.key)))
	})
	for _, v := range registers {
		switch value := offsetAddr(v.at("value")); v.key {
		case "err":
			r.errorCode = value
		case "trap":
			r.trap = decimal(v.at("value"))
		default:
			r.setRegister(r.stack(), v.key, value)
		}
		if text := v.at("description"); strings.Contains(text, "pointer authentication") {
			r.addCause("esr: " + strings.TrimSpace(text))
		}
		if selector := v.at("objc-selector"); selector != "" && (v.key == "x1" || v.key == "rsi") {
			r.addCause("objc-selector: " + selector)
		}
	}
}

// readIPSCode reads the bytes around the pc: a list on x86-64, and two runs in base64 on arm64.
func (r *appleReport) readIPSCode(list, runs *jsonValue) {
	code, _ := base64.StdEncoding.DecodeString(runs.at("beforepc")) // what was scrubbed gives nothing
	from, err := base64.StdEncoding.DecodeString(runs.at("atpc"))
	if err == nil && len(from) > 0 {
		r.addCode(r.stack(), slices.Concat(code, from), len(code))
		return
	}
	code = nil
	for _, v := range list.items("bytes") {
		code = append(code, byte(decimal(v.text)))
	}
	r.addCode(r.stack(), code, decimal(list.at("offset")))
}
