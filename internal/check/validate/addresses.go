package validate

import (
	"net/netip"

	netutils "k8s.io/utils/net"

	"gitops-build/internal/finding"
)

func ipAddress(text string) []string {
	if netutils.ParseIPSloppy(text) == nil {
		return []string{"it must be an IP address"}
	}
	return nil
}

// routableAddress is the form of an address that traffic is sent to.
func routableAddress(text string) []string {
	ip := netutils.ParseIPSloppy(text)
	if ip.IsUnspecified() || ip.IsLoopback() || ip.IsLinkLocalUnicast() || ip.IsLinkLocalMulticast() {
		return []string{"it must not be a loopback, link-local or unspecified address"}
	}
	return ipAddress(text)
}

func cidr(text string) []string {
	if _, _, err := netutils.ParseCIDRSloppy(text); err != nil {
		return []string{"it must be a range of addresses, such as 10.0.0.0/8"}
	}
	return nil
}

// firstStrictMinor is the release of Kubernetes that has begun to refuse ambiguous ranges of addresses.
const firstStrictMinor = 36

// addressRange checks a CIDR.
func (a at) addressRange(name, text string) {
	a.named(name, text, cidr)
	minor := a.settings.Minor
	prefix, err := netip.ParsePrefix(text)
	if len(cidr(text)) > 0 || err == nil && prefix == prefix.Masked() || minor != 0 && minor < firstStrictMinor {
		return
	}
	_, network, _ := netutils.ParseCIDRSloppy(text)
	a.add(Problem{
		Code: finding.InvalidObject, Field: a.in(name).path.String(), IsUncertain: minor == 0,
		Text: "has host bits or leading zeros, which Kubernetes refuses from 1.36 on", Fix: "write " + network.String(),
	})
}

// isOutside reports whether one CIDR is not a strict part of another. It is false if either is not valid.
func isOutside(inner, outer string) bool {
	_, small, innerErr := netutils.ParseCIDRSloppy(inner)
	_, large, outerErr := netutils.ParseCIDRSloppy(outer)
	if innerErr != nil || outerErr != nil {
		return false
	}
	smallBits, _ := small.Mask.Size()
	largeBits, _ := large.Mask.Size()
	return !large.Contains(small.IP) || smallBits <= largeBits
}
