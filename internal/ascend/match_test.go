package ascend_test

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"epitaph/internal/ascend"
	"epitaph/internal/crash"
	"epitaph/internal/fixture"
	"epitaph/internal/inflate"
	"epitaph/internal/input/logs"
	"epitaph/internal/library"
	"epitaph/internal/pipeline"
)

func faultIn(t *testing.T, sample string) *crash.Crash {
	t.Helper()
	var fault *crash.Crash
	text := fixture.Read(t, "../input/logs/testdata/ascend/"+sample+".txt")
	if err := logs.Read(bytes.NewReader(text), func(c *crash.Crash) bool { fault = c; return true }); err != nil {
		t.Fatal(err)
	}
	return fault
}

func editCore(fault *crash.Crash, edit func(*crash.Frame)) *crash.Crash {
	edit(&fault.Stacks[0].Frames[0])
	return fault
}

// kernelOf takes functions as "name address size".
func kernelOf(t *testing.T, functions ...string) (kernel fixture.Kernel) {
	t.Helper()
	for _, function := range functions {
		var symbol fixture.KernelSymbol
		if _, err := fmt.Sscan(function, &symbol.Name, &symbol.Address, &symbol.Size); err != nil {
			t.Fatal(err)
		}
		kernel.Symbols = append(kernel.Symbols, symbol)
	}
	return kernel
}

func openKernel(t *testing.T, name string, kernel fixture.Kernel) *library.File {
	t.Helper()
	return open(t, name, kernel.Bytes())
}

func kernelFile(t *testing.T, name string, functions ...string) *library.File {
	t.Helper()
	return openKernel(t, name, kernelOf(t, functions...))
}

// wantCores compares each frame's status, match, ELF address and symbol+offset. It
// does so again for a copy that has only what a redacted report keeps.
func wantCores(t *testing.T, fault *crash.Crash, in pipeline.Inputs, want ...string) (*crash.Frame, *crash.Report) {
	t.Helper()
	bare := &crash.Crash{ABI: fault.ABI}
	for f := range fault.Frames {
		bare.Stacks = append(bare.Stacks, crash.Stack{Core: &crash.Core{}, Frames: []crash.Frame{{
			Module: f.Module, Address: f.Address, Basis: f.Basis, Kernel: f.Kernel, Printed: f.Printed,
		}}})
	}
	var result *crash.Report
	whole := fault.Clone()
	for _, c := range []*crash.Crash{bare, whole} {
		result = pipeline.Run([]*crash.Crash{c}, nil, in)
		var got []string
		for f := range c.Frames {
			text := fmt.Sprintln(f.Status, f.Match, f.FileAddress)
			if n := len(f.Locations); n > 0 {
				text += f.Locations[n-1].Symbol + "+" + f.Locations[n-1].Offset.String()
			}
			if got = append(got, strings.Join(strings.Fields(text), " ")); f.Status != crash.Resolved && f.Reason.IsZero() {
				t.Errorf("a frame is %s for no reason", f.Status)
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q\n%s", got, want, c.Stacks[0].Frames[0].Reason)
		}
	}
	return &whole.Stacks[0].Frames[0], result
}

func wantReason(t *testing.T, f *crash.Frame, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(f.Reason.Error(), word) {
			t.Errorf("%q does not say %q", f.Reason, word)
		}
	}
}

const (
	attention = "DemoAttention_0f3c9a71d2e84b6590aa17c3e5d2b801_10000000000000112"
	gather    = "DemoGather_4b7e01c9aa3d42f08e6c5d1790b2f3a4_high_performance"
	blend     = "te_blend_5c1d09e7a2b44f60_91aa03be7c55d210_1__kernel0"
	mmad      = "_Z9demo_mmadPU3AS5fPU3AS3Dh.cube"
)

func TestAscendSamplesInTheirKernels(t *testing.T) {
	full := []string{mmad + " 0x590 0x170", "_Z11demo_kernelPDhS_ 0x700 0x340"}
	for sample, test := range map[string]struct{ functions, want []string }{
		"2020-plog-func-name":      {[]string{blend + " 0 0x400"}, []string{"name-only name 0x1b0 " + blend + "+0x1b0"}},
		"910a-mindspore-high-bits": {[]string{"te_gather__kernel0 0 0x400"}, []string{"name-only name 0x2c4 te_gather__kernel0+0x2c4"}},
		"910b-2024-plog-mix": {
			[]string{attention + "_mix_aic 0 0x2754", attention + "_mix_aiv 0x2754 0x2000"},
			[]string{"name-only evidence 0x4184 " + attention + "_mix_aiv+0x1a30"},
		},
		"vllm-prefixed-stderr": {
			[]string{"demo_cache_write_100000000 0 0x6fc", "demo_cache_write_200000000 0x6fc 0x800"},
			slices.Repeat([]string{"name-only evidence 0xa18 demo_cache_write_200000000+0x31c"}, 2),
		},
		"timeout-no-correction": {[]string{"k_mix_aic 0 0x1000", "k_mix_aiv 0x1000 0x1000"}, []string{"name-only name 0x4d8 k_mix_aic+0x4d8"}},
		"950-decimal-codes":     {[]string{"helper 0 0x10", "k 0x10 0x400"}, []string{"name-only name 0x2d0 k+0x2c0"}},
		"cann93-full-chain":     {full, []string{"name-only evidence 0x62c " + mmad + "+0x9c"}},
		"adump-only":            {full, []string{"name-only name 0x62c " + mmad + "+0x9c"}},
		"adump-rawpcoffset": {
			[]string{"demo_fused_0_mix_aic 0 0x2000", "demo_fused_0_mix_aiv 0x2000 0x800"},
			[]string{"name-only evidence 0x2390 demo_fused_0_mix_aiv+0x390"},
		},
		"aic-info-and-dump-files": {
			[]string{gather + "_1022 0 0xf40", gather + "_10220 0xf40 0x1000", gather + "_102200 0x1f40 0x1000"},
			[]string{"name-only evidence 0x1614 " + gather + "_10220+0x6d4"},
		},
		"pairs-with-real-mix-kernel": {
			[]string{"matmul_prelu_custom_0_mix_aic 0 0x4a00", "matmul_prelu_custom_0_mix_aiv 0x4a00 0x250c"},
			[]string{"name-only evidence 0x5c00 matmul_prelu_custom_0_mix_aiv+0x1200"},
		},
	} {
		t.Run(sample, func(t *testing.T) {
			kernel := kernelOf(t, test.functions...)
			for _, kernel.BigEndian = range []bool{false, true} {
				wantCores(t, faultIn(t, sample), given(openKernel(t, "device.o", kernel)), test.want...)
			}
		})
	}
}

func TestFaultWithNoKernelFile(t *testing.T) {
	f, result := wantCores(t, faultIn(t, "910b-2024-plog-mix"), given(), "missing")
	wantReason(t, f, "ASCEND_DUMP_SCENE")
	if l := result.Libraries; f.Entry != attention+"_mix_aiv" || len(l) != 1 || l[0].Key != f.Library || l[0].Status != crash.Missing {
		t.Errorf("the entry is %q, and the libraries are %+v", f.Entry, l)
	}
	f, _ = wantCores(t, faultIn(t, "cann93-full-chain"), given(), "missing "+mmad+"+0x9c")
	wantReason(t, f, "/srv/demo/extra-info/data-dump/0/_Z11demo_kernelPDhS__host.o")
}

func TestKernelsThatAreRefused(t *testing.T) {
	f, _ := wantCores(t, faultIn(t, "aic-info-and-dump-files"), given(kernelFile(t, "a.o", "Other_10220 0xf40 0x1000")), "missing")
	wantReason(t, f, "_host.o")
	f, _ = wantCores(t, faultIn(t, "aic-info-and-dump-files"), given(kernelFile(t, "a.o", gather+"_7 0xf40 0x1000")), "mismatch")
	wantReason(t, f, gather+"_7", gather+"_10220")
	f, _ = wantCores(t, faultIn(t, "910b-2024-plog-mix"), given(kernelFile(t, "a.o", attention+"_mix_aic 0 0x4000")), "mismatch")
	wantReason(t, f, "vector core")
	for _, function := range []string{"other 0x2000 0x800", "demo_fused_0_mix_aiv 0x2000 0x100"} {
		wantCores(t, faultIn(t, "adump-rawpcoffset"), given(kernelFile(t, "a.o", function)), "mismatch demo_fused_0_mix_aiv+0x390")
	}
}

func TestKernelOfAnotherBuildIsDoubted(t *testing.T) {
	moved := kernelOf(t, gather+"_10220 0x100 0x1000")
	f, result := wantCores(t, faultIn(t, "aic-info-and-dump-files"), given(openKernel(t, "a.o", moved)), "name-only name 0x7d4 "+gather+"_10220+0x6d4")
	wantReason(t, f, "another build", "0xf40", "0x100")
	if !result.Libraries[0].Reason.Equal(f.Reason) {
		t.Errorf("the library says %q", result.Libraries[0].Reason)
	}
	wantCores(t, faultIn(t, "aic-info-and-dump-files"), given(openKernel(t, "a.o", moved), kernelFile(t, "b.o", gather+"_10220 0xf40 0x900")),
		"name-only evidence 0x1614 "+gather+"_10220+0x6d4")

	moved.Unlinked = true
	if f, _ = wantCores(t, faultIn(t, "aic-info-and-dump-files"), given(openKernel(t, "a.o", moved)), "name-only name 0x7d4 "+gather+"_10220+0x6d4"); strings.Contains(f.Reason.Error(), "another build") {
		t.Errorf("an unlinked file is doubted for its addresses: %s", f.Reason)
	}

	f, _ = wantCores(t, faultIn(t, "adump-rawpcoffset"), given(kernelFile(t, "a.o", "demo_fused_0_mix_aiv 0x3000 0x800")), "name-only name 0x3390 demo_fused_0_mix_aiv+0x390")
	wantReason(t, f, "another build", "0x2390")
}

func TestRuntimeSymbolWinsOverAnOffsetFromTheEntry(t *testing.T) {
	fault := editCore(faultIn(t, "adump-rawpcoffset"), func(f *crash.Frame) { f.Address, f.Kernel.Dumped = crash.At(0x390), crash.At(0x390) })
	file := kernelFile(t, "a.o", "demo_fused_0_mix_aic 0 0x2000", "demo_fused_0_mix_aiv 0x2000 0x800")
	if f, _ := wantCores(t, fault, given(file), "name-only name 0x2390 demo_fused_0_mix_aiv+0x390"); strings.Contains(f.Reason.Error(), "another build") {
		t.Error(f.Reason)
	}
}

func TestPCOutsideTheKernel(t *testing.T) {
	f, _ := wantCores(t, faultIn(t, "adump-only"), given(kernelFile(t, "a.o", "a 0x700 0x100", "b 0x800 0x240")), "outside name 0x62c")
	wantReason(t, f, "2 function symbols", "0x700", "0xa40")

	below := editCore(faultIn(t, "cann93-full-chain"), func(f *crash.Frame) { f.Printed, f.Kernel.Dumped = nil, crash.Addr{} })
	wantCores(t, below, given(kernelFile(t, "a.o", mmad+" 0x590 0x170", "_Z11demo_kernelPDhS_ 0x700 0x340")), "name-only evidence 0x62c "+mmad+"+0x9c")
	f, _ = wantCores(t, below, given(kernelFile(t, "a.o", "_Z11demo_kernelPDhS_ 0 0x340")), "outside name -0xd4")
	wantReason(t, f, "below the start")

	unusable := fixture.Kernel{Symbols: []fixture.KernelSymbol{{Name: "a", Undefined: true}, {Name: "b", Untyped: true}}}
	for _, sample := range []string{"adump-only", "timeout-no-correction", "2020-plog-func-name"} {
		f, _ = wantCores(t, faultIn(t, sample), given(openKernel(t, "a.o", unusable)), "outside")
		wantReason(t, f, "2 dropped", "1 undefined")
	}
}

func TestChoosingAnEntry(t *testing.T) {
	functions := []string{"k_1_mix_aic 0 0x1000", "k_1_mix_aiv 0x1000 0x1000", "k_2_mix_aic 0x2000 0x1000", "k_2_mix_aiv 0x3000 0x1000", "k_3_mix_aic 0x4100 0x1000"}
	in := given(kernelFile(t, "k.o", functions...), kernelFile(t, "k_1_host.o", functions...))
	fault := faultIn(t, "timeout-no-correction")
	f, result := wantCores(t, fault, in, "ambiguous")
	wantReason(t, f, "2 entries", "--entry kernel=SYMBOL")
	if entries := result.Libraries[0].Entries; !slices.Equal(entries, []string{"k_1_mix_aic", "k_2_mix_aic"}) {
		t.Errorf("the choice is among %v", entries)
	}

	for _, entry := range []string{"k_2_mix_aic", "k_2_mix_aiv", "k_2"} {
		in.Choices.Entries = map[string]string{ascend.Unnamed: entry}
		if _, result = wantCores(t, fault, in, "name-only forced 0x24d8 k_2_mix_aic+0x4d8"); len(result.Libraries[0].Entries) != 3 || result.Problems != nil {
			t.Errorf("after choosing, the entries are %v and the problems %v", result.Libraries[0].Entries, result.Problems)
		}
	}

	in.Choices.Entries = map[string]string{ascend.Unnamed: "absent", "stray": "k_1"}
	f, result = wantCores(t, fault, in, "ambiguous")
	wantReason(t, f, "absent")
	if len(result.Problems) != 1 || len(result.Libraries[0].Entries) == 0 {
		t.Errorf("the problems are %v, and the entries %v", result.Problems, result.Libraries[0].Entries)
	}
}

func TestNameWithoutItsTilingKey(t *testing.T) {
	file := kernelFile(t, "a.o", "te_add_1_0 0 0x1000", "te_add_1_7 0x1000 0x1000")
	for _, module := range []string{"te_add_1__kernel0", "te_add_1"} {
		fault := editCore(faultIn(t, "2020-plog-func-name"), func(f *crash.Frame) { f.Module = module })
		wantCores(t, fault, given(file), "ambiguous")
		wantCores(t, editCore(fault, func(f *crash.Frame) { f.Kernel.TilingKey = "7" }), given(file), "name-only name 0x11b0 te_add_1_7+0x1b0")
	}
}

func TestChoosingAKernelFile(t *testing.T) {
	a, b := kernelFile(t, "ops/a.o", "a 0 0x1000"), kernelFile(t, "ops/b.o", "b 0 0x1000")
	in := given(a, b)
	f, _ := wantCores(t, faultIn(t, "timeout-no-correction"), in, "ambiguous")
	wantReason(t, f, "2 kernel files")
	in.Choices.Files = map[string]string{ascend.Unnamed: "b.o"}
	if _, result := wantCores(t, faultIn(t, "timeout-no-correction"), in, "name-only forced 0x4d8 b+0x4d8"); result.Problems != nil {
		t.Error(result.Problems)
	}
	in.Choices.Files = map[string]string{blend: "ops/a.o"}
	wantCores(t, faultIn(t, "2020-plog-func-name"), in, "name-only forced 0x1b0 a+0x1b0")

	first, second := kernelFile(t, "910b/"+blend+".o", blend+" 0 0x400"), kernelFile(t, "310p/"+blend+".o", blend+" 0 0x500")
	wantCores(t, faultIn(t, "2020-plog-func-name"), given(a, first, second), "ambiguous")
	saved := kernelFile(t, "dump/"+blend+"_host.o", blend+" 0 0x400")
	wantCores(t, faultIn(t, "2020-plog-func-name"), given(a, first, second, saved), "name-only name 0x1b0 "+blend+"+0x1b0")
}

func TestKernelAmongAnInstalledFolder(t *testing.T) {
	var files []*library.File
	for i := range 300 {
		kernel := kernelOf(t, fmt.Sprintf("Op%d_0 0 0x100", i))
		kernel.Sections = []fixture.KernelSection{{Name: ".text", Size: 0x100}}
		files = append(files, openKernel(t, fmt.Sprintf("kernel/Op%d.o", i), kernel))
	}
	for _, name := range []string{"kernel/" + gather + ".o", "renamed.o"} {
		in := given(append(files, kernelFile(t, name, gather+"_10220 0xf40 0x1000"))...)
		wantCores(t, faultIn(t, "aic-info-and-dump-files"), in, "name-only evidence 0x1614 "+gather+"_10220+0x6d4")
	}
}

func TestKernelEmbeddedInAHostLibrary(t *testing.T) {
	payload := slices.Concat(make([]byte, 20), kernelOf(t, "other 0 0x400").Bytes(), kernelOf(t, blend+" 0 0x400").Bytes())
	path := fixture.AndroidLibrary(t, "libops.so", "int launch() { return 0; }")
	fixture.Run(t, "", "llvm-objcopy-19", path, "--add-section=.ascend.kernel.ascend910b3.ops="+fixture.Write(t, t.TempDir(), "payload", payload))
	in := given(open(t, "libops.so", fixture.Read(t, path)))
	_, result := wantCores(t, faultIn(t, "2020-plog-func-name"), in, "name-only name 0x1b0 "+blend+"+0x1b0")
	embedded := result.Libraries[0].Files[0].File
	for _, name := range []string{"libops.so", embedded} {
		in.Choices.Files = map[string]string{blend: name}
		if _, result = wantCores(t, faultIn(t, "2020-plog-func-name"), in, "name-only forced 0x1b0 "+blend+"+0x1b0"); result.Problems != nil {
			t.Error(result.Problems)
		}
	}
}

// No compiler for Ascend is public, so this kernel is arm64 code with Ascend's machine number.
func TestKernelWithLines(t *testing.T) {
	const source = `namespace AscendC { static inline void Copy(volatile int *to) {
		asm volatile(".fill 0x200, 4, 0"); *to = 1; } }
	extern "C" void ` + blend + `(int *to) {
		AscendC::Copy(to); }`
	path := fixture.AndroidLibrary(t, "k.o", source, "-Wl,--build-id=none,--section-start=.text=0x10000")
	data := fixture.Read(t, path)
	copy(data[18:], "\x29\x10")
	withLines := open(t, "device.o", data)
	size := given(withLines).Shelf.Library(withLines).Functions()[0].Size

	in := given(kernelFile(t, blend+"_host.o", fmt.Sprint(blend, " 0 ", size)), withLines)
	f, result := wantCores(t, faultIn(t, "2020-plog-func-name"), in, "resolved name 0x101b0 "+blend+"+0x1b0")
	if len(f.Locations) != 2 || f.Locations[0].Line != 2 || f.Locations[1].Line != 4 || f.File != "device.o" || len(result.Libraries) != 1 {
		t.Errorf("the chain is %+v", f.Locations)
	}
}

func open(t *testing.T, name string, data []byte) *library.File {
	t.Helper()
	files, err := library.Open(name, io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), inflate.Native)
	if err != nil {
		t.Fatal(err)
	}
	return files[0]
}

func given(files ...*library.File) (in pipeline.Inputs) {
	in.Shelf = new(library.Shelf)
	in.Shelf.Set(files)
	return in
}
