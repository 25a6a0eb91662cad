package platform

import (
	"path"
	"slices"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/message"
)

// imageExtensions are those that a PE file is given.
var imageExtensions = []string{".dll", ".exe", ".pyd", ".node", ".sys", ".ocx", ".drv", ".cpl", ".scr", ".ax", ".efi", ".asi", ".vst3", ".aex", ".mexw64", ".xll"}

// ImageExtension returns ".dll" or the like, in lowercase, or "" for a name that has none of them.
func ImageExtension(name string) string {
	if extension := strings.ToLower(path.Ext(name)); slices.Contains(imageExtensions, extension) {
		return extension
	}
	return ""
}

// WindowsStem returns what every tool's name for a Windows module has in common. They differ in case, most
// leave the extension off, and WinDbg writes "_" for a space, a dot or a hyphen. A PDB may be named app.pdb or app.exe.pdb.
func WindowsStem(name string) string {
	name = strings.TrimSuffix(TrimExtensions(strings.ToLower(crash.BaseName(name))), ".pdb")
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(" .-+", r) {
			return '_'
		}
		return r
	}, strings.TrimSuffix(name, ImageExtension(name)))
}

// MayBeOneImage reports whether two names can be of one Windows module: app and App.exe can, and app.dll and app.exe cannot.
func MayBeOneImage(a, b string) bool {
	x, y := ImageExtension(a), ImageExtension(b)
	return WindowsStem(a) == WindowsStem(b) && (x == "" || y == "" || x == y)
}

// HasDrive reports whether a path starts as C:\ does.
func HasDrive(file string) bool {
	return len(file) > 2 && file[0]|0x20 >= 'a' && file[0]|0x20 <= 'z' && file[1] == ':' && (file[2] == '\\' || file[2] == '/')
}

// Windows modules are known by WindowsStem.
var (
	// windowsLibc are where bugs show but seldom are.
	windowsLibc = NewNames(`ntdll kernel32 kernelbase ucrtbase ucrtbased msvcrt msvcr1* msvcp1* msvcp_win vcruntime1* concrt1* vcomp1* wow64 wow64cpu wow64win`)
	// mingwLibc ship with the program, as a sanitizer's runtime does.
	mingwLibc = NewNames(`libstdc___6 libgcc_s_* libwinpthread_1 clang_rt_*`)

	windowsSystem = windowsLibc.Or(NewNames(`user32 win32u gdi32 gdi32full gdiplus advapi32 sechost rpcrt4 combase ole32 oleaut32 shell32 shcore shlwapi comctl32
		comdlg32 ws2_32 mswsock winhttp wininet crypt32 bcrypt bcryptprimitives imm32 msctf uxtheme dwmapi winmm dbghelp dbgcore apphelp verifier
		d3d9 d3d11 d3d12 d3d12core dxgi dxcore d2d1 dwrite dcomp directml d3dcompiler_4* opengl32 xaudio2_* audioses mfplat coremessaging
		textinputframework windows_storage windows_ui* twinapi* mscoree mscoreei clr mfc1*`))
	windowsVendor = NewNames(`nvoglv32 nvoglv64 nvwgf2um* nvd3dum* nvldumd* nvcuda nvcuda64 nvapi nvapi64 nvgpucomp* atio6axx atioglxx atidxx* atiumd* amdxc* amdxx* amdvlk*
		igd10* igd11* igd12* igdumd* igc32 igc64 igvk* igxelp* ig7icd* ig75icd* ig8icd* ig9icd* ig11icd*`)
	windowsRuntime = mingwLibc.Or(NewNames(`unityplayer mono_2_0* flutter_windows coreclr clrjit hostfxr hostpolicy jvm jli python pythonw python2* python3*`))
)

// isMicrosoftSource knows the headers of MSVC and the SDK, and the sources of the runtime that is linked into a program.
func isMicrosoftSource(file string) bool {
	return strings.Contains(file, `\`) && hasPart(strings.ToLower(file), `\vc\tools\msvc\`, `\vc\include\`, `\windows kits\`, `\vctools\crt\`, `minkernel\crts\`)
}

// isWindowsLibc needs no word on the system, since no other has modules of these names.
func isWindowsLibc(module string) bool {
	stem := WindowsStem(module)
	return windowsLibc.Has(stem) || mingwLibc.Has(stem)
}

// windowsOwner is OwnerOf for a module that may be a Windows one. A log may give it neither a folder nor an extension.
func windowsOwner(module, file string) (owner crash.Owner, isWindows bool) {
	isWindows = ImageExtension(module) != "" || HasDrive(file)
	if !isWindows && (strings.Contains(file, "/") || strings.Contains(module, ".so")) {
		return "", false
	}
	stem, folder := WindowsStem(module), strings.ToLower(strings.ReplaceAll(file, `\`, "/"))
	switch {
	case windowsRuntime.Has(stem):
		return crash.Runtime, true
	case windowsVendor.Has(stem) || strings.Contains(folder, "/driverstore/"):
		return crash.Vendor, true
	case HasDrive(file) && hasPart(folder, ":/windows/system32/", ":/windows/syswow64/", ":/windows/winsxs/", ":/windows/microsoft.net/", ":/windows/systemapps/"):
		return crash.System, true
	case windowsLibc.Has(stem), windowsSystem.Has(stem) && !HasDrive(file): // a d3d11.dll beside a game is somebody's stand-in for it
		return crash.System, true
	}
	return "", isWindows
}

// IsWindowsFrame reports whether a frame shows, by its module, that the system was Windows.
func IsWindowsFrame(f *crash.Frame) bool {
	switch extension := ImageExtension(f.Module); {
	case strings.HasPrefix(f.Path, "/"): // Wine's, or an assembly of Mono's
		return false
	case extension == ".dll" || extension == ".exe" || extension == ".pyd":
		return f.Text == ""
	}
	return HasDrive(f.Path) && !strings.Contains(f.Module, ".so") || f.Module != "" && windowsLibc.Has(WindowsStem(f.Module))
}

var windowsFaults = map[string]Fault{
	crash.AccessViolation:             {Kind: BadAccess, Detail: OtherDetail},
	"EXCEPTION_GUARD_PAGE":            {Kind: BadAccess},
	crash.StackOverflow:               {Kind: BadAccess, HidesAddress: true},
	crash.InPageError:                 {Kind: BusError},
	"EXCEPTION_DATATYPE_MISALIGNMENT": {Kind: BusError, Detail: Misaligned},
	"EXCEPTION_ILLEGAL_INSTRUCTION":   {Kind: IllegalInstruction},
	"EXCEPTION_PRIV_INSTRUCTION":      {Kind: IllegalInstruction, Detail: OtherDetail},
	"EXCEPTION_BREAKPOINT":            {Kind: Breakpoint},
	"STATUS_WX86_BREAKPOINT":          {Kind: Breakpoint},
	crash.DivideByZero:                {Kind: Arithmetic, Detail: IntegerDivision},
	crash.IntegerOverflow:             {Kind: Arithmetic, Detail: IntegerDivision},
	"STATUS_FATAL_APP_EXIT":           {Kind: Abort},
	"STATUS_ASSERTION_FAILURE":        {Kind: Abort},
	crash.HeapCorruption:              {Kind: Abort},
	crash.FastFail:                    {Kind: Abort},
	crash.CPlusPlusException:          {Kind: Abort},
	crash.GCCException:                {Kind: Abort},
}

// windowsFault returns what an exception means.
func windowsFault(c *crash.Crash) (Fault, bool) {
	if strings.HasPrefix(c.Signal, "EXCEPTION_FLT_") {
		return Fault{Kind: Arithmetic, Detail: OtherDetail}, true
	}
	f, known := windowsFaults[c.Signal]
	if c.Signal == crash.AccessViolation && c.FaultAddress == crash.At(1<<64-1) { // what Windows reports for a general protection fault
		f.Detail, f.HidesAddress = Protection, true
	}
	return f, known
}

// The functions of Windows and of Microsoft's runtime, by the sets that they belong to.
const (
	windowsTrampolines = ` KiUserExceptionDispatch KiUserExceptionDispatcher `
	windowsAsserting   = ` _wassert _assert common_assert* _CrtDbgReport* _VCrtDbgReport* FDebug::CheckVerifyFailed* FDebug::AssertFailed* ReportAssert `
	windowsThrowing    = ` _CxxThrowException CxxThrowException __CxxThrowException std::_X* std::_Throw_* __ExceptionPtrRethrow `
	windowsTerminating = ` terminate __std_terminate `
	windowsStopping    = ` RaiseException RtlRaiseException RtlRaiseStatus RaiseFailFastException RtlFailFast* _invoke_watson invoke_watson _invalid_parameter* invalid_parameter*
		__report_gsfailure __report_rangecheckfailure __report_securityfailure* __raise_securityfailure __security_check_cookie
		RtlReportCriticalFailure RtlReportFatalFailure RtlpHeapHandleError RtlpHpHeapHandleError RtlpLogHeapFailure `
	windowsRuntimeFunctions = ` mainCRTStartup wmainCRTStartup WinMainCRTStartup wWinMainCRTStartup __tmainCRTStartup __scrt_* invoke_main _DllMainCRTStartup dllmain_*
		_initterm* thread_start __chkstk _chkstk ___chkstk_ms __chkstk_ms _alloca_probe* _free_base _malloc_base _free_dbg _malloc_dbg __CxxFrameHandler* __C_specific_handler __acrt_* `
)

// windowsStep says where a Windows module's symbols are to be had.
func (a Advisor) windowsStep() message.Step {
	switch stem, owner := WindowsStem(a.Module.Name), a.Module.Owner; {
	case owner == crash.System || stem == "coreclr" || stem == "clrjit" || stem == "hostfxr" || stem == "hostpolicy":
		if a.hasOnlyImageKey() {
			return message.ImageFromMicrosoft
		}
		return message.FromMicrosoft
	case stem == "unityplayer" || strings.HasPrefix(stem, "mono_2_0"):
		if a.hasOnlyImageKey() {
			return message.ImageFromUnity
		}
		return message.FromUnityServer
	case stem == "gameassembly":
		return message.InUnityForWindows
	case owner == crash.Vendor:
		return message.AskDriverMaker
	case owner == crash.Runtime:
		return message.AskMaker
	case a.Module.Language == crash.Rust:
		return message.InCargoForWindows
	}
	return message.InMSVC
}

// debugFile returns the name of a module's PDB, as the log or the binary at hand records it.
func (a Advisor) debugFile() (name, key string) {
	if id := a.Module.ID; id.DebugFile != "" {
		return id.DebugFile, id.Debug
	}
	return a.Module.FileID.DebugFile, a.Module.FileID.Debug
}

// hasOnlyImageKey reports whether a symbol server can be asked for the module's binary, and not yet for its PDB.
func (a Advisor) hasOnlyImageKey() bool {
	name, _ := a.debugFile()
	return name == "" && a.Module.FileID.Code == "" && len(a.Module.ID.Code) > len(a.Module.ID.TimeStamp()) && ImageExtension(a.Module.Name) != ""
}

var symbolServers = map[message.Step]message.Key{
	message.FromMicrosoft: message.MicrosoftAddress, message.ImageFromMicrosoft: message.MicrosoftAddress,
	message.FromUnityServer: message.UnityAddress, message.ImageFromUnity: message.UnityAddress,
}

// serverAddress returns where a symbol server has a module's PDB, or failing that its binary, which names the PDB.
func (a Advisor) serverAddress(step message.Step) message.Message {
	server := symbolServers[step]
	name, key := a.debugFile()
	if a.hasOnlyImageKey() {
		name, key = strings.ToLower(a.Module.Name), a.Module.ID.Code
	}
	switch {
	case server == "" || a.Module.FileID.DebugFile != "" && a.Module.FileID.Code == "": // the PDB is at hand
	case isPlain(name) && key != "" && strings.Trim(key, "0123456789abcdefABCDEF") == "":
		return server.With(message.Args{message.Module: name, message.BuildID: key})
	case isPlain(a.Module.Name) && step == message.FromMicrosoft:
		name = a.Module.Name
		if ImageExtension(name) == "" {
			name += ".dll"
		}
		return message.SymchkCommand.With(message.Args{message.Module: name})
	}
	return message.Message{}
}
