package faults

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cachedrill/cachedrill/units"
)

// NodeRef is a cache node's number, or Hottest.
type NodeRef int

// Hottest is the node that holds the most popular key.
const Hottest NodeRef = -1

// UnmarshalText reads a number or `hottest`.
func (n *NodeRef) UnmarshalText(text []byte) error {
	if strings.EqualFold(string(text), "hottest") {
		*n = Hottest
		return nil
	}
	number, err := strconv.ParseUint(string(text), 10, 31)
	if err != nil {
		return fmt.Errorf("expected a node's number, from 0, or hottest; got %q", text)
	}
	*n = NodeRef(number)
	return nil
}

// MarshalText is the inverse of UnmarshalText.
func (n NodeRef) MarshalText() ([]byte, error) {
	if n == Hottest {
		return []byte("hottest"), nil
	}
	return strconv.AppendInt(nil, int64(n), 10), nil
}

// NodePlace picks cache nodes. With nothing given it picks them all.
type NodePlace struct {
	Nodes []NodeRef `yaml:"nodes" doc:"node numbers from 0, or hottest; all unless given"`
	Racks []int     `yaml:"racks" min:"0" doc:"rack numbers from 0"`
	Role  *string   `yaml:"role" choices:"primary,replica,any" doc:"primary where nodes are named, otherwise any"`
}

// Covers reports whether the place includes a server of the given node.
func (p NodePlace) Covers(node int, hottest bool, rack int, primary bool) bool {
	role := "any"
	switch {
	case p.Role != nil:
		role = *p.Role
	case p.Nodes != nil:
		role = "primary"
	}
	named := slices.Contains(p.Nodes, NodeRef(node)) || hottest && slices.Contains(p.Nodes, Hottest)
	return (p.Nodes == nil || named) && (p.Racks == nil || slices.Contains(p.Racks, rack)) &&
		(role == "any" || primary == (role == "primary"))
}

func (p NodePlace) fit(shape Shape) error {
	var role error
	if p.Role != nil && *p.Role == "replica" && shape.CacheReplicas == 0 {
		role = units.Blame("role", "the cache has no replicas; set cache.replicas")
	}
	return errors.Join(exists("nodes", p.Nodes, shape.Nodes), exists("racks", p.Racks, shape.Racks), role)
}

// InstancePlace picks app instances.
type InstancePlace struct {
	Instances []int `yaml:"instances" min:"0" doc:"instance numbers from 0; all unless given"`
}

// Covers reports whether the place includes an instance.
func (p InstancePlace) Covers(instance int) bool {
	return p.Instances == nil || slices.Contains(p.Instances, instance)
}

func (p InstancePlace) fit(shape Shape) error {
	return exists("instances", p.Instances, shape.Instances)
}

var errNoPrimary = units.Blame("region", "this fault is one of the database's primary, which is in the first region")

// ServerPlace picks database servers.
type ServerPlace struct {
	Role string `yaml:"role" default:"any" choices:"primary,replica,any" doc:"which database servers"`
}

func (p ServerPlace) primary() bool  { return p.Role != "replica" }
func (p ServerPlace) replicas() bool { return p.Role != "primary" }

func (p ServerPlace) fit(shape Shape) error {
	if !p.replicas() && shape.Far {
		return errNoPrimary
	}
	if !p.primary() && shape.DBReplicas == 0 {
		return units.Blame("role", "the database has no replicas; set db.replicas")
	}
	return nil
}

func exists[N ~int](field string, numbers []N, count int) error {
	if numbers != nil && len(numbers) == 0 {
		return units.Blame(field, "the list is empty; leave it out to mean all")
	}
	for _, number := range numbers {
		if int(number) >= count {
			return units.Blame(field, "there is no %s %d: they are numbered from 0 to %d", strings.TrimSuffix(field, "s"), number, count-1)
		}
	}
	return nil
}
