package chart

import (
	"cmp"
	"path"
	"slices"

	"gitops-build/internal/finding"

	"github.com/Masterminds/semver/v3"
	helmchart "helm.sh/helm/v3/pkg/chart"
)

// dropDoubledSubcharts keeps one copy of each subchart, or one for each version that
// Chart.yaml asks for. Helm would mix the copies, or pick one at random.
func (c *Chart) dropDoubledSubcharts() {
	slices.SortStableFunc(c.contained, comparePreference)
	copies := c.contained
	c.contained = nil
	for _, subchart := range copies {
		if kept := c.keptCopy(copies, subchart); kept == subchart {
			c.contained = append(c.contained, subchart)
		} else {
			c.findings.Add(finding.New(finding.SubchartDoubled,
				"chart %q holds the subchart %s twice: charts/%s is used, and charts/%s is not, where Helm may use either",
				c.Name(), subchart.Name(), kept.entry, subchart.entry).WithFix("delete one of them"))
		}
	}
}

// comparePreference sorts by name, and puts a directory before an archive and a new version before an old one.
func comparePreference(a, b *Chart) int {
	// Helm's loader has checked the versions.
	return cmp.Or(cmp.Compare(a.Name(), b.Name()), cmp.Compare(a.archiveRank(), b.archiveRank()),
		semver.MustParse(b.Version()).Compare(semver.MustParse(a.Version())))
}

func (c *Chart) archiveRank() int {
	if path.Ext(c.entry) == ".tgz" {
		return 1
	}
	return 0
}

// keptCopy returns subchart if it is to be used, and else the copy that is.
func (c *Chart) keptCopy(copies []*Chart, subchart *Chart) *Chart {
	var kept *Chart
	for _, declared := range c.declared(subchart.Name()) {
		i := slices.IndexFunc(copies, func(other *Chart) bool { return other.fits(declared) })
		if i >= 0 && kept != subchart {
			kept = copies[i]
		}
	}
	return cmp.Or(kept, named(copies, subchart.Name())[0])
}

// declared returns the entries of dependencies for a chart name.
func (c *Chart) declared(name string) []*helmchart.Dependency {
	return slices.DeleteFunc(slices.Clone(c.loaded.Metadata.Dependencies), func(d *helmchart.Dependency) bool { return d.Name != name })
}

func named(charts []*Chart, name string) []*Chart {
	return slices.DeleteFunc(slices.Clone(charts), func(c *Chart) bool { return c.Name() != name })
}

// Findings returns what is wrong with the chart and its subcharts.
func (c *Chart) Findings(mode Mode) finding.List {
	findings, subcharts := slices.Clone(c.findings), c.subcharts(mode)
	for _, declared := range c.loaded.Metadata.Dependencies {
		copies := named(subcharts, declared.Name)
		switch {
		case len(copies) == 0:
		case declared.Version == "" && declared.Alias != "":
			findings.Add(finding.New(finding.AliasIgnored,
				"chart %q gives its dependency %s an alias and no version, so Helm ignores the alias %s", c.Name(), declared.Name, declared.Alias).
				WithFix("give the dependency a version in Chart.yaml"))
		case declared.Version != "" && !slices.ContainsFunc(copies, func(has *Chart) bool { return has.fits(declared) }) && !c.isReportedStale(declared):
			findings.Add(c.staleFinding(declared, declared.Version, copies[0]))
		}
	}
	for _, subchart := range subcharts {
		findings.Add(subchart.Findings(mode)...)
	}
	return findings
}

func (c *Chart) staleFinding(declared *helmchart.Dependency, wanted string, used *Chart) finding.Finding {
	return finding.New(finding.ChartVersionMismatch,
		"chart %q asks for %s %s, but version %s from its charts directory is rendered", c.Name(), declared.Name, wanted, used.Version()).
		Because(c.staleCause(declared)).WithFix("run helm dependency update, or correct the version in Chart.yaml")
}

func (c *Chart) staleCause(declared *helmchart.Dependency) string {
	return c.Folder + c.Name() + " " + declared.Name
}

// isReportedStale reports whether a failed download has given the finding already, with its reason.
func (c *Chart) isReportedStale(declared *helmchart.Dependency) bool {
	return slices.ContainsFunc(c.findings, func(f finding.Finding) bool { return f.Cause == c.staleCause(declared) })
}
