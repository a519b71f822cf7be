// Draws one body as SVG.
import { $, add, classes } from './dom.js';
import { CONTROL, changeOf, nodesIn } from './model.js';
import { standIn } from './folding.js';
import { BOX_HEIGHT, HEADING_HEIGHT, layOut, noteOf, titleOf } from './layout.js';

const layers = Object.fromEntries(['scopes', 'links', 'selection', 'hover', 'boxes'].map((name) => [name, add($('#scene'), 'g')]));
const itemOfElement = new WeakMap();
export const itemAt = (element) => itemOfElement.get(element.closest('.box, .heading'));

// What one clicks or points at: a box, or the heading of an open scope.
export function handleOf({ box, isOpen }) {
  return isOpen ? { x: box.x, y: box.y - (box.height - HEADING_HEIGHT) / 2, width: Math.min(box.width, 200), height: HEADING_HEIGHT } : box;
}

function addHandle(item, layer, kind, rect) {
  const group = item.element = add(layer, 'g', { class: kind, transform: `translate(${item.box.x},${item.box.y})` });
  itemOfElement.set(group, item);
  add(group, 'title', {}, item.name ?? item.label);
  add(group, 'rect', rect);
  return group;
}

function paintOpenScope(scope) {
  const { x, y, width, height } = scope.box;
  add(add(layers.scopes, 'g', { class: 'open' }), 'rect', { x: x - width / 2, y: y - height / 2, width, height, rx: 8 });
  const heading = addHandle(scope, layers.scopes, 'heading', { x: -width / 2, y: -height / 2, width, height: HEADING_HEIGHT, rx: 8 });
  add(heading, 'text', { y: 18 - height / 2 }, titleOf(scope));
  paintMembers(scope);
}

function paintBox(item) {
  const { width, height } = item.box, isEnd = item.part === 'input' || item.part === 'output';
  const kind = item.members ? classes('folded', item.kind) : classes('node', item.part, item.calls.length && 'call');
  const rect = { x: -width / 2, y: -height / 2, width, height, rx: isEnd ? height / 2 : item.members ? 8 : 2 };
  const group = addHandle(item, layers.boxes, classes('box', kind, changeOf(item)), rect);
  add(group, 'text', { y: -2 }, titleOf(item));
  add(group, 'text', { y: 13, class: 'note' }, noteOf(item));
}

// A link meets an open scope in the middle of its top or bottom, and goes on from there inside.
function pointsOf({ from, to, points }) {
  const { origin } = from.parent, placed = points.map(({ x, y }) => ({ x: origin.x + x, y: origin.y + y }));
  const top = ({ box }, inset) => ({ x: box.x, y: box.y - box.height / 2 + inset });
  const bottom = ({ box }) => ({ x: box.x, y: box.y + box.height / 2 });
  if (from.isPort) placed[0] = top(from.parent, HEADING_HEIGHT);
  if (to.isPort) placed[placed.length - 1] = bottom(to.parent);
  if (from.isOpen && from.order < to.order) placed[0] = bottom(from);
  if (to.isOpen && from.order < to.order) placed[placed.length - 1] = top(to, 0);
  return placed;
}

function pathOf(link) {
  const points = pointsOf(link), at = ({ x, y }) => `${x},${y}`;
  const curves = points.slice(1, -1).map((p, i) => `Q${at(p)} ${(p.x + points[i + 2].x) / 2},${(p.y + points[i + 2].y) / 2}`);
  return `M${at(points[0])}${curves.join('')}L${at(points.at(-1))}`;
}

function paintMembers(scope) {
  for (const item of scope.members) (item.isOpen ? paintOpenScope : paintBox)(item);
  for (const link of scope.drawn) {
    const group = add(layers.links, 'g', { class: classes('edge', link.isControl && 'control', link.isShared && 'shared', link.to.isPort && 'leaving', link.change) });
    add(group, 'path', { d: pathOf(link) });
    if (link.text) add(group, 'text', { x: scope.origin.x + link.x, y: scope.origin.y + link.y + 4 }, link.text);
  }
}

// A wire shows one edge from end to end. It follows the links that are drawn, or else takes the direct way.
function wirePath({ source, target, route }) {
  const from = standIn(source), to = standIn(target);
  if (from === to) return from === source && from === target ? `M${from.box.x + from.box.width / 2},${from.box.y + 10}c36,12 36,-32 0,-20` : null;
  const links = route.filter((link) => link.from.parent.isOpen && standIn(link.from) === link.from);
  if (links.every((link) => link.isDrawn) && links[0].from === from && links.at(-1).to === to) return links.map(pathOf).join('');
  const [x1, y1, x2, y2] = [from.box.x, from.box.y + BOX_HEIGHT / 2, to.box.x, to.box.y - BOX_HEIGHT / 2];
  const bend = Math.min(120, Math.max(30, Math.abs(y2 - y1) / 2));
  return `M${x1},${y1}C${x1},${y1 + bend} ${x2},${y2 - bend} ${x2},${y2}`;
}

function paintWires(item, layer) {
  const wires = new Map();
  for (const edge of item ? nodesIn(item).flatMap((node) => [...node.edges, ...node.uses]) : []) {
    const path = wirePath(edge);
    if (path && (!wires.has(path) || edge.port !== CONTROL)) wires.set(path, edge);
  }
  layer.replaceChildren();
  for (const [d, { port, change }] of wires) add(add(layer, 'g', { class: classes('edge wire', port === CONTROL && 'control', change) }), 'path', { d });
}

export function markOnly(name, item) {
  $(`#scene .${name}`)?.classList.remove(name);
  if (item) standIn(item).element.classList.add(name);
}

export function paintSelection(node) {
  markOnly('selected', node);
  paintWires(node, layers.selection);
}

export function paint(body) {
  layOut(body);
  for (const layer of Object.values(layers)) layer.replaceChildren();
  paintMembers(body.tree);
}

layers.boxes.addEventListener('pointerover', (event) => {
  if (event.pointerType === 'mouse') paintWires(itemAt(event.target), layers.hover);
});
layers.boxes.addEventListener('pointerout', () => layers.hover.replaceChildren());
