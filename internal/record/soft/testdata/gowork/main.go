// Gowork keeps Go's maps, strings, sorting and collector busy, beside a loop
// that only a signal can preempt. It runs for as many rounds as its argument says.
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

func main() {
	rounds, _ := strconv.Atoi(os.Args[1])
	if len(os.Args) > 2 {
		go func() {
			for {
			}
		}()
	}
	total := 0
	for range rounds {
		counts := map[string]float64{}
		var names []string
		for i := range 3000 {
			name := fmt.Sprintf("item-%d", i*7919%1009)
			counts[name] += float64(i) / 3
			names = append(names, strings.ToUpper(name))
		}
		slices.Sort(names)
		text, _ := json.Marshal(counts)
		total += len(text) + strings.Count(strings.Join(names, ","), "ITEM-1")
		runtime.GC()
	}
	fmt.Println(total)
}
