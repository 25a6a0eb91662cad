# Builds the page's other examples on x86-64 Linux, and crashes each for its log. The outputs are committed.
# A comment such as "// crash 2" in a source marks the line that the tests expect at that depth.
.PHONY: all linux apple windows java
all: linux apple windows java

# The program runs with its addresses fixed. Its folder and its pid are then replaced.
linux:
	cd linux && clang++-19 -g -O1 -fsanitize=address -shared-libasan -fno-exceptions -fno-omit-frame-pointer -nostdlib++ -fuse-ld=lld \
		-ffile-prefix-map=$(CURDIR)/linux=/quill -Wl,--build-id=sha1 src/mixer.cc -o quill
	cd linux && env -i LD_LIBRARY_PATH="$$(clang-19 -print-resource-dir)/lib/linux" ASAN_OPTIONS=symbolize=0:print_legend=0 \
		setarch -R ./quill 2>&1 | sed -E 's|$(CURDIR)/linux|/opt/quill|; s/==[0-9]+==/==3301==/; /^SUMMARY/q' > asan.txt
	cd linux && llvm-objcopy-19 --only-keep-debug quill quill.debug && chmod -x quill.debug && rm quill

# The linker hashes its output for the UUID, in pieces whose number depends on its threads.
apple:
	cd apple && clang-19 --target=arm64-apple-ios14 -g -O2 -fno-exceptions -fno-stack-protector -ffile-prefix-map=$(CURDIR)/apple=/fernlog -c src/outline.cc
	cd apple && ZERO_AR_DATE=1 ld64.lld-19 --threads=1 -arch arm64 -platform_version ios 14 14 -oso_prefix . outline.o -o Fernlog
	cd apple && dsymutil-19 --flat -oso-prepend-path . Fernlog -o dwarf
	mkdir -p apple/Fernlog.app.dSYM/Contents/Resources/DWARF
	mv apple/dwarf apple/Fernlog.app.dSYM/Contents/Resources/DWARF/Fernlog
	cd apple && clang-19 --target=aarch64-linux-gnu -fuse-ld=lld -static host.c -o host
	cd apple && qemu-aarch64 host Fernlog $$(llvm-objdump-19 --macho -p Fernlog | sed -n 's/ *entryoff //p') \
		$$(llvm-dwarfdump-19 --uuid Fernlog | cut -d' ' -f2 | tr -d - | tr A-F a-f) > Fernlog.crash
	cd apple && rm outline.o Fernlog host

# A PDB records the linker's command and folder, for which /pdbsourcepath stands in.
windows:
	cd windows && clang-19 --target=x86_64-windows-msvc -g -gcodeview -gno-codeview-command-line -O2 -fno-exceptions -fno-rtti \
		-ffile-compilation-dir='C:\mosaic' -Xclang -object-file-name=grid.obj -c src/grid.cc -o grid.obj
	cd windows && lld-link-19 /entry:main /subsystem:console /nodefaultlib /debug /Brepro /filealign:4096 \
		'/pdbsourcepath:C:\mosaic' /pdbaltpath:mosaic.pdb /out:mosaic.exe grid.obj
	cd windows && clang-19 host.c -o host
	cd windows && ./host mosaic.exe $$(llvm-readobj-19 -h mosaic.exe | sed -n 's/ *AddressOfEntryPoint: //p') \
		$$(llvm-pdbutil-19 dump --summary mosaic.pdb | sed -n 's/ *GUID: //p' | tr -d '{}-') > windbg.txt
	cd windows && rm grid.obj mosaic.exe host

java:
	cd java && javac --release 8 -d classes src/*.java
	cd java && proguard -injars classes -outjars shrunk.jar -dontwarn -dontnote -dontoptimize -printmapping mapping.txt -repackageclasses \
		-keepattributes SourceFile,LineNumberTable -renamesourcefileattribute SourceFile \
		-keep 'class **.Planner { public static void main(java.lang.String[]); }'
	cd java && ! env -i "$$(command -v java)" -cp shrunk.jar org.fernway.transit.Planner 2> trace.txt
	cd java && rm -r classes shrunk.jar
