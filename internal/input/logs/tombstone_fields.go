package logs

import (
	"cmp"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
)

// readHeader reads a line from above a tombstone's first backtrace.
func (t *tombstone) readHeader(text string) bool {
	if strings.HasPrefix(text, "Fatal signal") {
		return false
	}
	key, value, _ := strings.Cut(text, ": ")
	if key == "Abort message" {
		t.section, t.Message = inAbortMessage, ""
		return t.readAbortMessage(strings.TrimPrefix(value, "'"))
	}
	if key == "Cause" || key == "cause" {
		t.addCause(value)
		return true
	}
	return t.readField(key, strings.Trim(value, "'")) || t.Signal == "" && readAndroidSignal(t.Crash, text) || t.readPlayField(text) || t.readBuglySignal(text)
}

func (t *tombstone) readField(key, value string) bool {
	switch key {
	case "Build fingerprint", "osVersion":
		if t.Fingerprint != "" && t.Signal != "" {
			return false // of the next crash
		}
		setFingerprint(t.Crash, value)
	case "ABI":
		t.ABI = arch.Named(value)
	case "Guest architecture":
		t.guestABI = arch.Named(value)
	case "Timestamp", "Crash time":
		t.Time = value
	case "Cmdline", "cmdline":
		t.CommandLine = value
		t.Process = cmp.Or(t.Process, strings.SplitN(value, " ", 2)[0])
	case "process":
		t.Process = value
	case "uid":
		t.UID = value
	case "threadName":
		t.stack().Title = value
	case "Tombstone maker":
		t.Dialect = "xcrash"
	case "Crash type":
		if value == "anr" || value == "java" {
			t.discard = true
		}
	case "App version":
		t.AppVersion = value
	case "OS version":
		t.OSVersion = value
	case "Model":
		t.Device = value
	default:
		return false
	}
	return true
}

// Android 6.0, and Native platform armeabi-v7a
var playField = expect(`^(?:Android (?:version|([\d.]+))|Native platform ([\w-]+))$`)

func (t *tombstone) readPlayField(text string) bool {
	m := playField.match(text)
	if m != nil {
		t.Dialect, t.OSVersion, t.ABI = "play-console", cmp.Or(m[1], t.OSVersion), cmp.Or(arch.Named(m[2]), t.ABI)
	}
	return m != nil
}

// acme/heron/heron:14/AB1C.200101.001/1234567:user/release-keys is brand/product/device:release/...
var fingerprintParts = expect(`^([^/]*)/([^/]*)/[^/:]*:([^/]*)/`)

func setFingerprint(c *crash.Crash, fingerprint string) {
	c.Fingerprint = fingerprint
	if m := fingerprintParts.match(fingerprint); m != nil {
		c.Device, c.OSVersion = cmp.Or(c.Device, m[1]+" "+m[2]), m[3]
	}
}

var (
	// --->0000007b'41800000-0000007b'418fffff r-x 9000 100000 /data/app/x/libtilecore.so (BuildId: 83cc) (load bias 0x1000)
	// Android 5 prints no offset.
	tombstoneMapping = expect(`^(?:--->)?([0-9a-f']{8,17})-([0-9a-f']{8,17}) ([r-][w-][x-]) (?:(HEX) )?HEX(?: (.*))?$`)
	// xCrash: /system/lib/libart.so (BuildId: 251b. FileSize: 9364. LastModified: ...
	buildIDRow = expect(`^(.+) \(BuildId: ([0-9a-f]+)\. `)
)

// readSectionLine reads a line of the sections that follow a backtrace.
func (t *tombstone) readSectionLine(text string) bool {
	switch t.section {
	case inMemoryDump:
		return t.readMemoryRow(text, 16)
	case inMemoryMap:
		return t.readMapping(text) || t.readProcMaps(text)
	case inOtherSection:
		if m := buildIDRow.match(text); m != nil {
			t.noteBuildID(m[1], m[2])
			return true
		}
		// A word of the stack, or an open file.
		word, _, _ := strings.Cut(text, " ")
		return word == "fd" || len(word) >= 8 && isHex(word)
	}
	return false
}

func (t *tombstone) readMapping(text string) bool {
	m := tombstoneMapping.match(text)
	if m == nil {
		return false
	}
	start, last := hexAddr(strings.ReplaceAll(m[1], "'", "")), hexAddr(strings.ReplaceAll(m[2], "'", ""))
	mapping := crash.Mapping{Start: start, End: crash.At((last.Value + 1) &^ 1), Perms: m[3], Offset: hexAddr(m[4])}
	path, _, _ := strings.Cut(m[5], " (load b")
	path, id, _ := strings.Cut(path, " (BuildId: ")
	mapping.Path, mapping.BuildID = path, strings.TrimSuffix(id, ")")
	t.addMapping(mapping)
	return true
}
