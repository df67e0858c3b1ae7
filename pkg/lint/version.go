package lint

import (
	"fmt"
	"regexp"
	"strconv"
)

// version is an OKD release line. The zero value is unknown, and is treated as the newest.
type version struct{ major, minor int }

var versionStart = regexp.MustCompile(`^([0-9]{1,3})\.([0-9]{1,3})($|\.)`)

func parseVersion(s string) version {
	m := versionStart.FindStringSubmatch(s)
	if m == nil {
		return version{}
	}
	major, _ := strconv.Atoi(m[1]) // the pattern allows only digits
	minor, _ := strconv.Atoi(m[2])
	return version{major, minor}
}

func (v version) before(major, minor int) bool {
	return v != version{} && (v.major < major || v.major == major && v.minor < minor)
}

func (v version) String() string { return fmt.Sprintf("%d.%d", v.major, v.minor) }
