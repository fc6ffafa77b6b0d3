package bisect

import "testing"

func TestATrialThatSurelyBeatsTheGoodBuildNeedsNoMoreRuns(t *testing.T) {
	for trial, want := range map[float64]bool{0.88: true, 1: false} {
		var s sheet
		for i := range 10 {
			noise := 0.012 * float64(i%2*2-1)
			s.Blocks = append(s.Blocks, block{Seconds: [3]float64{1 + noise, 1.04, trial}})
		}
		share, _ := s.share()
		if enough, _ := searchRule(&s); enough != want || share.Margin <= 0.2 {
			t.Errorf("a trial that takes %g closes %+v, and enough is %v", trial, share, enough)
		}
	}
}
