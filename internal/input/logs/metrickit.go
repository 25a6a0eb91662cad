package logs

import (
	"cmp"
	"fmt"
	"slices"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/message"
)

// maxTreeDepth is the most frames of one of MetricKit's stacks, which nests each in the one before.
const maxTreeDepth = 2048

// readMetricKit reads an MXDiagnostic's jsonRepresentation. about is its diagnosticMetaData, and may be nil.
func (r *appleReport) readMetricKit(tree, about *jsonValue) {
	r.bundleID, r.PID, r.Device = about.at("bundleidentifier"), decimal(about.at("pid")), about.at("devicetype")
	r.AppVersion, r.ABI = appVersion(about.at("appversion"), about.at("appbuildversion")), arch.Named(about.at("platformarchitecture"))
	r.setSystem(about.at("osversion"))
	isSampled := tree.at("callstackperthread") == "false"
	for i, thread := range tree.items("callstacks") {
		r.begin(crash.Stack{Title: threadTitle(i), Crashed: thread.at("threadattributed") == "true"})
		for _, v := range r.metricKitFrames(thread, isSampled) {
			r.add(r.metricKitFrame(v))
		}
	}
	switch {
	case about.get("hangduration") != nil:
		r.Kind = crash.Hang
		r.addCause("hangDuration: " + about.at("hangduration"))
		if len(r.Stacks) > 0 {
			r.crashedThread().Title = "main"
		}
	case about.get("exceptiontype") != nil || about.get("signal") != nil:
		r.readMetricKitException(about)
	}
	r.finishReport()
}

// metricKitFrames follows the branch with the most samples. A crash's tree has one, and starts at the
// top frame. One that was sampled over time may start at the other end, which the thread's entry then shows.
func (r *appleReport) metricKitFrames(thread *jsonValue, isSampled bool) (frames []*jsonValue) {
	for next := thread.items("callstackrootframes"); len(next) > 0; next = frames[len(frames)-1].items("subframes") {
		frames = append(frames, slices.MaxFunc(next, func(a, b *jsonValue) int {
			return cmp.Compare(decimal(a.at("samplecount")), decimal(b.at("samplecount")))
		}))
	}
	if len(frames) >= maxTreeDepth-maxJSONDepth {
		r.noteLimit(message.LogFramesCut, len(frames))
	}
	isEntry := func(v *jsonValue) bool {
		return slices.Contains([]string{"dyld", "libdyld.dylib", "libsystem_pthread.dylib"}, v.at("binaryname"))
	}
	if len(frames) > 1 && isSampled && !isEntry(frames[len(frames)-1]) {
		slices.Reverse(frames)
	}
	return frames
}

// metricKitFrame allows for the versions in which offsetIntoBinaryTextSegment is the load address. Either that
// or the address less the offset is a page's start. If both are, the load address is the larger.
func (r *appleReport) metricKitFrame(v *jsonValue) crash.Frame {
	address, value := offsetAddr(v.at("address")), offsetAddr(v.at("offsetintobinarytextsegment"))
	frame := inModule(v.at("binaryname"))
	frame.Address, frame.Basis, frame.Role = address, crash.Absolute, r.role(unnumbered, crash.Return)
	frame.ID.Build = crash.UUID(v.at("binaryuuid")).Build
	rest := address.Value - value.Value
	switch {
	case !value.Valid || frame.ID.IsZero() && frame.Module == "":
	case !address.Valid && value.Value < crash.MaxModuleSize:
		frame.Address, frame.Basis = value, crash.ImageRelative
	case value.Value > address.Value:
	case rest%arch.PageSize == 0 && (value.Value%arch.PageSize != 0 || rest > value.Value):
		frame.Address, frame.Basis, frame.Absolute = value, crash.ImageRelative, address
	case value.Value%arch.PageSize == 0 && !slices.ContainsFunc(r.Mappings, func(m crash.Mapping) bool { return m.Start == value }):
		r.addMapping(crash.Mapping{Kind: crash.ImageMapping, Start: value, Path: frame.Path, BuildID: frame.ID.Build})
	}
	return frame
}

// 0x10 is not in any region. Bytes before following region: 4304846832
var metricKitFault = expect(`^(0xHEX|0) is (?:not )?in `)

func (r *appleReport) readMetricKitException(about *jsonValue) {
	exception, code := uint32(decimal(about.at("exceptiontype"))), offsetAddr(about.at("exceptioncode")).Value
	region := about.at("virtualmemoryregioninfo")
	switch fault := metricKitFault.match(region); {
	case exception == crash.MachCrash || exception == 0:
		r.SignalCode = "EXC_CRASH"
	case fault != nil:
		r.SetMachException(exception, code, hexAddr(fault[1]).Value)
	default:
		r.SetMachException(exception, code)
	}
	r.signal, r.fatal = crash.DarwinSignal(offsetAddr(about.at("signal")).Value), true
	r.noteRegions(region)
	if reason := about.at("terminationreason"); reason != "" {
		m := append(appleTermination.match(reason), "", "", "")
		r.setTermination(m[1], offsetAddr(m[2]), singleSpaced(reason))
	}
	if reason := about.get("objectivecexceptionreason"); reason != nil {
		r.say(fmt.Sprintf("%s: %s", reason.at("exceptionname"), reason.at("composedmessage")))
		r.SignalCode = crash.UncaughtNSException
	}
}
