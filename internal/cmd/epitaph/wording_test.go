package main

import (
	"regexp"
	"strings"
	"testing"

	"epitaph/internal/fixture"
)

func wantNone(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in\n%s", part, text)
		}
	}
}

func vendorsAnswer(t *testing.T) string {
	t.Helper()
	answer := epitaph("", exampleLog, exampleLibrary, "--redact", "--only", "libatlas.so", "--format=json").stdout
	wantAll(t, answer, "Java_…_MapView_render")
	return fixture.Write(t, t.TempDir(), "answer.json", answer)
}

func TestBriefFormatsSayWhereALineIsFrom(t *testing.T) {
	answer := vendorsAnswer(t)
	for _, format := range []string{"short", "list"} {
		text := epitaph("", exampleLog, answer, "--format", format).stdout
		if !regexp.MustCompile(`ring\.h:11 .*from a report`).MatchString(text) {
			t.Errorf("%s:\n%s", format, text)
		}
		wantAll(t, epitaph("#0  0x0000555555555139 in bail (water=0x0) at skiff.c:2\n#1  0x0000555555555150 in main () at skiff.c:5\n", "-", "--format", format).stdout, "from the log")
	}
}

func TestARedactedAnswerLeavesTheLogsName(t *testing.T) {
	text := epitaph("", exampleLog, vendorsAnswer(t)).stdout
	if !regexp.MustCompile(`Java_org_fernway_atlas_MapView_render at .*tiles\.cc:48`).MatchString(text) {
		t.Errorf("got\n%s", text)
	}
}

func TestAPlainLookupIsNoCrash(t *testing.T) {
	for _, format := range []string{"text", "short", "list", "markdown", "html"} {
		text := epitaph("", exampleLibrary, "0x43dc", "--format", format).stdout
		wantAll(t, text, "Address lookup", "ring.h:11")
		wantNone(t, text, "No cause", "[crashed", ">crashed<", "unchecked")
	}
	o := epitaph("", exampleLibrary, "0x43dc", "--format=json")
	wantAll(t, o.stdout, `"kind": "trace"`, `"crashed": true`)
	wantNone(t, o.stdout, `"given"`)
	if frame := framesOf(t, o)[0]; frame.Match != "name" {
		t.Errorf("got %+v", frame)
	}
	saved := epitaph("", exampleLibrary, "0x43dc").stdout
	if frame := framesOf(t, epitaph(saved, "-", "--format=json"))[0]; frame.Address != "0x43dc" || len(frame.Locations) != 3 || frame.Locations[0].Line != 11 {
		t.Errorf("read back as %+v", frame)
	}
	wantAll(t, epitaph("SIGSEGV\n0x43dc\n0x43dc\n", "-", exampleLibrary).stdout, "[crashed", "unchecked")
}

func TestWindowsAdviceNamesWhatItLinks(t *testing.T) {
	const log = "Crash (Epitaph report)\n\nSystem: Windows\n\nThread [crashed, image offset]\n  #0  ntdll.dll+0x5d9f6\n  #1  tide.dll+0x1372\n\n" +
		"Modules\n  ntdll.dll [system, code id 63F14E2B361000]\n  tide.dll [code id 6B310E2B56000]\n"
	for _, format := range []string{"text", "markdown", "html"} {
		text := epitaph(log, "-", "--format", format).stdout
		wantAll(t, text, "download the file itself", "/ntdll.dll/63F14E2B361000/ntdll.dll", "code id")
		wantNone(t, text, "download its PDB", "build id", "$ http")
	}
	wantAll(t, epitaph(epitaph(log, "-").stdout, "-").stdout, "code id 6B310E2B56000")
}

func TestShortNamesWhatItSpeaksOf(t *testing.T) {
	const asan = "==1==ERROR: AddressSanitizer: SEGV on unknown address 0x000000000000 (pc 0x55e655be4f7f bp 0x1 sp 0x1 T0)\n" +
		"    #0 0x55e655be4f7f in operator delete(void*) (/src/yard+0xf4f7f)\n    #1 0x55e655be5000 in main /src/uaf.cc:6:3\n"
	for _, c := range []struct{ log, want, unwanted string }{
		{"BUG: kernel NULL pointer dereference, address: 0000000000000040\nRIP: 0010:kick+0x4/0x20\nCall Trace:\n vfs_read+0x10/0x40\n", "Next: Add vmlinux", "executable"},
		{string(fixture.Read(t, "../../input/logs/testdata/ascend/vllm-prefixed-stderr.txt")), "1 other core", "other thread"},
		{"Unable to handle kernel NULL pointer dereference at virtual address 00000018\nInternal error: Oops: 5 [#1] SMP ARM\n", "holds no stack", "\nStack"},
		{asan, "! operator delete: ", "This function"},
	} {
		text := epitaph(c.log, "-", "--format=short").stdout
		wantAll(t, text, c.want)
		wantNone(t, text, c.unwanted)
	}
}
