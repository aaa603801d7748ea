import {h, paint} from './dom.js';
import {keepDraft} from './drafts.js';
import {attempt, button, toast} from './parts.js';
import {settle} from './place.js';
import {withLabels} from './wording.js';

export const field = (label, control, hint) => h('label.field', h('span', label), control, hint && h('small', hint));

export const input = (name, attributes) => h('input', {name, autocomplete: 'off', autocapitalize: 'off', spellcheck: 'false', ...attributes});

/** select takes options of [value, label]. */
export const select = (name, options, chosen) => h('select', {name}, options.map(([value, label]) => h('option', {value, selected: value === chosen}, label)));

export const check = (name, value, label, hint, checked) => h('label.check', h('input', {type: 'checkbox', name, value, checked}), h('span', label, hint && h('small', hint)));

export const nameField = () => field('Name', input('name', {required: true, maxlength: 128, pattern: '[A-Za-z0-9_.:@\\-]+', title: 'Letters, digits and _ . : @ -'}),
  'Letters, digits and _ . : @ -');

/** only holds fields that apply while a test of the form's data passes. */
export const only = (applies, ...fields) => Object.assign(h('fieldset.only', fields), {applies});

/** form gives its data to submit, and shows a refusal above its buttons. What was typed stays. */
export function form(submit, fields, buttons) {
  const refusal = h('div.status');
  const element = h('form.stack', {
    onsubmit(event) {
      event.preventDefault();
      paint(refusal);
      attempt(element, () => submit(new FormData(element)), message => paint(refusal, h('p.notice.bad', {role: 'alert'}, withLabels(message, element))));
    },
    onchange: fit,
  }, fields, refusal, h('div.buttons', buttons));
  function fit() {
    for (const set of element.querySelectorAll('.only')) set.hidden = set.disabled = !set.applies(new FormData(element));
  }
  fit();
  return element;
}

export function open(title, content) {
  const dialog = h('dialog', {'aria-label': title}, h('h2', title), content(() => dialog.close()));
  dialog.addEventListener('close', () => { dialog.remove(); settle(); });
  document.body.append(dialog);
  dialog.showModal();
}

/** ask opens a form in a dialog, which closes once submit has succeeded. */
export function ask({title, action, danger, fields, submit}) {
  open(title, close => {
    const finish = () => { forgetDraft(); close(); };
    const body = form(async data => { await submit(data); finish(); }, fields,
      [h('button', {type: 'button', onclick: finish}, 'Cancel'), h('button', {class: danger ? 'danger' : 'primary'}, action)]);
    const forgetDraft = keepDraft(title, body);
    return body;
  });
}

/** destroy is a button for what cannot be undone. It asks first. */
export const destroy = (action, title, consequence, submit) =>
  button(action, () => ask({title, action, danger: true, fields: h('p', consequence), submit}), 'small risky');

/** reveal shows a secret that cannot be had again. */
export function reveal(title, advice, secret) {
  const text = input('secret', {readonly: true, value: secret, class: 'code', 'aria-label': title});
  async function copy({currentTarget}) {
    text.select();
    try {
      await navigator.clipboard.writeText(secret);
      currentTarget.textContent = 'Copied';
    } catch { // there is no clipboard without TLS
      toast('It is selected. Copy it with the keyboard.');
    }
  }
  open(title, close => h('div.stack', h('p', advice), text,
    h('div.buttons', h('button', {onclick: copy}, 'Copy'), h('button.primary', {onclick: close}, 'Done'))));
}
