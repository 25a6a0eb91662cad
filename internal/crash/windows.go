package crash

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// PDBID returns the ids that a PDB and its PE share, from the fields of a CodeView "RSDS" record. The GUID
// is as files store it, with its first three fields little-endian. A GUID of zeros says nothing.
func PDBID(guid [16]byte, age uint32, pdbPath string) ModuleID {
	if guid == [16]byte{} {
		return ModuleID{}
	}
	digits := guidDigits(guid)
	return ModuleID{Build: digits, Debug: fmt.Sprintf("%s%X", strings.ToUpper(digits), age), DebugFile: BaseName(pdbPath)}
}

func guidDigits(guid [16]byte) string {
	slices.Reverse(guid[0:4])
	slices.Reverse(guid[4:6])
	slices.Reverse(guid[6:8])
	return hex.EncodeToString(guid[:])
}

// timeStampDigits is how much of a code id is the time stamp.
const timeStampDigits = 8

// CodeID returns a symbol server's key for a PE: its header's TimeDateStamp and SizeOfImage. The size is 0 where a log omits it.
func CodeID(timeStamp, size uint32) string {
	if size == 0 {
		return fmt.Sprintf("%08X", timeStamp)
	}
	return fmt.Sprintf("%08X%x", timeStamp, size)
}

// IsWindows reports whether the id is a PE's or a PDB's.
func (id ModuleID) IsWindows() bool { return id.Code != "" || id.DebugFile != "" }

// TimeStamp returns the start of the code id, or "".
func (id ModuleID) TimeStamp() string { return id.Code[:min(len(id.Code), timeStampDigits)] }

// exceptions are the codes of ntstatus.h that end a process. Those that winnt.h gives another name have that one, which logs print.
var exceptions = []struct {
	code uint32
	name string
}{
	{0x40000015, "STATUS_FATAL_APP_EXIT"},
	{0x4000001f, "STATUS_WX86_BREAKPOINT"},
	{0x80000001, "EXCEPTION_GUARD_PAGE"},
	{0x80000002, "EXCEPTION_DATATYPE_MISALIGNMENT"},
	{0x80000003, "EXCEPTION_BREAKPOINT"},
	{0x80000004, "EXCEPTION_SINGLE_STEP"},
	{0xc0000005, AccessViolation},
	{0xc0000006, InPageError},
	{0xc0000008, "EXCEPTION_INVALID_HANDLE"},
	{0xc000000d, "STATUS_INVALID_PARAMETER"},
	{0xc0000017, "STATUS_NO_MEMORY"},
	{0xc000001d, "EXCEPTION_ILLEGAL_INSTRUCTION"},
	{0xc0000025, "EXCEPTION_NONCONTINUABLE_EXCEPTION"},
	{0xc0000026, "EXCEPTION_INVALID_DISPOSITION"},
	{0xc000008c, "EXCEPTION_ARRAY_BOUNDS_EXCEEDED"},
	{0xc000008d, "EXCEPTION_FLT_DENORMAL_OPERAND"},
	{0xc000008e, "EXCEPTION_FLT_DIVIDE_BY_ZERO"},
	{0xc000008f, "EXCEPTION_FLT_INEXACT_RESULT"},
	{0xc0000090, "EXCEPTION_FLT_INVALID_OPERATION"},
	{0xc0000091, "EXCEPTION_FLT_OVERFLOW"},
	{0xc0000092, "EXCEPTION_FLT_STACK_CHECK"},
	{0xc0000093, "EXCEPTION_FLT_UNDERFLOW"},
	{0xc0000094, DivideByZero},
	{0xc0000095, IntegerOverflow},
	{0xc0000096, "EXCEPTION_PRIV_INSTRUCTION"},
	{0xc00000fd, StackOverflow},
	{0xc0000135, "STATUS_DLL_NOT_FOUND"},
	{0xc0000139, "STATUS_ENTRYPOINT_NOT_FOUND"},
	{0xc0000142, "STATUS_DLL_INIT_FAILED"},
	{0xc0000194, "EXCEPTION_POSSIBLE_DEADLOCK"},
	{0xc0000374, HeapCorruption},
	{0xc0000409, FastFail},
	{0xc0000417, "STATUS_INVALID_CRUNTIME_PARAMETER"},
	{0xc000041d, "STATUS_FATAL_USER_CALLBACK_EXCEPTION"},
	{0xc0000420, "STATUS_ASSERTION_FAILURE"},
	{0xc0000602, "STATUS_FAIL_FAST_EXCEPTION"},
	{0xe0434352, DotNetException},
	{0xe06d7363, CPlusPlusException},
	{0x20474343, GCCException},
}

// The values of Crash.Signal that other steps go by. A runtime's own code has no name in the headers, so the last three are ours.
const (
	AccessViolation    = "EXCEPTION_ACCESS_VIOLATION"
	InPageError        = "EXCEPTION_IN_PAGE_ERROR"
	StackOverflow      = "EXCEPTION_STACK_OVERFLOW"
	DivideByZero       = "EXCEPTION_INT_DIVIDE_BY_ZERO"
	IntegerOverflow    = "EXCEPTION_INT_OVERFLOW"
	HeapCorruption     = "STATUS_HEAP_CORRUPTION"
	FastFail           = "STATUS_STACK_BUFFER_OVERRUN" // any fast fail, whatever its name says
	CPlusPlusException = "EXCEPTION_CPP"
	GCCException       = "EXCEPTION_GCC"
	DotNetException    = "EXCEPTION_DOTNET"
)

// fastFails are winnt.h's FAST_FAIL_ codes, from 0 up. A "-" has no name.
const fastFails = `LEGACY_GS_VIOLATION VTGUARD_CHECK_FAILURE STACK_COOKIE_CHECK_FAILURE CORRUPT_LIST_ENTRY INCORRECT_STACK INVALID_ARG
	GS_COOKIE_INIT FATAL_APP_EXIT RANGE_CHECK_FAILURE UNSAFE_REGISTRY_ACCESS GUARD_ICALL_CHECK_FAILURE GUARD_WRITE_CHECK_FAILURE
	INVALID_FIBER_SWITCH INVALID_SET_OF_CONTEXT INVALID_REFERENCE_COUNT - - - INVALID_JUMP_BUFFER MRDATA_MODIFIED CERTIFICATION_FAILURE
	INVALID_EXCEPTION_CHAIN CRYPTO_LIBRARY INVALID_CALL_IN_DLL_CALLOUT INVALID_IMAGE_BASE DLOAD_PROTECTION_FAILURE UNSAFE_EXTENSION_CALL
	DEPRECATED_SERVICE_INVOKED INVALID_BUFFER_ACCESS INVALID_BALANCED_TREE INVALID_NEXT_THREAD GUARD_ICALL_CHECK_SUPPRESSED APCS_DISABLED
	INVALID_IDLE_STATE MRDATA_PROTECTION_FAILURE UNEXPECTED_HEAP_EXCEPTION INVALID_LOCK_STATE GUARD_JUMPTABLE INVALID_LONGJUMP_TARGET
	INVALID_DISPATCH_CONTEXT INVALID_THREAD INVALID_SYSCALL_NUMBER INVALID_FILE_OPERATION LPAC_ACCESS_DENIED GUARD_SS_FAILURE
	LOADER_CONTINUITY_FAILURE GUARD_EXPORT_SUPPRESSION_FAILURE INVALID_CONTROL_STACK SET_CONTEXT_DENIED INVALID_IAT HEAP_METADATA_CORRUPTION
	PAYLOAD_RESTRICTION_VIOLATION LOW_LABEL_ACCESS_DENIED ENCLAVE_CALL_FAILURE UNHANDLED_LSS_EXCEPTON ADMINLESS_ACCESS_DENIED UNEXPECTED_CALL
	CONTROL_INVALID_RETURN_ADDRESS UNEXPECTED_HOST_BEHAVIOR FLAGS_CORRUPTION VEH_CORRUPTION ETW_CORRUPTION RIO_ABORT INVALID_PFN
	GUARD_ICALL_CHECK_FAILURE_XFG CAST_GUARD HOST_VISIBILITY_CHANGE KERNEL_CET_SHADOW_STACK_ASSIST PATCH_CALLBACK_FAILED NTDLL_PATCH_FAILED
	INVALID_FLS_DATA ASAN_ERROR CLR_EXCEPTION_AOT POINTER_AUTH_INVALID_RETURN_ADDRESS INVALID_THREAD_STATE CORRUPT_WOW64_STATE INVALID_EXTENDED_STATE
	KERNEL_POINTER_EXPECTED`

// FastFailPrefix starts the SignalCode of a fast fail.
const FastFailPrefix = "FAST_FAIL_"

// ExceptionCode returns the code that has this name, with either of the headers' prefixes.
func ExceptionCode(name string) (code uint32, ok bool) {
	bare := func(name string) string { return strings.TrimPrefix(strings.TrimPrefix(name, "EXCEPTION_"), "STATUS_") }
	for _, e := range exceptions {
		if bare(e.name) == bare(name) {
			return e.code, true
		}
	}
	return 0, false
}

// SetException records a Windows EXCEPTION_RECORD, with as many of its parameters as are known. Signal is the
// code's name, or "0xc0001234" if it has none. The parameters give a fault's direction and address, and which fast fail it is.
func (c *Crash) SetException(code uint32, parameters ...uint64) {
	c.Signal = fmt.Sprintf("0x%08x", code)
	for _, e := range exceptions {
		if e.code == code {
			c.Signal = e.name
		}
	}
	switch {
	case c.Signal == FastFail && len(parameters) > 0:
		c.SignalCode = FastFailPrefix + strconv.FormatUint(parameters[0], 10)
		if names := strings.Fields(fastFails); parameters[0] < uint64(len(names)) && names[parameters[0]] != "-" {
			c.SignalCode = FastFailPrefix + names[parameters[0]]
		}
	case c.Signal == CPlusPlusException && len(parameters) > 2:
		c.ThrowInfo = At(parameters[2])
	case (c.Signal == AccessViolation || c.Signal == InPageError) && len(parameters) > 1:
		c.Access, c.FaultAddress = map[uint64]Access{0: Read, 1: Write, 8: Execute}[parameters[0]], At(parameters[1])
	}
}
