package group

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"epitaph/internal/ascend"
	"epitaph/internal/crash"
)

// Identity is equal for the same crash given or quoted twice. It uses only what the log said.
func Identity(c *crash.Crash) string {
	if c.IsKernelFault() {
		return ascend.Identity(c)
	}
	if c.Packed != nil && (c.PID == 0 || c.Time == "" || !c.CrashedStack().Crashed) {
		c = c.Whole()
	}
	hash := sha256.New()
	fmt.Fprintln(hash, c.PID, c.Time, c.Signal, c.FaultAddress)
	// With a pid and a time, logcat's copy of the crashed thread is the same crash as the whole tombstone.
	dated := c.PID != 0 && c.Time != ""
	if !dated {
		fmt.Fprintln(hash, c.Fingerprint, c.Device, strings.Fields(cmp.Or(c.PrintedMessage, c.Message)))
	}
	crashed := c.CrashedStack()
	for i := range c.Stacks {
		stack := &c.Stacks[i]
		if dated && crashed.Crashed && stack != crashed {
			continue
		}
		fmt.Fprintln(hash, stack.TID, stack.Outline())
		if dated {
			continue
		}
		fmt.Fprintln(hash, stack.PC(), stack.SP())
		for f := range stack.Frames {
			fmt.Fprint(hash, stack.Frames[f].Absolute, stack.Frames[f].ID.Build)
		}
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// EqualStacks returns the indexes of a crash's stacks, in the log's order, with those
// of threads that stand at the same place together. The crashed stack is always alone.
func EqualStacks(c *crash.Crash) [][]int {
	if c.IsKernelFault() {
		return ascend.EqualCores(c)
	}
	var sets [][]int
	setOf := map[string]int{}
	for i := range c.Stacks {
		stack := &c.Stacks[i]
		if stack.Crashed || stack.Role != "" {
			sets = append(sets, []int{i})
			continue
		}
		key := stack.Outline() + strings.Join(stack.Waits, "\n")
		if _, known := setOf[key]; !known {
			setOf[key], sets = len(sets), append(sets, nil)
		}
		sets[setOf[key]] = append(sets[setOf[key]], i)
	}
	return sets
}
