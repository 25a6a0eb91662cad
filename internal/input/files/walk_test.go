package files

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"epitaph/internal/fixture"
	"epitaph/internal/inflate"
	"epitaph/internal/message"
)

func walk(path string) []*File { return Expand(Walk(path), inflate.Native, nil) }

func TestWalkFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"build/z/deep/er/log", "build/.cxx/log", "build/.git/HEAD", "build/__MACOSX/log", "build/._log", "outside/log"} {
		fixture.Write(t, ".", name, shortLog)
	}
	fixture.Run(t, "build", "bash", "-ec", `
		ln -s . self; ln -s .. up; ln -s / root; ln -s .. z/back; ln -s z alias; ln -s ../outside out; ln -s ../build ../outside/in
		ln -s nowhere dead; ln -s ouroboros ouroboros; ln -s z/deep/er/log linked; ln -s /dev/zero device; mkfifo pipe`)
	wantListing(t, walk("build"),
		"build/.cxx/log text",
		"build/dead broken file-dead-link",
		"build/device broken file-special",
		"build/linked text",
		"build/ouroboros broken file-dead-link",
		"build/pipe broken file-special",
		"build/z/deep/er/log text",
		"build/out/log text",
		"build/root broken folder-loop",
		"build/self broken folder-loop",
		"build/up broken folder-loop",
		"build/z/back broken folder-loop",
		"build/out/in broken folder-loop")
	wantListing(t, walk("build/.git/HEAD"), "build/.git/HEAD text")
}

func TestWalkBadPaths(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.Mkdir("folder", 0o755))
	fixture.Write(t, ".", "empty", "")
	wantListing(t, walk("folder"), "folder broken folder-empty")
	wantListing(t, walk("empty"), "empty other file-empty")
	wantListing(t, walk("absent"), "absent broken file-missing")
	wantListing(t, walk("empty/below"), "empty/below broken file-unreadable")
}

func TestClutterInADroppedFolderIsLeftOut(t *testing.T) {
	sources := []Source{sourceOf("d/.DS_Store", noise(99)), sourceOf("d/log", []byte(shortLog)), sourceOf("d/.git/HEAD", []byte("ref"))}
	wantListing(t, Expand(sources, inflate.Native, nil), "d/log text")
}

func TestPipeNamedDirectly(t *testing.T) {
	r, w, err := os.Pipe()
	must(t, err)
	defer r.Close()
	packed := gzipOf(t, []byte(longLog))
	go func() {
		_, _ = w.Write(packed)
		w.Close()
	}()
	path := fmt.Sprint("/dev/fd/", r.Fd()) // what <(cmd) stands for
	files := walk(path)
	wantListing(t, files, path+" text")
	wantContent(t, files[0], []byte(longLog))

	failing := FromPipe("-", iotest.ErrReader(errors.New("no carrier")))
	wantListing(t, Expand([]Source{failing}, inflate.Native, nil), "- broken file-unreadable")
}

func TestWalkKeepsNoFileOpen(t *testing.T) {
	dir := t.TempDir()
	for i := range 200 {
		fixture.Write(t, dir, fmt.Sprint(i), longLog[:2*headSize])
	}
	descriptors := func() int {
		open, err := os.ReadDir("/dev/fd")
		must(t, err)
		return len(open)
	}
	before := descriptors()
	for _, file := range walk(dir) {
		wantContent(t, file, []byte(longLog[:2*headSize]))
	}
	if after := descriptors(); after > before {
		t.Errorf("%d descriptors became %d", before, after)
	}
}

func TestFileThatChangesAfterItWasAdded(t *testing.T) {
	lib := library(t)
	for _, test := range []struct {
		name, script string
		data         []byte
		want         message.Key
	}{
		{"deleted", "rm f", lib, message.FileVanished},
		{"deleted under an entry", "rm f", zipOf(t, member{"a.so", lib, 8}), message.FileVanished},
		{"rewritten", "printf x | dd of=f bs=1 seek=99 conv=notrunc", lib, message.FileChanged},
		{"replaced", "cp -p f g; mv g f", lib, message.FileChanged},
		{"replaced by a pipe", "rm f; mkfifo f", lib, message.FileChanged},
		{"grown", "echo more >> f", lib, message.FileChanged},
		{"shortened", "truncate -s 5000 f", []byte(longLog), message.FileChanged},
	} {
		t.Run(test.name, func(t *testing.T) {
			dir := t.TempDir()
			path := fixture.Write(t, dir, "f", test.data)
			must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)))
			files := walk(path)
			file := files[len(files)-1]
			fixture.Run(t, dir, "bash", "-ec", test.script)
			_, err := io.ReadAll(file.Stream())
			wantError(t, err, test.want)
			_, err = file.Open().ReadAt(make([]byte, 10), 100_000)
			wantError(t, err, test.want)
		})
	}
}

func TestLogThatIsStillWrittenIsReadAsItWasListed(t *testing.T) {
	dir := t.TempDir()
	files := walk(fixture.Write(t, dir, "log", longLog))
	fixture.Run(t, dir, "bash", "-ec", "echo more >> log")
	wantContent(t, files[0], []byte(longLog))
}

type failingReader struct{}

func (failingReader) ReadAt([]byte, int64) (int, error) { return 0, errors.New("NotReadableError") }

func TestSourceThatFailsLosesNoOther(t *testing.T) {
	short := sourceOf("short", []byte(shortLog))
	short.Size *= 2
	files := Expand([]Source{{Name: "gone", Size: 9, Reader: failingReader{}}, short, sourceOf("log", []byte(shortLog))}, inflate.Native, nil)
	wantListing(t, slices.Delete(slices.Clone(files), 1, 2), "gone broken file-unreadable", "log text")
	if !strings.Contains(files[0].Problem.Error(), "NotReadableError") {
		t.Errorf("%q does not give the cause", files[0].Problem.Error())
	}
	_, err := io.ReadAll(files[1].Stream())
	wantError(t, err, message.FileChanged)
}
