// Turns the edges between nodes into links between the boxes of each scope, and chooses those that are drawn.
import { CONTROL } from './model.js';

const FEW_LINKS = 60, HUB_DEGREE = 10;

// A link stands for all edges between two members of one scope.
function addToLink(from, to, edge) {
  const links = (from.parent.links ??= new Map()), key = `${from.id} ${to.id}`;
  if (!links.has(key)) links.set(key, { v: from.id, w: to.id, from, to, edges: [], isAtPort: Boolean(from.isPort || to.isPort) });
  links.get(key).edges.push(edge);
  return links.get(key);
}

// The point at the top of a scope where data comes in, or at its bottom where data leaves.
const portOf = (scope, side) => (scope[side] ??= { id: side, isPort: true, parent: scope, order: side === 'entry' ? -1 : scope.members.length });

// An edge's `route` has the links by which it leaves scopes, one in the scope that holds both ends, and those by which it enters.
export function linkMembers(body) {
  for (const edge of body.nodes.flatMap((node) => node.edges)) {
    const leaving = [], entering = [], usesPorts = edge.port !== CONTROL && edge.source.part !== 'weight';
    let from = edge.source, to = edge.target;
    while (from.parent !== to.parent) {
      if (from.depth >= to.depth) {
        if (usesPorts) leaving.push(addToLink(from, portOf(from.parent, 'exit'), edge));
        from = from.parent;
      } else {
        if (usesPorts) entering.unshift(addToLink(portOf(to.parent, 'entry'), to, edge));
        to = to.parent;
      }
    }
    if (from === to) from.undrawn = (from.undrawn ?? 0) + 1;
    edge.route = from === to ? [] : [...leaving, addToLink(from, to, edge), ...entering];
  }
}

function describeLink(link) {
  const { edges } = link;
  const tensors = new Map(edges.filter((edge) => edge.port !== CONTROL).map((edge) => [`${edge.source.id}:${edge.port}`, edge.shape]));
  link.isControl = tensors.size === 0;
  link.change = edges.every((edge) => edge.change === edges[0].change) ? edges[0].change : '';
  // A weight stands beside its first user. An edge from there to another user is not the flow of data.
  link.isShared = link.from.members && link.from.kind !== 'aside' && edges.every((edge) => edge.source.part === 'weight');
  if (!link.isAtPort) link.text = tensors.size > 1 ? `${tensors.size} tensors` : [...tensors.values()][0];
}

// The many long links of a hub would bury the rest and make the layout slow. Its shortest one keeps it in its place.
function linksOfHubs(links) {
  const bundles = new Map(), span = ({ from, to }) => Math.abs(to.order - from.order);
  for (const link of links) {
    for (const key of [`from ${link.v} ${link.isControl}`, `to ${link.w} ${link.isControl}`]) {
      if (!bundles.has(key)) bundles.set(key, []);
      bundles.get(key).push(link);
    }
  }
  const crowded = [...bundles.values()].filter((bundle) => bundle.length > HUB_DEGREE), found = new Set(crowded.flat());
  for (const bundle of crowded) found.delete(bundle.reduce((a, b) => (span(b) < span(a) ? b : a)));
  return found;
}

export function linksWorthDrawing(scope) {
  const all = [...(scope.links?.values() ?? [])];
  all.forEach(describeLink);
  // The saver takes every variable, which goes without saying.
  const links = all.filter(({ to, edges }) => !(to.kind === 'aside' && edges.every(({ source }) => source.part === 'weight' && !source.isSetup)));
  const isCrowded = links.length > FEW_LINKS, ofHubs = linksOfHubs(links.filter((link) => isCrowded || link.isControl || link.isAtPort));
  return links.filter((link) => {
    const { from, to, isControl } = link;
    const ofWeight = link.edges.every(({ source, target }) => source.part === 'weight' || target.part === 'weight');
    link.isDrawn = !ofHubs.has(link) && !(ofWeight && from.order > to.order) && !(isCrowded && link.isShared && !isControl);
    // A function's last node waits for every read of a variable. That is not worth a mark on each layer.
    if (!link.isDrawn && !(isControl && ofWeight)) for (const end of [from, to]) end.undrawn = (end.undrawn ?? 0) + 1;
    return link.isDrawn;
  });
}
