package logs

import (
	"math"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/message"
)

// The frame that Android's unwinders print, and that HarmonyOS and many crash reporters copy:
//
//	#01 pc 000000000008db98 /data/app/x/base.apk!libtilecore.so (offset 0x54000) (tile::Cache::evict(bool)+212) (BuildId: 83cc)

var (
	pcFrameStart = expect(`(?:Stack frame |native: )?# ?\d+ ?(?:pc|eip:) (?:0x)?HEX\b|(?:native: |\b)pc (?:0x)?[0-9a-f]{8,16} (?:/|[^ ]+\.so\b)`)
	pcFrameCues  = []string{"#00 pc", "# 00 pc", "pc 0", " pc ", "#00 eip: "}
	// Android 4.0 prints "eip:" on x86, and on ARM the lr when it cannot unwind.
	oldRegisterFrame = expect(`(#\d\d) (eip:|lr) ([0-9a-f]{8})\b`)
	// HarmonyOS: #03 at trimTiles (entry/src/main/ets/map/Tiles.ts:41:1). Unity: #02 il 00000012 at Tiles.Load () <0x00012>
	scriptFrame = expect(`# ?(\d+) (?:il HEX )?at (.*)`)
)

// parsePCFrame reads such a frame anywhere in text. It is written by hand
// because these lines are most of what a large log has to say.
func parsePCFrame(text string) (number int, frame crash.Frame, ok bool) {
	number, address, rest, ok := cutPC(text)
	if !ok {
		return 0, frame, false
	}
	var inserted []crash.Location
	rest, absolute := absoluteAfterPC.cut(rest)
	if m := unityResolved.match(rest); m != nil {
		inserted, rest = printed(m[1], crash.Addr{}, m[2]), m[3]
	}
	path, rest := cutPath(rest)
	frame = inModule(path)
	frame.Address, frame.Basis, frame.Printed = address, crash.AndroidPC, inserted
	readFrameTail(&frame, rest)
	if absolute != nil {
		frame.Absolute = hexAddr(absolute[1])
	}
	// No library is 4 GiB long: some crash handlers print the pc as it is.
	if path == "" || isUnknown(path) || address.Value > math.MaxUint32 {
		frame.Basis = crash.Absolute
	}
	return number, frame, true
}

// cutPC finds "#01 pc 0004e402" in text, and returns what follows it.
func cutPC(text string) (number int, address crash.Addr, rest string, ok bool) {
	for from := 0; ; {
		at := strings.Index(text[from:], "pc ")
		if at < 0 {
			return 0, address, "", false
		}
		before := text[:from+at]
		from += at + len("pc ")
		if before != "" && !strings.HasSuffix(before, " ") && !isDigit(before[len(before)-1]) {
			continue
		}
		word, rest, _ := strings.Cut(text[from:], " ")
		if bracket := strings.IndexByte(word, '('); bracket > 0 {
			word, rest = word[:bracket], text[from+bracket:]
		}
		if address = hexAddr(strings.TrimRight(word, `",`)); !address.Valid {
			continue
		}
		before = strings.TrimSuffix(before, " ")
		mark := strings.TrimRight(before, "0123456789")
		if len(mark) < len(before) && hasAnySuffix(mark, "#", "# ") {
			return decimal(before[len(mark):]), address, rest, true
		}
		if file, _, _ := strings.Cut(rest, " "); len(word) >= 8 && (strings.HasPrefix(file, "/") || strings.HasSuffix(file, ".so")) || strings.HasSuffix(before, "native:") {
			return unnumbered, address, rest, true
		}
	}
}

// cutPath cuts text after the path that it starts with, which may hold spaces.
func cutPath(text string) (path, rest string) {
	end := len(text)
	if text != "" && (text[0] == '[' || text[0] == '<') && !buglyID.in(text[:strings.IndexByte(text, ']')+1]) {
		closing := text[0] + 2 // ']' or '>'
		if at := strings.IndexByte(text, closing); at >= 0 {
			end = at + 1
		}
		return text[:end], strings.TrimSpace(text[end:])
	}
	if m := copyOfLibrary.match(text); m != nil {
		return m[1], strings.TrimSpace(text[len(m[1]):])
	}
	for _, next := range []string{"(", " + ", "[arm", "[x86", ": Routine ", ": Unable to ", `"`, " |"} {
		if at := strings.Index(text[:end], next); at >= 0 {
			end = at
		}
	}
	for _, extension := range []string{".so ", ".apk ", ".odex ", ".oat "} {
		if at := strings.Index(text[:end], extension); at >= 0 {
			end = at + len(extension)
		}
	}
	return strings.TrimRight(text[:end], " ',"), strings.TrimSpace(text[end:])
}

var (
	// OpenHarmony 3: #01 pc 000000000002a709(00000000b6c56709) /system/lib/libtile.z.so
	absoluteAfterPC = expect(`^\(([0-9a-f]{8,16})\) `)
	// (Atlas::Tick(float) at ??:?) /data/app/x/libunity.so
	unityResolved = expect(`^\((.*) at ([^ ]*)\) (/.*)`)
	// /data/local/tmp/libtilecore (1).so
	copyOfLibrary = expect(`^([^()]+\(\d+\)\.so)(?: |$)`)
	// [arm64-v8a::6542c80bfdabb537c7b5b95ef294ad26]
	buglyID = expect(`\[(arm[\w-]*|x86\w*)(?:::([0-9a-f]*))?\]`)
	// tile::Cache::evict(unsigned long, bool) (../../src/tile/cache.cc:214)
	buglySymbol = expect(`^([^(].*) \(([^ ]+:\d+)\)$`)
	// HarmonyOS: (raise+192)(e2ecb28d5247ca217db44b18068645a4)
	unlabelledID = expect(`\(([0-9a-f]{16,64})\)$`)
	// The old ndk-stack: ": Routine evict at cache.cc:214"
	routineSuffix = expect(`: (?:Routine (.*) (?:at|in) (.*)|Unable to .*)$`)
	// Crashlytics: (tile::Cache::evict(bool) [cache.cc:214])
	// Unity: (Tiles_Load_m41 at /srv/Atlas.cpp:214)
	bracketedPlace = expect(` (?:\[([^ \[\]]+:\d+)\]|at ([^ ]+:[\d?]+))$`)
)

// readFrameTail reads the groups that follow a frame's path.
func readFrameTail(frame *crash.Frame, text string) {
	text = cutBuildID(frame, text)
	text = strings.TrimSpace(strings.TrimPrefix(text, "(deleted)"))
	if rest, found := strings.CutPrefix(text, "(offset "); found {
		offset, rest, _ := strings.Cut(rest, ")")
		frame.MapOffset, text = hexAddr(offset), strings.TrimSpace(rest)
	}
	text, routine := routineSuffix.cut(text)
	if routine != nil && routine[1] != "" && !isUnknown(routine[1]) {
		frame.Printed = printed(routine[1], crash.Addr{}, routine[2])
		return
	}
	if !strings.HasPrefix(text, "(") {
		if m := buglySymbol.match(text); m != nil {
			frame.Printed = printed(m[1], crash.Addr{}, m[2])
		} else if frame.ID.IsTail && text != "" {
			frame.Printed = printedWithOffset(text, "")
		}
		return
	}
	end := strings.LastIndexByte(text, ')')
	if end < 0 || frame.Printed != nil || strings.Count(text, "(") > strings.Count(text, ")") {
		return // a name that the logger cut short
	}
	text, place := bracketedPlace.cut(text[1:end])
	if symbol, offset := cutOffset(text); symbol == "(null)" && offset.Valid && offset != frame.Address {
		frame.Absolute = offset // dladdr found no symbol, so the offset counts from 0
	} else if place != nil {
		frame.Printed = printed(symbol, offset, place[1]+place[2])
	} else {
		frame.Printed = printed(symbol, offset, "")
	}
}

func cutBuildID(frame *crash.Frame, text string) (rest string) {
	if before, after, found := strings.Cut(text, "(BuildId:"); found {
		// An id with no bracket after it was cut short.
		if id, _, whole := strings.Cut(strings.TrimSpace(after), ")"); whole && isHex(id) {
			frame.ID.Build = strings.ToLower(id)
		}
		return strings.TrimSpace(before)
	}
	if rest, m := buglyID.cut(text); m != nil {
		frame.ID.Build, frame.ID.IsTail = m[2], m[2] != ""
		return rest
	}
	rest, m := unlabelledID.cut(text)
	if m != nil {
		frame.ID.Build = m[1]
	}
	return rest
}

// readPCFrame adds the frame in text, if there is one and it goes on with the latest stack.
func (d *draft) readPCFrame(text string) (answer response, isFrame bool) {
	number, frame, ok := parsePCFrame(text)
	callers := crash.Call
	if !ok && strings.Contains(text, "#") {
		if m := oldRegisterFrame.match(text); m != nil {
			number, frame, ok = parsePCFrame(oldRegisterFrame.replace(text, "$1 pc $3"))
			callers = crash.Return
		}
	}
	if !ok {
		return skipped, false
	}
	frame.Role = d.role(number, callers)
	return d.addNumbered(number, frame), true
}

// dropFalseNames removes the names that Play Console and Crashlytics make up: the nearest
// export, with no offset or with the same one at every address. A name with no offset can
// also be a frame at its function's first byte, so only a console's callers lose theirs.
func (d *draft) dropFalseNames(fromConsole bool) {
	type claim struct {
		path, symbol string
		offset       crash.Addr
	}
	claimOf := func(frame *crash.Frame) (claim, bool) {
		if len(frame.Printed) != 1 || frame.Printed[0].File != "" || !frame.Address.Valid || !isAppCode(frame) {
			return claim{}, false
		}
		return claim{frame.Path, frame.Printed[0].Symbol, frame.Printed[0].Offset}, true
	}
	firstAt, isFalse := map[claim]crash.Addr{}, map[claim]bool{}
	for frame := range d.Frames {
		c, ok := claimOf(frame)
		if !ok {
			continue
		}
		if !firstAt[c].Valid {
			firstAt[c] = frame.Address
		}
		if c.offset.Value > frame.Address.Value || firstAt[c] != frame.Address && (fromConsole || d.PID == 0 && d.Dialect == tombstoneName && !c.offset.Valid) ||
			fromConsole && !c.offset.Valid && frame.Role != crash.Exact {
			isFalse[c] = true
		}
	}
	for frame := range d.Frames {
		if c, ok := claimOf(frame); ok && isFalse[c] {
			frame.Printed = nil
			d.note(message.LogFalseNames.Say())
		}
	}
}

// isAppCode reports whether a frame is in native code that an app ships.
func isAppCode(frame *crash.Frame) bool {
	isJava := strings.Contains(frame.Logged().Symbol, ".") && !strings.ContainsAny(frame.Logged().Symbol, "(:") && !strings.HasPrefix(frame.Logged().Symbol, "_Z")
	return hasAnySuffix(frame.Module, ".so", ".apk") && !hasAnyPrefix(frame.Path, "/system/", "/apex/", "/vendor/") && !isJava
}
