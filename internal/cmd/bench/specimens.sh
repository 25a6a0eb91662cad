# Builds the files of specimens.go in the current folder. $1 is the top of the checkout. The crasher's sources are here already.
top=$1
cp "$top"/static/example/{tombstone.txt,libatlas.so,src/tiles.cc,src/ring.h} .
cp "$top"/internal/retrace/testdata/{logcat.txt,mapping.txt} .
id=$(llvm-readelf-19 -n libatlas.so | sed -n 's/.*Build ID: //p')
tiles="-g -O2 -fno-exceptions -fno-rtti -fno-stack-protector -fno-unroll-loops -fno-vectorize -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer"

# returns prints where each call in a file returns to, less a base.
returns() {
	llvm-objdump-19 -d --no-show-raw-insn "$1" | grep -A1 -P '\t(bl|call[lq]?)\t' | grep -oP '^ *\K[0-9a-f]+(?=:(?!.*\t(bl|call)))' |
		while read -r at; do echo $((0x$at - $2)); done
}

# atlas builds the example again, with the same code and id, into a folder.
atlas() {
	mkdir "$1"
	clang-19 --target=aarch64-linux-android24 -nostdlib -fuse-ld=lld -shared -fPIC -fvisibility=hidden $tiles "${@:2}" \
		-Wl,--build-id=0x"$id" -Wl,-soname,libatlas.so tiles.cc -o "$1"/libatlas.so
}
atlas dwarf2 -gdwarf-2
atlas dwarf4 -gdwarf-4 -fdebug-types-section
atlas dwarf64 -gdwarf64 -gpubnames
atlas split4 -gdwarf-4 -gsplit-dwarf
atlas split5 -gsplit-dwarf
for form in split4 split5; do
	mv $form/*.dwo $form/tiles.dwo
	llvm-dwp-19 $form/tiles.dwo -o $form/libatlas.so.dwp
done
for option in compress-debug-sections={zlib,zstd} only-keep-debug strip-{debug,sections,all}; do
	mkdir "${option#*=}"
	llvm-objcopy-19 --"$option" libatlas.so "${option#*=}"/libatlas.so
done
mkdir mini
llvm-objcopy-19 --only-keep-debug strip-debug/libatlas.so - | xz >mini/symbols.xz
llvm-objcopy-19 --add-section .gnu_debugdata=mini/symbols.xz strip-all/libatlas.so mini/libatlas.so

# Programs that are crashed for their cores.
gcc -g -O2 -shared -fPIC berth.c -o libberth.so
gcc -g -O2 harbour.c -o harbour -L. -lberth -Wl,-rpath,"$PWD" -pthread
env -i "$(command -v lldb-19)" -x -b -o 'settings set target.disable-aslr false' -o run \
	-k 'process save-core --plugin-name=minidump --style=stack linux.dmp' -k kill harbour
mkdir dwz
cp libberth.so dwz/
cp libberth.so dwz/twin.so
(cd dwz && dwz -m common.debug libberth.so twin.so)
echo 'extern "C" int Java_org_fernway_atlas_MapView_render(void *, void *, bool, int);
extern "C" void _start() { for (;;) Java_org_fernway_atlas_MapView_render(0, 0, true, 3); }
extern "C" void __aeabi_unwind_cpp_pr0() {}
extern "C" void __aeabi_unwind_cpp_pr1() {}
extern "C" void __aeabi_memclr8() {}' >start.cc
for target in aarch64-linux-gnu arm-linux-gnueabihf i386-linux-gnu; do
	clang-19 --target=$target -nostdlib -static -fuse-ld=lld -funwind-tables $tiles -Wl,--build-id tiles.cc start.cc -o atlas-${target%%-*}
done

# A kernel module, whose DWARF has yet to be relocated.
echo '[[gnu::section(".gnu.linkonce.this_module")]] char module[8]; [[gnu::section(".modinfo")]] const char info[] = "name=berth";
int moor(int *berth) { return berth[16]; }' >module.c
clang-19 --target=x86_64-linux-gnu -g -O2 -c module.c -o berth.ko
printf 'BUG: kernel NULL pointer dereference, address: 0000000000000040\nRIP: 0010:moor+0x0/%#x [berth]\n' \
	0x"$(llvm-nm-19 -S berth.ko | awk '/ moor$/ { print $2 }')" >oops.txt

# Apple.
for target in arm64-apple-ios14 x86_64-apple-macos14; do
	cpu=${target%%-*} system=${target##*-}
	mkdir $cpu
	clang-19 --target=$target $tiles -funwind-tables -c tiles.cc -o $cpu/tiles.o
	ld64.lld-19 -dylib -arch $cpu -platform_version "${system%14}" 14 14 -undefined dynamic_lookup $cpu/tiles.o -o $cpu/Atlas
done
llvm-lipo-19 -create arm64/Atlas x86_64/Atlas -output Atlas
dsymutil-19 arm64/Atlas x86_64/Atlas
llvm-lipo-19 -create {arm64,x86_64}/Atlas.dSYM/Contents/Resources/DWARF/Atlas -output Atlas.dwarf
uuid=$(llvm-dwarfdump-19 --uuid arm64/Atlas | cut -d' ' -f2)
cat >Atlas.ips <<END
{"bug_type":"309","os_version":"iPhone OS 17.3 (21D50)","bundleID":"org.fernway.atlas"}
{"cpuType":"ARM-64","exception":{"type":"EXC_BAD_ACCESS","signal":"SIGSEGV","subtype":"KERN_INVALID_ADDRESS at 0x10"},"faultingThread":0,
"threads":[{"triggered":true,"threadState":{"x":[{"value":0}]},"frames":[$(printf '{"imageOffset":%d,"imageIndex":0}\n' $(returns arm64/Atlas 0) | paste -sd,)]}],
"usedImages":[{"base":4372807680,"size":65536,"uuid":"$uuid","name":"Atlas","path":"/private/var/Atlas.app/Atlas"}]}
END

# Windows.
for cpu in x86_64 i686 aarch64; do
	mkdir win-$cpu
	clang-19 --target=$cpu-windows-msvc $tiles -funwind-tables -c tiles.cc -o win-$cpu/tiles.o
	lld-link-19 /dll /noentry /nodefaultlib /debug /base:0x10000000 /timestamp:1700000000 /export:Java_org_fernway_atlas_MapView_render \
		/out:win-$cpu/atlas.dll win-$cpu/tiles.o
	printf 'atlas.dll+%#x\n' $(returns win-$cpu/atlas.dll 0x10000000) >win-$cpu/log.txt
done
mkdir mingw
clang-19 --target=x86_64-w64-mingw32 $tiles -nostdlib -fuse-ld=lld -shared -Wl,--image-base=0x10000000,--entry= tiles.cc -o mingw/atlas.dll
printf 'atlas.dll+%#x\n' $(returns mingw/atlas.dll 0x10000000) >mingw/log.txt

# A Windows dump that stands in draw_frame, over a stack full of the return address in its caller.
words() { for value; do printf '%016x' "$value" | fold -w2 | tac | tr -d '\n'; done; }
zeros() { printf "%0$((2 * $1))d" 0; }
read -r inner outer < <(returns win-x86_64/atlas.dll 0 | xargs)
context=$(zeros 152)$(words 0x12f000 0x12f020)$(zeros 80)$(words "$inner")$(zeros 976)
record=$(llvm-readobj-19 --coff-debug-directory win-x86_64/atlas.dll | sed -n 's/.*PDBGUID: //p' | tr -dc 0-9A-F |
	sed -E 's/(..)(..)(..)(..)(..)(..)(..)(..)/\4\3\2\1\6\5\8\7/')
yaml2obj-19 -o windows.dmp <<END
--- !minidump
Streams:
  - {Type: SystemInfo, Processor Arch: AMD64, Platform ID: Win32NT, Major Version: 10, CPU: {Vendor ID: GenuineIntel, Version Info: 0, Feature Info: 0}}
  - Type: ModuleList
    Modules:
      - {Base of Image: 0x10000000, Size of Image: $(llvm-readobj-19 -h win-x86_64/atlas.dll | sed -n 's/.*SizeOfImage: //p'), Time Date Stamp: 1700000000,
         Module Name: 'C:\atlas\atlas.dll', CodeView Record: '52534453${record}01000000$(printf 'atlas.pdb\0' | od -An -tx1 | tr -d ' ')'}
  - Type: ThreadList
    Threads:
      - {Thread Id: 7, Context: '$context', Stack: {Start of Memory Range: 0x12f000, Content: '$(words $(yes "$outer" | head -24))'}}
  - Type: Exception
    Thread ID: 7
    Exception Record: {Exception Code: 0xC0000005, Exception Address: $inner, Number of Parameters: 2, Parameter 0: 0, Parameter 1: 16}
    Thread Context: '$context'
END

# WebAssembly, which traps in Node.
echo 'extern "C" [[clang::export_name("start")]] long start(atlas::TileCache *cache) { return cache->evict(); }' | cat tiles.cc - >web.cc
clang-19 --target=wasm32 -g -O2 -nostdlib -Wl,--no-entry web.cc -o atlas.wasm
node -e 'new WebAssembly.Instance(new WebAssembly.Module(fs.readFileSync("atlas.wasm"))).exports.start(0x7ffffff0)' 2>wasm.txt || true

# Java.
java=$top/internal/retrace/testdata/src
javac -source 8 -target 8 -d classes -sourcepath "$java" "$java"/org/fernway/dial/Main.java
proguard -injars classes -outjars shrunk.jar -dontwarn -dontpreverify -dontoptimize -printmapping proguard.txt -keepattributes SourceFile,LineNumberTable \
	-renamesourcefileattribute SourceFile -keep 'class org.fernway.dial.Main { public static void main(java.lang.String[]); }'
env -i "$(command -v java)" -noverify -cp shrunk.jar org.fernway.dial.Main 2>java.txt || true

# Archives.
mkdir -p lib/arm64-v8a package/DEBIAN
cp libatlas.so lib/arm64-v8a/
zip -qr symbols.zip lib
zip -qr0 app.apk lib
zip -qr -fz zip64.zip lib
zip -q nested.zip app.apk
zip -q bugreport.zip tombstone.txt
tar cf symbols.tar lib
gzip -k symbols.tar libatlas.so tombstone.txt
xz -k symbols.tar
zstd -q symbols.tar
lz4 -q symbols.tar symbols.tar.lz4
cp -r lib package/
printf 'Package: atlas\nVersion: 1\nArchitecture: arm64\nMaintainer: Fernway\nDescription: Atlas\n' >package/DEBIAN/control
dpkg-deb -b package atlas.deb

# Our own exports.
epitaph="$top/bin/epitaph --no-system tombstone.txt libatlas.so"
$epitaph --format json -o report.json
$epitaph --format text -o report.txt
$epitaph --format markdown -o report.md
$epitaph --format html -o report.html
# Only a bundle's head is read. Damage to the megabytes of page after it would try nothing.
for format in bundle symbol-bundle; do
	$epitaph --format $format | sed 's|</head>.*|</head>|; T; q' >$format.html
done
# Breakpad's text is that of a symbol bundle, since Debian has no dump_syms.
"$top"/bin/epitaph linux.dmp libberth.so --format symbol-bundle |
	grep -oP '<meta name="epitaph-symbols" content="\K[^"]+' | base64 -d | gunzip >libberth.so.sym
