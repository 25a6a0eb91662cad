package workspace

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"epitaph/internal/blame"
	"epitaph/internal/crash"
	"epitaph/internal/fixture"
)

const tideSource = `volatile int sink;
namespace tide {
__attribute__((noinline)) int sample(int *level) { return *level; }
__attribute__((noinline)) int survey(int *level) { return sample(level) + sink; }
}
extern "C" __declspec(dllexport) int tide_run(int *level) { return tide::survey(level) + sink; }`

// tideBuild is a DLL, with the offsets of its fault and of the two return addresses under that.
type tideBuild struct {
	dll, pdb Drop
	stamp    uint32
	offsets  []uint64
}

func buildTide(t *testing.T, source string, stamp uint32) tideBuild {
	path := fixture.WindowsDLL(t, "x86_64", "tide.cc", source, fmt.Sprint("/timestamp:", stamp), `/pdbsourcepath:C:\Users\marlow\tide`)
	b := tideBuild{dropOf("bin/TIDE.DLL", fixture.Read(t, path)), dropOf("store/tide.pdb/0A1/Tide.pdb", fixture.Read(t, strings.TrimSuffix(path, "dll")+"pdb")), stamp, []uint64{0x1000}}
	for _, m := range regexp.MustCompile(`callq.*\n *18000(\w+):`).FindAllStringSubmatch(string(fixture.Run(t, "", "llvm-objdump-19", "-d", path)), -1) {
		offset, _ := crash.ParseAddr(m[1])
		b.offsets = append(b.offsets, offset.Value)
	}
	return b
}

func (b tideBuild) log(header string, row func(i int, offset uint64) string) Drop {
	for i, offset := range b.offsets {
		header += "\n" + row(i, offset)
	}
	return dropOf("log.txt", header+"\n")
}

func (b tideBuild) event() Drop {
	return dropOf("log.txt", fmt.Sprintf("Faulting module name: tide.dll, version: 0.0.0.0, time stamp: 0x%08x\nException code: 0xc0000005\n"+
		"Fault offset: 0x0000000000001000\nFaulting module path: C:\\Users\\marlow\\tide.dll\n", b.stamp))
}

func tideLines(r *crash.Report) (text string) {
	for _, f := range r.Crashes[0].CrashedStack().Frames {
		if text += " " + string(f.Status); f.Status == crash.Resolved {
			text += fmt.Sprint(":", f.Locations[0].Line)
		}
	}
	return strings.TrimSpace(text)
}

func TestWindowsLogsFindTheirFiles(t *testing.T) {
	const base, all = 0x7ffc_9a34_0000, "resolved:3 resolved:4 resolved:6"
	b, other := buildTide(t, tideSource, 1700000000), buildTide(t, "\n"+tideSource, 1700000009)
	other.pdb.Name, other.pdb.Sources[0].Name = "old/tide.pdb", "old/tide.pdb"
	list := b.log("", func(_ int, offset uint64) string { return fmt.Sprintf("tide.dll+%#x", offset) })
	asan := b.log("==1==ERROR: AddressSanitizer: access-violation on unknown address 0x000000000000 (pc 0x7ffc9a341000 bp 0x1 sp 0x1 T0)", func(i int, offset uint64) string {
		offset -= uint64(min(i, 1))
		return fmt.Sprintf(`    #%d %#x  (C:\Users\marlow\_new\tide.dll+%#x)`, i, base+offset, 0x1_8000_0000+offset)
	})
	studio := b.log("", func(_ int, offset uint64) string { return fmt.Sprintf(" \tTide.dll!%016x()\tUnknown", base+offset) })
	unity := b.log("========== OUTPUTTING STACK TRACE ==================", func(_ int, offset uint64) string { return fmt.Sprintf("0x%016X (tide) tide_run", base+offset) })
	for name, c := range map[string]struct {
		drops []Drop
		want  string
	}{
		"offsets":                      {[]Drop{list, b.dll, b.pdb}, all},
		"offsets and the PDB alone":    {[]Drop{list, b.pdb}, all},
		"offsets and the DLL alone":    {[]Drop{list, b.dll}, "stripped stripped name-only"},
		"the PDB of another link":      {[]Drop{list, b.dll, other.pdb}, "stripped stripped name-only"},
		"ASan":                         {[]Drop{asan, b.dll, b.pdb}, all},
		"ASan and the PDB alone":       {[]Drop{asan, b.pdb}, all},
		"no load address":              {[]Drop{studio, b.dll, b.pdb}, all},
		"the nearest export's name":    {[]Drop{unity, b.dll, b.pdb}, all},
		"a time stamp":                 {[]Drop{b.event(), b.dll, b.pdb, other.pdb}, "resolved:3"},
		"the time stamp of some other": {[]Drop{other.event(), b.dll, b.pdb}, "mismatch"},
	} {
		if got := tideLines(reportOn(c.drops...)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
	if reason := reportOn(list, b.dll).Libraries[0].Reason.Error(); !strings.Contains(reason, "tide.pdb") || !strings.Contains(reason, "/Zi") {
		t.Errorf("the advice is %q", reason)
	}
	for _, log := range []Drop{asan, b.event()} {
		w := holding(log, b.dll, b.pdb)
		want := tideLines(w.Report(crash.Choices{}))
		for _, format := range []Format{Text, JSON} {
			shared := exported(t, w, ExportOptions{Format: format, Redact: true})
			if got := tideLines(reportOn(dropOf("shared", shared), b.dll, b.pdb)); got != want || strings.Contains(string(shared), "marlow") {
				t.Errorf("%v gives %q, want %q:\n%s", format, got, want, shared)
			}
		}
		if got := tideLines(reportOn(log, dropOf("symbols.zip", exported(t, w, ExportOptions{Format: SymbolBundle})))); got != want {
			t.Errorf("a bundle gives %q, want %q", got, want)
		}
	}
}

func TestWindowsOffsetsLeaveOutTheImageBase(t *testing.T) {
	b := buildTide(t, tideSource, 1700000000)
	illegal := b.log("ExceptionAddress: 00007ffc9a341000\nExceptionCode: c000001d\nSTACK_TEXT:", func(_ int, offset uint64) string {
		return fmt.Sprintf("0000008d`41dfe6b0 00007ffa`b4b31f9f tide+%#x", offset)
	})
	if said := fmt.Sprint(reportOn(illegal, b.dll).Crashes[0].Findings[0].Evidence); !strings.Contains(said, "+0x1000") {
		t.Errorf("the evidence is %s", said)
	}
	absolute := reportOn(b.log("", func(_ int, offset uint64) string {
		return fmt.Sprintf(" \ttide.dll!%016x()\tUnknown", 0x7ffc_9a34_0000+offset)
	}), b.dll).Crashes[0]
	for i, offset := range b.offsets {
		if got, want := blame.ModuleAndOffset(&absolute.CrashedStack().Frames[i]), fmt.Sprintf("tide.dll+%#x", offset-uint64(min(i, 1))); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestWindowsExceptionsHaveTheirCauses(t *testing.T) {
	for record, want := range map[string]string{
		"c0000005 1 8": "null-dereference", "c0000005 1 7ff000001230": "was a write", "c00000fd": "stack-overflow", "c0000374": "heap-corruption", "c0000094": "division-by-zero",
		"c0000409 7": "how abort() ends", "c0000409 2": "stack protector", "c0000409 5": "invalid argument", "c0000409 a": "Control Flow Guard", "c0000409 24": "FAST_FAIL_INVALID_LOCK_STATE",
		"c0000409": "does not say which", "e06d7363": "thrown in tide::refuse",
	} {
		words := strings.Fields(record)
		log := "ExceptionAddress: 00007ffab4b2b93e\nExceptionCode: " + words[0] + "\n"
		for i, parameter := range words[1:] {
			log += fmt.Sprintf("Parameter[%d]: %s\n", i, parameter)
		}
		log += "STACK_TEXT:\n"
		for _, site := range []string{"KERNELBASE!RaiseException+0x69", "VCRUNTIME140!_CxxThrowException+0x90", "tide!tide::refuse+0x2a"} {
			log += "0000008d`41dfe6b0 00007ffa`b4b31f9f " + site + "\n"
		}
		if f := reportOn(dropOf("log.txt", log)).Crashes[0].Findings[0]; !strings.Contains(fmt.Sprint(f.Kind, f.Message, f.Evidence), want) {
			t.Errorf("%s: %s %v %v lacks %q", record, f.Kind, f.Message, f.Evidence, want)
		}
	}
}
