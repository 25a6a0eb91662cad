package logs

import (
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
)

var (
	// The module's name may have spaces, and one that fills its column may touch the address.
	appleFrame = expect(`^#?(\d+) ([^ 0|\[(].*?|0[^x ].*?) ?0x([0-9a-f]{1,16})(?: (.*?))?,?$`)
	// 0x100a3c000 + 31280, after which KSCrash has (-[DTCup shake:] + 87)
	appleOffset = expect(`^(0xHEX|0) \+ (\d+)(?: \((.*)\))?$`)
	// (BlockList.swift:143), and (/<compiler-generated>:0)
	applePlace = expect(` ?\(((?:[^()]+\.\w+|[^ ()]*<compiler-generated>|<stdin>):\d+|[^ ()]*<compiler-generated>|[^ ()]+\.(?:swift|m|mm|c|cc|cpp|h))\)$`)
	// atos puts the module after the name, and Crashlytics says "Missing" in the reader's language.
	atosModule     = expect(` \(in [^()]+\)`)
	missingUUID    = expect(`^\([^()]*UUID:? ([0-9a-fA-F-]{32,36})\)$`)
	endsAppleFrame = expect(`(?:^|\+ )\d+\)?$|:\d+\)$|\[inlined\]$|[0-9a-f]{32}\)$`)
)

// maxFunctionSize tells an offset into a function from what tools print where they have none: the address, or the distance from some export.
const maxFunctionSize = 1 << 18

// parseAppleFrame reads any of:
//
//	4 Fernlog 0x0000000100a43a30 0x100a3c000 + 31280
//	2 Loom Studio 0x000000010a76d3f6 Loom Studio + 635894
//	1 Gearwork 0x1012fe1a8 GWTrainAdvance + 212 (train.c:40) [inlined]
//	2 ChiselKit 0x3f1d8 (Missing UUID 4650cac3104a3dd69cd4792e38b03b11)
func parseAppleFrame(text string) (number int, frame crash.Frame, ok bool) {
	const longestModule = 64
	m := appleFrame.match(text)
	if m == nil || len(m[2]) > longestModule || strings.ContainsAny(m[2], ":=,/\"!") || strings.HasSuffix(m[2], " +") {
		return 0, frame, false
	}
	frame = inModule(m[2])
	frame.Address, frame.Basis = hexAddr(m[3]), crash.Absolute
	if len(m[3]) < 8 && frame.Module != "" { // Crashlytics, whose addresses were once absolute too
		frame.Basis = crash.ImageRelative
	}
	name := strings.TrimSpace(strings.Replace(m[4], "[inlined]", "", 1))
	if offset := appleOffset.match(name); offset != nil {
		setImageOffset(&frame, offsetAddr(offset[2]), hexAddr(offset[1]))
		name = offset[3]
	}
	if id := missingUUID.match(name); id != nil {
		frame.ID = crash.ModuleID{Build: crash.UUID(id[1]).Build}
	} else if !strings.HasPrefix(name, "(") || strings.HasPrefix(name, "(anonymous") || !strings.HasSuffix(name, ")") {
		nameAppleFrame(&frame, name)
	}
	return decimal(m[1]), frame, true
}

// setImageOffset makes an absolute address relative, if the offset leads to a module's start. base is absent where the log has none.
func setImageOffset(frame *crash.Frame, offset, base crash.Addr) {
	start := frame.Address.Value - offset.Value
	if frame.Basis == crash.Absolute && frame.Module != "" && offset.Value < frame.Address.Value && start%arch.PageSize == 0 && (!base.Valid || base.Value == start) {
		frame.Address, frame.Basis, frame.Absolute = offset, crash.ImageRelative, frame.Address
	}
}

func nameAppleFrame(frame *crash.Frame, text string) {
	text, place := applePlace.cut(text)
	if place == nil {
		place = make([]string, 2)
	}
	symbol, offset := cutOffset(atosModule.replace(text, ""))
	isHeader := strings.HasSuffix(symbol, "_mh_execute_header")
	// A function may be named as its module is. Then no page starts that far before the address.
	if before := frame.Basis; offset.Valid && (symbol == frame.Module || isHeader) {
		if setImageOffset(frame, offset, crash.Addr{}); frame.Basis != before || offset == frame.Address {
			return
		}
	}
	frame.Printed = printedByApple(symbol, offset, place[1])
}

// printedByApple is printed, less the names and offsets that Apple's tools make up.
func printedByApple(symbol string, offset crash.Addr, place string) []crash.Location {
	if hexAddr(symbol).Valid && strings.HasPrefix(symbol, "0x") || strings.HasSuffix(symbol, "_mh_execute_header") || symbol == "<deduplicated_symbol>" ||
		strings.HasPrefix(symbol, "__hidden#") || offset.Value >= maxFunctionSize && place == "" {
		symbol = ""
	}
	locations := printed(symbol, offset, place)
	for i := range locations {
		// Crashlytics prints the line again where others have the offset.
		if l := &locations[i]; offset.Value >= maxFunctionSize || l.Line > 0 && uint64(l.Line) == offset.Value {
			l.Offset = crash.Addr{}
		}
		locations[i] = locations[i].WithoutGeneratedFile()
	}
	if len(locations) == 1 && locations[0].Symbol == "" && locations[0].File == "" {
		return nil
	}
	return locations
}

// An appleImage is a row of Binary Images.
type appleImage struct {
	crash.Mapping
	name string // as frames may have it: the file's, or its bundle's id
	abi  arch.Arch
}

var (
	// 0x100a3c000 - 0x100cf3fff +Fernlog arm64 <4cfb2c95d0203edaa0e9544ea08632eb> /private/var/…/Fernlog.app/Fernlog
	// 0x10a6d2000 - 0x10aaebfff +com.example.Loom-Studio (3.2 - 417) <13749D6D-34D6-3E68-A3CE-BA740F290903> /Applications/…
	// A ">" that was wrapped to the start of a line has been taken for a quote mark.
	appleImageRow = expect(`^0x(HEX) ?- ?(?:0x(HEX)|\?\?\?) \+?([^/<]*?)(?: (arm[\w-]*|x86_64h?|i386))?(?: \([^<]*\))?(?: <([0-9a-fA-F-]*)>?)?(?: ?(/.*|\?\?\?))?$`)
	// Sentry, and what was scrubbed, may have anything for a path.
	looseImageRow = expect(`^0x(HEX) ?- ?(?:0x(HEX)|\?\?\?) \+?([^/<]*?)(?: (arm[\w-]*|x86_64h?|i386))?(?: \([^<]*\))? <([0-9a-fA-F-]*)> (.*)`)
)

func parseAppleImage(text string) (appleImage, bool) {
	if !strings.HasPrefix(text, "0x") {
		return appleImage{}, false
	}
	m := appleImageRow.match(text)
	if m == nil {
		m = looseImageRow.match(text)
	}
	if m == nil {
		return appleImage{}, false
	}
	image := appleImage{name: m[3], abi: arch.Named(m[4])}
	image.Kind, image.Start, image.Path, image.BuildID = crash.ImageMapping, hexAddr(m[1]), m[6], crash.UUID(m[5]).Build
	if last := hexAddr(m[2]); last.Valid {
		image.End = crash.At(last.Value + 1)
	}
	if !strings.Contains(image.Path, "/") || strings.HasSuffix(image.Path, "*") {
		image.Path = image.name
	}
	return image, true
}
