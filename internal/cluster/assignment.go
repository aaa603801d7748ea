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

// ShardGroup is work in shards, each of which one node with the role holds at a time.
type ShardGroup struct {
	Name   string
	Role   Role
	Shards int
}

// Member is a node as others know it.
type Member struct {
	// ID is the process's. Lease is another each time that the process has lost one.
	ID      string    `json:"id"`
	Lease   string    `json:"lease"`
	Name    string    `json:"name"`
	Roles   []Role    `json:"roles"`
	Started time.Time `json:"started"`
	// Fetchers is how many lookups the node can make at once.
	Fetchers int `json:"fetchers"`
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
	// Owners has a member's id, or nothing, for each shard of each duty.
	Owners map[string][]string `json:"holders"`
	// Format is that of every member.
	Format   Format `json:"format"`
	revision uint64
	// older is set if the members are of an earlier release, with another format or protocol.
	older bool
}

// Owner returns the id of the node that holds a shard, or nothing.
func (p *Assignment) Owner(d ShardGroup, shard int) string {
	if holders := p.Owners[d.Name]; shard < len(holders) {
		return holders[shard]
	}
	return ""
}

// OwnedBy returns a node's shards of a duty.
func (p *Assignment) OwnedBy(d ShardGroup, id string) (shards []int) {
	for shard, holder := range p.Owners[d.Name] {
		if holder == id {
			shards = append(shards, shard)
		}
	}
	return shards
}

// Member returns nil if the node is none.
func (p *Assignment) Member(id string) *Member {
	if i := slices.IndexFunc(p.Members, func(m Member) bool { return m.ID == id }); i >= 0 {
		return &p.Members[i]
	}
	return nil
}

// with returns the plan for other members. It is as even as can be, and moves no more shards than that takes.
func (p *Assignment) with(members []Member, duties []ShardGroup) *Assignment {
	next := &Assignment{Members: members, Owners: map[string][]string{}}
	for _, d := range duties {
		var able []string
		for _, m := range members {
			if m.Has(d.Role) {
				able = append(able, m.ID)
			}
		}
		holders := make([]string, d.Shards)
		copy(holders, p.Owners[d.Name])
		next.Owners[d.Name] = share(holders, able)
	}
	return next
}

func share(holders, able []string) []string {
	if len(able) == 0 {
		clear(holders)
		return holders
	}
	counts := map[string]int{}
	for _, id := range holders {
		counts[id]++
	}
	// Those who have most get the remainder.
	slices.SortStableFunc(able, func(a, b string) int { return counts[b] - counts[a] })
	room := map[string]int{}
	for i, id := range able {
		room[id] = (len(holders) + len(able) - 1 - i) / len(able)
	}
	for shard, id := range holders {
		room[id]--
		if room[id] < 0 {
			holders[shard] = ""
		}
	}
	for shard := range holders {
		if holders[shard] == "" {
			id := able[slices.IndexFunc(able, func(id string) bool { return room[id] > 0 })]
			holders[shard] = id
			room[id]--
		}
	}
	return holders
}
