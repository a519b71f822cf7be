// Finds the nodes and functions that match all words of a query, in any order.
import { bodies, graph, isBody, originOf } from './model.js';

let searchable;

// The names by which a reader knows an item: its own, its keys in signatures, and that of the variable it stands for.
function searchableItems() {
  const items = bodies.flatMap((body) => (body.function === null ? body.nodes : [body, ...body.nodes]));
  const names = new Map(items.map((item) => [item, [item.name, item.parameterName]]));
  for (const item of items) if (item.op === 'argument' && item.part === 'weight') names.get(item).push(originOf(item).name);
  for (const [index, , key] of graph?.entries.flatMap((entry) => [...entry.feeds, ...entry.fetches]) ?? []) names.get(graph.nodes[index]).push(key);
  return items.map((item) => ({
    item,
    names: names.get(item).filter(Boolean).map((name) => name.toLowerCase()),
    op: isBody(item) ? 'function' : item.op.toLowerCase(),
  }));
}

// Lower is better. After a whole name, what matches by its op comes before what only has the words in its name.
function rankOf({ item, names, op }, words, shownBody) {
  return [
    !names.includes(words.join(' ')),
    words.filter((word) => !op.includes(word)).length,
    op !== words.join(''),
    Boolean(item.isSetup || item.body.isSetup),
    item.body !== shownBody,
    item.part === 'weight' || item.index !== undefined,
  ];
}

function compareRanks(a, b) {
  const index = a.rank.findIndex((value, i) => value !== b.rank[i]);
  return index < 0 ? 0 : a.rank[index] - b.rank[index];
}

export function search(text, shownBody) {
  searchable ??= searchableItems();
  // The name of a tensor or of a control edge, such as `x:0` or `^x`, finds its node.
  const words = text.trim().toLowerCase().replace(/^\^(?=.)|(?<=.):\d+$/g, '').split(/\s+/);
  return searchable
    .filter(({ names, op }) => words.every((word) => op.includes(word) || names.some((name) => name.includes(word))))
    .map((entry) => ({ item: entry.item, rank: rankOf(entry, words, shownBody) }))
    .sort(compareRanks)
    .map(({ item }) => item);
}
