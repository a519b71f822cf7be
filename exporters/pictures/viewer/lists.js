// Long lists, of which only a stretch is drawn until the reader asks for the rest.
import { add } from './dom.js';

// Fills `list` with `length` rows from `start`, and returns the row of each index that is drawn.
export function fillList(list, entries, fillRow, { start = 0, length }) {
  const rows = new Map();
  let from = start, to = entries.length <= start + length + 2 ? entries.length : start + length;
  const addRest = (count, text, firstRevealed, reveal) => {
    if (!count) return;
    add(add(list, 'li'), 'button', {}, text).onclick = () => {
      reveal();
      draw();
      rows.get(firstRevealed).querySelector('a')?.focus();
    };
  };
  const draw = () => {
    list.replaceChildren();
    addRest(from, `Show the first ${from}`, from - 1, () => { from = 0; });
    for (let index = from; index < to; index++) {
      rows.set(index, add(list, 'li'));
      fillRow(rows.get(index), entries[index], index);
    }
    addRest(entries.length - to, `Show ${entries.length - to} more`, to, () => { to = entries.length; });
  };
  draw();
  return rows;
}
