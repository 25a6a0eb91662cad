package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"epitaph/internal/message"
)

// Walk returns the file at path, or every file below the folder at path. It
// follows links, enters each folder once and keeps no file open. A pipe is read
// only if path itself names it. What cannot be read is a Source with Err.
func Walk(path string) []Source {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return []Source{failed(path, err)}
	case info.Mode().IsRegular() && info.Size() > 0:
		return []Source{onDisk(path, info)}
	case !info.IsDir(): // also a file of /proc, which states a size of 0
		return []Source{readPipe(path)}
	}
	w := walker{entered: map[string]bool{}, links: []string{path}}
	for i := 0; i < len(w.links) && !w.full(); i++ {
		w.follow(w.links[i], i == 0)
	}
	switch {
	case w.full():
		tooMany := message.LimitEntries.With(message.Args{message.File: filepath.ToSlash(path), message.Count: maxEntries})
		return append(w.sources[:min(len(w.sources), maxEntries)], failed(path, tooMany))
	case len(w.sources) == 0:
		return []Source{refused(path, message.FolderEmpty)}
	}
	return w.sources
}

type walker struct {
	sources []Source
	entered map[string]bool // real paths of folders
	links   []string        // to folders; followed last, so that a file goes by its own path
	root    string          // real path
}

func (w *walker) full() bool { return len(w.sources) > maxEntries || len(w.entered) > maxEntries }

func (w *walker) follow(link string, isRoot bool) {
	target, err := realPath(link)
	if err != nil {
		w.sources = append(w.sources, failed(link, err))
		return
	}
	if isRoot {
		w.root = target
	} else if holds(target, w.root) {
		w.sources = append(w.sources, refused(link, message.FolderLoop))
		return
	}
	w.enter(link, target)
}

func (w *walker) enter(path, target string) {
	if w.entered[target] {
		return
	}
	w.entered[target] = true
	entries, err := os.ReadDir(target)
	if err != nil {
		w.sources = append(w.sources, failed(path, err))
	}
	for _, entry := range entries {
		switch name := entry.Name(); {
		case w.full():
			return
		case IsClutter(name):
		case entry.IsDir():
			w.enter(filepath.Join(path, name), filepath.Join(target, name))
		default:
			w.add(filepath.Join(path, name), entry)
		}
	}
}

func (w *walker) add(path string, entry fs.DirEntry) {
	info, err := os.Stat(path)
	switch {
	case err != nil && entry.Type() == fs.ModeSymlink && !errors.Is(err, fs.ErrPermission):
		w.sources = append(w.sources, refused(path, message.FileDeadLink))
	case err != nil:
		w.sources = append(w.sources, failed(path, err))
	case info.IsDir():
		w.links = append(w.links, path)
	case info.Mode().IsRegular():
		w.sources = append(w.sources, onDisk(path, info))
	default: // opening a pipe with no writer would wait for ever
		w.sources = append(w.sources, refused(path, message.FileSpecial))
	}
}

func realPath(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

// holds reports whether folder is path or lies above it.
func holds(folder, path string) bool {
	const separator = string(filepath.Separator)
	return strings.HasPrefix(path+separator, strings.TrimSuffix(folder, separator)+separator)
}

func failed(path string, err error) Source {
	return Source{Name: filepath.ToSlash(path), Err: err, named: true}
}

func refused(path string, why message.Key) Source {
	return failed(path, why.With(message.Args{message.File: filepath.ToSlash(path)}))
}

func readPipe(path string) Source {
	pipe, err := os.Open(path)
	if err != nil {
		return failed(path, err)
	}
	defer pipe.Close()
	return FromPipe(filepath.ToSlash(path), pipe)
}

func onDisk(path string, info fs.FileInfo) Source {
	return Source{Name: filepath.ToSlash(path), Size: info.Size(), Reader: diskFile{path, info}, named: true}
}

// diskFile opens its file for each read, since a tree has more files than a process has descriptors.
type diskFile struct {
	path   string
	listed fs.FileInfo
}

func (d diskFile) ReadAt(p []byte, offset int64) (int, error) {
	now, err := os.Stat(d.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return 0, refused(d.path, message.FileVanished).Err
	case err != nil:
		return 0, err
	case !now.Mode().IsRegular() || !os.SameFile(now, d.listed):
		return 0, refused(d.path, message.FileChanged).Err
	}
	file, err := os.Open(d.path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	untouched := now.Size() == d.listed.Size() && now.ModTime().Equal(d.listed.ModTime())
	if !untouched && (now.Size() <= d.listed.Size() || !isLog(file)) {
		return 0, refused(d.path, message.FileChanged).Err
	}
	return file.ReadAt(p, offset)
}

// isLog tells a log that is still being written, which is read as far as it
// was listed, from a library that was linked again.
func isLog(file *os.File) bool {
	head := make([]byte, headSize)
	n, _ := file.ReadAt(head, 0)
	return classify(head[:n]).kind == Text
}
