// Names reach the page only as text nodes, through these functions.

export const $ = (selector) => document.querySelector(selector);

// Appends an element in its parent's namespace, so this serves both HTML and SVG.
export function add(parent, tag, attributes = {}, ...content) {
  const element = document.createElementNS(parent.namespaceURI, tag);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.append(...content);
  return parent.appendChild(element);
}

export const shortened = (text, most = 44) => (text.length > most ? `${text.slice(0, 16)}…${text.slice(17 - most)}` : text);
export const ending = (text, most) => (text.length > most ? `…${text.slice(1 - most)}` : text);
export const counted = (count, noun, plural = `${noun}s`) => `${count} ${count === 1 ? noun : plural}`;
export const classes = (...names) => names.filter(Boolean).join(' ');
