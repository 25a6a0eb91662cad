package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"epitaph/internal/fixture"
	"epitaph/internal/inflate"
	"epitaph/internal/library"
)

// A subject is a file to compare.
type subject struct {
	file       string
	companions []string
	twin       string // what llvm-symbolizer is asked about, if not file
}

type outcome struct {
	addresses, withLine, inlined int // by llvm-symbolizer's answers
	byVerdict                    [verdictCount][]comparison
}

type comparison struct {
	address      uint64
	ours, theirs []fixture.Place
	folded       bool // we list other functions at this address
	reason       string
}

func compare(s subject, count int) (o outcome, err error) {
	asked := cmp.Or(s.twin, s.file)
	layout, err := readLayout(asked)
	if err != nil {
		return o, err
	}
	for _, companion := range s.companions {
		if filepath.Ext(companion) == ".pdb" {
			if err := layout.addPDB(companion); err != nil {
				return o, err
			}
		}
	}
	addresses := layout.sample(count)
	answers, err := lookUp(append([]string{s.file}, s.companions...), addresses)
	if err != nil {
		return o, err
	}
	expected, err := fixture.AskSymbolizer(asked, addresses)
	if err != nil {
		return o, err
	}
	o.addresses = len(addresses)
	for i, address := range addresses {
		ours, theirs := places(answers[i]), expected[i]
		if len(theirs) == 0 {
			return o, fmt.Errorf("llvm-symbolizer-19 cannot read %s", asked)
		}
		for i, at := range theirs {
			if strings.HasSuffix(at.File, "<compiler-generated>") { // Swift's, which we show as no file
				theirs[i] = fixture.Place{Symbol: at.Symbol}
			}
		}
		if theirs[0].Line > 0 {
			o.withLine++
		}
		if len(theirs) > 1 {
			o.inlined++
		}
		c := comparison{address, ours, theirs, len(answers[i].Folded) > 0, answers[i].Reason.Error()}
		v := layout.judge(c)
		o.byVerdict[v] = append(o.byVerdict[v], c)
	}
	return o, nil
}

// lookUp answers from the library that the first file makes with the others.
func lookUp(paths []string, addresses []uint64) ([]library.Answer, error) {
	var files []*library.File
	for _, path := range paths {
		f, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer f.Close()
		size, err := f.Seek(0, io.SeekEnd)
		if err != nil {
			return nil, err
		}
		opened, err := library.Open(filepath.Base(path), io.NewSectionReader(f, 0, size), inflate.Native)
		if err != nil {
			return nil, err
		}
		files = append(files, opened[0])
	}
	var shelf library.Shelf
	shelf.Set(files)
	return shelf.Library(files[0]).Lookup(addresses), nil
}

// places puts an answer in llvm-symbolizer's terms, in which no answer is one empty place.
func places(a library.Answer) []fixture.Place {
	chain := make([]fixture.Place, max(len(a.Locations), 1))
	for i, at := range a.Locations {
		chain[i] = fixture.Place{Symbol: at.Symbol, File: at.File, Line: at.Line, Column: at.Column}
	}
	return chain
}
