package main

// machOForms need no SDK: what the system would supply is left for the loader to find.
func machOForms() (all []form) {
	const clangApple = "clang-19 -fno-exceptions -fno-rtti -g -O2 -c" + sources
	build := func(cpu, system, compile, link string) string {
		return clangApple + "--target=" + cpu + "-apple-" + system + "14 " + compile + " && ld64.lld-19 -arch " + cpu + " -platform_version " + system +
			" 14 14 -undefined dynamic_lookup main.o stage.o -o binary " + link + " && dsymutil-19 --flat binary -o out"
	}
	const stripped = " && llvm-strip-19 binary"
	return []form{
		{name: "Mach-O arm64 -O0", script: build("arm64", "ios", "-O0", "-dylib"), noInlines: true},
		{name: "Mach-O arm64 app", script: build("arm64", "ios", "-Os", "-dead_strip") + stripped, companions: "binary"},
		{name: "Mach-O arm64 DWARF 5", script: build("arm64", "macos", "-gdwarf-5", "-dylib"), companions: "binary"},
		{name: "Mach-O arm64 LTO", script: build("arm64", "ios", "-flto=thin", "-dylib -object_path_lto lto")},
		{name: "Mach-O arm64 folded", script: build("arm64", "ios", "", "-dylib --icf=all")},
		{name: "Mach-O x86-64 DWARF 2", script: build("x86_64", "macos", "-gdwarf-2", "-bundle")},
		{name: "Mach-O x86-64 DWARF 5", script: build("x86_64", "macos", "-gdwarf-5", "") + stripped, companions: "binary"},
		{name: "Mach-O universal", script: build("arm64", "macos", "", "") + " && mv out other && " + build("x86_64", "macos", "", "") +
			" && mv out twin && llvm-lipo-19 -create twin other -output out"},
	}
}
