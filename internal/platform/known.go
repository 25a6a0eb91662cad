package platform

// The functions that tell one kind of abort from another.
var (
	Raising  = NewNames(`raise gsignal kill tgkill tkill pthread_kill __pthread_kill* __libc_do_syscall`)
	Aborting = NewNames(`abort __libc_android_abort inline_abort inline_raise inline_tgkill`)

	Asserting = NewNames(`__assert* __android_log_assert std::__libcpp_verbose_abort std::__glibcxx_assert_fail std::__replacement_assert
		g_assertion_message* google::LogMessage* absl::log_internal::* android::base::LogMessage* logging::LogMessage*
		logging::Check* fml::LogMessage* rtc::webrtc_checks_impl::* ggml_abort node::Assert V8_Fatal V8_Dcheck` + windowsAsserting)
	Throwing    = NewNames(`__cxa_throw __cxa_rethrow __cxxabiv1::__cxa_throw __cxxabiv1::__cxa_rethrow __cxxabiv1::failed_throw std::__throw_* std::rethrow_exception` + windowsThrowing)
	Terminating = NewNames(`std::terminate std::__terminate __cxxabiv1::__terminate __clang_call_terminate __cxa_call_terminate
		__gnu_cxx::__verbose_terminate_handler demangling_terminate_handler` + windowsTerminating)
	PureVirtual = NewNames(`__cxa_pure_virtual __cxxabiv1::__cxa_pure_virtual _purecall purecall`)
	Panicking   = NewNames(`rust_panic* rust_begin_unwind __rust_start_panic __rustc::* core::panicking::* std::panicking::rust_panic* std::panicking::begin_panic*
		std::panicking::panic_* std::panicking::default_hook* panic_abort::* core::result::unwrap_failed core::option::unwrap_failed
		core::option::expect_failed`)
	CheckingJNI    = NewNames(`art::JavaVMExt::JniAbort* art::JniAbort* art::ScopedCheck::*`)
	Fortifying     = NewNames(`__fortify_fatal __chk_fail __fortify_chk_fail`)
	StackProtector = NewNames(`__stack_chk_fail*`)
	DividingByZero = NewNames(`__aeabi_idiv0 __aeabi_ldiv0`)
	OutOfMemory    = NewNames(`std::__throw_bad_alloc alloc::alloc::handle_alloc_error* std::alloc::rust_oom* std::alloc::default_alloc_error_hook
		node::OOMErrorHandler v8::Utils::ReportOOMFailure v8::internal::V8::FatalProcessOutOfMemory v8::internal::Heap::FatalProcessOutOfMemory
		scudo::reportOutOfMemory scudo::reportMapError scudo::dieOnMapUnmapError base::TerminateBecauseOutOfMemory
		partition_alloc::internal::OnNoMemory* mozalloc_handle_oom`)
)

var (

	// stopping is the functions that are only on a stack because the process is being stopped.
	stopping = Raising.Or(appleStopping, Aborting, Asserting, Throwing, Terminating, PureVirtual, Panicking, CheckingJNI,
		Fortifying, StackProtector, DividingByZero, OutOfMemory, reporting, NewNames(`__libc_message* __libc_fatal __fortify_fail* async_safe_fatal* malloc_printerr
		abort_message __abort_message __cxa_bad_* _Unwind_RaiseException* _Unwind_Resume* __gxx_personality_*
		__android_log_default_aborter __android_log_call_aborter android::base::SetAborter* android::base::DefaultAborter
		art::Runtime::Abort art::LogMessage::* art::CheckJNI::* fdsan_error scudo::die scudo::report* scudo::ScopedErrorReport*
		__sanitizer::Abort __sanitizer::Die __asan::Report* __asan::ScopedInErrorReport* __asan_report_* __hwasan::Report*
		__hwasan::ScopedReport* __hwasan::HandleTagMismatch __hwasan_tag_mismatch* __ubsan_handle_*
		std::process::abort std::sys::abort_internal std::sys::pal::unix::abort_internal std::sys::unix::abort_internal
		std::sys::backtrace::__rust_end_short_backtrace std::sys_common::backtrace::__rust_end_short_backtrace
		std::backtrace_rs::* std::backtrace::Backtrace::* std::sys::backtrace::_print* std::sys_common::backtrace::_print*
		backtrace::backtrace::* backtrace::capture::* __malloc_assert
		node::Abort node::DumpBacktrace node::DumpNativeBacktrace node::OnFatalError v8::base::OS::Abort
		c10::Error::Error c10::detail::torchCheckFail c10::detail::torchInternalAssertFail ggml_print_backtrace
		base::ImmediateCrash base::debug::BreakDebugger* base::debug::StackTrace::* base::debug::CollectStackTrace fml::KillProcess`+windowsStopping))

	// runtimeFunctions are known by name, since a runtime may be linked into the user's module, and gdb may name no module.
	runtimeFunctions = otherRuntimes.Or(NewNames(`_start _start_main __libc_* __pthread_* __start_thread start_thread clone clone3 __clone* _dl_* call_init
		malloc calloc realloc free cfree memalign posix_memalign aligned_alloc _int_malloc _int_free* _int_realloc malloc_consolidate
		unlink_chunk munmap_chunk tcache_get* je_* scudo::* scudo_* gwp_asan::* operator·new* operator·delete*
		memcpy memmove memset memcmp memchr strlen strcpy strncpy strcat strcmp strncmp strchr
		__mem* __str* __aeabi_* __aarch64_* __futex_* __lll_* __cxa_* __cxxabiv1::* _Unwind_*
		__asan* asan_thread_start __hwasan* __tsan* __msan* __lsan* __ubsan* __sanitizer* __interceptor_* ___interceptor_*` + windowsRuntimeFunctions))

	runtimeLibraries = NewNames(appleRuntimeLibraries + ` libc.so* libc-2.* libm.so* libm-2.* libdl.so* libpthread* ld-linux* ld-2.* ld-musl-* libc.musl-* linker linker64
		libc++* libstdc++* libgnustl_shared.so libgcc_s* libunwind* libclang_rt.* libasan.* libtsan.* libubsan.* libhwasan.*
		linux-vdso.* linux-gate.* libsigchain.so`)

	// runtimeSources are glibc's folders, as its debug information names them.
	runtimeSources = NewNames(`../sysdeps/* ./nptl/* ./malloc/* ./stdlib/* ./libio/* ./stdio-common/* ./debug/* ./assert/* ./elf/* ../csu/*`)

	// callingHooks run a function of the user's when the process is already being stopped.
	callingHooks = NewNames(`std::panicking::rust_panic_with_hook std::panicking::panic_with_hook __cxxabiv1::__terminate std::__terminate std::terminate`)

	// interpreters are known by name, since gdb names no module for the executable. An extension's own functions start with Py too.
	interpreters = NewNames(`_Py* Py_* PyEval_* PyObject_* PyRun_* PyImport_* PyCFunction_* PyVectorcall_* PyNumber_* PySequence_* PyIter_*
		PyUnicode_* PyBytes_* PyList_* PyDict_* PyTuple_* PyLong_* PyFloat_* PyErr_* PyMem_* PyType_* PyArg_* PyCFuncPtr_call _ctypes_callproc
		pymain_* pyrun_file* run_mod run_eval_code_obj cfunction_call* cfunction_vectorcall* method_vectorcall* slot_tp_* type_call
		ffi_call ffi_call_int ffi_call_unix64 ffi_call_SYSV`)
)

// Ending is the functions that show that the process was ending itself.
var Ending = Aborting.Or(Terminating)
