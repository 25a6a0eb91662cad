package files

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"epitaph/internal/message"
)

func TestContainers(t *testing.T) {
	lib := library(t)
	const symbols = "BUNDLE-METADATA/com.android.tools.build.debugsymbols/arm64-v8a/libfoo.so.dbg"
	long := strings.Repeat("folder/", 30) + "库.so"
	tests := []struct{ name, script, path string }{
		{"stored.apk", "zip -qr -n .so $out lib", "lib/arm64-v8a/libfoo.so"},
		{"deflated.apk", "zip -qr $out lib", "lib/arm64-v8a/libfoo.so"},
		{"app.aab", "jar -cMf $out BUNDLE-METADATA", symbols}, // jar writes sizes after the data
		{"sdk.aar", "jar -cMf $out jni", "jni/arm64-v8a/libfoo.so"},
		{"entry.hap", "zip -qr0 $out libs", "libs/arm64-v8a/libfoo.so"},
		{"native-debug-symbols.zip", "zip -qr $out arm64-v8a", "arm64-v8a/libfoo.so.sym"},
		{"unity.symbols.zip", "zip -qr9 $out arm64-v8a", "arm64-v8a/libil2cpp.sym.so"},
		{"foo-1.0-cp312-cp312-manylinux_2_28_aarch64.whl", "zip -qrD $out foo", "foo/_foo.cpython-312-aarch64-linux-gnu.so"},
		{"zip64.zip", "zip -qr -fz $out obj", "obj/libfoo.so"},
		{"piped.zip", "zip -qr - obj | cat > $out", "obj/libfoo.so"},
		{"commented.zip", "echo a comment | zip -qrz $out obj", "obj/libfoo.so"},
		{"links.zip", "ln -s libfoo.so obj/libfoo.so.1; zip -qry $out obj", "obj/libfoo.so"},
		{"gnu.tar", "tar -c --format=gnu -f $out folder", long},
		{"pax.tar", "tar -c --format=pax -f $out folder", long},
		{"v7.tar", "tar -c --format=v7 -f $out obj", "obj/libfoo.so"},
		{"links.tar", "ln -s libfoo.so obj/a; ln obj/libfoo.so obj/z; mkfifo obj/pipe; tar -c --sort=name -f $out obj", "obj/libfoo.so"},
		{"symbols.tar.gz", "tar -czf $out ./obj", "obj/libfoo.so"},
		{"members.tar.gz", "tar -cf t obj; (head -c 9000 t | gzip; tail -c +9001 t | gzip) > $out", "obj/libfoo.so"},
		{"symbols.tar.xz", "tar -cJf $out obj", "obj/libfoo.so"},
		{"symbols.tar.zst", "tar -c --zstd -f $out obj", "obj/libfoo.so"},
		{"symbols.zip.gz", "zip -qr - obj | gzip > $out", "obj/libfoo.so"},
		{"misnamed.txt", "zip -qr $out obj", "obj/libfoo.so"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			files := expand(test.name, made(t, test.name, "out="+test.name+"; "+test.script, map[string][]byte{test.path: lib}))
			wantListing(t, files, test.name+" archive", test.name+"!"+test.path+" symbols")
			wantContent(t, files[1], lib)
			if files[1].Parent != files[0] || files[1].Size != int64(len(lib)) {
				t.Errorf("parent %v and size %d", files[1].Parent, files[1].Size)
			}
		})
	}
}

func TestArchivesInsideArchives(t *testing.T) {
	lib := library(t)
	files := expand("all.tgz", made(t, "all.tgz", `
		zip -qr0 split_config.arm64_v8a.apk lib; zip -q app.apks split_config.arm64_v8a.apk
		gzip FS/logcat.txt; zip -q bugreport.zip FS/tombstone_00 FS/logcat.txt.gz
		tar -czf all.tgz app.apks bugreport.zip`,
		map[string][]byte{"lib/libfoo.so": lib, "FS/tombstone_00": []byte(shortLog), "FS/logcat.txt": []byte(longLog)}))
	wantListing(t, files,
		"all.tgz archive",
		"all.tgz!app.apks archive",
		"all.tgz!app.apks!split_config.arm64_v8a.apk archive",
		"all.tgz!app.apks!split_config.arm64_v8a.apk!lib/libfoo.so symbols",
		"all.tgz!bugreport.zip archive",
		"all.tgz!bugreport.zip!FS/tombstone_00 text",
		"all.tgz!bugreport.zip!FS/logcat.txt.gz text")
	wantContent(t, files[3], lib)
	wantContent(t, files[5], []byte(shortLog))
	wantContent(t, files[6], []byte(longLog))
}

func TestSingleCompressedFileIsWhatItHolds(t *testing.T) {
	contents := map[Kind][]byte{Symbols: library(t), Text: []byte(longLog)}
	for _, test := range []struct{ name, script string }{
		{"a.so.gz", "gzip < in"},
		{"a.so.GZ", "head -c 9000 in | gzip; tail -c +9001 in | gzip"},
		{"padded.gz", "gzip < in; head -c 512 /dev/zero"},
		{"a.so.xz", "xz < in"},
		{"streams.xz", "head -c 9000 in | xz; tail -c +9001 in | xz"},
		{"a.so.zst", "zstd -c in"},
		{"a.so.gz.xz", "gzip < in | xz"},
		{"a.so", "gzip < in"},
	} {
		for kind, content := range contents {
			t.Run(fmt.Sprint(test.name, " ", kind), func(t *testing.T) {
				files := expand(test.name, made(t, "out", "("+test.script+") > out", map[string][]byte{"in": content}))
				wantListing(t, files, fmt.Sprint(test.name, " ", kind))
				wantContent(t, files[0], content)
			})
		}
	}
}

func TestEntrySpanIsItsDataInTheAPK(t *testing.T) {
	lib := library(t)
	apk := made(t, "a.apk", "zip -q -n .so a.apk notes libfoo.so", map[string][]byte{"notes": []byte(longLog), "libfoo.so": lib})
	if entry := expand("a.apk", apk)[2]; !bytes.Equal(apk[entry.Start:entry.End], lib) {
		t.Errorf("the library is not at %d to %d", entry.Start, entry.End)
	}
}

func TestEntryNames(t *testing.T) {
	var members []member
	for _, name := range []string{`obj\arm64\a.txt`, "__MACOSX/obj/._a.txt", "obj/.DS_Store", "obj/._b", ".git/objects/ab/cd", "/tmp/b.txt", "../c.txt", "caf\xe9", `folder\`} {
		members = append(members, member{name, []byte(shortLog), zip.Deflate})
	}
	wantListing(t, expand("z", zipOf(t, members...)), "z archive", "z!obj/arm64/a.txt text", "z!tmp/b.txt text", "z!../c.txt text", "z!caf\uFFFD text")
}

func TestUnreadableArchives(t *testing.T) {
	given := map[string][]byte{"a.so": library(t), "b.txt": []byte(longLog), "c.bin": noise(200_000)}
	for _, test := range []struct {
		name, script string
		want         []string
	}{
		{"encrypted", "zip -q -P secret - a.so b.txt", []string{"x broken archive-encrypted"}},
		{"partly encrypted", "zip -q -P secret t.zip a.so; zip -q t.zip b.txt; cat t.zip", []string{"x archive archive-encrypted", "x!b.txt text"}},
		{"bzip2 entry", "zip -q -Z bzip2 t.zip a.so; zip -q t.zip b.txt; cat t.zip", []string{"x archive", "x!a.so unsupported archive-method", "x!b.txt text"}},
		{"truncated zip", "zip -q t.zip a.so; head -c -30 t.zip", []string{"x broken archive-no-directory"}},
		{"part of a split zip", "zip -q -s 64k t.zip c.bin; cat t.z01", []string{"x broken archive-no-directory"}},
		{"empty zip", "zip -q t.zip a.so; zip -qd t.zip a.so >&2; cat t.zip", []string{"x other archive-empty"}},
		{"truncated tar", "tar -cf t a.so c.bin; head -c -99999 t", []string{"x archive file-cut-short", "x!a.so symbols", "x!c.bin other file-unknown"}},
		{"truncated tar.gz", "tar -czf t a.so c.bin; head -c -99999 t", []string{"x archive file-cut-short", "x!a.so symbols", "x!c.bin other file-unknown"}},
		{"tar.gz with a wrong checksum", "tar -czf t a.so; head -c -8 t; printf 1234; tail -c 4 t", []string{"x archive file-checksum", "x!a.so symbols"}},
		{"sparse entry", "truncate -s 1M hole; tar -cSf - hole b.txt", []string{"x archive", "x!hole unsupported archive-sparse", "x!b.txt text"}},
		{"truncated library.gz", "gzip a.so; head -c -999 a.so.gz", []string{"x broken file-cut-short"}},
		{"truncated library.xz", "xz a.so; head -c -999 a.so.xz", []string{"x broken file-cut-short"}},
		{"gzip header alone", "gzip a.so; head -c 5 a.so.gz", []string{"x broken file-cut-short"}},
		{"gzip of nothing", "gzip < /dev/null", []string{"x other file-empty"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			wantListing(t, expand("x", made(t, "out", "("+test.script+") > out", given)), test.want...)
		})
	}
}

func TestDamagedEntryLosesNothingElse(t *testing.T) {
	sound := zipOf(t, member{"a", []byte(longLog), zip.Deflate}, member{"b", []byte(longLog), zip.Store})
	a, b := expand("z", sound)[1], expand("z", sound)[2]
	damaged := func(at int64) []*File {
		data := slices.Clone(sound)
		data[at] |= 0x06 // in a deflate block's header, the reserved type
		return expand("z", data)
	}
	files := damaged(a.Start)
	wantListing(t, files, "z archive", "z!a broken file-damaged", "z!b text")
	wantContent(t, files[2], []byte(longLog))

	wantListing(t, damaged(b.Start-31), "z archive", "z!a text", "z!b broken file-damaged") // its local header

	_, err := io.ReadAll(damaged(b.Start)[2].Stream())
	wantError(t, err, message.FileChecksum)
}

func TestTruncatedLogGivesWhatPrecedesTheCut(t *testing.T) {
	files := expand("a.gz", made(t, "out", "gzip a; head -c 20000 a.gz > out", map[string][]byte{"a": []byte(longLog)}))
	wantListing(t, files, "a.gz text")
	got, err := io.ReadAll(files[0].Stream())
	wantError(t, err, message.FileCutShort)
	if len(got) < 40_000 || !strings.HasPrefix(longLog, string(got)) {
		t.Errorf("got %d bytes that should start the log", len(got))
	}
}
