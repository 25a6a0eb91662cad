package logs

import (
	"cmp"
	"strings"

	"epitaph/internal/arch"
)

var (
	// Fernlog [903]
	appleProcess = expect(`^(.+) \[(\d+)\]$`)
	// SPRINGBOARD 2343432205, and Namespace DYLD, Code 1 Library missing
	appleTermination = expect(`^(?:Namespace )?([A-Z_<>0-9x]+)(?:,? (?:Code )?\[?(0xHEX|\d+)\b)?`)
	// Lines of the header that end a text of several lines, and say nothing that is kept.
	idleAppleField = expect(`^(?:Terminating Process|Termination Signal|Exception Note|Kernel Triage|Filtered syslog|Application Specific Signatures|` +
		`Global Trace Buffer.*|VM Regions Near 0x\w+|VM Region Info):|^Translated Report|^Binary Images:`)
)

// readField reads a line of the header.
func (a *apple) readField(text string) bool {
	if m := crashlyticsThrown.match(text); m != nil {
		a.beginException()
		a.say(m[2])
		a.section, a.crashlytics, a.isSure, a.wentOn = inAppleMessage, true, true, m[1] != "F"
		return true
	}
	if at := strings.Index(text, "Terminating app due to uncaught"); at >= 0 && !strings.Contains(a.Message, text[at:]) {
		a.say(text[at:])
		a.section, a.isSure = inAppleMessage, true
		return true
	}
	// The region that holds the fault address has an arrow: ---> STACK GUARD 16b000000-16e804000 [ 56.0M] ---/rwx
	if region, ok := strings.CutPrefix(strings.TrimLeft(text, "-"), "> "); ok && a.section == betweenSections {
		a.noteRegion(region)
		return true
	}
	key, value, _ := strings.Cut(strings.TrimPrefix(text, "# "), ":")
	if !a.readFact(key, strings.TrimSpace(value)) && !a.readException(key, strings.TrimSpace(value)) && !idleAppleField.in(text) {
		return false
	}
	switch key {
	case "Application Specific Information", "Dyld Error Message":
		if a.section = inAppleMessage; value != "" {
			a.say(strings.TrimSpace(value))
		}
	case "Termination Reason", "Termination Description", "Termination Details":
		a.section = inTermination
	default:
		a.section = betweenSections
	}
	return true
}

func (a *apple) readFact(key, value string) bool {
	switch key {
	case "Process":
		if m := appleProcess.match(value); m != nil {
			a.Process, a.PID = m[1], decimal(m[2])
		}
	case "Identifier", "Application":
		a.bundleID = value
	case "Version":
		a.AppVersion = strings.Trim(value, "?() ")
		if a.AppVersion != "" {
			a.AppVersion = value
		}
	case "Hardware Model":
		a.Device, a.isSure = value, true
	case "Code Type":
		a.ABI, a.isSure = arch.Named(firstWord(value)), true
	case "Date/Time", "Date":
		a.Time = value
	case "OS Version":
		a.setSystem(value)
		a.isSure = a.isSure || a.OS != ""
		return a.OS != "" || a.isSure
	case "Platform":
		a.setSystem(value)
		a.crashlytics, a.isSure = true, true
	case "Incident Identifier":
		a.isSure = true
	default:
		return false
	}
	return true
}

func (a *apple) readException(key, value string) bool {
	switch key {
	case "Exception Type": // EXC_BAD_ACCESS (SIGSEGV)
		kind, signal, _ := strings.Cut(value, " (")
		a.kind, a.signal = kind, strings.TrimSuffix(signal, ")")
		a.isSure = a.isSure || strings.HasPrefix(kind, "EXC_")
	case "Exception Subtype":
		a.detail = value
	case "Exception Codes": // which a report may have twice: in words, and as numbers
		if strings.Contains(value, " at ") {
			a.detail = cmp.Or(a.detail, value)
		} else {
			a.codes = value
		}
	case "Exception Message", "Exception Reason":
		a.addCause(value)
	case "Crashed Thread", "Triggered by Thread", "Highlighted Thread":
		a.crashed = strings.TrimSuffix(firstWord(value), ",")
	case "Termination Reason":
		if m := appleTermination.match(value); m != nil {
			a.setTermination(m[1], offsetAddr(m[2]), value)
		}
	case "Termination Description", "Termination Details":
		a.addTermination(value)
	case "Application Specific Information", "Dyld Error Message":
	default:
		return false
	}
	return true
}

// appleLineStart matches the space before each line of a report that was saved on one.
const appleLineStart = ` (?:\d+ (?:[A-Za-z_.?][\w.+?-]*)(?: [A-Z][\w.+-]*){0,2} 0x[0-9a-f]{3,16} |0xHEX - 0xHEX |Thread \d+(?::| name:| Crashed:| crashed with| instruction)|` +
	`(?:Incident Identifier|CrashReporter Key|Hardware Model|Parent Process|Terminating Process|Path|Code Type|Role|Date/Time|Launch Time|OS Version|Report Version|` +
	`Exception (?:Type|Subtype|Codes|Note|Message)|Termination (?:Reason|Description)|Crashed Thread|Triggered by Thread|Application Specific [\w ]+|` +
	`Last Exception Backtrace|Binary Images|Extra Information|Fatal Exception|VM Region Info|Logical CPU|Error Code|Trap Number|libc\+\+abi):|` +
	`\*\*\* (?:Terminating|First throw)|# [A-Z]\w+: |EOF|-{11,}|Full Report -|\{"app_name"|\(0xHEX 0x)|[^ ]\d( )(?:Process:|Crashed:|\) )|[^t]( )(?:Identifier|Version):|` +
	`stack:( )\(|\d\)( )Crashed:|[\d)]( )[a-zA-Z][\w.-]* 0 [A-Za-z]`
