package main

// windowsForms need no SDK and no C runtime.
func windowsForms() []form {
	const compile = "clang-19 -fno-exceptions -fno-rtti -fno-stack-protector -fno-threadsafe-statics -g -O2 -c" + sources
	msvc := func(cpu, options, link string) string {
		return compile + "--target=" + cpu + "-windows-msvc " + options + " && lld-link-19 /nodefaultlib /debug /pdb:out.pdb /out:out main.o stage.o " + link
	}
	mingw := func(cpu, machine, options, link string) string {
		return compile + "--target=" + cpu + "-w64-mingw32 " + options + " && echo 'void __main(void) {}' | clang-19 --target=" + cpu +
			"-w64-mingw32 -c -xc - -o start.o && ld.lld-19 -m " + machine + " -e main main.o stage.o start.o -o out.exe " + link + " && mv out.exe out"
	}
	const program, dll = "/entry:main", "/dll /noentry /export:main"
	return []form{
		{name: "PDB x86-64 -O0", script: msvc("x86_64", "-O0", dll), companions: "*.pdb", noInlines: true},
		{name: "PDB x86-64 with columns", script: msvc("x86_64", "-gcolumn-info", program), companions: "*.pdb"},
		{name: "PDB x86-64 folded", script: msvc("x86_64", "-ffunction-sections", dll+" /opt:ref,icf"), companions: "*.pdb"},
		{name: "PDB x86-64 LTO", script: msvc("x86_64", "-flto=thin", program+" /pdbpagesize:8192"), companions: "*.pdb"},
		{name: "PDB x86", script: msvc("i686", "", dll), companions: "*.pdb"},
		{name: "PDB arm64", script: msvc("aarch64", "-Os", program), companions: "*.pdb"},
		{name: "PDB of MinGW", script: mingw("x86_64", "i386pep", "-gcodeview", "--pdb=out.pdb"), companions: "*.pdb"},
		{name: "PE x86-64 DWARF 4", script: mingw("x86_64", "i386pep", "-gdwarf-4 -ffunction-sections", "--gc-sections")},
		{name: "PE x86 DWARF 5", script: mingw("i686", "i386pe", "-gdwarf-5", "")},
		{name: "PE arm64 DWARF 5", script: mingw("aarch64", "arm64pe", "-gdwarf-5", "")},
		{name: "PE with a debug file", script: mingw("x86_64", "i386pep", "", "") + " && cp out twin && " + splitOff, companions: "other"},
	}
}
