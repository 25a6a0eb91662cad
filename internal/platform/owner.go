package platform

import (
	"slices"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/memo"
)

// Modules are known by their stems.
var (
	runtimeModules = NewNames(`libflutter libunity libmono* libcoreclr libclrjit libhostfxr libhostpolicy
		libSystem.* libxamarin* libclang_rt.* libasan libtsan libubsan liblsan libhwasan libc++_shared
		libhermes libjsc libreactnative libjvm libjava libjli node libnode libpython* python python2* python3*`)
	vendorModules = NewNames(`libGLES_* libGLESv1_CM_* libGLESv2_adreno libGLESv2_mtk libGLESv2_POWERVR* libEGL_adreno
		libEGL_mtk libgsl libadreno* libllvm-glnext libllvm-qcom libllvm-qgl libmali* libsrv_um libIMGegl libPVR* vulkan.*
		libcuda libnvidia-* libGLX_nvidia libnvcuvid`)
	systemModules = NewNames(`libc libm libdl librt libpthread libc++ libc++abi libstdc++ libgcc_s ld ld-linux* ld-musl-* ld-android
		linker linker64 vdso linux-vdso linux-gate app_process app_process32 app_process64 appspawn
		libart libartbase libdvm libopenjdk* libjavacore libsigchain libnativeloader libnativehelper libnativebridge
		libandroid libandroid_runtime libandroidfw libbinder libbinder_ndk libcutils libutils liblog libhwui libgui libui
		libEGL libGLESv1_CM libGLESv2 libGLESv3 libvulkan libaaudio* libOpenSLES libwilhelm libmediandk libstagefright*
		libaudioclient libwebviewchromium libmonochrome* libbase libart-compiler libartpalette libdexfile libunwindstack libandroid_servers
		libhidlbase libnativewindow libjnigraphics libminikin libmedia_jni libcamera_client libcamera2ndk libjavacrypto libnetd_client
		libperfetto_hprof libadbconnection libneuralnetworks`)

	vendorFolders = []string{"/vendor/", "/odm/", "/system/vendor/", "/chip_prod/"}
	systemFolders = []string{"/system/", "/system_ext/", "/product/", "/apex/", "/data/dalvik-cache/", "/lib/", "/lib32/", "/lib64/", "/usr/lib/", "/usr/lib32/", "/usr/lib64/"}
	// Programs and packages installed among the system's files are somebody's own.
	programFolders = []string{"/app/", "/priv-app/", "/bin/", "/site-packages/", "/dist-packages/", "/node_modules/"}
)

// OwnerOf says whose code a module is. A library that an app ships is the app's, whatever it is called.
func OwnerOf(module, path string) crash.Owner { return knownOwner([2]string{module, path}) }

var knownOwner = memo.Of(func(of [2]string) crash.Owner { return ownerOf(of[0], of[1]) })

func ownerOf(module, path string) crash.Owner {
	if owner, ok := appleOwner(module, path); ok {
		return owner
	}
	if owner, isWindows := windowsOwner(module, path); isWindows {
		return owner
	}
	stem := ParseName(module).Stem
	inFolder := func(folder string) bool { return strings.HasPrefix(path, folder) }
	within := func(folder string) bool { return strings.Contains(path, folder) }
	switch {
	case module == "":
		return ""
	case IsManaged(module) || within("webview") && within("/com.") || within("/Trichrome") || within(".trichromelibrary") || within("/WebViewGoogle"):
		return crash.System
	case strings.HasPrefix(stem, "libmonochrome"):
		return crash.System
	case runtimeModules.Has(stem):
		return crash.Runtime
	case slices.ContainsFunc(vendorFolders, inFolder) && !within("/bin/") || vendorModules.Has(stem):
		return crash.Vendor
	case inFolder("/data/app") || within(".apk!"):
		return ""
	case slices.ContainsFunc(systemFolders, inFolder) && !slices.ContainsFunc(programFolders, within) && !isPrivateFolder(path):
		return crash.System
	case systemModules.Has(stem) && (!isCommonName(stem) || !within("/")):
		return crash.System
	}
	return ""
}

// isCommonName reports whether programs have libraries of their own by the name of this one of Android's.
func isCommonName(stem string) bool {
	return stem == "libbase" || stem == "libutils" || stem == "liblog" || stem == "libgui" || stem == "libui"
}

// sharedFolders are those under /usr/lib that are no one program's.
var sharedFolders = NewNames("python* perl* ruby jvm gcc llvm* clang wsl debug dri gconv security tls i686 sse2 haswell glibc-hwcaps lib* .. . system swift")

// isPrivateFolder knows /usr/lib/PACKAGE/, where distributions have a program keep its own libraries.
func isPrivateFolder(path string) bool {
	rest, found := strings.CutPrefix(strings.Replace(path, "/lib64/", "/lib/", 1), "/usr/lib/")
	folder, _, isBelow := strings.Cut(rest, "/")
	return found && isBelow && !strings.Contains(folder, "-linux-") && !sharedFolders.Has(folder)
}

// MayBeInstalled reports whether only its folder says that a module is the system's. On Linux, people install their own libraries there.
func MayBeInstalled(c *crash.Crash, m *crash.Module) bool {
	system := SystemOf(c)
	return m.Owner == crash.System && system != Android && system != HarmonyOS && strings.Contains(m.Name, ".so") &&
		!systemModules.Has(ParseName(m.Name).Stem) && !runtimeLibraries.Has(m.Name)
}

// IsFromDistribution reports whether a debug file lies where a distribution's packages or its server put them.
func IsFromDistribution(file string) bool {
	return hasPart(file, "lib/debug/", ".build-id/", "debuginfod", ".deb!", ".ddeb!")
}
