package bench

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Param is a parameter of a sweep. Each value fills "{Name}" in the commands.
type Param struct {
	Name   string
	Values []string
}

// ParseParam reads "name=a,b,c".
func ParseParam(text string) (Param, error) {
	name, list, _ := strings.Cut(text, "=")
	if name == "" || list == "" || strings.ContainsAny(name, "{} ") {
		return Param{}, fmt.Errorf("--param %q: write it as NAME=VALUE,VALUE", text)
	}
	values := strings.Split(list, ",")
	if len(slices.Compact(slices.Sorted(slices.Values(values)))) < len(values) {
		return Param{}, fmt.Errorf("--param %q repeats a value", text)
	}
	return Param{name, values}, nil
}

const maxConfigurations = 10_000

// A configuration is one point of the grid.
type configuration struct {
	name   string
	params map[string]string
}

// grid lists the configurations. The last parameter changes fastest.
func (o *Options) grid() ([]configuration, error) {
	grid := []configuration{{name: o.Name, params: map[string]string{}}}
	for _, param := range o.Params {
		if _, repeated := grid[0].params[param.Name]; repeated {
			return nil, fmt.Errorf("--param %s is given twice", param.Name)
		}
		if !o.mentions("{" + param.Name + "}") {
			return nil, fmt.Errorf("--param %s: no command has {%[1]s} in it", param.Name)
		}
		if size := len(grid) * len(param.Values); size == 0 || size > maxConfigurations {
			return nil, fmt.Errorf("--param %s makes %d configurations; the limit is %d", param.Name, size, maxConfigurations)
		}
		var wider []configuration
		for _, point := range grid {
			for _, value := range param.Values {
				next := configuration{strings.TrimSpace(point.name + " " + param.Name + "=" + value), maps.Clone(point.params)}
				next.params[param.Name] = value
				wider = append(wider, next)
			}
		}
		grid = wider
	}
	if grid[0].name == "" {
		grid[0].name = "command"
	}
	return grid, nil
}

func (o *Options) mentions(placeholder string) bool {
	all := slices.Concat(o.Setup...)
	for _, command := range o.Commands {
		all = slices.Concat(all, command.Args, command.Prepare)
	}
	return slices.ContainsFunc(all, func(arg string) bool { return strings.Contains(arg, placeholder) })
}

// fill puts the values into words. A value never splits a word.
func (c configuration) fill(words []string) []string {
	var pairs []string
	for name, value := range c.params {
		pairs = append(pairs, "{"+name+"}", value)
	}
	replacer := strings.NewReplacer(pairs...)
	filled := make([]string, len(words))
	for i, word := range words {
		filled[i] = replacer.Replace(word)
	}
	return filled
}
