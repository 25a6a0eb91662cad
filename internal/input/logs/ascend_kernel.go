package logs

import (
	"cmp"
	"strings"
)

// kernelNames are the several things that a log calls the kernel.
type kernelNames struct {
	printed, function, extended string // fault kernel_name, func_name, fault kernel info ext
	stem, tilingKey, node       string // [AIC_INFO]
	saved                       string // the path of its _host.o
}

var (
	printedKernel  = expect(`^fault kernel_name ?= ?([^, \[]*[^, \[.])`)
	kernelFunction = expect(`func_name ?= ?([\w$]+)`)
	extendedKernel = expect(`kernel info ext ?= ?([\w$]+)`)
	operatorField  = expect(`^\[AIC_INFO\] ?(dev_func|tiling_key|node_name): ?([^, \[]+)`)
	savedKernel    = expect(`(?:file: |oFile=)([^ ]+_host\.o)\b`)
	keySuffix      = expect(`^_\d+(?:_mix_ai[cv])?$`)
	symbolName     = expect(`^[A-Za-z_][\w$]*$`)
)

func (p *ascendParser) readKernelName(text string) response {
	k, printed := &p.kernel, group(printedKernel, text, 1)
	if k.printed == "" {
		k.printed, k.function, k.extended = printed, group(kernelFunction, text, 1), group(extendedKernel, text, 1)
	}
	return takenIf(printed == k.printed)
}

func (p *ascendParser) readOperatorInfo(text string) response {
	if groups := operatorField.match(text); groups != nil && (groups[1] != "tiling_key" || isHex(groups[2])) {
		field := map[string]*string{"dev_func": &p.kernel.stem, "tiling_key": &p.kernel.tilingKey, "node_name": &p.kernel.node}[groups[1]]
		*field = cmp.Or(*field, groups[2])
	}
	return taken
}

func (p *ascendParser) readSavedKernel(text string) response {
	p.kernel.saved = cmp.Or(p.kernel.saved, group(savedKernel, text, 1))
	return taken
}

// best returns the name that is likeliest to be the entry's symbol, or else the graph's node.
func (k kernelNames) best() string {
	keyed := k.stem
	if k.stem != "" && k.tilingKey != "" && !hasAnySuffix(k.stem, "__kernel0", "_mix_aic", "_mix_aiv") {
		keyed += "_" + k.tilingKey
	}
	for _, stem := range []string{k.stem, k.extended} {
		if rest, found := strings.CutPrefix(k.printed, stem); found && keySuffix.in(rest) {
			keyed = k.printed
		}
	}
	saved := strings.TrimSuffix(k.saved[strings.LastIndexByte(k.saved, '/')+1:], "_host.o")
	for _, name := range []string{k.function, keyed, k.extended, k.printed, saved} {
		if symbolName.in(name) && name != "none" {
			return name
		}
	}
	return k.printedNode()
}

// printedNode returns the printed name if it cannot be a symbol: "3_0_9_DemoGather".
func (k kernelNames) printedNode() string {
	if symbolName.in(k.printed) {
		return ""
	}
	return k.printed
}
