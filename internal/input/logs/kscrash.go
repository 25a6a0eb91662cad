package logs

import (
	"cmp"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
)

// readKSCrash reads KSCrash's own JSON. Its KSCrashReportFields.h has the keys.
func (r *appleReport) readKSCrash(v *jsonValue) {
	system, failure := v.get("system"), v.get("crash", "error")
	r.Process, r.bundleID, r.PID = system.at("processname"), system.at("cfbundleidentifier"), decimal(system.at("processid"))
	r.AppVersion, r.Device = appVersion(system.at("cfbundleshortversionstring"), system.at("cfbundleversion")), system.at("machine")
	r.setSystem(system.at("systemname") + " " + system.at("systemversion"))
	if r.ABI = arch.Named(system.at("cpuarch")); timeStamp.in(v.at("report", "timestamp")) {
		r.Time = v.at("report", "timestamp")
	}
	for _, image := range v.items("binaryimages") {
		r.addImage(sizedImage(image.at("name"), image.at("imageaddr"), image.at("imagesize"), image.at("uuid")))
		for _, key := range []string{"crashinfomessage", "crashinfomessage2"} {
			if said := strings.TrimSpace(image.at(key)); said != "" {
				r.say(said)
			}
		}
	}
	kind := failure.at("type")
	r.kind, r.signal, r.fatal = failure.at("mach", "exceptionname"), failure.at("signal", "name"), true
	r.detail = failure.at("mach", "codename") + " at " + offsetAddr(failure.at("address")).String()
	name := cmp.Or(failure.at("nsexception", "name"), failure.at("cppexception", "name"), failure.at("userreported", "name"))
	if text := strings.Trim(name+": "+cmp.Or(failure.at("reason"), failure.at("nsexception", "reason")), ": "); text != "" {
		r.say(text)
	}
	for i, thread := range v.items("crash", "threads") {
		stack := crash.Stack{Title: cmp.Or(thread.at("name"), thread.at("dispatchqueue"), threadTitle(i)), Crashed: thread.at("crashed") == "true"}
		if stack.Crashed && kind == "nsexception" { // it has the exception's backtrace in place of its own
			stack.Role = crash.Exception
		}
		r.begin(stack)
		for _, register := range append(thread.items("registers", "basic"), thread.items("registers", "exception")...) {
			if stack.Crashed {
				r.setRegister(r.stack(), register.key, offsetAddr(register.text))
			}
		}
		for _, item := range thread.items("backtrace", "contents") {
			r.add(r.ksCrashFrame(item))
		}
	}
	if r.wentOn = kind == "user"; kind == "deadlock" {
		r.Kind, r.kind, r.signal = crash.Hang, "", ""
		r.firstStack().Title = "main"
	}
	r.finishReport()
}

func (r *appleReport) ksCrashFrame(v *jsonValue) crash.Frame {
	frame := inModule(v.at("objectname"))
	frame.Address, frame.Basis, frame.Role = offsetAddr(v.at("instructionaddr")), crash.Absolute, r.role(unnumbered, crash.Return)
	if start := offsetAddr(v.at("symboladdr")); start.Value != 0 && start.Value <= frame.Address.Value {
		frame.Printed = printedByApple(v.at("symbolname"), crash.Between(start.Value, frame.Address.Value), "")
	}
	if base := offsetAddr(v.at("objectaddr")); base.Value != 0 {
		setImageOffset(&frame, crash.At(frame.Address.Value-base.Value), base)
	}
	return frame
}
