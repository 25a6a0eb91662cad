package logs

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/fixture"
)

// ascendAnswers holds each sample's cores, as describeCores writes them. The offsets are model-labelled.
var ascendAnswers = map[string][]string{
	"2020-plog-func-name":      {"te_blend_5c1d09e7a2b44f60_91aa03be7c55d210_1__kernel0 chip 0 cube core 1 MTE 0x1b0 pc-no-rule-for-chip"},
	"910a-mindspore-high-bits": {"3_0_9_DemoGather chip 0 cube core 6 MTE 0x2c4 pc-no-rule-for-chip"},
	"910b-2024-plog-mix":       {"DemoAttention_0f3c9a71d2e84b6590aa17c3e5d2b801_10000000000000112_mix_aic chip 0 vector core 4 MTE 0x1c08 0x1a30 pc-corrected"},
	"vllm-prefixed-stderr": {
		"demo_cache_write_200000000 chip 1 vector core 17 MTE 0x2b0 0x31c pc-corrected",
		"demo_cache_write_200000000 chip 1 vector core 18 MTE 0x5a4 0x31c pc-corrected",
	},
	"timeout-no-correction":      {"chip 2 cube core 9 0x4d8 pc-no-error-bit"},
	"950-decimal-codes":          {"chip 0 cube core 2 MTE 0x338 0x2c0 pc-corrected"},
	"cann93-full-chain":          {"_Z11demo_kernelPDhS_ chip 0 cube core 5 CUBE -0xc0 -0xd4 pc-corrected-by-runtime dumped 0x62c _Z9demo_mmadPU3AS5fPU3AS3Dh.cube 0x9c"},
	"adump-only":                 {"cube core 5 CUBE 0x62c pc-corrected-by-runtime dumped 0x62c"},
	"adump-rawpcoffset":          {"vector core 40 SU 0x2390 pc-corrected-by-runtime dumped 0x2390 demo_fused_0_mix_aiv 0x390"},
	"aic-info-and-dump-files":    {"DemoGather_4b7e01c9aa3d42f08e6c5d1790b2f3a4_high_performance_10220 chip 0 vector core 0 0x6d4 pc-lacks-registers"},
	"pairs-with-real-mix-kernel": {"matmul_prelu_custom_0_mix_aic chip 0 vector core 7 MTE 0x1600 0x1200 pc-corrected"},
}

func ascendSample(t testing.TB, name string) string {
	t.Helper()
	return string(fixture.Read(t, filepath.Join("testdata", "ascend", name+".txt")))
}

func readFaults(t testing.TB, text string) (faults []*crash.Crash) {
	t.Helper()
	if err := Read(strings.NewReader(text), func(c *crash.Crash) bool {
		if c.Dialect == ascendDialect.name {
			faults = append(faults, c)
		}
		return true
	}); err != nil {
		t.Fatal(err)
	}
	return faults
}

func describeCores(c *crash.Crash) (cores []string) {
	labelled := func(label, value string) string {
		if value == "" {
			return ""
		}
		return label + " " + value
	}
	for _, stack := range c.Stacks {
		core, f := stack.Core, stack.Frames[0]
		text := fmt.Sprintln(f.Module, labelled("chip", core.Chip), core.Title(), core.Unit, f.Address, f.Kernel.Corrected, core.Correction.Key, labelled("dumped", f.Kernel.Dumped.String()))
		for _, l := range f.Printed {
			text += fmt.Sprintln(l.Symbol, l.Offset)
		}
		cores = append(cores, strings.Join(strings.Fields(text), " "))
	}
	return cores
}

func wantFaults(t *testing.T, text string, want ...[]string) []*crash.Crash {
	t.Helper()
	faults := readFaults(t, text)
	var got [][]string
	for _, c := range faults {
		got = append(got, describeCores(c))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("faults (-want +got):\n%s", diff)
	}
	return faults
}

func TestAscendSamples(t *testing.T) {
	prefixed := func(prefix string) func(string) string {
		return func(text string) string { return prefix + strings.ReplaceAll(text, "\n", "\n"+prefix) }
	}
	forms := map[string]func(string) string{
		"as it is":    func(text string) string { return text },
		"CRLF":        func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"on one line": func(text string) string { return strings.ReplaceAll(text, "\n", " ") },
		"twice":       func(text string) string { return text + "\nThe same, again:\n" + text },
		"quoted":      prefixed("> "),
		"from grep":   prefixed("log/debug/plog/plog-41207_20260203.log:812:"),
		"from a rank": prefixed("[rank3]: "),
		"from Ray":    prefixed("\x1b[36m(RayWorkerWrapper pid=77, ip=192.0.2.7)\x1b[0m ERROR 02-03 10:15:42 [worker_base.py:620] "),
		"in JSON": func(text string) string {
			out, _ := json.Marshal(map[string]string{"error": text})
			return string(out)
		},
		"spread out": func(text string) string {
			return strings.ReplaceAll(text, "\n", "\n"+strings.Repeat("  File \"model.py\", line 7, in forward\n", 200))
		},
	}
	if paths, _ := filepath.Glob("testdata/ascend/*.txt"); len(paths) != len(ascendAnswers) {
		t.Fatalf("%d samples have %d answers", len(paths), len(ascendAnswers))
	}
	for name, want := range ascendAnswers {
		for form, save := range forms {
			t.Run(name+" "+form, func(t *testing.T) {
				faults := readFaults(t, save(ascendSample(t, name)))
				// A dump has no serial number, so its copy is told only by being equal, as for other crashes.
				if len(faults) != 1 && (form != "twice" || !strings.HasPrefix(name, "adump") || len(faults) != 2) {
					t.Fatalf("got %d faults", len(faults))
				}
				for _, c := range faults {
					if diff := cmp.Diff(want, describeCores(c)); diff != "" {
						t.Errorf("(-want +got):\n%s", diff)
					}
				}
			})
		}
	}
}

func TestAscendSamplesInOneFile(t *testing.T) {
	var names []string
	for name := range ascendAnswers {
		names = append(names, name)
	}
	slices.Sort(names)
	for range 2 {
		var text string
		var want [][]string
		for _, name := range names {
			text, want = text+ascendSample(t, name), append(want, ascendAnswers[name])
		}
		wantFaults(t, text, want...)
		slices.Reverse(names)
	}
}

func TestAscendCoreInFull(t *testing.T) {
	c := readFaults(t, ascendSample(t, "910b-2024-plog-mix"))[0]
	stack := c.Stacks[0]
	want := &crash.Core{
		Chip: "0", Die: "0", Serial: "9", ID: 4, Kind: crash.VectorCore, ErrorCode: "0x800000", ErrorWords: "0x800000, 0, 0",
		Cause: crash.BadAddress, Unit: "MTE", Correction: stack.Core.Correction, ErrorText: "The DDR address of the MTE instruction is out of range.",
		Start: crash.At(0x12c0c0351754), PC: crash.At(0x12c0c035335c), CorrectedPC: crash.At(0x12c0c0353184),
	}
	if diff := cmp.Diff(want, stack.Core); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if c.ABI != arch.Ascend || c.Kind != "" || c.PID != 41207 || c.Time != "2024-10-03 10:15:42.118" || !stack.Crashed {
		t.Errorf("the crash is %+v", c)
	}
	if len(stack.Registers) != 10 || stack.Register("mte") != crash.At(0x4c06000061) || stack.Register("fixp_error1") != crash.At(4) {
		t.Errorf("the registers are %v", stack.Registers)
	}
	if hints := stack.Frames[0].Kernel; hints != (crash.KernelHints{Corrected: crash.At(0x1a30), Core: crash.VectorCore, EntryBits: crash.At(0x754)}) {
		t.Errorf("the hints are %+v", hints)
	}
}

const (
	ascendPCs       = "dump info: pc start: 0x124000000000, current: 0x124000000500, "
	ascendRegisters = "vec error info: 0x1100000022, mte error info: 0x3300000044, ifu error info: 0, ccu error info: 0x2a800066, " +
		"cube error info: 0x100003b, biu error info: 0, aic error mask: 0x28c, para base: 0x12c100731000.\n"
)

func coreLine(chip, serial int, kind string, id int) string {
	return fmt.Sprintf("The error from device(chipId:%d, dieId:0), serial number is %d, there is an exception of %s error, core id is %d, error code = 0, ", chip, serial, kind, id) +
		ascendPCs + ascendRegisters + "The extend info: errcode:(0, 0, 0) errorStr: timeout or trap error. fixp_error0 info: 0, fixp_error1 info: 0, blk:0.\n"
}

func nameLine(names string) string {
	return "Aicore kernel execute failed, device_id=0, task_id=1, fault kernel_name=" + names + ", program id=1, hash=7.\n"
}

func TestAscendWordings(t *testing.T) {
	for head, kind := range map[string]string{
		"The error from device(3), serial number is 1, there is a aicore error, ":                                     "cube",
		"The error from device(3), serial number is 1, there is an aivec error, ":                                     "vector",
		"The error from device(3), serial number is 1, there is an error of aicore, ":                                 "cube",
		"The error from device(chipId:3, dieId:1), serial number is 1, there is an fftsplus aicore error exception, ": "cube",
		"The error from device(chipId:3, dieId:1), serial number is 1, there is an exception of aivec error, ":        "vector",
		"An error occurs on the device(chipId:3, dieId:1), the serial number is 1, the error is aivec error, ":        "vector",
		"The error from device(chipId:3, dieId:1), serial number is 1. There is an aicore error exception , ":         "cube",
		"... fftsplus aivector error, ": "vector",
	} {
		for _, pcs := range []string{ascendPCs, strings.Replace(ascendPCs, "current: ", "current:", 1), strings.Replace(ascendPCs, " current", "\ncurrent", 1)} {
			faults := readFaults(t, head+"core id is 12, error code = 0, "+pcs+ascendRegisters)
			if len(faults) != 1 || faults[0].Stacks[0].Core.Title() != kind+" core 12" || faults[0].Stacks[0].Frames[0].Address != crash.At(0x500) {
				t.Errorf("%s%s gave %+v", head, pcs, faults)
			}
		}
	}
}

func TestLinesThatAreNoKernelFault(t *testing.T) {
	wantFaults(t, "The error from device(chipId:0, dieId:0), serial number is 2, there is a sdma error, sdma channel is 1, the channel exist the following problems\n"+
		"The error from device(chipId:0, dieId:0), serial number is 3, there is an exception of fftsplus aicpu error, core id is 1, error code = 0, "+ascendPCs+"\n"+
		"The extend info from device(0), serial number is 14, there is aicore error, core id is 6, aicore int: 0x1\n"+
		"I saw that core id is 3, error code = 0 in the log.\n"+nameLine("demo"))
}

func TestCorrectionOn910B(t *testing.T) {
	for _, test := range []struct{ words, want string }{
		{"0x200, 0, 0", "CUBE 0x500 0x4ec pc-corrected"}, // as CANN printed it
		{"0x10, 0, 0", "CCU 0x500 0x15598 pc-corrected"},
		{"0x800000, 0, 0", "MTE 0x500 0xcd10 pc-corrected"},
		{"0x2000000000000, 0, 0", "VEC 0x500 0x4488 pc-corrected"},
		{"0, 0x1000000000, 0", "FIXP 0x500 0x1dd54 pc-corrected"},
		{"0, 0x4000, 0", "CCU 0x500 0x15598 pc-corrected"},
		{"0, 0, 0x1", "MTE 0x500 0xcd10 pc-corrected"},
		{"0, 0, 0x100000000", "VEC 0x500 0x4488 pc-corrected"},
		{"0x800010, 0, 0", "CCU 0x500 0x15598 pc-corrected"},                 // the left column wins
		{"0x800000, 0x4000000000000000, 0", "MTE 0x500 0xcd10 pc-corrected"}, // and the first word
		{"0, 0x8000, 0", "0x500 pc-no-rule-for-error"},
		{"0, 0, 0", "0x500 pc-no-error-bit"},
	} {
		t.Run(test.words, func(t *testing.T) {
			code, _, _ := strings.Cut(test.words, ",")
			wantFaults(t, "The error from device(chipId:0, dieId:0), serial number is 1, there is an aicore error exception, core id is 1, error code = "+code+", "+
				ascendPCs+ascendRegisters+"The extend info: errcode:("+test.words+") errorStr: x. fixp_error0 info: 0x6000055, fixp_error1 info: 0x77, fsmId:0.",
				[]string{"chip 0 cube core 1 " + test.want})
		})
	}
	// The other answer that CANN printed.
	text := strings.NewReplacer("0x124000000000", "0x124a00001000", "0x124000000500", "0x124a000010dc", "0x100003b", "0x4000036", "(0, 0, 0)", "(0, 0x4000000000000000, 0)").Replace(coreLine(0, 1, "aicore", 1))
	if got := readFaults(t, text)[0].Stacks[0].Core.CorrectedPC; got != crash.At(0x124a000010d8) {
		t.Errorf("the pc is corrected to %s", got)
	}
}

func TestCorrectionOn950(t *testing.T) {
	for codes, want := range map[string]string{
		"5":        "CUBE 0x500 0x110 pc-corrected",
		"95":       "MTE 0x500 0x88 pc-corrected",
		"130":      "L1 0x500 0x154 pc-corrected",
		"264":      "SU 0x500 0x44 pc-corrected",
		"341":      "VEC 0x500 0x330 pc-corrected",
		"200":      "SC 0x500 pc-no-rule-for-error",
		"200, 5":   "CUBE 0x500 0x110 pc-corrected",
		"95, 264":  "SU 0x500 0x44 pc-corrected",
		"5, 341":   "VEC 0x500 0x330 pc-corrected",
		"341, 127": "MTE 0x500 0x88 pc-corrected",
		"999":      "0x500 pc-no-rule-for-error",
		"0":        "0x500 pc-no-error-bit",
	} {
		t.Run(codes, func(t *testing.T) {
			wantFaults(t, "The error from device(chipId:0, dieId:0), serial number is 1, there is an aivec error exception, core id is 1, error code = "+codes+", "+ascendPCs+
				"sc error info: 0xffff, su error info: 0xabcd0011,0x7fff, mte error info: 0x20022, vec error info: 0x3300000ffff, cube error info: 0x10044000000ff, "+
				"l1 error info: 0x5500000001, aic error mask: 0x395856, para base: 0x100040300000, mte error: 0x80000000.", []string{"chip 0 vector core 1 " + want})
		})
	}
}

func TestLineThatIsCutShortGivesNoWrongValue(t *testing.T) {
	line, _, _ := strings.Cut(ascendSample(t, "910b-2024-plog-mix"), "\n")
	for end := range line {
		for _, c := range readFaults(t, line[:end]) {
			if f := c.Stacks[0].Frames[0]; f.Address.Valid && f.Address.Value != 0x1c08 || f.Kernel.Corrected.Valid && f.Kernel.Corrected.Value != 0x1a30 {
				t.Fatalf("…%s gives %s and %s", line[end-40:end], f.Address, f.Kernel.Corrected)
			}
		}
	}
}

func TestWhichLinesMakeOneFault(t *testing.T) {
	cube, vector := coreLine(0, 8, "aicore", 0), coreLine(0, 9, "aivec", 0)
	for _, test := range []struct {
		name, text string
		cores      []int
	}{
		{"one serial number", cube + coreLine(0, 8, "aicore", 1) + coreLine(0, 8, "aivec", 1), []int{3}},
		{"halves of a mixed kernel", cube + vector + coreLine(0, 9, "aivec", 1) + nameLine("demo"), []int{3}},
		{"the next kernel", cube + nameLine("demo") + vector + nameLine("other"), []int{1, 1}},
		{"a later fault", cube + coreLine(0, 9, "aicore", 1), []int{1, 1}},
		{"another chip", cube + coreLine(1, 8, "aicore", 1), []int{1, 1}},
		{"another process", "EZ9999[PID: 1] " + cube + "EZ9999: [PID: 2] " + cube, []int{1, 1}},
		{"a dump, and then the runtime's line", ascendSample(t, "adump-only") + ascendSample(t, "cann93-full-chain"), []int{1}},
		{"two dumps of one core", ascendSample(t, "adump-only") + strings.ReplaceAll(ascendSample(t, "adump-only"), "640", "680"), []int{1, 1}},
		{"a dump of two cores", ascendSample(t, "adump-only") + strings.ReplaceAll(ascendSample(t, "adump-only"), "coreId=5", "coreId=6"), []int{2}},
	} {
		var got []int
		for _, c := range readFaults(t, test.text) {
			got = append(got, len(c.Stacks))
		}
		if !slices.Equal(got, test.cores) {
			t.Errorf("%s: the faults have %v cores, want %v", test.name, got, test.cores)
		}
	}
}

func TestFaultsOnOneLineAreNotMixed(t *testing.T) {
	text := ascendSample(t, "timeout-no-correction") + ascendSample(t, "pairs-with-real-mix-kernel")
	c := wantFaults(t, strings.ReplaceAll(text, "\n", " "), ascendAnswers["timeout-no-correction"])[0]
	if len(c.Notes) != 1 || !strings.Contains(c.Notes[0].Error(), "line breaks") {
		t.Errorf("the notes are %v", c.Notes)
	}
}

func TestKernelName(t *testing.T) {
	const aicpu = "Aicpu kernel execute failed, device_id=0, fault so_name=libcpu.so, fault kernel_name=RunCpuKernel, fault op_name=Unique\n"
	for _, test := range []struct{ lines, module, node string }{
		{nameLine("demo_7, fault kernel info ext=none"), "demo_7", ""},
		{nameLine("demo_7, fault kernel info ext=demo"), "demo_7", ""},
		{nameLine("00_11_2_Gather, fault kernel info ext=te_gather_09_1__kernel0"), "te_gather_09_1__kernel0", "00_11_2_Gather"},
		{nameLine("te_cast_06ca90_static_bin, fault kernel info ext=te_cast_06__kernel0"), "te_cast_06__kernel0", ""},
		{nameLine("1_0_Default/net/Add-op3"), "1_0_Default/net/Add-op3", "1_0_Default/net/Add-op3"},
		{nameLine("2_0_Add") + "[AIC_INFO] dev_func:Add_ab12\n[AIC_INFO] tiling_key:30\n", "Add_ab12_30", "2_0_Add"},
		{nameLine("2_0_Add") + "[AIC_INFO] dev_func:te_add_1__kernel0\n[AIC_INFO] tiling_key:0\n", "te_add_1__kernel0", "2_0_Add"},
		{nameLine("Fa_1_mix_aic") + "[AIC_INFO] dev_func:Fa\n[AIC_INFO] tiling_key:1\n", "Fa_1_mix_aic", ""},
		{"[Dump][Exception] dump host kernel to file, file: /srv/dump/0/demo_3_host.o\n", "demo_3", ""},
		{nameLine("none"), "", ""},
		{nameLine(""), "", ""},
		{aicpu, "", ""},
		{nameLine("first") + nameLine("second"), "first", ""},
		{"[ERROR] RUNTIME(2,python3): " + nameLine("foreign"), "", ""},
	} {
		c := readFaults(t, "[ERROR] RUNTIME(1,python3): "+coreLine(0, 1, "aicore", 0)+test.lines)[0]
		if module := c.Stacks[0].Frames[0].Module; module != test.module || c.Node != test.node {
			t.Errorf("%sgives the kernel %q and the node %q", test.lines, module, c.Node)
		}
	}
}

func TestDumpLines(t *testing.T) {
	const core = "[Dump][Exception] Error PC information. coreId=1, coreType=1, originalStartPC=0x1240700, "
	wantFaults(t, "coreId=1, coreType=1, fixedCurrentPC=0x123fff0 < fixedStartPC=0x1240000, originalCurrentPC=0x1240800, originalStartPC=0x1240700, skip lookup symbol.",
		[]string{"vector core 1 -0x10 pc-corrected-by-runtime dumped -0x10"})

	c := wantFaults(t, core+"fixedStartPC=0x1240700, originalCurrentPC=0x1240800, fixedCurrentPC=0x1240800, fixedPCOffset=0x100.", []string{"vector core 1 0x100 pc-kept-by-runtime"})[0]
	if basis := c.Stacks[0].Frames[0].Basis; basis != crash.EntryRelative {
		t.Errorf("an offset from a start in mid-page has the basis %q", basis)
	}

	c = readFaults(t, core+"fixedStartPC=0x1240000, originalCurrentPC=0x1240800, fixedCurrentPC=0x12407f0, fixedPCOffset=0x7f0.\n"+
		"[Dump][Exception] Error symbol information. coreId=1, coreType=1, symbol=demo+0xf0.\n"+
		"[Dump][Exception][Symbolize] Group[0] oFile=/srv/demo_host.o fixedPCOffset=0x7f0 symbol=demo+0xf0 source=/src/demo.cpp:31:5 cores=[{id=1,type=1}]")[0]
	want := []crash.Location{{Function: "demo", Symbol: "demo", Offset: crash.At(0xf0), File: "/src/demo.cpp", Line: 31, Column: 5, From: crash.FromLog}}
	if f := c.Stacks[0].Frames[0]; !cmp.Equal(want, f.Printed) || f.Path != "/srv/demo_host.o" || f.Module != "demo" {
		t.Errorf("the frame is %+v", f)
	}

	if notes := readFaults(t, ascendSample(t, "adump-only"))[0].Notes; len(notes) != 1 || !strings.Contains(notes[0].Error(), "2 symbols, from 0x700 to 0xa40") {
		t.Errorf("the notes are %v", notes)
	}
}

func FuzzAscend(f *testing.F) {
	for name := range ascendAnswers {
		f.Add(ascendSample(f, name))
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, c := range readFaults(t, text) {
			for _, stack := range c.Stacks {
				if stack.Core == nil || len(stack.Frames) != 1 || stack.Frames[0].Address.Valid && stack.Core.Correction.Error() == "" {
					t.Fatalf("a core is %+v", stack)
				}
			}
		}
	})
}
