// Generated from /openapi.json by `.ci/typescript --update`. Do not edit.
export interface paths {
    "/.well-known/did.json": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Read the DID document by which Bluesky finds this server
         * @description 404 while no feed is published.
         */
        get: operations["get-did-document"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/2/tweets/counts/all": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Count all posts, as X does */
        get: operations["x-count-all"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/2/tweets/counts/recent": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Count recent posts, as X does */
        get: operations["x-count-recent"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/2/tweets/search/all": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Search all posts, as X does */
        get: operations["x-search-all"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/2/tweets/search/recent": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Search recent posts, as X does */
        get: operations["x-search-recent"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/2/tweets/search/stream": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Read the key's stream as X's filtered stream
         * @description JSON lines in X's shape, and an empty line after 10 quiet seconds. The key must be tied to one stream.
         */
        get: operations["x-read-stream"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/2/tweets/search/stream/rules": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List the rules of the key's stream, as X does */
        get: operations["x-list-rules"];
        put?: never;
        /**
         * Add or delete rules of the key's stream, as X does
         * @description The first rule makes the stream, if it is not there.
         */
        post: operations["x-change-rules"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/2/tweets/search/stream/rules/counts": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Count the rules of the key's stream, as X does */
        get: operations["x-count-rules"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/commentstatus.{format}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Ask what became of one of the key's comments */
        get: operations["get-comment-status"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/reportcomment.{format}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Report a comment as spam */
        post: operations["report-comment"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/sendcomment.{format}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Send a comment as the key's own user */
        post: operations["send-comment"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/sendcommentas.{format}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Send a comment for a partner's user */
        post: operations["send-comment-as"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/debug/pprof/{profile}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Take a profile, for go tool pprof */
        get: operations["get-profile"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/healthz": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Check that the process is up */
        get: operations["get-health"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/metrics": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read metrics, for Prometheus */
        get: operations["get-metrics"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/openapi.json": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Describe this API */
        get: operations["get-openapi"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/readyz": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Check that the server takes posts */
        get: operations["get-readiness"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/backup": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Take a backup
         * @description One file for millrace restore, with all that was acknowledged before the request. It holds secrets. If it cannot be finished, the connection is broken.
         */
        get: operations["get-backup"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/comments": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List comments, newest first */
        get: operations["list-comments"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/comments/counts": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Count the comments in each state */
        get: operations["count-comments"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/comments/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read a comment */
        get: operations["get-comment"];
        put?: never;
        post?: never;
        /** Delete a comment and its post, for good */
        delete: operations["delete-comment"];
        options?: never;
        head?: never;
        /** Mark a comment as spam, or let it pass */
        patch: operations["moderate-comment"];
        trace?: never;
    };
    "/v1/comments/{id}/retry": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Try a comment's delivery again */
        post: operations["retry-comment"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/comments/{id}/undo": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Undo a moderator's latest verdict on a comment, and all that followed from it */
        post: operations["undo-comment-verdict"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/export/follows": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Export every follow
         * @description Each is {"follower","followed","reposts","replies"}, or has "feed" in place of "followed". A request has "status":"pending". If the export cannot be finished, the connection is broken.
         */
        get: operations["export-follows"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/export/posts": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Export every post
         * @description Oldest first, archived and followers-only ones too. Deleted ones are left out. So are hidden ones and those of private accounts, which the export of users has, and the trailer Millrace-Hidden counts. If the export cannot be finished, the connection is broken.
         */
        get: operations["export-posts"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/export/reactions": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Export every reaction
         * @description Each is {"post","user","kind","created_at"}, oldest first. Bookmarks and hidden users' are among them. If the export cannot be finished, the connection is broken.
         */
        get: operations["export-reactions"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/export/rules": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Export every stream and its rules
         * @description Each stream is {"stream","settings"}, and then its rules are {"stream","id","value","tag"}. If the export cannot be finished, the connection is broken.
         */
        get: operations["export-rules"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/export/users": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Export profiles, and who may see what
         * @description Each line has a "type": profiles, past handles, identities, mutes, blocks, private feeds, removals from feeds, hidings and private accounts with the posts that they withhold, and tombstones. If the export cannot be finished, the connection is broken.
         */
        get: operations["export-users"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/feeds": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List the feeds that have settings */
        get: operations["list-feeds"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/feeds/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read a feed */
        get: operations["read-feed"];
        /**
         * Change a feed's settings
         * @description A feed needs no declaring. Settings that are left out stay as they are, and earlier posts keep their visibility.
         */
        put: operations["put-feed"];
        post?: never;
        /**
         * Empty a feed
         * @description Its posts are not deleted, and its settings, followers and streams stay.
         */
        delete: operations["empty-feed"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/feeds/{id}/followers": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List a feed's followers */
        get: operations["list-feed-followers"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/feeds/{id}/items/{post}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post?: never;
        /**
         * Take a post out of a feed
         * @description The post is not deleted. No edit, repost or stream brings it back into the feed.
         */
        delete: operations["remove-feed-item"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/feeds/{id}/secret": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Make a secret URL for feed readers
         * @description It shows public posts only, and replaces the one before.
         */
        post: operations["create-feed-secret"];
        /** End the secret URL */
        delete: operations["revoke-feed-secret"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/follows": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Add follows in bulk
         * @description The body is "follower followed" lines, CSV or JSON lines, of any length, plain or compressed. A broken line is reported, and the lines around it go through. A follow of a private account is taken as approved, unless its "status" is "pending".
         */
        post: operations["add-follows"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/hidden": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List the posts that are hidden, or whose authors are */
        get: operations["list-hidden"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/hidden/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read a post that is hidden, or whose author is */
        get: operations["get-hidden"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/import/users": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Import an export of users
         * @description The body is JSON lines of any length, plain or gzipped. A broken line is reported, and the lines around it go through.
         */
        post: operations["import-users"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/ingest": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Add posts in bulk
         * @description The body is JSON lines of any length, or a feed, plain or compressed. A broken line is reported, and the lines around it go through.
         */
        post: operations["ingest"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/insight/authors": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * List who has posted lately
         * @description It looks at the newest 5,000 public posts in the log, or 16 MiB of them. Their links are expanded only for an enriched stream.
         */
        get: operations["list-authors"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/insight/countries": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List the countries that have places or spotlight entries */
        get: operations["list-countries"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/insight/countries/{code}/blocks": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Read what a country's blocks show now
         * @description It counts no view.
         */
        get: operations["list-live-blocks"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/insight/countries/{code}/districts": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Draw a country's districts as other settings would make them
         * @description It saves nothing.
         */
        get: operations["preview-districts"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/insight/history": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read the last five minutes of rates and latencies */
        get: operations["get-history"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/insight/nodes": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List the nodes, and the shards that each holds */
        get: operations["list-nodes"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/insight/posts": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Count the posts that each partition stores */
        get: operations["count-stored-posts"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/insight/rules": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * List the rules that match most, and those that cost most
         * @description It looks at the newest 5,000 public posts in the log, or 16 MiB of them. Their links are expanded only for an enriched stream.
         */
        get: operations["rank-rules"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/insight/tail/{name}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Read a stream's newest matches, with the matched words marked
         * @description For a person to watch: it goes back about 30 seconds, and skips what is over the limit. Programs read the stream's events.
         */
        get: operations["tail-stream"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/insight/try": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Try a rule on recent posts, without saving it
         * @description It looks at the newest 5,000 public posts in the log, or 16 MiB of them. Their links are expanded only for an enriched stream.
         */
        post: operations["try-rule"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/keys": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List keys, without their secrets */
        get: operations["list-keys"];
        put?: never;
        /** Make a key */
        post: operations["create-key"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/keys/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read a key, without its secret */
        get: operations["get-key"];
        put?: never;
        post?: never;
        /** Revoke a key, and end its open requests */
        delete: operations["revoke-key"];
        options?: never;
        head?: never;
        /** Change what a key may do */
        patch: operations["edit-key"];
        trace?: never;
    };
    "/v1/lists": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List the shared lists */
        get: operations["list-lists"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/lists/{list}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read a page of a shared list */
        get: operations["get-list"];
        /**
         * Make or replace a shared list
         * @description The change applies to every post sent after the reply.
         */
        put: operations["put-list"];
        post?: never;
        /**
         * Delete a shared list
         * @description To the rules that name it, it is then empty. With a body, only the items in that are removed.
         */
        delete: operations["delete-list"];
        options?: never;
        head?: never;
        /**
         * Add and remove items of a shared list
         * @description The change applies to every post sent after the reply.
         */
        patch: operations["patch-list"];
        trace?: never;
    };
    "/v1/posts": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Read posts with their counts
         * @description A post that is gone, or that the viewer may not see, is left out.
         */
        get: operations["get-items"];
        put?: never;
        /**
         * Add a post
         * @description Returns once the post is on disk and can be read back. A known id is 409 for a different post, and 410 if deleted. The reply names any unknown fields in "ignored_fields".
         */
        post: operations["create-post"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/posts/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Read a post
         * @description A hidden post is 404, and a deleted one 410.
         */
        get: operations["get-post"];
        put?: never;
        post?: never;
        /**
         * Delete a post for good
         * @description The id need not be known: a post that arrives under it later is dropped. With a token, it must be that of one of the user's posts.
         */
        delete: operations["delete-post"];
        options?: never;
        head?: never;
        /**
         * Edit, hide or unhide a post
         * @description A JSON merge patch. An edit raises the version; hiding does not.
         */
        patch: operations["edit-post"];
        trace?: never;
    };
    "/v1/posts/{id}/quotes": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read a post's quotes */
        get: operations["read-quotes"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/posts/{id}/reactions": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List the reactions to a post */
        get: operations["list-post-reactions"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/posts/{id}/reactions/{kind}/{user}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        /**
         * React to a post
         * @description A repeat changes nothing. The user must be one who may see the post.
         */
        put: operations["put-reaction"];
        post?: never;
        /**
         * Undo a reaction
         * @description It is no error if there is none.
         */
        delete: operations["delete-reaction"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/posts/{id}/reposts": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read a post's reposts */
        get: operations["read-reposts"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/posts/{id}/thread": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Read the conversation around a post
         * @description A post that is gone keeps its place if it has replies.
         */
        get: operations["read-thread"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/providers": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List the services to sign in with, without their secrets */
        get: operations["list-providers"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/providers/{name}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        /** Add a service to sign in with, or replace its settings */
        put: operations["put-provider"];
        post?: never;
        /** End signing in with a service */
        delete: operations["delete-provider"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/rankings": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List the rankings */
        get: operations["list-rankings"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/rankings/{name}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read a ranking */
        get: operations["get-ranking"];
        /**
         * Define a ranking, or replace it
         * @description The expression is checked now, and can then fail no page.
         */
        put: operations["put-ranking"];
        post?: never;
        /** Delete a ranking */
        delete: operations["delete-ranking"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/reactions": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Add reactions in bulk
         * @description The body is JSON lines of any length, plain or compressed. A reaction may come before its post. A broken line is reported, and the lines around it go through.
         */
        post: operations["add-reactions"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/relay/accounts": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List the accounts that are disabled */
        get: operations["list-accounts"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/relay/accounts/{user}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        /** Disable an account and its keys, or undo that */
        patch: operations["edit-account"];
        trace?: never;
    };
    "/v1/relay/examples": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Count the spam classifier's examples */
        get: operations["count-examples"];
        put?: never;
        /**
         * Teach the spam classifier
         * @description The body is CSV of any length, plain or gzipped, whose header names a text and a label.
         */
        post: operations["add-examples"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/relay/settings": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read the relay's settings */
        get: operations["get-relay-settings"];
        /** Replace the relay's settings */
        put: operations["put-relay-settings"];
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/rules/explain": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Show how a rule is read, and try it on a post */
        post: operations["explain-rule"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/search": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Find stored posts that match a rule
         * @description A repost is an item of its own. A search that has used its time ends its page early, with next.
         */
        get: operations["search"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/search/counts": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Count stored public posts that match a rule */
        get: operations["count-search"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/sites": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List the registered blogs, without their secrets */
        get: operations["list-sites"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/sites/{name}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        /** Register a blog, or replace its settings */
        put: operations["put-site"];
        post?: never;
        /** Forget a blog */
        delete: operations["delete-site"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/sources": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List the sources */
        get: operations["list-sources"];
        put?: never;
        /** Make a source of each feed in an OPML file */
        post: operations["import-sources"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/sources/{name}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read a source's settings and state */
        get: operations["get-source"];
        /**
         * Make a source, or replace its settings
         * @description 201 for a new source. The server keeps it running, across restarts.
         */
        put: operations["put-source"];
        post?: never;
        /** Stop a source and forget it */
        delete: operations["delete-source"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/spotlight/countries/{code}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read how a country is divided */
        get: operations["get-country"];
        /** Say how a country is divided, and move its live entries */
        put: operations["put-country"];
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/spotlight/districts": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List the districts of a position, nearest first, or of a country, largest first */
        get: operations["list-districts"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/spotlight/entries": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Put a member in the spotlight
         * @description 200 if the payment or invitation has made an entry already, and 409 if that is another user's.
         */
        post: operations["create-entry"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/spotlight/entries/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read an entry */
        get: operations["get-entry"];
        put?: never;
        post?: never;
        /** Withdraw an entry */
        delete: operations["withdraw-entry"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/spotlight/invitations": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Invite a member to enter free
         * @description 200 if they hold an invitation already, and 409 if they do not qualify or no place is free.
         */
        post: operations["create-invitation"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/spotlight/invitations/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post?: never;
        /** Decline an invitation */
        delete: operations["decline-invitation"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/spotlight/members": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Make or replace members in bulk */
        post: operations["put-members"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/spotlight/members/{user}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read a member */
        get: operations["get-member"];
        /** Make or replace a member */
        put: operations["put-member"];
        post?: never;
        /** Withdraw a member's entries, and forget them */
        delete: operations["delete-member"];
        options?: never;
        head?: never;
        /** Change a member */
        patch: operations["edit-member"];
        trace?: never;
    };
    "/v1/spotlight/members/{user}/entries": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List a member's entries */
        get: operations["list-entries"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/spotlight/members/{user}/photos/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        /** Add or replace a photo */
        put: operations["put-photo"];
        post?: never;
        /** Delete a photo */
        delete: operations["delete-photo"];
        options?: never;
        head?: never;
        /** Change a photo, as by approving it */
        patch: operations["edit-photo"];
        trace?: never;
    };
    "/v1/spotlight/members/{user}/photos/{id}/undo": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Undo the latest verdict on a photo
         * @description An entry that the verdict ended is live again, and its refund is cancelled.
         */
        post: operations["undo-photo-verdict"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/spotlight/moderation": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read the head of the queue of pending photos */
        get: operations["list-reviews"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/spotlight/places": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Add or replace places
         * @description The body is a GeoNames dump, or CSV with a header, of any length, plain or gzipped.
         */
        post: operations["put-places"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/spotlight/settings": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read the spotlight's settings */
        get: operations["get-spotlight-settings"];
        /** Replace the spotlight's settings */
        put: operations["put-spotlight-settings"];
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/spotlight/views/{user}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read the block that a member sees */
        get: operations["get-view"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/spotlight/widget.js": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Get the script that shows the spotlight on a page */
        get: operations["get-spotlight-widget"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/stats": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read counts and lag */
        get: operations["get-stats"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/streams": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List the streams that the key may use */
        get: operations["list-streams"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/streams/{name}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read a stream's settings and state */
        get: operations["get-stream"];
        /**
         * Make a stream, or replace its settings
         * @description 201 for a new stream. A stream selects the posts sent after it was made.
         */
        put: operations["put-stream"];
        post?: never;
        /** Delete a stream and its rules */
        delete: operations["delete-stream"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/streams/{name}/events": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Read a stream
         * @description JSON lines that end in CRLF; server-sent events if Accept asks for them; one message an event after a WebSocket upgrade. The schema is that of the native format; in the others, a post's cursor is in its "millrace" member.
         */
        get: operations["read-events"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/streams/{name}/lists": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List a stream's own lists */
        get: operations["list-stream-lists"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/streams/{name}/lists/{list}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read a page of a stream's own list */
        get: operations["get-stream-list"];
        /**
         * Make or replace a stream's own list
         * @description The change applies to every post sent after the reply.
         */
        put: operations["put-stream-list"];
        post?: never;
        /**
         * Delete a stream's own list
         * @description To the rules that name it, it is then empty. With a body, only the items in that are removed.
         */
        delete: operations["delete-stream-list"];
        options?: never;
        head?: never;
        /**
         * Add and remove items of a stream's own list
         * @description The change applies to every post sent after the reply.
         */
        patch: operations["patch-stream-list"];
        trace?: never;
    };
    "/v1/streams/{name}/rules": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List a stream's rules, by id */
        get: operations["list-rules"];
        put?: never;
        /**
         * Add and delete rules
         * @description All or nothing. The change applies to every post sent after the reply.
         */
        post: operations["change-rules"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/streams/{name}/rules/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read one rule */
        get: operations["get-rule"];
        put?: never;
        post?: never;
        /** Delete one rule, if it is there */
        delete: operations["delete-rule"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/trends": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read what is rising among public posts */
        get: operations["read-trends"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Read up to 200 users, by id or handle
         * @description It leaves out erased users, handles that nobody has, and those who are hidden from the viewer or block them.
         */
        get: operations["get-users"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{user}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Read a user's profile and counts
         * @description A user who is hidden is 404 to any other viewer.
         */
        get: operations["get-user"];
        /**
         * Replace a user's profile
         * @description The profile is laid over the author of each of their posts when it is read. Without "hidden" or "private", that stays as it is. A token sets neither "hidden", "verified" nor counts.
         */
        put: operations["put-user"];
        post?: never;
        /**
         * Erase a user and all that they wrote, for good
         * @description Nothing of theirs is served from now on. 202 if it is still being removed from disk after 20 seconds; that carries on, and asking again tells when it is done.
         */
        delete: operations["erase-user"];
        options?: never;
        head?: never;
        /**
         * Change a user's profile, hide them, or make them private
         * @description The profile is laid over the author of each of their posts when it is read. Without "hidden" or "private", that stays as it is. A token sets neither "hidden", "verified" nor counts.
         */
        patch: operations["edit-user"];
        trace?: never;
    };
    "/v1/users/{user}/blocks": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List whom a user blocks */
        get: operations["list-blocks"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{user}/blocks/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Look up a block */
        get: operations["get-block"];
        /** Make a block */
        put: operations["put-block"];
        post?: never;
        /** End a block */
        delete: operations["delete-block"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{user}/events": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Follow a user's screen live
         * @description New items of the home timeline; edits, deletes and counts of its newest 200; and notifications. Server-sent events; JSON lines if Accept asks for them; one message an event after a WebSocket upgrade.
         */
        get: operations["follow-screen"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{user}/export": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Export all that is stored about a user
         * @description Each line has a "type", and a field of that name. Their linked identities' data is there too. If the export cannot be finished, the connection is broken.
         */
        get: operations["export-user"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{user}/followers": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List a user's followers */
        get: operations["list-followers"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{user}/followers/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post?: never;
        /**
         * Remove one of a user's followers
         * @description They are not told, and may follow again, or ask to.
         */
        delete: operations["remove-follower"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{user}/following": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List the users and feeds that a user follows */
        get: operations["list-following"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{user}/following/feeds/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Look up a follow of a feed */
        get: operations["get-feed-follow"];
        /**
         * Make or change a follow of a feed
         * @description The followers of a private feed are its members, and only a key adds one.
         */
        put: operations["put-feed-follow"];
        post?: never;
        /** End a follow of a feed */
        delete: operations["delete-feed-follow"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{user}/following/requests": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List whom a user has asked to follow */
        get: operations["list-sent-requests"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{user}/following/users/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Look up a follow of a user */
        get: operations["get-user-follow"];
        /**
         * Make or change a follow of a user
         * @description A new follow of a private account is a request, which DELETE withdraws.
         */
        put: operations["put-user-follow"];
        post?: never;
        /** End a follow of a user */
        delete: operations["delete-user-follow"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{user}/identities": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List a user's outside identities */
        get: operations["list-identities"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{user}/identities/{provider}/{identity}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        /** Link an identity to a user, on the operator's word */
        put: operations["link-identity"];
        post?: never;
        /** Unlink an identity */
        delete: operations["unlink-identity"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{user}/mentions": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read the posts that mention a user */
        get: operations["read-mentions"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{user}/mutes": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List whom a user mutes */
        get: operations["list-mutes"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{user}/mutes/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Look up a mute */
        get: operations["get-mute"];
        /** Make a mute */
        put: operations["put-mute"];
        post?: never;
        /** End a mute */
        delete: operations["delete-mute"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{user}/notifications": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List a user's notifications, with the badge */
        get: operations["list-notifications"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{user}/notifications/read": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Mark notifications as read
         * @description All up to the cursor. What came later stays unread, and a repeat changes nothing.
         */
        post: operations["mark-notifications-read"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{user}/notifications/{id}/actors": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List all the actors of a notification */
        get: operations["list-notification-actors"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{user}/posts": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read what a user wrote and reposted */
        get: operations["read-user-posts"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{user}/posts/secret": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Make a secret URL for feed readers
         * @description It shows public posts only, and replaces the one before.
         */
        post: operations["create-user-posts-secret"];
        /** End the secret URL */
        delete: operations["revoke-user-posts-secret"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{user}/reactions": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List a user's reactions */
        get: operations["list-user-reactions"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{user}/requests": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List who has asked to follow a user */
        get: operations["list-requests"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{user}/requests/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        /** Approve a request to follow a user */
        put: operations["approve-request"];
        post?: never;
        /** Reject a request to follow a user */
        delete: operations["reject-request"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{user}/sign-in": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Make a one-time link to a user's account page */
        post: operations["create-sign-in"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{user}/suggestions": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Suggest whom a user might follow
         * @description Those whom the user's 100 newest follows follow, by how many do, and then by followers.
         */
        get: operations["list-suggestions"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{user}/timeline": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read a user's home timeline */
        get: operations["read-home"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{user}/timeline/events": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Follow a user's home timeline live
         * @description Server-sent events, oldest first: each new item with "type":"post", and checkpoints and errors as on a stream.
         */
        get: operations["follow-home"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{user}/tokens": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Make a token for a user's browser */
        post: operations["create-token"];
        /**
         * Revoke all of a user's tokens
         * @description Their open requests end. Tokens that are made afterwards are valid.
         */
        delete: operations["revoke-tokens"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/webhooks": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List webhooks, without their secrets */
        get: operations["list-webhooks"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/webhooks/{name}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read a webhook's settings and state */
        get: operations["get-webhook"];
        /**
         * Make a webhook, or replace its settings
         * @description 201 for a new webhook. It posts {"events":[…]}, signed as Standard Webhooks describes. One that is waiting or has stopped tries again at once.
         */
        put: operations["put-webhook"];
        post?: never;
        /** Delete a webhook */
        delete: operations["delete-webhook"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/xrpc/app.bsky.feed.describeFeedGenerator": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List the feeds that are published to Bluesky */
        get: operations["describe-feed-generator"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/xrpc/app.bsky.feed.getFeedSkeleton": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Read a published feed, as Bluesky does */
        get: operations["get-feed-skeleton"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
}
export interface webhooks {
    events: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Receive a batch of events
         * @description It is signed as Standard Webhooks describes.
         */
        post: operations["receive-events"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
}
export interface components {
    schemas: {
        AccountList: {
            /** @description The accounts that are disabled. */
            accounts: components["schemas"]["AccountReply"][];
        };
        AccountReply: {
            /** @description Its comments are refused. */
            disabled: boolean;
            /**
             * Format: date-time
             * @description When it was disabled.
             */
            disabled_at?: string;
            /** @description The user, or the key that stands for one. */
            user: string;
        };
        ActorPage: {
            /** @description Newest first. */
            items: components["schemas"]["Author"][];
            /** @description Absent on the last page. */
            next?: string;
        };
        AddedRule: {
            /** @description Unique in its stream. If left out it is derived from the value and the tag, so that adding a rule twice is safe. */
            id?: string;
            /** @description Sent with each match. */
            tag?: string;
            /**
             * @description The rule.
             * @example otter -zoo
             */
            value: string;
            /** @description What the rule may not mean as its writer did. */
            warnings?: string[];
        };
        Akismet: {
            /** @description Never shown again. */
            key?: string;
            /** @description The default is https://rest.akismet.com. */
            url?: string;
        };
        Author: {
            /** @description Their picture. */
            avatar_url?: string;
            /** @description What they say of themselves. */
            bio?: string;
            /** @description The account says that it is automated. */
            bot?: boolean;
            /**
             * Format: int64
             * @description As it was sent. The server's own counts are in a user's counts.
             */
            followers_count?: number | null;
            /**
             * Format: int64
             * @description As it was sent.
             */
            following_count?: number | null;
            /** @description The name that others mention them by. */
            handle?: string;
            /** @description The user's id, which never changes. */
            id: string;
            /**
             * Format: int64
             * @description The lists that they are in, as it was sent.
             */
            listed_count?: number | null;
            /** @description Where they say that they are. */
            location?: string;
            /** @description Fields of your own. */
            meta?: {
                [key: string]: unknown;
            };
            /** @description The name that is shown. */
            name?: string;
            /**
             * Format: int64
             * @description As it was sent.
             */
            posts_count?: number | null;
            /** @description The app or their network vouches for them. */
            verified?: boolean;
        };
        AuthorList: {
            /** @description Those with most posts that name no source come first. */
            authors: components["schemas"]["Author"][];
        };
        BackfillState: {
            /** @description The code of what holds it up, such as budget_exceeded. It goes on by itself. */
            paused?: string;
            /**
             * Format: int64
             * @description Matches found so far.
             */
            posts: number;
            /**
             * Format: int64
             * @description Later backfills of this stream, which wait for it.
             */
            queued: number;
            /**
             * Format: date-time
             * @description The time that it reaches back to.
             */
            since: string;
            /**
             * Format: date-time
             * @description How far it has looked.
             */
            through: string;
            /**
             * Format: date-time
             * @description When its rules were added.
             */
            until: string;
        };
        BadRule: {
            /** @description What to write instead. */
            hint?: string;
            /** @description The rule's id, if it was given one. */
            id?: string;
            /**
             * Format: int64
             * @description The rule's place in add, counted from 0.
             */
            index: number;
            /** @description What is wrong with it. */
            message: string;
            /**
             * Format: int64
             * @description Where in the value the fault lies, in characters from 1.
             */
            position?: number;
            /** @description The rule. */
            value: string;
        };
        Balance: {
            /** @description Without one, nobody is. */
            category?: string;
            /**
             * Format: double
             * @description How long an invitation reserves a place. The default is 30.
             */
            hold_seconds?: number;
            /**
             * Format: double
             * @description The default is 0.25.
             */
            min_share?: number;
        };
        BlockList: {
            /** @description Those that show anyone, largest district first. */
            blocks: components["schemas"]["LiveBlock"][];
            /**
             * Format: int64
             * @description The photos that a block holds.
             */
            slots: number;
            /**
             * Format: int64
             * @description How many there are without the limit.
             */
            total: number;
        };
        BlueskyFeed: {
            /** @description This server's public URL. */
            readonly endpoint?: string;
            /**
             * @description The key of the feed's record, which ends its address.
             * @example otters
             */
            name: string;
            /**
             * @description The DID of the account that has the record.
             * @example did:plc:abc123
             */
            publisher: string;
            /**
             * @description The ranking that orders the posts. Without one, the newest come first.
             * @example top
             */
            rank?: string;
            /** @description This server's DID, which the record must name. */
            readonly service?: string;
            /** @description The record's address. */
            readonly uri?: string;
        };
        /** @description A post inside another, as it was sent. */
        CarriedPost: {
            /** @description What it was written with. */
            app?: string;
            /** @description Who wrote it. */
            author?: components["schemas"]["Author"];
            /** @description Without the sign. If they are not sent, they are found in the text. */
            cashtags?: string[];
            /** @description To be shown in place of the text until the reader asks for that. */
            content_warning?: string;
            /** @description The id of the first post of its thread. */
            conversation_id?: string;
            /**
             * Format: date-time
             * @description When it was written. Lists are in the order of arrival, and not of this.
             */
            created_at?: string;
            /**
             * Format: date-time
             * @description When it was last edited.
             */
            edited_at?: string;
            /** @description The feeds that it is in, beside its author's. A private one makes it followers-only. */
            feeds?: string[];
            /** @description Where it was written. */
            geo?: components["schemas"]["Point"];
            /** @description Without the sign. If they are not sent, they are found in the text. */
            hashtags?: string[];
            /** @description Your own id for it, or one that the server made. */
            id: string;
            /** @description What its author or its network says of it, such as sensitive. */
            labels?: string[];
            /** @description Its language, if it has just one. */
            lang?: string;
            /** @description All its languages. */
            langs?: string[];
            /** @description Its URLs. If they are not sent, they are found in the text. */
            links?: components["schemas"]["Link"][];
            /** @description Its attachments. */
            media?: components["schemas"]["Media"][];
            /** @description Ids or handles, without the sign. If they are not sent, they are found in the text. */
            mentions?: string[];
            /** @description Fields of your own. */
            meta?: {
                [key: string]: unknown;
            };
            /** @description It was made only to be shown as an advertisement. */
            nullcast?: boolean;
            /** @description The named area that it was tagged with. */
            place?: components["schemas"]["Place"];
            /** @description The choices that it offers. */
            poll?: components["schemas"]["Poll"];
            /** @description The post that it quotes. */
            quote_of?: string | components["schemas"]["CarriedPost"];
            /** @description The post that it answers. */
            reply_to?: string | components["schemas"]["CarriedPost"];
            /** @description The post that it passes on. */
            repost_of?: string | components["schemas"]["CarriedPost"];
            /** @description What brought it in. */
            source?: string;
            /** @description What it says, as plain text. */
            text?: string;
            /** @description Its headline. */
            title?: string;
            /** @description The sender's own verb, such as checkin. */
            type?: string;
            /** @description Its own page. */
            url?: string;
            /**
             * Format: int64
             * @description 1, and then one more for each edit.
             */
            version?: number;
            /**
             * @description Who may see it. The default is public, and it cannot be changed.
             * @enum {string}
             */
            visibility?: "public" | "followers";
        };
        CommentList: {
            /** @description A page of them. */
            comments: components["schemas"]["CommentReply"][];
            /** @description Send it as cursor for more. Absent on the last page. */
            next?: string;
        };
        CommentReply: {
            /**
             * Format: int64
             * @description How often its delivery has been tried.
             */
            attempts: number;
            /** @description The id of who wrote it. */
            author: string;
            /**
             * Format: date-time
             * @description When it was sent.
             */
            created_at: string;
            /** @description The comment's id. */
            id: string;
            /** @description The id of the key that sent it. */
            key: string;
            /** @description The name that is shown with it. */
            name: string;
            /** @description The id of its reply post, once it has passed the checks. */
            post?: string;
            /** @description Why it is held, or was not delivered. */
            reason?: string;
            /**
             * Format: int64
             * @description How many have reported it as spam.
             */
            reports: number;
            /**
             * Format: date-time
             * @description When the next attempt is due.
             */
            retry_at?: string;
            /**
             * Format: double
             * @description From 0 to 1. It is 0 until the classifier has been trained.
             */
            spam_score: number;
            /**
             * @description How far it has got.
             * @enum {string}
             */
            state: "queued" | "held" | "spam" | "delivered" | "awaiting_moderation" | "failed" | "deleted";
            /** @description What it says. */
            text: string;
            /** @description The page that it is about. */
            url: string;
            /**
             * Format: int64
             * @description Rises with each verdict. Send it as If-Match.
             */
            version: number;
        };
        ConditionalRequest: {
            /** @description The photo as you saw it. If it differs now, the reply is 412 and nothing changes. */
            expect?: components["schemas"]["PhotoPrecondition"];
        };
        Country: {
            /** @description The ids of places that are centres whatever their size. */
            centres?: string[];
            /**
             * Format: double
             * @description How much further than the nearest a member's other centres may be. The default is 30.
             */
            extra_km?: number;
            /**
             * Format: int64
             * @description Places with more people than this are centres. The default is 150,000.
             */
            min_population?: number;
        };
        CountryList: {
            /** @description Those that have places or blocks. */
            countries: components["schemas"]["KnownCountry"][];
        };
        DecisionRequest: {
            /**
             * Format: int64
             * @description A comment that passes waits this long before it goes to the blog, which leaves time for an undo.
             */
            delay_seconds?: number;
            /** @description True rejects the comment, and false passes it. */
            spam: boolean;
        };
        DidDocument: {
            /** @description The JSON-LD context of a DID document. */
            "@context": string[];
            /**
             * @description The server's did:web.
             * @example did:web:feeds.example.com
             */
            id: string;
            /** @description Where the feed generator is. */
            service: components["schemas"]["DidService"][];
        };
        DidService: {
            /** @description Always #bsky_fg. */
            id: string;
            /** @description The server's public URL. */
            serviceEndpoint: string;
            /** @description Always BskyFeedGenerator. */
            type: string;
        };
        DisabledRequest: {
            /** @description Refuses the account's comments, or takes them again. */
            disabled: boolean;
        };
        District: {
            /**
             * Format: double
             * @description To its centre, if a position was given.
             */
            distance_km?: number;
            /** @description That of the place at its centre. */
            id: string;
            /** @description The name of the place at its centre. */
            name: string;
        };
        DistrictList: {
            /** @description A country's districts, or those that a point belongs to. */
            districts: components["schemas"]["District"][];
        };
        DistrictOnTheMap: {
            /**
             * Format: double
             * @description The latitude of its centre, in degrees.
             */
            lat: number;
            /**
             * Format: double
             * @description The longitude of its centre, in degrees.
             */
            lon: number;
            /**
             * Format: int64
             * @description How many people live there.
             */
            population: number;
        };
        DistrictPreview: {
            /** @description Largest first. */
            districts: components["schemas"]["PreviewedDistrict"][];
            /** @description The [lon, lat] of the country's 3,000 largest places. */
            places: number[][];
            /** @description Those that were used. PUT them to the country to save them. */
            settings: components["schemas"]["Country"];
        };
        EnrichmentStats: {
            /**
             * Format: int64
             * @description Those of them that failed.
             */
            failed: number;
            /**
             * Format: int64
             * @description Lookups, such as links, that were fetched.
             */
            fetched: number;
            /**
             * Format: int64
             * @description Links that are being fetched now.
             */
            fetching: number;
            /**
             * Format: int64
             * @description Posts that went on with all their lookups done.
             */
            in_time: number;
            /**
             * Format: int64
             * @description Posts that went on without.
             */
            late: number;
            /**
             * Format: int64
             * @description Lookups that wait for a fetcher.
             */
            queued: number;
            /**
             * Format: int64
             * @description Lookups that took another's fetch, or its cached result.
             */
            reused: number;
            /**
             * Format: int64
             * @description Posts that have yet to go on.
             */
            waiting: number;
        };
        Entry: {
            /**
             * Format: date-time
             * @description When it was asked for.
             */
            created_at: string;
            /** @description expired, withdrawn, no_photo, banned, hidden or erased. Null until it ends. */
            end_reason: string | null;
            /**
             * Format: date-time
             * @description When it ends at the latest.
             */
            expires_at: string;
            /** @description The entry's id. */
            id: string;
            /** @description Or the invitation that was accepted. */
            invitation?: string;
            /** @description The app's own reference to what was paid. */
            payment?: string;
            /** @description The id of the photo that it shows, or waits for. */
            photo: string;
            /**
             * Format: double
             * @description How long it has been shown.
             */
            shown_seconds: number;
            /**
             * Format: date-time
             * @description When its turn came, or is expected to. Null while it waits for a photo, or if it ended first.
             */
            starts_at: string | null;
            /**
             * @description In the member's nearest district, as are the times.
             * @enum {string}
             */
            state: "waiting_for_photo" | "waiting" | "showing" | "resting" | "ended";
            /** @description The member. */
            user: string;
            /**
             * Format: int64
             * @description In any district.
             */
            views: number;
        };
        EntryList: {
            /** @description Newest first. */
            entries: components["schemas"]["Entry"][];
            /** @description Absent on the last page. */
            next?: string;
        };
        ErrorEvent: {
            /**
             * @description For error, which ends the stream.
             * @enum {string}
             */
            code: "account_disabled" | "already_reposted" | "archive_unavailable" | "backup_running" | "backup_unsupported" | "blocked" | "blog_forbidden" | "budget_exceeded" | "cluster_unavailable" | "comment_changed" | "comment_gone" | "comment_not_found" | "comment_not_retryable" | "cursor_expired" | "cursor_unknown" | "database_unavailable" | "disk_full" | "enrich_fixed" | "entry_not_found" | "feed_forbidden" | "feed_name_taken" | "feed_not_private" | "fixed_field" | "handle_taken" | "identity_not_found" | "identity_taken" | "internal" | "invalid_cursor" | "invalid_feed" | "invalid_form" | "invalid_identity" | "invalid_json" | "invalid_key" | "invalid_list" | "invalid_notification" | "invalid_opml" | "invalid_param" | "invalid_post" | "invalid_profile" | "invalid_provider" | "invalid_ranking" | "invalid_reaction" | "invalid_request" | "invalid_rule" | "invalid_site" | "invalid_source" | "invalid_stream" | "invalid_webhook" | "invitation_expired" | "invitation_not_found" | "key_disabled" | "key_invalid" | "key_missing" | "key_not_found" | "key_not_tied" | "key_read_only" | "kind_fixed" | "last_identity" | "list_forbidden" | "list_limit" | "list_not_found" | "log_unavailable" | "member_not_found" | "method_not_allowed" | "missing_param" | "no_place_free" | "no_published_feed" | "no_rules" | "not_eligible" | "nothing_to_undo" | "notification_not_found" | "overloaded" | "packed_body" | "photo_changed" | "photo_not_found" | "post_deleted" | "post_exists" | "post_hidden" | "post_not_found" | "post_not_hidden" | "private_feed" | "private_repost" | "provider_forbidden" | "provider_not_found" | "ranking_built_in" | "ranking_not_found" | "rate_limited" | "reference_taken" | "relation_not_found" | "request_ended" | "request_not_found" | "route_not_found" | "rule_changed" | "rule_limit" | "rule_not_found" | "scope_missing" | "setting_forbidden" | "settings_changed" | "shutting_down" | "site_exists" | "site_not_found" | "source_exists" | "source_not_found" | "starting" | "store_behind" | "store_damaged" | "stream_deleted" | "stream_forbidden" | "stream_has_no_rules" | "stream_not_found" | "term_limit" | "token_expired" | "token_forbidden" | "token_revoked" | "too_large" | "too_many_feeds" | "too_many_kinds" | "too_many_rankings" | "too_many_readers" | "too_many_webhooks" | "unknown_format" | "unknown_parameter" | "unknown_ranking" | "unreadable_body" | "unsupported_encoding" | "user_erased" | "user_not_found" | "version_mismatch" | "webhook_not_found";
            /** @description Resume from here to get every later event. */
            cursor: string;
            /** @description For error. */
            detail: string;
            /**
             * @description The kind of event.
             * @enum {string}
             */
            type: "error";
        };
        Event: {
            /** @description For post: it is from before its matching_rules were added. */
            backfill?: boolean;
            /**
             * @description For error, which ends the stream.
             * @enum {string}
             */
            code?: "account_disabled" | "already_reposted" | "archive_unavailable" | "backup_running" | "backup_unsupported" | "blocked" | "blog_forbidden" | "budget_exceeded" | "cluster_unavailable" | "comment_changed" | "comment_gone" | "comment_not_found" | "comment_not_retryable" | "cursor_expired" | "cursor_unknown" | "database_unavailable" | "disk_full" | "enrich_fixed" | "entry_not_found" | "feed_forbidden" | "feed_name_taken" | "feed_not_private" | "fixed_field" | "handle_taken" | "identity_not_found" | "identity_taken" | "internal" | "invalid_cursor" | "invalid_feed" | "invalid_form" | "invalid_identity" | "invalid_json" | "invalid_key" | "invalid_list" | "invalid_notification" | "invalid_opml" | "invalid_param" | "invalid_post" | "invalid_profile" | "invalid_provider" | "invalid_ranking" | "invalid_reaction" | "invalid_request" | "invalid_rule" | "invalid_site" | "invalid_source" | "invalid_stream" | "invalid_webhook" | "invitation_expired" | "invitation_not_found" | "key_disabled" | "key_invalid" | "key_missing" | "key_not_found" | "key_not_tied" | "key_read_only" | "kind_fixed" | "last_identity" | "list_forbidden" | "list_limit" | "list_not_found" | "log_unavailable" | "member_not_found" | "method_not_allowed" | "missing_param" | "no_place_free" | "no_published_feed" | "no_rules" | "not_eligible" | "nothing_to_undo" | "notification_not_found" | "overloaded" | "packed_body" | "photo_changed" | "photo_not_found" | "post_deleted" | "post_exists" | "post_hidden" | "post_not_found" | "post_not_hidden" | "private_feed" | "private_repost" | "provider_forbidden" | "provider_not_found" | "ranking_built_in" | "ranking_not_found" | "rate_limited" | "reference_taken" | "relation_not_found" | "request_ended" | "request_not_found" | "route_not_found" | "rule_changed" | "rule_limit" | "rule_not_found" | "scope_missing" | "setting_forbidden" | "settings_changed" | "shutting_down" | "site_exists" | "site_not_found" | "source_exists" | "source_not_found" | "starting" | "store_behind" | "store_damaged" | "stream_deleted" | "stream_forbidden" | "stream_has_no_rules" | "stream_not_found" | "term_limit" | "token_expired" | "token_forbidden" | "token_revoked" | "too_large" | "too_many_feeds" | "too_many_kinds" | "too_many_rankings" | "too_many_readers" | "too_many_webhooks" | "unknown_format" | "unknown_parameter" | "unknown_ranking" | "unreadable_body" | "unsupported_encoding" | "user_erased" | "user_not_found" | "version_mismatch" | "webhook_not_found";
            /** @description Resume from here to get every later event. */
            cursor: string;
            /** @description For error. */
            detail?: string;
            /** @description On an enriched stream: what was found for the post, by enrichment. */
            enrichments?: {
                [key: string]: unknown[];
            };
            /** @description For post and edit, with highlight=true: where matching_rules matched. start and end count code points. */
            highlights?: components["schemas"]["Highlight"][];
            /** @description The post's id, for delete, hide and unhide; the user's, for the types that end in _user. */
            id?: string;
            /**
             * Format: int64
             * @description For limit: the matches past matches_per_day so far that day.
             */
            left_out?: number;
            /** @description For post and edit. Empty unless the stream's kind is rules. */
            matching_rules?: components["schemas"]["MatchingRule"][];
            /** @description For post and edit. */
            post?: components["schemas"]["Post"];
            /**
             * @description post, edit, delete, hide, unhide, hide_user, unhide_user, erase_user, limit, checkpoint or error. Ignore types that you do not know.
             * @enum {string}
             */
            type: "post" | "edit" | "delete" | "hide" | "unhide" | "hide_user" | "unhide_user" | "erase_user" | "limit" | "checkpoint" | "error";
        } & ({
            /**
             * @description The kind of event.
             * @enum {string}
             */
            type: "checkpoint";
        } | {
            /** @description The post's id, for delete, hide and unhide; the user's, for the types that end in _user. */
            id: string;
            /**
             * @description The kind of event.
             * @enum {string}
             */
            type: "delete" | "hide" | "unhide" | "hide_user" | "unhide_user" | "erase_user";
        } | {
            /**
             * @description For error, which ends the stream.
             * @enum {string}
             */
            code: "account_disabled" | "already_reposted" | "archive_unavailable" | "backup_running" | "backup_unsupported" | "blocked" | "blog_forbidden" | "budget_exceeded" | "cluster_unavailable" | "comment_changed" | "comment_gone" | "comment_not_found" | "comment_not_retryable" | "cursor_expired" | "cursor_unknown" | "database_unavailable" | "disk_full" | "enrich_fixed" | "entry_not_found" | "feed_forbidden" | "feed_name_taken" | "feed_not_private" | "fixed_field" | "handle_taken" | "identity_not_found" | "identity_taken" | "internal" | "invalid_cursor" | "invalid_feed" | "invalid_form" | "invalid_identity" | "invalid_json" | "invalid_key" | "invalid_list" | "invalid_notification" | "invalid_opml" | "invalid_param" | "invalid_post" | "invalid_profile" | "invalid_provider" | "invalid_ranking" | "invalid_reaction" | "invalid_request" | "invalid_rule" | "invalid_site" | "invalid_source" | "invalid_stream" | "invalid_webhook" | "invitation_expired" | "invitation_not_found" | "key_disabled" | "key_invalid" | "key_missing" | "key_not_found" | "key_not_tied" | "key_read_only" | "kind_fixed" | "last_identity" | "list_forbidden" | "list_limit" | "list_not_found" | "log_unavailable" | "member_not_found" | "method_not_allowed" | "missing_param" | "no_place_free" | "no_published_feed" | "no_rules" | "not_eligible" | "nothing_to_undo" | "notification_not_found" | "overloaded" | "packed_body" | "photo_changed" | "photo_not_found" | "post_deleted" | "post_exists" | "post_hidden" | "post_not_found" | "post_not_hidden" | "private_feed" | "private_repost" | "provider_forbidden" | "provider_not_found" | "ranking_built_in" | "ranking_not_found" | "rate_limited" | "reference_taken" | "relation_not_found" | "request_ended" | "request_not_found" | "route_not_found" | "rule_changed" | "rule_limit" | "rule_not_found" | "scope_missing" | "setting_forbidden" | "settings_changed" | "shutting_down" | "site_exists" | "site_not_found" | "source_exists" | "source_not_found" | "starting" | "store_behind" | "store_damaged" | "stream_deleted" | "stream_forbidden" | "stream_has_no_rules" | "stream_not_found" | "term_limit" | "token_expired" | "token_forbidden" | "token_revoked" | "too_large" | "too_many_feeds" | "too_many_kinds" | "too_many_rankings" | "too_many_readers" | "too_many_webhooks" | "unknown_format" | "unknown_parameter" | "unknown_ranking" | "unreadable_body" | "unsupported_encoding" | "user_erased" | "user_not_found" | "version_mismatch" | "webhook_not_found";
            /** @description For error. */
            detail: string;
            /**
             * @description The kind of event.
             * @enum {string}
             */
            type: "error";
        } | {
            /**
             * Format: int64
             * @description For limit: the matches past matches_per_day so far that day.
             */
            left_out: number;
            /**
             * @description The kind of event.
             * @enum {string}
             */
            type: "limit";
        } | {
            /** @description For post and edit. Empty unless the stream's kind is rules. */
            matching_rules: components["schemas"]["MatchingRule"][];
            /** @description For post and edit. */
            post: components["schemas"]["Post"];
            /**
             * @description The kind of event.
             * @enum {string}
             */
            type: "post" | "edit";
        });
        ExampleCounts: {
            /**
             * Format: int64
             * @description Examples of good comments.
             */
            good: number;
            /**
             * Format: int64
             * @description Examples of spam.
             */
            spam: number;
            /** @description It takes 20 of each. */
            trained: boolean;
        };
        Excerpt: {
            /** @description text, title, content_warning, alt, poll, link, repost or quote. */
            field: string;
            /** @description Together they are the text, cut after 2,000 bytes. */
            pieces: components["schemas"]["Passage"][];
        };
        ExplainRequest: {
            /** @description A post to try it on. Text alone is enough. */
            post?: unknown;
            /** @description The stream that it is meant for, whose own lists it may then name. */
            stream?: string;
            /**
             * @description The rule.
             * @example otter -zoo
             */
            value: string;
        };
        ExplainedClause: {
            /** @description Present if a post was sent. */
            held?: boolean;
            /** @description and, or, not, keyword, prefix, phrase, proximity, domain, hashtag, mention, cashtag or operator. */
            kind: string;
            /** @description The clauses that it joins or negates. */
            parts?: components["schemas"]["ExplainedClause"][];
            /** @description The clause as it is understood. */
            text: string;
        };
        Explanation: {
            /** @description The whole rule, as a tree. */
            clause: components["schemas"]["ExplainedClause"];
            /** @description Present if a post was sent. */
            matches?: boolean;
            /** @description The rule as it was read, with every group in parentheses. */
            reading: string;
            /** @description What the rule may not mean as its writer did. */
            warnings: string[];
        };
        Face: {
            /** @description Shown with the photo. */
            name?: string;
            /** @description The photo that is shown. */
            photo: components["schemas"]["Photo"];
            /** @description The member. */
            user: string;
        };
        Feature: {
            /** @description Where this district's centre is the nearest, up to 200 km out. */
            geometry: components["schemas"]["Polygon"];
            /** @description The district's id. */
            id: string;
            /** @description The place at its centre. */
            properties: components["schemas"]["DistrictOnTheMap"];
            /** @description Always Feature. */
            type: string;
        };
        FeatureCollection: {
            /** @description One for each district. */
            features: components["schemas"]["Feature"][];
            /** @description Always FeatureCollection. */
            type: string;
        };
        FeedList: {
            /** @description By name. */
            feeds: components["schemas"]["FeedSettings"][];
            /** @description Absent on the last page. */
            next?: string;
        };
        FeedRequest: {
            /** @description Serves the feed to Bluesky, as one of its custom feeds. null ends that. */
            bluesky?: {
                /** @description This server's public URL. */
                readonly endpoint?: string;
                /**
                 * @description The key of the feed's record, which ends its address.
                 * @example otters
                 */
                name: string;
                /**
                 * @description The DID of the account that has the record.
                 * @example did:plc:abc123
                 */
                publisher: string;
                /**
                 * @description The ranking that orders the posts. Without one, the newest come first.
                 * @example top
                 */
                rank?: string;
                /** @description This server's DID, which the record must name. */
                readonly service?: string;
                /** @description The record's address. */
                readonly uri?: string;
            } | null;
            /** @description Ignored, so that a reply can be sent back. */
            readonly id?: string;
            /** @description The ids of posts to show above the others, in order. An empty list unpins all. */
            pinned?: string[];
            /** @description Makes the posts that name it from now on visible only to its followers. */
            private?: boolean;
            /** @description Lets any user post to it with their token, while it is not private. */
            writable?: boolean;
        };
        FeedSecret: {
            /** @description It is shown only now. */
            secret: string;
            /** @description For a feed reader, by format: atom, rss and jsonfeed. */
            urls: {
                [key: string]: string;
            };
        };
        FeedSettings: {
            /** @description Set if the feed is served to Bluesky. */
            bluesky?: components["schemas"]["BlueskyFeed"];
            /** @description The feed's name. */
            id: string;
            /** @description The ids of the posts that are shown above the others. */
            pinned?: string[];
            /** @description The posts that name it are only for its followers. */
            private: boolean;
            /** @description Any token with the scope write may post to it. */
            writable?: boolean;
        };
        FeedSkeleton: {
            /** @description Absent at the end. */
            cursor?: string;
            /** @description The pinned posts, and then the others. Empty only at the end. */
            feed: components["schemas"]["SkeletonItem"][];
        };
        FollowRequest: {
            /** @description With false, leave out its replies. */
            replies?: boolean;
            /** @description With false, leave out its reposts. */
            reposts?: boolean;
        };
        GeneratedFeed: {
            /** @description The at:// address of the feed's record. */
            uri: string;
        };
        GeneratorDescription: {
            /** @description This server's. */
            did: string;
            /** @description The feeds that are published. */
            feeds: components["schemas"]["GeneratedFeed"][];
        };
        Health: {
            /**
             * @description Any other state is answered with 503 and a problem.
             * @enum {string}
             */
            status: "ok";
        };
        Highlight: {
            /**
             * Format: int64
             * @description The first code point after it.
             */
            end: number;
            /** @description The path of a text in the post, such as text, quote_of.text or media.0.alt. */
            field: string;
            /**
             * Format: int64
             * @description Where the match starts in that text, in code points from 0.
             */
            start: number;
            /** @description What lies between them. */
            text: string;
        };
        HistoryPoint: {
            /**
             * Format: date-time
             * @description When the sample was taken.
             */
            at: string;
            /**
             * Format: double
             * @description The mean time to serve a home timeline, if any was read.
             */
            home_ms?: number;
            /** @description From a post's place in the log until it is on disk (log), matched (match) and in timelines (store), for up to 20 posts a second. A stage that had none is left out. */
            latency: {
                [key: string]: components["schemas"]["LatencySpan"];
            };
            /** @description A second, since the point before: posts, matches, enriched_matches, lookups, delivered, fan_out and pages. */
            rates: {
                [key: string]: number;
            };
        };
        HistoryReply: {
            /** @description Oldest first, about a second apart. */
            points: components["schemas"]["HistoryPoint"][];
        };
        Identity: {
            /** @description The author's id in the identity's posts and comments. */
            author: string;
            /** @description The provider's own id. */
            identity: string;
            /** @description The name that the provider gave. */
            name?: string;
            /** @description The provider's name. */
            provider: string;
            /** @description The user whom it belongs to. */
            user: string;
        };
        IdentityList: {
            /** @description The outside accounts that belong to the user. */
            identities: components["schemas"]["Identity"][];
        };
        Imported: {
            /** @description The names of the new sources. */
            created: string[];
            /** @description Feeds that were left out. */
            errors: components["schemas"]["LineError"][];
            /**
             * Format: int64
             * @description Feeds that a source polls already.
             */
            existing: number;
        };
        IngestProblem: {
            /**
             * Format: int64
             * @description Posts and changes that are durable, repeats included.
             */
            accepted: number;
            /**
             * @description Stable, for programs.
             * @enum {string}
             */
            code: "account_disabled" | "already_reposted" | "archive_unavailable" | "backup_running" | "backup_unsupported" | "blocked" | "blog_forbidden" | "budget_exceeded" | "cluster_unavailable" | "comment_changed" | "comment_gone" | "comment_not_found" | "comment_not_retryable" | "cursor_expired" | "cursor_unknown" | "database_unavailable" | "disk_full" | "enrich_fixed" | "entry_not_found" | "feed_forbidden" | "feed_name_taken" | "feed_not_private" | "fixed_field" | "handle_taken" | "identity_not_found" | "identity_taken" | "internal" | "invalid_cursor" | "invalid_feed" | "invalid_form" | "invalid_identity" | "invalid_json" | "invalid_key" | "invalid_list" | "invalid_notification" | "invalid_opml" | "invalid_param" | "invalid_post" | "invalid_profile" | "invalid_provider" | "invalid_ranking" | "invalid_reaction" | "invalid_request" | "invalid_rule" | "invalid_site" | "invalid_source" | "invalid_stream" | "invalid_webhook" | "invitation_expired" | "invitation_not_found" | "key_disabled" | "key_invalid" | "key_missing" | "key_not_found" | "key_not_tied" | "key_read_only" | "kind_fixed" | "last_identity" | "list_forbidden" | "list_limit" | "list_not_found" | "log_unavailable" | "member_not_found" | "method_not_allowed" | "missing_param" | "no_place_free" | "no_published_feed" | "no_rules" | "not_eligible" | "nothing_to_undo" | "notification_not_found" | "overloaded" | "packed_body" | "photo_changed" | "photo_not_found" | "post_deleted" | "post_exists" | "post_hidden" | "post_not_found" | "post_not_hidden" | "private_feed" | "private_repost" | "provider_forbidden" | "provider_not_found" | "ranking_built_in" | "ranking_not_found" | "rate_limited" | "reference_taken" | "relation_not_found" | "request_ended" | "request_not_found" | "route_not_found" | "rule_changed" | "rule_limit" | "rule_not_found" | "scope_missing" | "setting_forbidden" | "settings_changed" | "shutting_down" | "site_exists" | "site_not_found" | "source_exists" | "source_not_found" | "starting" | "store_behind" | "store_damaged" | "stream_deleted" | "stream_forbidden" | "stream_has_no_rules" | "stream_not_found" | "term_limit" | "token_expired" | "token_forbidden" | "token_revoked" | "too_large" | "too_many_feeds" | "too_many_kinds" | "too_many_rankings" | "too_many_readers" | "too_many_webhooks" | "unknown_format" | "unknown_parameter" | "unknown_ranking" | "unreadable_body" | "unsupported_encoding" | "user_erased" | "user_not_found" | "version_mismatch" | "webhook_not_found";
            /** @description The cause and the cure, for people. */
            detail: string;
            /** @description The first 1,000 rejected lines. */
            errors: components["schemas"]["LineError"][];
            /** @description Up to 100 fields of native posts that are unknown, and were not stored. */
            ignored_fields?: string[];
            /**
             * Format: int64
             * @description Every line before this one has been dealt with. Resume here.
             */
            next_line: number;
            /**
             * Format: int64
             * @description Lines that were not taken.
             */
            rejected: number;
            /**
             * Format: int64
             * @description Accepted ones that changed nothing, as the post was known or has been deleted.
             */
            repeats: number;
            /**
             * Format: int64
             * @description Notices, and kinds of event that are of no use here.
             */
            skipped: number;
            /**
             * Format: int64
             * @description The HTTP status.
             */
            status: number;
            /** @description The name of the HTTP status. */
            title: string;
            /** @description Always about:blank. */
            type: string;
            /** @description The first 1,000 lines that were taken, but perhaps not as they were meant. */
            warnings?: components["schemas"]["LineError"][];
        };
        Invitation: {
            /**
             * Format: date-time
             * @description Until when their place is reserved.
             */
            expires_at: string;
            /** @description Send it to enter, or to decline. */
            id: string;
            /** @description The member who is invited. */
            user: string;
        };
        InvitationRequest: {
            /** @description The member to invite, if they are eligible. */
            user: string;
        };
        ItemCounts: {
            /**
             * Format: int64
             * @description The posts that quote it.
             */
            quotes: number;
            /** @description By kind. A kind that has none is left out. */
            reactions: {
                [key: string]: number;
            };
            /**
             * Format: int64
             * @description Direct replies.
             */
            replies: number;
            /**
             * Format: int64
             * @description One for each user who reposted it.
             */
            reposts: number;
        };
        ItemViewer: {
            /** @description The kinds of the viewer's own, a bookmark too. */
            reactions: string[];
            /** @description The id of the viewer's repost. Delete that post to undo it. */
            repost?: string;
        };
        KeyChangeRequest: {
            /** @description Replaces the blogs that it may send comments to. */
            blogs?: string[];
            /**
             * Format: int64
             * @description 0 brings back the default.
             */
            daily_bytes?: number;
            /**
             * Format: int64
             * @description 0 brings back the default.
             */
            daily_limit?: number;
            /** @description Refuses the key and ends its open requests, or undoes that. For a key that may comment, it does the same to its account in the relay. */
            disabled?: boolean;
            /** @description Replaces the feeds that a tied key may fill and read. */
            feeds?: string[];
            /** @description Replaces the providers whose users it may send comments for. */
            providers?: string[];
            /** @description Closes every route that changes anything to the key. */
            read_only?: boolean;
        };
        KeyList: {
            /** @description The keys, without their secrets. */
            keys: components["schemas"]["KeyReply"][];
            /** @description Absent on the last page. */
            next?: string;
        };
        KeyReply: {
            /** @description The URLs of a partner's own blogs, whose standing comments it may supply. */
            blogs?: string[];
            /**
             * Format: date-time
             * @description When it was made.
             */
            created_at: string;
            /**
             * Format: int64
             * @description For a key with streams: the bytes of rules and settings that it may add in 24 hours. The default is 64 MiB.
             */
            daily_bytes?: number;
            /**
             * Format: int64
             * @description Requests in 24 hours, but for removals. By default only the relay has a limit: 500, and none for a partner.
             */
            daily_limit?: number;
            /** @description The key is refused. Also shown when only the relay refuses its account, for spam. */
            disabled?: boolean;
            /** @description For a key with streams: the feeds that those may fill, and that it may read, clean and make secret URLs for. */
            feeds?: string[];
            /** @description Names the key in paths. It is no secret. */
            id: string;
            /** @description The secret. It is shown only when the key is made. */
            key?: string;
            /** @description Your own label for it. */
            name: string;
            /** @description The providers whose users a partner may vouch for. */
            providers?: string[];
            /** @description The key changes nothing. */
            read_only?: boolean;
            /** @description The groups of routes that it may use. */
            scopes: string[];
            /** @description The only streams that the key may use. Leave it out for all. */
            streams?: string[];
            /** @description For a developer's key, the SHA-256 of the terms that they accepted. */
            terms?: string;
            /** @description Whose comments the key sends. The default is the key's own id. */
            user?: string;
        };
        KeyRequest: {
            /** @description The URLs of a partner's own blogs, whose standing comments it may supply. */
            blogs?: string[];
            /**
             * Format: int64
             * @description For a key with streams: the bytes of rules and settings that it may add in 24 hours. The default is 64 MiB.
             */
            daily_bytes?: number;
            /**
             * Format: int64
             * @description Requests in 24 hours, but for removals. By default only the relay has a limit: 500, and none for a partner.
             */
            daily_limit?: number;
            /** @description The key is refused. Also shown when only the relay refuses its account, for spam. */
            disabled?: boolean;
            /** @description For a key with streams: the feeds that those may fill, and that it may read, clean and make secret URLs for. */
            feeds?: string[];
            /** @description A note on what the key is for. */
            name?: string;
            /** @description The providers whose users a partner may vouch for. */
            providers?: string[];
            /** @description The key changes nothing. */
            read_only?: boolean;
            /** @description admin, ingest, streams, timelines, spotlight, comments, partner or metrics. */
            scopes: string[];
            /** @description The only streams that the key may use. Leave it out for all. */
            streams?: string[];
            /** @description Only the account page sets it, on a developer's key. */
            readonly terms?: string;
            /** @description Whose comments the key sends. The default is the key's own id. */
            user?: string;
        };
        KnownCountry: {
            /**
             * Format: int64
             * @description Those that have an entry.
             */
            blocks: number;
            /** @description Its ISO 3166 alpha-2 code. */
            code: string;
            /**
             * Format: int64
             * @description How many of its places are known.
             */
            places: number;
        };
        LatencySpan: {
            /**
             * Format: double
             * @description The longest, in milliseconds.
             */
            max_ms: number;
            /**
             * Format: double
             * @description The median, in milliseconds.
             */
            median_ms: number;
        };
        LineError: {
            /**
             * Format: int64
             * @description Its number in the body, from 1.
             */
            line: number;
            /** @description What is wrong with it. */
            reason: string;
        };
        Link: {
            /** @description That page's description. */
            description?: string;
            /** @description Where it leads. */
            expanded_url?: string;
            /**
             * Format: int64
             * @description The HTTP status of the page there.
             */
            status?: number;
            /** @description That page's title. */
            title?: string;
            /** @description As it was written. */
            url: string;
        };
        ListEdit: {
            /** @description Another name for items. */
            add?: string[];
            /** @description Items to add. */
            items?: string[];
            /** @description Items to take out first, each as it was added. */
            remove?: string[];
        };
        ListItems: {
            /**
             * @description Authors, for list:, or keywords and phrases, for words:.
             * @example [
             *       "ada",
             *       "sea otter"
             *     ]
             */
            items: string[];
        };
        ListPage: {
            /**
             * Format: int64
             * @description How many items it has in all.
             */
            count: number;
            /** @description In the order of their bytes. */
            items: string[];
            /**
             * @description The name that rules use after list: or words:.
             * @example staff
             */
            name: string;
            /** @description Absent on the last page. */
            next?: string;
        };
        ListSummary: {
            /**
             * Format: int64
             * @description How many items it has.
             */
            count: number;
            /**
             * @description The name that rules use after list: or words:.
             * @example staff
             */
            name: string;
            /** @description After a change: ways in which the items may not mean what they seem to. */
            warnings?: string[];
        };
        ListsPage: {
            /** @description By name. */
            lists: components["schemas"]["ListSummary"][];
            /** @description Absent on the last page. */
            next?: string;
        };
        LiveBlock: {
            /** @description Whom the block is shown to. */
            audience: string;
            /** @description The district's id. */
            district_id: string;
            /** @description The name of the place at its centre. */
            district_name: string;
            /** @description First place first. */
            entries: components["schemas"]["Face"][];
            /**
             * Format: int64
             * @description Entries that have yet to have their turn.
             */
            waiting: number;
        };
        MarkReply: {
            /** @description All up to here is read. It never moves back. */
            cursor: string;
            /**
             * Format: int64
             * @description The badge now.
             */
            unread: number;
        };
        MarkRequest: {
            /** @description A page's newest, or a notification's cursor. */
            cursor: string;
        };
        MatchingRule: {
            /** @description The rule's id. */
            id: string;
            /** @description Its tag, as it was at the time. */
            tag?: string;
        };
        Media: {
            /** @description What it shows, for screen readers. */
            alt?: string;
            /** @description A blurred preview, to show while it loads. */
            blurhash?: string;
            /**
             * Format: int64
             * @description In pixels.
             */
            height?: number;
            /** @description Fields of your own. */
            meta?: {
                [key: string]: unknown;
            };
            /** @description A small copy. */
            thumbnail_url?: string;
            /** @description Any word. Rules know image, gif and video. */
            type?: string;
            /** @description Where the file is. */
            url?: string;
            /**
             * Format: int64
             * @description In pixels.
             */
            width?: number;
        };
        Member: {
            /** @description Left out, it stays as it is. */
            banned?: boolean;
            /** @description The group that the spotlight's balance counts them in. */
            category?: string;
            /** @description An ISO 3166 alpha-2 code. */
            country: string;
            /**
             * Format: double
             * @description Their latitude, in degrees.
             */
            lat: number | null;
            /**
             * Format: double
             * @description Their longitude, in degrees.
             */
            lon: number | null;
            /** @description Shown with the photo. */
            name?: string;
            /** @description In order of preference. */
            photos?: components["schemas"]["Photo"][];
            /** @description Likewise. */
            sees?: string[];
            /** @description Audiences. Left out, it is the one called everyone. */
            shown_to?: string[];
            /** @description Needed only in bulk. */
            user?: string;
        };
        /** @description A JSON merge patch: what is left out stays as it is, and null removes a field. */
        MemberPatch: {
            /** @description Left out, it stays as it is. */
            banned?: boolean | null;
            /** @description The group that the spotlight's balance counts them in. */
            category?: string | null;
            /** @description An ISO 3166 alpha-2 code. */
            country?: string | null;
            /**
             * Format: double
             * @description Their latitude, in degrees.
             */
            lat?: number | null;
            /**
             * Format: double
             * @description Their longitude, in degrees.
             */
            lon?: number | null;
            /** @description Shown with the photo. */
            name?: string | null;
            /** @description In order of preference. */
            photos?: components["schemas"]["Photo"][] | null;
            /** @description Likewise. */
            sees?: string[] | null;
            /** @description Audiences. Left out, it is the one called everyone. */
            shown_to?: string[] | null;
            /** @description Needed only in bulk. */
            user?: string | null;
        };
        /** @description A post on its way in. It needs a text or something else to show. */
        NewPost: {
            /** @description What it was written with. */
            app?: string;
            /** @description Who wrote it. Only a token may leave it out. */
            author?: string | components["schemas"]["Author"];
            /** @description Without the sign. If they are not sent, they are found in the text. */
            cashtags?: string[];
            /** @description To be shown in place of the text until the reader asks for that. */
            content_warning?: string;
            /** @description The id of the first post of its thread. */
            conversation_id?: string;
            /**
             * Format: date-time
             * @description When it was written. The default is now.
             */
            created_at?: string;
            /**
             * Format: date-time
             * @description When it was last edited.
             */
            edited_at?: string;
            /** @description The feeds that it is in, beside its author's. A private one makes it followers-only. */
            feeds?: string[];
            /** @description Where it was written. */
            geo?: components["schemas"]["Point"];
            /** @description Without the sign. If they are not sent, they are found in the text. */
            hashtags?: string[];
            /** @description Your own id, which makes it safe to send twice. Left out, one is made. */
            id?: string;
            /** @description What its author or its network says of it, such as sensitive. */
            labels?: string[];
            /** @description Its language, if it has just one. */
            lang?: string;
            /** @description All its languages. */
            langs?: string[];
            /** @description Its URLs. If they are not sent, they are found in the text. */
            links?: (string | components["schemas"]["Link"])[];
            /** @description Its attachments. */
            media?: components["schemas"]["Media"][];
            /** @description Ids or handles, without the sign. If they are not sent, they are found in the text. */
            mentions?: string[];
            /** @description Fields of your own. */
            meta?: {
                [key: string]: unknown;
            };
            /** @description It was made only to be shown as an advertisement. */
            nullcast?: boolean;
            /** @description The named area that it was tagged with. */
            place?: components["schemas"]["Place"];
            /** @description The choices that it offers. */
            poll?: components["schemas"]["Poll"];
            /** @description The post that it quotes. */
            quote_of?: string | components["schemas"]["NewPost"];
            /** @description The post that it answers. */
            reply_to?: string | components["schemas"]["NewPost"];
            /** @description The post that it passes on. */
            repost_of?: string | components["schemas"]["NewPost"];
            /** @description What brought it in. */
            source?: string;
            /** @description What it says, as plain text. */
            text?: string;
            /** @description Its headline. */
            title?: string;
            /** @description The sender's own verb, such as checkin. */
            type?: string;
            /** @description Its own page. */
            url?: string;
            /**
             * Format: int64
             * @description 1, and then one more for each edit.
             */
            version?: number;
            /**
             * @description Who may see it. The default is public, and it cannot be changed.
             * @enum {string}
             */
            visibility?: "public" | "followers";
        };
        Node: {
            /**
             * Format: int64
             * @description The cores that it may use.
             */
            cores: number;
            /**
             * @description When it is low only deletes are taken, and when it is full no write is.
             * @enum {string}
             */
            disk: "fine" | "low" | "full";
            /**
             * Format: int64
             * @description The lookups that it has made.
             */
            fetches: number;
            /**
             * Format: int64
             * @description What the Go runtime holds.
             */
            memory_bytes: number;
            /** @description That of its machine, unless it was given another. */
            name: string;
            /**
             * Format: int64
             * @description Those that it keeps.
             */
            queues: number;
            /** @description The kinds of work that it takes. */
            roles: string[];
            /**
             * Format: int64
             * @description Those that it matches.
             */
            rules: number;
            /** @description Its share of each kind of work. */
            shards: components["schemas"]["NodeShards"][];
            /**
             * Format: date-time
             * @description When its process started.
             */
            started_at: string;
            /** @description The release that it runs. */
            version: string;
        };
        NodeList: {
            /** @description The nodes that hold a lease. A standalone server lists itself. */
            nodes: components["schemas"]["Node"][];
        };
        NodeShards: {
            /**
             * Format: int64
             * @description How many of the shards this node holds.
             */
            held: number;
            /** @description The streams or queues that it has in each. */
            items?: number[];
            /** @description streams or queues. A standalone server adds posts, and a cluster pipeline and work. */
            of: string;
            /**
             * Format: int64
             * @description How many such shards there are.
             */
            total: number;
        };
        NotificationItem: {
            /**
             * Format: int64
             * @description How many actors the group has.
             */
            actor_count: number;
            /** @description The newest three. */
            actors: components["schemas"]["Author"][];
            /** @description The post's. */
            counts?: components["schemas"]["ItemCounts"];
            /**
             * Format: date-time
             * @description When its newest act came.
             */
            created_at: string;
            /** @description The place of its newest act. */
            cursor: string;
            /** @description The group's id, which never changes. */
            id: string;
            /**
             * @description For a reaction.
             * @example like
             */
            kind?: string;
            /** @description The post that it replies to, as it is now. */
            parent?: components["schemas"]["Post"] | components["schemas"]["UnavailablePost"];
            /** @description The user's own for a reaction or a repost; the actor's for a reply, a quote or a mention. */
            post?: components["schemas"]["Post"];
            /** @description The post that it quotes, as it is now. */
            quoted?: components["schemas"]["Post"] | components["schemas"]["UnavailablePost"];
            /** @description Its newest act has been marked as read. */
            read: boolean;
            /**
             * @description What happened.
             * @enum {string}
             */
            type: "reaction" | "repost" | "follow" | "reply" | "quote" | "mention" | "follow_request" | "follow_accepted";
            /** @description What the user has done to the post. */
            viewer?: components["schemas"]["ItemViewer"];
        };
        NotificationPage: {
            /** @description Newest first, by each group's newest act. */
            items: components["schemas"]["NotificationItem"][];
            /** @description Send it as after to get what is newer, or mark all up to it as read. */
            newest: string;
            /** @description Send it as cursor to read on in the same direction. Absent only at the true end. */
            next?: string;
            /**
             * Format: int64
             * @description How many groups of the whole list are unread, up to 1,000.
             */
            unread: number;
        };
        PartitionTotal: {
            /**
             * Format: int64
             * @description Its posts and reposts, hidden and archived ones too. Left out while it cannot be read.
             */
            stored?: number;
        };
        Passage: {
            /** @description It is part of why a rule matched. */
            marked?: boolean;
            /** @description A part of the text. */
            text: string;
        };
        PendingFollow: {
            /**
             * @description The account is private, so its owner must approve the follow.
             * @enum {string}
             */
            state: "pending";
        };
        Photo: {
            /** @description What it shows, for screen readers. */
            alt?: string;
            /** @description The app's own id for it. */
            id?: string;
            /**
             * @description Left out, a known url keeps its status, and a new one is pending.
             * @enum {string}
             */
            status?: "pending" | "approved" | "rejected";
            /** @description Where the image is. */
            url: string;
        };
        PhotoChange: {
            /** @description What it shows, for screen readers. */
            alt?: string;
            /** @description The photo as you saw it. If it differs now, the reply is 412 and nothing changes. */
            expect?: components["schemas"]["PhotoPrecondition"];
            /** @description The app's own id for it. */
            id?: string;
            /**
             * @description Left out, a known url keeps its status, and a new one is pending.
             * @enum {string}
             */
            status?: "pending" | "approved" | "rejected";
            /** @description Where the image is. */
            url: string;
        };
        PhotoPrecondition: {
            /**
             * @description The status that you saw.
             * @enum {string}
             */
            status?: "pending" | "approved" | "rejected";
            /** @description The URL that you saw. */
            url?: string;
        };
        Place: {
            /** @description West, south, east and north, in degrees. */
            bbox?: number[];
            /** @description An ISO 3166 alpha-2 code. */
            country?: string;
            /** @description Its name with its region. */
            full_name?: string;
            /** @description The sender's id for it. */
            id?: string;
            /** @description Its short name. */
            name?: string;
        };
        Point: {
            /**
             * Format: double
             * @description The latitude, in degrees.
             */
            lat: number;
            /**
             * Format: double
             * @description The longitude, in degrees.
             */
            lon: number;
        };
        Poll: {
            /** @description The text of each choice. */
            options: string[];
        };
        Polygon: {
            /** @description One ring of longitudes and latitudes. */
            coordinates: number[][][];
            /** @description Always Polygon. */
            type: string;
        };
        Post: {
            /** @description What it was written with. */
            app?: string;
            /** @description Who wrote it. */
            author: components["schemas"]["Author"];
            /** @description Without the sign. If they are not sent, they are found in the text. */
            cashtags?: string[];
            /** @description To be shown in place of the text until the reader asks for that. */
            content_warning?: string;
            /** @description The id of the first post of its thread. */
            conversation_id?: string;
            /**
             * Format: date-time
             * @description When it was written. Lists are in the order of arrival, and not of this.
             */
            created_at: string;
            /**
             * Format: date-time
             * @description When it was last edited.
             */
            edited_at?: string;
            /** @description The feeds that it is in, beside its author's. A private one makes it followers-only. */
            feeds?: string[];
            /** @description Where it was written. */
            geo?: components["schemas"]["Point"];
            /** @description Without the sign. If they are not sent, they are found in the text. */
            hashtags?: string[];
            /** @description Your own id for it, or one that the server made. */
            id: string;
            /** @description What its author or its network says of it, such as sensitive. */
            labels?: string[];
            /** @description Its language, if it has just one. */
            lang?: string;
            /** @description All its languages. */
            langs?: string[];
            /** @description Its URLs. If they are not sent, they are found in the text. */
            links?: components["schemas"]["Link"][];
            /** @description Its attachments. */
            media?: components["schemas"]["Media"][];
            /** @description Ids or handles, without the sign. If they are not sent, they are found in the text. */
            mentions?: string[];
            /** @description Fields of your own. */
            meta?: {
                [key: string]: unknown;
            };
            /** @description It was made only to be shown as an advertisement. */
            nullcast?: boolean;
            /** @description The named area that it was tagged with. */
            place?: components["schemas"]["Place"];
            /** @description The choices that it offers. */
            poll?: components["schemas"]["Poll"];
            /** @description The post that it quotes. */
            quote_of?: string | components["schemas"]["CarriedPost"];
            /** @description The post that it answers. */
            reply_to?: string | components["schemas"]["CarriedPost"];
            /** @description The post that it passes on. */
            repost_of?: string | components["schemas"]["CarriedPost"];
            /** @description What brought it in. */
            source?: string;
            /** @description What it says, as plain text. */
            text: string;
            /** @description Its headline. */
            title?: string;
            /** @description The sender's own verb, such as checkin. */
            type?: string;
            /** @description Its own page. */
            url?: string;
            /**
             * Format: int64
             * @description 1, and then one more for each edit.
             */
            version: number;
            /**
             * @description Who may see it. The default is public, and it cannot be changed.
             * @enum {string}
             */
            visibility?: "public" | "followers";
        };
        PostItem: {
            /** @description Each equals the length of its list. */
            counts: components["schemas"]["ItemCounts"];
            /** @description The post that it replies to, as it is now. */
            parent?: components["schemas"]["Post"] | components["schemas"]["UnavailablePost"];
            /** @description In a timeline or a feed, a repost gives the post that was reposted. */
            post: components["schemas"]["Post"];
            /** @description The post that it quotes, as it is now. */
            quoted?: components["schemas"]["Post"] | components["schemas"]["UnavailablePost"];
            /** @description The archive could not be read, so the post has no content, and its created_at is when it was stored. */
            unavailable?: boolean;
            /** @description Absent without a viewer. */
            viewer?: components["schemas"]["ItemViewer"];
        };
        PostItems: {
            /** @description In the order of the ids. */
            items: components["schemas"]["PostItem"][];
        };
        /** @description A JSON merge patch: what is left out stays as it is, and null removes a field. */
        PostPatch: {
            /** @description What it was written with. */
            app?: string | null;
            /** @description Who wrote it. Only a token may leave it out. */
            author?: (string | components["schemas"]["Author"]) | null;
            /** @description Without the sign. If they are not sent, they are found in the text. */
            cashtags?: string[] | null;
            /** @description To be shown in place of the text until the reader asks for that. */
            content_warning?: string | null;
            /** @description The id of the first post of its thread. */
            conversation_id?: string | null;
            /**
             * Format: date-time
             * @description When it was written. The default is now.
             */
            created_at?: string | null;
            /**
             * Format: date-time
             * @description When it was last edited.
             */
            edited_at?: string | null;
            /** @description The feeds that it is in, beside its author's. A private one makes it followers-only. */
            feeds?: string[] | null;
            /** @description Where it was written. */
            geo?: components["schemas"]["Point"] | null;
            /** @description Without the sign. If they are not sent, they are found in the text. */
            hashtags?: string[] | null;
            /** @description Hides the post everywhere, until it is undone. */
            hidden?: boolean;
            /** @description What its author or its network says of it, such as sensitive. */
            labels?: string[] | null;
            /** @description Its language, if it has just one. */
            lang?: string | null;
            /** @description All its languages. */
            langs?: string[] | null;
            /** @description Its URLs. If they are not sent, they are found in the text. */
            links?: (string | components["schemas"]["Link"])[] | null;
            /** @description Its attachments. */
            media?: components["schemas"]["Media"][] | null;
            /** @description Ids or handles, without the sign. If they are not sent, they are found in the text. */
            mentions?: string[] | null;
            /** @description Fields of your own. */
            meta?: {
                [key: string]: unknown;
            } | null;
            /** @description It was made only to be shown as an advertisement. */
            nullcast?: boolean | null;
            /** @description The named area that it was tagged with. */
            place?: components["schemas"]["Place"] | null;
            /** @description The choices that it offers. */
            poll?: components["schemas"]["Poll"] | null;
            /** @description The post that it quotes. */
            quote_of?: (string | components["schemas"]["NewPost"]) | null;
            /** @description The post that it answers. */
            reply_to?: (string | components["schemas"]["NewPost"]) | null;
            /** @description What brought it in. */
            source?: string | null;
            /** @description What it says, as plain text. */
            text?: string | null;
            /** @description Its headline. */
            title?: string | null;
            /** @description The sender's own verb, such as checkin. */
            type?: string | null;
            /** @description Its own page. */
            url?: string | null;
            /**
             * Format: int64
             * @description 1, and then one more for each edit.
             */
            version?: number | null;
        };
        PostSample: {
            /**
             * Format: date-time
             * @description When the oldest of them came in.
             */
            oldest?: string;
            /**
             * Format: int64
             * @description How many were looked at.
             */
            posts: number;
        };
        PostTotals: {
            /** @description One for each database, in order. */
            partitions: components["schemas"]["PartitionTotal"][];
        };
        PreviewedDistrict: {
            /** @description The same for all who belong to the district, by extra_km too. */
            extent: number[][];
            /** @description The id of the place at its centre. */
            id: string;
            /**
             * Format: double
             * @description Its latitude, in degrees.
             */
            lat: number;
            /**
             * Format: double
             * @description Its longitude, in degrees.
             */
            lon: number;
            /** @description That place's name. */
            name: string;
            /** @description A ring of [lon, lat] around where this centre is the nearest, up to 1,000 km out. */
            outline: number[][];
            /**
             * Format: int64
             * @description How many people live there.
             */
            population: number;
        };
        Problem: {
            /**
             * @description Stable, for programs.
             * @enum {string}
             */
            code: "account_disabled" | "already_reposted" | "archive_unavailable" | "backup_running" | "backup_unsupported" | "blocked" | "blog_forbidden" | "budget_exceeded" | "cluster_unavailable" | "comment_changed" | "comment_gone" | "comment_not_found" | "comment_not_retryable" | "cursor_expired" | "cursor_unknown" | "database_unavailable" | "disk_full" | "enrich_fixed" | "entry_not_found" | "feed_forbidden" | "feed_name_taken" | "feed_not_private" | "fixed_field" | "handle_taken" | "identity_not_found" | "identity_taken" | "internal" | "invalid_cursor" | "invalid_feed" | "invalid_form" | "invalid_identity" | "invalid_json" | "invalid_key" | "invalid_list" | "invalid_notification" | "invalid_opml" | "invalid_param" | "invalid_post" | "invalid_profile" | "invalid_provider" | "invalid_ranking" | "invalid_reaction" | "invalid_request" | "invalid_rule" | "invalid_site" | "invalid_source" | "invalid_stream" | "invalid_webhook" | "invitation_expired" | "invitation_not_found" | "key_disabled" | "key_invalid" | "key_missing" | "key_not_found" | "key_not_tied" | "key_read_only" | "kind_fixed" | "last_identity" | "list_forbidden" | "list_limit" | "list_not_found" | "log_unavailable" | "member_not_found" | "method_not_allowed" | "missing_param" | "no_place_free" | "no_published_feed" | "no_rules" | "not_eligible" | "nothing_to_undo" | "notification_not_found" | "overloaded" | "packed_body" | "photo_changed" | "photo_not_found" | "post_deleted" | "post_exists" | "post_hidden" | "post_not_found" | "post_not_hidden" | "private_feed" | "private_repost" | "provider_forbidden" | "provider_not_found" | "ranking_built_in" | "ranking_not_found" | "rate_limited" | "reference_taken" | "relation_not_found" | "request_ended" | "request_not_found" | "route_not_found" | "rule_changed" | "rule_limit" | "rule_not_found" | "scope_missing" | "setting_forbidden" | "settings_changed" | "shutting_down" | "site_exists" | "site_not_found" | "source_exists" | "source_not_found" | "starting" | "store_behind" | "store_damaged" | "stream_deleted" | "stream_forbidden" | "stream_has_no_rules" | "stream_not_found" | "term_limit" | "token_expired" | "token_forbidden" | "token_revoked" | "too_large" | "too_many_feeds" | "too_many_kinds" | "too_many_rankings" | "too_many_readers" | "too_many_webhooks" | "unknown_format" | "unknown_parameter" | "unknown_ranking" | "unreadable_body" | "unsupported_encoding" | "user_erased" | "user_not_found" | "version_mismatch" | "webhook_not_found";
            /** @description The cause and the cure, for people. */
            detail: string;
            /**
             * Format: int64
             * @description The HTTP status.
             */
            status: number;
            /** @description The name of the HTTP status. */
            title: string;
            /** @description Always about:blank. */
            type: string;
        };
        /** @description A JSON merge patch: what is left out stays as it is, and null removes a field. */
        ProfilePatch: {
            /** @description Their picture. */
            avatar_url?: string | null;
            /** @description What they say of themselves. */
            bio?: string | null;
            /** @description The account says that it is automated. */
            bot?: boolean | null;
            /**
             * Format: int64
             * @description As it was sent. The server's own counts are in a user's counts.
             */
            followers_count?: number | null;
            /**
             * Format: int64
             * @description As it was sent.
             */
            following_count?: number | null;
            /** @description The name that others mention them by. */
            handle?: string | null;
            /** @description Hides all that the user wrote, until undone. */
            hidden?: boolean | null;
            /** @description The user's id, which never changes. */
            id?: string | null;
            /**
             * Format: int64
             * @description The lists that they are in, as it was sent.
             */
            listed_count?: number | null;
            /** @description Where they say that they are. */
            location?: string | null;
            /** @description Fields of your own. */
            meta?: {
                [key: string]: unknown;
            } | null;
            /** @description The name that is shown. */
            name?: string | null;
            /** @description The ids of posts. A reply has those that its viewer may see. */
            pinned?: string[] | null;
            /**
             * Format: int64
             * @description As it was sent.
             */
            posts_count?: number | null;
            /** @description Shows all that the user wrote only to their followers, and makes new follows requests. */
            private?: boolean | null;
            /** @description The app or their network vouches for them. */
            verified?: boolean | null;
        };
        ProviderList: {
            /** @description All of them, by name. */
            providers: components["schemas"]["ProviderReply"][];
        };
        ProviderReply: {
            /** @description Where a user is sent to sign in. */
            auth_url?: string;
            /** @description The id that the provider gave your app. */
            client_id: string;
            /** @description Never shown again. */
            client_secret?: string;
            /** @description A path into that, such as data.id. The default is id. */
            id_field?: string;
            /** @description For OpenID Connect. The fields below are for plain OAuth 2. */
            issuer?: string;
            /** @description Its name in paths and in authors' ids. */
            name: string;
            /** @description The default is name. */
            name_field?: string;
            /**
             * @description Fills in what is left out. The default is the provider's name, if that is a preset.
             * @enum {string}
             */
            preset?: "x" | "google" | "wordpress";
            /** @description Register this with the provider. */
            redirect_url: string;
            /** @description Separated by spaces. */
            scope?: string;
            /** @description Shown on its button. */
            title?: string;
            /** @description Where a code is traded for a token. */
            token_url?: string;
            /** @description Answers with JSON that says who the token's user is. */
            user_url?: string;
        };
        ProviderRequest: {
            /** @description Where a user is sent to sign in. */
            auth_url?: string;
            /** @description The id that the provider gave your app. */
            client_id: string;
            /** @description Never shown again. */
            client_secret?: string;
            /** @description A path into that, such as data.id. The default is id. */
            id_field?: string;
            /** @description For OpenID Connect. The fields below are for plain OAuth 2. */
            issuer?: string;
            /** @description The default is name. */
            name_field?: string;
            /**
             * @description Fills in what is left out. The default is the provider's name, if that is a preset.
             * @enum {string}
             */
            preset?: "x" | "google" | "wordpress";
            /** @description Separated by spaces. */
            scope?: string;
            /** @description Shown on its button. */
            title?: string;
            /** @description Where a code is traded for a token. */
            token_url?: string;
            /** @description Answers with JSON that says who the token's user is. */
            user_url?: string;
        };
        RankingList: {
            /** @description By name, with the built-in top. */
            rankings: components["schemas"]["RankingReply"][];
        };
        RankingReply: {
            /** @description An author's further posts score less. */
            damp_authors: boolean;
            /** @description What rank= calls it. */
            name: string;
            /** @description The expression that scores a post. */
            score: string;
        };
        RankingRequest: {
            /** @description Lower the scores of each author's posts after their best. */
            damp_authors?: boolean;
            /**
             * @description An expression in expr-lang. The highest comes first.
             * @example reactions * decay_exp(age, 6 * hour)
             */
            score: string;
        };
        ReactionItem: {
            /**
             * Format: date-time
             * @description When it was made.
             */
            created_at: string;
            /** @description Its place in the list. */
            cursor: string;
            /**
             * @description The app's own kind, such as like.
             * @example like
             */
            kind: string;
            /** @description The post that it is a reaction to. */
            post_id: string;
            /** @description The profile of who reacted or, for a linked identity, of its owner. */
            user: components["schemas"]["Author"];
        };
        ReactionLine: {
            /**
             * Format: date-time
             * @description Its place in lists, for an import.
             */
            created_at?: string;
            /**
             * @description The app's own kind, such as like.
             * @example like
             */
            kind: string;
            /** @description The post's id. The post may come later. */
            post: string;
            /** @description Who reacted. */
            user: string;
        };
        ReactionPage: {
            /** @description Newest first. */
            items: components["schemas"]["ReactionItem"][];
            /** @description Send it as after, to get what comes later. */
            newest: string;
            /** @description Absent on the last page. */
            next?: string;
        };
        ReactionRequest: {
            /** @description Remove the user's other reactions to the post, but not a bookmark. */
            exclusive?: boolean;
        };
        RelationItem: {
            /** @description Its place in the list. */
            cursor: string;
            /** @description That user's id, or that feed's name. */
            id: string;
            /** @description In a list, for a user who is not hidden. */
            profile?: components["schemas"]["Author"];
            /** @description For a follow or a request. */
            replies?: boolean;
            /** @description For a follow or a request. */
            reposts?: boolean;
            /**
             * Format: date-time
             * @description When the relation began.
             */
            since: string;
            /**
             * @description Whether the other end is a user or a feed.
             * @enum {string}
             */
            type: "user" | "feed";
        };
        RelationPage: {
            /** @description Newest first. */
            items: components["schemas"]["RelationItem"][];
            /** @description Absent on the last page. */
            next?: string;
        };
        RelayReply: {
            /** @description For a failure: stable, for programs. */
            code?: string;
            /** @description The comment's id. */
            comment_id?: string;
            /** @description Why the request failed. */
            message?: string;
            /** @description Why it is held, or was not delivered. */
            reason?: string;
            /**
             * @description How far the comment has got.
             * @enum {string}
             */
            state?: "queued" | "held" | "spam" | "delivered" | "awaiting_moderation" | "failed";
            /**
             * @description Whether the call was carried out.
             * @enum {string}
             */
            status: "success" | "failure";
        };
        RelaySettings: {
            /** @description Also asks this service whether a comment is spam. */
            akismet?: components["schemas"]["Akismet"];
            /** @description Plain text. While it is set, a signed-in user who accepts it gets a key. */
            developer_terms?: string;
        };
        Request: {
            /** @description The id of their invitation, in place of a payment. */
            invitation?: string;
            /** @description The app's own reference. The same one again is the same entry. */
            payment?: string;
            /** @description The id of the photo to show if it is approved. The default is the first that is. */
            photo?: string;
            /** @description The member who enters. */
            user: string;
        };
        Result: {
            /**
             * Format: int64
             * @description Posts and changes that are durable, repeats included.
             */
            accepted: number;
            /** @description The first 1,000 rejected lines. */
            errors: components["schemas"]["LineError"][];
            /** @description Up to 100 fields of native posts that are unknown, and were not stored. */
            ignored_fields?: string[];
            /**
             * Format: int64
             * @description Lines that were not taken.
             */
            rejected: number;
            /**
             * Format: int64
             * @description Accepted ones that changed nothing, as the post was known or has been deleted.
             */
            repeats: number;
            /**
             * Format: int64
             * @description Notices, and kinds of event that are of no use here.
             */
            skipped: number;
            /** @description The first 1,000 lines that were taken, but perhaps not as they were meant. */
            warnings?: components["schemas"]["LineError"][];
        };
        Review: {
            /** @description The photo's id. */
            id: string;
            /**
             * Format: date-time
             * @description When it began to wait.
             */
            since: string;
            /** @description An entry is waiting for it. */
            urgent: boolean;
            /** @description Where the image is. */
            url: string;
            /** @description The member. */
            user: string;
        };
        ReviewList: {
            /** @description The photos that await a verdict. */
            photos: components["schemas"]["Review"][];
        };
        Rule: {
            /** @description Unique in its stream. If left out it is derived from the value and the tag, so that adding a rule twice is safe. */
            id?: string;
            /** @description Sent with each match. */
            tag?: string;
            /**
             * @description The rule.
             * @example otter -zoo
             */
            value: string;
        };
        RuleChange: {
            /** @description Rules to add. One with a known id replaces it. */
            add?: components["schemas"]["Rule"][];
            /**
             * @description Also deliver the new rules' stored matches from this far back, such as 90m, 24h or 7d.
             * @example 24h
             */
            backfill?: string;
            /** @description Ids of rules to delete first. Unknown ids are ignored. */
            delete?: string[];
            /** @description Rules as you last read them. If one differs now, the reply is 412 and nothing changes. */
            expect?: components["schemas"]["Rule"][];
        };
        RuleList: {
            /** @description Absent on the last page. */
            next?: string;
            /** @description By id. */
            rules: components["schemas"]["Rule"][];
        };
        RuleLoad: {
            /**
             * Format: int64
             * @description The sizes of those branches together: about one for each term.
             */
            cost: number;
            /**
             * Format: int64
             * @description How often a branch of it had to be run in full.
             */
            evaluated: number;
            /**
             * Format: int64
             * @description The posts of the sample that it matched.
             */
            matches: number;
            /** @description The rule. */
            rule: components["schemas"]["Rule"];
            /** @description The rule's stream. */
            stream: string;
        };
        RuleRanking: {
            /**
             * Format: int64
             * @description That of all rules in all streams.
             */
            cost: number;
            /** @description The rules that took most work. */
            costliest: components["schemas"]["RuleLoad"][];
            /** @description The rules that matched most. */
            noisiest: components["schemas"]["RuleLoad"][];
            /** @description The posts that the rules were tried on. */
            sample: components["schemas"]["PostSample"];
        };
        RuleResult: {
            /** @description One for each rule sent, in order, with its id. */
            added: components["schemas"]["AddedRule"][];
            /**
             * Format: int64
             * @description How many of the ids to delete were known.
             */
            deleted: number;
            /** @description The rules were only checked. */
            dry_run?: boolean;
        };
        RulesProblem: {
            /**
             * @description Stable, for programs.
             * @enum {string}
             */
            code: "account_disabled" | "already_reposted" | "archive_unavailable" | "backup_running" | "backup_unsupported" | "blocked" | "blog_forbidden" | "budget_exceeded" | "cluster_unavailable" | "comment_changed" | "comment_gone" | "comment_not_found" | "comment_not_retryable" | "cursor_expired" | "cursor_unknown" | "database_unavailable" | "disk_full" | "enrich_fixed" | "entry_not_found" | "feed_forbidden" | "feed_name_taken" | "feed_not_private" | "fixed_field" | "handle_taken" | "identity_not_found" | "identity_taken" | "internal" | "invalid_cursor" | "invalid_feed" | "invalid_form" | "invalid_identity" | "invalid_json" | "invalid_key" | "invalid_list" | "invalid_notification" | "invalid_opml" | "invalid_param" | "invalid_post" | "invalid_profile" | "invalid_provider" | "invalid_ranking" | "invalid_reaction" | "invalid_request" | "invalid_rule" | "invalid_site" | "invalid_source" | "invalid_stream" | "invalid_webhook" | "invitation_expired" | "invitation_not_found" | "key_disabled" | "key_invalid" | "key_missing" | "key_not_found" | "key_not_tied" | "key_read_only" | "kind_fixed" | "last_identity" | "list_forbidden" | "list_limit" | "list_not_found" | "log_unavailable" | "member_not_found" | "method_not_allowed" | "missing_param" | "no_place_free" | "no_published_feed" | "no_rules" | "not_eligible" | "nothing_to_undo" | "notification_not_found" | "overloaded" | "packed_body" | "photo_changed" | "photo_not_found" | "post_deleted" | "post_exists" | "post_hidden" | "post_not_found" | "post_not_hidden" | "private_feed" | "private_repost" | "provider_forbidden" | "provider_not_found" | "ranking_built_in" | "ranking_not_found" | "rate_limited" | "reference_taken" | "relation_not_found" | "request_ended" | "request_not_found" | "route_not_found" | "rule_changed" | "rule_limit" | "rule_not_found" | "scope_missing" | "setting_forbidden" | "settings_changed" | "shutting_down" | "site_exists" | "site_not_found" | "source_exists" | "source_not_found" | "starting" | "store_behind" | "store_damaged" | "stream_deleted" | "stream_forbidden" | "stream_has_no_rules" | "stream_not_found" | "term_limit" | "token_expired" | "token_forbidden" | "token_revoked" | "too_large" | "too_many_feeds" | "too_many_kinds" | "too_many_rankings" | "too_many_readers" | "too_many_webhooks" | "unknown_format" | "unknown_parameter" | "unknown_ranking" | "unreadable_body" | "unsupported_encoding" | "user_erased" | "user_not_found" | "version_mismatch" | "webhook_not_found";
            /** @description The cause and the cure, for people. */
            detail: string;
            /** @description For invalid_rule: the first 1,000 bad rules. */
            errors?: components["schemas"]["BadRule"][];
            /**
             * Format: int64
             * @description The HTTP status.
             */
            status: number;
            /** @description The name of the HTTP status. */
            title: string;
            /** @description Always about:blank. */
            type: string;
        };
        ScreenEvent: {
            /**
             * @description For error, which ends the connection.
             * @enum {string}
             */
            code?: "account_disabled" | "already_reposted" | "archive_unavailable" | "backup_running" | "backup_unsupported" | "blocked" | "blog_forbidden" | "budget_exceeded" | "cluster_unavailable" | "comment_changed" | "comment_gone" | "comment_not_found" | "comment_not_retryable" | "cursor_expired" | "cursor_unknown" | "database_unavailable" | "disk_full" | "enrich_fixed" | "entry_not_found" | "feed_forbidden" | "feed_name_taken" | "feed_not_private" | "fixed_field" | "handle_taken" | "identity_not_found" | "identity_taken" | "internal" | "invalid_cursor" | "invalid_feed" | "invalid_form" | "invalid_identity" | "invalid_json" | "invalid_key" | "invalid_list" | "invalid_notification" | "invalid_opml" | "invalid_param" | "invalid_post" | "invalid_profile" | "invalid_provider" | "invalid_ranking" | "invalid_reaction" | "invalid_request" | "invalid_rule" | "invalid_site" | "invalid_source" | "invalid_stream" | "invalid_webhook" | "invitation_expired" | "invitation_not_found" | "key_disabled" | "key_invalid" | "key_missing" | "key_not_found" | "key_not_tied" | "key_read_only" | "kind_fixed" | "last_identity" | "list_forbidden" | "list_limit" | "list_not_found" | "log_unavailable" | "member_not_found" | "method_not_allowed" | "missing_param" | "no_place_free" | "no_published_feed" | "no_rules" | "not_eligible" | "nothing_to_undo" | "notification_not_found" | "overloaded" | "packed_body" | "photo_changed" | "photo_not_found" | "post_deleted" | "post_exists" | "post_hidden" | "post_not_found" | "post_not_hidden" | "private_feed" | "private_repost" | "provider_forbidden" | "provider_not_found" | "ranking_built_in" | "ranking_not_found" | "rate_limited" | "reference_taken" | "relation_not_found" | "request_ended" | "request_not_found" | "route_not_found" | "rule_changed" | "rule_limit" | "rule_not_found" | "scope_missing" | "setting_forbidden" | "settings_changed" | "shutting_down" | "site_exists" | "site_not_found" | "source_exists" | "source_not_found" | "starting" | "store_behind" | "store_damaged" | "stream_deleted" | "stream_forbidden" | "stream_has_no_rules" | "stream_not_found" | "term_limit" | "token_expired" | "token_forbidden" | "token_revoked" | "too_large" | "too_many_feeds" | "too_many_kinds" | "too_many_rankings" | "too_many_readers" | "too_many_webhooks" | "unknown_format" | "unknown_parameter" | "unknown_ranking" | "unreadable_body" | "unsupported_encoding" | "user_erased" | "user_not_found" | "version_mismatch" | "webhook_not_found";
            /** @description For counts. */
            counts?: components["schemas"]["ItemCounts"];
            /** @description Send it as cursor to resume after this event. */
            cursor: string;
            /** @description For error. */
            detail?: string;
            /** @description The post's, for edit, delete and counts. The notification's, for notification_removed. */
            id?: string;
            /** @description For item. For edit it has no cursor and no reasons. */
            item?: components["schemas"]["TimelineItem"];
            /** @description For notification: a new group, or one to replace that with its id. */
            notification?: components["schemas"]["NotificationItem"];
            /** @description For ready, on resuming: the newest 20. Any other that was among them has gone. */
            notifications?: components["schemas"]["NotificationItem"][];
            /** @description With unread: the notifications' cursor up to which all are read. */
            read?: string;
            /**
             * @description The kind of event. Ignore those that you do not know.
             * @enum {string}
             */
            type: "ready" | "item" | "edit" | "delete" | "counts" | "notification" | "notification_removed" | "read" | "reset" | "checkpoint" | "error";
            /**
             * Format: int64
             * @description The badge. For ready, read, notification and notification_removed.
             */
            unread?: number;
            /** @description For counts. */
            viewer?: components["schemas"]["ItemViewer"];
        } & ({
            /** @description For counts. */
            counts: components["schemas"]["ItemCounts"];
            /** @description The post's, for edit, delete and counts. The notification's, for notification_removed. */
            id: string;
            /**
             * @description The kind of event.
             * @enum {string}
             */
            type: "counts";
            /** @description For counts. */
            viewer: components["schemas"]["ItemViewer"];
        } | {
            /** @description The post's, for edit, delete and counts. The notification's, for notification_removed. */
            id: string;
            /**
             * @description The kind of event.
             * @enum {string}
             */
            type: "delete";
        } | {
            /** @description The post's, for edit, delete and counts. The notification's, for notification_removed. */
            id: string;
            /** @description For item. For edit it has no cursor and no reasons. */
            item: components["schemas"]["TimelineItem"];
            /**
             * @description The kind of event.
             * @enum {string}
             */
            type: "edit";
        } | {
            /**
             * @description For error, which ends the connection.
             * @enum {string}
             */
            code: "account_disabled" | "already_reposted" | "archive_unavailable" | "backup_running" | "backup_unsupported" | "blocked" | "blog_forbidden" | "budget_exceeded" | "cluster_unavailable" | "comment_changed" | "comment_gone" | "comment_not_found" | "comment_not_retryable" | "cursor_expired" | "cursor_unknown" | "database_unavailable" | "disk_full" | "enrich_fixed" | "entry_not_found" | "feed_forbidden" | "feed_name_taken" | "feed_not_private" | "fixed_field" | "handle_taken" | "identity_not_found" | "identity_taken" | "internal" | "invalid_cursor" | "invalid_feed" | "invalid_form" | "invalid_identity" | "invalid_json" | "invalid_key" | "invalid_list" | "invalid_notification" | "invalid_opml" | "invalid_param" | "invalid_post" | "invalid_profile" | "invalid_provider" | "invalid_ranking" | "invalid_reaction" | "invalid_request" | "invalid_rule" | "invalid_site" | "invalid_source" | "invalid_stream" | "invalid_webhook" | "invitation_expired" | "invitation_not_found" | "key_disabled" | "key_invalid" | "key_missing" | "key_not_found" | "key_not_tied" | "key_read_only" | "kind_fixed" | "last_identity" | "list_forbidden" | "list_limit" | "list_not_found" | "log_unavailable" | "member_not_found" | "method_not_allowed" | "missing_param" | "no_place_free" | "no_published_feed" | "no_rules" | "not_eligible" | "nothing_to_undo" | "notification_not_found" | "overloaded" | "packed_body" | "photo_changed" | "photo_not_found" | "post_deleted" | "post_exists" | "post_hidden" | "post_not_found" | "post_not_hidden" | "private_feed" | "private_repost" | "provider_forbidden" | "provider_not_found" | "ranking_built_in" | "ranking_not_found" | "rate_limited" | "reference_taken" | "relation_not_found" | "request_ended" | "request_not_found" | "route_not_found" | "rule_changed" | "rule_limit" | "rule_not_found" | "scope_missing" | "setting_forbidden" | "settings_changed" | "shutting_down" | "site_exists" | "site_not_found" | "source_exists" | "source_not_found" | "starting" | "store_behind" | "store_damaged" | "stream_deleted" | "stream_forbidden" | "stream_has_no_rules" | "stream_not_found" | "term_limit" | "token_expired" | "token_forbidden" | "token_revoked" | "too_large" | "too_many_feeds" | "too_many_kinds" | "too_many_rankings" | "too_many_readers" | "too_many_webhooks" | "unknown_format" | "unknown_parameter" | "unknown_ranking" | "unreadable_body" | "unsupported_encoding" | "user_erased" | "user_not_found" | "version_mismatch" | "webhook_not_found";
            /** @description For error. */
            detail: string;
            /**
             * @description The kind of event.
             * @enum {string}
             */
            type: "error";
        } | {
            /** @description For item. For edit it has no cursor and no reasons. */
            item: components["schemas"]["TimelineItem"];
            /**
             * @description The kind of event.
             * @enum {string}
             */
            type: "item";
        } | {
            /** @description For notification: a new group, or one to replace that with its id. */
            notification: components["schemas"]["NotificationItem"];
            /**
             * @description The kind of event.
             * @enum {string}
             */
            type: "notification";
            /**
             * Format: int64
             * @description The badge. For ready, read, notification and notification_removed.
             */
            unread: number;
        } | {
            /** @description The post's, for edit, delete and counts. The notification's, for notification_removed. */
            id: string;
            /**
             * @description The kind of event.
             * @enum {string}
             */
            type: "notification_removed";
            /**
             * Format: int64
             * @description The badge. For ready, read, notification and notification_removed.
             */
            unread: number;
        } | {
            /**
             * @description The kind of event.
             * @enum {string}
             */
            type: "read";
            /**
             * Format: int64
             * @description The badge. For ready, read, notification and notification_removed.
             */
            unread: number;
        } | {
            /**
             * @description The kind of event.
             * @enum {string}
             */
            type: "ready";
            /**
             * Format: int64
             * @description The badge. For ready, read, notification and notification_removed.
             */
            unread: number;
        } | {
            /**
             * @description The kind of event.
             * @enum {string}
             */
            type: "reset" | "checkpoint";
        });
        SearchBucket: {
            /**
             * Format: int64
             * @description The posts that match in that interval.
             */
            count: number;
            /**
             * Format: date-time
             * @description The start of its interval.
             */
            start: string;
        };
        SearchCounts: {
            /** @description Oldest first. Empty ones are left out. */
            buckets: components["schemas"]["SearchBucket"][];
            /** @description False if the count ended early. */
            complete: boolean;
            /**
             * Format: date-time
             * @description If it did: the counts are exact from this time on, and have nothing earlier. Send it as until for the rest.
             */
            complete_since?: string;
            /**
             * Format: int64
             * @description The sum of the buckets.
             */
            total: number;
        };
        SearchStats: {
            /**
             * Format: int64
             * @description Requests for counts.
             */
            counts: number;
            /**
             * Format: int64
             * @description Pages and counts that ran out of time.
             */
            ended_early: number;
            /**
             * Format: int64
             * @description Pages of results.
             */
            pages: number;
            /**
             * Format: int64
             * @description Searches that never got a turn.
             */
            refused: number;
            /**
             * Format: int64
             * @description Costly searches that are taking turns now.
             */
            slow: number;
        };
        ServerEvent: {
            /**
             * Format: date-time
             * @description When it happened.
             */
            at: string;
            /** @description Resume from here to get every later event. */
            cursor: string;
            /**
             * @description What happened.
             * @enum {string}
             */
            type: "spotlight.refund_due" | "spotlight.refund_cancelled" | "spotlight.photo_pending" | "spotlight.photo_approved" | "spotlight.photo_rejected" | "spotlight.photo_reopened" | "comment.held" | "notification.reaction" | "notification.repost" | "notification.follow" | "notification.reply" | "notification.quote" | "notification.mention" | "notification.follow_request" | "notification.follow_accepted";
        } & {
            [key: string]: unknown;
        };
        Settings: {
            /** @description Who is invited to enter free. */
            balance?: components["schemas"]["Balance"];
            /**
             * Format: double
             * @description How long an entry lasts from its turn. The default is a day.
             */
            entry_seconds?: number;
            /**
             * Format: double
             * @description How long a block stands before an earlier entry rotates back in. The default is 60.
             */
            idle_seconds?: number;
            /**
             * Format: double
             * @description The least time between two shifts. The default is 5.
             */
            min_interval_seconds?: number;
            /**
             * Format: int64
             * @description Photos in a block. The default is 12.
             */
            slots?: number;
        };
        ShownPost: {
            /** @description Who wrote it. */
            author: components["schemas"]["Author"];
            /**
             * Format: date-time
             * @description When it was written.
             */
            created_at: string;
            /** @description Its texts, with the words that matched marked. */
            excerpts: components["schemas"]["Excerpt"][];
            /** @description The post's id. */
            id: string;
            /** @description Its language, if it has just one. */
            lang?: string;
            /** @description In a tail: send it back to learn whether the post may still be shown. */
            receipt?: string;
            /** @description That post's id. */
            repost_of?: string;
            /**
             * Format: int64
             * @description In a tail: how many matched.
             */
            rule_count?: number;
            /** @description In a tail: up to 10 of those that matched. */
            rules?: components["schemas"]["Rule"][];
        };
        SignInReply: {
            /**
             * Format: date-time
             * @description When the link stops working.
             */
            expires_at: string;
            /** @description Opens the user's account page, once. */
            url: string;
        };
        SignInRequest: {
            /** @description The account page links back to this. */
            return_to?: string;
        };
        Site: {
            /** @description For a webhook: where to post. */
            endpoint?: string;
            /**
             * @description How comments reach the blog.
             * @enum {string}
             */
            kind: "wordpress" | "webhook";
            /** @description Its name in paths. */
            name: string;
            /** @description An application password. It is never shown again. */
            password?: string;
            /** @description Signs the webhook. It is shown only when the site is put. */
            secret?: string;
            /** @description The blog's address. It gets the comments on every page under it. */
            url: string;
            /** @description For WordPress. */
            username?: string;
        };
        SiteList: {
            /** @description Absent on the last page. */
            next?: string;
            /** @description By name. */
            sites: components["schemas"]["Site"][];
        };
        SiteRequest: {
            /** @description For a webhook: where to post. */
            endpoint?: string;
            /**
             * @description How comments reach the blog.
             * @enum {string}
             */
            kind: "wordpress" | "webhook";
            /** @description An application password. It is never shown again. */
            password?: string;
            /** @description The blog's address. It gets the comments on every page under it. */
            url: string;
            /** @description For WordPress. */
            username?: string;
        };
        SkeletonItem: {
            /** @description An at:// address. */
            post: string;
            /** @description Set for a repost or a pinned post. */
            reason?: components["schemas"]["SkeletonReason"];
        };
        SkeletonReason: {
            /**
             * @description Which of the two it is.
             * @enum {string}
             */
            $type: "app.bsky.feed.defs#skeletonReasonPin" | "app.bsky.feed.defs#skeletonReasonRepost";
            /** @description The repost that brought the post. */
            repost?: string;
        };
        SourceList: {
            /** @description Absent on the last page. */
            next?: string;
            /** @description By name. */
            sources: components["schemas"]["SourceReply"][];
        };
        SourceReply: {
            /** @description For kind bluesky: where accounts' labels are looked up. The default is https://public.api.bsky.app. */
            appview?: string;
            /** @description For kind feed: the author id of its posts. */
            readonly author?: string;
            /**
             * Format: date-time
             * @description When it was made. It is ignored in a request.
             */
            readonly created_at: string;
            /** @description For kind bluesky: other hosts to fail over to, with the same path and query. */
            fallback_hosts?: string[];
            /** @description Take Bluesky's follows too. */
            follows?: boolean;
            /** @description For kind http: an input format. The default is auto. */
            format?: string;
            /** @description Sent with each request. The values are served as REDACTED; send that back to keep one. */
            headers?: {
                [key: string]: string;
            };
            /**
             * Format: int64
             * @description For kind feed: the time between polls. The default is 900.
             */
            interval_seconds?: number;
            /**
             * @description The protocol to read it with.
             * @enum {string}
             */
            kind: "http" | "bluesky" | "mastodon" | "feed";
            /** @description Take Bluesky's likes too, as reactions. */
            likes?: boolean;
            /** @description Its name in paths. It is ignored in a request. */
            readonly name: string;
            /** @description It keeps its place, and reads nothing. */
            paused?: boolean;
            /**
             * Format: int64
             * @description Hang up on a server that is silent for this long. The default is 60.
             */
            silence_seconds?: number;
            /**
             * @description What it is doing. It is ignored in a request.
             * @enum {string}
             */
            readonly state: "connecting" | "connected" | "idle" | "retrying" | "paused";
            /** @description Its counts and its last fault. It is ignored in a request. */
            readonly status: components["schemas"]["SourceStatus"];
            /** @description How long its posts are stored: forever, none, or a time such as 36h or 7d. The default is forever for a feed, and otherwise 7d. */
            store?: string;
            /** @description Your own label for it. */
            title?: string;
            /** @description Sent as a bearer token, and served as REDACTED. */
            token?: string;
            /** @description Its password, and parameters that may be secret, are served as REDACTED. */
            url: string;
        };
        SourceRequest: {
            /** @description For kind bluesky: where accounts' labels are looked up. The default is https://public.api.bsky.app. */
            appview?: string;
            /** @description For kind feed: the author id of its posts. */
            readonly author?: string;
            /**
             * Format: date-time
             * @description When it was made. It is ignored in a request.
             */
            readonly created_at?: string;
            /** @description For kind bluesky: other hosts to fail over to, with the same path and query. */
            fallback_hosts?: string[];
            /** @description Take Bluesky's follows too. */
            follows?: boolean;
            /** @description For kind http: an input format. The default is auto. */
            format?: string;
            /** @description Sent with each request. The values are served as REDACTED; send that back to keep one. */
            headers?: {
                [key: string]: string;
            };
            /**
             * Format: int64
             * @description For kind feed: the time between polls. The default is 900.
             */
            interval_seconds?: number;
            /**
             * @description The protocol to read it with.
             * @enum {string}
             */
            kind: "http" | "bluesky" | "mastodon" | "feed";
            /** @description Take Bluesky's likes too, as reactions. */
            likes?: boolean;
            /** @description Its name in paths. It is ignored in a request. */
            readonly name?: string;
            /** @description It keeps its place, and reads nothing. */
            paused?: boolean;
            /**
             * Format: int64
             * @description Hang up on a server that is silent for this long. The default is 60.
             */
            silence_seconds?: number;
            /**
             * @description What it is doing. It is ignored in a request.
             * @enum {string}
             */
            readonly state?: "connecting" | "connected" | "idle" | "retrying" | "paused";
            /** @description Its counts and its last fault. It is ignored in a request. */
            readonly status?: components["schemas"]["SourceStatus"];
            /** @description How long its posts are stored: forever, none, or a time such as 36h or 7d. The default is forever for a feed, and otherwise 7d. */
            store?: string;
            /** @description Your own label for it. */
            title?: string;
            /** @description Sent as a bearer token, and served as REDACTED. */
            token?: string;
            /** @description Its password, and parameters that may be secret, are served as REDACTED. */
            url: string;
        };
        SourceStatus: {
            /**
             * Format: int64
             * @description This and the counts after it are since the server started.
             */
            accepted: number;
            /**
             * Format: int64
             * @description Connections or polls that were answered.
             */
            connections: number;
            /** @description The sender's own. All before it is on disk. */
            cursor?: string;
            /** @description Why the last attempt failed, until one succeeds. */
            error?: string;
            /**
             * Format: date-time
             * @description When it last received anything.
             */
            last_event_at?: string;
            /**
             * Format: date-time
             * @description When it will connect or poll next.
             */
            next_attempt_at?: string;
            /** @description The last warning, such as of a gap. */
            notice?: string;
            /**
             * Format: int64
             * @description Events that could not be read.
             */
            rejected: number;
            /** @description Why a record was last rejected. */
            rejection?: string;
            /**
             * Format: int64
             * @description Accepted events that changed nothing.
             */
            repeats: number;
            /**
             * Format: date-time
             * @description When it came into its state.
             */
            since?: string;
            /**
             * Format: int64
             * @description Notices, and kinds of event that are of no use here.
             */
            skipped: number;
            /**
             * Format: int64
             * @description Posts and other events, less repeats, since the source was made. It survives a restart.
             */
            taken: number;
        };
        SpotlightView: {
            /** @description When the view was made. */
            as_of: string;
            /** @description The nearest. */
            district: components["schemas"]["District"];
            /** @description First place first. */
            entries: components["schemas"]["Face"][];
            /**
             * Format: double
             * @description The block shifts no more often than this.
             */
            refresh_seconds: number;
            /**
             * Format: int64
             * @description The photos that a block holds.
             */
            slots: number;
        };
        StageLag: {
            /**
             * Format: int64
             * @description The events that the stage has yet to handle.
             */
            events: number;
            /**
             * Format: double
             * @description How long the oldest of them has waited.
             */
            seconds: number;
        };
        Stats: {
            /**
             * Format: int64
             * @description Index entries looked at.
             */
            candidates: number;
            /**
             * Format: int64
             * @description Events sent to readers, without checkpoints.
             */
            delivered: number;
            /**
             * Format: int64
             * @description Those of them that were for enriched streams.
             */
            enriched_matches: number;
            /** @description The work of link expansion. */
            enrichment: components["schemas"]["EnrichmentStats"];
            /**
             * Format: int64
             * @description Branches of rules run in full.
             */
            evaluated: number;
            /**
             * Format: double
             * @description Rules times posts a day: the comparisons that a plain scan would make.
             */
            hyperbole: number;
            /** @description By stage. */
            lag: {
                [key: string]: components["schemas"]["StageLag"];
            };
            /**
             * Format: int64
             * @description Real matches: one for each post or edit, and each rule that it satisfied.
             */
            matches: number;
            /**
             * Format: int64
             * @description New posts matched.
             */
            posts: number;
            /**
             * Format: int64
             * @description Over the last 24 hours, or scaled up from the time since the start.
             */
            posts_per_day: number;
            /**
             * Format: int64
             * @description Connected now.
             */
            readers: number;
            /**
             * Format: int64
             * @description Lines of bulk ingests that were refused.
             */
            rejected: number;
            /**
             * Format: int64
             * @description Posts that were sent again.
             */
            repeats: number;
            /**
             * Format: int64
             * @description The rules of all streams.
             */
            rules: number;
            /** @description The searches and counts that have been answered. */
            search: components["schemas"]["SearchStats"];
            /** @description Left out while the database cannot be read. */
            store?: components["schemas"]["StoreStats"];
            /**
             * Format: int64
             * @description How many streams there are.
             */
            streams: number;
            /**
             * Format: int64
             * @description Those that cost more than their share, and are matched apart.
             */
            throttled_streams: number;
            /** @description The work and the memory of timelines. */
            timelines: components["schemas"]["TimelineStats"];
            /**
             * Format: int64
             * @description Rules that differ only in case, order, grouping or repetition count once, across all plain or all enriched streams.
             */
            unique_rules: number;
            /**
             * Format: double
             * @description How long this process has run.
             */
            uptime_seconds: number;
            /** @description The release that it runs. */
            version: string;
        };
        StoreStats: {
            /**
             * Format: int64
             * @description Posts that were deleted, edited or have expired, and whose text is yet to be purged.
             */
            deleted: number;
            /**
             * Format: int64
             * @description Those that other word rules built. Searches read all their posts until they are rebuilt.
             */
            outdated_segments: number;
            /**
             * Format: int64
             * @description Archived and hidden ones too. Each filing in a feed by a stream counts as one more.
             */
            posts: number;
            /**
             * Format: int64
             * @description The segments of the index.
             */
            segments: number;
        };
        StreamLimits: {
            /**
             * Format: int64
             * @description The most posts and edits in a day in UTC. Limit events count the rest.
             */
            matches_per_day?: number | null;
            /**
             * Format: int64
             * @description The most rules. If not set, a tied key may bring the stream to 25,000.
             */
            rules?: number | null;
            /**
             * Format: int64
             * @description The most words and operators in all its rules. If not set, a tied key may bring the stream to 500,000.
             */
            terms?: number | null;
        };
        StreamList: {
            /** @description Absent on the last page. */
            next?: string;
            /** @description By name. */
            streams: components["schemas"]["StreamReply"][];
        };
        StreamReply: {
            /**
             * Format: date-time
             * @description When it was made. It is ignored in a request.
             */
            readonly created_at: string;
            /**
             * @description Leave out a post whose words equal those of one delivered within this time.
             * @example 1h
             */
            dedupe?: string;
            /**
             * @description With all, the stream gets a delete, hide or unhide event about every public post. With matched, it gets those about the posts that it delivered, and their edits that no longer match.
             * @default none
             * @enum {string}
             */
            deletes: "none" | "matched" | "all";
            /** @description With links, each post waits until its short links are expanded or its deadline passes. Fixed at creation. */
            enrich?: string[];
            /** @description A feed to file the matches under, from now on. */
            feed?: string | null;
            /**
             * @description How events are written, for readers that connect from now on.
             * @default native
             * @enum {string}
             */
            format: "native" | "original" | "as1" | "as2";
            /**
             * @description Fixed at creation.
             * @default rules
             * @enum {string}
             */
            kind: "rules" | "firehose" | "sample" | "links" | "mentions";
            /** @description Only a key that is not tied to streams may change them. */
            limits?: components["schemas"]["StreamLimits"];
            /** @description Its name in paths. It is ignored in a request. */
            readonly name: string;
            /**
             * Format: int64
             * @description For kind sample: 1 to 100.
             */
            percent?: number;
            /**
             * Format: int64
             * @description How many it has.
             */
            readonly rules: number;
            /** @description What it has done and is doing. It is ignored in a request. */
            readonly state?: components["schemas"]["StreamState"];
            /** @description For kind mentions: whose mentions to select. */
            users?: string[];
        };
        StreamRequest: {
            /**
             * Format: date-time
             * @description When it was made. It is ignored in a request.
             */
            readonly created_at?: string;
            /**
             * @description Leave out a post whose words equal those of one delivered within this time.
             * @example 1h
             */
            dedupe?: string;
            /**
             * @description With all, the stream gets a delete, hide or unhide event about every public post. With matched, it gets those about the posts that it delivered, and their edits that no longer match.
             * @default none
             * @enum {string}
             */
            deletes?: "none" | "matched" | "all";
            /** @description With links, each post waits until its short links are expanded or its deadline passes. Fixed at creation. */
            enrich?: string[];
            /** @description A feed to file the matches under, from now on. */
            feed?: string | null;
            /**
             * @description How events are written, for readers that connect from now on.
             * @default native
             * @enum {string}
             */
            format?: "native" | "original" | "as1" | "as2";
            /**
             * @description Fixed at creation.
             * @default rules
             * @enum {string}
             */
            kind?: "rules" | "firehose" | "sample" | "links" | "mentions";
            /** @description Only a key that is not tied to streams may change them. */
            limits?: components["schemas"]["StreamLimits"];
            /** @description Its name in paths. It is ignored in a request. */
            readonly name?: string;
            /**
             * Format: int64
             * @description For kind sample: 1 to 100.
             */
            percent?: number;
            /**
             * Format: int64
             * @description How many it has.
             */
            readonly rules?: number;
            /** @description What it has done and is doing. It is ignored in a request. */
            readonly state?: components["schemas"]["StreamState"];
            /** @description For kind mentions: whose mentions to select. */
            users?: string[];
        };
        StreamState: {
            /** @description The backfill that is under way. Left out once all have finished. */
            backfill?: components["schemas"]["BackfillState"];
            /** @description It is matched apart for some seconds, while it takes in a large change to its rules. */
            indexing: boolean;
            /**
             * Format: double
             * @description While it is matched apart: the age of the oldest post that it has yet to match.
             */
            lag_seconds: number;
            /**
             * Format: int64
             * @description How many rules it has.
             */
            rules: number;
            /**
             * Format: int64
             * @description The words and operators in all its rules.
             */
            terms: number;
            /** @description It costs more than its share, so it is matched apart from the other streams and may lag. */
            throttled: boolean;
            /** @description Since midnight in UTC. */
            today: components["schemas"]["StreamUsage"];
            /** @description Since the stream was made. */
            total: components["schemas"]["StreamUsage"];
        };
        StreamUsage: {
            /**
             * Format: int64
             * @description Events about posts and users that were sent to its readers and webhooks, replays included.
             */
            deliveries: number;
            /**
             * Format: int64
             * @description Those that dedupe left out.
             */
            duplicates: number;
            /**
             * Format: int64
             * @description Those that it matched past matches_per_day.
             */
            left_out: number;
            /**
             * Format: int64
             * @description Posts and edits that it got.
             */
            matches: number;
            /**
             * Format: double
             * @description An estimate of its part of the matching time of all streams, from 0 to 1.
             */
            matching_share: number;
        };
        Suggestion: {
            /** @description Why they are suggested. */
            reason: components["schemas"]["SuggestionReason"];
            /** @description Someone whom the user does not follow. */
            user: components["schemas"]["UserView"];
        };
        SuggestionPage: {
            /** @description Best first; 200 in all at most. */
            items: components["schemas"]["Suggestion"][];
            /** @description Absent on the last page. */
            next?: string;
        };
        SuggestionReason: {
            /**
             * Format: int64
             * @description How many of those whom the user follows follow them.
             */
            count: number;
            /**
             * @description The kind of reason.
             * @enum {string}
             */
            type: "friends_of_friends";
            /** @description Up to 3 of those. */
            users: components["schemas"]["Author"][];
        };
        TailReply: {
            /** @description Send it with the next request. */
            cursor: string;
            /** @description Newest first. */
            posts: components["schemas"]["ShownPost"][];
            /**
             * Format: int64
             * @description Earlier events that were left out, of those still in memory.
             */
            skipped: number;
            /** @description Those of the receipts whose posts may no longer be shown as they were. */
            withdrawn: string[];
        };
        ThreadItem: {
            /** @description Each equals the length of its list. */
            counts: components["schemas"]["ItemCounts"];
            /** @description The post that it replies to, as it is now. */
            parent?: components["schemas"]["Post"] | components["schemas"]["UnavailablePost"];
            /** @description The post, or only its id if it is gone and has replies. */
            post: components["schemas"]["Post"] | components["schemas"]["UnavailablePost"];
            /** @description The post that it quotes, as it is now. */
            quoted?: components["schemas"]["Post"] | components["schemas"]["UnavailablePost"];
            /** @description The archive could not be read, so the post has no content, and its created_at is when it was stored. */
            unavailable?: boolean;
            /** @description Absent without a viewer. */
            viewer?: components["schemas"]["ItemViewer"];
        };
        ThreadPage: {
            /** @description What it replies to, oldest first; the nearest 100. */
            ancestors: components["schemas"]["ThreadItem"][];
            /** @description The post that was asked for. */
            item: components["schemas"]["ThreadItem"];
            /** @description Send it as cursor for more replies. Absent only at the true end. */
            next?: string;
            /** @description Its direct replies, in the order that was asked for. */
            replies: components["schemas"]["ThreadReply"][];
        };
        ThreadReply: {
            /** @description Each equals the length of its list. */
            counts: components["schemas"]["ItemCounts"];
            /** @description If it has more replies: send this as cursor to its own thread. */
            next?: string;
            /** @description The post that it replies to, as it is now. */
            parent?: components["schemas"]["Post"] | components["schemas"]["UnavailablePost"];
            /** @description The post, or only its id if it is gone and has replies. */
            post: components["schemas"]["Post"] | components["schemas"]["UnavailablePost"];
            /** @description The post that it quotes, as it is now. */
            quoted?: components["schemas"]["Post"] | components["schemas"]["UnavailablePost"];
            /** @description The first of its own replies, as far as depth allows. */
            replies: components["schemas"]["ThreadReply"][];
            /** @description The archive could not be read, so the post has no content, and its created_at is when it was stored. */
            unavailable?: boolean;
            /** @description Absent without a viewer. */
            viewer?: components["schemas"]["ItemViewer"];
        };
        TimelineEvent: {
            /** @description Each equals the length of its list. */
            counts: components["schemas"]["ItemCounts"];
            /** @description Resume from here to get every later event. */
            cursor: string;
            /** @description For a search with highlight=true: where the rule matched. start and end count code points. */
            highlights?: components["schemas"]["Highlight"][];
            /** @description The post that it replies to, as it is now. */
            parent?: components["schemas"]["Post"] | components["schemas"]["UnavailablePost"];
            /** @description In a timeline or a feed, a repost gives the post that was reposted. */
            post: components["schemas"]["Post"];
            /** @description The post that it quotes, as it is now. */
            quoted?: components["schemas"]["Post"] | components["schemas"]["UnavailablePost"];
            /** @description Each way in which the post reached this list, oldest first; at most 100. */
            reasons: components["schemas"]["TimelineReason"][];
            /**
             * Format: double
             * @description In a ranked list: its score when the first page was read.
             */
            score?: number;
            /**
             * @description The kind of event.
             * @enum {string}
             */
            type: "post";
            /** @description The archive could not be read, so the post has no content, and its created_at is when it was stored. */
            unavailable?: boolean;
            /** @description Absent without a viewer. */
            viewer?: components["schemas"]["ItemViewer"];
        } | {
            /** @description Resume from here to get every later event. */
            cursor: string;
            /**
             * @description The kind of event.
             * @enum {string}
             */
            type: "checkpoint";
        } | components["schemas"]["ErrorEvent"];
        TimelineItem: {
            /** @description Each equals the length of its list. */
            counts: components["schemas"]["ItemCounts"];
            /** @description Its place in the list. Send it as cursor for older items, or as after for newer ones. */
            cursor: string;
            /** @description For a search with highlight=true: where the rule matched. start and end count code points. */
            highlights?: components["schemas"]["Highlight"][];
            /** @description The post that it replies to, as it is now. */
            parent?: components["schemas"]["Post"] | components["schemas"]["UnavailablePost"];
            /** @description In a timeline or a feed, a repost gives the post that was reposted. */
            post: components["schemas"]["Post"];
            /** @description The post that it quotes, as it is now. */
            quoted?: components["schemas"]["Post"] | components["schemas"]["UnavailablePost"];
            /** @description Each way in which the post reached this list, oldest first; at most 100. */
            reasons: components["schemas"]["TimelineReason"][];
            /**
             * Format: double
             * @description In a ranked list: its score when the first page was read.
             */
            score?: number;
            /** @description The archive could not be read, so the post has no content, and its created_at is when it was stored. */
            unavailable?: boolean;
            /** @description Absent without a viewer. */
            viewer?: components["schemas"]["ItemViewer"];
        };
        TimelinePage: {
            /** @description Newest first, or with rank the best first. */
            items: components["schemas"]["TimelineItem"][];
            /** @description Send it as after to get what is newer than this page. */
            newest: string;
            /** @description Send it as cursor to read on in the same direction. Absent only at the true end. */
            next?: string;
            /** @description For a feed: the ids of its pinned posts that the viewer may see. */
            pinned?: string[];
            /** @description For a feed: whether the posts that name it are only for its followers. */
            private?: boolean;
        };
        TimelineReason: {
            /** @description The feed that brought it. */
            feed?: string;
            /** @description That user's profile. */
            profile?: components["schemas"]["Author"];
            /** @description The repost's own id. Delete that post to undo it. */
            repost?: string;
            /**
             * @description The way in which it came.
             * @enum {string}
             */
            type: "author" | "repost" | "feed" | "mention";
            /** @description Who wrote or reposted it. */
            user?: string;
        };
        TimelineStats: {
            /**
             * Format: int64
             * @description Keys sent to queues.
             */
            deliveries: number;
            /**
             * Format: int64
             * @description Feeds whose followers were not in the fan-out's cache.
             */
            follower_loads: number;
            /**
             * Format: int64
             * @description Reads of feeds in the store.
             */
            key_loads: number;
            /**
             * Format: int64
             * @description Live timelines that are open now.
             */
            listeners: number;
            /** @description Pages read, by the deepest tier that each needed: queue, store or archive. */
            pages: {
                [key: string]: number;
            };
            /**
             * Format: int64
             * @description Users and feeds that are merged in when a home is read.
             */
            popular_feeds: number;
            /**
             * Format: int64
             * @description Posts that were not in the cache.
             */
            post_loads: number;
            /**
             * Format: int64
             * @description The memory that they take.
             */
            queue_bytes: number;
            /**
             * Format: int64
             * @description The keys in those queues.
             */
            queue_entries: number;
            /**
             * Format: int64
             * @description The homes and popular feeds that have a queue in memory.
             */
            queues: number;
        };
        TokenReply: {
            /**
             * Format: date-time
             * @description When it stops working.
             */
            expires_at: string;
            /** @description What it opens. */
            scopes?: ("read" | "write")[];
            /** @description Send it in place of a key. It is shown this once. */
            token: string;
        };
        TokenRequest: {
            /** @description Also lets the token send the user's comments. */
            comments?: boolean;
            /** @description Open feeds that the token may post to, beside the writable ones and the private ones that its user is a member of. Their names may have 2,000 bytes together. */
            feeds?: string[];
            /** @description read opens all that the user may see, and write what they do in their own name. Without any, the token reads only their own timelines and spotlight. */
            scopes?: ("read" | "write")[];
            /**
             * Format: int64
             * @description The default is an hour.
             */
            ttl_seconds?: number;
        };
        TrendItem: {
            /**
             * Format: int64
             * @description How many people have used it in the last hour.
             */
            authors: number;
            /** @description For a post: as in any item. */
            counts?: components["schemas"]["ItemCounts"];
            /** @description The hashtag in lower case, the link, or the post's id. */
            name: string;
            /** @description For a post: the one that it replies to. */
            parent?: components["schemas"]["Post"] | components["schemas"]["UnavailablePost"];
            /** @description For a post, this and the fields below are as in any item. */
            post?: components["schemas"]["Post"];
            /** @description For a post: the one that it quotes. */
            quoted?: components["schemas"]["Post"] | components["schemas"]["UnavailablePost"];
            /**
             * Format: double
             * @description How far it has risen against its own past.
             */
            score: number;
            /**
             * Format: int64
             * @description How many did in the busiest hour of the week before.
             */
            usual: number;
            /** @description For a post, with a viewer: as in any item. */
            viewer?: components["schemas"]["ItemViewer"];
        };
        TrendList: {
            /** @description The fastest rising first. */
            items: components["schemas"]["TrendItem"][];
        };
        TrialReply: {
            /**
             * Format: int64
             * @description How many of them match.
             */
            matches: number;
            /** @description The newest matches first. */
            posts: components["schemas"]["ShownPost"][];
            /** @description The posts that the rule was tried on. */
            sample: components["schemas"]["PostSample"];
        };
        TrialRequest: {
            /**
             * Format: int64
             * @description The most posts to return.
             * @default 10
             */
            limit?: number;
            /** @description Try it as this stream would run it: with its own lists, and if it is enriched with links expanded. */
            stream?: string;
            /**
             * @description The rule.
             * @example otter -zoo
             */
            value: string;
        };
        UnavailablePost: {
            /** @description The id of the post that is gone, or that the viewer may not see. */
            id: string;
            /**
             * @description The post is deleted, hidden, not for this viewer or not stored.
             * @enum {boolean}
             */
            unavailable: true;
        };
        User: {
            /** @description Their picture. */
            avatar_url?: string;
            /** @description What they say of themselves. */
            bio?: string;
            /** @description The account says that it is automated. */
            bot?: boolean;
            /**
             * Format: int64
             * @description As it was sent. The server's own counts are in a user's counts.
             */
            followers_count?: number | null;
            /**
             * Format: int64
             * @description As it was sent.
             */
            following_count?: number | null;
            /** @description The name that others mention them by. */
            handle?: string;
            /** @description Hides all that the user wrote, until undone. */
            hidden?: boolean;
            /** @description The user's id, which never changes. */
            id?: string;
            /**
             * Format: int64
             * @description The lists that they are in, as it was sent.
             */
            listed_count?: number | null;
            /** @description Where they say that they are. */
            location?: string;
            /** @description Fields of your own. */
            meta?: {
                [key: string]: unknown;
            };
            /** @description The name that is shown. */
            name?: string;
            /** @description The ids of posts. A reply has those that its viewer may see. */
            pinned?: string[];
            /**
             * Format: int64
             * @description As it was sent.
             */
            posts_count?: number | null;
            /** @description Shows all that the user wrote only to their followers, and makes new follows requests. */
            private?: boolean;
            /** @description The app or their network vouches for them. */
            verified?: boolean;
        };
        UserCounts: {
            /**
             * Format: int64
             * @description The users who follow them.
             */
            followers: number;
            /**
             * Format: int64
             * @description Users and feeds.
             */
            following: number;
            /**
             * Format: int64
             * @description The items in the list of their posts: what they wrote and reposted, as far as the viewer may see it.
             */
            posts: number;
        };
        UserList: {
            /** @description In the order asked: ids, and then handles. */
            items: components["schemas"]["UserView"][];
        };
        UserReactionItem: {
            /** @description Each equals the length of its list. */
            counts: components["schemas"]["ItemCounts"];
            /**
             * Format: date-time
             * @description When it was made.
             */
            created_at: string;
            /** @description Its place in the list. */
            cursor: string;
            /**
             * @description The app's own kind, such as like.
             * @example like
             */
            kind: string;
            /** @description The post that it replies to, as it is now. */
            parent?: components["schemas"]["Post"] | components["schemas"]["UnavailablePost"];
            /** @description In a timeline or a feed, a repost gives the post that was reposted. */
            post: components["schemas"]["Post"];
            /** @description The post that it is a reaction to. */
            post_id: string;
            /** @description The post that it quotes, as it is now. */
            quoted?: components["schemas"]["Post"] | components["schemas"]["UnavailablePost"];
            /** @description The archive could not be read, so the post has no content, and its created_at is when it was stored. */
            unavailable?: boolean;
            /** @description The profile of who reacted or, for a linked identity, of its owner. */
            user: components["schemas"]["Author"];
            /** @description Absent without a viewer. */
            viewer?: components["schemas"]["ItemViewer"];
        };
        UserReactionPage: {
            /** @description Newest first. */
            items: components["schemas"]["UserReactionItem"][];
            /** @description Send it as after, to get what comes later. */
            newest: string;
            /** @description Absent on the last page. */
            next?: string;
        };
        UserStanding: {
            /** @description They block the viewer. */
            blocked_by: boolean;
            /** @description The viewer blocks them. */
            blocking: boolean;
            /** @description They follow the viewer. */
            followed_by: boolean;
            /** @description The viewer follows them. */
            following: boolean;
            /** @description The viewer has muted them. */
            muting: boolean;
            /** @description The viewer has asked to follow them. */
            requested: boolean;
            /** @description They have asked to follow the viewer. */
            requested_by: boolean;
        };
        UserView: {
            /** @description Their picture. */
            avatar_url?: string;
            /** @description What they say of themselves. */
            bio?: string;
            /** @description The account says that it is automated. */
            bot?: boolean;
            /** @description Each equals the length of its list. */
            counts: components["schemas"]["UserCounts"];
            /**
             * Format: int64
             * @description As it was sent. The server's own counts are in a user's counts.
             */
            followers_count?: number | null;
            /**
             * Format: int64
             * @description As it was sent.
             */
            following_count?: number | null;
            /** @description The name that others mention them by. */
            handle?: string;
            /** @description Hides all that the user wrote, until undone. */
            hidden: boolean;
            /** @description The user's id, which never changes. */
            id: string;
            /**
             * Format: int64
             * @description The lists that they are in, as it was sent.
             */
            listed_count?: number | null;
            /** @description Where they say that they are. */
            location?: string;
            /** @description Fields of your own. */
            meta?: {
                [key: string]: unknown;
            };
            /** @description The name that is shown. */
            name?: string;
            /** @description The ids of posts. A reply has those that its viewer may see. */
            pinned?: string[];
            /**
             * Format: int64
             * @description As it was sent.
             */
            posts_count?: number | null;
            /** @description Shows all that the user wrote only to their followers, and makes new follows requests. */
            private?: boolean;
            /** @description The app or their network vouches for them. */
            verified?: boolean;
            /** @description Only with a viewer. */
            viewer?: components["schemas"]["UserStanding"];
        };
        /** @description The body of a webhook's request, in the native format. */
        WebhookBatch: {
            /** @description A stream's events, or the server's own, in order. */
            events: (components["schemas"]["Event"] | components["schemas"]["ServerEvent"])[];
        };
        WebhookList: {
            /** @description Absent on the last page. */
            next?: string;
            /** @description By name. */
            webhooks: components["schemas"]["WebhookReply"][];
        };
        WebhookReply: {
            /**
             * Format: int64
             * @description The most events in a request.
             */
            batch_size: number;
            /**
             * Format: date-time
             * @description When it was made.
             */
            created_at: string;
            /** @description The receiver has accepted everything up to here. */
            cursor: string;
            /**
             * Format: int64
             * @description Events accepted.
             */
            delivered: number;
            /**
             * Format: date-time
             * @description When a batch was last accepted.
             */
            delivered_at?: string;
            /** @description Why the last attempt failed, or the webhook has stopped. */
            error?: string;
            /** @description Or the types of the server's own events that it sends. */
            events?: string[];
            /**
             * Format: int64
             * @description Attempts since then.
             */
            failures: number;
            /**
             * @description The shape of its requests' bodies.
             * @enum {string}
             */
            format: "json" | "slack" | "discord";
            /**
             * Format: int64
             * @description The least time between two digests.
             */
            interval_seconds?: number;
            /** @description Its name in paths. */
            name: string;
            /**
             * Format: date-time
             * @description When the next attempt is due.
             */
            retry_at?: string;
            /** @description Only in the reply to a PUT. */
            secret?: string;
            /**
             * @description Whether it delivers, waits to try again, or has given up.
             * @enum {string}
             */
            state: "active" | "retrying" | "stopped";
            /** @description The stream whose events it sends. */
            stream?: string;
            /** @description What may be secret in it is REDACTED. Send it back unchanged to keep it. */
            url: string;
        };
        WebhookRequest: {
            /**
             * Format: int64
             * @description The most events in a request. The default is 100, or 10,000 with interval_seconds.
             */
            batch_size?: number;
            /** @description An event's cursor to go on after, start, or now. Left out, the webhook keeps its place, or starts now. */
            cursor?: string;
            /** @description In place of a stream, the server's own events to send: spotlight.refund_due, spotlight.photo_pending, spotlight.* or *; or only notifications, such as notification.*. */
            events?: string[];
            /**
             * @description json (the default) posts the events themselves. The others post a message to that service's incoming webhook.
             * @enum {string}
             */
            format?: "json" | "slack" | "discord";
            /**
             * Format: int64
             * @description Send a digest, at most this often.
             */
            interval_seconds?: number;
            /** @description whsec_ and 24 to 64 bytes in base64. Left out, it is kept or made. */
            secret?: string;
            /** @description The stream whose events to send. */
            stream?: string;
            /** @description Where to post. A user and password in it are sent as Basic authentication. */
            url: string;
        };
        WrittenPost: {
            /** @description What it was written with. */
            app?: string;
            /** @description Who wrote it. */
            author: components["schemas"]["Author"];
            /** @description Without the sign. If they are not sent, they are found in the text. */
            cashtags?: string[];
            /** @description To be shown in place of the text until the reader asks for that. */
            content_warning?: string;
            /** @description The id of the first post of its thread. */
            conversation_id?: string;
            /**
             * Format: date-time
             * @description When it was written. Lists are in the order of arrival, and not of this.
             */
            created_at: string;
            /**
             * Format: date-time
             * @description When it was last edited.
             */
            edited_at?: string;
            /** @description The feeds that it is in, beside its author's. A private one makes it followers-only. */
            feeds?: string[];
            /** @description Where it was written. */
            geo?: components["schemas"]["Point"];
            /** @description Without the sign. If they are not sent, they are found in the text. */
            hashtags?: string[];
            /** @description Hides the post everywhere, until it is undone. */
            hidden?: boolean;
            /** @description Your own id for it, or one that the server made. */
            id: string;
            /** @description Up to 100 fields of native posts that are unknown, and were not stored. */
            ignored_fields?: string[];
            /** @description What its author or its network says of it, such as sensitive. */
            labels?: string[];
            /** @description Its language, if it has just one. */
            lang?: string;
            /** @description All its languages. */
            langs?: string[];
            /** @description Its URLs. If they are not sent, they are found in the text. */
            links?: components["schemas"]["Link"][];
            /** @description Its attachments. */
            media?: components["schemas"]["Media"][];
            /** @description Ids or handles, without the sign. If they are not sent, they are found in the text. */
            mentions?: string[];
            /** @description Fields of your own. */
            meta?: {
                [key: string]: unknown;
            };
            /** @description It was made only to be shown as an advertisement. */
            nullcast?: boolean;
            /** @description The named area that it was tagged with. */
            place?: components["schemas"]["Place"];
            /** @description The choices that it offers. */
            poll?: components["schemas"]["Poll"];
            /** @description The post that it quotes. */
            quote_of?: string | components["schemas"]["CarriedPost"];
            /** @description The post that it answers. */
            reply_to?: string | components["schemas"]["CarriedPost"];
            /** @description The post that it passes on. */
            repost_of?: string | components["schemas"]["CarriedPost"];
            /** @description What brought it in. */
            source?: string;
            /** @description What it says, as plain text. */
            text: string;
            /** @description Its headline. */
            title?: string;
            /** @description The sender's own verb, such as checkin. */
            type?: string;
            /** @description Its own page. */
            url?: string;
            /**
             * Format: int64
             * @description 1, and then one more for each edit.
             */
            version: number;
            /**
             * @description Who may see it. The default is public, and it cannot be changed.
             * @enum {string}
             */
            visibility?: "public" | "followers";
        };
        WrittenUser: {
            /** @description Their picture. */
            avatar_url?: string;
            /** @description What they say of themselves. */
            bio?: string;
            /** @description The account says that it is automated. */
            bot?: boolean;
            /**
             * Format: int64
             * @description As it was sent. The server's own counts are in a user's counts.
             */
            followers_count?: number | null;
            /**
             * Format: int64
             * @description As it was sent.
             */
            following_count?: number | null;
            /** @description The name that others mention them by. */
            handle?: string;
            /** @description Hides all that the user wrote, until undone. */
            hidden: boolean;
            /** @description The user's id, which never changes. */
            id: string;
            /** @description Up to 100 fields that are unknown, and were not stored. */
            ignored_fields?: string[];
            /**
             * Format: int64
             * @description The lists that they are in, as it was sent.
             */
            listed_count?: number | null;
            /** @description Where they say that they are. */
            location?: string;
            /** @description Fields of your own. */
            meta?: {
                [key: string]: unknown;
            };
            /** @description The name that is shown. */
            name?: string;
            /** @description The ids of posts. A reply has those that its viewer may see. */
            pinned?: string[];
            /**
             * Format: int64
             * @description As it was sent.
             */
            posts_count?: number | null;
            /** @description Shows all that the user wrote only to their followers, and makes new follows requests. */
            private?: boolean;
            /** @description The app or their network vouches for them. */
            verified?: boolean;
        };
        XAppRuleCount: {
            /** @description Stands for the stream. */
            client_app_id: string;
            /**
             * Format: int64
             * @description How many rules it has.
             */
            rule_count: number;
        };
        XCount: {
            /** @description Its end, which is left out. */
            end: string;
            /**
             * Format: int64
             * @description The same, under X's newer name.
             */
            post_count: number;
            /** @description The start of the interval. */
            start: string;
            /**
             * Format: int64
             * @description The posts that match in it.
             */
            tweet_count: number;
        };
        XCounts: {
            /** @description One for each interval. */
            data?: components["schemas"]["XCount"][];
            /** @description Totals and paging. */
            meta: components["schemas"]["XCountsMetaStruct"];
        };
        XCountsMetaStruct: {
            /** @description Send it as next_token for earlier intervals. */
            next_token?: string;
            /**
             * Format: int64
             * @description The same, under X's newer name.
             */
            total_post_count: number;
            /**
             * Format: int64
             * @description The sum of this page's counts.
             */
            total_tweet_count: number;
        };
        XParameterError: {
            /** @description What is wrong with them. */
            message: string;
            /** @description The values that were sent, by name. */
            parameters: {
                [key: string]: string[];
            };
        };
        XRuleChange: {
            /** @description The rules to add. */
            add?: components["schemas"]["Rule"][];
            /** @description The rules to delete. */
            delete?: components["schemas"]["XRuleDeletion"];
        };
        XRuleCounts: {
            /** @description The counts and the limits. */
            data: components["schemas"]["XRuleCountsDataStruct"];
        };
        XRuleCountsDataStruct: {
            /** @description A list of that one app. */
            all_project_client_apps: components["schemas"]["XAppRuleCount"][];
            /** @description The most rules that the stream may have. */
            cap_per_client_app: string;
            /** @description The same as cap_per_client_app. */
            cap_per_project: string;
            /** @description The same count, with the stream as an app. */
            client_app_rules_count: components["schemas"]["XAppRuleCount"];
            /** @description How many it has. */
            project_rules_count: string;
        };
        XRuleDeletion: {
            /** @description By their ids. */
            ids?: string[];
            /** @description By their values. */
            values?: string[];
        };
        XRuleError: {
            /** @description The cause, for people. */
            detail: string;
            /** @description Each fault in the rule. */
            details?: string[];
            /** @description The parameters that were refused. */
            errors?: components["schemas"]["XParameterError"][];
            /** @description The rule's id. */
            id?: string;
            /** @description X's name for the fault. */
            title: string;
            /** @description X's URL for the fault. */
            type: string;
            /** @description The rule. */
            value?: string;
        };
        XRuleWarning: {
            /** @description What it may not mean as its writer did. */
            detail: string;
            /** @description The rule's id. */
            id: string;
        };
        XRules: {
            /** @description The rules that were listed or added. */
            data?: components["schemas"]["Rule"][];
            /** @description Those that were refused. */
            errors?: components["schemas"]["XRuleError"][];
            /** @description Totals and paging. */
            meta: components["schemas"]["XRulesMeta"];
        };
        XRulesMeta: {
            /** @description Send it as pagination_token for more. */
            next_token?: string;
            /**
             * Format: int64
             * @description How many rules this page has.
             */
            result_count?: number;
            /** @description When the reply was made. */
            sent: string;
            /** @description created, not_created, valid and invalid; or deleted and not_deleted. */
            summary?: {
                [key: string]: number;
            };
            /** @description Millrace's own: ways in which the added rules may not mean what they seem to. */
            warnings?: components["schemas"]["XRuleWarning"][];
        };
        XrpcError: {
            /**
             * @description The name of the error, for programs.
             * @enum {string}
             */
            error: "UnknownFeed" | "InvalidRequest";
            /** @description Its cause, for people. */
            message: string;
        };
    };
    responses: never;
    parameters: never;
    requestBodies: never;
    headers: never;
    pathItems: never;
}
export type AccountList = components['schemas']['AccountList'];
export type AccountReply = components['schemas']['AccountReply'];
export type ActorPage = components['schemas']['ActorPage'];
export type AddedRule = components['schemas']['AddedRule'];
export type Akismet = components['schemas']['Akismet'];
export type Author = components['schemas']['Author'];
export type AuthorList = components['schemas']['AuthorList'];
export type BackfillState = components['schemas']['BackfillState'];
export type BadRule = components['schemas']['BadRule'];
export type Balance = components['schemas']['Balance'];
export type BlockList = components['schemas']['BlockList'];
export type BlueskyFeed = components['schemas']['BlueskyFeed'];
export type CarriedPost = components['schemas']['CarriedPost'];
export type CommentList = components['schemas']['CommentList'];
export type CommentReply = components['schemas']['CommentReply'];
export type ConditionalRequest = components['schemas']['ConditionalRequest'];
export type Country = components['schemas']['Country'];
export type CountryList = components['schemas']['CountryList'];
export type DecisionRequest = components['schemas']['DecisionRequest'];
export type DidDocument = components['schemas']['DidDocument'];
export type DidService = components['schemas']['DidService'];
export type DisabledRequest = components['schemas']['DisabledRequest'];
export type District = components['schemas']['District'];
export type DistrictList = components['schemas']['DistrictList'];
export type DistrictOnTheMap = components['schemas']['DistrictOnTheMap'];
export type DistrictPreview = components['schemas']['DistrictPreview'];
export type EnrichmentStats = components['schemas']['EnrichmentStats'];
export type Entry = components['schemas']['Entry'];
export type EntryList = components['schemas']['EntryList'];
export type ErrorEvent = components['schemas']['ErrorEvent'];
export type Event = components['schemas']['Event'];
export type ExampleCounts = components['schemas']['ExampleCounts'];
export type Excerpt = components['schemas']['Excerpt'];
export type ExplainRequest = components['schemas']['ExplainRequest'];
export type ExplainedClause = components['schemas']['ExplainedClause'];
export type Explanation = components['schemas']['Explanation'];
export type Face = components['schemas']['Face'];
export type Feature = components['schemas']['Feature'];
export type FeatureCollection = components['schemas']['FeatureCollection'];
export type FeedList = components['schemas']['FeedList'];
export type FeedRequest = components['schemas']['FeedRequest'];
export type FeedSecret = components['schemas']['FeedSecret'];
export type FeedSettings = components['schemas']['FeedSettings'];
export type FeedSkeleton = components['schemas']['FeedSkeleton'];
export type FollowRequest = components['schemas']['FollowRequest'];
export type GeneratedFeed = components['schemas']['GeneratedFeed'];
export type GeneratorDescription = components['schemas']['GeneratorDescription'];
export type Health = components['schemas']['Health'];
export type Highlight = components['schemas']['Highlight'];
export type HistoryPoint = components['schemas']['HistoryPoint'];
export type HistoryReply = components['schemas']['HistoryReply'];
export type Identity = components['schemas']['Identity'];
export type IdentityList = components['schemas']['IdentityList'];
export type Imported = components['schemas']['Imported'];
export type IngestProblem = components['schemas']['IngestProblem'];
export type Invitation = components['schemas']['Invitation'];
export type InvitationRequest = components['schemas']['InvitationRequest'];
export type ItemCounts = components['schemas']['ItemCounts'];
export type ItemViewer = components['schemas']['ItemViewer'];
export type KeyChangeRequest = components['schemas']['KeyChangeRequest'];
export type KeyList = components['schemas']['KeyList'];
export type KeyReply = components['schemas']['KeyReply'];
export type KeyRequest = components['schemas']['KeyRequest'];
export type KnownCountry = components['schemas']['KnownCountry'];
export type LatencySpan = components['schemas']['LatencySpan'];
export type LineError = components['schemas']['LineError'];
export type Link = components['schemas']['Link'];
export type ListEdit = components['schemas']['ListEdit'];
export type ListItems = components['schemas']['ListItems'];
export type ListPage = components['schemas']['ListPage'];
export type ListSummary = components['schemas']['ListSummary'];
export type ListsPage = components['schemas']['ListsPage'];
export type LiveBlock = components['schemas']['LiveBlock'];
export type MarkReply = components['schemas']['MarkReply'];
export type MarkRequest = components['schemas']['MarkRequest'];
export type MatchingRule = components['schemas']['MatchingRule'];
export type Media = components['schemas']['Media'];
export type Member = components['schemas']['Member'];
export type MemberPatch = components['schemas']['MemberPatch'];
export type NewPost = components['schemas']['NewPost'];
export type Node = components['schemas']['Node'];
export type NodeList = components['schemas']['NodeList'];
export type NodeShards = components['schemas']['NodeShards'];
export type NotificationItem = components['schemas']['NotificationItem'];
export type NotificationPage = components['schemas']['NotificationPage'];
export type PartitionTotal = components['schemas']['PartitionTotal'];
export type Passage = components['schemas']['Passage'];
export type PendingFollow = components['schemas']['PendingFollow'];
export type Photo = components['schemas']['Photo'];
export type PhotoChange = components['schemas']['PhotoChange'];
export type PhotoPrecondition = components['schemas']['PhotoPrecondition'];
export type Place = components['schemas']['Place'];
export type Point = components['schemas']['Point'];
export type Poll = components['schemas']['Poll'];
export type Polygon = components['schemas']['Polygon'];
export type Post = components['schemas']['Post'];
export type PostItem = components['schemas']['PostItem'];
export type PostItems = components['schemas']['PostItems'];
export type PostPatch = components['schemas']['PostPatch'];
export type PostSample = components['schemas']['PostSample'];
export type PostTotals = components['schemas']['PostTotals'];
export type PreviewedDistrict = components['schemas']['PreviewedDistrict'];
export type Problem = components['schemas']['Problem'];
export type ProfilePatch = components['schemas']['ProfilePatch'];
export type ProviderList = components['schemas']['ProviderList'];
export type ProviderReply = components['schemas']['ProviderReply'];
export type ProviderRequest = components['schemas']['ProviderRequest'];
export type RankingList = components['schemas']['RankingList'];
export type RankingReply = components['schemas']['RankingReply'];
export type RankingRequest = components['schemas']['RankingRequest'];
export type ReactionItem = components['schemas']['ReactionItem'];
export type ReactionLine = components['schemas']['ReactionLine'];
export type ReactionPage = components['schemas']['ReactionPage'];
export type ReactionRequest = components['schemas']['ReactionRequest'];
export type RelationItem = components['schemas']['RelationItem'];
export type RelationPage = components['schemas']['RelationPage'];
export type RelayReply = components['schemas']['RelayReply'];
export type RelaySettings = components['schemas']['RelaySettings'];
export type Request = components['schemas']['Request'];
export type Result = components['schemas']['Result'];
export type Review = components['schemas']['Review'];
export type ReviewList = components['schemas']['ReviewList'];
export type Rule = components['schemas']['Rule'];
export type RuleChange = components['schemas']['RuleChange'];
export type RuleList = components['schemas']['RuleList'];
export type RuleLoad = components['schemas']['RuleLoad'];
export type RuleRanking = components['schemas']['RuleRanking'];
export type RuleResult = components['schemas']['RuleResult'];
export type RulesProblem = components['schemas']['RulesProblem'];
export type ScreenEvent = components['schemas']['ScreenEvent'];
export type SearchBucket = components['schemas']['SearchBucket'];
export type SearchCounts = components['schemas']['SearchCounts'];
export type SearchStats = components['schemas']['SearchStats'];
export type ServerEvent = components['schemas']['ServerEvent'];
export type Settings = components['schemas']['Settings'];
export type ShownPost = components['schemas']['ShownPost'];
export type SignInReply = components['schemas']['SignInReply'];
export type SignInRequest = components['schemas']['SignInRequest'];
export type Site = components['schemas']['Site'];
export type SiteList = components['schemas']['SiteList'];
export type SiteRequest = components['schemas']['SiteRequest'];
export type SkeletonItem = components['schemas']['SkeletonItem'];
export type SkeletonReason = components['schemas']['SkeletonReason'];
export type SourceList = components['schemas']['SourceList'];
export type SourceReply = components['schemas']['SourceReply'];
export type SourceRequest = components['schemas']['SourceRequest'];
export type SourceStatus = components['schemas']['SourceStatus'];
export type SpotlightView = components['schemas']['SpotlightView'];
export type StageLag = components['schemas']['StageLag'];
export type Stats = components['schemas']['Stats'];
export type StoreStats = components['schemas']['StoreStats'];
export type StreamLimits = components['schemas']['StreamLimits'];
export type StreamList = components['schemas']['StreamList'];
export type StreamReply = components['schemas']['StreamReply'];
export type StreamRequest = components['schemas']['StreamRequest'];
export type StreamState = components['schemas']['StreamState'];
export type StreamUsage = components['schemas']['StreamUsage'];
export type Suggestion = components['schemas']['Suggestion'];
export type SuggestionPage = components['schemas']['SuggestionPage'];
export type SuggestionReason = components['schemas']['SuggestionReason'];
export type TailReply = components['schemas']['TailReply'];
export type ThreadItem = components['schemas']['ThreadItem'];
export type ThreadPage = components['schemas']['ThreadPage'];
export type ThreadReply = components['schemas']['ThreadReply'];
export type TimelineEvent = components['schemas']['TimelineEvent'];
export type TimelineItem = components['schemas']['TimelineItem'];
export type TimelinePage = components['schemas']['TimelinePage'];
export type TimelineReason = components['schemas']['TimelineReason'];
export type TimelineStats = components['schemas']['TimelineStats'];
export type TokenReply = components['schemas']['TokenReply'];
export type TokenRequest = components['schemas']['TokenRequest'];
export type TrendItem = components['schemas']['TrendItem'];
export type TrendList = components['schemas']['TrendList'];
export type TrialReply = components['schemas']['TrialReply'];
export type TrialRequest = components['schemas']['TrialRequest'];
export type UnavailablePost = components['schemas']['UnavailablePost'];
export type User = components['schemas']['User'];
export type UserCounts = components['schemas']['UserCounts'];
export type UserList = components['schemas']['UserList'];
export type UserReactionItem = components['schemas']['UserReactionItem'];
export type UserReactionPage = components['schemas']['UserReactionPage'];
export type UserStanding = components['schemas']['UserStanding'];
export type UserView = components['schemas']['UserView'];
export type WebhookBatch = components['schemas']['WebhookBatch'];
export type WebhookList = components['schemas']['WebhookList'];
export type WebhookReply = components['schemas']['WebhookReply'];
export type WebhookRequest = components['schemas']['WebhookRequest'];
export type WrittenPost = components['schemas']['WrittenPost'];
export type WrittenUser = components['schemas']['WrittenUser'];
export type XAppRuleCount = components['schemas']['XAppRuleCount'];
export type XCount = components['schemas']['XCount'];
export type XCounts = components['schemas']['XCounts'];
export type XCountsMetaStruct = components['schemas']['XCountsMetaStruct'];
export type XParameterError = components['schemas']['XParameterError'];
export type XRuleChange = components['schemas']['XRuleChange'];
export type XRuleCounts = components['schemas']['XRuleCounts'];
export type XRuleCountsDataStruct = components['schemas']['XRuleCountsDataStruct'];
export type XRuleDeletion = components['schemas']['XRuleDeletion'];
export type XRuleError = components['schemas']['XRuleError'];
export type XRuleWarning = components['schemas']['XRuleWarning'];
export type XRules = components['schemas']['XRules'];
export type XRulesMeta = components['schemas']['XRulesMeta'];
export type XrpcError = components['schemas']['XrpcError'];
export type $defs = Record<string, never>;
export interface operations {
    "get-did-document": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The document. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["DidDocument"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "x-count-all": {
        parameters: {
            query: {
                /** @description A rule. */
                query: string;
                /** @description Only posts from this time on, in RFC 3339. */
                start_time?: string;
                /** @description Only posts from before this time. */
                end_time?: string;
                /** @description Only posts that came after this one. */
                since_id?: string;
                /** @description Only posts that came before this one. */
                until_id?: string;
                /** @description The next_token of the page before. */
                next_token?: string;
                /** @description The same as next_token. */
                pagination_token?: string;
                /** @description minute, hour (the default) or day. */
                granularity?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Up to 31 days. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["XCounts"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "x-count-recent": {
        parameters: {
            query: {
                /** @description A rule. */
                query: string;
                /** @description Only posts from this time on, in RFC 3339. */
                start_time?: string;
                /** @description Only posts from before this time. */
                end_time?: string;
                /** @description Only posts that came after this one. */
                since_id?: string;
                /** @description Only posts that came before this one. */
                until_id?: string;
                /** @description The next_token of the page before. */
                next_token?: string;
                /** @description The same as next_token. */
                pagination_token?: string;
                /** @description minute, hour (the default) or day. */
                granularity?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Up to 31 days. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["XCounts"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "x-search-all": {
        parameters: {
            query: {
                /** @description A rule. */
                query: string;
                /** @description Only posts from this time on, in RFC 3339. */
                start_time?: string;
                /** @description Only posts from before this time. */
                end_time?: string;
                /** @description Only posts that came after this one. */
                since_id?: string;
                /** @description Only posts that came before this one. */
                until_id?: string;
                /** @description The next_token of the page before. */
                next_token?: string;
                /** @description The same as next_token. */
                pagination_token?: string;
                /** @description 10, the default, to 500. */
                max_results?: number;
                /** @description recency or relevancy. Both give the newest first. */
                sort_order?: string;
                /** @description Names, separated by commas. Unknown ones are ignored. */
                expansions?: string;
                /** @description Names, separated by commas. Unknown ones are ignored. */
                "tweet.fields"?: string;
                /** @description Names, separated by commas. Unknown ones are ignored. */
                "user.fields"?: string;
                /** @description Names, separated by commas. Unknown ones are ignored. */
                "media.fields"?: string;
                /** @description Names, separated by commas. Unknown ones are ignored. */
                "place.fields"?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description A page, in X's shape. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": Record<string, never>;
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "x-search-recent": {
        parameters: {
            query: {
                /** @description A rule. */
                query: string;
                /** @description Only posts from this time on, in RFC 3339. */
                start_time?: string;
                /** @description Only posts from before this time. */
                end_time?: string;
                /** @description Only posts that came after this one. */
                since_id?: string;
                /** @description Only posts that came before this one. */
                until_id?: string;
                /** @description The next_token of the page before. */
                next_token?: string;
                /** @description The same as next_token. */
                pagination_token?: string;
                /** @description 10, the default, to 100. */
                max_results?: number;
                /** @description recency or relevancy. Both give the newest first. */
                sort_order?: string;
                /** @description Names, separated by commas. Unknown ones are ignored. */
                expansions?: string;
                /** @description Names, separated by commas. Unknown ones are ignored. */
                "tweet.fields"?: string;
                /** @description Names, separated by commas. Unknown ones are ignored. */
                "user.fields"?: string;
                /** @description Names, separated by commas. Unknown ones are ignored. */
                "media.fields"?: string;
                /** @description Names, separated by commas. Unknown ones are ignored. */
                "place.fields"?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description A page, in X's shape. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": Record<string, never>;
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "x-read-stream": {
        parameters: {
            query?: {
                /** @description Start this long ago. */
                backfill_minutes?: number;
                /** @description Start with the posts that arrived at this time, in RFC 3339. */
                start_time?: string;
                /** @description End before the posts that arrived at this time. */
                end_time?: string;
                /** @description Names, separated by commas. Unknown ones are ignored. */
                expansions?: string;
                /** @description Names, separated by commas. Unknown ones are ignored. */
                "tweet.fields"?: string;
                /** @description Names, separated by commas. Unknown ones are ignored. */
                "user.fields"?: string;
                /** @description Names, separated by commas. Unknown ones are ignored. */
                "media.fields"?: string;
                /** @description Names, separated by commas. Unknown ones are ignored. */
                "place.fields"?: string;
                /** @description Names, separated by commas. Unknown ones are ignored. */
                "poll.fields"?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Posts, in order. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/x-ndjson": Record<string, never>;
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "x-list-rules": {
        parameters: {
            query?: {
                /** @description Only these, separated by commas. */
                ids?: string;
                /** @description 1 to 1000, which is the default. */
                max_results?: number;
                /** @description The next_token of the page before. */
                pagination_token?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description A page of rules. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["XRules"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "x-change-rules": {
        parameters: {
            query?: {
                /** @description Check the change without making it. */
                dry_run?: boolean;
                /** @description Delete every rule. The body is not read. */
                delete_all?: boolean;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["XRuleChange"];
            };
        };
        responses: {
            /** @description Rules were deleted; or one to add is invalid, and none was added. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["XRules"];
                };
            };
            /** @description The rules were added, but for any duplicates. */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["XRules"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "x-count-rules": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["XRuleCounts"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "get-comment-status": {
        parameters: {
            query: {
                /** @description The comment's id. */
                comment_id: string;
            };
            header?: never;
            path: {
                /** @description json, xml or php (serialized). With no extension, the reply is plain text. */
                format: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RelayReply"];
                };
            };
            /** @description Failure. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RelayReply"];
                };
            };
        };
    };
    "report-comment": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description json, xml or php (serialized). With no extension, the reply is plain text. */
                format: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/x-www-form-urlencoded": {
                    /** @description The comment's id. */
                    comment_id: string;
                    /** @description That service's id for them. */
                    identity?: string;
                    /** @description The service that the user signed in with. */
                    provider?: string;
                };
            };
        };
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RelayReply"];
                };
            };
            /** @description Failure. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RelayReply"];
                };
            };
        };
    };
    "send-comment": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description json, xml or php (serialized). With no extension, the reply is plain text. */
                format: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/x-www-form-urlencoded": {
                    /** @description Its author's own page. */
                    author_url?: string;
                    /** @description Its text. */
                    comment: string;
                    /** @description The commenter's address, for Akismet. */
                    ip?: string;
                    /** @description The id of the post that it answers. */
                    reply_to?: string;
                    /** @description The page that the comment is about. */
                    url: string;
                    /** @description The commenter's browser, for Akismet. */
                    user_agent?: string;
                };
            };
        };
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RelayReply"];
                };
            };
            /** @description Failure. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RelayReply"];
                };
            };
        };
    };
    "send-comment-as": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description json, xml or php (serialized). With no extension, the reply is plain text. */
                format: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/x-www-form-urlencoded": {
                    /** @description Its author's own page. */
                    author_url?: string;
                    /** @description Its text. */
                    comment: string;
                    /** @description When such a comment was written. */
                    created_at?: string;
                    /** @description With false, the comment is on the blog already, and is only recorded. */
                    deliver?: string;
                    /** @description That service's id for them. */
                    identity: string;
                    /** @description The commenter's address, for Akismet. */
                    ip?: string;
                    /** @description The name to show. */
                    name: string;
                    /** @description The service that the user signed in with. */
                    provider: string;
                    /** @description The id of the post that it answers. */
                    reply_to?: string;
                    /** @description The page that the comment is about. */
                    url: string;
                    /** @description The commenter's browser, for Akismet. */
                    user_agent?: string;
                };
            };
        };
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RelayReply"];
                };
            };
            /** @description Failure. */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RelayReply"];
                };
            };
        };
    };
    "get-profile": {
        parameters: {
            query?: {
                /** @description How long to record the CPU for. The default is 30, and the most 600. */
                seconds?: number;
            };
            header?: never;
            path: {
                /** @description profile (CPU), heap, allocs or goroutine. */
                profile: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The profile. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "get-health": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Health"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "get-metrics": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Metrics. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "text/plain": string;
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "get-openapi": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description This document. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": Record<string, never>;
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "get-readiness": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Health"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "get-backup": {
        parameters: {
            query?: {
                /** @description Leave out the archive's files. */
                skip_archive?: boolean;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The backup. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/octet-stream": string;
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "list-comments": {
        parameters: {
            query?: {
                /** @description review is held and spam together. */
                state?: "queued" | "held" | "spam" | "delivered" | "awaiting_moderation" | "failed" | "review";
                /** @description Only this user's, with those of their identities. */
                user?: string;
                /** @description Only those with this in their text, name, author, page or reason, in any letter case. A page ends early, with next, once 5,000 have been looked at. */
                text?: string;
                /** @description A page has at most 200. */
                limit?: number;
                /** @description The previous page's next. */
                cursor?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["CommentList"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "count-comments": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": {
                        [key: string]: number;
                    };
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "get-comment": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The comment's id. */
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["CommentReply"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "delete-comment": {
        parameters: {
            query?: never;
            header?: {
                /** @description The version that the comment must be at. At another, the reply is 412 and nothing changes. */
                "If-Match"?: string;
            };
            path: {
                /** @description The comment's id. */
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description No Content */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "moderate-comment": {
        parameters: {
            query?: never;
            header?: {
                /** @description The version that the comment must be at. At another, the reply is 412 and nothing changes. */
                "If-Match"?: string;
            };
            path: {
                /** @description The comment's id. */
                id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["DecisionRequest"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["CommentReply"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "retry-comment": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The comment's id. */
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["CommentReply"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "undo-comment-verdict": {
        parameters: {
            query?: never;
            header?: {
                /** @description The version that the comment must be at. At another, the reply is 412 and nothing changes. */
                "If-Match"?: string;
            };
            path: {
                /** @description The comment's id. */
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["CommentReply"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "export-follows": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description JSON lines. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/x-ndjson": Record<string, never>;
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "export-posts": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description JSON lines. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/x-ndjson": Record<string, never>;
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "export-reactions": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description JSON lines. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/x-ndjson": Record<string, never>;
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "export-rules": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description JSON lines. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/x-ndjson": Record<string, never>;
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "export-users": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description JSON lines. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/x-ndjson": Record<string, never>;
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "list-feeds": {
        parameters: {
            query?: {
                /** @description Only this feed, which is listed even if it has no settings. */
                id?: string;
                /** @description The most in a page. */
                limit?: number;
                /** @description The next of the page before. */
                cursor?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["FeedList"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "read-feed": {
        parameters: {
            query?: {
                /** @description Show what this user may see. The default is public posts only. */
                viewer?: string;
                /** @description The feed's secret, in place of a key. */
                secret?: string;
                /** @description 1 to 200. The default is 20. */
                limit?: number;
                /** @description The next of the page before, or an item's cursor to get what is older. */
                cursor?: string;
                /** @description The newest of an earlier page, or an item's cursor: get the items that came next after it. */
                after?: string;
                /** @description First wait for everything acknowledged so far, such as posts sent in bulk. */
                wait?: boolean;
                /** @description native (the default), atom, rss or jsonfeed. */
                format?: string;
                /** @description top, or a ranking of your own: the best 200 of the newest 1,000 posts, in place of the order of time. */
                rank?: string;
            };
            header?: never;
            path: {
                /** @description The feed's name, percent-encoded. */
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description A page. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["TimelinePage"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "put-feed": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The feed's name, percent-encoded. */
                id: string;
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["FeedRequest"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["FeedSettings"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "empty-feed": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The feed's name, percent-encoded. */
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description No Content */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "list-feed-followers": {
        parameters: {
            query?: {
                /** @description 1 to 200. The default is 20. */
                limit?: number;
                /** @description The next of the page before, or an item's cursor to get what is older. */
                cursor?: string;
                /** @description The newest of an earlier page, or an item's cursor: get the items that came next after it. */
                after?: string;
                /** @description First wait for everything acknowledged so far, such as posts sent in bulk. */
                wait?: boolean;
                /** @description List only what this user may see. The default is everything. */
                viewer?: string;
            };
            header?: never;
            path: {
                /** @description The feed's name, percent-encoded. */
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description A page. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RelationPage"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "remove-feed-item": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The feed's name, percent-encoded. */
                id: string;
                /** @description The id of a post or a repost, percent-encoded. */
                post: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description No Content */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "create-feed-secret": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The feed's name, percent-encoded. */
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The secret. */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["FeedSecret"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "revoke-feed-secret": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The feed's name, percent-encoded. */
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The URL no longer works. */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "add-follows": {
        parameters: {
            query?: {
                /** @description Whose list it is, for Mastodon's following_accounts.csv or Twitter's following.js. */
                follower?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "text/csv": string;
            };
        };
        responses: {
            /** @description Every accepted follow is on disk. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Result"];
                };
            };
            /** @description Stopped part of the way through or, without next_line, before the first line. */
            429: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["IngestProblem"] | components["schemas"]["Problem"];
                };
            };
            /** @description Stopped part of the way through or, without next_line, before the first line. */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["IngestProblem"] | components["schemas"]["Problem"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "list-hidden": {
        parameters: {
            query?: {
                /** @description 1 to 200. The default is 20. */
                limit?: number;
                /** @description The next of the page before, or an item's cursor to get what is older. */
                cursor?: string;
                /** @description The newest of an earlier page, or an item's cursor: get the items that came next after it. */
                after?: string;
                /** @description First wait for everything acknowledged so far, such as posts sent in bulk. */
                wait?: boolean;
                /** @description native (the default), atom, rss or jsonfeed. */
                format?: string;
                /** @description top, or a ranking of your own: the best 200 of the newest 1,000 posts, in place of the order of time. */
                rank?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description A page. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["TimelinePage"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "get-hidden": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The post's id, percent-encoded. */
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Its item. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["PostItem"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "import-users": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/x-ndjson": Record<string, never>;
            };
        };
        responses: {
            /** @description Every accepted line is on disk, and in force. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Result"];
                };
            };
            /** @description Stopped part of the way through or, without next_line, before the first line. */
            429: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["IngestProblem"] | components["schemas"]["Problem"];
                };
            };
            /** @description Stopped part of the way through or, without next_line, before the first line. */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["IngestProblem"] | components["schemas"]["Problem"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    ingest: {
        parameters: {
            query?: {
                /** @description auto, native, twitter, x, x_posts, x_users, gnip, jetstream, mastodon or feed. */
                format?: string;
                /** @description Take Bluesky's follows too. */
                follows?: boolean;
                /** @description Take Bluesky's likes too, as reactions. */
                likes?: boolean;
                /** @description Given to each post that names no source, for source: rules. */
                source?: string;
                /** @description Whose posts they are, for Twitter's archive or Mastodon's outbox. */
                author?: string;
                /** @description For Twitter's archive only: public or followers. */
                visibility?: string;
                /** @description Take the posts as history: place each by its created_at, and send none to streams. */
                import?: boolean;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/x-ndjson": components["schemas"]["NewPost"];
            };
        };
        responses: {
            /** @description Every accepted post is on disk. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Result"];
                };
            };
            /** @description Stopped part of the way through or, without next_line, before the first line. */
            429: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["IngestProblem"] | components["schemas"]["Problem"];
                };
            };
            /** @description Stopped part of the way through or, without next_line, before the first line. */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["IngestProblem"] | components["schemas"]["Problem"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "list-authors": {
        parameters: {
            query?: {
                /** @description The most to give. */
                limit?: number;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["AuthorList"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "list-countries": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["CountryList"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "list-live-blocks": {
        parameters: {
            query?: {
                /** @description The id of the only district to look at. */
                district?: string;
                /** @description The most to give. */
                limit?: number;
            };
            header?: never;
            path: {
                /** @description Its two letters, such as FR. */
                code: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["BlockList"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "preview-districts": {
        parameters: {
            query?: {
                /** @description With -1, the saved one. */
                min_population?: number;
                /** @description With -1, the saved one. */
                extra_km?: number;
            };
            header?: never;
            path: {
                /** @description Its two letters, such as FR. */
                code: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["DistrictPreview"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "get-history": {
        parameters: {
            query?: {
                /** @description The at of the last point that you have. */
                since?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["HistoryReply"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "list-nodes": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["NodeList"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "count-stored-posts": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["PostTotals"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "rank-rules": {
        parameters: {
            query?: {
                /** @description Leave it out for all. */
                stream?: string;
                /** @description The most to give. */
                limit?: number;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RuleRanking"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "tail-stream": {
        parameters: {
            query?: {
                /** @description That of the reply before. */
                cursor?: string;
                /** @description That of a post that is still on show. It may be given up to 100 times. */
                receipt?: string[];
                /** @description The most to give. */
                limit?: number;
            };
            header?: never;
            path: {
                /** @description Up to 128 letters, digits and _ . : @ - */
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["TailReply"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "try-rule": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["TrialRequest"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["TrialReply"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "list-keys": {
        parameters: {
            query?: {
                /** @description The default is the whole list. */
                limit?: number;
                /** @description The next of the page before. */
                cursor?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["KeyList"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "create-key": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["KeyRequest"];
            };
        };
        responses: {
            /** @description Created */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["KeyReply"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "get-key": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The key's id, not its secret. */
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["KeyReply"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "revoke-key": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The key's id, not its secret. */
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description No Content */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "edit-key": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The key's id, not its secret. */
                id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["KeyChangeRequest"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["KeyReply"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "list-lists": {
        parameters: {
            query?: {
                /** @description The most in a page. */
                limit?: number;
                /** @description The next of the page before. */
                cursor?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ListsPage"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "get-list": {
        parameters: {
            query?: {
                /** @description The most in a page. */
                limit?: number;
                /** @description The next of the page before. */
                cursor?: string;
            };
            header?: never;
            path: {
                /** @description Up to 128 letters, digits and _ . - */
                list: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ListPage"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "put-list": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The list. */
                list: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ListItems"];
            };
        };
        responses: {
            /** @description The change is on disk. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ListSummary"];
                };
            };
            /** @description The list is new. */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ListSummary"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "delete-list": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The list. */
                list: string;
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["ListItems"];
            };
        };
        responses: {
            /** @description The change is on disk. */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "patch-list": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The list. */
                list: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ListEdit"];
            };
        };
        responses: {
            /** @description The change is on disk. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ListSummary"];
                };
            };
            /** @description The list is new. */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ListSummary"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "get-items": {
        parameters: {
            query: {
                /** @description A post's id. Give it once for each, up to 200 times. */
                id: string[];
                /** @description Show what this user may see. The default is public posts only. */
                viewer?: string;
                /** @description First wait for everything acknowledged so far, such as posts sent in bulk. */
                wait?: boolean;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The items. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["PostItems"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "create-post": {
        parameters: {
            query?: never;
            header?: {
                /** @description With a token, which cannot choose the id: a value that is new for each post, so that sending it again makes no second. */
                "Idempotency-Key"?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["NewPost"];
            };
        };
        responses: {
            /** @description The same post was there already. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["WrittenPost"];
                };
            };
            /** @description The new post. */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["WrittenPost"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "get-post": {
        parameters: {
            query?: {
                /** @description First wait for everything acknowledged so far, such as edits sent in bulk. */
                wait?: boolean;
                /** @description 404 unless this user may see the post, or if it is empty, anyone. Without it, any post is given. */
                viewer?: string;
            };
            header?: never;
            path: {
                /** @description The post's id, percent-encoded. */
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The post. Its ETag is its version. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Post"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "delete-post": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The post's id, percent-encoded. */
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description No route will serve the post again. */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "edit-post": {
        parameters: {
            query?: never;
            header?: {
                /** @description The version that the post must be at. */
                "If-Match"?: string;
            };
            path: {
                /** @description The post's id, percent-encoded. */
                id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/merge-patch+json": components["schemas"]["PostPatch"];
            };
        };
        responses: {
            /** @description The post, with "hidden":true if it is hidden. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["WrittenPost"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "read-quotes": {
        parameters: {
            query?: {
                /** @description Show what this user may see. The default is public posts only. */
                viewer?: string;
                /** @description 1 to 200. The default is 20. */
                limit?: number;
                /** @description The next of the page before, or an item's cursor to get what is older. */
                cursor?: string;
                /** @description The newest of an earlier page, or an item's cursor: get the items that came next after it. */
                after?: string;
                /** @description First wait for everything acknowledged so far, such as posts sent in bulk. */
                wait?: boolean;
                /** @description native (the default), atom, rss or jsonfeed. */
                format?: string;
                /** @description top, or a ranking of your own: the best 200 of the newest 1,000 posts, in place of the order of time. */
                rank?: string;
            };
            header?: never;
            path: {
                /** @description The post's id, percent-encoded. */
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description A page. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["TimelinePage"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "list-post-reactions": {
        parameters: {
            query?: {
                /** @description Only reactions of this kind. */
                kind?: string;
                /** @description Who is looking. Without one, it is the public. */
                viewer?: string;
                /** @description 1 to 200. The default is 20. */
                limit?: number;
                /** @description The next of the page before, or an item's cursor to get what is older. */
                cursor?: string;
                /** @description The newest of an earlier page, or an item's cursor: get the items that came next after it. */
                after?: string;
                /** @description First wait for everything acknowledged so far, such as posts sent in bulk. */
                wait?: boolean;
            };
            header?: never;
            path: {
                /** @description The post's id, percent-encoded. A repost stands for its original. */
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description A page. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ReactionPage"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "put-reaction": {
        parameters: {
            query?: {
                /** @description Answer only once every read shows the change. */
                wait?: boolean;
            };
            header?: never;
            path: {
                /** @description The post's id, percent-encoded. A repost stands for its original. */
                id: string;
                /** @description The app's own name, such as "like". "bookmark" is private. */
                kind: string;
                /** @description The user's id, percent-encoded. */
                user: string;
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["ReactionRequest"];
            };
        };
        responses: {
            /** @description It is on disk. */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "delete-reaction": {
        parameters: {
            query?: {
                /** @description Answer only once every read shows the change. */
                wait?: boolean;
            };
            header?: never;
            path: {
                /** @description The post's id, percent-encoded. A repost stands for its original. */
                id: string;
                /** @description The app's own name, such as "like". "bookmark" is private. */
                kind: string;
                /** @description The user's id, percent-encoded. */
                user: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description It is on disk. */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "read-reposts": {
        parameters: {
            query?: {
                /** @description Show what this user may see. The default is public posts only. */
                viewer?: string;
                /** @description 1 to 200. The default is 20. */
                limit?: number;
                /** @description The next of the page before, or an item's cursor to get what is older. */
                cursor?: string;
                /** @description The newest of an earlier page, or an item's cursor: get the items that came next after it. */
                after?: string;
                /** @description First wait for everything acknowledged so far, such as posts sent in bulk. */
                wait?: boolean;
                /** @description native (the default), atom, rss or jsonfeed. */
                format?: string;
                /** @description top, or a ranking of your own: the best 200 of the newest 1,000 posts, in place of the order of time. */
                rank?: string;
            };
            header?: never;
            path: {
                /** @description The post's id, percent-encoded. */
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description A page. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["TimelinePage"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "read-thread": {
        parameters: {
            query?: {
                /** @description Show what this user may see. The default is public posts only. */
                viewer?: string;
                /** @description Of the replies at each level. The default is oldest. */
                order?: "oldest" | "newest" | "top";
                /** @description How many levels of replies to give, 0 to 20. The default is 6. */
                depth?: number;
                /** @description The most replies to each post, 1 to 200. The default is 20. */
                limit?: number;
                /** @description The next of the page before, or of this post in another thread. */
                cursor?: string;
                /** @description First wait for everything acknowledged so far, such as posts sent in bulk. */
                wait?: boolean;
            };
            header?: never;
            path: {
                /** @description The post's id, percent-encoded. */
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The thread. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ThreadPage"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "list-providers": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ProviderList"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "put-provider": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The provider's name. */
                name: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ProviderRequest"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ProviderReply"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "delete-provider": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The provider's name. */
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description No Content */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "list-rankings": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RankingList"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "get-ranking": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description What lists take as rank. */
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RankingReply"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "put-ranking": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description What lists take as rank. */
                name: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["RankingRequest"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RankingReply"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "delete-ranking": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description What lists take as rank. */
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description No Content */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "add-reactions": {
        parameters: {
            query?: {
                /** @description Take them as history: place each by its created_at, and notify nobody. */
                import?: boolean;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/x-ndjson": components["schemas"]["ReactionLine"];
            };
        };
        responses: {
            /** @description Every accepted reaction is on disk. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Result"];
                };
            };
            /** @description Stopped part of the way through or, without next_line, before the first line. */
            429: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["IngestProblem"] | components["schemas"]["Problem"];
                };
            };
            /** @description Stopped part of the way through or, without next_line, before the first line. */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["IngestProblem"] | components["schemas"]["Problem"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "list-accounts": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["AccountList"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "edit-account": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["DisabledRequest"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["AccountReply"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "count-examples": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ExampleCounts"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "add-examples": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "text/csv": string;
            };
        };
        responses: {
            /** @description Every accepted example is on disk. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Result"];
                };
            };
            /** @description Stopped part of the way through or, without next_line, before the first line. */
            429: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["IngestProblem"] | components["schemas"]["Problem"];
                };
            };
            /** @description Stopped part of the way through or, without next_line, before the first line. */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["IngestProblem"] | components["schemas"]["Problem"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "get-relay-settings": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RelaySettings"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "put-relay-settings": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["RelaySettings"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RelaySettings"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "explain-rule": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ExplainRequest"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Explanation"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    search: {
        parameters: {
            query: {
                /** @description A rule. */
                q: string;
                /** @description Only posts from this time on, in the order of timelines. */
                since?: string;
                /** @description Only posts from before this time. */
                until?: string;
                /** @description Find what this user may see. It needs the scope timelines. The default is public posts only. */
                viewer?: string;
                /** @description Adds highlights to each post: the field and the range of each match. */
                highlight?: boolean;
                /** @description 1 to 200. The default is 20. */
                limit?: number;
                /** @description The next of the page before, or an item's cursor to get what is older. */
                cursor?: string;
                /** @description The newest of an earlier page, or an item's cursor: get the items that came next after it. */
                after?: string;
                /** @description First wait for everything acknowledged so far, such as posts sent in bulk. */
                wait?: boolean;
                /** @description native (the default), atom, rss or jsonfeed. */
                format?: string;
                /** @description top, or a ranking of your own: the best 200 of the newest 1,000 posts, in place of the order of time. */
                rank?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description A page. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["TimelinePage"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "count-search": {
        parameters: {
            query: {
                /** @description A rule. */
                q: string;
                /** @description Only posts from this time on, in the order of timelines. */
                since?: string;
                /** @description Only posts from before this time. */
                until?: string;
                /** @description minute, hour (the default) or day, in UTC. */
                interval?: string;
                /** @description First wait for everything acknowledged so far, such as posts sent in bulk. */
                wait?: boolean;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The counts. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["SearchCounts"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "list-sites": {
        parameters: {
            query?: {
                /** @description The default is the whole list. */
                limit?: number;
                /** @description The next of the page before. */
                cursor?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["SiteList"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "put-site": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The site's name. */
                name: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["SiteRequest"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Site"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "delete-site": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The site's name. */
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description No Content */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "list-sources": {
        parameters: {
            query?: {
                /** @description The most in a page. */
                limit?: number;
                /** @description The next of the page before. */
                cursor?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["SourceList"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "import-sources": {
        parameters: {
            query?: {
                /** @description As for one source. */
                store?: string;
                /** @description As for one source. */
                interval_seconds?: number;
                /** @description Make them without polling them. */
                paused?: boolean;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "text/x-opml": string;
            };
        };
        responses: {
            /** @description The sources have been made. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Imported"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "get-source": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description Up to 128 letters, digits and _ . : @ - */
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["SourceReply"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "put-source": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description Up to 128 letters, digits and _ . : @ - */
                name: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["SourceRequest"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["SourceReply"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "delete-source": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description Up to 128 letters, digits and _ . : @ - */
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description No Content */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "get-country": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description Its two letters, such as FR. */
                code: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Country"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "put-country": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description Its two letters, such as FR. */
                code: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Country"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Country"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "list-districts": {
        parameters: {
            query: {
                /** @description Its two letters. */
                country: string;
                /** @description With lon. */
                lat?: number;
                /** @description With lat. */
                lon?: number;
                /** @description geojson, as does Accept: application/geo+json. */
                format?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The districts. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/geo+json": components["schemas"]["FeatureCollection"];
                    "application/json": components["schemas"]["DistrictList"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "create-entry": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Request"];
            };
        };
        responses: {
            /** @description Created */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Entry"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "get-entry": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The id that the spotlight gave it. */
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Entry"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "withdraw-entry": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The id that the spotlight gave it. */
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description No Content */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "create-invitation": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["InvitationRequest"];
            };
        };
        responses: {
            /** @description Created */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Invitation"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "decline-invitation": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The id that the spotlight gave it. */
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description No Content */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "put-members": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/x-ndjson": components["schemas"]["Member"];
            };
        };
        responses: {
            /** @description Every accepted member is on disk. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Result"];
                };
            };
            /** @description Stopped part of the way through or, without next_line, before the first line. */
            429: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["IngestProblem"] | components["schemas"]["Problem"];
                };
            };
            /** @description Stopped part of the way through or, without next_line, before the first line. */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["IngestProblem"] | components["schemas"]["Problem"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "get-member": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Member"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "put-member": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Member"];
            };
        };
        responses: {
            /** @description The member. Every block obeys the change. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Member"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "delete-member": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description No Content */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "edit-member": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["MemberPatch"];
            };
        };
        responses: {
            /** @description The member. Every block obeys the change. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Member"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "list-entries": {
        parameters: {
            query?: {
                /** @description The most in a page. */
                limit?: number;
                /** @description The next of the page before. */
                cursor?: string;
            };
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["EntryList"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "put-photo": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
                /** @description The photo's id, percent-encoded. */
                id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["PhotoChange"];
            };
        };
        responses: {
            /** @description The member. Every block obeys the change. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Member"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "delete-photo": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
                /** @description The photo's id, percent-encoded. */
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description No block shows it any longer. */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "edit-photo": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
                /** @description The photo's id, percent-encoded. */
                id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": {
                    /** @description What it shows, for screen readers. */
                    alt?: string;
                    /** @description The photo as you saw it. If it differs now, the reply is 412 and nothing changes. */
                    expect?: components["schemas"]["PhotoPrecondition"];
                    /** @description The app's own id for it. */
                    id?: string;
                    /**
                     * @description Left out, a known url keeps its status, and a new one is pending.
                     * @enum {string}
                     */
                    status?: "pending" | "approved" | "rejected";
                    /** @description Where the image is. */
                    url?: string;
                };
            };
        };
        responses: {
            /** @description The member. Every block obeys the change. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Member"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "undo-photo-verdict": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
                /** @description The photo's id, percent-encoded. */
                id: string;
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["ConditionalRequest"];
            };
        };
        responses: {
            /** @description The member. Every block obeys the change. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Member"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "list-reviews": {
        parameters: {
            query?: {
                /** @description The most to give. */
                limit?: number;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ReviewList"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "put-places": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "text/csv": string;
            };
        };
        responses: {
            /** @description Every accepted place is on disk. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Result"];
                };
            };
            /** @description Stopped part of the way through or, without next_line, before the first line. */
            429: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["IngestProblem"] | components["schemas"]["Problem"];
                };
            };
            /** @description Stopped part of the way through or, without next_line, before the first line. */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["IngestProblem"] | components["schemas"]["Problem"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "get-spotlight-settings": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Settings"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "put-spotlight-settings": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Settings"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Settings"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "get-view": {
        parameters: {
            query?: {
                /** @description The as_of of the read before. Entries that were showing then count no further view. */
                since?: string;
            };
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The block. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["SpotlightView"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "get-spotlight-widget": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The script. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "text/javascript": string;
                };
            };
            /** @description The caller's copy is current. */
            304: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "get-stats": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Stats"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "list-streams": {
        parameters: {
            query?: {
                /** @description The most in a page. */
                limit?: number;
                /** @description The next of the page before. */
                cursor?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["StreamList"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "get-stream": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description Up to 128 letters, digits and _ . : @ - */
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["StreamReply"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "put-stream": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description Up to 128 letters, digits and _ . : @ - */
                name: string;
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["StreamRequest"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["StreamReply"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "delete-stream": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description Up to 128 letters, digits and _ . : @ - */
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description No Content */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "read-events": {
        parameters: {
            query?: {
                /** @description An event's cursor to resume after, or start for the oldest that is kept. The default is now. */
                cursor?: string;
                /** @description With false, end once everything acknowledged before the request has been through. */
                follow?: boolean;
                /** @description I/N: the I-th of N shares of the posts, divided by id. 0/N is the same as N/N. */
                partition?: string;
                /** @description Adds highlights to each post: the field and the range of each match. */
                highlight?: boolean;
            };
            header?: {
                /** @description Takes the place of cursor when an EventSource reconnects. */
                "Last-Event-ID"?: string;
            };
            path: {
                /** @description The stream. */
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description A WebSocket. */
            101: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Events, in order. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/x-ndjson": components["schemas"]["Event"];
                    "text/event-stream": components["schemas"]["Event"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "list-stream-lists": {
        parameters: {
            query?: {
                /** @description The most in a page. */
                limit?: number;
                /** @description The next of the page before. */
                cursor?: string;
            };
            header?: never;
            path: {
                /** @description Up to 128 letters, digits and _ . : @ - */
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ListsPage"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "get-stream-list": {
        parameters: {
            query?: {
                /** @description The most in a page. */
                limit?: number;
                /** @description The next of the page before. */
                cursor?: string;
            };
            header?: never;
            path: {
                /** @description Up to 128 letters, digits and _ . : @ - */
                name: string;
                /** @description Up to 128 letters, digits and _ . - */
                list: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ListPage"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "put-stream-list": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The stream. */
                name: string;
                /** @description The list. */
                list: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ListItems"];
            };
        };
        responses: {
            /** @description The change is on disk. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ListSummary"];
                };
            };
            /** @description The list is new. */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ListSummary"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "delete-stream-list": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The stream. */
                name: string;
                /** @description The list. */
                list: string;
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["ListItems"];
            };
        };
        responses: {
            /** @description The change is on disk. */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "patch-stream-list": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The stream. */
                name: string;
                /** @description The list. */
                list: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ListEdit"];
            };
        };
        responses: {
            /** @description The change is on disk. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ListSummary"];
                };
            };
            /** @description The list is new. */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ListSummary"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "list-rules": {
        parameters: {
            query?: {
                /** @description The most in a page. */
                limit?: number;
                /** @description The next of the page before. */
                cursor?: string;
                /** @description Only rules with this in their value, tag or id, in any letter case. */
                text?: string;
                /** @description Only rules with exactly this tag. */
                tag?: string;
                /** @description Only the rule with this id. It may be given up to 100 times. */
                id?: string[];
            };
            header?: never;
            path: {
                /** @description Up to 128 letters, digits and _ . : @ - */
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RuleList"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "change-rules": {
        parameters: {
            query?: {
                /** @description Check the change without making it. */
                dry_run?: boolean;
            };
            header?: never;
            path: {
                /** @description The stream. */
                name: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["RuleChange"];
            };
        };
        responses: {
            /** @description The change is on disk. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RuleResult"];
                };
            };
            /** @description Nothing was changed. */
            422: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["RulesProblem"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "get-rule": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description Up to 128 letters, digits and _ . : @ - */
                name: string;
                /** @description The rule's id, percent-encoded. */
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Rule"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "delete-rule": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description Up to 128 letters, digits and _ . : @ - */
                name: string;
                /** @description The rule's id, percent-encoded. */
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description No Content */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "read-trends": {
        parameters: {
            query?: {
                /** @description The default is hashtags. */
                kind?: "hashtags" | "links" | "posts";
                /** @description Only posts in this language, such as en. */
                lang?: string;
                /** @description 1 to 200. The default is 20. */
                limit?: number;
                /** @description Leave out the posts that this user blocks or mutes. */
                viewer?: string;
                /** @description First wait for everything acknowledged so far, such as posts sent in bulk. */
                wait?: boolean;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The trends. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["TrendList"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "get-users": {
        parameters: {
            query?: {
                /** @description A user's id. May be repeated. */
                id?: string[];
                /** @description A handle, in any letter case. May be repeated. */
                handle?: string[];
                /** @description Adds how this user stands to them, and shows only what this user may see. */
                viewer?: string;
                /** @description First wait for everything acknowledged so far, so that counts are exact. */
                wait?: boolean;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["UserList"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "get-user": {
        parameters: {
            query?: {
                /** @description Adds how this user stands to them, and shows only what this user may see. */
                viewer?: string;
                /** @description First wait for everything acknowledged so far, so that counts are exact. */
                wait?: boolean;
            };
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["UserView"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "put-user": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["User"];
            };
        };
        responses: {
            /** @description The profile. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["WrittenUser"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "erase-user": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description No Content */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "edit-user": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/merge-patch+json": components["schemas"]["ProfilePatch"];
            };
        };
        responses: {
            /** @description The profile. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["WrittenUser"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "list-blocks": {
        parameters: {
            query?: {
                /** @description 1 to 200. The default is 20. */
                limit?: number;
                /** @description The next of the page before, or an item's cursor to get what is older. */
                cursor?: string;
                /** @description The newest of an earlier page, or an item's cursor: get the items that came next after it. */
                after?: string;
                /** @description First wait for everything acknowledged so far, such as posts sent in bulk. */
                wait?: boolean;
            };
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description A page. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RelationPage"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "get-block": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
                /** @description The other user's id, or the feed's name, percent-encoded. */
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RelationItem"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "put-block": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
                /** @description The other user's id, or the feed's name, percent-encoded. */
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description No Content */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "delete-block": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
                /** @description The other user's id, or the feed's name, percent-encoded. */
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description No Content */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "follow-screen": {
        parameters: {
            query?: {
                /** @description An event's cursor, or the newest of a page, to resume after. The default is now. */
                cursor?: string;
                /** @description Up to 200 more posts to get edits, deletes and counts of. */
                post?: string[];
                /** @description First wait for everything acknowledged so far, such as posts sent in bulk. */
                wait?: boolean;
            };
            header?: {
                /** @description Takes the place of cursor when an EventSource reconnects. */
                "Last-Event-ID"?: string;
            };
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description A WebSocket. */
            101: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Events, in order. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/x-ndjson": components["schemas"]["ScreenEvent"];
                    "text/event-stream": components["schemas"]["ScreenEvent"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "export-user": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description JSON lines. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/x-ndjson": Record<string, never>;
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "list-followers": {
        parameters: {
            query?: {
                /** @description 1 to 200. The default is 20. */
                limit?: number;
                /** @description The next of the page before, or an item's cursor to get what is older. */
                cursor?: string;
                /** @description The newest of an earlier page, or an item's cursor: get the items that came next after it. */
                after?: string;
                /** @description First wait for everything acknowledged so far, such as posts sent in bulk. */
                wait?: boolean;
                /** @description List only what this user may see. The default is everything. */
                viewer?: string;
            };
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description A page. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RelationPage"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "remove-follower": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
                /** @description The other user's id, or the feed's name, percent-encoded. */
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description No Content */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "list-following": {
        parameters: {
            query?: {
                /** @description 1 to 200. The default is 20. */
                limit?: number;
                /** @description The next of the page before, or an item's cursor to get what is older. */
                cursor?: string;
                /** @description The newest of an earlier page, or an item's cursor: get the items that came next after it. */
                after?: string;
                /** @description First wait for everything acknowledged so far, such as posts sent in bulk. */
                wait?: boolean;
                /** @description List only what this user may see. The default is everything. */
                viewer?: string;
            };
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description A page. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RelationPage"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "get-feed-follow": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
                /** @description The other user's id, or the feed's name, percent-encoded. */
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RelationItem"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "put-feed-follow": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
                /** @description The other user's id, or the feed's name, percent-encoded. */
                id: string;
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["FollowRequest"];
            };
        };
        responses: {
            /** @description No Content */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "delete-feed-follow": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
                /** @description The other user's id, or the feed's name, percent-encoded. */
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description No Content */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "list-sent-requests": {
        parameters: {
            query?: {
                /** @description 1 to 200. The default is 20. */
                limit?: number;
                /** @description The next of the page before, or an item's cursor to get what is older. */
                cursor?: string;
                /** @description The newest of an earlier page, or an item's cursor: get the items that came next after it. */
                after?: string;
                /** @description First wait for everything acknowledged so far, such as posts sent in bulk. */
                wait?: boolean;
            };
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description A page. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RelationPage"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "get-user-follow": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
                /** @description The other user's id, or the feed's name, percent-encoded. */
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RelationItem"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "put-user-follow": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
                /** @description The other user's id, or the feed's name, percent-encoded. */
                id: string;
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["FollowRequest"];
            };
        };
        responses: {
            /** @description The follow waits to be approved. */
            202: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["PendingFollow"];
                };
            };
            /** @description The follow is in force. */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "delete-user-follow": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
                /** @description The other user's id, or the feed's name, percent-encoded. */
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description No Content */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "list-identities": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["IdentityList"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "link-identity": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
                /** @description The provider's name. */
                provider: string;
                /** @description The provider's own id, percent-encoded. */
                identity: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Identity"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "unlink-identity": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
                /** @description The provider's name. */
                provider: string;
                /** @description The provider's own id, percent-encoded. */
                identity: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description No Content */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "read-mentions": {
        parameters: {
            query?: {
                /** @description 1 to 200. The default is 20. */
                limit?: number;
                /** @description The next of the page before, or an item's cursor to get what is older. */
                cursor?: string;
                /** @description The newest of an earlier page, or an item's cursor: get the items that came next after it. */
                after?: string;
                /** @description First wait for everything acknowledged so far, such as posts sent in bulk. */
                wait?: boolean;
                /** @description native (the default), atom, rss or jsonfeed. */
                format?: string;
                /** @description top, or a ranking of your own: the best 200 of the newest 1,000 posts, in place of the order of time. */
                rank?: string;
            };
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description A page. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["TimelinePage"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "list-mutes": {
        parameters: {
            query?: {
                /** @description 1 to 200. The default is 20. */
                limit?: number;
                /** @description The next of the page before, or an item's cursor to get what is older. */
                cursor?: string;
                /** @description The newest of an earlier page, or an item's cursor: get the items that came next after it. */
                after?: string;
                /** @description First wait for everything acknowledged so far, such as posts sent in bulk. */
                wait?: boolean;
            };
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description A page. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RelationPage"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "get-mute": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
                /** @description The other user's id, or the feed's name, percent-encoded. */
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RelationItem"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "put-mute": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
                /** @description The other user's id, or the feed's name, percent-encoded. */
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description No Content */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "delete-mute": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
                /** @description The other user's id, or the feed's name, percent-encoded. */
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description No Content */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "list-notifications": {
        parameters: {
            query?: {
                /** @description Only these types, separated by commas. The badge then counts only those. */
                type?: string;
                /** @description 1 to 200. The default is 20. */
                limit?: number;
                /** @description The next of the page before, or an item's cursor to get what is older. */
                cursor?: string;
                /** @description The newest of an earlier page, or an item's cursor: get the items that came next after it. */
                after?: string;
                /** @description First wait for everything acknowledged so far, such as posts sent in bulk. */
                wait?: boolean;
            };
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description A page. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["NotificationPage"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "mark-notifications-read": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["MarkRequest"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["MarkReply"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "list-notification-actors": {
        parameters: {
            query?: {
                /** @description 1 to 200. The default is 20. */
                limit?: number;
                /** @description The next of the page before, or an item's cursor to get what is older. */
                cursor?: string;
                /** @description The newest of an earlier page, or an item's cursor: get the items that came next after it. */
                after?: string;
                /** @description First wait for everything acknowledged so far, such as posts sent in bulk. */
                wait?: boolean;
            };
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
                /** @description The notification's id. */
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description A page. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ActorPage"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "read-user-posts": {
        parameters: {
            query?: {
                /** @description Show what this user may see. The default is public posts only. */
                viewer?: string;
                /** @description The feed's secret, in place of a key. */
                secret?: string;
                /** @description 1 to 200. The default is 20. */
                limit?: number;
                /** @description The next of the page before, or an item's cursor to get what is older. */
                cursor?: string;
                /** @description The newest of an earlier page, or an item's cursor: get the items that came next after it. */
                after?: string;
                /** @description First wait for everything acknowledged so far, such as posts sent in bulk. */
                wait?: boolean;
                /** @description native (the default), atom, rss or jsonfeed. */
                format?: string;
                /** @description top, or a ranking of your own: the best 200 of the newest 1,000 posts, in place of the order of time. */
                rank?: string;
            };
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description A page. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["TimelinePage"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "create-user-posts-secret": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The secret. */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["FeedSecret"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "revoke-user-posts-secret": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The URL no longer works. */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "list-user-reactions": {
        parameters: {
            query?: {
                /** @description Only reactions of this kind. */
                kind?: string;
                /** @description Who is looking. Without one, it is the public. */
                viewer?: string;
                /** @description 1 to 200. The default is 20. */
                limit?: number;
                /** @description The next of the page before, or an item's cursor to get what is older. */
                cursor?: string;
                /** @description The newest of an earlier page, or an item's cursor: get the items that came next after it. */
                after?: string;
                /** @description First wait for everything acknowledged so far, such as posts sent in bulk. */
                wait?: boolean;
            };
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description A page. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["UserReactionPage"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "list-requests": {
        parameters: {
            query?: {
                /** @description 1 to 200. The default is 20. */
                limit?: number;
                /** @description The next of the page before, or an item's cursor to get what is older. */
                cursor?: string;
                /** @description The newest of an earlier page, or an item's cursor: get the items that came next after it. */
                after?: string;
                /** @description First wait for everything acknowledged so far, such as posts sent in bulk. */
                wait?: boolean;
            };
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description A page. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RelationPage"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "approve-request": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
                /** @description The other user's id, or the feed's name, percent-encoded. */
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description No Content */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "reject-request": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
                /** @description The other user's id, or the feed's name, percent-encoded. */
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description No Content */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "create-sign-in": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["SignInRequest"];
            };
        };
        responses: {
            /** @description Created */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["SignInReply"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "list-suggestions": {
        parameters: {
            query?: {
                /** @description The most in a page. */
                limit?: number;
                /** @description The next of the page before. */
                cursor?: string;
                /** @description First wait for everything acknowledged so far, such as follows sent in bulk. */
                wait?: boolean;
            };
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["SuggestionPage"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "read-home": {
        parameters: {
            query?: {
                /** @description 1 to 200. The default is 20. */
                limit?: number;
                /** @description The next of the page before, or an item's cursor to get what is older. */
                cursor?: string;
                /** @description The newest of an earlier page, or an item's cursor: get the items that came next after it. */
                after?: string;
                /** @description First wait for everything acknowledged so far, such as posts sent in bulk. */
                wait?: boolean;
                /** @description native (the default), atom, rss or jsonfeed. */
                format?: string;
                /** @description top, or a ranking of your own: the best 200 of the newest 1,000 posts, in place of the order of time. */
                rank?: string;
            };
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description A page. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["TimelinePage"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "follow-home": {
        parameters: {
            query?: {
                /** @description The newest of a page, or an event's cursor, to start after. The default is now. */
                after?: string;
                /** @description Another name for after. */
                cursor?: string;
                /** @description First wait for everything acknowledged so far. */
                wait?: boolean;
            };
            header?: {
                /** @description Takes the place of after when an EventSource reconnects. */
                "Last-Event-ID"?: string;
            };
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Events. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "text/event-stream": components["schemas"]["TimelineEvent"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "create-token": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["TokenRequest"];
            };
        };
        responses: {
            /** @description Created */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["TokenReply"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "revoke-tokens": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description The user's id, percent-encoded. */
                user: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description No Content */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "list-webhooks": {
        parameters: {
            query?: {
                /** @description The default is the whole list. */
                limit?: number;
                /** @description The next of the page before. */
                cursor?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["WebhookList"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "get-webhook": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description Up to 128 letters, digits and _ . : @ - */
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["WebhookReply"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "put-webhook": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description Up to 128 letters, digits and _ . : @ - */
                name: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["WebhookRequest"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["WebhookReply"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "delete-webhook": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description Up to 128 letters, digits and _ . : @ - */
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description No Content */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "describe-feed-generator": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The feeds. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["GeneratorDescription"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "get-feed-skeleton": {
        parameters: {
            query: {
                /** @description The at:// address of the feed's record. */
                feed: string;
                /** @description 1 to 100. The default is 50. */
                limit?: number;
                /** @description The cursor of the page before. */
                cursor?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description A page. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["FeedSkeleton"];
                };
            };
            /** @description A refusal, in the protocol's shape. */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["XrpcError"];
                };
            };
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    "receive-events": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["WebhookBatch"];
            };
        };
        responses: {
            /** @description The batch is accepted, and the next may follow. */
            "2XX": {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
        };
    };
}
