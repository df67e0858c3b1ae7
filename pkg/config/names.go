package config

import "regexp"

const repository = `([a-zA-Z0-9]([a-zA-Z0-9.-]*[a-zA-Z0-9])?|\[[0-9a-fA-F:]+\])(:[0-9]+)?(/[a-z0-9]+((\.|_|__|-+)[a-z0-9]+)*)*`

var (
	releaseTag     = regexp.MustCompile(`^[0-9]+\.[0-9]+\.[0-9]+-[\w.-]+$`)
	bareRepository = regexp.MustCompile(`^` + repository + `$`)
	pullSpec       = regexp.MustCompile(`^` + repository + `(:\w[\w.-]*|(:\w[\w.-]*)?@sha256:[0-9a-f]{64})$`)
)

// IsReleaseTag reports whether s is a whole tag as OKD publishes it, such as [DefaultRelease].
func IsReleaseTag(s string) bool { return releaseTag.MatchString(s) }

// IsRepository reports whether s is a registry, or a repository in one, with no tag or digest.
func IsRepository(s string) bool { return bareRepository.MatchString(s) }

// IsPullSpec reports whether s names one image, by tag or digest.
func IsPullSpec(s string) bool { return pullSpec.MatchString(s) }
