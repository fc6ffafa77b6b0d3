package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/proflens/proflens/internal/stream/textin"
)

// A percent is a flag that takes a percentage. Its fraction is nil until it is given.
type percent struct{ fraction *float64 }

func (p *percent) Type() string { return "PERCENT" }

func (p *percent) String() string {
	if p.fraction == nil {
		return ""
	}
	return fmt.Sprintf("%.6g%%", 100**p.fraction)
}

// Set insists on the sign below 1, because 0.5 might mean a half or half a percent.
func (p *percent) Set(text string) error {
	digits, marked := strings.CutSuffix(text, "%")
	value, ok := textin.ParseNumber(strings.TrimSpace(digits), '.')
	if !ok || !(value >= 0 && value < 1e9) || !marked && value > 0 && value < 1 {
		return errors.New("give a percentage with its sign, such as 2% or 0.5%")
	}
	p.fraction = new(value / 100)
	return nil
}
