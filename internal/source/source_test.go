package source

import (
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"epitaph/internal/crash"
)

func crashAt(file string, line int) *crash.Crash {
	frame := crash.Frame{Module: "libtile.so", Answer: crash.Answer{Locations: []crash.Location{{Function: "tile::Cache::evict(int)", File: file, Line: line}}}}
	return &crash.Crash{Stacks: []crash.Stack{{Frames: []crash.Frame{frame}}}}
}

func TestAttachSources(t *testing.T) {
	var sources []File
	for name, text := range map[string]string{
		"app/core/util.cc": "core", "app/net/util.cc": "net", "a/copy.h": "copy", "b/copy.h": "copy", "src.zip!main.c": "main", "app/string.h": "own",
	} {
		sources = append(sources, File{name, func() io.Reader { return strings.NewReader("1\r\n" + text + "\r\n3\n4\n5\n6\n") }})
	}
	for _, c := range []struct {
		file       string
		line       int
		want, from string
	}{
		{"/build/net/util.cc", 2, "net", "app/net/util.cc"},
		{`C:\build\net\..\core\util.cc`, 2, "core", "app/core/util.cc"},
		{"main.c", 2, "main", "src.zip!main.c"},
		{"/build/copy.h", 2, "copy", "copy.h"},
		{"/build/util.cc", 2, "", "several different files could be util.cc"},
		{"/build/til.cc", 2, "", "no file named til.cc"},
		{"/build/net/util.cc", 7, "", "app/net/util.cc has no line 7"},
		{"/build/net/util.cc", 0, "", "no frame has a file and a line"},
		{"/usr/include/string.h", 2, "", ""},
	} {
		crashes := []*crash.Crash{crashAt(c.file, c.line)}
		names, lack := NewFolder(sources).Attach(crashes)
		used := strings.Join(names, " ")
		var want *crash.Snippet
		if c.want != "" {
			want = &crash.Snippet{FirstLine: 1, Lines: []string{"1", c.want, "3", "4", "5"}, File: used, ByName: !strings.Contains(c.file, "net")}
		} else if !strings.Contains(lack.Error(), c.from) {
			t.Errorf("%s:%d has no lines since: %v", c.file, c.line, lack)
		}
		if diff := cmp.Diff(want, crashes[0].Stacks[0].Frames[0].Locations[0].Snippet); diff != "" || want != nil && !strings.HasSuffix(used, c.from) || (used == "") != (want == nil) {
			t.Errorf("%s:%d used %q\n%s", c.file, c.line, used, diff)
		}
	}
}
