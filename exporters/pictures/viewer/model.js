// The page's data as linked objects: bodies (the graph and the functions), their nodes and edges, and their scopes.
import { $ } from './dom.js';

export const CONTROL = '^';
const data = JSON.parse($('#data').textContent);
export const { bodies, compared } = data;
export const mainBody = bodies[data.main];
export const graph = bodies.find((body) => body.function === null);
export const isBody = (item) => 'tree' in item;
export const isWhole = (change) => change === 'added' || change === 'removed';

let itemCount = 0;

function linkNodes(body) {
  for (const node of body.nodes) Object.assign(node, { body, name: node.name ?? '', uses: [], outputs: node.outputs ?? [] });
  for (const node of body.nodes) {
    let position = 0;
    node.edges = (node.edges ?? []).map(([index, port, shape, change]) => {
      const edge = { source: body.nodes[index], target: node, port, shape, change: isWhole(node.change) ? node.change : change };
      if (port !== CONTROL && change !== 'removed') edge.position = position++;
      edge.source.uses.push(edge);
      return edge;
    });
    node.calls = (node.calls ?? []).map(([index, attribute, firstInput]) => ({ node, callee: bodies[index], attribute, firstInput }));
    for (const call of node.calls) call.callee.callers.push(call);
  }
  body.arguments = body.nodes.filter((node) => node.op === 'argument');
  body.results = body.nodes.filter((node) => node.op === 'result');
  for (const node of [...body.arguments, ...body.results]) [node.index, node.parameterName] = node.parameter ?? [];
  body.nodeCount = body.nodes.length - body.arguments.length - body.results.length;
}

// The edge that gives an argument its value at one call of its function.
export function edgePassedTo(argument, { node, firstInput }) {
  node.dataEdges ??= node.edges.filter((edge) => edge.position !== undefined);
  return firstInput === null ? undefined : node.dataEdges[firstInput + argument.index];
}

// The variable or constant that an argument stands for, as far back as it can be followed.
export function originOf(argument) {
  let node = argument;
  for (let edge; node.op === 'argument' && node.body.entrance && (edge = edgePassedTo(node, node.body.entrance));) node = edge.source;
  return node;
}

// A scope has `members`, and a node has none.
function linkMember(member, parent, order, body) {
  const place = { id: `${itemCount++}`, parent, order, depth: parent ? parent.depth + 1 : 0 };
  if (Array.isArray(member)) {
    const node = body.nodes[member[0]];
    return Object.assign(node, place, { label: member[1], size: 1, changes: new Set([node.change]) });
  }
  Object.assign(member, place, { body });
  member.members = member.members.map((inner, index) => linkMember(inner, member, index, body));
  member.size = member.members.reduce((sum, inner) => sum + inner.size, 0);
  member.changes = new Set(member.members.flatMap((inner) => [...inner.changes]));
  return member;
}

export const nodesIn = (item) => (item.members ? item.members.flatMap(nodesIn) : [item]);
export const changeOf = (item) => (item.changes.size > 1 ? 'changed' : [...item.changes][0]);

// Notes the shortest chain of calls that leads to each function, from the model before the saver.
function findEntrances() {
  const reached = new Set();
  const spread = (nodes, isSetup) => {
    const calls = nodes.flatMap((node) => node.calls);
    for (const call of calls) {
      if (reached.has(call.callee)) continue;
      reached.add(Object.assign(call.callee, { entrance: call, isSetup }));
      for (const node of call.callee.nodes) calls.push(...node.calls);
    }
  };
  const fetched = graph?.entries[0]?.fetches.map(([index]) => graph.nodes[index]) ?? [];
  spread(fetched, false);
  spread(graph?.nodes.filter((node) => !node.isSetup) ?? [], false);
  spread(graph?.nodes ?? [], true);
}

for (const body of bodies) Object.assign(body, { body, name: body.function ?? 'graph', callers: [] });
for (const body of bodies) {
  linkNodes(body);
  linkMember(body.tree, null, 0, body).isOpen = true;
}
findEntrances();

// What a difference lists: each body whose own facts differ, and each node of a body that both sides have.
export const differences = bodies.flatMap((body) => [
  ...(body.change ? [body] : []),
  ...(isWhole(body.change) ? [] : nodesIn(body.tree).filter((node) => node.change)),
]);
