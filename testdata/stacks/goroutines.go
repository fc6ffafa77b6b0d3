// Goroutines that recurse and allocate, so that their stacks grow and the collector runs on the system's.
package main

import (
	"encoding/json"
	"strconv"
	"sync"
)

type tree struct {
	Name        string
	Left, Right *tree
}

func grow(depth int) *tree {
	if depth == 0 {
		return nil
	}
	return &tree{strconv.Itoa(depth), grow(depth - 1), grow(depth - 1)}
}

func main() {
	for range 60 {
		var group sync.WaitGroup
		for range 4 {
			group.Go(func() {
				text, _ := json.Marshal(grow(10))
				_ = json.Unmarshal(text, new(tree))
			})
		}
		group.Wait()
	}
}
