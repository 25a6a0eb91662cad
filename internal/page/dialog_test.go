package page

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"epitaph/internal/fixture"
	"epitaph/internal/message"
	"epitaph/internal/workspace"
)

// share opens the dialog and sets its inputs: "format=json", or "-redact=on" to untick.
func (u user) share(inputs string) *Dialog {
	d := NewDialog(u.Screen, workspace.ExportOptions{})
	for input := range strings.FieldsSeq(inputs) {
		name, value, _ := strings.Cut(strings.TrimPrefix(input, "-"), "=")
		d.Set(name, value, input[0] != '-')
	}
	return d
}

func (u user) made(d *Dialog) string {
	u.t.Helper()
	var content strings.Builder
	file, err := d.Make(onPage, &content, false)
	if err != nil {
		return message.Of(err).In(onPage)
	}
	if file.data.String() != content.String() || file.content.size != int64(content.Len()) {
		u.t.Errorf("the preview of %s is not its content", file.Name)
	}
	return file.Name + "\n" + content.String()
}

func TestTheDialogMakesWhatItsInputsAskFor(t *testing.T) {
	u := newUser(t)
	u.add("a", tombstone(7, "4a48 liba.so"))
	u.add("b", tombstone(7, "4a48 libb.so"))
	for inputs, want := range map[string][]string{
		"-redact=on":                   {"crash.txt", "org.fernway.atlas", "!{"},
		"crashes=all":                  {"crash.txt", "liba.so", "!fernway"},
		"format=json keep=process":     {"crash.json", "org.fernway.atlas", "!/data/app"},
		"format=markdown":              {"crash.md", "libb.so", "!liba.so"},
		"format=request maker=libb.so": {"crash-request.txt", "libb.so", "!liba.so"},
		"format=symbol-bundle":         {"crash.txt"}, // it is not offered
	} {
		u.sees(u.made(u.share(inputs)), want...)
	}
}

func TestTheDialogOffersOnlyWhatApplies(t *testing.T) {
	u := newUser(t)
	u.add("a", crashOf(1, firstID), "liba.so.sym", symbols(firstID))
	u.add("b", tombstone(2, "4a48 libb.so"))
	u.sees(u.text(u.share("").Options()), "Thread names", "!liba.so", "!Function names only", "!Abort messages", "!Java", "!Memory", "!original log", "!Device")
	u.sees(u.text(u.share("format=json").Options()), "original log", "Install and source folders", "!Memory maps")
	u.sees(u.text(u.share("format=request").Options()), "libb.so", "!liba.so", "!Name the device", "!Put back")
	u.sees(u.text(u.share("crashes=all").Options()), "Give names and lines for liba.so Function names only: no files, lines or inlined calls Privacy")

	// A tick that is out of sight has no effect.
	u.sees(u.made(u.share("keep=log format=request crashes=all maker=liba.so names=on")), "a.cc:7", "!fernway")
}

func TestTheDialogFollowsTheFiles(t *testing.T) {
	u := newUser(t)
	u.add("log", crashOf(1, firstID))
	d := u.share("format=markdown keep=threads")
	u.sees(u.made(d), "render", "!a.cc:7")
	u.add("liba.so.sym", symbols(firstID), "empty.txt", "")
	u.sees(u.made(d), "crash.md", "render", "a.cc:7")
	u.sees(u.text(d.Options()), "empty.txt is empty", "Give names and lines for liba.so")
}

func TestThePageShowsNoKeyAndNoFlag(t *testing.T) {
	u := newUser(t)
	log := strings.ReplaceAll(tombstone(1, "4a48 @ (BuildId: "+firstID+")", "5a48 @ (BuildId: "+secondID+")", "6a48 @"), "@", "base.apk")
	u.add("log", log, "liba.so.sym", symbols(firstID))
	u.sees(u.text(u.Results(nil)), "a library in base.apk (22222222)", "!%", "!--use")
	for _, inputs := range []string{"", "format=markdown", "format=request"} {
		d := u.share(inputs)
		u.sees(u.text(d.Options())+u.made(d), "liba.so", "!%", "!--use")
	}
}

func TestAStrippedLibraryAloneIsToldWhatSharingNeeds(t *testing.T) {
	library := fixture.AndroidLibrary(t, "liba.so", "int f() { return 1; }", "-s")
	u := newUser(t)
	u.add("liba.so", u.read(library))
	u.sees(u.made(u.share("")), "needs a library that is not stripped")
}

func TestALongExportIsWrittenWholeAndShownInPart(t *testing.T) {
	u := newUser(t)
	u.add("a", tombstone(7, slices.Repeat([]string{"4a48 liba.so"}, 2000)...))
	for _, whole := range []bool{false, true} {
		var content bytes.Buffer
		file, err := u.share("format=json").Make(onPage, &content, whole)
		if err != nil || !json.Valid(content.Bytes()) || content.Len() <= previewSize {
			t.Fatalf("wrote %d bytes, with the error %v", content.Len(), err)
		}
		want := content.Bytes()
		if !whole {
			want = want[:previewSize]
		}
		if !bytes.Equal(file.data.kept, want) || strings.Contains(u.text(file.Preview()), "Show it all") == whole {
			t.Errorf("with whole %t, %d bytes of %d are shown", whole, len(file.data.kept), content.Len())
		}
	}
}
