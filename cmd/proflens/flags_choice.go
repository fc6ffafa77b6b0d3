package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// A choice is a flag that takes one of a few words.
type choice[T ~string] struct {
	value   *T
	allowed []string
}

// choiceFlag adds a flag whose default is the current *value.
func choiceFlag[T ~string](cmd *cobra.Command, value *T, name, usage string, allowed ...T) {
	flag := &choice[T]{value: value}
	for _, word := range allowed {
		flag.allowed = append(flag.allowed, string(word))
	}
	cmd.Flags().Var(flag, name, usage+": "+strings.Join(flag.allowed, ", "))
	// This fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(flag.allowed, cobra.ShellCompDirectiveNoFileComp))
}

func (c *choice[T]) String() string { return string(*c.value) }

func (c *choice[T]) Type() string { return "WORD" }

func (c *choice[T]) Set(word string) error {
	if !slices.Contains(c.allowed, word) {
		return fmt.Errorf("choose from %s", strings.Join(c.allowed, ", "))
	}
	*c.value = T(word)
	return nil
}
