package source

import (
	"regexp"
	"strings"

	"github.com/okdiso/okdiso/pkg/config"
	"github.com/okdiso/okdiso/pkg/internal/yamldoc"
	"github.com/okdiso/okdiso/pkg/inventory"
	"github.com/okdiso/okdiso/pkg/report"
)

var (
	// What people leave in git in place of a secret. A real one cannot match:
	// the words are bounded by characters that base64 lacks.
	standInWords = regexp.MustCompile(`(?i)(^|[^A-Za-z0-9+/])(redacted|change[-_ ]?me|replace[-_ ]?me|replace[-_ ]with|placeholder|todo|fixme|tbd|x{3,}|` +
		`your[-_ ]|insert[-_ ]|paste[-_ ]|(pull|ssh)[-_ ]?(pub(lic)?)?[-_ ]?(secret|key)([-_ ]here)?([^A-Za-z0-9+/.]|$))`)
	standInMarks = regexp.MustCompile(`\.\.\.|…|\*{3,}|<[^<>]+>|^ENC\[|^\$ANSIBLE_VAULT|^(vault|op|ref\+\w+):|^@@.*@@$|^%.*%$|^__.*__$`)
	// The comment of a whole key is free text.
	wholeKey = regexp.MustCompile(`(?m)^\W*(ssh|ecdsa|sk)-\S+ AAAA[A-Za-z0-9+/]{60,}={0,3}(\s|$)`)
)

func isPlaceholder(s string) bool {
	s = strings.TrimSpace(s)
	return yamldoc.IsPlaceholder(s) || standInMarks.MatchString(s) || standInWords.MatchString(s)
}

// skipPlaceholders sets aside a pull secret or SSH key that is only a stand-in.
func (s *Source) skipPlaceholders() {
	skip := func(key, what string) {
		at := config.InstallPath.Key(key)
		if !s.Origins.Unread(at) {
			s.Report.Skipped = append(s.Report.Skipped, s.Origins.Of(at).Finding(inventory.RuleSecretUnavailable, report.Severity(""),
				"the "+what+" is a placeholder", "Put the real "+what+" in before you render or build."))
			s.Origins.MarkUnread(at)
		}
	}
	ic := s.Pair.Install
	blank := strings.Trim(ic.PullSecret, "{} \n") == "" && s.Origins.Of(config.InstallPath.Key("pullSecret")).Exact
	if blank || isPlaceholder(ic.PullSecret) && !wholeSecret.MatchString(ic.PullSecret) {
		skip("pullSecret", "pull secret")
	}
	if isPlaceholder(ic.SSHKey) && !wholeKey.MatchString(ic.SSHKey) && !looksLikePath.MatchString(ic.SSHKey) && !strings.Contains(ic.SSHKey, "PRIVATE KEY") {
		skip("sshKey", "SSH key")
	}
}

var (
	// A secret with a real login may well name your-registry.example.com.
	wholeSecret   = regexp.MustCompile(`"auth"\s*:\s*"[A-Za-z0-9+/]*[a-z][A-Za-z0-9+/]*[0-9=][A-Za-z0-9+/=]*"\s*[,}]`)
	looksLikePath = regexp.MustCompile(`^(~|\.\.?)?/\S*\s*$|\.pub\s*$`)
)
