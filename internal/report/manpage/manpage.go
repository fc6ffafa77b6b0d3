// Package manpage writes the commands' help as man pages.
//
// Cobra's own generator reads the help as Markdown, which loses its tables,
// omits the flags' placeholders, and compiles regular expressions at start-up.
package manpage

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// A Page describes one command.
type Page struct {
	cmd     *cobra.Command
	version string
}

// All returns the pages of root and its commands.
func All(root *cobra.Command, version string) []Page {
	pages := []Page{{root, version}}
	for _, cmd := range root.Commands() {
		if cmd.IsAvailableCommand() {
			pages = append(pages, Page{cmd, version})
		}
	}
	return pages
}

// FileName is the name that man looks for.
func (p Page) FileName() string { return name(p.cmd) + ".1" }

// Write writes the page in roff. It holds no date, so that a release is reproducible.
func (p Page) Write(w io.Writer) error {
	var r roff
	cmd := p.cmd
	cmd.InitDefaultHelpFlag()
	r.macro(".TH", strings.ToUpper(name(cmd)), "1", "", cmd.Root().Name()+" "+p.version, "User Commands")
	r.WriteString(".nr HY 0\n.nh\n.ad l\n") // a hyphenated flag cannot be searched for
	r.macro(".SH", "NAME")
	r.text(name(cmd) + " - " + cmd.Short)
	r.macro(".SH", "SYNOPSIS")
	if cmd.HasParent() {
		r.text(cmd.UseLine())
	} else {
		r.text(cmd.Name() + " COMMAND [flags]")
	}
	r.macro(".SH", "DESCRIPTION")
	for paragraph := range strings.SplitSeq(cmd.Long, "\n\n") {
		r.paragraph(paragraph)
	}
	r.commands(cmd)
	r.macro(".SH", "OPTIONS")
	cmd.Flags().VisitAll(r.flag)
	r.macro(".SH", "EXAMPLES")
	r.paragraph(cmd.Example)
	if cmd.HasParent() {
		r.macro(".SH", "SEE ALSO")
		r.macro(".BR", name(cmd.Parent()), "(1)")
	}
	_, err := io.WriteString(w, r.String())
	return err
}

func name(cmd *cobra.Command) string { return strings.ReplaceAll(cmd.CommandPath(), " ", "-") }

type roff struct{ strings.Builder }

func (r *roff) commands(parent *cobra.Command) {
	if parent.HasSubCommands() {
		r.macro(".SH", "COMMANDS")
	}
	for _, group := range parent.Groups() {
		r.macro(".SS", strings.TrimSuffix(group.Title, ":"))
		for _, cmd := range parent.Commands() {
			if cmd.GroupID == group.ID && cmd.IsAvailableCommand() {
				r.macro(".TP")
				r.macro(".BR", name(cmd), "(1)")
				r.text(cmd.Short)
			}
		}
	}
}

func (r *roff) flag(flag *pflag.Flag) {
	spelling := "--" + flag.Name
	if flag.Shorthand != "" {
		spelling = "-" + flag.Shorthand + ", " + spelling
	}
	placeholder, usage := pflag.UnquoteUsage(flag)
	switch {
	case placeholder == "":
	case flag.NoOptDefVal != "":
		placeholder = fmt.Sprintf("[=%s]", placeholder)
		usage += fmt.Sprintf(" (%s if given alone)", flag.NoOptDefVal)
	default:
		placeholder = " " + placeholder
	}
	if !slices.Contains([]string{"", "false", "0", "0s", "[]"}, flag.DefValue) {
		usage += fmt.Sprintf(" (default %s)", flag.DefValue)
	}
	r.macro(".TP")
	r.macro(".BI", spelling, placeholder)
	r.text(usage)
}

// paragraph keeps the layout of indented text.
func (r *roff) paragraph(text string) {
	r.macro(".PP")
	if strings.HasPrefix(text, " ") {
		r.macro(".EX")
		defer r.macro(".EE")
	}
	r.text(text)
}

func (r *roff) macro(name string, args ...string) {
	r.WriteString(name)
	for _, arg := range args {
		r.WriteString(` "` + escape(arg) + `"`)
	}
	r.WriteByte('\n')
}

func (r *roff) text(text string) {
	for line := range strings.SplitSeq(text, "\n") {
		if strings.HasPrefix(line, ".") {
			r.WriteString(`\&`)
		}
		r.WriteString(escape(line) + "\n")
	}
}

// escape keeps the characters that roff would typeset, so that examples can be pasted.
func escape(text string) string {
	return strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, `"`, `\(dq`, "`", `\(ga`, "~", `\(ti`, "^", `\(ha`).Replace(text)
}
