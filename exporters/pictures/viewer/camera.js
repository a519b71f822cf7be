// Panning and zooming, by mouse, touch and keyboard. A point of the scene appears at `point * scale + (x, y)`.
import { $ } from './dom.js';

export const READABLE_SCALE = 0.85;
const LARGEST_FIRST_SCALE = 1.15, MIN_SCALE = 0.005, MAX_SCALE = 4, MARGIN = 24, TOOLBAR_HEIGHT = 30;
const MOUSE_SLIP = 5, FINGER_SLIP = 16;
export const canvas = $('#canvas');
export const view = { x: 0, y: 0, scale: 1 };
let frame = canvas.getBoundingClientRect();

export function moveTo(change) {
  Object.assign(view, change);
  $('#scene').setAttribute('transform', `translate(${view.x},${view.y}) scale(${view.scale})`);
}

export const moveBy = (dx, dy) => moveTo({ x: view.x + dx, y: view.y + dy });
export const middleOfView = () => ({ x: (frame.width / 2 - view.x) / view.scale, y: (frame.height / 2 - view.y) / view.scale });

export function zoom(factor, x = frame.width / 2, y = frame.height / 2) {
  const scale = Math.min(MAX_SCALE, Math.max(MIN_SCALE, view.scale * factor)), ratio = scale / view.scale;
  moveTo({ scale, x: x + (view.x - x) * ratio, y: y + (view.y - y) * ratio });
}

export function centreOn({ x, y }, scale = view.scale < READABLE_SCALE ? 1 : view.scale) {
  moveTo({ scale, x: frame.width / 2 - x * scale, y: frame.height / 2 - y * scale });
}

export function isInView({ x, y, width, height }) {
  const fits = (middle, size, offset, room) => Math.abs(middle * view.scale + offset - room / 2) <= Math.max(1, room - size * view.scale) / 2;
  return fits(x, width, view.x, frame.width) && fits(y, height, view.y, frame.height);
}

// The part of the canvas above its buttons.
const room = () => ({ width: frame.width, height: Math.max(1, frame.height - TOOLBAR_HEIGHT) });
export const fittingScale = ({ width, height }) => Math.max(MIN_SCALE, Math.min(LARGEST_FIRST_SCALE, room().width / width, room().height / height));

// Puts the top of `box` at the top of the view and its middle at the fraction `across` of the width, as far as that
// shows nothing outside `bounds`. A side of `bounds` that fits is centred.
export function placeWithin(bounds, scale, box = bounds, across = 0.5) {
  const clamped = (wanted, middle, size, available) => {
    const centred = available / 2 - middle * scale, slack = Math.max(0, size * scale - available) / 2;
    return Math.min(centred + slack, Math.max(centred - slack, wanted));
  };
  moveTo({
    scale,
    x: clamped(across * frame.width - box.x * scale, bounds.x, bounds.width, room().width),
    y: clamped(MARGIN - (box.y - box.height / 2) * scale, bounds.y, bounds.height, room().height),
  });
}

export const fit = (bounds) => placeWithin(bounds, fittingScale(bounds));

// Keeps the middle of the view where it is, and the box that `watched` returns in view if it was.
export function keepPlaceOnResize(watched) {
  const update = () => {
    const box = watched(), wasInView = box && isInView(box), before = frame;
    frame = canvas.getBoundingClientRect();
    moveBy((frame.width - before.width) / 2, 0);
    if (wasInView && !isInView(box)) centreOn(box, view.scale);
  };
  new ResizeObserver(update).observe(canvas.parentElement);
  return update;
}

const pointers = new Map();
let travelled = 0, allowedSlip = 0;
// A drag ends with a click too, which must not select or fold anything.
export const wasDragged = () => travelled > allowedSlip;

function grip() {
  const [a, b = a] = pointers.values();
  return { x: (a.x + b.x) / 2 - frame.left, y: (a.y + b.y) / 2 - frame.top, spread: Math.hypot(a.x - b.x, a.y - b.y) };
}

canvas.addEventListener('pointerdown', (event) => {
  if (event.button !== 0) return;
  if (event.isPrimary) pointers.clear();
  allowedSlip = event.pointerType === 'mouse' ? MOUSE_SLIP : FINGER_SLIP;
  travelled = pointers.size ? Infinity : 0;
  pointers.set(event.pointerId, { x: event.clientX, y: event.clientY });
});
addEventListener('pointermove', (event) => {
  if (!pointers.has(event.pointerId)) return;
  const before = grip();
  pointers.set(event.pointerId, { x: event.clientX, y: event.clientY });
  const after = grip();
  travelled += Math.hypot(after.x - before.x, after.y - before.y);
  moveBy(after.x - before.x, after.y - before.y);
  if (before.spread && after.spread) zoom(after.spread / before.spread, after.x, after.y);
});
for (const type of ['pointerup', 'pointercancel']) addEventListener(type, (event) => pointers.delete(event.pointerId));

canvas.addEventListener('wheel', (event) => {
  event.preventDefault();
  const { deltaX, deltaY } = event;
  if (event.ctrlKey || event.metaKey) zoom(Math.exp(-Math.max(-50, Math.min(50, deltaY)) / 200), event.clientX - frame.left, event.clientY - frame.top);
  else if (event.shiftKey && !deltaX) moveBy(-deltaY, 0);
  else moveBy(-deltaX, -deltaY);
}, { passive: false });
