package platform

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/message"
)

// Command returns a shell command or an address that gets somebody else's
// symbols. Every value in it is either hex, a word of ours, or quoted.
func (a Advisor) Command() message.Message {
	m := a.Module
	id := cmp.Or(m.ID.Build, a.used().BuildID)
	if m.ID.IsTail || strings.Trim(id, "0123456789abcdef") != "" {
		id = ""
	}
	switch path, step := quotePath(m.Path), a.step(); {
	case IsManaged(m.Name):
	case SystemOf(a.Crash) == Windows:
		return a.serverAddress(step)
	case (step == message.PullFromDevice || step == message.AskVendor) && m.Match == "":
		return a.pullCommand(path)
	case step == message.FromDistribution && id != "":
		return message.DebuginfodByID.With(message.Args{message.BuildID: id})
	case step == message.FromDistribution && path != "":
		return message.DebuginfodByPath.With(message.Args{message.Path: path})
	case step == message.FromDotNet && id != "":
		const digits = 40 // the symbol server pads shorter ids
		return message.DotNetAddress.With(message.Args{message.BuildID: id + strings.Repeat("0", max(0, digits-len(id)))})
	case step == message.FromDotNet:
		return message.DotNetCommand.With(message.Args{message.Path: path})
	case step == message.FromFlutter && SystemOf(a.Crash) == Android:
		return message.FlutterCommand.With(message.Args{message.Term: cmp.Or(flutterABIs[a.Crash.Arch], "arm64")})
	case (step == message.InXcode || step == message.RunDsymutil) && a.used().Contents != crash.HasLines:
		return spotlightCommand(id)
	case step == message.FromUnity:
		return message.UnityCommand.Say()
	}
	return message.Message{}
}

var flutterABIs = map[arch.Arch]string{arch.ARM: "arm", arch.X8664: "x64"}

func (a Advisor) pullCommand(path string) message.Message {
	switch system := SystemOf(a.Crash); {
	case path != "" && system == HarmonyOS:
		return message.HDCCommand.With(message.Args{message.Path: path})
	case path != "" && system == Android:
		return message.ADBCommand.With(message.Args{message.Path: path})
	case system == Android && isPlain(a.Module.Name):
		return message.ADBFindCommand.With(message.Args{message.Module: a.Module.Name})
	}
	return message.Message{}
}

// quotePath returns a device path as one word of a shell command, or "" if that
// cannot be done safely. Quotes and backslashes mean different things in sh,
// fish and PowerShell, and a control character can act on the terminal itself.
func quotePath(path string) string {
	path, _, _ = strings.Cut(path, "!") // the APK, not the library in it
	unsafe := func(r rune) bool {
		return !unicode.IsPrint(r) || r == utf8.RuneError || r == '\\' || unicode.Is(unicode.Quotation_Mark, r)
	}
	switch {
	case !strings.HasPrefix(path, "/") || strings.ContainsFunc(path, unsafe):
		return ""
	case isPlain(path):
		return path
	case strings.ContainsAny(path, "&|<>^%"): // cmd.exe does not know single quotes
		return ""
	}
	return "'" + path + "'"
}

// isPlain reports whether every shell takes a word as it stands.
func isPlain(word string) bool {
	return word != "" && word[0] != '-' && !strings.ContainsFunc(word, func(r rune) bool {
		return r >= utf8.RuneSelf || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("/._+-@", r)
	})
}
