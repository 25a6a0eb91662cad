package platform

import (
	"cmp"
	"slices"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/message"
)

// Advisor says where one module's symbols are to be had.
type Advisor struct {
	Crash  *crash.Crash
	Module *crash.Module
}

// used returns the file that gives the module's names, or a zero one.
func (a Advisor) used() (file crash.Candidate) {
	if files := a.Module.Files; len(files) > 0 && files[0].Used {
		file = files[0]
	}
	return file
}

func (a Advisor) args() message.Args {
	return message.Args{
		message.Module: a.Module.Name, message.BuildID: a.Module.ID, message.File: a.used().File, message.Term: ABIFolder(cmp.Or(a.used().ABI, a.Crash.Arch)),
		message.OtherTerm: a.Module.ID.Kind().Term(),
	}
}

// Missing is the reason for a module that no file was given for.
func (a Advisor) Missing() message.Message {
	m, args := a.Module, a.args()
	switch {
	case IsManaged(m.Name):
		return message.ManagedCode.With(args)
	case !IsArchive(m.Name) || m.Owner != "":
		return message.NoFile.Then(a.step()).With(args)
	case !m.ID.IsZero():
		return message.NoFileInArchive.Then(a.step()).With(args)
	case m.ArchiveOffset.Valid:
		args[message.Offset] = m.ArchiveOffset
		return message.NeedsArchive.With(args)
	}
	args[message.Module] = m.Key
	return message.OnlyArchive.With(args)
}

// NoLines is the reason for a frame whose file has no lines, or no names. found is what it does have.
func (a Advisor) NoLines(found []crash.Location) message.Message {
	lack, step, args, file := message.NoLines, a.step(), a.args(), a.used()
	switch {
	case file.ABI == arch.Ascend:
		return message.KernelHasNoLines.Say()
	case file.Contents == crash.HasExports && isSymbolsFile(file.File):
		return message.EmptySymbols.With(args)
	case file.Contents == crash.HasExports:
		lack = message.IsStripped
	}
	switch {
	case file.FromBundle:
		step = message.AskMaker
	case step == message.PullFromDevice:
		step = message.AskSystemMaker
	case a.Module.Owner == "" && slices.ContainsFunc(found, isRust):
		step = message.InCargo
	case step == message.InGradle && lack == message.NoLines:
		step = message.KeepLinesInGradle
	}
	args[message.OtherFile] = a.Module.Richer
	switch id := a.Module.FileID; {
	case id.DebugFile != "" && id.Code != "" && !isSymbolsFile(file.File): // the image, alone
		lack, args[message.Path] = message.NeedsPDB, id.DebugFile
	case id.DebugFile != "" && step == message.InMSVC:
		step = message.KeepFullPDB
	case id.DebugFile != "" && a.Module.Owner != "":
		step = message.AskNothing
	}
	return lack.Then(step).With(args)
}

// isSymbolsFile reports whether a file is named as one made to hold symbols.
func isSymbolsFile(name string) bool {
	return hasPart(crash.BaseName(name), ".sym", ".dbg", ".debug") || hasPart(name, "debugsymbols/", "symbols.zip!")
}

// steps has the modules whose symbols come from a place of their own.
var steps = []struct {
	stems Names
	step  message.Step
}{
	{NewNames("libflutter"), message.FromFlutter},
	{NewNames("libil2cpp"), message.InUnity},
	{NewNames("libunity libmonobdwgc*"), message.FromUnity},
	{NewNames("libcoreclr libclrjit libhostfxr libhostpolicy libmonosgen* libSystem.*"), message.FromDotNet},
	{NewNames("libc++_shared libclang_rt.*"), message.FromToolchain},
}

func (a Advisor) step() message.Step {
	m, system := a.Module, SystemOf(a.Crash)
	stem := ParseName(m.Name).Stem
	if step := stepOutsideProcess(a.Crash, m); step != "" {
		return step
	}
	if IsApple(a.Crash) {
		return a.appleStep()
	}
	if system == Windows {
		return a.windowsStep()
	}
	for _, s := range steps {
		if s.stems.Has(stem) {
			return s.step
		}
	}
	switch {
	case stem == "libapp" && (system == Android || m.Language == crash.Dart):
		return message.InFlutter
	case m.Owner == crash.Vendor:
		return message.AskVendor
	case m.Owner == crash.System && (system == Android || system == HarmonyOS):
		return message.PullFromDevice
	case m.Owner == crash.System:
		return message.FromDistribution
	case m.Owner == crash.Runtime:
		return message.AskMaker
	case m.Language == crash.Rust:
		return message.InCargo
	case system == Android && isInApp(m):
		return message.InGradle
	case system == HarmonyOS:
		return message.InDevEco
	}
	return message.InBuild
}

// isInApp is false for what was pushed to a device to be run from a shell, which Gradle did not build.
func isInApp(m *crash.Module) bool {
	return !strings.HasPrefix(m.Path, "/data/local/") && !hasPart(m.Path, "/data/nativetest", "/bin/")
}

// Reword returns a reason that the library gave, without any advice to rebuild what is not the user's.
func (a Advisor) Reword(reason message.Message) message.Message {
	if a.Module.Owner != "" || a.used().FromBundle {
		return reason.ForOthersCode()
	}
	return reason
}
