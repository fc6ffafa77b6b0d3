package main

import (
	"errors"
	"strconv"
	"strings"

	"github.com/proflens/proflens/internal/record"
)

// callGraph is perf's --call-graph: a method, and for dwarf perhaps how much of each stack to copy.
type callGraph struct{ options *record.Options }

func (c callGraph) String() string { return string(c.options.CallGraph) }

func (callGraph) Type() string { return "METHOD" }

func (c callGraph) Set(text string) (err error) {
	word, size, sized := strings.Cut(text, ",")
	method := record.CallGraph(word)
	c.options.CallGraph, c.options.StackSize = method, 0
	if sized {
		c.options.StackSize, err = strconv.Atoi(size)
	}
	if err != nil || sized && c.options.StackSize <= 0 || method != record.DWARF && (method != record.FramePointers || sized) {
		return errors.New("choose from fp, dwarf, dwarf,BYTES")
	}
	return nil
}
