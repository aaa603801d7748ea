import {Problem, call} from '../lib/api.js';
import {h, paint} from '../lib/dom.js';
import {sentence} from '../lib/format.js';
import {field, form, input} from '../lib/forms.js';
import {debounced} from '../lib/live.js';
import {button, card} from '../lib/parts.js';
import {forPage} from '../lib/wording.js';
import {tryRule} from './trial.js';

const groups = {and: 'all of', or: 'any of', not: 'not'};

const clause = ({kind, text, parts}) => groups[kind]
  ? h('span.group', {class: kind}, h('small', groups[kind]), parts.map(clause))
  : h('code.term', {title: kind}, text);

/** underline marks the word at a position, which counts code points from 1. */
function underline(value, position) {
  const characters = [...value], before = characters.slice(0, position - 1).join(''), rest = value.slice(before.length);
  const word = rest.match(/^\S+/)?.[0] ?? '';
  return [before, h('mark', word || ' '), rest.slice(word.length)];
}

const drafts = new Map();

/** ruleEditor reads a rule as it is typed, and gives it to save, with the rule that it replaces. edit(rule) loads a saved one. */
export function ruleEditor(signal, stream, save) {
  const text = h('textarea', {name: 'value', rows: 2, required: true, spellcheck: 'false', autocapitalize: 'off', 'aria-describedby': 'verdict',
    placeholder: '(otter OR "sea lion") lang:en -zoo'});
  // The mirror lies under the text and wraps as it does, to carry the mark and to set the height.
  const mirror = h('div', {'aria-hidden': 'true'}), verdict = h('div.stack', {id: 'verdict', 'aria-live': 'polite'}), trial = h('div.stack', {id: 'trial'});
  const tag = input('tag'), title = h('span'), cancel = button('Cancel', () => load({}));
  const draftName = `${stream.name} ${stream.created_at}`;
  let editing;

  /** consult sends the rule, and gives nothing if it was refused or has been changed since. */
  async function consult(send) {
    const {value} = text;
    try {
      const reply = await send(value);
      return value === text.value ? reply : undefined;
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      if (value !== text.value || signal.aborted) return;
      const {position, message = error.message, hint} = error.errors?.[0] ?? {};
      text.ariaInvalid = String(error.code === 'invalid_rule');
      if (position) paint(mirror, underline(value, position), '\n');
      paint(verdict, h('p.notice.bad', h('span', h('b', sentence(message)), position && ` (character ${position})`, hint && h('small', sentence(forPage(hint))))));
    }
  }

  async function explain() {
    const reply = text.value.trim() && await consult(value => call('POST', '/v1/rules/explain', {value, stream: stream.name}, signal));
    if (reply) {
      paint(verdict, h('div.reading', h('small', 'Read as'), clause(reply.clause)), reply.warnings?.map(warning => h('p.notice.warn', warning)));
    }
    return reply;
  }

  const explainSoon = debounced(explain, 250);
  function typed() {
    text.ariaInvalid = null;
    paint(mirror, text.value, '\n');
    paint(trial);
    if (text.value.trim()) explainSoon();
    else paint(verdict);
  }

  function load(rule) {
    editing = rule.id ? rule : undefined;
    ({value: text.value = '', tag: tag.value = ''} = rule);
    title.textContent = editing ? 'Edit the rule' : 'New rule';
    cancel.hidden = !editing;
    typed();
  }

  async function tryOut() {
    const reply = text.reportValidity() && await consult(value => tryRule(value, stream, signal));
    if (reply) paint(trial, reply);
  }

  const tryButton = button('Try it', tryOut);
  text.oninput = typed;
  text.onbeforeinput = event => {
    if (event.inputType !== 'insertLineBreak') return;
    event.preventDefault();
    tryButton.click();
  };
  load(drafts.get(draftName) ?? {});
  editing = drafts.get(draftName)?.editing;
  signal.addEventListener('abort', () => drafts.set(draftName, {id: editing?.id, value: text.value, tag: tag.value, editing}));
  const body = form(async () => {
    if (!await explain()) return text.focus();
    const seen = editing, rule = {id: seen?.id, value: text.value, tag: tag.value};
    await save(rule, seen);
    // What was typed or loaded meanwhile stays.
    if (editing !== seen) return;
    if (rule.value === text.value && rule.tag === tag.value) load({});
    else if (seen) editing = rule;
  }, [field('Rule', h('div.editor', mirror, text)), verdict, field(['Tag ', h('small', 'optional, sent with each match')], tag)],
  [cancel, tryButton, h('button.primary', 'Save rule')]);
  return Object.assign(card({id: 'editor', title}, body, trial), {edit(rule) { load(rule); text.focus(); }});
}
