package files

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"epitaph/internal/fixture"
	"epitaph/internal/inflate"
	"epitaph/internal/message"
)

const shortLog = "backtrace:\n      #00 pc 0000000000001234  /data/app/lib/arm64/libfoo.so (answer+4)\n"

// longLog is too long to be kept from sniffing, and shrinks as a real log does.
var longLog = func() string {
	var log strings.Builder
	random := rand.New(rand.NewPCG(1, 2))
	for range 4000 {
		fmt.Fprintf(&log, "01-02 03:04:05.678  1234  1234 I atlas: tile %x is ready\n", random.Uint64())
	}
	return log.String() + shortLog
}()

// library returns a real library that is larger than maxPrefix.
func library(t testing.TB, flags ...string) []byte {
	t.Helper()
	source := fmt.Sprintf("extern const char text[] = %q; int answer() { return 42; }", longLog)
	return fixture.Read(t, fixture.AndroidLibrary(t, "libfoo.so", source, flags...))
}

func noise(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

// made runs a shell script in a new folder that holds the given files, and returns the named file that it makes.
func made(t testing.TB, name, script string, given map[string][]byte) []byte {
	t.Helper()
	dir := t.TempDir()
	for path, data := range given {
		fixture.Write(t, dir, path, data)
	}
	fixture.Run(t, dir, "bash", "-ec", script)
	return fixture.Read(t, filepath.Join(dir, name))
}

type member struct {
	name   string
	data   []byte
	method uint16
}

func zipOf(t testing.TB, members ...member) []byte {
	t.Helper()
	var out bytes.Buffer
	writer := zip.NewWriter(&out)
	for _, m := range members {
		w, err := writer.CreateHeader(&zip.FileHeader{Name: m.name, Method: m.method})
		must(t, err)
		_, err = w.Write(m.data)
		must(t, err)
	}
	must(t, writer.Close())
	return out.Bytes()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func sourceOf(name string, data []byte) Source {
	return Source{Name: name, Size: int64(len(data)), Reader: bytes.NewReader(data)}
}

func expand(name string, data []byte) []*File {
	return Expand([]Source{sourceOf(name, data)}, inflate.Native, nil)
}

// wantListing compares files with lines of a name, a kind and the key of any problem.
func wantListing(t *testing.T, files []*File, want ...string) {
	t.Helper()
	var got []string
	for _, file := range files {
		got = append(got, strings.TrimSpace(fmt.Sprint(file.Name, " ", file.Kind, " ", file.Problem.Key)))
		if file.Problem.Key != "" && !strings.Contains(file.Problem.Error(), file.Name) {
			t.Errorf("%q does not name %s", file.Problem.Error(), file.Name)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("listing (-want +got):\n%s", diff)
	}
}

// wantContent reads the file in order and at random.
func wantContent(t *testing.T, file *File, want []byte) {
	t.Helper()
	if got, err := io.ReadAll(file.Stream()); err != nil || !bytes.Equal(got, want) {
		t.Errorf("%s: Stream gave %d bytes and %v, want the %d that were packed", file.Name, len(got), err, len(want))
	}
	reader := file.Open()
	if reader.Size() != int64(len(want)) {
		t.Fatalf("%s: size %d, want %d", file.Name, reader.Size(), len(want))
	}
	for _, span := range [][2]int{{0, min(64, len(want))}, {len(want) / 9, len(want) / 8}, {len(want) / 2, len(want)}, {0, len(want)}} {
		got := make([]byte, span[1]-span[0])
		if n, err := reader.ReadAt(got, int64(span[0])); n < len(got) || !bytes.Equal(got, want[span[0]:span[1]]) {
			t.Errorf("%s: bytes %v differ (%v)", file.Name, span, err)
		}
	}
}

func wantError(t *testing.T, err error, want message.Key) {
	t.Helper()
	var known message.Message
	if !errors.As(err, &known) || known.Key != want {
		t.Fatalf("got the error %v, want %s", err, want)
	}
}

type countingReader struct {
	io.ReaderAt
	reads, bytes atomic.Int64
}

func (c *countingReader) ReadAt(p []byte, offset int64) (int, error) {
	n, err := c.ReaderAt.ReadAt(p, offset)
	c.reads.Add(1)
	c.bytes.Add(int64(n))
	return n, err
}

// expandCounting also counts the reads of data, and the inflaters that are started.
func expandCounting(name string, data []byte) ([]*File, *countingReader, *atomic.Int64) {
	reader, inflaters := &countingReader{ReaderAt: bytes.NewReader(data)}, new(atomic.Int64)
	inflater := func(format inflate.Format, compressed *io.SectionReader, limit int64) io.ReaderAt {
		inflaters.Add(1)
		return inflate.Native(format, compressed, limit)
	}
	return Expand([]Source{{Name: name, Size: int64(len(data)), Reader: reader}}, inflater, nil), reader, inflaters
}
