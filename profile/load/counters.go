package load

import (
	"github.com/proflens/proflens/internal/instrumented/countfile"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/internal/timespan"
)

// counters finishes the reading of an instrumented profile. path is empty for a stream.
func counters(f countfile.File, path string, options profile.ReadOptions) (*profile.Profile, error) {
	if options.Time != "" {
		return nil, timespan.ErrNoTimestamps
	}
	if err := f.Name(path, options.Binaries); err != nil {
		return nil, err
	}
	return f.Flatten(), nil
}

func counterDirectory(path string, options profile.ReadOptions) (p *profile.Profile, err error) {
	f, err := countfile.ReadDirectory(path)
	if err == nil {
		p, err = counters(f, path, options)
	}
	if err != nil {
		return nil, named(path, err)
	}
	return p, nil
}
