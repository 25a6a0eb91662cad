package message

import "strings"

// Lack is the first half of a reason: which symbols are not there.
type Lack string

// Step is the second half: where to get them.
type Step string

// The lacks.
const (
	NoFile          Lack = "no-file"
	NoFileInArchive Lack = "no-file-in-archive"
	IsStripped      Lack = "stripped"
	NoLines         Lack = "no-lines"
)

// Steps for the user's own code, then for somebody else's.
const (
	InGradle          Step = "gradle"
	KeepLinesInGradle Step = "gradle-lines"
	InDevEco          Step = "deveco"
	InCargo           Step = "cargo"
	InUnity           Step = "unity"
	InFlutter         Step = "flutter"
	InBuild           Step = "build"

	PullFromDevice   Step = "device"
	AskSystemMaker   Step = "system-maker"
	AskVendor        Step = "vendor"
	AskMaker         Step = "maker"
	FromFlutter      Step = "flutter-engine"
	FromUnity        Step = "unity-engine"
	FromDotNet       Step = "dotnet"
	FromToolchain    Step = "toolchain"
	FromDistribution Step = "distribution"
)

// Then returns the sentence that says what is lacking and what to do.
func (l Lack) Then(s Step) Key { return Key(string(l) + "/" + string(s)) }

// IsAdvice reports whether a key is a Lack and a Step, which read alike for many modules.
func (k Key) IsAdvice() bool { return strings.Contains(string(k), "/") }

// EmptySymbols has one step whoever made the library.
const EmptySymbols Key = "empty-symbols"

// Commands and addresses that fetch somebody else's symbols. Values must be quoted for a shell.
const (
	ADBCommand       Key = "adb-command"
	ADBFindCommand   Key = "adb-find-command"
	HDCCommand       Key = "hdc-command"
	DebuginfodByID   Key = "debuginfod-by-id"
	DebuginfodByPath Key = "debuginfod-by-path"
	DotNetAddress    Key = "dotnet-address"
	DotNetCommand    Key = "dotnet-command"
	FlutterCommand   Key = "flutter-command"
	UnityCommand     Key = "unity-command"
)

// IsWebAddress tells an address from a command.
func (k Key) IsWebAddress() bool {
	return k == DotNetAddress || k == MicrosoftAddress || k == UnityAddress
}
