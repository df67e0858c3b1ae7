package lint

type version struct{}

func parseVersion(string) version { return version{} }

type manifest struct{}
type pullSecret struct{}

func (c *cluster) managedVIPs() []address { return nil }
