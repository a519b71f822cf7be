// Where the reader is: the body on the canvas, the selection, and the calls that led there.
import { $ } from './dom.js';
import { compared, differences, graph, isBody, mainBody } from './model.js';
import { shownIn, standIn, unfoldForFirstView, unfoldTo } from './folding.js';
import { READABLE_SCALE, centreOn, isInView, keepPlaceOnResize, moveBy, moveTo, startAt, view } from './camera.js';
import { handleOf, markOnly, paint, paintSelection } from './canvas.js';
import { addLink, writeAddress } from './address.js';
import { describe, differenceSummary } from './details.js';
import { markResult } from './results.js';

// The cursor is the box that keys act on. Unlike the selection, it can be a scope.
export const current = { body: null, selected: null, cursor: null, calls: [] };
const firstBody = differences.some((item) => item.body === mainBody) ? mainBody : differences[0]?.body ?? mainBody;
const measureCanvas = keepPlaceOnResize(() => current.cursor && handleOf(standIn(current.cursor)));
const summary = compared ? differenceSummary() : '';

export function setStatus(text = summary) {
  $('#status').textContent = text;
  $('#status').hidden = !text;
  measureCanvas();
}

// The way by which the reader came, if that leads to `body`, and otherwise the shortest one.
function callsLeadingTo(body) {
  const known = current.calls.findIndex((call) => call.node.body === body);
  if (known >= 0) return current.calls.slice(0, known);
  const call = body.callers.find(({ node }) => node === current.selected) ?? body.callers.find(({ node }) => node.body === current.body);
  if (call) return [...current.calls, call];
  const calls = [];
  for (let entrance = body.entrance; entrance; entrance = entrance.node.body.entrance) calls.unshift(entrance);
  return calls;
}

function drawTrail() {
  const trail = $('#trail'), { calls, body } = current;
  trail.replaceChildren();
  if (graph && (calls[0]?.node.body ?? body) !== graph) addLink(trail, graph);
  for (const { node } of calls) addLink(trail, node, node.body.name).title = `The call ${node.name} in ${node.body.name}`;
  addLink(trail, body).ariaCurrent = 'location';
}

function showStart() {
  const { tree, nodes, entries } = current.body;
  const changed = differences.find((item) => item.body === current.body && !isBody(item));
  const input = nodes[entries[0]?.feeds[0]?.[0]] ?? nodes.find((node) => node.part === 'input' && standIn(node).kind !== 'aside');
  const shown = shownIn(tree).filter((item) => item.kind !== 'aside');
  const top = shown.toSorted((a, b) => handleOf(a).y - handleOf(b).y)[0] ?? tree;
  const first = input ? standIn(input) : top;
  const largest = shown.reduce((most, item) => (item.size > most.size ? item : most), first);
  startAt(tree.box, handleOf(first), largest.box);
  if (changed && !isInView(standIn(changed).box)) centreOn(standIn(changed).box);
}

function repaint() {
  paint(current.body);
  paintSelection(current.selected);
  markOnly('cursor', current.cursor);
}

export function setCursor(item) {
  current.cursor = item;
  markOnly('cursor', item);
  if (item && !isInView(handleOf(item))) centreOn(handleOf(item), view.scale);
}

// Runs `change`, which folds or unfolds scopes, and keeps `anchor` at its place on the screen.
export function keepingPlaceOf(anchor, change) {
  const top = () => {
    const { x, y, height } = standIn(anchor).box;
    return { x, y: y - height / 2 };
  };
  const before = top();
  change();
  repaint();
  moveBy((before.x - top().x) * view.scale, (before.y - top().y) * view.scale);
}

export function toggle(scope) {
  keepingPlaceOf(scope, () => { scope.isOpen = !scope.isOpen; });
  setCursor(scope);
}

// Shows a node, a body or, without an item, the overview. The view moves only if the item is not in it.
export function show(item, problem) {
  const body = item?.body ?? firstBody, node = item && !isBody(item) ? item : null;
  const isNewBody = body !== current.body, isFirstVisit = !body.wasShown;
  if (isNewBody) {
    if (current.body) current.body.view = { ...view };
    Object.assign(current, { calls: callsLeadingTo(body), body });
    drawTrail();
  }
  Object.assign(current, { selected: node, cursor: null });
  setStatus(problem);
  if (isFirstVisit) unfoldForFirstView(body);
  body.wasShown = true;
  const wasHidden = node && standIn(node) !== node;
  if (wasHidden) unfoldTo(node);
  if (isNewBody || wasHidden) paint(body);
  if (isFirstVisit) showStart();
  else if (isNewBody) moveTo(body.view);
  if (node && (wasHidden || !isInView(node.box) || view.scale < READABLE_SCALE / 2)) centreOn(node.box);
  paintSelection(node);
  setCursor(node);
  describe(item, body);
  markResult(item);
  document.title = item ? `${item.name} · TensorFlow graph` : 'TensorFlow graph';
}

export function goTo(item) {
  writeAddress(item);
  show(item);
}
