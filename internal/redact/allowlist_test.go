package redact

import (
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"epitaph/internal/crash"
	"epitaph/internal/message"
)

// fill gives every field of v, at any depth, a value that is not its zero.
func fill(v reflect.Value) {
	switch v.Interface().(type) {
	case *crash.Reported:
		v.Set(reflect.ValueOf(&crash.Reported{})) // it holds frames again
		return
	case *crash.Dump:
		v.Set(reflect.ValueOf(&crash.Dump{Memory: crash.Excerpts{}}))
		return
	case *crash.FrameState:
		v.Set(reflect.ValueOf(&crash.FrameState{CFA: crash.At(0x1000)}))
		return
	case *crash.Packed:
		return // only another form of the stacks and the maps
	case crash.Addr:
		v.Set(reflect.ValueOf(crash.At(0x1000)))
		return
	case message.Message:
		v.Set(reflect.ValueOf(message.AnswerWithheld.Say()))
		return
	}
	switch v.Kind() {
	case reflect.Interface:
		v.Set(reflect.ValueOf(crash.ListedVariables{}))
	case reflect.String:
		v.SetString("x")
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Int, reflect.Int64:
		v.SetInt(1)
	case reflect.Uint8, reflect.Uint64:
		v.SetUint(1)
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem())
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0))
	case reflect.Struct:
		for i := range v.NumField() {
			fill(v.Field(i))
		}
	default:
		panic("the model has a new kind of field: " + v.Type().String())
	}
}

// noteFilled adds "Type.Field" for each field under v that has a value.
func noteFilled(v reflect.Value, filled map[string]bool) {
	switch v.Interface().(type) {
	case crash.Addr, message.Message:
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		noteFilled(v.Elem(), filled)
	case reflect.Slice:
		for i := range v.Len() {
			noteFilled(v.Index(i), filled)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if !v.Field(i).IsZero() {
				filled[v.Type().Name()+"."+v.Type().Field(i).Name] = true
				noteFilled(v.Field(i), filled)
			}
		}
	}
}

// survivors returns the fields that have a value in the redacted copy of a report that had them all.
func survivors(keep Keep) map[string]bool {
	var r crash.Report
	fill(reflect.ValueOf(&r).Elem())
	filled := map[string]bool{}
	noteFilled(reflect.ValueOf(Report(&r, keep)), filled)
	return filled
}

func fields(list string) (all []string) {
	for line := range strings.Lines(list) {
		if words := strings.Fields(line); len(words) > 0 {
			for _, field := range words[1:] {
				all = append(all, words[0]+"."+field)
			}
		}
	}
	slices.Sort(all)
	return all
}

func TestOnlyListedFieldsSurvive(t *testing.T) {
	always := survivors(nil)
	want := fields(`
		Report Crashes Groups Libraries
		Crash Dialect Kind Signal SignalCode Access ABI OS OSVersion Stacks Notes Findings Signature
		Stack Crashed Role Core Thrown Frames Top Origin
		Thrown Shared
		Core Chip Die Serial ID Kind ErrorCode ErrorWords Cause Unit Correction
		Frame Module Address Basis Role FoundBy MapOffset FunctionSize ID Kernel Printed Text Shared Answer Kind
		Answer Status Match Reason Owner Library FileAddress Entry Locations Folded
		ModuleID Build IsTail Debug Code DebugFile
		Shared Owner
		KernelHints Corrected Core TilingKey EntryBits Dumped
		Location Function Symbol Offset File Line Column From Snippet
		Snippet FirstLine Lines ByName
		Finding Kind Message Title Evidence Next Expression
		Group Signature Crashes OSVersions
		Library Key Module BuildID IDKind ABI Owner Frames Status Match Reason Command Files Entries
		Candidate BuildID ABI Contents Used Verdict`)
	if diff := cmp.Diff(want, slices.Sorted(maps.Keys(always))); diff != "" {
		t.Errorf("(-listed +kept)\n%s", diff)
	}

	comeBack := map[Kind]string{
		Message:   "Crash Message Causes \n Core ErrorText \n Thrown Throwable \n Throwable Message",
		Threads:   "Stack Title Number TID State",
		Process:   "Crash Process AppVersion CommandLine PID UID Node Annotations \n Annotation Key Value \n Group Builds",
		Device:    "Crash Device Fingerprint \n Group Devices",
		Time:      "Crash Time \n Group First Last",
		Java:      "Stack Waits \n Answer Readings \n Thrown Throwable Printed \n Throwable Class",
		Paths:     "Frame Path",
		Files:     "Report Inputs \n Crash Source Line Release \n Library Release \n Group Builds \n Candidate File \n Answer File \n Input Name Within Size Kind Used Crashes Problem Note",
		Registers: "Crash FaultAddress \n Stack Registers \n Register Name Value Note \n Core Start PC CorrectedPC \n Frame Absolute \n Shared Moved",
		Memory:    "Crash Excerpts Instructions \n Excerpt Address Bytes \n Instruction Address Bytes Text Current \n Frame Absolute \n Shared Moved",
		Maps:      "Crash Mappings \n Mapping Kind Start End Offset Perms Path BuildID DebugID CodeID DebugFile \n Frame Absolute \n Shared Moved",
		Log:       "Crash Log",
		Variables: "Frame Variables",
	}
	for _, choice := range Choices {
		back := survivors(Keep{choice.Kind: true})
		maps.DeleteFunc(back, func(field string, _ bool) bool { return always[field] })
		if diff := cmp.Diff(fields(comeBack[choice.Kind]), slices.Sorted(maps.Keys(back))); diff != "" {
			t.Errorf("with %s kept (-listed +back)\n%s", choice.Kind, diff)
		}
	}
}

func TestEveryBlankIsPublicOrPrivate(t *testing.T) {
	file, err := parser.ParseFile(token.NewFileSet(), "../message/blanks.go", nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	count := 0
	for node := range ast.Preorder(file) {
		if literal, ok := node.(*ast.BasicLit); ok {
			name, _ := strconv.Unquote(literal.Value)
			_, private := privateBlanks[message.Blank(name)]
			if count++; private == slices.Contains(publicBlanks, message.Blank(name)) {
				t.Errorf("the blank %q must be in one of the two lists", name)
			}
		}
	}
	if count != len(publicBlanks)+len(privateBlanks) {
		t.Errorf("found %d blanks", count)
	}
}
