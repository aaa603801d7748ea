import {search} from './api.js';
import {h} from './dom.js';
import {when, whole} from './format.js';

const labels = {content_warning: 'Content warning', alt: 'Image', poll: 'Poll', link: 'Link', repost: 'Reposted', quote: 'Quoted'};

export const nameOf = author => author.name || author.handle || author.id;

export const homeOf = user => `#/timelines${search({user})}`;

export const ruleLink = (stream, rule) => `#/streams/${stream}${search({rule})}`;

/** avatar is drawn here. To load an author's own would tell their server who is looking. */
export function avatar(author) {
  const hue = [...author.id].reduce((sum, character) => (sum * 31 + character.codePointAt(0)) % 360, 7);
  return h('span.avatar', {'aria-hidden': 'true', style: {'--hue': hue}}, [...nameOf(author)][0]?.toUpperCase());
}

const excerpt = ({field, pieces}) => h('p.excerpt', {class: field}, labels[field] && h('small', labels[field]),
  h('span', {dir: 'auto'}, pieces.map(piece => piece.marked ? h('mark', piece.text) : piece.text)));

const textOf = ({pieces}) => pieces.map(piece => piece.text).join('');

/** postView shows a post as the insight routes give it. A repost that repeats its original's text shows it once. */
export const postView = (post, key, ...footer) => h('article.post', {'data-key': key}, avatar(post.author), h('div',
  h('header', h('a', {href: homeOf(post.author.id)}, h('bdi', nameOf(post.author))),
    post.author.handle && h('bdi.handle', `@${post.author.handle}`), post.created_at && when(post.created_at)),
  post.excerpts.filter(each => each.field !== 'text' || !post.excerpts.some(other => other.field === 'repost' && textOf(other) === textOf(each))).map(excerpt),
  !post.excerpts.length && h('p.muted', post.repost_of ? ['A repost of ', h('bdi', post.repost_of)] : 'No text'),
  h('footer', footer)));

/** excerptsOf gives a whole post the shape that postView takes. */
export function excerptsOf(post, highlights = []) {
  const most = 2000, texts = [
    ['content_warning', post.content_warning], ['title', post.title], ['text', post.text],
    ['repost', post.repost_of?.text, 'repost_of.text'], ['quote', post.quote_of?.text, 'quote_of.text'], ['poll', post.poll?.options.join(' · ')],
    ...(post.media ?? []).slice(0, 4).map((media, i) => ['alt', media.alt || media.url, `media.${i}.alt`]),
  ];
  return texts.filter(([, text]) => text).map(([field, text, at = field]) => {
    const all = [...text], characters = all.slice(0, most), pieces = [];
    let done = 0;
    for (const {start, end} of highlights.filter(each => each.field === at).sort((a, b) => a.start - b.start)) {
      if (start < done || start >= most) continue;
      pieces.push({text: characters.slice(done, start).join('')}, {text: characters.slice(start, end).join(''), marked: true});
      done = end;
    }
    pieces.push({text: characters.slice(done).join('') + (all.length > most ? `… (${whole(all.length - most)} more)` : '')});
    return {field, pieces};
  });
}
