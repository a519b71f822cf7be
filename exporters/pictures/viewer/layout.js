// Gives each shown box its place. Every scope is laid out on its own, so opening one costs little.
import { counted, ending, shortened } from './dom.js';
import { changeOf, nodesIn, originOf } from './model.js';
import { linkMembers, linksWorthDrawing } from './links.js';

export const BOX_HEIGHT = 40, HEADING_HEIGHT = 26;
const PADDING = 18;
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
  return scope.kind === 'names' && ops.size && ops.size <= 2 ? [...ops].join(', ') : counted(scope.size, 'node');
}

function kindOf(item) {
  if (item.members) return (item.note ??= shortened(scopeNote(item)));
  const op = item.index === undefined ? shortened(item.op) : `${item.op} ${item.index}`;
  return item.part === 'input' || item.part === 'output' ? `${item.part.toUpperCase()} · ${op}` : op;
}

export const noteOf = (item) => kindOf(item) + (item.undrawn ? `  ⇅${item.undrawn}` : '');

// Invisible links keep the ports above and below all boxes, and make a grid of boxes that would stand in one long row.
function spacers(scope) {
  const sources = new Set(scope.drawn.map((link) => link.from)), targets = new Set(scope.drawn.map((link) => link.to));
  const loose = scope.members.filter((item) => !sources.has(item) && !targets.has(item));
  const columns = Math.max(3, Math.round(Math.sqrt(loose.length) / 1.5));
  const pairs = loose.slice(columns).map((item, index) => [loose[index], item]);
  for (const [above, below] of pairs) {
    sources.add(above);
    targets.add(below);
  }
  for (const item of scope.members) {
    if (scope.entry && !targets.has(item)) pairs.push([scope.entry, item]);
    if (scope.exit && !sources.has(item)) pairs.push([item, scope.exit]);
  }
  return pairs.map(([above, below]) => ({ v: above.id, w: below.id }));
}

function arrange(scope, boxes) {
  for (const link of scope.drawn) {
    // Real links pull harder than spacers, so that a constant stays beside its user.
    link.weight = 4;
    if (link.text) Object.assign(link, { width: textWidth(link.text, 11), height: 12, labeloffset: 6 });
  }
  const ports = [scope.entry, scope.exit].filter(Boolean).map((port) => ({ v: port.id, width: 1, height: 1 }));
  if (boxes.length) dagreLayout([...boxes, ...ports], [...scope.drawn, ...spacers(scope)], { nodesep: 28, ranksep: 22 }, {});
  const corners = [...boxes, ...scope.drawn.filter((link) => link.text), ...scope.drawn.flatMap((link) => link.points)];
  const extent = (axis, size) => corners.reduce((most, corner) => Math.max(most, corner[axis] + (corner[size] ?? 0) / 2), 0);
  Object.assign(scope, { boxes, inner: { width: extent('x', 'width'), height: extent('y', 'height') } });
}

function measure(item) {
  const width = Math.max(textWidth(titleOf(item), 13), textWidth(noteOf(item), 11)) + 26;
  if (!item.isOpen) return { width, height: BOX_HEIGHT };
  item.drawn ??= linksWorthDrawing(item);
  const boxes = item.members.map((member) => ({ v: member.id, ...measure(member) }));
  const sizes = JSON.stringify(boxes);
  if (sizes !== item.sizes) arrange(item, boxes);
  item.sizes = sizes;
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
