// Package r8 reads the mappings that R8 and ProGuard write, as R8's doc/retrace.md defines them up to version 2.2.
//
//	org.fernway.Dial -> a.b:
//	# {"id":"sourceFile","fileName":"Dial.kt"}
//	    1:3:void org.fernway.Knob.turn(int):40:42 -> c
//	    1:3:void spin():17 -> c
//
// A mapping may be hundreds of megabytes, often inside an archive. It is read as a
// stream, which keeps the classes that were asked for and a few bytes of each other one.
package r8

import (
	"bufio"
	"bytes"
	"errors"
	"hash/maphash"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"epitaph/internal/java"
	"epitaph/internal/message"
)

const (
	// maxLine is far more than a class file allows a method's signature.
	maxLine = 1 << 20
	// maxClasses is ten times the largest apps'.
	maxClasses = 4_000_000
	// maxKept is the most text of the classes that were asked for.
	maxKept = 256 << 20
	// maxHeader is how far the comments that start a mapping are read.
	maxHeader = 16 << 10
	// newestVersion is the last that this package knows.
	newestVersion = "2.2"
)

// IsMapping reports whether a text starts as a mapping does: with a class, and then a member or another class.
func IsMapping(head []byte) bool {
	classes := 0
	for line := range bytes.Lines(head) {
		isWhole := bytes.HasSuffix(line, []byte("\n"))
		line = bytes.TrimSpace(line)
		original, _, isClass := cutClassLine(line)
		switch {
		case len(line) == 0 || line[0] == '#':
		case classes > 0:
			return !isWhole || bytes.Contains(line, []byte(arrow))
		case !isClass || !java.IsClass(string(original)):
			return false
		default:
			classes++
		}
	}
	return classes > 0 || bytes.HasPrefix(head, []byte("# compiler: R8"))
}

const arrow = " -> "

// cutClassLine reads "org.fernway.Dial -> a.b:".
func cutClassLine(line []byte) (original, renamed []byte, ok bool) {
	line, isClass := bytes.CutSuffix(line, []byte(":"))
	if !isClass {
		return nil, nil, false
	}
	original, renamed, ok = bytes.Cut(line, []byte(arrow))
	return original, renamed, ok && len(renamed) > 0
}

// Mapping is one mapping file. It is not safe for concurrent use.
type Mapping struct {
	Name string
	// ID is its "pg_map_id", and Hash the digits of its "pg_map_hash", which the id starts. ProGuard writes neither.
	ID, Hash string
	Version  string
	IsR8     bool // and not ProGuard
	// Damage says why some or all of the file could not be read.
	Damage message.Message

	open    func() io.Reader
	classes map[string]*Class // those asked for, by their new names; nil for one that is not there
	kept    int
	seed    maphash.Seed
	// These describe every class, by the hash of a name. They are nil until the file has been read once.
	originals map[uint64]original
	packages  map[uint64]bool // of the new names
	files     []string
}

// original is what is kept of every class.
type original struct {
	file      int32 // from 1, in files; 0 is the file that its name implies
	isRenamed bool
}

// Open reads a mapping's header. open gives the file from its start each time.
func Open(name string, open func() io.Reader) *Mapping {
	m := &Mapping{Name: name, open: open, classes: map[string]*Class{}, seed: maphash.MakeSeed()}
	for lines := bufio.NewScanner(io.LimitReader(m.text(), maxHeader)); lines.Scan(); {
		comment, isComment := strings.CutPrefix(strings.TrimSpace(lines.Text()), "#")
		if !isComment && comment != "" {
			break
		}
		switch key, value, _ := strings.Cut(strings.TrimSpace(comment), ": "); {
		case key == "compiler":
			m.IsR8 = true
		case key == "pg_map_id":
			m.ID = value
		case key == "pg_map_hash":
			m.Hash = value[strings.LastIndexByte(value, ' ')+1:]
		case field(comment, "id") == "com.android.tools.r8.mapping":
			m.IsR8, m.Version = true, field(comment, "version")
		}
	}
	return m
}

// text decodes a file that PowerShell or an editor has given a byte order mark.
func (m *Mapping) text() io.Reader {
	text := bufio.NewReader(m.open())
	if first, _ := text.Peek(1); len(first) == 0 || first[0] < 0xef {
		return text
	}
	return transform.NewReader(text, unicode.BOMOverride(transform.Nop))
}

// HasID reports whether this is the mapping that a trace's "r8-map-id-" names.
func (m *Mapping) HasID(id string) bool {
	const shortest = 7 // R8's default before 8.12
	return id == m.ID || len(id) >= shortest && strings.HasPrefix(m.Hash, id) || m.Hash == "" && len(m.ID) >= shortest && strings.HasPrefix(id, m.ID)
}

// IsNewer reports whether the file may hold information that this package does not know.
func (m *Mapping) IsNewer() bool { return m.Version > newestVersion }

// Load reads the classes with these new names, in one pass over the file, unless it has them all.
func (m *Mapping) Load(names []string) {
	wanted := map[string]bool{}
	for _, name := range names {
		if _, asked := m.classes[name]; !asked {
			m.classes[name], wanted[name] = nil, true
		}
	}
	if len(wanted) == 0 {
		return
	}
	if err := m.scan(wanted); err != nil {
		m.Damage = message.Of(err)
	}
}

func (m *Mapping) scan(wanted map[string]bool) error {
	isFirst := m.originals == nil
	if isFirst {
		m.originals, m.packages = map[uint64]original{}, map[uint64]bool{}
	}
	lines := bufio.NewScanner(m.text())
	lines.Buffer(make([]byte, maxLine), maxLine)
	var class *Class     // the present one, if it is wanted
	var described []byte // its original name, while the comments under its line go on
	var line []byte
	for number := 1; lines.Scan(); number++ {
		line = trimEnd(lines.Bytes())
		if len(line) == 0 {
			continue
		}
		if line[len(line)-1] == ':' {
			if name, renamed, ok := cutClassLine(bytes.TrimSpace(line)); ok && name[0] != '#' {
				if class = nil; wanted[string(renamed)] {
					class = &Class{Name: string(name), mapping: m, firstLine: number}
					m.classes[string(renamed)] = class
				}
				if isFirst {
					if len(m.originals) == maxClasses {
						return message.MappingTooLarge.With(message.Args{message.File: m.Name})
					}
					m.noteClass(name, renamed)
					described = append(described[:0], name...)
				}
				continue
			}
		}
		if len(described) > 0 && !m.noteSourceFile(described, line) {
			described = described[:0]
		}
		if class != nil {
			if m.kept += len(line); m.kept > maxKept {
				return message.MappingTooLarge.With(message.Args{message.File: m.Name})
			}
			class.text = append(append(class.text, bytes.TrimSpace(line)...), '\n')
		}
	}
	return m.endError(lines.Err(), bytes.TrimSpace(line))
}

// trimEnd is many times faster than bytes.TrimRight, which matters at millions of lines.
func trimEnd(line []byte) []byte {
	for len(line) > 0 && line[len(line)-1] <= ' ' {
		line = line[:len(line)-1]
	}
	return line
}

// endError says why the file was not read to a proper end, if it was not.
func (m *Mapping) endError(err error, last []byte) error {
	switch {
	case errors.Is(err, bufio.ErrTooLong):
		return message.MappingLineTooLong.With(message.Args{message.File: m.Name})
	case err == nil && len(last) > 0 && last[0] != '#' && (!bytes.Contains(last, []byte(arrow)) || !bytes.Contains(last, []byte("(")) && bytes.Count(last, []byte(" ")) == 2 && last[len(last)-1] != ':'):
		return message.MappingCutShort.With(message.Args{message.File: m.Name})
	}
	return err
}

func (m *Mapping) noteClass(name, renamed []byte) {
	m.originals[maphash.Bytes(m.seed, name)] = original{isRenamed: !bytes.Equal(name, renamed)}
	m.packages[maphash.Bytes(m.seed, renamed[:max(0, bytes.LastIndexByte(renamed, '.'))])] = true
}

// noteSourceFile reports whether the line is a comment.
func (m *Mapping) noteSourceFile(class, line []byte) bool {
	if line = bytes.TrimSpace(line); line[0] != '#' {
		return false
	}
	comment := string(line)
	if file := field(comment, "fileName"); file != "" && file != java.SourceFileOf(string(class)) && field(comment, "id") == "sourceFile" {
		if len(m.files) == 0 || m.files[len(m.files)-1] != file { // a file's classes stand together
			m.files = append(m.files, strings.Clone(file))
		}
		key := maphash.Bytes(m.seed, class)
		m.originals[key] = original{file: int32(len(m.files)), isRenamed: m.originals[key].isRenamed}
	}
	return true
}

// Class returns the class with this new name, which Load must have been given, or nil if there is none.
func (m *Mapping) Class(name string) *Class { return m.classes[name] }

// Renames reports whether a class of this original name has another in the shrunk program.
func (m *Mapping) Renames(class string) bool {
	return m.originals[maphash.String(m.seed, class)].isRenamed
}

// HasPackage reports whether the shrunk program has any class in a package.
func (m *Mapping) HasPackage(name string) bool { return m.packages[maphash.String(m.seed, name)] }

// sourceFile returns the file that is recorded for a class, by its original name, unless that is the one that the name implies.
func (m *Mapping) sourceFile(class string) string {
	if index := m.originals[maphash.String(m.seed, class)].file; index > 0 && !strings.HasSuffix(m.files[index-1], "$$SyntheticClass") {
		return m.files[index-1]
	}
	return ""
}
