// Chooses what is on the screen when a body is first shown.
import { differences, isBody } from './model.js';
import { shownIn, standIn } from './folding.js';
import { READABLE_SCALE, centreOn, fit, fittingScale, isInView, moveTo, placeWithin, view } from './camera.js';
import { handleOf } from './canvas.js';

const ENOUGH_BOXES = 8, WORTH_OF_INPUT = 4, WORTH_OF_FULL_SIZE = 2;

// An input can stand far from everything else. So several views are tried, and the fullest one is taken.
function startNearInput({ tree, nodes, entries }) {
  const shown = shownIn(tree).filter((item) => item.kind !== 'aside');
  const largest = shown.reduce((most, item) => (item.size > most.size ? item : most), shown[0] ?? tree);
  // A loop's first argument is only its counter, so one that leads into the largest scope is preferred.
  const inputs = nodes.filter((node) => node.part === 'input' && standIn(node).kind !== 'aside');
  const input = nodes[entries[0]?.feeds[0]?.[0]] ?? inputs.find((node) => node.uses.some((edge) => standIn(edge.target) === largest)) ?? inputs[0];
  const first = input ? standIn(input) : shown.toSorted((a, b) => handleOf(a).y - handleOf(b).y)[0] ?? tree;
  const users = input?.uses.slice(0, 3).map((edge) => standIn(edge.target)) ?? [];
  let best = { worth: -1 };
  for (const scale of [1, READABLE_SCALE]) {
    for (const anchor of [first, ...users, largest]) {
      for (const across of [0.5, 0.2, 0.8]) {
        placeWithin(tree.box, scale, handleOf(anchor), across);
        const visible = shown.filter((item) => isInView(handleOf(item)));
        const worth = Math.min(visible.length, ENOUGH_BOXES) + WORTH_OF_INPUT * visible.includes(first) + WORTH_OF_FULL_SIZE * (scale === 1);
        if (worth > best.worth) best = { worth, view: { ...view } };
      }
    }
  }
  moveTo(best.view);
}

export function showFirstView(body) {
  if (fittingScale(body.tree.box) >= READABLE_SCALE) fit(body.tree.box);
  else startNearInput(body);
  const changed = differences.find((item) => item.body === body && !isBody(item));
  if (changed && !isInView(standIn(changed).box)) centreOn(standIn(changed).box);
}
