// Watch runs the command in its arguments, and prints which of its functions were reached.
package main

import (
	"context"
	"debug/elf"
	"fmt"
	"log"
	"os"
	"slices"

	"github.com/proflens/proflens/internal/record/watch"
)

func main() {
	file, err := elf.Open(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	symbols, _ := file.Symbols()
	names, offsets := map[uint64]string{}, []uint64{}
	for _, symbol := range symbols {
		if slices.Contains([]string{"once", "thrice", "increment"}, symbol.Name) {
			section := file.Sections[symbol.Section]
			offset := symbol.Value - section.Addr + section.Offset
			names[offset], offsets = symbol.Name, append(offsets, offset)
		}
	}
	seen, err := watch.Run(context.Background(), os.Args[1:], map[string][]uint64{os.Args[1]: offsets})
	if err != nil || seen.Failed {
		log.Fatal(seen, err)
	}
	var reached []string
	for _, offset := range seen.Reached[os.Args[1]] {
		reached = append(reached, names[offset])
	}
	slices.Sort(reached)
	fmt.Println(reached, slices.Contains(seen.Read, "/work/absent"))
}
