// Which scopes are open.
import { changeOf, differences } from './model.js';

const FEW_BOXES = 24, FEW_BOXES_IN_A_DIFFERENCE = 50, MOST_BOXES = 2500;

export const shownIn = (scope) => scope.members.flatMap((item) => (item.isOpen ? [item, ...shownIn(item)] : [item]));
const foldedIn = (body) => shownIn(body.tree).filter((item) => item.members && !item.isOpen);

// The item itself, or the outermost folded scope that hides it.
export function standIn(item) {
  let shown = item;
  for (let outer = item.parent; outer; outer = outer.parent) if (!outer.isOpen) shown = outer;
  return shown;
}

export function unfoldTo(item) {
  for (let outer = item.parent; outer; outer = outer.parent) outer.isOpen = true;
}

export function foldAll(body) {
  for (const item of shownIn(body.tree)) item.isOpen = false;
}

// Opens all of `scopes`, unless that would show more than `limit` boxes.
function unfoldEach(body, scopes, limit) {
  const total = scopes.reduce((sum, scope) => sum + scope.members.length, shownIn(body.tree).length);
  if (total > limit) return false;
  for (const scope of scopes) scope.isOpen = true;
  return scopes.length > 0;
}

export const isAllUnfolded = (body) => foldedIn(body).length === 0;
export const unfoldLevel = (body) => unfoldEach(body, foldedIn(body), MOST_BOXES);

export function unfoldForFirstView(body) {
  const worthOpening = () => foldedIn(body).filter((scope) => scope.kind === 'names' || scope.kind === 'stretch');
  if (differences.some((item) => item.body === body && item !== body)) {
    while (unfoldEach(body, worthOpening().filter((scope) => changeOf(scope) === 'changed'), FEW_BOXES_IN_A_DIFFERENCE));
  }
  while (unfoldEach(body, worthOpening(), FEW_BOXES));
}
