package platform

// The functions of runtimes, engines, the kernel and firmware that known.go joins to its own.
var (
	// reporting only stop the program, or print why.
	reporting = NewNames(`runtime.throw runtime.fatal* runtime.gopanic runtime.panic* runtime.goPanic* runtime.sigpanic panic runtime.raise runtime.dieFromSignal
		dump_stack dump_stack_lvl __dump_stack show_stack dump_backtrace dump_backtrace.* __warn __die* oops_end page_fault_oops asm_exc_*
		print_address_description* kasan_report* __kasan_report* kasan_check_range kasan_save_* kasan_set_track ubsan_epilogue
		panic_abort esp_system_abort __assert_func _esp_error_check_failed vApplicationStackOverflowHook
		FDebug::* FOutputDevice::LogfImpl FOutputDeviceRedirector::* FUnixErrorOutputDevice::* FAndroidErrorOutputDevice::* FGenericPlatformMisc::RaiseException
		FUnixPlatformStackWalk::* FLinuxPlatformStackWalk::* FGenericPlatformStackWalk::* FAndroidPlatformStackWalk::* FUnixCrashContext::* FLinuxCrashContext::*
		CommonUnixCrashHandler CommonLinuxCrashHandler PlatformCrashHandler FUnixPlatformMisc::RequestExit* DispatchCheckVerify* CheckVerifyImpl*
		DB::Exception::Exception Poco::Exception::Exception DB::abortOnFailedAssertion
		llvm::sys::PrintStackTrace llvm::sys::RunSignalHandlers llvm::sys::CleanupOnSignal llvm::report_fatal_error llvm::llvm_unreachable_internal
		_assertionFailure _fatalErrorMessage _swift_stdlib_reportFatalError* swift_reportError swift::fatalError Swift·runtime·failure:*
		_Py_DumpStack faulthandler_* Py_FatalError _Py_FatalError* mono_assertion_message* monoeg_assertion_message monoeg_g_log* monoeg_assert_abort`)

	otherRuntimes = NewNames(`runtime.* runtime/* internal/runtime/* _cgo_* crosscall* __kasan_* kasan_* kfree kmalloc* __kmalloc* kmem_cache_* __kmem_cache_*
		slab_free* slab_alloc* vPortTaskWrapper multi_heap_* heap_caps_* tlsf_*`)
)
