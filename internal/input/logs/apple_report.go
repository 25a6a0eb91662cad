package logs

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/platform"
	"epitaph/internal/substring"
)

// An appleReport is what the text and the JSON forms both say, gathered until the end makes sense of it.
type appleReport struct {
	*draft
	bundleID string
	images   []appleImage
	wentOn   bool // the process reported an error, and did not end

	kind, signal string // "EXC_BAD_ACCESS" and "SIGSEGV"
	detail       string // "KERN_INVALID_ADDRESS at 0x10"
	codes        string // "0x0000000000000001, 0x0000000000000010"
	termination  string // for Crash.SignalCode
	explanation  string // the system's words for that
	errorCode    crash.Addr
	trap         int
}

var (
	// iPhone OS 13.6 (17G68)
	appleSystem = expect(`^([A-Za-z ]*[A-Za-z])(?: (\d[\d.]*))?`)
	// KERN_INVALID_ADDRESS at 0x0020000100a43a30 -> 0x0000000100a43a30 (possible pointer authentication failure)
	appleDetail = expect(`^(?:([A-Z]+_[A-Z0-9_]+)|#?\w*)(?:.*? at (0xHEX))?`)
	hexNumber   = expect(`0xHEX`)
	// Apple spells them as words: 0x8badf00d, 0xdead10cc.
	terminationCodes = []uint64{
		0x8badf00d, 0xdead10cc, 0xc00010ff, 0xdeadfa11, 0xbaadca11, 0xbad22222, 0xbaddd15c, 0xc51bad01, 0xc51bad02, 0xc51bad03, 0x2182bad2, 0x2182bad3, 0x2182bad4,
	}
)

func threadTitle(number int) string { return "Thread " + strconv.Itoa(number) }

func (r *appleReport) setSystem(text string) {
	if m := appleSystem.match(text); m != nil && platform.AppleSystem(m[1]) != "" {
		r.OS, r.OSVersion = platform.AppleSystem(m[1]), cmp.Or(m[2], r.OSVersion)
	}
}

func (r *appleReport) addImage(image appleImage) {
	// The image with no name that starts at 0 stands for all that is in none.
	if image.Start.Value != 0 && moduleOf(image.Path) != "" && len(r.images) < maxMappings {
		r.images = append(r.images, image)
	}
}

func (r *appleReport) beginException() { r.begin(crash.Stack{Role: crash.Exception}) }

func (r *appleReport) inException() bool {
	return len(r.Stacks) > 0 && r.stack().Role == crash.Exception
}

// crashedThread returns the thread that is marked so, or else the latest.
func (r *appleReport) crashedThread() *crash.Stack {
	if i := slices.IndexFunc(r.Stacks, func(s crash.Stack) bool { return s.Crashed }); i >= 0 {
		return &r.Stacks[i]
	}
	return r.stack()
}

func (r *appleReport) setRegister(stack *crash.Stack, name string, value crash.Addr) {
	if name == "rfl" {
		name = "rflags"
	}
	if isRegisterName(name) || name == "far" {
		setRegister(stack, name, value)
	}
}

// addCode records the bytes around the pc, which is at an index in them.
func (r *appleReport) addCode(stack *crash.Stack, code []byte, at int) {
	if pc := stack.PC(); pc.Valid && at >= 0 && uint64(at) <= pc.Value {
		r.addMemory(pc.Value-uint64(at), code)
	}
}

// noteRegion takes the kernel's line for the memory that the fault address is in.
func (r *appleReport) noteRegion(region string) {
	if strings.HasPrefix(strings.ToUpper(region), "STACK GUARD") {
		r.addCause(region)
	}
}

// noteRegions takes the kernel's list of the regions around the fault address, in which an arrow marks the one that holds it.
func (r *appleReport) noteRegions(list string) {
	_, region, _ := strings.Cut(list, "-> ")
	region, _, _ = strings.Cut(region, "\n")
	r.noteRegion(singleSpaced(region))
}

func (r *appleReport) setTermination(namespace string, code crash.Addr, text string) {
	switch namespace {
	case "SIGNAL": // it only repeats the signal
		return
	case "PAC_EXCEPTION":
		r.termination = crash.MachBadSignature
	case "DYLD", "TCC", "CODESIGNING", "JETSAM", "WATCHDOG":
		r.termination = namespace
	}
	r.noteTerminationCode(code)
	r.addTermination(text)
}

func (r *appleReport) noteTerminationCode(code crash.Addr) {
	if slices.Contains(terminationCodes, code.Value) {
		r.termination = fmt.Sprintf("%#x", code.Value)
	}
}

func (r *appleReport) addTermination(text string) {
	const longest = 1024
	r.explanation = truncate(strings.TrimSpace(r.explanation+" "+text), longest)
}

// finishReport does what every form needs at its end.
func (r *appleReport) finishReport() {
	r.Process = cmp.Or(r.bundleID, r.Process)
	r.joinImages()
	r.settleSignal()
	r.settleAccess()
	r.settleException()
	if r.wentOn {
		r.Kind = crash.Trace
	}
}

func (r *appleReport) settleSignal() {
	var codes []uint64
	for _, number := range hexNumber.regexp().FindAllString(r.codes, 2) {
		codes = append(codes, hexAddr(number).Value)
		r.noteTerminationCode(hexAddr(number)) // before iOS 10 it stood there
	}
	for _, number := range hexNumber.regexp().FindAllString(strings.ToLower(r.explanation), 4) {
		if r.termination == "" {
			r.noteTerminationCode(hexAddr(number))
		}
	}
	detail := append(appleDetail.match(r.detail), "", "", "")
	code, address := detail[1], hexAddr(detail[2])
	switch exception := crash.MachException(r.kind); {
	case exception == crash.MachBadAccess && (address.Valid || len(codes) == 0):
		r.SetMachException(exception, crash.MachAccessCode(code), address.Value)
		r.FaultAddress.Valid = r.FaultAddress.Valid && address.Valid
	case exception == crash.MachCrash:
		r.Signal, r.SignalCode = "", r.kind
	case exception != 0:
		r.SetMachException(exception, codes...)
	case strings.HasPrefix(r.kind, "SIG"): // from a signal handler: PLCrashReporter's SEGV_ACCERR at 0x88
		if r.Signal, r.SignalCode = r.kind, code; address.Valid {
			setFaultAddress(r.Crash, detail[2])
		}
	}
	if strings.HasPrefix(r.signal, "SIG") {
		r.Signal = r.signal
	}
	if strings.Contains(r.detail, "pointer authentication") || r.kind == "EXC_GUARD" || r.kind == "EXC_RESOURCE" {
		r.addCause(r.kind + " " + r.detail)
	}
	if r.explanation != "" {
		r.addCause(r.explanation)
	}
	if r.termination != "" {
		r.Signal, r.SignalCode = cmp.Or(r.Signal, "SIGKILL"), r.termination
	}
	r.fatal = r.fatal || r.kind != ""
}

// settleAccess reads the direction from arm64's exception syndrome, or from the error code of x86's page fault.
func (r *appleReport) settleAccess() {
	const instructionAbort, dataAbort, writeNotRead = 0x20, 0x24, 1 << 6
	const pageFault, wasWrite, wasFetch = 14, 1 << 1, 1 << 4
	if len(r.Stacks) == 0 || !r.FaultAddress.Valid || r.Signal != "SIGSEGV" && r.Signal != "SIGBUS" {
		return
	}
	esr, isPageFault := r.crashedThread().Register("esr").Value, r.trap == pageFault && r.errorCode.Valid
	switch class := esr >> 26 &^ 1; {
	case class == instructionAbort, isPageFault && r.errorCode.Value&wasFetch != 0:
		r.Access = crash.Execute
	case class == dataAbort && esr&writeNotRead != 0, isPageFault && r.errorCode.Value&wasWrite != 0:
		r.Access = crash.Write
	case class == dataAbort, isPageFault:
		r.Access = crash.Read
	}
}

// settleException leaves its role only to the backtrace of the exception that ended the process. A report may have that of one that was caught.
func (r *appleReport) settleException() {
	isCause := r.termination == "" && (r.Signal == "" || r.Signal == "SIGABRT") || substring.ContainsAny(r.Message, "uncaught exception", "Crashing on exception") ||
		len(r.Stacks) > 0 && platform.ThrowingObjC.FirstIn(r.crashedThread().Frames) != ""
	for i := range slices.Backward(r.Stacks) {
		switch stack := &r.Stacks[i]; {
		case stack.Role != crash.Exception:
		case !isCause || len(stack.Frames) == 0:
			stack.Role = crash.Related
		default:
			if isCause = false; !r.wentOn && !strings.HasPrefix(r.Message, "std::") {
				r.Signal, r.SignalCode = cmp.Or(r.Signal, "SIGABRT"), crash.UncaughtNSException
			}
		}
	}
}

// joinImages gives each frame the file and the UUID of the image that holds it.
func (r *appleReport) joinImages() {
	slices.SortStableFunc(r.images, func(a, b appleImage) int { return cmp.Compare(a.Start.Value, b.Start.Value) })
	byName := map[string]*appleImage{}
	for i := range r.images {
		image := &r.images[i]
		r.addMapping(image.Mapping)
		byName[image.name], r.ABI = image, cmp.Or(r.ABI, image.abi)
	}
	for f := range r.Frames {
		image := r.imageAt(f.AbsoluteAddress().Value, f.Role)
		// A return address may have been printed with its signature.
		if stripped := r.ABI.StripSignature(f.Address.Value, 1); image == nil && f.Basis == crash.Absolute && f.Role == crash.Return && r.ABI == arch.ARM64 {
			if image = r.imageAt(stripped, f.Role); image != nil {
				f.Address = crash.At(stripped)
			}
		}
		if image == nil && !f.AbsoluteAddress().Valid {
			image = byName[f.Module]
		}
		if image != nil {
			f.Module, f.Path, f.ID = moduleOf(image.Path), image.Path, crash.ModuleID{Build: image.BuildID}
		} else if f.ID.Build != "" {
			r.noteBuildID(f.Module, f.ID.Build)
		}
	}
}

func (r *appleReport) imageAt(address uint64, role crash.FrameRole) *appleImage {
	if role == crash.Return && address > 0 {
		address--
	}
	i := sort.Search(len(r.images), func(i int) bool { return r.images[i].Start.Value > address }) - 1
	if i < 0 || address >= r.images[i].End.Value {
		return nil
	}
	return &r.images[i]
}

// isFullReportOf reports whether the draft is the JSON that Console prints under its own translation of it.
func (d *draft) isFullReportOf(c *crash.Crash) bool {
	if c == nil || d.Dialect != platform.AppleDialect || c.Dialect != d.Dialect || d.frames == 0 || !substring.ContainsAny(c.Log, "Translated", "Full Report") ||
		!strings.Contains(d.Log, "imageOffset") {
		return false
	}
	ours, theirs := d.CrashedStack().Frames, c.CrashedStack().Frames
	return len(ours) > 0 && len(theirs) > 0 && ours[0].AbsoluteAddress() == theirs[0].AbsoluteAddress()
}
