// Gives each shown box its place. Every scope is laid out on its own, so opening one costs little.
import { counted, ending, shortened } from './dom.js';
import { CONTROL, changeOf, nodesIn, originOf } from './model.js';

export const BOX_HEIGHT = 40, HEADING_HEIGHT = 26;
const PADDING = 18, FEW_LINKS = 60, HUB_DEGREE = 10;
const CHANGE_SIGNS = { added: '+ ', removed: '− ', changed: '~ ', renamed: '= ' };

const ruler = document.createElement('canvas').getContext('2d');
function textWidth(text, size) {
  ruler.font = `${size}px system-ui, sans-serif`;
  return ruler.measureText(text).width;
}

// TensorFlow's names for parameters are long and differ at the end. The name of a variable says more.
function parameterLabel(node) {
  const origin = node.part === 'weight' ? originOf(node) : node;
  return ending(origin.parameterName ?? origin.name, origin === node ? 22 : 30);
}

export function titleOf(item) {
  if (item.members) return `${item.isOpen ? '▾' : '▸'} ${shortened(item.label)}`;
  const label = item.index === undefined ? shortened(item.label, item.part === 'weight' ? 30 : 44) : parameterLabel(item);
  return (CHANGE_SIGNS[changeOf(item)] ?? '') + label;
}

function scopeNote(scope) {
  const ops = new Set(nodesIn(scope).filter((node) => node.part !== 'weight').map((node) => node.op));
  return ops.size && ops.size <= 2 ? [...ops].join(', ') : counted(scope.size, 'node');
}

export function noteOf(item) {
  if (item.members) return (item.note ??= shortened(scopeNote(item)));
  const op = item.index === undefined ? shortened(item.op) : `${item.op} ${item.index}`;
  return item.part === 'input' || item.part === 'output' ? `${item.part.toUpperCase()} · ${op}` : op;
}

// A link stands for all edges between two members of one scope: the innermost that holds both ends of each.
function linkMembers(body) {
  for (const edge of body.nodes.flatMap((node) => node.edges)) {
    let from = edge.source, to = edge.target;
    while (from.parent !== to.parent) {
      if (from.depth >= to.depth) from = from.parent;
      else to = to.parent;
    }
    if (from === to) continue;
    const links = (from.parent.links ??= new Map()), key = `${from.id} ${to.id}`;
    if (!links.has(key)) links.set(key, { v: from.id, w: to.id, from, to, edges: [] });
    edge.link = links.get(key);
    edge.link.edges.push(edge);
  }
}

function describeLink(link) {
  const { edges } = link;
  const tensors = new Map(edges.filter((edge) => edge.port !== CONTROL).map((edge) => [`${edge.source.id}:${edge.port}`, edge.shape]));
  link.isControl = tensors.size === 0;
  link.change = edges.every((edge) => edge.change === edges[0].change) ? edges[0].change : '';
  // A weight stands beside its first user. An edge from there to another user is not the flow of data.
  link.isShared = link.from.members && link.from.kind !== 'aside' && edges.every((edge) => edge.source.part === 'weight');
  link.text = tensors.size > 1 ? `${tensors.size} tensors` : [...tensors.values()][0];
  if (link.text) Object.assign(link, { width: textWidth(link.text, 11), height: 12, labeloffset: 6 });
}

// The many long links of a hub would bury the rest and make the layout slow. Its shortest one keeps it in its place.
function linksOfHubs(links) {
  const bundles = new Map(), span = ({ from, to }) => Math.abs(to.order - from.order);
  for (const link of links) {
    for (const key of [`from ${link.v} ${link.isControl}`, `to ${link.w} ${link.isControl}`]) {
      if (!bundles.has(key)) bundles.set(key, []);
      bundles.get(key).push(link);
    }
  }
  const crowded = [...bundles.values()].filter((bundle) => bundle.length > HUB_DEGREE), found = new Set(crowded.flat());
  for (const bundle of crowded) found.delete(bundle.reduce((a, b) => (span(b) < span(a) ? b : a)));
  return found;
}

function linksWorthDrawing(scope) {
  const all = [...(scope.links?.values() ?? [])];
  all.forEach(describeLink);
  // The saver takes every variable, which goes without saying.
  const links = all.filter(({ to, edges }) => !(to.kind === 'aside' && edges.every(({ source }) => source.part === 'weight' && !source.isSetup)));
  const isCrowded = links.length > FEW_LINKS, ofHubs = isCrowded ? linksOfHubs(links) : new Set();
  return links.filter((link) => {
    const { from, to, isControl } = link;
    const ofWeight = link.edges.every(({ source, target }) => source.part === 'weight' || target.part === 'weight');
    link.isDrawn = !ofHubs.has(link) && !(ofWeight && from.order > to.order) && !(isCrowded && link.isShared && !isControl);
    // A function's last node waits for every read of a variable. That is not worth a mark on each layer.
    if (!link.isDrawn && !(isControl && ofWeight)) for (const end of [from, to]) end.undrawn = (end.undrawn ?? 0) + 1;
    return link.isDrawn;
  });
}

// Boxes without a link would stand in one long row. Invisible links make a grid of them.
function spacers(scope) {
  const linked = new Set(scope.drawn.flatMap(({ from, to }) => [from, to]));
  const loose = scope.members.filter((item) => !linked.has(item));
  const columns = Math.max(3, Math.round(Math.sqrt(loose.length) / 1.5));
  return loose.slice(columns).map((item, index) => ({ v: loose[index].id, w: item.id }));
}

function measure(item) {
  const width = Math.max(textWidth(titleOf(item), 13), textWidth(noteOf(item), 11)) + 26;
  if (!item.isOpen) return { width, height: BOX_HEIGHT };
  const boxes = item.members.map((member) => ({ v: member.id, ...measure(member) }));
  const sizes = JSON.stringify(boxes);
  if (sizes !== item.sizes) {
    item.drawn ??= linksWorthDrawing(item);
    if (boxes.length) dagreLayout(boxes, [...item.drawn, ...spacers(item)], { nodesep: 28, ranksep: 22 }, {});
    const corners = [...boxes, ...item.drawn.filter((link) => link.text), ...item.drawn.flatMap((link) => link.points)];
    const extent = (axis, size) => corners.reduce((most, corner) => Math.max(most, corner[axis] + (corner[size] ?? 0) / 2), 0);
    Object.assign(item, { sizes, boxes, inner: { width: extent('x', 'width'), height: extent('y', 'height') } });
  }
  return { width: Math.max(width, item.inner.width + 2 * PADDING), height: item.inner.height + HEADING_HEIGHT + 2 * PADDING };
}

// A `box` has its centre at `x` and `y`. The members and links of a scope are placed relative to its `origin`.
function place(item, box) {
  item.box = box;
  if (!item.isOpen) return;
  const origin = item.origin = { x: box.x - item.inner.width / 2, y: box.y - box.height / 2 + HEADING_HEIGHT + PADDING };
  item.members.forEach((member, index) => {
    const { x, y, width, height } = item.boxes[index];
    place(member, { x: origin.x + x, y: origin.y + y, width, height });
  });
}

export function layOut(body) {
  if (!body.isLinked) linkMembers(body);
  body.isLinked = true;
  place(body.tree, { x: 0, y: 0, ...measure(body.tree) });
}
