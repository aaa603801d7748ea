// Has one of X's client libraries page through a search and its counts on a server on loopback. It prints what it got.
// Usage: node search.js PACKAGE URL KEY
import assert from "node:assert/strict";
import dns from "node:dns";
import http from "node:http";

const [name, url, token] = process.argv.slice(2);
assert.equal(new URL(url).hostname, "127.0.0.1");
// Each library has X's own host as its default. With no names resolved, none can fall back on it.
dns.lookup = (host) => assert.fail(`${name} tried to reach ${host}`);

const query = "otter -zoo";
const options = { max_results: 10, expansions: ["author_id"] };

const libraries = {
  async "twitter-api-v2"() {
    const { TwitterApi } = await import("twitter-api-v2");
    const v2 = new TwitterApi(token, { httpAgent: new http.Agent() }).v2;
    v2._prefix = `${url}/2/`;
    const read = async (paginator) => {
      const found = [];
      for await (const [tweet, page] of paginator.fetchAndIterate()) {
        found.push(`${tweet.id} ${page.includes.author(tweet).username}`);
      }
      return found;
    };
    return {
      recent: await read(await v2.search(query, options)),
      all: await read(await v2.searchAll(query, options)),
      count: (await v2.tweetCountRecent(query)).meta.total_tweet_count,
      refused: await v2.search("otter (").catch((error) => error.code),
    };
  },
  async "twitter-api-sdk"() {
    const { Client } = await import("twitter-api-sdk");
    const { tweets } = new Client(token, { base_url: url });
    const read = async (pages) => {
      const found = [];
      for await (const page of pages) {
        for (const tweet of page.data) {
          found.push(`${tweet.id} ${page.includes.users.find((user) => user.id === tweet.author_id).username}`);
        }
      }
      return found;
    };
    return {
      recent: await read(tweets.tweetsRecentSearch({ query, ...options })),
      all: await read(tweets.tweetsFullarchiveSearch({ query, ...options })),
      count: (await tweets.tweetCountsRecentSearch({ query })).meta.total_tweet_count,
      refused: await read(tweets.tweetsRecentSearch({ query: "otter (" })).catch((error) => error.status),
    };
  },
};

console.log(JSON.stringify(await libraries[name]()));
