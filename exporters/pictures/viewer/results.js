// The list of matches or differences. It stays in the panel while the reader steps through it.
import { $, counted } from './dom.js';
import { fillList } from './lists.js';
import { addItemRow } from './details.js';

const RESULT_ROWS = 200;
const resultList = $('#results ul');
// A search takes the place of the differences for a while, and then the reader goes on where they were.
const lastPositions = new WeakMap();
let results = { items: [], position: -1 }, resultRows = new Map();

function drawResults(start) {
  resultRows = fillList(resultList, results.items, (row, item, index) => {
    row.toggleAttribute('aria-current', index === results.position);
    addItemRow(row, item, results.body);
  }, { start, length: RESULT_ROWS });
}

function drawPosition() {
  const { items, position, nouns } = results;
  $('#results h2').textContent = (position < 0 ? '' : `${position + 1} of `) + counted(items.length, ...nouns);
  $('#previous').disabled = $('#next').disabled = !items.length;
  resultList.querySelector('[aria-current]')?.removeAttribute('aria-current');
  if (position < 0) return;
  if (!resultRows.has(position)) drawResults(position - (position % RESULT_ROWS));
  const row = resultRows.get(position), { offsetTop, offsetHeight } = row;
  row.setAttribute('aria-current', 'true');
  resultList.scrollTop = Math.min(offsetTop, Math.max(resultList.scrollTop, offsetTop + offsetHeight - resultList.clientHeight));
}

// `nouns` are the singular and the plural for the heading. Rows name their function unless it is `body`.
export function showResults(items, nouns, body) {
  lastPositions.set(results.items, results.position);
  results = { items: items ?? [], nouns, body, position: lastPositions.get(items) ?? -1 };
  $('#results').hidden = !items;
  if (!items) return;
  drawResults(0);
  resultList.scrollTop = 0;
  drawPosition();
}

// The position stays if the list does not have the item. Without an item, it goes back to the start.
export function markResult(item) {
  const position = results.items.indexOf(item);
  if (position < 0 && (item || !results.items.length)) return;
  results.position = position;
  drawPosition();
}

// The result after the current one, or with a `step` of -1 the one before it.
export function neighbouringResult(step) {
  const { items, position } = results;
  return items.at(position < 0 && step < 0 ? -1 : (position + step) % items.length);
}
