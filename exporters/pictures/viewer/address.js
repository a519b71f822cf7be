// The part of the address after `#`, which names a node or a body: `#node=out`, `#function=f&node=out`, `#graph`.
import { add } from './dom.js';
import { bodies, isBody } from './model.js';

// A page in a notebook has no address of its own, and must not fill the notebook's history.
const hasHistory = location.protocol !== 'about:';
const itemOfLink = new WeakMap();
export const linkedItem = (element) => itemOfLink.get(element.closest('a'));

function addressOf(item) {
  if (!item) return '#';
  const fields = [['function', item.body.function], ['node', isBody(item) ? null : item.name]].filter(([, name]) => name !== null);
  return `#${fields.map(([key, name]) => `${key}=${encodeURIComponent(name).replaceAll('%2F', '/')}`).join('&') || 'graph'}`;
}

export function addLink(parent, item, text = item.name) {
  const link = add(parent, 'a', { href: addressOf(item) }, text);
  itemOfLink.set(link, item);
  return link;
}

// Returns `item`, which is absent for the overview, and a `problem` if the address names nothing on this page.
export function readAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  if (!['graph', 'function', 'node'].some((key) => fields.has(key))) return {};
  const body = bodies.find((candidate) => candidate.function === fields.get('function'));
  if (!body) return { problem: fields.has('function') ? `There is no function '${fields.get('function')}'.` : 'This file has no graph.' };
  if (!fields.has('node')) return { item: body };
  const node = body.nodes.find((candidate) => candidate.name === fields.get('node'));
  return node ? { item: node } : { item: body, problem: `There is no node '${fields.get('node')}' here.` };
}

export function writeAddress(item) {
  const address = addressOf(item);
  if (!hasHistory || address === (location.hash || '#')) return;
  try {
    history.pushState(null, '', address);
  } catch (error) {
    // Browsers refuse hundreds of entries in a few seconds, as a key that is held down makes them.
    if (error.name !== 'SecurityError') throw error;
  }
}
