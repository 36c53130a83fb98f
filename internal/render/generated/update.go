package generated

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"gitops-build/internal/fault"
)

// Update is what a render has made of the recorded values.
type Update struct {
	// Recorded holds the values that the render was given, and Rotated those that it was to renew.
	Recorded, Rotated []Value
	// Used holds those that it has used or made.
	Used []Value
}

// lost returns the recorded values that the render has not used.
func (u Update) lost() []Value {
	return slices.DeleteFunc(slices.Clone(u.Recorded), func(v Value) bool { return hasAnswer(u.Used, v) })
}

// isFresh reports whether a used value is new, and not because the user has asked for that.
func (u Update) isFresh(v Value) bool {
	isRotated := slices.ContainsFunc(u.Rotated, func(old Value) bool { return old.Home().place() == v.Home().place() })
	return !isRotated && !hasAnswer(u.Recorded, v)
}

// hasAnswer also compares the functions, unless the answer is too long to be the same by chance.
func hasAnswer(values []Value, v Value) bool {
	const uniqueLength = 6
	return slices.ContainsFunc(values, func(other Value) bool {
		return other.Answer == v.Answer && (len(v.Text) >= uniqueLength || other.Home().place() == v.Home().place())
	})
}

// isCredential reports whether something outside the manifests, such as a database, may depend on the value.
func (v Value) isCredential() bool {
	home := v.Home()
	isDecoration := home.isAnnotation() || home.Path == "" || strings.Contains(home.Path, "metadata.")
	isSecretNumber := v.Function == "randInt" && v.IsSecret()
	return !isDecoration && (v.IsRandomText() || v.Function == "genPrivateKey" || isSecretNumber)
}

// class is the same for two functions if the answer of one serves for the other.
func (v Value) class() string {
	if v.IsRandomText() {
		return "text"
	}
	return v.Function
}

// group is the values of one class that have one field for their home.
type group struct {
	release, class string
	place
}

func groupOf(v Value) group { return group{v.Release, v.class(), v.Home().place()} }

func groupsOf(values []Value) map[group][]Value {
	groups := map[group][]Value{}
	for _, v := range values {
		if len(ownFields(v)) > 0 {
			groups[groupOf(v)] = append(groups[groupOf(v)], v)
		}
	}
	return groups
}

// signsOfMove lists what a field that has lost its values may share with one that needs new ones.
// The surest sign comes first.
func (u Update) signsOfMove() []func(from, to group) bool {
	return []func(from, to group) bool{
		func(from, to group) bool { return from.place == to.place },
		func(from, to group) bool { return u.mayHaveMoved(from, to) && from.resembles(to) },
		u.mayHaveMoved,
	}
}

// resembles reports whether two fields have the same key, or are in the same object.
func (g group) resembles(other group) bool { return g.path == other.path || g.object == other.object }

// mayHaveMoved reports whether two groups may belong to one release. A release that is renamed gives its name to its
// objects, and one whose directory moves keeps its name.
func (u Update) mayHaveMoved(from, to group) bool {
	hasRelease := func(values []Value, release string) bool {
		return slices.ContainsFunc(values, func(v Value) bool { return v.Release == release })
	}
	if from.release == to.release {
		return true
	}
	oldName, _, _ := strings.Cut(from.release, " ")
	newName, _, _ := strings.Cut(to.release, " ")
	isSuccessor := !hasRelease(u.Used, from.release) && !hasRelease(u.Recorded, to.release)
	return isSuccessor && (oldName == newName || from.resembles(to))
}

// FollowMoves returns the recorded values, with each lost one in the place of the new value that it has become.
// A chart may have changed its function, or moved it to another key or object. The result is nil if none has moved.
func (u Update) FollowMoves() []Value {
	lost := groupsOf(u.lost())
	fresh := groupsOf(slices.DeleteFunc(slices.Clone(u.Used), func(v Value) bool { return !u.isFresh(v) }))
	var moved, replaced []Value
	for _, isSign := range u.signsOfMove() {
		for from, to := range onlyMatches(lost, fresh, isSign) {
			// The same function in the same field was renewed on purpose, since its arguments have changed.
			if len(lost[from]) == len(fresh[to]) && !lost[from][0].SharesHome(fresh[to][0]) {
				moved = append(moved, move(lost[from], fresh[to])...)
				replaced = append(replaced, lost[from]...)
			}
			delete(lost, from)
			delete(fresh, to)
		}
	}
	if len(moved) == 0 {
		return nil
	}
	isReplaced := func(v Value) bool { return slices.ContainsFunc(replaced, v.Equal) }
	return append(slices.DeleteFunc(slices.Clone(u.Recorded), isReplaced), moved...)
}

// onlyMatches pairs each lost group with a fresh one, where neither matches any other.
func onlyMatches(lost, fresh map[group][]Value, isMatch func(from, to group) bool) map[group]group {
	pairs := map[group]group{}
	targets := map[group]int{}
	sources := map[group]int{}
	for from := range lost {
		for to := range fresh {
			if from.class == to.class && isMatch(from, to) {
				pairs[from] = to
				targets[from]++
				sources[to]++
			}
		}
	}
	maps.DeleteFunc(pairs, func(from, to group) bool { return targets[from] > 1 || sources[to] > 1 })
	return pairs
}

// move returns the fresh values of one field, with the answers of as many lost ones.
func move(lost, fresh []Value) []Value {
	usesOf := func(values []Value) []use {
		var uses []use
		for i := range values {
			uses = append(uses, use{i, &values[i], values[i].Home()})
		}
		slices.SortStableFunc(uses, func(a, b use) int { return cmp.Compare(a.field.Position, b.field.Position) })
		return uses
	}
	matches := make([]*Value, len(fresh))
	pair(usesOf(fresh), usesOf(lost), matches)
	moved := make([]Value, len(fresh))
	for i, v := range fresh {
		moved[i] = *matches[i]
		moved[i].Release = v.Release
		moved[i].Function = v.Function
		moved[i].Fields = v.Fields
	}
	return moved
}

// Check fails if a password or a key may have been replaced: if a field that had one now gets another,
// or if a release loses one while it needs a new one.
func (u Update) Check() error {
	for _, lost := range u.lost() {
		if !lost.isCredential() {
			continue
		}
		if slices.ContainsFunc(u.Used, lost.fillsSameField) {
			return ErrReplaced(lost)
		}
		for _, v := range u.Used {
			isAlike := v.isCredential() && v.class() == lost.class()
			if isAlike && u.isFresh(v) && u.mayHaveMoved(groupOf(lost), groupOf(v)) {
				return fault.Errorf("the chart no longer uses the recorded value of %s, and needs a new one for %s; "+
					"it is not clear whether the value has moved", lost.Home(), v.Home()).
					WithFix("if it has, set it in an encrypted values file; if it is no longer needed, "+
						"drop it with gitops-build generate --rotate %s", lost.Selector())
			}
		}
	}
	for _, v := range u.Used {
		if i := slices.IndexFunc(u.Recorded, v.fillsSameField); i >= 0 && v.isCredential() && u.isFresh(v) {
			return ErrReplaced(u.Recorded[i])
		}
	}
	return nil
}

// fillsSameField reports whether two values are each all, or a piece, of one generated key of a Secret.
// Values with a label are entries of a file, which come and go.
func (v Value) fillsSameField(other Value) bool {
	return slices.ContainsFunc(v.Fields, func(f Field) bool {
		return f.IsSecretData() && f.Label == "" && slices.ContainsFunc(other.Fields, func(g Field) bool {
			return f.place() == g.place() && g.Label == ""
		})
	})
}

// ErrReplaced returns the error for a recorded value that the chart would turn into another password.
func ErrReplaced(v Value) error {
	return fault.Errorf("the recorded value of %s cannot be kept, since the chart now builds it in another way",
		v.Home()).WithFix("set its present value in an encrypted values file, "+
		"or replace it with gitops-build generate --rotate %s", v.Selector())
}
