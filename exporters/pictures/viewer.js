// Names reach the page only through textContent.
const MAX_CHILDREN = 250, FIRST_VIEW = 120, MAX_VIEW = 2500, MAX_LISTED = 200, MAX_DEPTH = 30;
const FEW_EDGES = 60, HUB_DEGREE = 10, PADDING = 28;
const $ = (selector) => document.querySelector(selector);
const svg = $('svg'), scene = $('#scene'), panel = $('aside');

// The tree: scopes and functions have `children`, and nodes have none.
let count = 0;
const scope = (label, facts = {}) => ({ ...facts, id: `s${count++}`, label, children: [], scopes: new Map() });
const root = scope(''), library = scope('functions'), nodes = [], functions = new Map();
for (const body of JSON.parse($('#data').textContent)) {
  const top = body.function === null ? root : scope(body.function, { ...body, name: body.function, op: 'function' });
  if (top === root) Object.assign(root, { attributes: body.attributes, details: body.details });
  else { library.children.push(top); functions.set(body.function, top); }
  const scopeOf = (parts) => parts.reduce((outer, part) => {
    if (!outer.scopes.has(part)) outer.children.push(outer.scopes.set(part, scope(part)).get(part));
    return outer.scopes.get(part);
  }, top);
  for (const node of body.nodes) {
    const parts = node.name.split('/');
    // A node goes into the scope of its own name, which is dissolved if nothing joins it.
    scopeOf(parts.length > MAX_DEPTH ? [...parts.slice(0, MAX_DEPTH), parts.slice(MAX_DEPTH).join('/')] : parts).children.push(node);
    Object.assign(node, { id: `n${count++}`, label: parts.at(-1), function: body.function, users: node.users ?? [] });
    node.inputs = node.edges.map(([index, port, shape]) => ({ source: body.nodes[index], port, shape }));
    for (const { source } of node.inputs) (source.users ??= []).push(node);
    nodes.push(node);
  }
}
if (library.children.length) root.children.push(library);

function tidy(item) {
  if (!item.children) return Object.assign(item, { size: 1, kinds: new Set([item.change]) });
  item.children = item.children.map(tidy);
  if (item.children.length === 1 && item !== root && item !== library && !item.op) {
    const [only] = item.children;
    only.label = only.children || only.isLifted ? `${item.label}/${only.label}` : item.label;
    return Object.assign(only, { isLifted: true });
  }
  while (item.children.length > MAX_CHILDREN) {
    const isLarge = (child) => child.size > nodes.length / 4, all = item.children.filter((child) => !isLarge(child));
    item.children = item.children.filter(isLarge);
    for (let start = 0; start < all.length; start += 100) {
      const children = all.slice(start, start + 100);
      item.children.push(adopt({ ...scope(`${children[0].label} … ${children.at(-1).label}`), children }));
    }
  }
  return adopt(item);
}

function adopt(item) {
  for (const child of item.children) child.parent = item;
  item.size = item.children.reduce((sum, child) => sum + child.size, 0);
  item.kinds = new Set(item.children.flatMap((child) => [...child.kinds]));
  if (item.change) item.kinds.add(item.change);
  return item;
}

const changeOf = (item) => (item.kinds.size > 1 ? 'changed' : [...item.kinds][0]);
const shownIn = (item) => item.children.flatMap((child) => (child.isOpen ? [child, ...shownIn(child)] : [child]));
const folded = () => shownIn(root).filter((item) => item.children?.length && !item.isOpen);

function unfoldLevel(limit, candidates = folded()) {
  const total = candidates.reduce((sum, item) => sum + item.children.length, shownIn(root).length);
  if (total > limit || !candidates.length) return false;
  for (const item of candidates) item.isOpen = true;
  return true;
}

function standIn(node) {
  let shown = node;
  for (let outer = node.parent; outer !== root; outer = outer.parent) if (!outer.isOpen) shown = outer;
  return shown;
}

function add(parent, tag, attributes = {}, text = '') {
  const element = document.createElementNS(parent.namespaceURI, tag);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.textContent = text;
  return parent.appendChild(element);
}

const ruler = document.createElement('canvas').getContext('2d');
ruler.font = '12px system-ui, sans-serif';
const short = (text) => (text.length > 44 ? `${text.slice(0, 16)}…${text.slice(-27)}` : text);
const noteOf = (item) => (item.children ? `${item.size} nodes` : item.op);
const titleOf = (item) => (item.children ? `${item.isOpen ? '−' : '+'} ` : '') + short(item.label);
let selected = null, bounds = { width: 1, height: 1 };

// Each scope is laid out on its own, so an edge belongs to the innermost scope that holds both its ends.
function linkScopes() {
  const pathTo = (item) => (item === root ? [root] : [...pathTo(item.parent), item]);
  const paths = new Map(nodes.map((node) => [node, pathTo(node)]));
  for (const node of nodes) {
    for (const { source, port, shape } of node.inputs.filter(({ source }) => source !== node)) {
      const from = paths.get(source), to = paths.get(node), depth = from.findIndex((item, i) => item !== to[i]);
      const v = from[depth], w = to[depth], key = `${v.id} ${w.id}`, links = (v.parent.links ??= new Map());
      if (!links.has(key)) links.set(key, { v: v.id, w: w.id, ends: [v, w], tensors: new Map(), isRemoved: true });
      if (port !== '^') links.get(key).tensors.set(`${source.id}:${port}`, shape);
      links.get(key).isRemoved &&= node.change === 'removed' || source.change === 'removed';
      for (const item of [...from.slice(depth), ...to.slice(depth)]) (item.wires ??= []).push({ source, node, port });
    }
  }
}

// The long edges of a hub, such as a scope of weights, would bury the rest and make the layout slow.
function edgesWorthDrawing(outer) {
  const links = [...(outer.links?.values() ?? [])], degrees = [new Map(), new Map()];
  for (const { ends } of links) ends.forEach((end, side) => degrees[side].set(end, (degrees[side].get(end) ?? 0) + 1));
  return links.filter((edge) => {
    if (links.length > FEW_EDGES && edge.ends.some((end, side) => degrees[side].get(end) > HUB_DEGREE)) {
      for (const end of edge.ends) end.hidden = (end.hidden ?? 0) + 1;
      return false;
    }
    edge.text = edge.tensors.size > 1 ? `${edge.tensors.size} tensors` : [...edge.tensors.values()][0];
    if (edge.text) Object.assign(edge, { width: edge.text.length * 6, height: 12, labeloffset: 4 });
    return true;
  });
}

function arrange(item) {
  const width = Math.max(ruler.measureText(titleOf(item)).width, noteOf(item).length * 6) + 20;
  if (!item.isOpen) return { width, height: 36 };
  const boxes = item.children.map((child) => ({ v: child.id, ...arrange(child) }));
  const sizes = JSON.stringify(boxes);
  if (sizes !== item.sizes && boxes.length) {
    item.drawn ??= edgesWorthDrawing(item);
    // Boxes without an edge, such as functions, would stand in one long row.
    const linked = new Set(item.drawn.flatMap((edge) => edge.ends)), loose = item.children.filter((child) => !linked.has(child));
    const spacers = loose.slice(Math.max(3, Math.round(Math.sqrt(loose.length) / 1.5))).map((child, i) => ({ v: loose[i].id, w: child.id }));
    dagreLayout(boxes, [...item.drawn, ...spacers], { nodesep: 36, ranksep: 36 }, {});
    const corners = [...boxes, ...item.drawn.filter((edge) => edge.text), ...item.drawn.flatMap((edge) => edge.points)];
    const extent = (axis, size) => corners.reduce((most, corner) => Math.max(most, corner[axis] + (corner[size] ?? 0) / 2), 0);
    Object.assign(item, { sizes, boxes, inner: { width: extent('x', 'width'), height: extent('y', 'height') } });
  }
  const inner = item.inner ?? { width: 0, height: 0 };
  return { width: Math.max(width, inner.width + 2 * PADDING), height: inner.height + PADDING + 12 };
}

function paint(outer, left, top, layers) {
  const [back, middle, extra, front] = layers;
  outer.children.forEach((item, index) => {
    const { x, y, width, height } = item.box = { ...outer.boxes[index], x: left + outer.boxes[index].x, y: top + outer.boxes[index].y };
    const kind = item.isOpen ? 'open' : `${item.children ? 'folded' : 'node'} ${changeOf(item) ?? ''}`;
    const group = item.element = add(item.isOpen ? back : front, 'g', { class: `box ${kind}`, transform: `translate(${x},${y})` });
    add(group, 'rect', { x: -width / 2, y: -height / 2, width, height, rx: item.children ? 10 : 3 });
    add(group, 'text', item.isOpen ? { x: 8 - width / 2, y: 16 - height / 2 } : { y: -2 }, titleOf(item));
    add(group, 'title', {}, item.name ?? item.label);
    group.onclick = () => wasDragged || (item.children ? toggle(item) : select(item));
    if (item.isOpen) return paint(item, x - width / 2 + PADDING, y - height / 2 + PADDING, layers);
    add(group, 'text', { y: 11, class: 'note' }, noteOf(item));
    if (item.hidden) add(group, 'text', { x: width / 2 + 14, y: 3, class: 'note' }, `⇅${item.hidden}`);
    group.onpointerenter = () => paintWires(item, extra);
    group.onpointerleave = () => extra.replaceChildren();
  });
  for (const edge of outer.drawn ?? []) {
    const kind = `edge${edge.tensors.size ? '' : ' control'}${edge.isRemoved ? ' removed' : ''}`;
    const group = add(middle, 'g', { class: kind, transform: `translate(${left},${top})` });
    const points = edge.points, at = (point) => `${point.x},${point.y}`;
    const curves = points.slice(1, -1).map((p, i) => `Q${at(p)} ${(p.x + points[i + 2].x) / 2},${(p.y + points[i + 2].y) / 2}`);
    add(group, 'path', { d: `M${at(points[0])}${curves.join('')}L${at(points.at(-1))}` });
    if (edge.text) add(group, 'text', { x: edge.x, y: edge.y + 4 }, edge.text);
  }
}

// Straight to the boxes at the other ends, across the borders of scopes.
function paintWires(item, layer) {
  const lines = new Map();
  for (const { source, node, port } of item.wires ?? []) {
    const v = standIn(source).box, w = standIn(node).box, d = `M${v.x},${v.y + 18}L${w.x},${w.y - 18}`;
    lines.set(d, lines.get(d) || port !== '^');
  }
  layer.replaceChildren();
  for (const [d, isData] of lines) add(add(layer, 'g', { class: `edge wire${isData ? '' : ' control'}` }), 'path', { d });
}

function draw() {
  root.isOpen = true;
  arrange(root);
  scene.replaceChildren();
  paint(root, 0, 0, [0, 1, 2, 3].map(() => add(scene, 'g')));
  selected?.element?.classList.add('selected');
  bounds = scene.getBBox();
}

// The view: a point of the scene appears at point * scale + (x, y).
const view = { x: 0, y: 0, scale: 1 };
function move(change) {
  Object.assign(view, change);
  scene.setAttribute('transform', `translate(${view.x},${view.y}) scale(${view.scale})`);
}

function fit(leastScale = 0) {
  const { width, height } = svg.getBoundingClientRect();
  const scale = Math.max(leastScale, Math.min(1.2, (width - 40) / bounds.width, (height - 40) / bounds.height));
  const isWhole = bounds.width * scale <= width;
  // What does not fit starts at the top of the scope that holds most of the model.
  let main = root;
  for (let inner; (inner = main.children.find((child) => child.isOpen && child.size > nodes.length / 2));) main = inner;
  const first = main.children.toSorted((a, b) => a.box.y - b.box.y || b.size - a.size)[0];
  const middle = isWhole || !first ? bounds.x + bounds.width / 2 : first.box.x;
  const top = main === root || bounds.height * scale <= height ? bounds.y : main.box.y - main.box.height / 2;
  move({ scale, x: width / 2 - middle * scale, y: 20 - top * scale });
}

function toggle(item) {
  const top = ({ x, y, height }) => ({ x, y: y - height / 2 }), before = top(item.box);
  item.isOpen = !item.isOpen && item.children.length > 0;
  draw();
  const after = top(item.box);
  move({ x: view.x + (before.x - after.x) * view.scale, y: view.y + (before.y - after.y) * view.scale });
  if (item.op) select(item);
}

function reveal(item) {
  for (let outer = item.children?.length ? item : item.parent; outer !== root; outer = outer.parent) outer.isOpen = true;
  draw();
  const { width, height } = svg.getBoundingClientRect(), scale = Math.max(view.scale, 0.9);
  const y = item.box.y - Math.max(0, item.box.height / 2 - height / 3);
  move({ scale, x: width / 2 - item.box.x * scale, y: height / 2 - y * scale });
  select(item);
}

function section(title, entries) {
  if (entries?.length) add(panel, 'h3', {}, title);
  for (const entry of entries?.slice(0, MAX_LISTED) ?? []) {
    if (typeof entry === 'string') add(panel, 'p', {}, entry);
    else add(panel, 'button', {}, entry.text).onclick = () => reveal(entry.item);
  }
  if (entries?.length > MAX_LISTED) add(panel, 'p', {}, `and ${entries.length - MAX_LISTED} more`);
}

const link = (item) => ({ item, text: `${item.name} (${item.op})${item.function && !item.children ? ` in ${item.function}` : ''}` });

function select(item) {
  selected?.element?.classList.remove('selected');
  selected = item;
  item.element?.classList.add('selected');
  panel.replaceChildren();
  add(panel, 'h2', {}, item.name ?? `${nodes.length} nodes, ${functions.size} functions`);
  section('Op', item.op && [item.op]);
  section('Difference', [item.change ?? [], item.details ?? []].flat());
  section('Attributes', item.attributes?.map(([key, value]) => `${key} = ${value}`));
  section('Inputs', item.inputs?.map(({ source, port, shape }) =>
    ({ item: source, text: port === '^' ? `^${source.name}` : `${source.name}:${port} ${shape}` })));
  section('Outputs', item.outputs);
  section('Calls', item.callees?.filter((name) => functions.has(name)).map((name) => link(functions.get(name))));
  section('Used by', item.users && [...new Set(item.users)].map(link));
  if (item !== root) return;
  section('Use', ['Click a scope to fold or unfold it, and a node for its attributes.', 'Drag or scroll to move. Ctrl and scroll zooms.',
    'Point at a box to see exactly where its edges lead. ⇅ counts those to crowded boxes, which are not drawn.']);
  for (const kind of kinds) section(kind, nodes.filter((node) => node.change === kind).map(link));
}

$('#search').oninput = ({ target }) => {
  const query = target.value.toLowerCase();
  if (!query) return select(root);
  const found = [...functions.values(), ...nodes].filter((item) => `${item.name}\n${item.op}`.toLowerCase().includes(query));
  panel.replaceChildren();
  add(panel, 'h2', {}, `${found.length} found`);
  section('Matches', found.sort((a, b) => (b.name === target.value) - (a.name === target.value)).map(link));
};
$('#search').onkeydown = ({ key }) => key === 'Enter' && $('aside button')?.click();
$('#fit').onclick = () => fit();
$('#fold').onclick = () => { for (const item of shownIn(root)) item.isOpen = false; draw(); fit(0.7); };
$('#unfold').onclick = () => {
  if (unfoldLevel(MAX_VIEW)) { draw(); fit(0.7); }
  else if (folded().length) panel.replaceChildren('The next level has too many nodes to draw at once. Click a scope instead.');
};

let wasDragged = false, pressed = null;
svg.onpointerdown = (event) => { wasDragged = false; pressed = { x: event.clientX, y: event.clientY, view: { ...view } }; };
svg.onpointermove = (event) => {
  if (!event.buttons || !pressed) return;
  const dx = event.clientX - pressed.x, dy = event.clientY - pressed.y;
  wasDragged ||= Math.hypot(dx, dy) > 4;
  if (wasDragged) move({ x: pressed.view.x + dx, y: pressed.view.y + dy });
};
svg.addEventListener('wheel', (event) => {
  event.preventDefault();
  if (!event.ctrlKey && !event.metaKey) return move({ x: view.x - event.deltaX, y: view.y - event.deltaY });
  const factor = Math.exp(-Math.max(-50, Math.min(50, event.deltaY)) / 200), { left, top } = svg.getBoundingClientRect();
  const x = event.clientX - left, y = event.clientY - top;
  move({ scale: view.scale * factor, x: x + (view.x - x) * factor, y: y + (view.y - y) * factor });
}, { passive: false });

tidy(root);
linkScopes();
const kinds = ['changed', 'removed', 'added', 'renamed'].filter((kind) => nodes.some((node) => node.change === kind));
for (const kind of kinds) add($('header'), 'span', { class: kind }, `${nodes.filter((node) => node.change === kind).length} ${kind}`);
const isWorthOpening = (item) => item !== library || root.children.length === 1 || changeOf(item);
const largest = () => folded().filter(isWorthOpening).sort((a, b) => b.size - a.size).slice(0, 1);
// A model is often one scope, which says nothing while it is folded.
while (largest()[0]?.size > nodes.length / 2 && unfoldLevel(2 * MAX_CHILDREN, largest()));
while (unfoldLevel(FIRST_VIEW, folded().filter(kinds.length ? changeOf : isWorthOpening)));
draw();
fit(0.7);
select(root);
document.body.dataset.ready = 'yes';
