package match_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/fixture"
	"epitaph/internal/pipeline"
)

func crashIn(os, path, id string) *crash.Crash {
	f := crash.Frame{Module: crash.BaseName(path), Path: path, ID: crash.ModuleID{Build: id}, Address: crash.At(0x1000), Basis: crash.FileRelative}
	return &crash.Crash{OS: os, ABI: arch.ARM64, Stacks: []crash.Stack{{Frames: []crash.Frame{f}}}}
}

func TestOwnersAndAdvice(t *testing.T) {
	const app = "/data/app/org.fernway.atlas-1/lib/arm64/"
	for _, test := range []struct {
		os, path, id    string
		owner           crash.Owner
		advice, command string
	}{
		{"Android", app + "libatlas.so", "", "", "obj/arm64-v8a/", ""},
		{"Android", app + "libutils.so", "", "", "ndk-build", ""},
		{"Android", "/system/bin/tiled", "", "", "unstripped", ""},
		{"Android", "/product/app/dash/dash.apk", "ab12", "", "ab12", ""},
		{"Android", app + "libil2cpp.so", "", "", "symbols.zip", ""},
		{"Android", app + "libapp.so", "", "", "--split-debug-info", ""},
		{"Android", app + "libflutter.so", "", crash.Runtime, "Flutter engine", "/android-arm64-release/symbols.zip"},
		{"Android", app + "libunity.so", "", crash.Runtime, "libunity.sym.so", "libunity.sym.so"},
		{"Android", app + "libc++_shared.so", "", crash.Runtime, "NDK", ""},
		{"Android", "/apex/com.android.runtime/lib64/bionic/libc.so", "", crash.System, "do not need it", "adb pull /apex/com.android.runtime/lib64/bionic/libc.so"},
		{"Android", "/product/lib64/libdash.so", "", crash.System, "device", "adb pull /product/lib64/libdash.so"},
		{"Android", "libhwui.so", "", crash.System, "device", "-name libhwui.so"},
		{"Android", "/system/framework/arm64/boot.oat", "", crash.System, "Java", ""},
		{"Android", "/vendor/lib64/egl/libGLES_mali.so", "", crash.Vendor, "driver", "adb pull /vendor/lib64/egl/libGLES_mali.so"},
		{"HarmonyOS", "/system/lib/ld-musl-aarch64.so.1", "", crash.System, "device", "hdc file recv /system/lib/ld-musl-aarch64.so.1"},
		{"HarmonyOS", "/data/storage/el1/bundle/libs/arm64/libatlas.so", "", "", "build/default/", ""},
		{"Linux", "/lib/x86_64-linux-gnu/libc.so.6", "ab12", crash.System, "debuginfod", "debuginfod-find debuginfo ab12"},
		{"Linux", "/usr/lib/libs 2/libz.so.1", "", crash.System, "debuginfod", "debuginfod-find debuginfo '/usr/lib/libs 2/libz.so.1'"},
		{"Linux", "/opt/dotnet/libcoreclr.so", otherID, crash.Runtime, ".NET", "elf-buildid-sym-" + otherID},
		{"Linux", "/usr/lib/python3/dist-packages/quill/core.so", "", "", "RelWithDebInfo", ""},
		{"Linux", "/opt/quill/libapp.so", "", "", "Cargo", ""},
	} {
		c := crashIn(test.os, test.path, test.id)
		l := pipeline.Run([]*crash.Crash{c}, nil, pipeline.Inputs{}).Libraries[0]
		if l.Owner != test.owner || c.Stacks[0].Frames[0].Owner != test.owner || !strings.Contains(l.Reason.Error(), test.advice) ||
			!strings.Contains(l.Command.Error(), test.command) || (l.Command.Error() == "") != (test.command == "") {
			t.Errorf("%s belongs to %q: %s\n%s", test.path, l.Owner, l.Reason, l.Command.Error())
		}
	}
}

func TestSymbolsFileWithNoSymbols(t *testing.T) {
	b := atlas(t, arch.ARM64)
	empty := open(t, "symbols.zip!arm64-v8a/libatlas.so.sym", objcopy(t, b.path, "--strip-all"))
	run(t, withID(b.tombstone(t, "fault"), b.id), given(empty)).wantStatus(t, 0, crash.Stripped, "holds no symbols", "maker")
}

func TestCommandsAreSafeToPaste(t *testing.T) {
	for _, name := range []string{"a b", "$(echo x)", "`echo x`", "a;b", "*", "~", "#", "库"} {
		path := "/system/lib64/" + name + ".so"
		command := pipeline.Run([]*crash.Crash{crashIn("Android", path, "")}, nil, pipeline.Inputs{}).Libraries[0].Command.Error()
		if got := string(fixture.Run(t, t.TempDir(), "sh", "-c", `adb() { printf '%s|' "$@"; }; `+command)); got != "pull|"+path+"|" {
			t.Errorf("%s runs adb with %s", command, got)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		bad := rapid.SampledFrom([]string{"'", "\"", "’", `\`, "\n", "\r", "\x1b", "\x00", "\u009b", "\u202e", "\xff", "|", "&"}).Draw(t, "bad")
		os, folder := rapid.SampledFrom([]string{"Android", "HarmonyOS", "Linux"}).Draw(t, "os"), rapid.SampledFrom([]string{"/system/", "/vendor/", "/lib/"}).Draw(t, "folder")
		c := crashIn(os, folder+"lib"+bad+"MARK.so", "ab"+bad+"MARK")
		c.Stacks[0].Frames[0].Module = "lib" + bad + "MARK.so"
		if command := pipeline.Run([]*crash.Crash{c}, nil, pipeline.Inputs{}).Libraries[0].Command.Error(); strings.Contains(command, "MARK") {
			t.Errorf("got %q", command)
		}
	})
}
