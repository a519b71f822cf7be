// Connects clicks and keys to what they do, and starts the page.
import { $ } from './dom.js';
import { differences } from './model.js';
import { foldAll, isAllUnfolded, shownIn, standIn, unfoldLevel } from './folding.js';
import { canvas, centreOn, fit, isInView, middleOfView, moveBy, wasDragged, zoom } from './camera.js';
import { handleOf, itemAt } from './canvas.js';
import { search } from './search.js';
import { linkedItem, readAddress } from './address.js';
import { markResult, neighbouringResult, showResults } from './results.js';
import { current, goTo, keepingPlaceOf, setCursor, setStatus, show, toggle } from './navigation.js';

const PAN_STEP = 80, ZOOM_STEP = 1.25;
const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const searchBox = $('#search');

function updateResults() {
  if (searchBox.value.trim()) return showResults(search(searchBox.value, current.body), ['match', 'matches'], current.body);
  showResults(differences.length ? differences : null, ['difference'], current.body);
}

function clearSearch() {
  searchBox.value = '';
  updateResults();
}

// Following a link in the details does not come through here, so that the reader keeps their place in the results.
function select(item, options) {
  goTo(item, options);
  markResult(item);
}

function stepThroughResults(step) {
  const item = neighbouringResult(step);
  if (item) select(item);
}

function showPanel(isShown) {
  $('#panel').hidden = !isShown;
  $('#toggle-panel').setAttribute('aria-expanded', isShown);
}

// The shown box with the least `cost`, which gets its offset from `point` and is Infinity for one that is ruled out.
function cheapestBox(point, cost = Math.hypot) {
  let best = null, least = Infinity;
  for (const item of shownIn(current.body.tree)) {
    const { x, y } = handleOf(item), value = cost(x - point.x, y - point.y);
    if (value < least) [best, least] = [item, value];
  }
  return best;
}

// The box that the reader is looking at.
function focalBox() {
  const cursor = current.cursor && standIn(current.cursor);
  return cursor && isInView(handleOf(cursor)) ? cursor : cheapestBox(middleOfView());
}

function moveCursor([dx, dy]) {
  const from = focalBox();
  const next = from && from === current.cursor ? cheapestBox(handleOf(from), (x, y) => {
    const ahead = x * dx + y * dy, aside = Math.abs(x * dy - y * dx);
    // Boxes stand in rows, so a step up or down goes to the next row, and a step sideways stays in this one.
    return ahead > 1 ? ahead + aside * (dy ? 0.25 : 10) : Infinity;
  }) : from;
  if (next?.members) setCursor(next);
  else if (next) select(next);
}

function enter(item) {
  if (item?.members) toggle(item);
  else if (item?.calls.length) goTo((item.calls.find((call) => call.attribute === 'body') ?? item.calls[0]).callee);
}

function foldAroundCursor() {
  const scope = current.cursor && standIn(current.cursor).parent;
  if (scope?.parent) toggle(scope);
}

function returnToCaller() {
  if (current.calls.length) goTo(current.calls.at(-1).node);
  canvas.focus();
}

function changeFolding(change) {
  const anchor = focalBox();
  if (anchor) keepingPlaceOf(anchor, change);
  if (anchor && !isInView(handleOf(standIn(anchor)))) centreOn(handleOf(standIn(anchor)));
}

function unfoldMore() {
  if (isAllUnfolded(current.body)) return setStatus('Everything is unfolded.');
  changeFolding(() => setStatus(unfoldLevel(current.body) ? undefined : 'The next level has too many boxes to draw at once. Click a scope to open it.'));
}

const CLICKS = {
  overview: () => { showPanel(true); clearSearch(); select(null); },
  'toggle-panel': () => showPanel($('#panel').hidden),
  'zoom-in': () => zoom(ZOOM_STEP),
  'zoom-out': () => zoom(1 / ZOOM_STEP),
  fit: () => fit(current.body.tree.box),
  unfold: unfoldMore,
  fold: () => changeFolding(() => foldAll(current.body)),
  previous: () => stepThroughResults(-1),
  next: () => stepThroughResults(1),
};
for (const [id, action] of Object.entries(CLICKS)) $(`#${id}`).addEventListener('click', action);

canvas.addEventListener('click', (event) => {
  const item = itemAt(event.target);
  if (!item || wasDragged()) return;
  // The second click of a double click must not fold what the first one opened.
  if (event.detail === 2) return item === current.selected && enter(item);
  if (item.members) toggle(item);
  else select(item, { keepView: true });
});

document.addEventListener('click', (event) => {
  const item = linkedItem(event.target);
  if (!item || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (event.target.closest('#results')) select(item);
  else goTo(item);
  // The link may be gone with the old text. Someone who got there by Tab goes on from the top of the new one.
  const isByKeyboard = event.detail === 0;
  if (!event.target.isConnected) (isByKeyboard ? $('#details') : canvas).focus();
});

searchBox.addEventListener('input', () => { showPanel(true); updateResults(); });

const SEARCH_KEYS = {
  Enter: (event) => stepThroughResults(event.shiftKey ? -1 : 1),
  ArrowDown: CLICKS.next,
  ArrowUp: CLICKS.previous,
  Escape: () => { clearSearch(); canvas.focus(); },
};
const PAGE_KEYS = {
  '/': () => { searchBox.focus(); searchBox.select(); },
  '+': CLICKS['zoom-in'],
  '=': CLICKS['zoom-in'],
  '-': CLICKS['zoom-out'],
  0: CLICKS.fit,
  n: CLICKS.next,
  p: CLICKS.previous,
  Escape: returnToCaller,
};
const VIEW_KEYS = {
  ...PAGE_KEYS,
  ...Object.fromEntries(Object.entries(DIRECTIONS).map(([key, [dx, dy]]) => [
    key, (event) => (event.shiftKey ? moveCursor([dx, dy]) : moveBy(-dx * PAN_STEP, -dy * PAN_STEP)),
  ])),
  PageUp: () => moveBy(0, canvas.parentElement.clientHeight - PAN_STEP),
  PageDown: () => moveBy(0, PAN_STEP - canvas.parentElement.clientHeight),
};
const CANVAS_KEYS = {
  ...VIEW_KEYS,
  Enter: (event) => (event.shiftKey ? foldAroundCursor() : enter(current.cursor && standIn(current.cursor))),
};

// The arrow keys scroll the panel, and Enter belongs to a button or a link that has the focus.
function keysFor(target) {
  if (target === searchBox) return SEARCH_KEYS;
  if (target === canvas || target === document.body) return CANVAS_KEYS;
  return target.closest('#panel') ? PAGE_KEYS : VIEW_KEYS;
}

// Only a key that has a meaning here is kept from the browser.
document.addEventListener('keydown', (event) => {
  const { target, key } = event;
  const action = keysFor(target)[key?.length === 1 ? key.toLowerCase() : key];
  if (!action || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  event.preventDefault();
  if (target === document.body || key in DIRECTIONS && target !== searchBox) canvas.focus();
  action(event);
});

function followAddress() {
  const { item, problem } = readAddress();
  show(item, { problem });
  markResult(item);
}

addEventListener('popstate', followAddress);
followAddress();
updateResults();
markResult(readAddress().item);
document.body.dataset.ready = 'yes';
