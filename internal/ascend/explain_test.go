package ascend_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"epitaph/internal/ascend"
	"epitaph/internal/crash"
	"epitaph/internal/fixture"
	"epitaph/internal/group"
	"epitaph/internal/input/logs"
	"epitaph/internal/platform"
)

// kernelFaultIn reads a sample, after replacing pairs of strings in it.
func kernelFaultIn(t *testing.T, sample string, edits ...string) (fault *crash.Crash) {
	t.Helper()
	text := strings.NewReplacer(edits...).Replace(string(fixture.Read(t, "../input/logs/testdata/ascend/"+sample+".txt")))
	if err := logs.Read(strings.NewReader(text), func(c *crash.Crash) bool { fault = c; return true }); err != nil {
		t.Fatal(err)
	}
	return fault
}

func TestKernelFaultFindings(t *testing.T) {
	for sample, want := range map[string][]string{
		"vllm-prefixed-stderr": {
			"AI Core MTE error: demo_cache_write_200000000+0x31c",
			"A transfer to or from global memory used an address out of range, on 2 vector cores in demo_cache_write_200000000+0x31c.",
			"The error code is (0x800000, 0, 0). The runtime's words: The DDR address of the MTE instruction is out of range.",
			"The scalar unit stopped at 0x2b0. The MTE unit failed, and its error register puts its own instruction at 0x31c.",
		},
		"timeout-no-correction": {
			"AI Core timeout or trap: kernel+0x4d8",
			"The kernel timed out or trapped on cube core 9 in kernel+0x4d8.",
			"The error code is (0, 0, 0). The runtime's words: timeout or trap error.",
			"The pc is not corrected: no error bit is set, so no unit is known to have failed.",
		},
		"cann93-full-chain": {
			"AI Core CUBE error: demo_mmad+0x9c",
			"The kernel failed on cube core 5 in demo_mmad+0x9c. The CUBE unit reported the error. The message: The CUBE instruction parameter is invalid.",
			"The error code is (0, 0x4000000000000000, 0).",
			"The runtime corrected the pc itself, from the error register of the CUBE unit.",
		},
	} {
		c := kernelFaultIn(t, sample)
		explain(c)
		got := []string{c.Signature, c.Findings[0].Message.Error()}
		for _, evidence := range c.Findings[0].Evidence {
			got = append(got, evidence.Error())
		}
		if diff := cmp.Diff(want, got); diff != "" || c.Findings[0].Kind != "kernel-fault" || c.Findings[0].Next.Error() == "" {
			t.Errorf("%s: %+v (-want +got):\n%s", sample, c.Findings[0], diff)
		}
		if slices.ContainsFunc(c.Stacks[0].Registers, func(r crash.Register) bool { return r.Note.Key != "" }) {
			t.Errorf("%s: an error register was taken for a pointer", sample)
		}
	}
}

func TestKernelFaultNamesTheUsersOwnLine(t *testing.T) {
	c := kernelFaultIn(t, "pairs-with-real-mix-kernel")
	c.Stacks[0].Frames[0].Locations = []crash.Location{
		{Function: "void AscendC::DataCopy<half>(int)", File: "/cann/copy.h", Line: 453},
		{Function: "Demo<half>::CopyIn(int)", File: "/src/demo.cpp", Line: 110},
		{Function: "demo_0", Offset: crash.At(0x1200), File: "/src/demo.cpp", Line: 203},
	}
	explain(c)
	if c.Signature != "AI Core MTE error: Demo::CopyIn < demo_0" || !strings.Contains(c.Findings[0].Message.Error(), "in Demo::CopyIn (demo.cpp:110)") {
		t.Errorf("got %q and %q", c.Signature, c.Findings[0].Message.Error())
	}
}

func TestCoresThatStoppedAtOnePlaceAreEqual(t *testing.T) {
	c := kernelFaultIn(t, "vllm-prefixed-stderr")
	waiting := kernelFaultIn(t, "timeout-no-correction").Stacks[0]
	c.Stacks = []crash.Stack{waiting, c.Stacks[0], waiting, c.Stacks[1]}
	if diff := cmp.Diff([][]int{{1, 3}, {0, 2}}, group.EqualStacks(c)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	explain(c)
	if finding := c.Findings[0]; !strings.Contains(finding.Message.Error(), "2 vector cores") || finding.Evidence[2].Error() != "Also 2 cube cores stopped in kernel+0x4d8." {
		t.Errorf("the finding is %+v", finding)
	}
}

func TestIdentityAndSignatureOfKernelFaults(t *testing.T) {
	const sample = "910b-2024-plog-mix"
	original := kernelFaultIn(t, sample)
	if onStandardError := kernelFaultIn(t, sample, "[ERROR] RUNTIME(41207,python3):", "EZ9999[PID: 41207] ", ".118.", ".120."); group.Identity(onStandardError) != group.Identity(original) {
		t.Error("the plog file's fault and its copy on standard error differ")
	}
	explain(original)
	for _, edit := range [][]string{{"chipId:0", "chipId:1"}, {"number is 9", "number is 10"}, {"41207", "5"}, {"core id is 4", "core id is 5"}, {"0x12c0c03", "0x12c0d03"}} {
		other := kernelFaultIn(t, sample, edit...)
		if explain(other); group.Identity(other) == group.Identity(original) || other.Signature != original.Signature {
			t.Errorf("with %s, it should be another fault with the same signature, not %q", edit[1], other.Signature)
		}
	}
	elsewhere := kernelFaultIn(t, sample, "0x4c06000061", "0x4c06000062")
	if explain(elsewhere); elsewhere.Signature == original.Signature {
		t.Errorf("a fault at another place has the signature %q too", elsewhere.Signature)
	}
}

func explain(c *crash.Crash) {
	platform.Judge(c)
	c.Findings, c.Signature = []crash.Finding{ascend.Explain(c)}, group.Signature(c)
}
