- operation: put-user
  request: PUT /v1/users/ada
  body: '{"handle":"ada","name":"Ada","bio":"Watches the river"}'
  status: 200
  reply: '{"id":"ada","handle":"ada","name":"Ada","bio":"Watches the river","hidden":false}'
- operation: edit-user
  request: PATCH /v1/users/bob
  body: '{"handle":"bob","name":"Bob","location":null}'
  status: 200
  reply: '{"id":"bob","handle":"bob","name":"Bob","hidden":false}'
- operation: put-stream
  request: PUT /v1/streams/wildlife
  body: '{"deletes":"matched","dedupe":"1h"}'
  status: 201
  reply: '{"kind":"rules","format":"native","enrich":[],"deletes":"matched","dedupe":"1h","feed":null,"limits":{"rules":null,"terms":null,"matches_per_day":null},"state":{"rules":0,"terms":0,"throttled":false,"indexing":false,"lag_seconds":0,"today":{"matches":0,"left_out":0,"deliveries":0,"duplicates":0,"matching_share":0},"total":{"matches":0,"left_out":0,"deliveries":0,"duplicates":0,"matching_share":0}},"name":"wildlife","rules":0,"created_at":"2026-12-31T08:01:47.351Z"}'
- operation: put-list
  request: PUT /v1/lists/birds
  body: '{"items":["heron","grey wagtail"]}'
  status: 201
  reply: '{"name":"birds","count":2}'
- operation: patch-list
  request: PATCH /v1/lists/birds
  body: '{"add":["kingfisher"],"remove":["grey wagtail"]}'
  status: 200
  reply: '{"name":"birds","count":2}'
- operation: get-list
  request: GET /v1/lists/birds
  status: 200
  reply: '{"name":"birds","count":2,"items":["heron","kingfisher"]}'
- operation: list-lists
  request: GET /v1/lists
  status: 200
  reply: '{"lists":[{"name":"birds","count":2}]}'
- operation: put-stream-list
  request: PUT /v1/streams/wildlife/lists/rangers
  body: '{"items":["ada","bob"]}'
  status: 201
  reply: '{"name":"rangers","count":2}'
- operation: patch-stream-list
  request: PATCH /v1/streams/wildlife/lists/rangers
  body: '{"add":["cy"]}'
  status: 200
  reply: '{"name":"rangers","count":3}'
- operation: get-stream-list
  request: GET /v1/streams/wildlife/lists/rangers
  status: 200
  reply: '{"name":"rangers","count":3,"items":["ada","bob","cy"]}'
- operation: list-stream-lists
  request: GET /v1/streams/wildlife/lists
  status: 200
  reply: '{"lists":[{"name":"rangers","count":3}]}'
- operation: delete-stream-list
  request: DELETE /v1/streams/wildlife/lists/rangers
  body: '{"items":["cy"]}'
  status: 204
- operation: change-rules
  request: POST /v1/streams/wildlife/rules
  body: '{"add":[{"id":"otters","value":"otter* -zoo","tag":"mammals"},{"id":"birds","value":"words:birds"}]}'
  status: 200
  reply: '{"added":[{"id":"otters","value":"otter* -zoo","tag":"mammals"},{"id":"birds","value":"words:birds"}],"deleted":0}'
- operation: list-rules
  request: GET /v1/streams/wildlife/rules?tag=mammals
  status: 200
  reply: '{"rules":[{"id":"otters","value":"otter* -zoo","tag":"mammals"}]}'
- operation: get-rule
  request: GET /v1/streams/wildlife/rules/otters
  status: 200
  reply: '{"id":"otters","value":"otter* -zoo","tag":"mammals"}'
- operation: explain-rule
  request: POST /v1/rules/explain
  body: '{"value":"otter -zoo","post":{"author":"bob","text":"An otter at the zoo"}}'
  status: 200
  reply: '{"reading":"otter -zoo","warnings":[],"matches":false,"clause":{"kind":"and","text":"otter -zoo","held":false,"parts":[{"kind":"keyword","text":"otter","held":true},{"kind":"not","text":"-zoo","held":false,"parts":[{"kind":"keyword","text":"zoo","held":true}]}]}}'
- operation: put-feed
  request: PUT /v1/feeds/group:42
  body: '{"private":true}'
  status: 200
  reply: '{"id":"group:42","private":true}'
- operation: put-feed-follow
  request: PUT /v1/users/ada/following/feeds/group:42
  body: '{"reposts":false}'
  status: 204
- operation: get-feed-follow
  request: GET /v1/users/ada/following/feeds/group:42
  status: 200
  reply: '{"cursor":"011a2cb1e8f7f00000","type":"feed","id":"group:42","since":"2026-12-31T08:01:47.391Z","reposts":false,"replies":true}'
- operation: list-feed-followers
  request: GET /v1/feeds/group:42/followers
  status: 200
  reply: '{"items":[{"cursor":"011a2cb1e8f7f00000","type":"user","id":"ada","since":"2026-12-31T08:01:47.391Z","reposts":false,"replies":true,"profile":{"id":"ada","handle":"ada","name":"Ada","bio":"Watches the river"}}]}'
- operation: put-user-follow
  request: PUT /v1/users/ada/following/users/bob
  body: '{"replies":true}'
  status: 204
- operation: get-user-follow
  request: GET /v1/users/ada/following/users/bob
  status: 200
  reply: '{"cursor":"011a2cb1e8f8300000","type":"user","id":"bob","since":"2026-12-31T08:01:47.395Z","reposts":true,"replies":true}'
- operation: add-follows
  request: POST /v1/follows
  body: |
    follower,followed
    bob,cy
  status: 200
  reply: '{"accepted":1,"repeats":0,"skipped":0,"rejected":0,"errors":[]}'
- operation: import-users
  request: POST /v1/import/users
  body: |
    {"id":"cy","handle":"cy","name":"Cy"}
  status: 200
  reply: '{"accepted":0,"repeats":0,"skipped":0,"rejected":1,"errors":[{"line":1,"reason":"\"id\" is no field of a line that `export users` writes, or has the wrong type of value"}]}'
- operation: create-post
  request: POST /v1/posts
  body: '{"id":"p1","author":"bob","text":"An otter below the weir #river","lang":"en","feeds":["sightings"]}'
  status: 201
  reply: '{"id":"p1","author":{"id":"bob"},"text":"An otter below the weir #river","created_at":"2026-12-31T08:01:47.415Z","version":1,"lang":"en","langs":["en"],"hashtags":["river"],"feeds":["sightings"],"visibility":"public"}'
- operation: ingest
  request: POST /v1/ingest
  body: |
    {"id":"p2","author":"ada","text":"Lucky you, @bob","reply_to":"p1"}
    {"id":"p3","author":"cy","repost_of":"p1"}
    {"id":"p4","author":"cy","text":"Worth the walk","quote_of":"p1"}
  status: 200
  reply: '{"accepted":3,"repeats":0,"skipped":0,"rejected":0,"errors":[]}'
- operation: edit-post
  request: PATCH /v1/posts/p1
  body: '{"text":"Two otters below the weir #river","title":null}'
  status: 200
  reply: '{"id":"p1","author":{"id":"bob"},"text":"Two otters below the weir #river","created_at":"2026-12-31T08:01:47.415Z","version":2,"edited_at":"2026-12-31T08:01:47.453Z","lang":"en","langs":["en"],"hashtags":["river"],"feeds":["sightings"],"visibility":"public"}'
- operation: get-post
  request: GET /v1/posts/p2?wait=true
  status: 200
  reply: '{"id":"p2","author":{"id":"ada","handle":"ada","name":"Ada","bio":"Watches the river"},"text":"Lucky you, @bob","created_at":"2026-12-31T08:01:47.443Z","version":1,"mentions":["bob"],"reply_to":"p1","visibility":"public"}'
- operation: put-reaction
  request: PUT /v1/posts/p1/reactions/like/ada?wait=true
  body: '{"exclusive":true}'
  status: 204
- operation: add-reactions
  request: POST /v1/reactions
  body: |
    {"post":"p1","user":"cy","kind":"like"}
  status: 200
  reply: '{"accepted":1,"repeats":0,"skipped":0,"rejected":0,"errors":[]}'
- operation: list-post-reactions
  request: GET /v1/posts/p1/reactions?kind=like&wait=true
  status: 200
  reply: '{"items":[{"cursor":"011a2cb1e8fd400000","user":{"id":"cy"},"kind":"like","created_at":"2026-12-31T08:01:47.476Z","post_id":"p1"},{"cursor":"011a2cb1e8fd000000","user":{"id":"ada","handle":"ada","name":"Ada","bio":"Watches the river"},"kind":"like","created_at":"2026-12-31T08:01:47.472Z","post_id":"p1"}],"newest":"011a2cb1e8fd400000"}'
- operation: list-user-reactions
  request: GET /v1/users/ada/reactions
  status: 200
  reply: '{"items":[{"post":{"id":"p1","author":{"id":"bob","handle":"bob","name":"Bob"},"text":"Two otters below the weir #river","created_at":"2026-12-31T08:01:47.415Z","version":2,"edited_at":"2026-12-31T08:01:47.453Z","lang":"en","langs":["en"],"hashtags":["river"],"feeds":["sightings"],"visibility":"public"},"cursor":"011a2cb1e8fd000000","user":{"id":"ada","handle":"ada","name":"Ada","bio":"Watches the river"},"kind":"like","created_at":"2026-12-31T08:01:47.472Z","post_id":"p1","counts":{"replies":1,"reposts":1,"quotes":1,"reactions":{"like":2}}}],"newest":"011a2cb1e8fd400000"}'
- operation: get-items
  request: GET /v1/posts?id=p1&viewer=ada&wait=true
  status: 200
  reply: '{"items":[{"post":{"id":"p1","author":{"id":"bob","handle":"bob","name":"Bob"},"text":"Two otters below the weir #river","created_at":"2026-12-31T08:01:47.415Z","version":2,"edited_at":"2026-12-31T08:01:47.453Z","lang":"en","langs":["en"],"hashtags":["river"],"feeds":["sightings"],"visibility":"public"},"counts":{"replies":1,"reposts":1,"quotes":1,"reactions":{"like":2}},"viewer":{"reactions":["like"]}}]}'
- operation: read-thread
  request: GET /v1/posts/p1/thread?viewer=ada
  status: 200
  reply: '{"ancestors":[],"item":{"post":{"id":"p1","author":{"id":"bob","handle":"bob","name":"Bob"},"text":"Two otters below the weir #river","created_at":"2026-12-31T08:01:47.415Z","version":2,"edited_at":"2026-12-31T08:01:47.453Z","lang":"en","langs":["en"],"hashtags":["river"],"feeds":["sightings"],"visibility":"public"},"counts":{"replies":1,"reposts":1,"quotes":1,"reactions":{"like":2}},"viewer":{"reactions":["like"]}},"replies":[{"post":{"id":"p2","author":{"id":"ada","handle":"ada","name":"Ada","bio":"Watches the river"},"text":"Lucky you, @bob","created_at":"2026-12-31T08:01:47.443Z","version":1,"mentions":["bob"],"reply_to":"p1","visibility":"public"},"counts":{"replies":0,"reposts":0,"quotes":0,"reactions":{}},"viewer":{"reactions":[]},"parent":{"id":"p1","author":{"id":"bob","handle":"bob","name":"Bob"},"text":"Two otters below the weir #river","created_at":"2026-12-31T08:01:47.415Z","version":2,"edited_at":"2026-12-31T08:01:47.453Z","lang":"en","langs":["en"],"hashtags":["river"],"feeds":["sightings"],"visibility":"public"},"replies":[]}]}'
- operation: read-reposts
  request: GET /v1/posts/p1/reposts
  status: 200
  reply: '{"items":[{"cursor":"011a2cb1e8fb500001","post":{"id":"p3","author":{"id":"cy"},"text":"","created_at":"2026-12-31T08:01:47.445Z","version":1,"repost_of":"p1","visibility":"public"},"reasons":[{"type":"repost","user":"cy","repost":"p3","profile":{"id":"cy"}}],"counts":{"replies":0,"reposts":0,"quotes":0,"reactions":{}}}],"newest":"011a2cb1e8fd400000"}'
- operation: read-quotes
  request: GET /v1/posts/p1/quotes
  status: 200
  reply: '{"items":[{"cursor":"011a2cb1e8fb500002","post":{"id":"p4","author":{"id":"cy"},"text":"Worth the walk","created_at":"2026-12-31T08:01:47.445Z","version":1,"quote_of":"p1","visibility":"public"},"reasons":[{"type":"author","user":"cy","profile":{"id":"cy"}}],"counts":{"replies":0,"reposts":0,"quotes":0,"reactions":{}},"quoted":{"id":"p1","author":{"id":"bob","handle":"bob","name":"Bob"},"text":"Two otters below the weir #river","created_at":"2026-12-31T08:01:47.415Z","version":2,"edited_at":"2026-12-31T08:01:47.453Z","lang":"en","langs":["en"],"hashtags":["river"],"feeds":["sightings"],"visibility":"public"}}],"newest":"011a2cb1e8fd400000"}'
- operation: read-home
  request: GET /v1/users/ada/timeline?limit=2
  status: 200
  reply: '{"items":[{"cursor":"011a2cb1e8fb500000","post":{"id":"p2","author":{"id":"ada","handle":"ada","name":"Ada","bio":"Watches the river"},"text":"Lucky you, @bob","created_at":"2026-12-31T08:01:47.443Z","version":1,"mentions":["bob"],"reply_to":"p1","visibility":"public"},"reasons":[{"type":"author","user":"ada","profile":{"id":"ada","handle":"ada","name":"Ada","bio":"Watches the river"}}],"counts":{"replies":0,"reposts":0,"quotes":0,"reactions":{}},"viewer":{"reactions":[]},"parent":{"id":"p1","author":{"id":"bob","handle":"bob","name":"Bob"},"text":"Two otters below the weir #river","created_at":"2026-12-31T08:01:47.415Z","version":2,"edited_at":"2026-12-31T08:01:47.453Z","lang":"en","langs":["en"],"hashtags":["river"],"feeds":["sightings"],"visibility":"public"}},{"cursor":"011a2cb1e8f9700000","post":{"id":"p1","author":{"id":"bob","handle":"bob","name":"Bob"},"text":"Two otters below the weir #river","created_at":"2026-12-31T08:01:47.415Z","version":2,"edited_at":"2026-12-31T08:01:47.453Z","lang":"en","langs":["en"],"hashtags":["river"],"feeds":["sightings"],"visibility":"public"},"reasons":[{"type":"author","user":"bob","profile":{"id":"bob","handle":"bob","name":"Bob"}}],"counts":{"replies":1,"reposts":1,"quotes":1,"reactions":{"like":2}},"viewer":{"reactions":["like"]}}],"newest":"011a2cb1e8fd400000"}'
- operation: read-mentions
  request: GET /v1/users/bob/mentions
  status: 200
  reply: '{"items":[{"cursor":"011a2cb1e8fb500000","post":{"id":"p2","author":{"id":"ada","handle":"ada","name":"Ada","bio":"Watches the river"},"text":"Lucky you, @bob","created_at":"2026-12-31T08:01:47.443Z","version":1,"mentions":["bob"],"reply_to":"p1","visibility":"public"},"reasons":[{"type":"mention"}],"counts":{"replies":0,"reposts":0,"quotes":0,"reactions":{}},"viewer":{"reactions":[]},"parent":{"id":"p1","author":{"id":"bob","handle":"bob","name":"Bob"},"text":"Two otters below the weir #river","created_at":"2026-12-31T08:01:47.415Z","version":2,"edited_at":"2026-12-31T08:01:47.453Z","lang":"en","langs":["en"],"hashtags":["river"],"feeds":["sightings"],"visibility":"public"}}],"newest":"011a2cb1e8fd400000"}'
- operation: read-user-posts
  request: GET /v1/users/bob/posts
  status: 200
  reply: '{"items":[{"cursor":"011a2cb1e8f9700000","post":{"id":"p1","author":{"id":"bob","handle":"bob","name":"Bob"},"text":"Two otters below the weir #river","created_at":"2026-12-31T08:01:47.415Z","version":2,"edited_at":"2026-12-31T08:01:47.453Z","lang":"en","langs":["en"],"hashtags":["river"],"feeds":["sightings"],"visibility":"public"},"reasons":[{"type":"author","user":"bob","profile":{"id":"bob","handle":"bob","name":"Bob"}}],"counts":{"replies":1,"reposts":1,"quotes":1,"reactions":{"like":2}}}],"newest":"011a2cb1e8fd400000"}'
- operation: read-feed
  request: GET /v1/feeds/sightings
  status: 200
  reply: '{"items":[{"cursor":"011a2cb1e8f9700000","post":{"id":"p1","author":{"id":"bob","handle":"bob","name":"Bob"},"text":"Two otters below the weir #river","created_at":"2026-12-31T08:01:47.415Z","version":2,"edited_at":"2026-12-31T08:01:47.453Z","lang":"en","langs":["en"],"hashtags":["river"],"feeds":["sightings"],"visibility":"public"},"reasons":[{"type":"feed","feed":"sightings"}],"counts":{"replies":1,"reposts":1,"quotes":1,"reactions":{"like":2}}}],"private":false,"newest":"011a2cb1e8fd400000"}'
- operation: create-feed-secret
  request: POST /v1/feeds/sightings/secret
  status: 201
  reply: '{"secret":"22inml…","urls":{"atom":"http://127.0.0.1:8750/v1/feeds/sightings?format=atom&secret=22inml…","rss":"http://127.0.0.1:8750/v1/feeds/sightings?format=rss&secret=22inml…","jsonfeed":"http://127.0.0.1:8750/v1/feeds/sightings?format=jsonfeed&secret=22inml…"}}'
- operation: create-user-posts-secret
  request: POST /v1/users/bob/posts/secret
  status: 201
  reply: '{"secret":"jplo5t…","urls":{"atom":"http://127.0.0.1:8750/v1/users/bob/posts?format=atom&secret=jplo5t…","rss":"http://127.0.0.1:8750/v1/users/bob/posts?format=rss&secret=jplo5t…","jsonfeed":"http://127.0.0.1:8750/v1/users/bob/posts?format=jsonfeed&secret=jplo5t…"}}'
- operation: read-events
  request: GET /v1/streams/wildlife/events?cursor=start&follow=false
  status: 200
  reply: "{\"cursor\":\"ce6146dabd5751d200000000000effff\",\"type\":\"post\",\"post\":{\"id\":\"p1\",\"author\":{\"id\":\"bob\"},\"text\":\"An otter below the weir #river\",\"created_at\":\"2026-12-31T08:01:47.415Z\",\"version\":1,\"lang\":\"en\",\"langs\":[\"en\"],\"hashtags\":[\"river\"],\"feeds\":[\"sightings\"],\"visibility\":\"public\"},\"matching_rules\":[{\"id\":\"otters\",\"tag\":\"mammals\"}]}\r\n{\"cursor\":\"ce6146dabd5751d2000000000010ffff\",\"type\":\"edit\",\"post\":{\"id\":\"p1\",\"author\":{\"id\":\"bob\"},\"text\":\"Two otters below the weir #river\",\"created_at\":\"2026-12-31T08:01:47.415Z\",\"version\":2,\"edited_at\":\"2026-12-31T08:01:47.453Z\",\"lang\":\"en\",\"langs\":[\"en\"],\"hashtags\":[\"river\"],\"feeds\":[\"sightings\"],\"visibility\":\"public\"},\"matching_rules\":[{\"id\":\"otters\",\"tag\":\"mammals\"}]}\r\n{\"cursor\":\"ce6146dabd5751d2000000000012ffff\",\"type\":\"checkpoint\"}"
- operation: list-notifications
  request: GET /v1/users/bob/notifications?limit=2&wait=true
  status: 200
  reply: '{"items":[{"id":"reaction.gIDAy73jtpYagIDAy73jtpYaBGxpa2VwMQ","cursor":"011a2cb1e8fd400000","type":"reaction","kind":"like","created_at":"2026-12-31T08:01:47.476Z","actors":[{"id":"cy"},{"id":"ada","handle":"ada","name":"Ada","bio":"Watches the river"}],"actor_count":2,"read":false,"post":{"id":"p1","author":{"id":"bob","handle":"bob","name":"Bob"},"text":"Two otters below the weir #river","created_at":"2026-12-31T08:01:47.415Z","version":2,"edited_at":"2026-12-31T08:01:47.453Z","lang":"en","langs":["en"],"hashtags":["river"],"feeds":["sightings"],"visibility":"public"},"counts":{"replies":1,"reposts":1,"quotes":1,"reactions":{"like":2}},"viewer":{"reactions":[]}},{"id":"quote.g4DA2o-9rJYaAgA","cursor":"011a2cb1e8fb500002","type":"quote","created_at":"2026-12-31T08:01:47.445Z","actors":[{"id":"cy"}],"actor_count":1,"read":false,"post":{"id":"p4","author":{"id":"cy"},"text":"Worth the walk","created_at":"2026-12-31T08:01:47.445Z","version":1,"quote_of":"p1","visibility":"public"},"counts":{"replies":0,"reposts":0,"quotes":0,"reactions":{}},"viewer":{"reactions":[]},"quoted":{"id":"p1","author":{"id":"bob","handle":"bob","name":"Bob"},"text":"Two otters below the weir #river","created_at":"2026-12-31T08:01:47.415Z","version":2,"edited_at":"2026-12-31T08:01:47.453Z","lang":"en","langs":["en"],"hashtags":["river"],"feeds":["sightings"],"visibility":"public"}}],"unread":5,"newest":"011a2cb1e8fd400000","next":"011a2cb1e8fb500002"}'
- operation: mark-notifications-read
  request: POST /v1/users/bob/notifications/read
  body: '{"cursor":"$newest"}'
  status: 200
  reply: '{"cursor":"011a2cb1e8fd400000","unread":0}'
- operation: search
  request: GET /v1/search?q=otters&highlight=true
  status: 200
  reply: '{"items":[{"cursor":"011a2cb1e8f9700000","post":{"id":"p1","author":{"id":"bob","handle":"bob","name":"Bob"},"text":"Two otters below the weir #river","created_at":"2026-12-31T08:01:47.415Z","version":2,"edited_at":"2026-12-31T08:01:47.453Z","lang":"en","langs":["en"],"hashtags":["river"],"feeds":["sightings"],"visibility":"public"},"highlights":[{"field":"text","start":4,"end":10,"text":"otters"}],"reasons":[{"type":"author","user":"bob","profile":{"id":"bob","handle":"bob","name":"Bob"}}],"counts":{"replies":1,"reposts":1,"quotes":1,"reactions":{"like":2}}}],"newest":"011a2cb1e900900000"}'
- operation: count-search
  request: GET /v1/search/counts?q=otters&interval=day
  status: 200
  reply: '{"total":1,"buckets":[{"start":"2026-12-31T00:00:00Z","count":1}],"complete":true}'
- operation: put-ranking
  request: PUT /v1/rankings/discussed
  body: '{"score":"counts.replies + counts.quotes"}'
  status: 201
  reply: '{"name":"discussed","score":"counts.replies + counts.quotes","damp_authors":false}'
- operation: get-ranking
  request: GET /v1/rankings/discussed
  status: 200
  reply: '{"name":"discussed","score":"counts.replies + counts.quotes","damp_authors":false}'
- operation: list-rankings
  request: GET /v1/rankings
  status: 200
  reply: '{"rankings":[{"name":"discussed","score":"counts.replies + counts.quotes","damp_authors":false},{"name":"top","score":"(1 + reactions + 2 * (counts.replies + counts.reposts + counts.quotes)) / (2 + age / hour) ^ 1.5","damp_authors":true}]}'
- operation: read-trends
  request: GET /v1/trends?kind=hashtags
  status: 200
  reply: '{"items":[]}'
- operation: get-user
  request: GET /v1/users/bob?viewer=ada
  status: 200
  reply: '{"id":"bob","handle":"bob","name":"Bob","hidden":false,"counts":{"followers":1,"following":1,"posts":1},"viewer":{"following":true,"followed_by":false,"requested":false,"requested_by":false,"blocking":false,"blocked_by":false,"muting":false}}'
- operation: get-users
  request: GET /v1/users?handle=ada
  status: 200
  reply: '{"items":[{"id":"ada","handle":"ada","name":"Ada","bio":"Watches the river","hidden":false,"counts":{"followers":0,"following":2,"posts":1}}]}'
- operation: list-followers
  request: GET /v1/users/bob/followers
  status: 200
  reply: '{"items":[{"cursor":"011a2cb1e8f8300000","type":"user","id":"ada","since":"2026-12-31T08:01:47.395Z","reposts":true,"replies":true,"profile":{"id":"ada","handle":"ada","name":"Ada","bio":"Watches the river"}}]}'
- operation: list-following
  request: GET /v1/users/ada/following
  status: 200
  reply: '{"items":[{"cursor":"011a2cb1e8f8300000","type":"user","id":"bob","since":"2026-12-31T08:01:47.395Z","reposts":true,"replies":true,"profile":{"id":"bob","handle":"bob","name":"Bob"}},{"cursor":"011a2cb1e8f7f00000","type":"feed","id":"group:42","since":"2026-12-31T08:01:47.391Z","reposts":false,"replies":true}]}'
- operation: list-suggestions
  request: GET /v1/users/ada/suggestions
  status: 200
  reply: '{"items":[{"user":{"id":"cy","hidden":false,"counts":{"followers":1,"following":0,"posts":2},"viewer":{"following":false,"followed_by":false,"requested":false,"requested_by":false,"blocking":false,"blocked_by":false,"muting":false}},"reason":{"type":"friends_of_friends","count":1,"users":[{"id":"bob","handle":"bob","name":"Bob"}]}}]}'
- operation: list-requests
  request: GET /v1/users/ada/requests
  status: 200
  reply: '{"items":[]}'
- operation: put-mute
  request: PUT /v1/users/ada/mutes/dan
  status: 204
- operation: list-mutes
  request: GET /v1/users/ada/mutes
  status: 200
  reply: '{"items":[{"cursor":"011a2cb1e901d00000","type":"user","id":"dan","since":"2026-12-31T08:01:47.549Z","profile":{"id":"dan"}}]}'
- operation: put-block
  request: PUT /v1/users/ada/blocks/eve
  status: 204
- operation: list-blocks
  request: GET /v1/users/ada/blocks
  status: 200
  reply: '{"items":[{"cursor":"011a2cb1e902200000","type":"user","id":"eve","since":"2026-12-31T08:01:47.554Z","profile":{"id":"eve"}}]}'
- operation: create-token
  request: POST /v1/users/ada/tokens
  body: '{"scopes":["read","write"],"ttl_seconds":3600}'
  status: 201
  reply: '{"token":"eyJhbG…","scopes":["read","write"],"expires_at":"2026-12-31T09:01:48Z"}'
- operation: create-sign-in
  request: POST /v1/users/ada/sign-in
  body: '{"return_to":"https://app.example/settings"}'
  status: 201
  reply: '{"url":"http://127.0.0.1:8750/account/enter?ticket=O6VA3W…","expires_at":"2026-12-31T08:11:47Z"}'
- operation: get-stream
  request: GET /v1/streams/wildlife
  status: 200
  reply: '{"kind":"rules","format":"native","enrich":[],"deletes":"matched","dedupe":"1h","feed":null,"limits":{"rules":null,"terms":null,"matches_per_day":null},"state":{"rules":2,"terms":3,"throttled":false,"indexing":false,"lag_seconds":0,"today":{"matches":2,"left_out":0,"deliveries":2,"duplicates":0,"matching_share":1},"total":{"matches":2,"left_out":0,"deliveries":2,"duplicates":0,"matching_share":1}},"name":"wildlife","rules":2,"created_at":"2026-12-31T08:01:47.351Z"}'
- operation: list-streams
  request: GET /v1/streams
  status: 200
  reply: '{"streams":[{"kind":"rules","format":"native","enrich":[],"deletes":"matched","dedupe":"1h","feed":null,"limits":{"rules":null,"terms":null,"matches_per_day":null},"state":{"rules":2,"terms":3,"throttled":false,"indexing":false,"lag_seconds":0,"today":{"matches":2,"left_out":0,"deliveries":2,"duplicates":0,"matching_share":1},"total":{"matches":2,"left_out":0,"deliveries":2,"duplicates":0,"matching_share":1}},"name":"wildlife","rules":2,"created_at":"2026-12-31T08:01:47.351Z"}]}'
- operation: try-rule
  request: POST /v1/insight/try
  body: '{"value":"otters","limit":1}'
  status: 200
  reply: '{"sample":{"posts":4,"oldest":"2026-12-31T08:01:47.445Z"},"matches":1,"posts":[{"id":"p1","author":{"id":"bob"},"created_at":"2026-12-31T08:01:47.415Z","lang":"en","excerpts":[{"field":"text","pieces":[{"text":"Two "},{"text":"otters","marked":true},{"text":" below the weir #river"}]}]}]}'
- operation: delete-list
  request: DELETE /v1/lists/birds
  body: '{"items":["heron"]}'
  status: 204
- operation: create-key
  request: POST /v1/keys
  body: '{"name":"wildlife team","scopes":["streams"],"streams":["wildlife"]}'
  status: 201
  reply: '{"id":"k_m6yitmxhmfavpmut","key":"mr_4tm…","name":"wildlife team","scopes":["streams"],"created_at":"2026-12-31T08:01:47.574Z","streams":["wildlife"]}'
- operation: x-change-rules
  request: POST /2/tweets/search/stream/rules
  body: '{"add":[{"value":"beaver has:media","tag":"mammals"}]}'
  status: 201
  reply: '{"data":[{"id":"8480309393313102166","value":"beaver has:media","tag":"mammals"}],"meta":{"sent":"2026-12-31T08:01:47.579Z","summary":{"valid":1,"invalid":0,"created":1,"not_created":0}}}'
- operation: x-list-rules
  request: GET /2/tweets/search/stream/rules
  status: 200
  reply: '{"data":[{"id":"8480309393313102166","value":"beaver has:media","tag":"mammals"},{"id":"birds","value":"words:birds"},{"id":"otters","value":"otter* -zoo","tag":"mammals"}],"meta":{"sent":"2026-12-31T08:01:47.580Z","result_count":3}}'
- operation: x-count-rules
  request: GET /2/tweets/search/stream/rules/counts
  status: 200
  reply: '{"data":{"cap_per_client_app":"25000","cap_per_project":"25000","project_rules_count":"3","client_app_rules_count":{"client_app_id":"wildlife","rule_count":3},"all_project_client_apps":[{"client_app_id":"wildlife","rule_count":3}]}}'
- operation: x-search-recent
  request: GET /2/tweets/search/recent?query=otters
  status: 200
  reply: '{"data":[{"id":"p1","text":"Two otters below the weir #river","edit_history_tweet_ids":["p1"]}],"meta":{"newest_id":"p1","oldest_id":"p1","result_count":1}}'
- operation: edit-key
  request: PATCH /v1/keys/$id
  body: '{"daily_limit":10000}'
  status: 200
  reply: '{"id":"k_m6yitmxhmfavpmut","name":"wildlife team","scopes":["streams"],"created_at":"2026-12-31T08:01:47.574Z","streams":["wildlife"],"daily_limit":10000}'
- operation: get-key
  request: GET /v1/keys/$id
  status: 200
  reply: '{"id":"k_m6yitmxhmfavpmut","name":"wildlife team","scopes":["streams"],"created_at":"2026-12-31T08:01:47.574Z","streams":["wildlife"],"daily_limit":10000}'
- operation: list-keys
  request: GET /v1/keys
  status: 200
  reply: '{"keys":[{"id":"k_m6yitmxhmfavpmut","name":"wildlife team","scopes":["streams"],"created_at":"2026-12-31T08:01:47.574Z","streams":["wildlife"],"daily_limit":10000}]}'
- operation: put-webhook
  request: PUT /v1/webhooks/alerts
  body: '{"stream":"wildlife","url":"https://app.example/alerts"}'
  status: 201
  reply: '{"name":"alerts","url":"https://app.example/alerts","stream":"wildlife","batch_size":100,"format":"json","secret":"whsec_…","created_at":"2026-12-31T08:01:47.588Z","state":"active","cursor":"ce6146dabd5751d2000000000017ffff","delivered":0,"failures":0}'
- operation: get-webhook
  request: GET /v1/webhooks/alerts
  status: 200
  reply: '{"name":"alerts","url":"https://app.example/alerts","stream":"wildlife","batch_size":100,"format":"json","created_at":"2026-12-31T08:01:47.588Z","state":"active","cursor":"ce6146dabd5751d2000000000017ffff","delivered":0,"failures":0}'
- operation: list-webhooks
  request: GET /v1/webhooks
  status: 200
  reply: '{"webhooks":[{"name":"alerts","url":"https://app.example/alerts","stream":"wildlife","batch_size":100,"format":"json","created_at":"2026-12-31T08:01:47.588Z","state":"active","cursor":"ce6146dabd5751d2000000000017ffff","delivered":0,"failures":0}]}'
- operation: put-source
  request: PUT /v1/sources/blog
  body: '{"kind":"feed","url":"https://blog.example/feed.xml","paused":true}'
  status: 201
  reply: '{"kind":"feed","url":"https://blog.example/feed.xml","store":"forever","interval_seconds":900,"silence_seconds":60,"paused":true,"name":"blog","author":"feed:a2b338f3eaaa70ae7d82","created_at":"2026-12-31T08:01:47.589Z","state":"paused","status":{"since":"2026-12-31T08:01:47.58985121Z","taken":0,"accepted":0,"repeats":0,"skipped":0,"rejected":0,"connections":0}}'
- operation: get-source
  request: GET /v1/sources/blog
  status: 200
  reply: '{"kind":"feed","url":"https://blog.example/feed.xml","store":"forever","interval_seconds":900,"silence_seconds":60,"paused":true,"name":"blog","author":"feed:a2b338f3eaaa70ae7d82","created_at":"2026-12-31T08:01:47.589Z","state":"paused","status":{"since":"2026-12-31T08:01:47.58985121Z","taken":0,"accepted":0,"repeats":0,"skipped":0,"rejected":0,"connections":0}}'
- operation: list-sources
  request: GET /v1/sources
  status: 200
  reply: '{"sources":[{"kind":"feed","url":"https://blog.example/feed.xml","store":"forever","interval_seconds":900,"silence_seconds":60,"paused":true,"name":"blog","author":"feed:a2b338f3eaaa70ae7d82","created_at":"2026-12-31T08:01:47.589Z","state":"paused","status":{"since":"2026-12-31T08:01:47.58985121Z","taken":0,"accepted":0,"repeats":0,"skipped":0,"rejected":0,"connections":0}}]}'
- operation: import-sources
  request: POST /v1/sources?paused=true
  body: <opml version="2.0"><body><outline text="River news" xmlUrl="https://blog.example/news.xml"/></body></opml>
  status: 200
  reply: '{"created":["river-news"],"existing":0,"errors":[]}'
- operation: put-places
  request: POST /v1/spotlight/places
  body: |
    name,country,lat,lon,population
    Paris,FR,48.85,2.35,2100000
  status: 200
  reply: '{"accepted":1,"repeats":0,"skipped":0,"rejected":0,"errors":[]}'
- operation: put-spotlight-settings
  request: PUT /v1/spotlight/settings
  body: '{"slots":6,"balance":{"category":"new"}}'
  status: 200
  reply: '{"slots":6,"min_interval_seconds":5,"idle_seconds":60,"entry_seconds":86400,"balance":{"category":"new","min_share":0.25,"hold_seconds":30}}'
- operation: get-spotlight-settings
  request: GET /v1/spotlight/settings
  status: 200
  reply: '{"slots":6,"min_interval_seconds":5,"idle_seconds":60,"entry_seconds":86400,"balance":{"category":"new","min_share":0.25,"hold_seconds":30}}'
- operation: put-country
  request: PUT /v1/spotlight/countries/FR
  body: '{"min_population":100000}'
  status: 200
  reply: '{"min_population":100000,"extra_km":30,"centres":[]}'
- operation: get-country
  request: GET /v1/spotlight/countries/FR
  status: 200
  reply: '{"min_population":100000,"extra_km":30,"centres":[]}'
- operation: list-districts
  request: GET /v1/spotlight/districts?country=FR
  status: 200
  reply: '{"districts":[{"id":"fr-eb462c5359fc5a43","name":"Paris"}]}'
- operation: put-member
  request: PUT /v1/spotlight/members/ada
  body: '{"name":"Ada","country":"FR","lat":48.86,"lon":2.34}'
  status: 200
  reply: '{"user":"ada","name":"Ada","country":"FR","lat":48.86,"lon":2.34,"shown_to":["everyone"],"sees":["everyone"],"banned":false,"photos":[]}'
- operation: put-members
  request: POST /v1/spotlight/members
  body: |
    {"user":"bob","country":"FR","lat":48.84,"lon":2.36,"category":"new","photos":[{"id":"1","url":"https://app.example/bob.jpg","status":"approved"}]}
  status: 200
  reply: '{"accepted":1,"repeats":0,"skipped":0,"rejected":0,"errors":[]}'
- operation: edit-member
  request: PATCH /v1/spotlight/members/ada
  body: '{"category":"new"}'
  status: 200
  reply: '{"user":"ada","name":"Ada","country":"FR","lat":48.86,"lon":2.34,"shown_to":["everyone"],"sees":["everyone"],"category":"new","banned":false,"photos":[]}'
- operation: put-photo
  request: PUT /v1/spotlight/members/ada/photos/1
  body: '{"url":"https://app.example/ada.jpg","alt":"Ada by the weir"}'
  status: 200
  reply: '{"user":"ada","name":"Ada","country":"FR","lat":48.86,"lon":2.34,"shown_to":["everyone"],"sees":["everyone"],"category":"new","banned":false,"photos":[{"id":"1","url":"https://app.example/ada.jpg","alt":"Ada by the weir","status":"pending"}]}'
- operation: list-reviews
  request: GET /v1/spotlight/moderation
  status: 200
  reply: '{"photos":[{"user":"ada","id":"1","url":"https://app.example/ada.jpg","urgent":false,"since":"2026-12-31T08:01:47.612Z"}]}'
- operation: edit-photo
  request: PATCH /v1/spotlight/members/ada/photos/1
  body: '{"status":"rejected"}'
  status: 200
  reply: '{"user":"ada","name":"Ada","country":"FR","lat":48.86,"lon":2.34,"shown_to":["everyone"],"sees":["everyone"],"category":"new","banned":false,"photos":[{"id":"1","url":"https://app.example/ada.jpg","alt":"Ada by the weir","status":"rejected"}]}'
- operation: undo-photo-verdict
  request: POST /v1/spotlight/members/ada/photos/1/undo
  body: '{"expect":{"status":"rejected"}}'
  status: 200
  reply: '{"user":"ada","name":"Ada","country":"FR","lat":48.86,"lon":2.34,"shown_to":["everyone"],"sees":["everyone"],"category":"new","banned":false,"photos":[{"id":"1","url":"https://app.example/ada.jpg","alt":"Ada by the weir","status":"pending"}]}'
- operation: get-member
  request: GET /v1/spotlight/members/ada
  status: 200
  reply: '{"user":"ada","name":"Ada","country":"FR","lat":48.86,"lon":2.34,"shown_to":["everyone"],"sees":["everyone"],"category":"new","banned":false,"photos":[{"id":"1","url":"https://app.example/ada.jpg","alt":"Ada by the weir","status":"pending"}]}'
- operation: create-invitation
  request: POST /v1/spotlight/invitations
  body: '{"user":"bob"}'
  status: 201
  reply: '{"id":"i_jouliadquyjmydrwwddx","user":"bob","expires_at":"2026-12-31T08:02:17.619Z"}'
- operation: create-entry
  request: POST /v1/spotlight/entries
  body: '{"user":"ada","payment":"order-1042"}'
  status: 201
  reply: '{"id":"e_wbavphw7ieg3gk4wr6g4","user":"ada","payment":"order-1042","photo":"1","state":"waiting_for_photo","created_at":"2026-12-31T08:01:47.62Z","starts_at":null,"expires_at":"2027-01-01T08:01:47.62Z","views":0,"shown_seconds":0,"end_reason":null}'
- operation: get-entry
  request: GET /v1/spotlight/entries/$id
  status: 200
  reply: '{"id":"e_wbavphw7ieg3gk4wr6g4","user":"ada","payment":"order-1042","photo":"1","state":"waiting_for_photo","created_at":"2026-12-31T08:01:47.62Z","starts_at":null,"expires_at":"2027-01-01T08:01:47.62Z","views":0,"shown_seconds":0,"end_reason":null}'
- operation: list-entries
  request: GET /v1/spotlight/members/ada/entries
  status: 200
  reply: '{"entries":[{"id":"e_wbavphw7ieg3gk4wr6g4","user":"ada","payment":"order-1042","photo":"1","state":"waiting_for_photo","created_at":"2026-12-31T08:01:47.62Z","starts_at":null,"expires_at":"2027-01-01T08:01:47.62Z","views":0,"shown_seconds":0,"end_reason":null}]}'
- operation: get-view
  request: GET /v1/spotlight/views/bob
  status: 200
  reply: '{"district":{"id":"fr-eb462c5359fc5a43","name":"Paris","distance_km":1.331},"slots":6,"refresh_seconds":5,"as_of":"0","entries":[]}'
- operation: put-provider
  request: PUT /v1/providers/forum
  body: '{"client_id":"millrace","client_secret":"from-the-forum","auth_url":"https://app.example/authorize","token_url":"https://app.example/oauth","user_url":"https://app.example/me"}'
  status: 200
  reply: '{"name":"forum","title":"forum","client_id":"millrace","auth_url":"https://app.example/authorize","token_url":"https://app.example/oauth","user_url":"https://app.example/me","id_field":"id","name_field":"name","redirect_url":"http://127.0.0.1:8750/account/callback/forum"}'
- operation: list-providers
  request: GET /v1/providers
  status: 200
  reply: '{"providers":[{"name":"forum","title":"forum","client_id":"millrace","auth_url":"https://app.example/authorize","token_url":"https://app.example/oauth","user_url":"https://app.example/me","id_field":"id","name_field":"name","redirect_url":"http://127.0.0.1:8750/account/callback/forum"}]}'
- operation: link-identity
  request: PUT /v1/users/ada/identities/forum/17
  status: 200
  reply: '{"author":"forum:17","user":"ada","provider":"forum","identity":"17"}'
- operation: list-identities
  request: GET /v1/users/ada/identities
  status: 200
  reply: '{"identities":[{"author":"forum:17","user":"ada","provider":"forum","identity":"17"}]}'
- operation: put-site
  request: PUT /v1/sites/blog
  body: '{"kind":"webhook","url":"https://blog.example/","endpoint":"https://blog.example/comments"}'
  status: 201
  reply: '{"name":"blog","kind":"webhook","url":"https://blog.example/","endpoint":"https://blog.example/comments","secret":"whsec_…"}'
- operation: list-sites
  request: GET /v1/sites
  status: 200
  reply: '{"sites":[{"name":"blog","kind":"webhook","url":"https://blog.example/","endpoint":"https://blog.example/comments"}]}'
- operation: put-relay-settings
  request: PUT /v1/relay/settings
  body: '{"developer_terms":"Send only comments that people wrote."}'
  status: 200
  reply: '{"developer_terms":"Send only comments that people wrote."}'
- operation: get-relay-settings
  request: GET /v1/relay/settings
  status: 200
  reply: '{"developer_terms":"Send only comments that people wrote."}'
- operation: add-examples
  request: POST /v1/relay/examples
  body: |
    text,spam
    Cheap watches here,true
    Lovely photos,false
  status: 200
  reply: '{"accepted":2,"repeats":0,"skipped":0,"rejected":0,"errors":[]}'
- operation: count-examples
  request: GET /v1/relay/examples
  status: 200
  reply: '{"spam":1,"good":1,"trained":false}'
- operation: send-comment
  request: POST /api/sendcomment.json
  body: url=https://blog.example/otters&comment=Lovely+photos
  status: 200
  reply: '{"status":"success","comment_id":"1a2cb1e907c5b7h74m5ffmimqev","state":"queued"}'
- operation: send-comment-as
  request: POST /api/sendcommentas.json
  body: url=https://blog.example/otters&comment=Where+was+this&provider=forum&identity=17&name=Ada&deliver=false
  status: 200
  reply: '{"status":"success","comment_id":"1a2cb1e90803ufy5n7wcbtvupiu","state":"delivered","reason":"it was on the blog already"}'
- operation: get-comment-status
  request: GET /api/commentstatus.json?comment_id=$comment_id
  status: 200
  reply: '{"status":"success","comment_id":"1a2cb1e90803ufy5n7wcbtvupiu","state":"delivered","reason":"it was on the blog already"}'
- operation: report-comment
  request: POST /api/reportcomment.json
  body: comment_id=$comment_id
  status: 200
  reply: '{"status":"success"}'
- operation: moderate-comment
  request: PATCH /v1/comments/$comment_id
  body: '{"spam":true}'
  status: 200
  reply: '{"id":"1a2cb1e90803ufy5n7wcbtvupiu","state":"spam","reason":"a moderator marked it as spam; the blog has it already","url":"https://blog.example/otters","text":"Where was this","author":"forum:17","name":"Ada","key":"admin","reports":1,"spam_score":0,"created_at":"2026-12-31T08:01:47.648Z","version":2,"attempts":0}'
- operation: get-comment
  request: GET /v1/comments/$comment_id
  status: 200
  reply: '{"id":"1a2cb1e90803ufy5n7wcbtvupiu","state":"spam","reason":"a moderator marked it as spam; the blog has it already","url":"https://blog.example/otters","text":"Where was this","author":"forum:17","name":"Ada","key":"admin","reports":1,"spam_score":0,"created_at":"2026-12-31T08:01:47.648Z","version":2,"attempts":0}'
- operation: list-comments
  request: GET /v1/comments?state=spam
  status: 200
  reply: '{"comments":[{"id":"1a2cb1e90803ufy5n7wcbtvupiu","state":"spam","reason":"a moderator marked it as spam; the blog has it already","url":"https://blog.example/otters","text":"Where was this","author":"forum:17","name":"Ada","key":"admin","reports":1,"spam_score":0,"created_at":"2026-12-31T08:01:47.648Z","version":2,"attempts":0}]}'
- operation: edit-account
  request: PATCH /v1/relay/accounts/dan
  body: '{"disabled":true}'
  status: 200
  reply: '{"user":"dan","disabled":true,"disabled_at":"2026-12-31T08:01:47.662Z"}'
- operation: list-accounts
  request: GET /v1/relay/accounts
  status: 200
  reply: '{"accounts":[{"user":"dan","disabled":true,"disabled_at":"2026-12-31T08:01:47.662Z"}]}'
- operation: get-health
  request: GET /healthz
  status: 200
  reply: '{"status":"ok"}'
