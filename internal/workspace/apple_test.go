package workspace

import (
	"encoding/base64"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"epitaph/internal/crash"
	"epitaph/internal/fixture"
)

const tidepoolSource = `struct Pool { long depth; struct Pool *next; };
void drain(void);
__attribute__((noinline)) long sound(struct Pool *pool) { return pool->depth; }
__attribute__((noinline)) long survey(struct Pool *pool) { drain(); return sound(pool->next) + 1; }
int main(int count, char **words) { return survey((struct Pool *)words) + count; }
`

// tidepool is an app with its dSYM, and where a crash in it stood.
type tidepool struct {
	dir, uuid string
	// offsets are from the image's start: the load in sound, and the return addresses in survey and main.
	offsets [3]uint64
}

const appStart, tidepoolBase = 0x1_0000_0000, 0x1_04a3_c000

func buildTidepool(t *testing.T) tidepool {
	t.Helper()
	app := tidepool{dir: t.TempDir()}
	fixture.Write(t, app.dir, "pool.c", tidepoolSource)
	fixture.AppleImage(t, app.dir, "arm64", "Tidepool", "pool.c")
	path := filepath.Join(app.dir, "Tidepool")
	app.uuid, app.offsets[0] = fixture.UUID(t, path), fixture.AppleSymbols(t, path)["sound"]-appStart
	for line := range strings.Lines(string(fixture.Run(t, "", "llvm-objdump-19", "-d", "--no-show-raw-insn", path))) {
		for i, callee := range []string{"<_sound>\n", "<_survey>\n"} {
			if call, err := crash.ParseAddr(strings.TrimSuffix(strings.Fields(line + " -")[0], ":")); err == nil && strings.HasSuffix(line, callee) {
				app.offsets[i+1] = call.Value + 4 - appStart
			}
		}
	}
	return app
}

// frames spells the three by a format that is given the number, the address and the offset.
func (app tidepool) frames(format string) (text string) {
	for i, offset := range app.offsets {
		text += fmt.Sprintf(format, i, tidepoolBase+offset, offset)
	}
	return text
}

func (app tidepool) logs() map[string]string {
	const path = "/private/var/containers/Bundle/Application/19F6C8D7-A27F-7D6B-F978-B271C415944A/Tidepool.app/Tidepool"
	id, pc := crash.UUID(app.uuid).Build, tidepoolBase+app.offsets[0]
	tree := ""
	for _, offset := range []uint64{app.offsets[2], app.offsets[1], app.offsets[0]} {
		tree = fmt.Sprintf(`{"binaryUUID":%q,"offsetIntoBinaryTextSegment":%d,"binaryName":"Tidepool","address":%d,"subFrames":[%s]}`, app.uuid, offset, tidepoolBase+offset, tree)
	}
	reversed := strings.Fields(app.frames(`{"instruction_addr":"%#[2]x","package":"Tidepool"} `))
	return map[string]string{
		"crash": "Incident Identifier: 1DDBA1CD-A20D-E863-22AD-CE3C3C1456FF\nIdentifier: com.example.tidepool\nCode Type: ARM-64\nOS Version: iPhone OS 17.3 (21D50)\n\n" +
			"Exception Type: EXC_BAD_ACCESS (SIGSEGV)\nException Subtype: KERN_INVALID_ADDRESS at 0x0000000000000000\n\nThread 0 name: kelp.fetch\nThread 0 Crashed:\n" +
			app.frames("%[1]d Tidepool 0x%016[2]x 0x104a3c000 + %[3]d\n") +
			fmt.Sprintf("\nThread 0 crashed with ARM Thread State (64-bit):\nx0: 0x0000000000000000 pc: 0x%016x\n\nBinary Images:\n0x104a3c000 - 0x104a4ffff Tidepool arm64 <%s> %s\n", pc, id, path),
		"ips": `{"bug_type":"309","os_version":"iPhone OS 17.3 (21D50)","bundleID":"com.example.tidepool"}` + "\n" +
			`{"cpuType":"ARM-64","exception":{"type":"EXC_BAD_ACCESS","signal":"SIGSEGV","subtype":"KERN_INVALID_ADDRESS at 0x0"},` +
			`"instructionByteStream":{"beforePC":"","atPC":"` + base64.StdEncoding.EncodeToString([]byte{0, 0, 0x40, 0xf9}) + `"},"faultingThread":0,` +
			fmt.Sprintf(`"threads":[{"threadState":{"x":[{"value":0}],"pc":{"value":%d}},"frames":[%s{}]}],"usedImages":[{"base":%d,"size":65536,"uuid":%q,"path":%q}]}`,
				pc, app.frames(`{"imageOffset":%[3]d,"imageIndex":0},`), tidepoolBase, app.uuid, path),
		"MetricKit": `{"crashDiagnostics":[{"callStackTree":{"callStacks":[{"threadAttributed":true,"callStackRootFrames":[` + tree + `]}]},` +
			`"diagnosticMetaData":{"exceptionType":1,"exceptionCode":1,"signal":11,"virtualMemoryRegionInfo":"0 is not in any region."}}]}`,
		"KSCrash": fmt.Sprintf(`{"binary_images":[{"image_addr":%d,"image_size":65536,"name":%q,"uuid":%q}],"crash":{"error":{"address":0,"type":"mach",`+
			`"mach":{"exception_name":"EXC_BAD_ACCESS","code_name":"KERN_INVALID_ADDRESS"}},"threads":[{"crashed":true,"backtrace":{"contents":[%s]}}]}}`,
			tidepoolBase, path, app.uuid, app.frames(`{"instruction_addr":%[2]d},`)),
		"Sentry": `{"contexts":{"os":{"name":"iOS"}},"exception":{"values":[{"type":"EXC_BAD_ACCESS","value":"Exception 1, Code 1, Subcode 0","mechanism":{"type":"mach",` +
			`"data":{"relevant_address":"0x0"},"meta":{"mach_exception":{"exception":1,"code":1},"signal":{"number":11}}},"stacktrace":{"frames":[` +
			reversed[2] + "," + reversed[1] + "," + reversed[0] + `]}}]},"debug_meta":{"images":[{"type":"macho","image_addr":"0x104a3c000","image_size":65536,` +
			`"code_file":"` + path + `","debug_id":"` + app.uuid + `"}]}}`,
		"Crashlytics": "Crashed: com.apple.main-thread\nEXC_BAD_ACCESS KERN_INVALID_ADDRESS 0x0000000000000000\n" + app.frames("%[1]d Tidepool %#[3]x (Missing UUID "+id+")\n"),
		"bundle id":   "Exception Type: EXC_BAD_ACCESS (SIGSEGV)\nException Codes: KERN_INVALID_ADDRESS at 0x0\nThread 0 Crashed:\n" + app.frames("%[1]d com.example.tidepool 0x%016[2]x 0x104a3c000 + %[3]d\n"),
		"lldb, with no load address": "* thread #1, queue = 'com.apple.main-thread', stop reason = EXC_BAD_ACCESS (code=1, address=0x0)\n" +
			app.frames("frame #%[1]d: 0x%016[2]x Tidepool\n"),
		"ASan": fmt.Sprintf("==903==ERROR: AddressSanitizer: SEGV on unknown address 0x000000000000 (pc 0x%012x bp 0x00016f0e3000 sp 0x00016f0e3000 T0)\n", pc) +
			fmt.Sprintf("#0 %#x (/tmp/Tidepool:arm64+%#x)\n#1 %#x (/tmp/Tidepool:arm64+%#x)\n#2 %#x (/tmp/Tidepool:arm64+%#x)\n", pc, appStart+app.offsets[0],
				tidepoolBase+app.offsets[1]-4, appStart+app.offsets[1]-4, tidepoolBase+app.offsets[2]-4, appStart+app.offsets[2]-4),
	}
}

func wantTidepool(t *testing.T, what string, r *crash.Report) {
	t.Helper()
	var got []string
	for _, c := range r.Crashes {
		for f := range c.Frames {
			for _, l := range f.Locations {
				got = append(got, l.Function+" "+l.ShortPlace())
			}
		}
	}
	if want := "[sound pool.c:3 survey pool.c:4 main pool.c:5]"; fmt.Sprint(got) != want {
		t.Errorf("%s: got %v, want %s", what, got, want)
	}
}

func TestAppleReportsGetTheirLines(t *testing.T) {
	app := buildTidepool(t)
	fixture.Run(t, app.dir, "zip", "-qr", "archive.zip", "Tidepool", "Tidepool.dSYM")
	symbols := FromPath(filepath.Join(app.dir, "archive.zip"))
	for name, log := range app.logs() {
		t.Run(name, func(t *testing.T) {
			r := reportOn(dropOf("report", log), symbols)
			if wantTidepool(t, "with its archive", r); len(r.Crashes) != 1 || r.Crashes[0].Findings[0].Kind != "null-dereference" {
				t.Fatalf("%d crashes, and no null dereference", len(r.Crashes))
			}
			if said := r.Crashes[0].Findings[0].Message.Error(); (name == "crash" || name == "ips") && !strings.Contains(said, "`pool`") {
				t.Errorf("the pointer is not named: %s", said)
			}
			for _, format := range []Format{"json", "text"} {
				shared := string(exported(t, holding(dropOf("report", log)), ExportOptions{Format: format, Redact: true}))
				for _, private := range []string{"1DDBA1CD", "19F6C8D7", "com.example", "/private/var", "kelp.fetch", "104a3"} {
					if strings.Contains(shared, private) {
						t.Errorf("the redacted %s has %q", format, private)
					}
				}
				wantTidepool(t, "from the redacted "+string(format), reportOn(dropOf("shared", shared), symbols))
			}
		})
	}
}

func TestAppleCauses(t *testing.T) {
	const (
		badAccess = "Exception Type: EXC_BAD_ACCESS (SIGSEGV)\nException Subtype: KERN_INVALID_ADDRESS at "
		killed    = "Exception Type: EXC_CRASH (SIGKILL)\nTermination Reason: "
		trapped   = "Exception Type: EXC_BREAKPOINT (SIGTRAP)"
		own       = "Tidepool 0x0000000104a40010 -[Pool drain] + 16 (Pool.m:7)"
	)
	for _, c := range []struct{ header, top, kind, says string }{
		{badAccess + "0x10", "libobjc.A.dylib 0x000000018b64d020 objc_msgSend + 32", "use-after-free", "-[Pool drain] (Pool.m:7)"},
		{badAccess + "0x0020000104a40010 -> 0x0000000104a40010 (possible pointer authentication failure)", own, "pointer-authentication", "may have failed"},
		{"Exception Type: EXC_BAD_ACCESS (SIGKILL)\nTermination Reason: PAC_EXCEPTION 261", own, "pointer-authentication", "signed pointer"},
		{"Exception Type: EXC_BAD_ACCESS (SIGBUS)\nException Subtype: KERN_PROTECTION_FAILURE at 0x16e803ff0\n---> Stack Guard 16e800000-16e804000", own, "stack-overflow", "ran out of stack"},
		{killed + "FRONTBOARD 2343432205", "libsystem_kernel.dylib 0x000000018b96ab2c semaphore_wait_trap + 8", "watchdog", "Pool.m:7"},
		{killed + "Namespace RUNNINGBOARD, Code 0xdead10cc", own, "terminated", "lock"},
		{"Exception Type: 00000020\nException Codes: 0x00000000c00010ff", own, "terminated", "too hot"},
		{"Exception Type: EXC_CRASH (SIGABRT)\nTermination Reason: DYLD 1 Library missing", "dyld 0x0000000197cc1de8 start + 2220", "missing-library", "loader"},
		{trapped, "Tidepool 0x0000000104a40100 Swift runtime failure: arithmetic overflow + 0 (<compiler-generated>:0) [inlined]", "trap", "did not fit"},
		{trapped + "\nApplication Specific Information:\nTidepool/Pool.swift:9: Fatal error: Unexpectedly found nil while unwrapping an Optional value",
			"libswiftCore.dylib 0x000000018a98520c _assertionFailure(_:_:file:line:flags:) + 312", "trap", "found nil as it unwrapped"},
		{"Exception Type: EXC_CRASH (SIGABRT)\n\nLast Exception Backtrace:\n0 libobjc.A.dylib 0x000000018b652bd8 objc_exception_throw + 60\n" +
			"1 Tidepool 0x0000000104a41000 -[Pool fill:] + 8 (Pool.m:21)", "libsystem_c.dylib 0x0000000192a84a38 abort + 180", "abort", "thrown from -[Pool fill:] (Pool.m:21)"},
	} {
		log := "Code Type: ARM-64\nOS Version: iPhone OS 17.3\n" + c.header + "\n\nThread 0 Crashed:\n0 " + c.top + "\n1 " + own + "\n"
		r := reportOn(dropOf("report", log))
		if len(r.Crashes) != 1 {
			t.Errorf("%d crashes in\n%s", len(r.Crashes), log)
		} else if f := r.Crashes[0].Findings[0]; f.Kind != c.kind || !strings.Contains(f.Message.Error(), c.says) {
			t.Errorf("%s: %s\nwant %s with %q, for\n%s", f.Kind, f.Message.Error(), c.kind, c.says, log)
		}
	}
}
