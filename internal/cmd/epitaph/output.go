package main

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"epitaph/internal/message"
)

// writeOutput sends what render writes to the file at path, or with no path to stdout.
func writeOutput(path string, stdout io.Writer, render func(io.Writer) error) error {
	if info, err := os.Stat(path); path == "" || path == "-" || err == nil && isOpenOn(stdout, info) {
		buffered := bufio.NewWriterSize(stdout, 64<<10)
		return errors.Join(render(buffered), buffered.Flush())
	}
	// Rendering first keeps the temporary file's life short, so an interrupt hardly ever leaves one.
	var content bytes.Buffer
	if err := render(&content); err != nil {
		return err
	}
	if err := replaceFile(path, content.Bytes()); err != nil {
		if inner := errors.Unwrap(err); inner != nil {
			err = inner // without the temporary file's name
		}
		return message.Key("command.cannot-write").With(message.Args{message.File: path, message.Cause: err})
	}
	return nil
}

// isOpenOn reports whether a standard stream is that file, as /dev/stdout is.
func isOpenOn(stream any, info fs.FileInfo) bool {
	file, ok := stream.(*os.File)
	if !ok {
		return false
	}
	own, err := file.Stat()
	return err == nil && os.SameFile(own, info)
}

// appendToStream writes to a device, a pipe or a descriptor of ours, behind what it has.
func appendToStream(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

// replaceFile leaves at path either what was there or all of content.
func replaceFile(path string, content []byte) error {
	mode := fs.FileMode(0o666)
	if info, err := os.Stat(path); err == nil {
		if mode = info.Mode(); !mode.IsRegular() || path == "/dev/stderr" || strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/") {
			return appendToStream(path, content)
		}
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
	}
	temporary := filepath.Join(filepath.Dir(path), ".epitaph-"+rand.Text())
	defer os.Remove(temporary)
	if err := os.WriteFile(temporary, content, mode.Perm()); err != nil {
		return err
	}
	return os.Rename(temporary, path)
}
