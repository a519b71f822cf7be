// Where the reader is: the body on the canvas, the selection, and the calls that led there.
import { $, add } from './dom.js';
import { compared, differences, isBody, mainBody } from './model.js';
import { standIn, unfoldForFirstView, unfoldTo } from './folding.js';
import { READABLE_SCALE, centreOn, isInView, keepPlaceOnResize, moveBy, moveTo, view } from './camera.js';
import { handleOf, markOnly, paint, paintSelection } from './canvas.js';
import { addLink, writeAddress } from './address.js';
import { describe, differenceSummary } from './details.js';
import { showFirstView } from './first_view.js';

const LAST_CALLS_SHOWN = 3;

// The cursor is the box that keys act on. Unlike the selection, it can be a scope.
export const current = { body: null, selected: null, cursor: null, calls: [] };
const changedBodies = differences.filter((item) => !isBody(item)).map((node) => node.body);
const firstBody = changedBodies.includes(mainBody) ? mainBody : changedBodies[0] ?? differences[0]?.body ?? mainBody;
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
  calls.forEach(({ node }, index) => {
    const isShown = index === 0 || index >= calls.length - LAST_CALLS_SHOWN;
    if (isShown) addLink(trail, node, node.body.name).title = `The call ${node.name} in ${node.body.name}`;
    else if (index === 1) add(trail, 'span', {}, '…');
  });
  addLink(trail, body).ariaCurrent = 'location';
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
export function show(item, { problem, keepView } = {}) {
  const body = item?.body ?? firstBody, node = item && !isBody(item) ? item : null;
  const isNewBody = body !== current.body, isFirstVisit = !body.wasShown;
  if (isNewBody) {
    if (current.body) current.body.view = { ...view };
    Object.assign(current, { calls: callsLeadingTo(body), body });
    drawTrail();
  }
  Object.assign(current, { selected: node, cursor: node });
  setStatus(problem);
  if (isFirstVisit) unfoldForFirstView(body);
  body.wasShown = true;
  const wasHidden = node && standIn(node) !== node;
  if (wasHidden) unfoldTo(node);
  if (isNewBody || wasHidden) paint(body);
  if (isFirstVisit) showFirstView(body);
  else if (isNewBody) moveTo(body.view);
  if (node && !keepView && (wasHidden || !isInView(node.box) || view.scale < READABLE_SCALE / 2)) centreOn(node.box);
  paintSelection(node);
  markOnly('cursor', node);
  describe(item, body);
  document.title = item ? `${item.name} · TensorFlow graph` : 'TensorFlow graph';
}

export function goTo(item, options) {
  writeAddress(item);
  show(item, options);
}
