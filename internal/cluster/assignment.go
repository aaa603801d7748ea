package cluster

import (
	"slices"
	"time"
)

// Role is a kind of work that a node offers to do.
type Role string

// The roles.
const (
	Web      Role = "web"
	Pipeline Role = "pipeline"
	Matcher  Role = "matcher"
	Queue    Role = "queue"
	Fetcher  Role = "fetcher"
	Worker   Role = "worker"
)

// Roles returns them all.
func Roles() []Role { return []Role{Web, Pipeline, Matcher, Queue, Fetcher, Worker} }

// ShardGroup is a kind of work, divided into shards. One node that has the role owns each shard at a time.
type ShardGroup struct {
	Name   string
	Role   Role
	Shards int
}

// Member is a node as others know it.
type Member struct {
	// ID is the process's. Lease is the key of its lease, which is new each time that it joins.
	ID      string    `json:"id"`
	Lease   string    `json:"lease"`
	Name    string    `json:"name"`
	Roles   []Role    `json:"roles"`
	Started time.Time `json:"started"`
	// Fetchers is how many lookups the node can make at once.
	Fetchers int `json:"fetchers"`
	// CutOff is set while the node cannot reach a database that others can.
	CutOff bool `json:"cut_off,omitzero"`
}

// Has reports whether the member offers any of the roles.
func (m *Member) Has(roles ...Role) bool {
	return slices.ContainsFunc(roles, func(r Role) bool { return slices.Contains(m.Roles, r) })
}

const (
	// MaxNodes bounds a cluster, in which each node watches every other's lease.
	MaxNodes = 128
)

// Assignment says who does what. One that has been stored never changes.
type Assignment struct {
	Members []Member `json:"members"`
	// Owners has a member's id, or nothing, for each shard of each group.
	Owners map[string][]string `json:"holders"`
	// Format is that of every member.
	Format   Format `json:"format"`
	revision uint64
	// older is set if the members are of an earlier release, with another format or protocol.
	older bool
}

// Owner returns the id of the node that owns a shard, or nothing.
func (a *Assignment) Owner(group ShardGroup, shard int) string {
	if owners := a.Owners[group.Name]; shard < len(owners) {
		return owners[shard]
	}
	return ""
}

// OwnedBy returns a node's shards of a group.
func (a *Assignment) OwnedBy(group ShardGroup, id string) (shards []int) {
	for shard, owner := range a.Owners[group.Name] {
		if owner == id {
			shards = append(shards, shard)
		}
	}
	return shards
}

// Member returns nil if the node is not a member.
func (a *Assignment) Member(id string) *Member {
	if i := slices.IndexFunc(a.Members, func(m Member) bool { return m.ID == id }); i >= 0 {
		return &a.Members[i]
	}
	return nil
}

// with returns the assignment for other members. It is as even as can be, and moves no more shards than that takes.
func (a *Assignment) with(members []Member, groups []ShardGroup) *Assignment {
	next := &Assignment{Members: members, Owners: map[string][]string{}}
	for _, group := range groups {
		owners := make([]string, group.Shards)
		copy(owners, a.Owners[group.Name])
		next.Owners[group.Name] = rebalance(owners, ableFor(group, members))
	}
	return next
}

// ableFor returns the members that have a group's role. One that is cut off gets only queues, which need no database,
// and the work that no other can do.
func ableFor(group ShardGroup, members []Member) []string {
	var able, cutOff []string
	for _, m := range members {
		switch {
		case !m.Has(group.Role):
		case m.CutOff && group.Role != Queue:
			cutOff = append(cutOff, m.ID)
		default:
			able = append(able, m.ID)
		}
	}
	if len(able) == 0 {
		return cutOff
	}
	return able
}

// rebalance gives each of the able nodes an equal number of shards, leaving those where they are that it can.
func rebalance(owners, able []string) []string {
	if len(able) == 0 {
		clear(owners)
		return owners
	}
	counts := map[string]int{}
	for _, id := range owners {
		counts[id]++
	}
	// Those that own most get the remainder.
	slices.SortStableFunc(able, func(x, y string) int { return counts[y] - counts[x] })
	quota := map[string]int{}
	for i, id := range able {
		quota[id] = (len(owners) + len(able) - 1 - i) / len(able)
	}
	for shard, id := range owners {
		quota[id]--
		if quota[id] < 0 {
			owners[shard] = ""
		}
	}
	for shard := range owners {
		if owners[shard] == "" {
			id := able[slices.IndexFunc(able, func(id string) bool { return quota[id] > 0 })]
			owners[shard] = id
			quota[id]--
		}
	}
	return owners
}
