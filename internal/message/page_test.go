package message

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

func TestThePageNamesNoFlag(t *testing.T) {
	ourFlag := regexp.MustCompile(`--(use|base|entry|format|only|keep|redact|names-only|sources|no-system)\b`)
	for key := range english() {
		if family, _, _ := strings.Cut(string(key), "."); family == "command" || family == "short" {
			continue // only the terminal says these
		}
		if text := (Printer{ForPage: true}).Text(key.Say()); ourFlag.MatchString(text) {
			t.Errorf("%s reads %q", key, text)
		}
	}
	if text := SeveralFit.With(Args{Module: "liba.so%83ccc3e1"}).Error(); !strings.Contains(text, "--use liba.so%83ccc3e1=FILE") {
		t.Errorf("the terminal gets %q", text)
	}
}

func TestASentenceInsideAnotherEndsOnce(t *testing.T) {
	changed := FileChanged.With(Args{File: "liba.so"})
	for _, key := range []Key{SymbolFileUnreadable, FileUnreadable, "log.unreadable"} {
		if text := key.With(Args{Cause: changed}).Error(); strings.Contains(text, "..") || strings.Count(text, "Add it again") != 1 {
			t.Errorf("got %q", text)
		}
	}
}

func TestEvidenceIsAWholeSentenceWithoutItsQuotation(t *testing.T) {
	for key, template := range english() {
		if strings.Contains(string(key), "evidence.") && strings.Contains(template, "{quote") && !strings.HasSuffix(key.Say().Error(), ".") {
			t.Errorf("%s reads %q", key, key.Say().Error())
		}
	}
}

func TestAFileThatVanishedIsNamedOnce(t *testing.T) {
	vanished := FileVanished.With(Args{File: "liba.so"})
	for _, m := range []Message{
		SymbolFileUnreadable.With(Args{File: "liba.so", Cause: vanished}),
		SymbolFileUnreadable.With(Args{Cause: vanished}).With(Args{File: "liba.so"}),
		DebugInfoDamaged.With(Args{File: "liba.so", Cause: fmt.Errorf(".debug_line at 0x0: %w", vanished)}),
	} {
		if !m.Equal(vanished) {
			t.Errorf("got %q", m)
		}
	}
	if text := SymbolFileUnreadable.With(Args{File: "libb.so", Cause: vanished}).Error(); !strings.Contains(text, "libb.so") {
		t.Errorf("another file's cause gives %q", text)
	}
}
