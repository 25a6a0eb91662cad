// Package schema is the JSON form of a report, which stays as it is when the model changes.
package schema

import (
	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/message"
)

// Version is the report's "schema". docs/json.md describes each field. Add fields, and change none.
const Version = 1

type reportJSON struct {
	Schema    int           `json:"schema"`
	Crashes   []crashJSON   `json:"crashes"`
	Groups    []groupJSON   `json:"groups"`
	Libraries []libraryJSON `json:"libraries"`
	Inputs    []inputJSON   `json:"inputs"`
	Problems  []messageJSON `json:"problems,omitempty"`
}

// phrase is a message as data. Parts has the blanks that hold messages, whose text is in Args.
type phrase struct {
	Key   message.Key              `json:"key"`
	Args  map[message.Blank]string `json:"args,omitempty"`
	Parts map[message.Blank]phrase `json:"parts,omitempty"`
}

type messageJSON struct {
	phrase
	Text string `json:"text"`
}

type crashJSON struct {
	Source         string            `json:"source,omitempty"`
	Line           int               `json:"line,omitempty"`
	Dialect        string            `json:"dialect"`
	Kind           crash.Kind        `json:"kind,omitempty"`
	Signal         string            `json:"signal,omitempty"`
	SignalCode     string            `json:"signalCode,omitempty"`
	FaultAddress   crash.Addr        `json:"faultAddress,omitzero"`
	Access         crash.Access      `json:"access,omitempty"`
	Message        string            `json:"message,omitempty"`
	PrintedMessage string            `json:"printedMessage,omitempty"`
	Causes         []string          `json:"causes,omitempty"`
	Annotations    []annotationJSON  `json:"annotations,omitempty"`
	ABI            arch.Arch         `json:"abi,omitempty"`
	OS             string            `json:"os,omitempty"`
	OSVersion      string            `json:"osVersion,omitempty"`
	Fingerprint    string            `json:"fingerprint,omitempty"`
	Device         string            `json:"device,omitempty"`
	AppVersion     string            `json:"appVersion,omitempty"`
	Time           string            `json:"time,omitempty"`
	Process        string            `json:"process,omitempty"`
	CommandLine    string            `json:"commandLine,omitempty"`
	PID            int               `json:"pid,omitempty"`
	UID            string            `json:"uid,omitempty"`
	Node           string            `json:"node,omitempty"`
	Stacks         []stackJSON       `json:"stacks"`
	Mappings       []mappingJSON     `json:"mappings,omitempty"`
	Memory         []excerptJSON     `json:"memory,omitempty"`
	Notes          []messageJSON     `json:"notes,omitempty"`
	Log            string            `json:"log,omitempty"`
	Findings       []findingJSON     `json:"findings,omitempty"`
	Instructions   []instructionJSON `json:"instructions,omitempty"`
	Signature      string            `json:"signature,omitempty"`
	Release        string            `json:"release,omitempty"`
}

type stackJSON struct {
	Title     string          `json:"title,omitempty"`
	Crashed   bool            `json:"crashed,omitempty"`
	Role      crash.StackRole `json:"role,omitempty"`
	Number    string          `json:"number,omitempty"`
	TID       int             `json:"tid,omitempty"`
	State     string          `json:"state,omitempty"`
	Waits     []string        `json:"waits,omitempty"`
	Core      *coreJSON       `json:"core,omitempty"`
	Thrown    *thrownJSON     `json:"thrown,omitempty"`
	Registers []registerJSON  `json:"registers,omitempty"`
	Frames    []frameJSON     `json:"frames"`
}

type coreJSON struct {
	Chip        string          `json:"chip,omitempty"`
	Die         string          `json:"die,omitempty"`
	Serial      string          `json:"serial,omitempty"`
	ID          int             `json:"id"`
	Kind        crash.CoreKind  `json:"kind,omitempty"`
	ErrorCode   string          `json:"errorCode,omitempty"`
	ErrorWords  string          `json:"errorWords,omitempty"`
	Cause       crash.CoreCause `json:"cause,omitempty"`
	Unit        string          `json:"unit,omitempty"`
	Correction  messageJSON     `json:"correction,omitzero"`
	ErrorText   string          `json:"errorText,omitempty"`
	Start       crash.Addr      `json:"pcStart,omitzero"`
	PC          crash.Addr      `json:"pc,omitzero"`
	CorrectedPC crash.Addr      `json:"correctedPc,omitzero"`
}

type registerJSON struct {
	Name  string      `json:"name"`
	Value crash.Addr  `json:"value"`
	Note  messageJSON `json:"note,omitzero"`
}

type mappingJSON struct {
	Kind      crash.MappingKind `json:"kind,omitempty"`
	Start     crash.Addr        `json:"start"`
	End       crash.Addr        `json:"end,omitzero"`
	Offset    crash.Addr        `json:"offset,omitzero"`
	Perms     string            `json:"perms,omitempty"`
	Path      string            `json:"path,omitempty"`
	BuildID   string            `json:"buildId,omitempty"`
	DebugID   string            `json:"debugId,omitempty"`
	CodeID    string            `json:"codeId,omitempty"`
	DebugFile string            `json:"debugFile,omitempty"`
}

type annotationJSON struct {
	Key   string `json:"key,omitempty"`
	Value string `json:"value"`
}

type excerptJSON struct {
	Address crash.Addr `json:"address"`
	Bytes   []byte     `json:"bytes"`
}

type frameJSON struct {
	Module        string            `json:"module,omitempty"`
	Path          string            `json:"path,omitempty"`
	Address       crash.Addr        `json:"address,omitzero"`
	Basis         crash.Basis       `json:"basis,omitempty"`
	Role          crash.FrameRole   `json:"role,omitempty"`
	FoundBy       crash.FoundBy     `json:"foundBy,omitempty"`
	Absolute      crash.Addr        `json:"absolute,omitzero"`
	Moved         crash.Addr        `json:"moved,omitzero"`
	FaultOffsets  map[string]uint64 `json:"faultOffsets,omitempty"`
	MapOffset     crash.Addr        `json:"mapOffset,omitzero"`
	FunctionSize  crash.Addr        `json:"functionSize,omitzero"`
	BuildID       string            `json:"buildId,omitempty"`
	BuildIDIsTail bool              `json:"buildIdIsTail,omitempty"`
	DebugID       string            `json:"debugId,omitempty"`
	CodeID        string            `json:"codeId,omitempty"`
	DebugFile     string            `json:"debugFile,omitempty"`
	Corrected     crash.Addr        `json:"corrected,omitzero"`
	Kernel        kernelJSON        `json:"kernel,omitzero"`
	Printed       []locationJSON    `json:"printed,omitempty"`
	Text          string            `json:"text,omitempty"`
	Status        crash.Status      `json:"status"`
	Match         crash.Match       `json:"match,omitempty"`
	Reason        string            `json:"reason,omitempty"`
	Why           phrase            `json:"why,omitzero"`
	Owner         crash.Owner       `json:"owner,omitempty"`
	Library       string            `json:"library,omitempty"`
	File          string            `json:"file,omitempty"`
	ELFAddress    crash.Addr        `json:"elfAddress,omitzero"`
	Entry         string            `json:"entry,omitempty"`
	Base          crash.Addr        `json:"base,omitzero"`
	BaseFrom      crash.BaseSource  `json:"baseFrom,omitempty"`
	Locations     []locationJSON    `json:"locations,omitempty"`
	Folded        []string          `json:"folded,omitempty"`
	Readings      [][]locationJSON  `json:"readings,omitempty"`
}

type kernelJSON struct {
	Core      crash.CoreKind `json:"core,omitempty"`
	TilingKey string         `json:"tilingKey,omitempty"`
	EntryBits crash.Addr     `json:"entryBits,omitzero"`
	Dumped    crash.Addr     `json:"dumped,omitzero"`
}

type locationJSON struct {
	Function string       `json:"function,omitempty"`
	Symbol   string       `json:"symbol,omitempty"`
	Offset   crash.Addr   `json:"offset,omitzero"`
	File     string       `json:"file,omitempty"`
	Line     int          `json:"line,omitempty"`
	Column   int          `json:"column,omitempty"`
	From     crash.Origin `json:"from,omitempty"`
	Snippet  *snippetJSON `json:"snippet,omitempty"`

	Variables []variableJSON `json:"variables,omitempty"`
}

type snippetJSON struct {
	FirstLine int      `json:"firstLine"`
	Lines     []string `json:"lines"`
	File      string   `json:"file,omitempty"`
	ByName    bool     `json:"byName,omitempty"`
}

type findingJSON struct {
	Kind string `json:"kind"`
	messageJSON
	Title    messageJSON   `json:"title,omitzero"`
	Evidence []messageJSON `json:"evidence,omitempty"`
	Next     messageJSON   `json:"next,omitzero"`

	Expression string `json:"expression,omitempty"`
}

type instructionJSON struct {
	Address crash.Addr `json:"address"`
	Bytes   string     `json:"bytes"`
	Text    string     `json:"text"`
	Current bool       `json:"current,omitempty"`
}

type groupJSON struct {
	Signature  string   `json:"signature"`
	Crashes    []int    `json:"crashes"`
	Devices    []string `json:"devices,omitempty"`
	OSVersions []string `json:"osVersions,omitempty"`
	Builds     []string `json:"builds,omitempty"`
	First      string   `json:"first,omitempty"`
	Last       string   `json:"last,omitempty"`
}

type libraryJSON struct {
	Key     string          `json:"key"`
	Module  string          `json:"module"`
	BuildID string          `json:"buildId,omitempty"`
	ABI     arch.Arch       `json:"abi,omitempty"`
	Owner   crash.Owner     `json:"owner,omitempty"`
	Frames  int             `json:"frames"`
	Status  crash.Status    `json:"status"`
	Match   crash.Match     `json:"match,omitempty"`
	Reason  string          `json:"reason,omitempty"`
	Why     phrase          `json:"why,omitzero"`
	Command messageJSON     `json:"command,omitzero"`
	Files   []candidateJSON `json:"files,omitempty"`
	Release string          `json:"release,omitempty"`
	Entries []string        `json:"entries,omitempty"`
}

type candidateJSON struct {
	File     string         `json:"file"`
	BuildID  string         `json:"buildId,omitempty"`
	ABI      arch.Arch      `json:"abi,omitempty"`
	Contents crash.Contents `json:"contents,omitempty"`
	Used     bool           `json:"used"`
	Verdict  messageJSON    `json:"verdict,omitzero"`
}

type inputJSON struct {
	Name    string          `json:"name"`
	Within  string          `json:"within,omitempty"`
	Size    int64           `json:"size"`
	Kind    crash.InputKind `json:"kind"`
	Used    bool            `json:"used"`
	Crashes int             `json:"crashes,omitempty"`
	Problem messageJSON     `json:"problem,omitzero"`
	Note    messageJSON     `json:"note,omitzero"`
}
