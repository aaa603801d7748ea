# What the tags of some Go types do not say. See note in notes.go.

post.Post:
  required: [author, created_at, version]
  objects: [meta]
  enums:
    visibility: public followers
  fields:
    id: Your own id for it, or one that the server made.
    author: Who wrote it.
    text: What it says, as plain text.
    created_at: When it was written. Lists are in the order of arrival, and not of this.
    version: 1, and then one more for each edit.
    edited_at: When it was last edited.
    title: Its headline.
    content_warning: To be shown in place of the text until the reader asks for that.
    labels: What its author or its network says of it, such as sensitive.
    url: Its own page.
    type: The sender's own verb, such as checkin.
    lang: Its language, if it has just one.
    langs: All its languages.
    hashtags: Without the sign. If they are not sent, they are found in the text.
    mentions: Ids or handles, without the sign. If they are not sent, they are found in the text.
    cashtags: Without the sign. If they are not sent, they are found in the text.
    links: Its URLs. If they are not sent, they are found in the text.
    media: Its attachments.
    poll: The choices that it offers.
    geo: Where it was written.
    place: The named area that it was tagged with.
    reply_to: The post that it answers.
    repost_of: The post that it passes on.
    quote_of: The post that it quotes.
    conversation_id: The id of the first post of its thread.
    feeds: The feeds that it is in, beside its author's. A private one makes it followers-only.
    visibility: Who may see it. The default is public, and it cannot be changed.
    source: What brought it in.
    app: What it was written with.
    nullcast: It was made only to be shown as an advertisement.
    meta: Fields of your own.

post.Author:
  objects: [meta]
  fields:
    id: The user's id, which never changes.
    handle: The name that others mention them by.
    name: The name that is shown.
    bio: What they say of themselves.
    location: Where they say that they are.
    avatar_url: Their picture.
    verified: The app or their network vouches for them.
    bot: The account says that it is automated.
    followers_count: As it was sent. The server's own counts are in a user's counts.
    following_count: As it was sent.
    posts_count: As it was sent.
    listed_count: The lists that they are in, as it was sent.
    meta: Fields of your own.

post.Link:
  fields:
    url: As it was written.
    expanded_url: Where it leads.
    status: The HTTP status of the page there.
    title: That page's title.
    description: That page's description.

post.Media:
  objects: [meta]
  fields:
    type: Any word. Rules know image, gif and video.
    url: Where the file is.
    alt: What it shows, for screen readers.
    width: In pixels.
    height: In pixels.
    blurhash: A blurred preview, to show while it loads.
    thumbnail_url: A small copy.
    meta: Fields of your own.

post.Poll:
  fields:
    options: The text of each choice.

post.Point:
  fields:
    lat: The latitude, in degrees.
    lon: The longitude, in degrees.

post.Place:
  fields:
    id: The sender's id for it.
    name: Its short name.
    full_name: Its name with its region.
    country: An ISO 3166 alpha-2 code.
    bbox: West, south, east and north, in degrees.

post.Highlight:
  fields:
    field: The path of a text in the post, such as text, quote_of.text or media.0.alt.
    start: Where the match starts in that text, in code points from 0.
    end: The first code point after it.
    text: What lies between them.

ingest.LineError:
  fields:
    line: Its number in the body, from 1.
    reason: What is wrong with it.

native.MatchingRule:
  fields:
    id: The rule's id.
    tag: Its tag, as it was at the time.

native.Event:
  enums:
    type: post edit delete hide unhide hide_user unhide_user erase_user limit checkpoint error
    code: &codes >
      account_disabled already_reposted archive_unavailable backup_running backup_unsupported blocked blog_forbidden
      budget_exceeded cluster_unavailable comment_changed comment_gone comment_not_found comment_not_retryable
      cursor_expired cursor_unknown database_unavailable disk_full enrich_fixed entry_not_found feed_forbidden
      feed_name_taken feed_not_private fixed_field handle_taken identity_not_found identity_taken internal
      invalid_cursor invalid_feed invalid_form invalid_identity invalid_json invalid_key invalid_list
      invalid_notification invalid_opml invalid_param invalid_post invalid_profile invalid_provider invalid_ranking
      invalid_reaction invalid_request invalid_rule invalid_site invalid_source invalid_stream invalid_webhook
      invitation_expired invitation_not_found key_disabled key_invalid key_missing key_not_found key_not_tied
      key_read_only kind_fixed last_identity list_forbidden list_limit list_not_found log_unavailable member_not_found
      method_not_allowed missing_param no_place_free no_published_feed no_rules not_eligible nothing_to_undo
      notification_not_found overloaded packed_body photo_changed photo_not_found post_deleted post_exists post_hidden
      post_not_found post_not_hidden private_feed private_repost provider_forbidden provider_not_found ranking_built_in
      ranking_not_found rate_limited reference_taken relation_not_found request_ended request_not_found route_not_found
      rule_changed rule_limit rule_not_found scope_missing setting_forbidden settings_changed shutting_down site_exists
      site_not_found source_exists source_not_found starting store_behind store_damaged stream_deleted stream_forbidden
      stream_has_no_rules stream_not_found term_limit token_expired token_forbidden token_revoked too_large
      too_many_feeds too_many_kinds too_many_rankings too_many_readers too_many_webhooks unknown_format
      unknown_parameter unknown_ranking unreadable_body unsupported_encoding user_erased user_not_found version_mismatch
      webhook_not_found
  variants:
    post edit: [post, matching_rules]
    delete hide unhide hide_user unhide_user erase_user: [id]
    limit: [left_out]
    checkpoint: []
    error: [code, detail]

respond.Problem:
  enums:
    code: *codes

api.screenEvent:
  enums:
    code: *codes
  variants:
    ready: [unread]
    item: [item]
    edit: [id, item]
    delete: [id]
    counts: [id, counts, viewer]
    notification: [notification, unread]
    notification_removed: [id, unread]
    read: [unread]
    reset checkpoint: []
    error: [code, detail]

api.streamReply:
  required: [name, kind, format, deletes, rules, created_at]

api.sourceReply:
  required: [name, state, status, created_at]
