// Elements are built from nodes and text alone. The security policy forbids turning a string into markup.

const handlers = ['onclick', 'oninput', 'onchange', 'onsubmit', 'ontoggle', 'onerror', 'onpointermove', 'onpointerleave'];

const nodesOf = children => children.flat(Infinity)
  .filter(child => child || child === 0)
  .map(child => child instanceof Node ? child : new Text(child));

function build(create, name, children) {
  const [tag, ...classes] = name.split('.');
  const element = create(tag);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [key, value] of Object.entries(attributes)) {
    if (value === undefined || value === null || value === false) continue;
    if (handlers.includes(key)) element[key] = value;
    else if (key === 'style') for (const property in value) element.style.setProperty(property, value[property]);
    else element.setAttribute(key, value === true ? '' : value);
  }
  if (classes.length) element.classList.add(...classes);
  element.append(...nodesOf(children));
  return element;
}

/** h('a.button', {href}, 'Text') makes an element. The attributes may be left out, and empty children are. */
export const h = (name, ...children) => build(tag => document.createElement(tag), name, children);

/** svg is h for drawings. */
export const svg = (name, ...children) => build(tag => document.createElementNS('http://www.w3.org/2000/svg', tag), name, children);

/**
 * paint makes an element's children like the given ones, and keeps each node that it can, so that
 * focus, selection and animations outlast an update. A child with data-key is matched by that.
 */
export function paint(target, ...children) {
  const fresh = nodesOf(children), keyOf = node => node.dataset?.key;
  const wanted = new Set(fresh.map(keyOf)), keyed = new Map(), plain = [];
  for (const old of [...target.childNodes]) {
    if (keyOf(old) === undefined) plain.push(old);
    else if (wanted.has(keyOf(old))) keyed.set(keyOf(old), old);
    else old.remove();
  }
  const kept = fresh.map(node => {
    const old = keyOf(node) === undefined ? plain.shift() : keyed.get(keyOf(node));
    keyed.delete(keyOf(node));
    return old?.nodeName === node.nodeName ? update(old, node) : node;
  });
  const keep = new Set(kept);
  for (const old of [...target.childNodes]) if (!keep.has(old)) old.remove();
  kept.forEach((node, i) => target.childNodes[i] === node || target.insertBefore(node, target.childNodes[i] ?? null));
}

function update(old, node) {
  if (old instanceof Text) {
    if (old.data !== node.data) old.data = node.data;
    return old;
  }
  // Whether details are open, or a button is at work, is not the painter's to say.
  for (const name of old.getAttributeNames()) if (!node.hasAttribute(name) && !['open', 'aria-busy', 'tabindex'].includes(name)) old.removeAttribute(name);
  for (const {name, value} of node.attributes) {
    if (old.getAttribute(name) === value) continue;
    if (name === 'style') old.style.cssText = value;
    else old.setAttribute(name, value);
  }
  for (const name of handlers) old[name] = node[name];
  paint(old, [...node.childNodes]);
  return old;
}
