package logs

import (
	"cmp"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/platform"
)

// The stack of a Dart exception in a program built with --split-debug-info. It
// names no file: only the build id ties it to one.

var dartDialect = dialect{
	name:  "dart",
	cues:  []string{", name ", "build_id: '", "#00 abs ", "isolate_dso_base"},
	opens: []pattern{dartThread, dartFrame, expect(`build_id: '[0-9a-f]+'|isolate_dso_base: `)},
	start: func(d *draft) parser { return &dart{draft: d, units: map[string]string{}} },
}

var (
	dartThread = expect(`\bpid: (\d+), tid: (\d+), name (.*)`)
	dartTarget = expect(`\bos: (\w+) arch: (\w+)`)
	// build_id: '2975050e', and for a deferred part, loading_unit: 2, build_id: '8c52', dso_base: 7fc41ebce000
	dartBuildID = expect(`(?:loading_unit: (\d+), )?build_id: '([0-9a-f]+)'(?:, dso_base: (HEX))?`)
	dartBase    = expect(`isolate_dso_base: (HEX)`)
	// #00 abs 000000762d3f9567 virt 0000000000255567 _kDartIsolateSnapshotInstructions+0x19dc27
	dartFrame = expect(`#(\d+) abs (HEX)\b(?: unit (\d+))?(?: virt (HEX))?(?: (_kDart\w+)\+(0xHEX))?`)
)

const dartRootUnit = "1"

type dart struct {
	*draft
	units map[string]string // build ids by loading unit
}

func (d *dart) read(l *line) response {
	if m := dartFrame.match(l.text); m != nil {
		return d.addNumbered(decimal(m[1]), d.frame(m))
	}
	if d.frames > 0 {
		if d.gap > 0 || !strings.Contains(l.text, "<asynchronous suspension>") {
			return skipped
		}
		d.add(crash.Frame{Text: "<asynchronous suspension>"})
		return taken
	}
	return takenIf(d.readHeader(l.text))
}

func (d *dart) frame(m []string) crash.Frame {
	frame := crash.Frame{Address: hexAddr(m[2]), Basis: crash.Absolute, Role: crash.Call, ID: crash.ModuleID{Build: d.units[cmp.Or(m[3], dartRootUnit)]}}
	if frame.Address.Value == 0 { // Crashlytics blanks it
		frame.Address = crash.Addr{}
	}
	if virtual := hexAddr(m[4]); virtual.Valid {
		frame.Address, frame.Basis, frame.Absolute = virtual, crash.FileRelative, frame.Address
	}
	frame.Printed = printed(m[5], hexAddr(m[6]), "")
	return frame
}

func (d *dart) readHeader(text string) bool {
	if m := dartThread.match(text); m != nil {
		d.PID, d.stack().TID, d.stack().Title = decimal(m[1]), decimal(m[2]), m[3]
	} else if m := dartTarget.match(text); m != nil {
		d.OS, d.ABI = cmp.Or(map[string]string{"android": platform.Android, "linux": platform.Linux}[m[1]], platform.AppleSystem(m[1])), arch.Named(m[2])
	} else if m := dartBuildID.match(text); m != nil && len(d.units) < maxDetails {
		d.units[cmp.Or(m[1], dartRootUnit)] = m[2]
		d.addImage(m[3], m[2])
	} else if m := dartBase.match(text); m != nil {
		if len(d.Mappings) == 0 {
			d.addImage(m[1], d.units[dartRootUnit])
		}
	} else {
		return strings.Contains(text, "isolate_instructions: ")
	}
	return true
}

func (d *dart) addImage(start, buildID string) {
	if hexAddr(start).Value != 0 {
		d.addMapping(crash.Mapping{Kind: crash.ImageMapping, Start: hexAddr(start), BuildID: buildID})
	}
}

// finish drops the load address where Apple's linker laid the snapshot out and no UUID says which file that gave.
// Dart's own .symbols file has another layout, and only the offsets from its symbol hold in both.
func (d *dart) finish() {
	if last := d.lastFrame(); platform.AppleSystem(d.OS) != "" && len(d.units) == 0 && last != nil && last.Logged().Offset.Valid {
		d.Mappings = nil
	}
}
