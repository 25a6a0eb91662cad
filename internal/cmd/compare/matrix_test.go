package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"epitaph/internal/fixture"
)

// A form is one way to build the sources in testdata. Its script leaves the file
// "out", and "twin" where llvm-symbolizer cannot read that.
type form struct {
	name, script string
	companions   string // patterns
	noInlines    bool
}

const (
	flags   = " -nostdlib -fPIC -fno-exceptions -fno-rtti -g -O2 -Wl,--build-id -Wl,-e,main -o out "
	sources = " main.cc stage.cc "
	clang   = "clang-19 -fuse-ld=lld --target=aarch64-linux-android24" + flags + sources + "-shared "
	// gold, GNU dwp and GNU objcopy are at hand only for the host.
	clangHost = clang + "--target=x86_64-linux-gnu "
	gcc       = "g++" + flags + sources + "-shared "
	gccARM    = "aarch64-linux-gnu-g++" + flags + sources + "-shared "
	collect   = "-ffunction-sections -Wl,--gc-sections "
	rustc     = "rustc --edition 2021 -g -C panic=abort -C opt-level=2 mixed.rs "
	rustLLD   = `"$(rustc --print target-libdir)/../bin/gcc-ld/ld.lld"`
)

func forms() []form {
	all := []form{
		{name: "clang -O0", script: clang + "-O0", noInlines: true},
		{name: "gcc -O0", script: gcc + "-O0", noInlines: true},
		{name: "clang executable", script: "clang-19 -fuse-ld=lld" + flags + sources + "-fno-pic -static"},
		{name: "clang PIE", script: "clang-19 -fuse-ld=lld" + flags + sources + "-pie"},
		{name: "gcc executable", script: "g++" + flags + sources + "-fno-pic -no-pie"},
		{name: "clang with GNU ld", script: clangHost + collect + "-fuse-ld=bfd"},
		{name: "clang cold parts", script: clang + "-mllvm -hot-cold-split -mllvm -hotcoldsplit-threshold=0"},
		{name: "clang block sections", script: clangHost + "-fbasic-block-sections=all"},
		{name: "zdebug", script: gcc + "&& cp out twin && objcopy --compress-debug-sections=zlib-gnu out"},
		{name: "debug file by build id", companions: "other", script: clang + "&& cp out twin && " + splitOff},
		{name: "debug file by link", companions: "other",
			script: clang + "-Wl,--build-id=none && cp out twin && " + splitOff + " && llvm-objcopy-19 --add-gnu-debuglink=other out"},
		{name: "dwz", script: gcc + "&& cp out twin && dwz out"},
		{name: "dwz with altlink", companions: "common", script: gcc + "&& cp out twin && cp out other && dwz -m common out other"},
		{name: "dwz with debug_sup", companions: "common", script: gcc + "&& cp out twin && cp out other && dwz -5 -m common out other"},
		{name: "dwz after LTO", companions: "common", script: gcc + "-flto && cp out twin && cp out other && dwz -m common out other"},
		{name: "GNU dwp", companions: "*.dwp", script: gcc + "-gdwarf-4 -gsplit-dwarf && dwp -o out.dwp *.dwo && " + gcc + "-gdwarf-4 -o twin"},
		{name: "dwp inside the file", script: clang + "-o twin && " + clang + "-gsplit-dwarf && llvm-dwp-19 -e out -o package && " +
			"for s in cu_index info.dwo abbrev.dwo str.dwo str_offsets.dwo; do " +
			"llvm-objcopy-19 --dump-section .debug_$s=part package && llvm-objcopy-19 --add-section .debug_$s=part out; done"},
		{name: "rustc", script: rustc + "--crate-type cdylib -o out"},
		{name: "rustc v0", script: rustc + "--crate-type cdylib -C symbol-mangling-version=v0 -C dwarf-version=5 -o out"},
		{name: "rustc dwp", companions: "*.dwp", script: rustc + "--crate-type cdylib -C split-debuginfo=packed -o out"},
		{name: "LTO across C and Rust", script: rustc + "--crate-type lib --emit obj -C linker-plugin-lto -o mixed.o && " +
			"clang-19 -g -O2 -fPIC -flto=thin -c scale.c && " + rustLLD + " -shared -Bsymbolic mixed.o scale.o -o out"},
		{name: "go", script: "go build -o out hello.go"},
	}
	add := func(name, command string, options ...string) {
		for _, option := range options {
			all = append(all, form{name: name + " " + option, script: command + option})
		}
	}
	add("clang", clang, "-O1", "-O3", "-Os", "-Oz", "-gdwarf-2", "-gdwarf-3", "-gdwarf-4", "-gdwarf-5", "-gdwarf-4 -gdwarf64",
		"-gdwarf-5 -gdwarf64", "-gline-tables-only", "-gdwarf-aranges", "-flto", "-flto=thin -gdwarf-5", collect, collect+"-gdwarf-5",
		collect+"-Wl,--icf=all", "-gz=zlib", "-gz=zstd", "-gdwarf-5 -fdebug-types-section", "-gdwarf-5 -mllvm -minimize-addr-in-v5=Form")
	add("gcc", gcc, "-O3", "-Os", "-gdwarf-2", "-gdwarf-3", "-gdwarf-4", "-gdwarf-5", "-gdwarf64", "-g1", "-g3", "-flto",
		collect, collect+"-gdwarf-4", "-gz=zlib", "-gdwarf-4 -fdebug-types-section", collect+"-fno-ipa-icf -fuse-ld=gold -Wl,--icf=all")
	add("gcc arm64", gccARM, "-O2", "-flto", "-mbig-endian", "-gdwarf-4 -Os")
	for _, target := range []string{"armv7a-linux-androideabi24 -mthumb", "armv7a-linux-androideabi24 -marm", "i686-linux-android24",
		"x86_64-linux-android24", "riscv64-linux-android35", "mips-linux-gnu", "mips64el-linux-gnuabi64", "aarch64_be-linux-gnu"} {
		add("clang "+target, clang+collect+"--target="+target+" ", "-gdwarf-4", "-gdwarf-5")
	}
	return append(append(all, splitForms()...), append(machOForms(), windowsForms()...)...)
}

const splitOff = "llvm-objcopy-19 --only-keep-debug out other && llvm-objcopy-19 --strip-all out"

func splitForms() (all []form) {
	compilers := []struct{ name, command string }{
		{"clang", clang}, {"clang 64-bit", clang + "-gdwarf64 "}, {"clang MIPS", clang + "--target=mips-linux-gnu "}, {"gcc", gcc},
	}
	for _, compiler := range compilers {
		for _, version := range []string{"-gdwarf-4", "-gdwarf-5"} {
			command := compiler.command + collect + version
			// The .dwo files are renamed, since they must be found by id.
			script := command + " -o twin && " + command + " -gsplit-dwarf && for f in *.dwo; do mv $f moved-$f; done"
			name := compiler.name + " " + version
			all = append(all, form{name: name + " dwo", script: script, companions: "*.dwo"})
			if compiler.name == "clang" { // llvm-dwp-19 packs only 32-bit, little-endian units
				all = append(all, form{name: name + " dwp", script: script + " && llvm-dwp-19 *.dwo -o out.dwp", companions: "*.dwp"})
			}
		}
	}
	return all
}

func (f form) build(t *testing.T) subject {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata")); err != nil {
		t.Fatal(err)
	}
	fixture.Run(t, dir, "sh", "-c", f.script)
	s := subject{file: filepath.Join(dir, "out")}
	if strings.Contains(f.script, "twin") {
		s.twin = filepath.Join(dir, "twin")
	}
	if f.companions != "" {
		if s.companions, _ = filepath.Glob(filepath.Join(dir, f.companions)); s.companions == nil {
			t.Fatalf("the build left no %s", f.companions)
		}
	}
	return s
}

func TestMatrix(t *testing.T) {
	for _, f := range forms() {
		t.Run(f.name, func(t *testing.T) {
			t.Parallel()
			o, err := compare(f.build(t), 1000)
			if err != nil {
				t.Fatal(err)
			}
			if o.withLine < 50 || o.inlined == 0 && !f.noInlines {
				t.Errorf("too little to compare: %s", o)
			}
			if len(o.byVerdict[different]) > 0 {
				var text strings.Builder
				o.print(&text, different, 2)
				t.Errorf("%s\n%s", o, &text)
			}
		})
	}
}

func TestWrongAnswersAreNoticed(t *testing.T) {
	s := form{script: clang + "-o twin && sed -i '1i\\\\' stage.cc && " + clang}.build(t)
	if o, err := compare(s, 1000); err != nil || len(o.byVerdict[different]) == 0 {
		t.Errorf("with every line of a file moved by one: %s, %v", o, err)
	}
}
