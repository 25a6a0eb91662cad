package diagnose

import (
	"cmp"
	"maps"
	"regexp"
	"strings"
	"sync"

	"epitaph/internal/arch"
	"epitaph/internal/blame"
	"epitaph/internal/crash"
	"epitaph/internal/insn"
	"epitaph/internal/message"
	"epitaph/internal/platform"
)

// buildFlags are the compiler options that let an extension into a build. Arm's are parts of -march.
var buildFlags = map[insn.Extension]string{
	insn.SSSE3: "-mssse3", insn.SSE41: "-msse4.1", insn.SSE42: "-msse4.2", insn.SSE4a: "-msse4a", insn.POPCNT: "-mpopcnt",
	insn.MOVBE: "-mmovbe", insn.ADX: "-madx", insn.AESNI: "-maes", insn.PCLMUL: "-mpclmul", insn.SHANI: "-msha", insn.GFNI: "-mgfni",
	insn.RDRAND: "-mrdrnd", insn.RDSEED: "-mrdseed", insn.AVX: "-mavx", insn.AVX2: "-mavx2", insn.AVXVNNI: "-mavxvnni",
	insn.VAES: "-mvaes", insn.VPCLMUL: "-mvpclmulqdq", insn.F16C: "-mf16c", insn.FMA: "-mfma", insn.FMA4: "-mfma4",
	insn.BMI1: "-mbmi", insn.BMI2: "-mbmi2", insn.AVX512: "-mavx512f", insn.AVX512VNNI: "-mavx512vnni",
	insn.AVX512VBMI: "-mavx512vbmi", insn.AVX512BF16: "-mavx512bf16", insn.AVX512FP16: "-mavx512fp16",

	insn.LSE: "+lse", insn.RCpc: "+rcpc", insn.DotProd: "+dotprod", insn.I8MM: "+i8mm", insn.BF16: "+bf16", insn.FP16: "+fp16",
	insn.FHM: "+fp16fml", insn.RDM: "+rdma", insn.CRC32: "+crc", insn.AES: "+aes", insn.SHA2: "+sha2", insn.SHA3: "+sha3",
	insn.PAuth: "+pauth", insn.MTE: "+memtag", insn.MOPS: "+mops", insn.SVE: "+sve", insn.SVE2: "+sve2",
	insn.SVEI8MM: "+sve +i8mm", insn.SVEBF16: "+sve +bf16", insn.SME: "+sme", insn.SME2: "+sme2",
}

// aboutInstruction words a wording on the instruction at the pc. It names that frame, whoever owns it.
func (s *scene) aboutInstruction(kind string, wording message.Finding, args message.Args, evidence ...message.Message) *crash.Finding {
	all := s.withInstruction(blame.SpotOf(s.ownSite()).Args())
	maps.Copy(all, args)
	if s.site != nil {
		all[message.Module], all[message.Offset] = cmp.Or(s.site.Module, crash.ModuleOfKey(s.site.Library)), blame.Offset(s.site)
	}
	return s.finding(kind, wording, all, append([]message.Message{message.AtPC.With(all), s.codeEvidence()}, evidence...)...)
}

func (s *scene) illegalInstruction() *crash.Finding {
	if !s.faulted(platform.IllegalInstruction) {
		return nil
	}
	if s.code == nil {
		return s.printedInstruction()
	}
	in := s.code.current
	wording := message.MissingExtension
	switch {
	case in.Op == insn.Zeros:
		return s.aboutInstruction(kindIllegalInstruction, message.ZeroedCode, nil)
	// A CPU without pointer authentication says of the others that the opcode is illegal, not the operand.
	case in.Op == insn.Authenticate, in.Needs == insn.PAuth && s.Detail == platform.IllegalOperand:
		return s.aboutInstruction(kindBadJump, message.FailedAuthentication, nil)
	case in.Needs == "" && (in.Opaque || in.Op == insn.Undefined):
		return s.aboutInstruction(kindIllegalInstruction, message.RefusedInstruction, nil)
	case in.Needs == "": // Every CPU has this one, so it may not be what the CPU saw.
		return s.aboutInstruction(crash.SignalFinding, message.RefusedInstruction, nil)
	case in.Needs == insn.AMX:
		wording = message.MissingAMX
	case in.Needs == insn.SME || in.Needs == insn.SME2:
		wording = message.MissingSME
	}
	var startup message.Message
	if s.firstAmong(loaders, len(s.stack.Frames)) != "" {
		startup = message.InStartup.Say()
	}
	return s.aboutInstruction(kindIllegalInstruction, wording, message.Args{message.Term: in.Needs, message.OtherTerm: flagsOf(in.Needs)}, startup)
}

func (s *scene) trap() *crash.Finding {
	if !s.faulted(platform.IllegalInstruction, platform.Breakpoint) {
		return nil
	}
	said := quoted(message.ProcessSaid, s.message())
	if s.code == nil {
		if s.abi == arch.ARM64 && s.Detail == platform.BreakInstruction { // Only brk gives this.
			return s.finding(kindTrap, message.LikelyTrap, nil, said)
		}
		return nil
	}
	// x86 reports the address after its breakpoint instruction, unless the log has stepped back.
	const int3 = 0xcc
	if c := s.code; s.abi.IsX86() && s.Is(platform.Breakpoint) && c.at > 0 && c.bytes[c.at-1] == int3 && (c.fromLog || s.site.IsExact()) {
		c.at, c.address = c.at-1, c.address-1
		c.decodeCurrent()
	}
	if !s.code.current.Trap {
		return nil
	}
	if s.code.current.Op == insn.SanitizerTrap {
		return s.aboutInstruction(kindTrap, message.SanitizerTrap, nil, said)
	}
	return s.aboutInstruction(kindTrap, message.Trap, nil, said)
}

var loaders = platform.NewNames(`call_init _dl_init* call_constructors soinfo::call_constructors __static_initialization_and_destruction_* _GLOBAL__sub_I_*`)

func (s *scene) divisionByZero() *crash.Finding {
	if !s.Is(platform.Arithmetic) {
		return nil
	}
	// arm32 divides in a helper, which raises the signal itself.
	if helper := s.firstAmong(platform.DividingByZero, platform.MaxTopFrames); helper != "" {
		return s.finding(kindDivisionByZero, message.DivisionByZero, nil, stoppedThrough(helper))
	}
	if s.code == nil || !s.code.current.Divides || s.wasSent() {
		if s.Detail != platform.IntegerDivision {
			return nil
		}
		return s.faultFinding(kindDivisionByZero, message.LikelyDivisionByZero, nil)
	}
	register := s.code.current.Divisor
	divisor := s.register(register)
	if !divisor.Valid {
		return s.aboutInstruction(kindDivisionByZero, message.LikelyDivisionByZero, nil)
	}
	evidence := message.DivisorWas.With(s.withInstruction(message.Args{message.Register: register, message.Value: divisor}))
	if divisor.Value != 0 {
		return s.finding(kindDivisionOverflow, message.DivisionOverflow, nil, evidence, s.codeEvidence())
	}
	return s.finding(kindDivisionByZero, message.DivisionByZero, nil, evidence, s.codeEvidence())
}

// Cause: seccomp prevented call to disallowed arm64 system call 142
var systemCallPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`system call (\d{1,6})`) })

func (s *scene) seccomp() *crash.Finding {
	said := s.cause("seccomp")
	if s.Detail != platform.Seccomp && said == "" {
		return nil
	}
	var args message.Args
	if match := systemCallPattern().FindStringSubmatch(said); match != nil {
		args = message.Args{message.Term: message.Key("term.system-call"), message.Count: match[1]}
	}
	return s.finding(kindSeccomp, message.Seccomp, args, quoted(message.ToolSaid, said))
}

func flagsOf(extension insn.Extension) any {
	if first, second, both := strings.Cut(buildFlags[extension], " "); both {
		return message.Key("term.and").With(message.Args{message.Term: first, message.OtherTerm: second})
	}
	return buildFlags[extension]
}

// firstAmong returns the first function of the set in so many frames from the site, or "".
func (s *scene) firstAmong(set platform.Names, depth int) string {
	return set.FirstIn(s.stack.Frames[s.top:min(len(s.stack.Frames), s.top+depth)])
}
