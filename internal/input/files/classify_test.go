package files

import (
	"bytes"
	"image"
	"image/jpeg"
	"image/png"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
	"google.golang.org/protobuf/encoding/protowire"
)

func encoded(t *testing.T, as encoding.Encoding, text string) string {
	t.Helper()
	out, err := as.NewEncoder().String(text)
	must(t, err)
	return out
}

func TestSavedFormsOfText(t *testing.T) {
	for name, text := range map[string]string{
		"UTF-8 with a BOM":     "\uFEFF" + longLog,
		"UTF-16LE":             encoded(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), longLog),
		"UTF-16BE in Chinese":  encoded(t, unicode.UTF16(unicode.BigEndian, unicode.UseBOM), strings.Repeat("崩溃。、我", 900)+shortLog),
		"GBK":                  encoded(t, simplifiedchinese.GBK, strings.Repeat("崩溃了", 900)+shortLog),
		"CR CR LF":             strings.ReplaceAll(shortLog, "\n", "\r\r\n"),
		"colours":              strings.ReplaceAll(longLog, " I ", "\x1b[32m I \x1b[0m"),
		"stray bytes":          "\x00\xff\x01\xfe" + strings.ReplaceAll(longLog, "is", "\x00\x80\x02"),
		"a few NULs first":     strings.Repeat("\x00", 100) + shortLog,
		"NULs to a block end":  strings.Repeat("\x00", 2*headSize-1) + longLog,
		"9 MiB of NULs first":  strings.Repeat("\x00", 9<<20) + shortLog,
		"NULs last":            shortLog + strings.Repeat("\x00", 1<<20),
		"one address":          "0x1234",
		"prose like a header":  "MODULE libfoo.so crashed again\n" + shortLog,
		"prose like a program": "MZ" + longLog,
		"a JSON log":           `{"message": "#00 pc 1234 libfoo.so"}`,
		"another schema":       `{"schema": "https://example.org/s.json"}`,
		"a saved web page":     `<!doctype html><meta name="viewport"><pre>` + shortLog,
		"Sentry's raw text":    "OS Version: Android 14\nReport Version: 104\n\nException Type: Unknown (SIGSEGV)\n",
		"a quoted Apple crash": "It crashes on both.\nIncident Identifier: 1\nCode Type: ARM-64\n" + shortLog,
	} {
		t.Run(name, func(t *testing.T) {
			for _, data := range [][]byte{[]byte(text), gzipOf(t, []byte(text))} {
				files := expand("f", data)
				wantListing(t, files, "f text")
				wantContent(t, files[0], []byte(text))
			}
		})
	}
}

func number(field protowire.Number, value uint64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(nil, field, protowire.VarintType), value)
}

func nested(field protowire.Number, parts ...[]byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, field, protowire.BytesType), slices.Concat(parts...))
}

var (
	protoHeader  = slices.Concat(nested(2, []byte("brand/device:14/UP1A/1:user/release-keys")), number(5, 1234), number(6, 1240), nested(9, []byte("org.example.atlas")))
	protoSignal  = nested(10, number(1, 11), nested(2, []byte("SIGSEGV")))
	protoThreads = nested(16, number(1, 1240), nested(2, number(1, 1240), nested(2, []byte(longLog))))
)

func TestKindsByContent(t *testing.T) {
	var pngFile, jpegFile bytes.Buffer
	must(t, png.Encode(&pngFile, image.NewGray(image.Rect(0, 0, 8, 8))))
	must(t, jpeg.Encode(&jpegFile, image.NewGray(image.Rect(0, 0, 8, 8)), nil))
	for _, test := range []struct{ name, data, want string }{
		{"tombstone", string(slices.Concat(number(1, 1), protoHeader, protoSignal, protoThreads)), "protobuf"},
		{"arm32 tombstone", string(slices.Concat(protoHeader, protoSignal)), "protobuf"},
		{"tombstone with no signal", string(slices.Concat(protoHeader, protoThreads)), "protobuf"},
		{"tombstone with newer fields first", string(slices.Concat(number(22, 4096), protoHeader, protoSignal)), "protobuf"},
		{"another protobuf", string(slices.Concat(number(1, 1), nested(10, number(1, 2), number(2, 3)))), "other file-unknown"},
		{"Breakpad", "MODULE Linux arm64 E1C3CC83A1B2C3D4E5F60718293A4B5C0 libatlas.so\r\nFILE 0 a.cc\r\n", "symbols"},
		{"export", `{"schema":1,"crashes":[]}`, "export"},
		{"export with sorted keys", `{"crashes": [{"abi": "arm", "dialect": "gdb"}], "schema": 1}`, "export"},
		{"indented export", "\uFEFF\r\n{\r\n  \"schema\" : 1,", "export"},
		{"export through PowerShell", encoded(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), `{ "schema": 1}`), "export"},
		{"HTML export", "<!DOCTYPE html>\n<html><head><meta name=\"epitaph\" content=\"1\">", "export"},
		{"empty", "", "other file-empty"},
		{"zeros", strings.Repeat("\x00", 10_000), "other file-zeros"},
		{"noise", string(noise(10_000)), "other file-unknown"},
		{"noise after zeros", strings.Repeat("\x00", 10_000) + string(noise(10_000)), "other file-unknown"},
		{"PNG", pngFile.String(), "other file-picture"},
		{"JPEG", jpegFile.String(), "other file-picture"},
		{"PDF", "%PDF-1.7\n", "other file-document"},
		{"Java class", "\xca\xfe\xba\xbe\x00\x00\x00\x3d\x00\x1d\x0a\x00\x02\x00\x03", "other file-unknown"},
		{"universal binary", "\xca\xfe\xba\xbe\x00\x00\x00\x02\x01\x00\x00\x07", "symbols"},
		{"minidump", "MDMP\x93\xa7\x00\x00", "minidump"},
		{"Apple .crash", "Incident Identifier: 1\nProcess: Atlas [12]\nCode Type: ARM-64 (Native)\n", "text"},
		{"Apple .crash, shortened", "Incident Identifier: 1\nThread 0 Crashed:\n", "text"},
		{"Apple .ips", `{"app_name":"Atlas","bug_type":"309","os_version":"iPhone OS 17.1"}` + "\n{", "text"},
		{"RPM", "\xed\xab\xee\xdb\x03\x00", "unsupported file-packed"},
		{"7z", "7z\xbc\xaf\x27\x1c\x00\x04", "unsupported file-packed"},
	} {
		t.Run(test.name, func(t *testing.T) { wantListing(t, expand("f", []byte(test.data)), "f "+test.want) })
	}
}

func TestFormatsThatAreNotReadGiveANextStep(t *testing.T) {
	given := map[string][]byte{
		"a.c": []byte("int main(void) { return 0; }"),
	}
	for _, test := range []struct{ file, script, key, step string }{
		{"a.a", "clang-19 -c a.c; llvm-ar-19 rc a.a a.o", "file-static-library", "linked into"},
		{"a.c.bz2", "bzip2 a.c", "file-packed", "bzip2 -d"},
	} {
		t.Run(test.file, func(t *testing.T) {
			files := expand("f", made(t, test.file, test.script, given))
			wantListing(t, files, "f unsupported "+test.key)
			if text := files[0].Problem.Error(); !strings.Contains(text, test.step) {
				t.Errorf("%q does not suggest %s", text, test.step)
			}
		})
	}
}
