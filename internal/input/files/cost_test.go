package files

import (
	"archive/zip"
	"fmt"
	"io"
	"slices"
	"sync"
	"testing"

	"epitaph/internal/blockcache"
	"epitaph/internal/inflate"
)

func TestOnlyHeadersAreRead(t *testing.T) {
	large := slices.Concat(library(t), noise(4<<20))
	for name, data := range map[string][]byte{
		"plain":    large,
		"stored":   zipOf(t, member{"a.so", large, zip.Store}),
		"deflated": zipOf(t, member{"a.so", large, zip.Deflate}),
		"tar":      made(t, "out", "tar -cf out a.so", map[string][]byte{"a.so": large}),
	} {
		files, reader, inflaters := expandCounting(name, data)
		_, err := files[len(files)-1].Open().ReadAt(make([]byte, 100), 20_000)
		must(t, err)
		if read := reader.bytes.Load(); read > 5*blockcache.BlockSize || inflaters.Load() > 0 {
			t.Errorf("%s: identifying a library read %d bytes and started %d inflaters", name, read, inflaters.Load())
		}
	}
}

func TestCompressedLibraryIsSizedWithoutInflating(t *testing.T) {
	for _, target := range []string{"aarch64-linux-android24", "armv7a-linux-androideabi24"} {
		lib := library(t, "--target="+target)
		for tool, format := range map[string]inflate.Format{"gzip": inflate.Gzip, "xz --block-size=50000": inflate.XZ, "zstd": inflate.Zstd} {
			packed := made(t, "out", tool+" -c in > out", map[string][]byte{"in": lib})
			if stated, end := statedSize(inMemory(packed), format), endOfSectionTable(lib); stated != int64(len(lib)) || end != stated {
				t.Errorf("%s, %s: stated size %d and end of sections %d, want %d", target, tool, stated, end, len(lib))
			}
		}
	}
}

func manyEntries(t testing.TB, n int) []byte {
	members := make([]member, n)
	for i := range members {
		members[i] = member{name: fmt.Sprintf("build/%d.txt", i), data: []byte(shortLog)}
	}
	return zipOf(t, members...)
}

func TestListingMergesReads(t *testing.T) {
	data := manyEntries(t, 20_000)
	files, reader, _ := expandCounting("z", data)
	for i, file := range files[1:] {
		if text, err := io.ReadAll(file.Stream()); string(text) != shortLog || file.Name != fmt.Sprintf("z!build/%d.txt", i) {
			t.Fatalf("entry %d is %s: %q, %v", i, file.Name, text, err)
		}
	}
	if reads := reader.reads.Load(); len(files) != 20_001 || reads > 2*int64(len(data))/blockcache.BlockSize {
		t.Errorf("%d files in %d bytes took %d reads", len(files), len(data), reads)
	}
}

func TestCompressedTarIsListedInOnePass(t *testing.T) {
	// The gzip is larger than what the inflater keeps.
	for tool, count := range map[string]int{"gzip -1": 400, "xz -0": 12} {
		given := map[string][]byte{}
		for piece := range slices.Chunk(noise(count*100_000), 100_000) {
			given[fmt.Sprint("d/", len(given))] = slices.Concat([]byte(longLog[:headSize]), piece)
		}
		data := made(t, "out", "tar -c d | "+tool+" > out", given)
		files, reader, _ := expandCounting("t", data)
		if read := reader.bytes.Load(); len(files) != 1+count || read > int64(len(data))+512<<10 {
			t.Errorf("%s: listing %d files read %d bytes of %d", tool, len(files), read, len(data))
		}
		for _, file := range []*File{files[count], files[1], files[count/2]} {
			wantContent(t, file, given[file.Name[len("t!"):]])
		}
	}
}

// meetingReader answers only once all the others are being read.
type meetingReader struct{ all *sync.WaitGroup }

func (m meetingReader) ReadAt(p []byte, _ int64) (int, error) {
	m.all.Done()
	m.all.Wait()
	return copy(p, shortLog), nil
}

func TestSourcesAreSniffedConcurrentlyAndListedInOrder(t *testing.T) {
	var all sync.WaitGroup
	var sources []Source
	var want []string
	var wantProgress, progress []int
	for i := range concurrentReads {
		all.Add(1)
		sources = append(sources, Source{Name: fmt.Sprint(i), Size: int64(len(shortLog)), Reader: meetingReader{&all}})
		want, wantProgress = append(want, fmt.Sprint(i, " text")), append(wantProgress, i+1)
	}
	wantListing(t, Expand(sources, inflate.Native, func(done int) { progress = append(progress, done) }), want...)
	if !slices.Equal(progress, wantProgress) {
		t.Errorf("progress went %v", progress)
	}
}

func BenchmarkListZipOf20000(b *testing.B) {
	members := make([]member, 20_000)
	for i := range members {
		members[i] = member{fmt.Sprint(i), []byte(longLog[i : i+8000]), zip.Deflate}
	}
	data := zipOf(b, members...)
	b.Run("Expand", func(b *testing.B) {
		for b.Loop() {
			expand("z", data)
		}
	})
	b.Run("archive/zip", func(b *testing.B) {
		head := make([]byte, headSize)
		for b.Loop() {
			reader, err := zip.NewReader(inMemory(data), int64(len(data)))
			must(b, err)
			for _, record := range reader.File {
				r, err := record.Open()
				must(b, err)
				_, err = io.ReadFull(r, head)
				must(b, err)
				must(b, r.Close())
			}
		}
	})
}
