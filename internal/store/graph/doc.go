// Package graph stores the social graph: whom users follow, mute and block, with their profiles, their handles and
// their identities on other services.
//
// Users need no registration. A [Manager] checks a change and writes it to the log. The [Store] is the projection that
// applies it to the tables, and decides in the log's order whatever two changes at once could dispute: who holds a
// handle, who owns an identity, and whether a follow came before a block.
package graph
