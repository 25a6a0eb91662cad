package platform

import (
	"strings"

	"epitaph/internal/crash"
)

// SwiftFailure starts the name of the function that Swift's compiler makes up, and inlines at a trap to say what failed.
const SwiftFailure = "Swift runtime failure: "

const appleRuntimeLibraries = `dyld dyld_sim libdyld.dylib libsystem_* libSystem.B.dylib libobjc.A.dylib libswiftCore.dylib libswift_Concurrency.dylib`

// The functions of Objective-C and Swift that tell one cause from another.
var (
	ThrowingObjC = NewNames(`__exceptionPreprocess objc_exception_throw objc_exception_rethrow +[NSException·raise:* -[NSException·raise]
		_objc_terminate objc_terminate +[NSApplication·_crashOnException:] -[NSApplication·_crashOnException:]
		-[NSAssertionHandler·handleFailureIn* -[NSObject(NSObject)·doesNotRecognizeSelector:] +[NSObject(NSObject)·doesNotRecognizeSelector:]
		__handleUncaughtException FIRCLSTerminateHandler FIRCLSExceptionRecord*`)
	FailingSwift = NewNames(`Swift·runtime·failure* _assertionFailure closure·#1·in·_assertionFailure closure·#1·in·closure·#1·in·_assertionFailure
		closure·#1·in·closure·#1·in·closure·#1·in·_assertionFailure _fatalErrorMessage assertionFailure preconditionFailure
		_diagnoseUnexpectedNilOptional _diagnoseUnexpectedEnumCase* swift_unexpectedError swift_errorInMain swift_deletedMethodError
		swift::fatalError* swift::swift_dynamicCastFailure swift::swift_abortRetain* swift_abortRetain* _swift_stdlib_reportFatalError*
		swift::runtime::AccessSet::insert`)
	// Messaging is the functions that go to an object's class or its count of references, and so fault if it is gone. They all allow nil.
	Messaging = NewNames(`objc_msgSend objc_msgSend_stret objc_msgSend_fpret objc_msgSendSuper* _objc_msgSend_uncached objc_retain objc_retain_x*
		objc_release objc_release_x* objc_autorelease objc_retainAutorelease* objc_storeStrong objc_loadWeakRetained objc_opt_* object_getClass
		objc_object::release lookUpImpOrForward cache_getImp swift_retain swift_release _swift_release_dealloc swift_unknownObjectRetain
		swift_unknownObjectRelease swift_getObjectType`)

	appleStopping = ThrowingObjC.Or(FailingSwift, NewNames(`__abort __abort_with_payload abort_with_payload* abort_with_reason _objc_fatal*
		malloc_vreport malloc_report malloc_zone_error szone_error nanozone_error nanov2_guard_corruption_detected ___BUG_IN_CLIENT_OF_*
		default_terminate_handler default_unexpected_handler dyld4::halt dyld::halt`))

	// swiftGlue is what Swift's compiler makes to get from one function to another.
	swiftGlue = NewNames(`thunk thunk·for·* partial·apply* protocol·witness·for·* outlined·* curry·thunk·* dispatch·thunk·* __swift_* @objc·*`)
	// swiftLibrary is the standard library's types whose code is most often specialized into an app. An app may extend them too.
	swiftLibrary = NewNames(`Array.* ContiguousArray.* ArraySlice.* _ArrayBuffer* _ContiguousArray* Dictionary.* Dictionary<* _NativeDictionary.*
		__RawDictionaryStorage.* Set.* _NativeSet.* Collection.* Sequence.* RandomAccessCollection.* MutableCollection.* IndexingIterator.*
		Optional.* Range.* ClosedRange.* String.* _StringGuts.* Int.* UnsafePointer.* UnsafeMutablePointer.* UnsafeBufferPointer.*`)
)

// isSwiftMade knows the code that Swift's compiler puts into an app, which has no file. name is the location's bare function.
func isSwiftMade(l crash.Location, name string) bool {
	return l.File == "" && (swiftGlue.Has(l.Function) || swiftGlue.Has(name) || swiftLibrary.Has(name)) || strings.HasSuffix(l.File, ".swiftinterface")
}

// IsSwift reports whether a location is in Swift code.
func IsSwift(l crash.Location) bool {
	return strings.HasSuffix(l.File, ".swift") || l.Function != l.Symbol && (strings.HasPrefix(l.Symbol, "$s") || strings.HasPrefix(l.Symbol, "$S"))
}
