# Builds the page's example, and crashes it under qemu for its tombstone. Both outputs are committed.
.PHONY: all
all:
	clang-19 --target=aarch64-linux-android24 -nostdlib -fuse-ld=lld -shared -fPIC -g -O2 -fno-exceptions \
		-fvisibility=hidden -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer -fno-unroll-loops -fno-vectorize \
		-ffile-prefix-map=$(CURDIR)=/atlas -Wl,--build-id=sha1 -Wl,-soname,libatlas.so src/tiles.cc -o libatlas.so
	chmod -x libatlas.so
	aarch64-linux-gnu-gcc src/host.c libatlas.so -o host
	env -i "$$(command -v qemu-aarch64)" -L /usr/aarch64-linux-gnu -E LD_LIBRARY_PATH=. host \
		$$(llvm-readelf-19 -n libatlas.so | sed -n 's/.*Build ID: //p') > tombstone.txt
	rm host
