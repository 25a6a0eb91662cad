package platform

import (
	"cmp"
	"slices"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/java"
)

// Java code is known by its package.
var (
	javaSystem = NewNames(`java.* javax.* jdk.* sun.* com.sun.* android.* dalvik.* libcore.* org.apache.harmony.* org.json.* org.xmlpull.*
		com.android.internal.* com.android.server.* com.android.okhttp.* com.android.org.* com.android.icu.* com.android.i18n.* com.android.webview.*`)
	// javaLibraries ship with an app, and so are in its mapping.
	javaLibraries = NewNames(`androidx.* android.support.* android.arch.* android.databinding.* j$.* javax.inject.* kotlin.* kotlinx.* _COROUTINE.* scala.* groovy.*
		com.google.android.gms.* com.google.android.material.* com.google.android.play.* com.google.android.exoplayer2.* com.google.android.datatransport.*
		com.google.firebase.* com.google.common.* com.google.gson.* com.google.protobuf.* com.android.billingclient.* com.android.volley.*
		okhttp3.* okio.* retrofit2.* com.squareup.okhttp.* com.squareup.moshi.* com.squareup.picasso.* com.bumptech.glide.* coil.* dagger.* org.koin.* io.reactivex.* rx.*
		io.ktor.* io.grpc.* io.netty.* com.fasterxml.jackson.* org.springframework.* org.junit.* junit.* org.gradle.* org.slf4j.*
		com.unity3d.* bitter.jnibridge.* io.flutter.* com.facebook.react.* com.facebook.jni.* com.facebook.soloader.* org.chromium.*`)
)

// JavaOwner says whose code a class or a method is.
func JavaOwner(name string) crash.Owner {
	switch {
	case javaLibraries.Has(name):
		return crash.Runtime
	case javaSystem.Has(name):
		return crash.System
	}
	return ""
}

// JavaCallOwner also knows the shrunk code that Android loads into every app, by what stands for its files:
// "chromium-TrichromeWebViewGoogle.aab-stable-604519333", ":com.google.android.gms.dynamite_measurementdynamite@231516044".
func JavaCallOwner(call java.Call) crash.Owner {
	if call.Class == "J.N" || strings.HasPrefix(call.File, "chromium-") || strings.HasPrefix(call.File, ":com.google.android.gms") {
		return crash.System
	}
	return JavaOwner(call.Class)
}

// DedupedMark follows a method's name in a tombstone if ART's compiler gave its code to other methods too.
const DedupedMark = " [DEDUPED]"

// JavaCall returns the Java method that a log prints for a frame, as a line of Java's or as "base.odex (a.b.c+12)".
func JavaCall(f *crash.Frame) (java.Call, bool) {
	if f.Text != "" {
		return java.ParseFrame(f.Text)
	}
	isPackage := IsArchive(f.Module) || strings.HasSuffix(f.Module, ".zip") || strings.HasSuffix(f.Module, ".dm")
	inMemory := IsJIT(f.Module) || IsMapping(f) || f.Module == "" && strings.HasPrefix(f.Path, "<anonymous") || strings.HasPrefix(f.Path, "/proc/self/fd/")
	if len(f.Printed) != 1 || !IsManaged(f.Module) && !inMemory && (!isPackage || !f.ID.IsZero()) {
		return java.Call{}, false
	}
	if !IsManaged(f.Module) && f.FileAddress.Valid && f.Depth() > crash.TellsNothing { // a library in the APK has answered: Go's names have dots too
		return java.Call{}, false
	}
	call, ok := java.ParseMethod(strings.TrimSuffix(cmp.Or(f.Printed[0].Symbol, f.Printed[0].Function), DedupedMark))
	return call, ok && call.Method != "cold" // the rest of a C function
}

// IsOwnJava reports whether a judged frame is Java code of the app's own.
func IsOwnJava(f *crash.Frame) bool { return IsShippedJava(f) && f.Owner == "" }

// IsShippedJava reports whether a judged frame is Java code that comes with the app, and is in its sources or a library's.
func IsShippedJava(f *crash.Frame) bool {
	if f.Kind != crash.ManagedCode || f.Owner == crash.System || f.Status == crash.Generated {
		return false
	}
	_, isJava := JavaCall(f)
	return isJava
}

// JavaChainOwner is the user if they wrote any of the calls that were inlined into one frame.
func JavaChainOwner(chain []crash.Location) crash.Owner {
	if slices.ContainsFunc(chain, func(l crash.Location) bool { return JavaOwner(l.Function) == "" }) {
		return ""
	}
	return crash.Runtime
}

// IsJNIError reports whether an abort message is the Java runtime's own, which names classes and methods.
func IsJNIError(said string) bool {
	return hasPart(said, "JNI DETECTED ERROR", "JNI ERROR", "JNI FatalError", "ending exception", "FATAL ERROR in native method", "Throwing new exception")
}
