package render

import "math"

func (*Flame) kind() string     { return "flame" }
func (*Scatter) kind() string   { return "scatter" }
func (*Runs) kind() string      { return "runs" }
func (*Intervals) kind() string { return "intervals" }

func (f *Flame) functions() []string {
	return each(f.Labels, func(l Label) string { return l.Function })
}

func (f *Flame) data(m *mentions) any {
	return struct {
		*Flame
		Names     []string `json:"names"`
		Functions []int32  `json:"functions"`
	}{f, each(f.Labels, m.label), m.numbers(f.functions())}
}

func (s *Scatter) functions() []string {
	return each(s.Points, func(p Point) string { return p.Label.Function })
}

func (s *Scatter) data(m *mentions) any {
	type point struct {
		Point
		Name string `json:"name"`
	}
	return struct {
		*Scatter
		Points []point `json:"points"`
	}{s, each(s.Points, func(p Point) point { return point{p, m.label(p.Label)} })}
}

func (*Runs) functions() []string { return nil }

func (r *Runs) data(*mentions) any { return r }

func (v *Intervals) functions() []string {
	return append(each(v.Rows, func(e Estimate) string { return e.Label.Function }), v.Records...)
}

type estimateData struct {
	Label    string      `json:"label"`
	Note     string      `json:"note"`
	Evidence string      `json:"evidence"`
	Value    *float64    `json:"value"`
	Interval *[2]float64 `json:"interval"`
	Text     string      `json:"text"`
	Range    string      `json:"range"`
	Tone     string      `json:"tone"`
	Taken    [][2]int    `json:"taken"`
}

func (v *Intervals) data(m *mentions) any {
	row := func(e Estimate) estimateData {
		data := estimateData{
			Label: Printable(e.Label.Text), Note: m.mark(e.Note, v.Records...), Evidence: e.Evidence, Text: Printable(e.Value.Text),
			Range: e.Range, Tone: e.Value.Tone.class(), Taken: append([][2]int{}, e.Taken...),
		}
		if e.Label.Function != "" {
			data.Label = m.label(e.Label)
		}
		if e.Value.Numeric && !math.IsNaN(e.Value.Value) {
			data.Value = &e.Value.Value
		}
		// JSON has no infinity.
		if e.Interval != nil && !math.IsNaN(e.Interval[1]-e.Interval[0]) {
			data.Interval = &[2]float64{max(e.Interval[0], -math.MaxFloat64), min(e.Interval[1], math.MaxFloat64)}
		}
		return data
	}
	return struct {
		*Intervals
		Rows     []estimateData `json:"rows"`
		Records  []string       `json:"records"`
		Culprits []int          `json:"culprits"`
	}{v, each(v.Rows, row), each(v.Records, func(name string) string { return m.label(Label{name, name}) }), append([]int{}, v.Culprits...)}
}
