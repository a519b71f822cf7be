// Finds the nodes and functions that match all words of a query, in any order.
import { bodies, isBody } from './model.js';

let searchable;

// Lower is better. What matches by its op comes before what only has the words in its name.
function rankOf({ item, name, op }, query, words, shownBody) {
  return [
    name !== query,
    words.filter((word) => !op.includes(word)).length,
    op !== words.join(''),
    Boolean(item.isSetup || item.body.isSetup),
    item.part === 'weight' || item.index !== undefined,
    item.body !== shownBody,
  ];
}

function compareRanks(a, b) {
  const index = a.rank.findIndex((value, i) => value !== b.rank[i]);
  return index < 0 ? 0 : a.rank[index] - b.rank[index];
}

export function search(text, shownBody) {
  searchable ??= bodies.flatMap((body) => (body.function === null ? body.nodes : [body, ...body.nodes]))
    .map((item) => ({ item, name: item.name.toLowerCase(), op: isBody(item) ? 'function' : item.op.toLowerCase() }));
  const query = text.trim().toLowerCase(), words = query.split(/\s+/);
  return searchable
    .filter(({ name, op }) => words.every((word) => op.includes(word) || name.includes(word)))
    .map((entry) => ({ item: entry.item, rank: rankOf(entry, query, words, shownBody) }))
    .sort(compareRanks)
    .map(({ item }) => item);
}
