package match_test

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/library"
	"epitaph/internal/pipeline"
)

var programs = flag.Int("programs", 1, "how many generated libraries the matching figures are measured on, for each ABI")

const (
	levels, perLevel = 14, 5
	stackDepth       = 8
	stacksPerBuild   = 100
)

// program is a random call graph. Each function calls two of the next level:
// directly, through the PLT or through a pointer, the second perhaps as a tail call.
type program struct {
	bodies  [][]string
	callees [][2]int
	order   []int
	hidden  []bool
}

func filler(random *rand.Rand) string {
	return fmt.Sprintf([]string{"sink = %d;", "sink = sink * %d + n;", "if (sink > %d) sink = n;", "n ^= sink + %d;"}[random.IntN(4)], random.IntN(3000))
}

func generate(random *rand.Rand) *program {
	p := &program{order: random.Perm(levels * perLevel)}
	for f := range levels * perLevel {
		var body []string
		pad := func() {
			for range random.IntN(4) {
				body = append(body, filler(random))
			}
		}
		pad()
		body = append(body, fmt.Sprintf("*p = n; // @%d", f))
		var callees [2]int
		for k := 0; k < len(callees) && f/perLevel < levels-1; k++ {
			pad()
			callees[k] = (f/perLevel+1)*perLevel + random.IntN(perLevel)
			callee := fmt.Sprintf("f%d", callees[k])
			if random.IntN(5) == 0 {
				callee = fmt.Sprintf("table[%d]", callees[k])
			}
			body = append(body, fmt.Sprintf("%s(p, n + %d); // @%d.%d", callee, k, f, k))
		}
		if random.IntN(4) > 0 {
			body = append(body, "sink = n;")
		}
		p.bodies, p.callees, p.hidden = append(p.bodies, body), append(p.callees, callees), append(p.hidden, random.IntN(2) == 0)
	}
	return p
}

// editedSource returns the program with one statement added to one function.
func (p *program) editedSource(random *rand.Rand) string {
	var source strings.Builder
	source.WriteString("extern \"C\" {\nvolatile int sink;\nvoid (*table[99])(volatile int *, int);\n")
	for f, hidden := range p.hidden {
		fmt.Fprintf(&source, "__attribute__((noinline, visibility(%q))) void f%d(volatile int *, int);\n", map[bool]string{true: "hidden", false: "default"}[hidden], f)
	}
	edited := random.IntN(len(p.bodies))
	for _, f := range p.order {
		body := p.bodies[f]
		if f == edited {
			body = slices.Insert(slices.Clone(body), random.IntN(len(body)), filler(random))
		}
		fmt.Fprintf(&source, "void f%d(volatile int *p, int n) {\n%s\n}\n", f, strings.Join(body, "\n"))
	}
	return source.String() + "}\n"
}

// walk returns the marks of a random stack, innermost first. A tail call leaves no frame.
func (p *program) walk(random *rand.Rand, b *build) []string {
	for {
		var marks []string
		f := random.IntN(4 * perLevel)
		for len(marks) < stackDepth-1 && f/perLevel < levels-1 {
			k := random.IntN(2)
			if mark := fmt.Sprintf("%d.%d", f, k); b.calls[mark] != (span{}) {
				marks = append(marks, mark)
			}
			f = p.callees[f][k]
		}
		if marks = append(marks, fmt.Sprint(f)); len(marks) == stackDepth {
			slices.Reverse(marks)
			return marks
		}
	}
}

// tally counts how often something went right.
type tally struct{ right, all int }

func (n *tally) add(right bool) {
	if n.all++; right {
		n.right++
	}
}

func (n tally) String() string {
	return fmt.Sprintf("%.1f%% of %d", 100*float64(n.right)/float64(n.all), n.all)
}

type figures struct{ kept, picked, pickedBare, refused tally }

func (m *figures) measure(t *testing.T, abi arch.Arch, seed uint64) {
	random := rand.New(rand.NewPCG(seed, 1))
	p := generate(random)
	var versions []*build
	var files []*library.File
	var alone []pipeline.Inputs
	for i := range 4 {
		b := compile(t, abi, p.editedSource(random), []string{"-O2", "-Os", "-O1", "-O0"}[seed%4])
		f := open(t, fmt.Sprintf("build%d/libatlas.so", i), b.path)
		versions, files, alone = append(versions, b), append(files, f), append(alone, given(f))
	}
	together := given(files...)
	for i, right := range versions {
		for range stacksPerBuild {
			marks := p.walk(random, right)
			c := right.tombstone(t, marks...)
			top := func(in pipeline.Inputs) (*crash.Frame, string) {
				pipeline.Run([]*crash.Crash{c}, nil, in)
				return &c.Stacks[0].Frames[0], c.Stacks[0].Frames[0].File
			}
			f, _ := top(alone[i])
			if m.kept.add(f.Match == crash.ByEvidence); f.Status != crash.Resolved {
				t.Errorf("seed %d: the right build is %s at %v: %s", seed, f.Status, marks, f.Reason)
			}
			allMoved := true
			for j, wrong := range versions {
				moved := slices.ContainsFunc(marks, func(mark string) bool {
					return wrong.calls[mark] != right.calls[mark] || wrong.stores[mark] != right.stores[mark] && mark == marks[0]
				})
				if allMoved = allMoved && (moved || i == j); moved {
					f, _ := top(alone[j])
					m.refused.add(f.Status == crash.Mismatch)
				}
			}
			if allMoved {
				_, lib := top(together)
				m.picked.add(lib == files[i].Name)
				c.Stacks[0].Registers = nil
				_, bare := top(together)
				m.pickedBare.add(bare == files[i].Name)
				if other := cmp.Or(lib, bare); other != "" && other != files[i].Name {
					t.Errorf("seed %d: %s was picked for %s at %v", seed, other, files[i].Name, marks)
				}
			}
		}
	}
}

// TestMatchingFigures measures what docs/accuracy.md states.
func TestMatchingFigures(t *testing.T) {
	for abi := range targets {
		t.Run(string(abi), func(t *testing.T) {
			t.Parallel()
			var m figures
			for seed := range uint64(*programs) {
				m.measure(t, abi, seed)
			}
			t.Logf("right build matched by evidence: %v; picked among four: %v (with no registers: %v); wrong build refused: %v", m.kept, m.picked, m.pickedBare, m.refused)
			for _, n := range []tally{m.kept, m.picked, m.refused} {
				if n.all == 0 || 100*n.right < 95*n.all {
					t.Errorf("%v is short of 95%%", n)
				}
			}
		})
	}
}
