package files

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/flate"
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"epitaph/internal/inflate"
	"epitaph/internal/message"
)

func gzipOf(t testing.TB, data []byte) []byte {
	t.Helper()
	var out bytes.Buffer
	writer := gzip.NewWriter(&out)
	_, err := writer.Write(data)
	must(t, err)
	must(t, writer.Close())
	return out.Bytes()
}

func TestNestingStopsAtTheLimit(t *testing.T) {
	data := []byte(shortLog)
	for range 60 {
		data = zipOf(t, member{"z", data, zip.Deflate}, member{"log", []byte(shortLog), zip.Deflate})
	}
	var archives, logs []string
	for depth := range maxDepth {
		name := "z" + strings.Repeat("!z", depth)
		archives, logs = append(archives, name+" archive"), slices.Insert(logs, 0, name+"!log text")
	}
	wantListing(t, expand("z", data), slices.Concat(archives, []string{"z" + strings.Repeat("!z", maxDepth) + " broken limit-depth"}, logs)...)

	data = []byte(shortLog)
	for range maxDepth {
		data = gzipOf(t, data)
	}
	wantListing(t, expand("gz", data), "gz text")
	wantListing(t, expand("gz", gzipOf(t, data)), "gz broken limit-depth")
}

// bomb returns a zip whose entries really inflate to so many MiB of lines, and claim
// the stated size. A sound log comes last.
func bomb(t *testing.T, entries, mebibytes int, stated uint64) []byte {
	var piece, out bytes.Buffer
	deflater, _ := flate.NewWriter(&piece, flate.BestCompression)
	_, err := deflater.Write(bytes.Repeat([]byte("\n"), 1<<20))
	must(t, err)
	must(t, deflater.Flush())
	packed := append(bytes.Repeat(piece.Bytes(), mebibytes), 0x03, 0x00) // an empty last block
	writer := zip.NewWriter(&out)
	for range entries {
		w, err := writer.CreateRaw(&zip.FileHeader{Name: "bomb", Method: zip.Deflate, CompressedSize64: uint64(len(packed)), UncompressedSize64: stated})
		must(t, err)
		_, err = w.Write(packed)
		must(t, err)
	}
	w, err := writer.Create("log")
	must(t, err)
	_, err = io.WriteString(w, longLog)
	must(t, err)
	must(t, writer.Close())
	return out.Bytes()
}

func TestEntryOf100GiBIsRefusedUnread(t *testing.T) {
	files, reader, _ := expandCounting("z", bomb(t, 1, 100<<10, 100<<30))
	wantListing(t, files, "z archive", "z!bomb broken limit-size", "z!log text")
	if !strings.Contains(files[1].Problem.Error(), "4 GiB") || reader.bytes.Load() > 1<<20 {
		t.Errorf("read %d bytes and said %q", reader.bytes.Load(), files[1].Problem.Error())
	}
}

func TestEntriesShareTheLimitOnUnusualRatios(t *testing.T) {
	files := expand("z", bomb(t, 3, 1<<10, 1<<30))
	wantListing(t, files, "z archive", "z!bomb text", "z!bomb broken limit-ratio", "z!bomb broken limit-ratio", "z!log text")
}

func TestEntriesOf100GiBInAllAreRefusedUnread(t *testing.T) {
	files := expand("z", bomb(t, 100, 1<<10, 1<<30))
	wantListing(t, files, slices.Concat([]string{"z archive"}, slices.Repeat([]string{"z!bomb broken limit-ratio"}, 100), []string{"z!log text"})...)
}

func TestStreamEndsOnceItsRatioShows(t *testing.T) {
	file := expand("gz", bytes.Repeat(gzipOf(t, bytes.Repeat([]byte("\n"), 1<<20)), 30<<10))[0]
	n, err := io.Copy(io.Discard, file.Stream())
	wantError(t, err, message.LimitRatio)
	if n > maxExcess*5/4 {
		t.Errorf("inflated %d bytes", n)
	}
}

func TestEntryIsReadNoFurtherThanItsStatedSize(t *testing.T) {
	file := expand("z", bomb(t, 1, 1<<10, 100_000))[1]
	n, err := io.Copy(io.Discard, file.Stream())
	wantError(t, err, message.FileChecksum)
	if n != 100_000 || file.Open().Size() != n {
		t.Errorf("read %d bytes of %d", n, file.Open().Size())
	}
}

func TestCompressedFilesShareTheLimitAsTheyAreRead(t *testing.T) {
	packed := gzipOf(t, bytes.Repeat([]byte("\n"), 3<<20))
	data := zipOf(t, member{name: "a.gz", data: packed}, member{name: "b.gz", data: packed}, member{name: "c.gz", data: gzipOf(t, []byte(longLog))})
	archive := &File{Name: "z", content: inMemory(data)}
	e := expansion{inflater: inflate.Native, budget: newBudget()}
	e.budget.excess = 4 << 20
	e.add(archive, archive.sniff(), 0)

	_, err := io.Copy(io.Discard, e.files[1].Stream())
	must(t, err)
	_, err = io.Copy(io.Discard, e.files[2].Stream())
	wantError(t, err, message.LimitRatio)
	wantContent(t, e.files[3], []byte(longLog))
}

func TestInflatedBytesAreLimitedInAll(t *testing.T) {
	log := member{"log", []byte(longLog), zip.Deflate}
	archive := &File{Name: "z", content: inMemory(zipOf(t, log, log))}
	e := expansion{inflater: inflate.Native, budget: newBudget()}
	e.budget.inflated = int64(len(longLog)) + 1
	e.add(archive, archive.sniff(), 0)
	wantListing(t, e.files, "z archive", "z!log text", "z!log broken limit-size-in-all")
}

func TestCompressedTarEndsAtAnEntryThatIsTooLarge(t *testing.T) {
	var out bytes.Buffer
	writer := tar.NewWriter(&out)
	must(t, writer.WriteHeader(&tar.Header{Name: "log", Size: int64(len(shortLog))}))
	_, err := io.WriteString(writer, shortLog)
	must(t, err)
	must(t, writer.WriteHeader(&tar.Header{Name: "bomb", Size: 100 << 30}))
	data := slices.Concat(gzipOf(t, out.Bytes()), bytes.Repeat(gzipOf(t, make([]byte, 1<<20)), 4<<10))
	files, reader, _ := expandCounting("t", data)
	wantListing(t, files, "t archive limit-ratio", "t!log text")
	if reader.bytes.Load() > 1<<20 {
		t.Errorf("read %d bytes", reader.bytes.Load())
	}
}

func TestOverlappingEntriesAreRefused(t *testing.T) {
	data := zipOf(t, member{name: "a", data: []byte(longLog)})
	start, end := bytes.LastIndex(data, []byte("PK\x01\x02")), bytes.LastIndex(data, []byte("PK\x05\x06"))
	directory, trailer := bytes.Repeat(data[start:end], 1000), slices.Clone(data[end:])
	binary.LittleEndian.PutUint16(trailer[8:], 1000)
	binary.LittleEndian.PutUint16(trailer[10:], 1000)
	binary.LittleEndian.PutUint32(trailer[12:], uint32(len(directory)))
	wantListing(t, expand("z", slices.Concat(data[:start], directory, trailer)), "z archive archive-overlaps", "z!a text")
}

func TestTooManyEntries(t *testing.T) {
	files := expand("z", manyEntries(t, maxEntries+1))
	wantListing(t, files[:2], "z archive limit-entries", "z!build/0.txt text")
	if len(files) != 1+maxEntries {
		t.Errorf("listed %d files", len(files))
	}
}

func TestEndlessDirectoryIsRefused(t *testing.T) {
	var out bytes.Buffer
	writer := zip.NewWriter(&out)
	comment := strings.Repeat("x", 60_000)
	for i := range maxDirectory/len(comment) + 1 {
		_, err := writer.CreateHeader(&zip.FileHeader{Name: fmt.Sprint(i), Comment: comment})
		must(t, err)
	}
	must(t, writer.Close())
	wantListing(t, expand("z", out.Bytes()), "z broken limit-entries")
}

func TestEndlessNULsAreRefused(t *testing.T) {
	wantListing(t, expand("gz", bytes.Repeat(gzipOf(t, make([]byte, 1<<20)), 1<<10)), "gz other limit-zeros")
}
