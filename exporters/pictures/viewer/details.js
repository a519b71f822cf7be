// The panel's text on a node, on a body, and on the whole page.
import { $, add, counted, ending } from './dom.js';
import { CONTROL, bodies, compared, differences, edgePassedTo, graph, isBody, isWhole, mainBody, originOf } from './model.js';
import { fillList } from './lists.js';
import { addLink } from './address.js';

const FIRST_ROWS = 12;
const panel = $('#details');
const HELP = [
  ['Click', 'selects a node, or opens a scope. A click on the heading of a scope folds it. A double click enters a call.'],
  ['Drag, scroll or arrow keys', 'move the view. Pinch, Ctrl with scroll, + and − zoom, and 0 fits everything.'],
  ['Shift with an arrow key', 'goes to the next box in that direction. Enter opens or enters it, and Shift with Enter folds the scope around it.'],
  ['Escape', 'returns from a function to its caller.'],
  ['/', 'starts a search. Enter and the arrow keys step through the matches, and Escape ends the search.'],
  ['N and P', 'go to the next and the previous match or difference, unless you are typing.'],
  ['⇅3', 'in a box counts connections that are left out of a crowded picture. Select the box or point at it to see them.'],
];

function section(title, entries, fillRow, parent = panel) {
  if (!entries?.length) return;
  if (title) add(parent, 'h3', {}, entries.length > FIRST_ROWS ? `${title} (${entries.length})` : title);
  fillList(add(parent, 'ul'), entries, fillRow, { length: FIRST_ROWS });
}

function collapsed(title) {
  const group = add(panel, 'details');
  add(group, 'summary', {}, title);
  return group;
}

const addText = (row, text) => row.append(text);
const addNote = (row, text) => text && (row.append(' '), add(row, 'small', {}, text));
const addTag = (row, kind, text = kind) => kind && (add(row, 'span', { class: `tag ${kind}` }, text), row.append(' '));
const titleOfBody = (body) => (body === graph ? 'the graph' : body.name);

// A row that stands for a node or a body, wherever it is.
export function addItemRow(row, item, shownBody) {
  addTag(row, item.change);
  addLink(row, item, item.part === 'weight' && originOf(item) !== item ? `argument ${item.index} for ${originOf(item).name}` : item.name);
  if (isBody(item)) addNote(row, item === graph ? '' : 'function');
  else addNote(row, [item.parameter ? '' : item.op, item.body === shownBody ? '' : `in ${titleOfBody(item.body)}`].join(' ').trim());
}

function addEdgeRow(row, edge, label, node, text) {
  if (edge.change) row.className = edge.change;
  addTag(row, edge.change, `edge ${edge.change}`);
  row.append(label);
  addLink(row, node, text);
}

function addInputRow(row, edge) {
  const { source, target, port, position } = edge, name = target.inputNames?.[position];
  const label = position === undefined ? '' : `${position}${name ? ` ${name}` : ''}: `;
  addEdgeRow(row, edge, label, source, port === '0' || port === CONTROL ? source.name : `${source.name}:${port}`);
  addNote(row, port === CONTROL ? source.op : source.outputs[port] ?? edge.shape);
}

function addUseRow(row, edge) {
  const { source, target, port, position } = edge;
  addEdgeRow(row, edge, port !== CONTROL && source.outputs.length !== 1 ? `${port}: ` : '', target, target.name);
  addNote(row, port === CONTROL ? `${target.op}, waits for it` : `${target.op}${position === undefined ? '' : `, input ${position}`}`);
}

function addCalleeRow(row, { attribute, callee }) {
  addTag(row, callee.change);
  if (attribute) row.append(`${attribute}: `);
  addLink(row, callee);
  addNote(row, counted(callee.nodeCount, 'node'));
}

function addCallerRow(row, { node, attribute }) {
  addItemRow(row, node);
  addNote(row, attribute && `as ${attribute}`);
}

function addParameterRow(row, node) {
  addTag(row, node.change);
  if (node.index !== undefined) row.append(`${node.index}: `);
  addLink(row, node, ending(node.parameterName ?? node.name, 36)).title = node.name;
  const [edge] = node.edges;
  addNote(row, edge ? edge.source.outputs[edge.port] : node.outputs[0]);
}

function attributeSection(item) {
  section('Attributes', item.attributes, (row, [key, value]) => {
    const calls = item.calls?.filter((call) => call.attribute === key) ?? [];
    row.append(`${key} = `);
    if (calls.length === 1) addLink(row, calls[0].callee, value);
    else row.append(value);
  });
}

function differenceSection(item) {
  const noun = isBody(item) ? (item === graph ? 'graph' : 'function') : 'node';
  const sentences = { added: `Only the new file has this ${noun}.`, removed: `Only the old file has this ${noun}.` };
  section('Difference', item.details ?? (item.change && [sentences[item.change]]), addText);
}

const sourcesOf = (argument) => [...new Set(argument.body.callers.flatMap((call) => edgePassedTo(argument, call)?.source ?? []))];

function describeNode(node) {
  add(panel, 'h2', {}, node.name);
  const kind = add(panel, 'p');
  addTag(kind, node.change);
  addTag(kind, node.part !== 'weight' && node.part);
  kind.append(node.index === undefined ? node.op : `${node.op} ${node.index}`, ' in ');
  addLink(kind, node.body, titleOfBody(node.body));
  differenceSection(node);
  section('Calls', node.calls, addCalleeRow);
  if (node.part === 'weight' && originOf(node) !== node) section('Stands for', [originOf(node)], (row, origin) => addItemRow(row, origin));
  if (node.op === 'argument') section('Passed from', sourcesOf(node), (row, source) => addItemRow(row, source));
  if (node.op === 'result') section('Returned to', node.body.callers, addCallerRow);
  section('Inputs', node.edges.filter((edge) => edge.port !== CONTROL), addInputRow);
  section('Waits for', node.edges.filter((edge) => edge.port === CONTROL), addInputRow);
  section('Outputs', node.outputs, (row, type, index) => row.append(`${index}: ${type}`));
  section('Used by', node.uses, addUseRow);
  attributeSection(node);
}

// The functions that an entry point calls, nearest to its results first.
function calleesOfEntry(entry) {
  const nodes = new Set([...entry.fetches.map(([index]) => index), ...entry.targets].map((index) => graph.nodes[index]));
  for (const node of nodes) for (const edge of node.edges) if (!edge.change || edge.change === 'added') nodes.add(edge.source);
  return [...new Set([...nodes].flatMap((node) => node.calls.map((call) => call.callee)))];
}

function describeEntry(entry, parent) {
  const titles = { user: entry.name ? 'Inputs and outputs' : 'Likely inputs and outputs', signature: `Signature ${entry.name}` };
  const rows = [
    ...entry.feeds.map((port) => ['input', ...port]),
    ...entry.fetches.map((port) => ['output', ...port]),
    ...entry.targets.map((index) => ['target', index]),
  ];
  if (!rows.length) return;
  add(parent, 'h3', {}, titles[entry.role] ?? entry.name);
  for (const kind of ['input', 'output', 'target']) {
    section('', rows.filter((row) => row[0] === kind), (row, [, index, port, key]) => {
      const node = graph.nodes[index];
      addTag(row, kind);
      if (key) row.append(`${key}: `);
      addLink(row, node, port ? `${node.name}:${port}` : node.name);
      addNote(row, node.outputs[port]);
    }, parent);
  }
  section('', calleesOfEntry(entry), (row, callee) => {
    addTag(row, 'calls');
    addLink(row, callee);
  }, parent);
}

function entrySections() {
  const entries = graph?.entries ?? [], others = entries.filter((entry) => !entry.isModel);
  for (const entry of entries) if (entry.isModel) describeEntry(entry, panel);
  if (!others.length) return;
  const group = collapsed('Saver and setup');
  for (const entry of others) describeEntry(entry, group);
}

function parameterSections(body) {
  section('Called by', body.callers, addCallerRow);
  section('Arguments', body.arguments.filter((node) => node.part !== 'weight'), addParameterRow);
  section('Results', body.results, addParameterRow);
  section('Arguments that are variables or constants', body.arguments.filter((node) => node.part === 'weight'), addParameterRow);
}

function describeBody(body) {
  add(panel, 'h2', {}, body.name);
  const kind = add(panel, 'p');
  addTag(kind, body.change);
  kind.append(`${body === graph ? 'The graph has' : 'This function has'} ${counted(body.nodeCount, 'node')}.`);
  differenceSection(body);
  if (body === graph) entrySections();
  else parameterSections(body);
  attributeSection(body);
}

const KINDS = ['changed', 'removed', 'added', 'renamed'];

function countsOf(items, noun) {
  const counts = KINDS.map((kind) => [items.filter((item) => item.change === kind).length, kind]);
  return counts.filter(([count]) => count).map(([count, kind]) => `${counted(count, noun)} ${kind}`);
}

function graphChange() {
  if (isWhole(graph.change)) return `the graph was ${graph.change}`;
  const kinds = new Set(graph.details.map((detail) => (detail.startsWith('entry ') ? 'signatures or entry points' : 'attributes')));
  return `the graph's ${[...kinds].join(' and ')} changed`;
}

// One line that says what kind of difference this is.
export function differenceSummary() {
  if (!differences.length) return 'No differences were found in the nodes, functions and attributes. The values of variables are not compared.';
  const nodes = differences.filter((item) => !isBody(item)), functions = differences.filter((item) => isBody(item) && item !== graph);
  const altered = functions.filter((body) => body.change === 'changed');
  const parts = [
    ...countsOf(nodes, 'node'),
    ...countsOf(functions.filter((body) => body.change !== 'changed'), 'function'),
    ...(altered.length ? [`the name or attributes of ${counted(altered.length, 'function')} changed`] : []),
    ...(graph?.change ? [graphChange()] : []),
  ];
  const isOnlyAttributes = differences.every((item) => isBody(item) && item.change === 'changed');
  const text = (isOnlyAttributes ? 'No node differs, but ' : '') + parts.join(', ');
  return `${text[0].toUpperCase()}${text.slice(1)}.`;
}

function addBodyDifferenceRow(row, body) {
  addItemRow(row, body);
  const counts = isWhole(body.change) ? [] : countsOf(body.nodes, 'node');
  for (const text of [...(counts.length ? [counts.join(', ')] : []), ...(body.details ?? [])]) add(row, 'p', {}, text);
}

function describePage(shownBody) {
  const functions = bodies.filter((body) => body !== graph);
  if (compared) {
    add(panel, 'h2', {}, `${compared[0]} → ${compared[1]}`);
    section('Where they differ', [...new Set(differences.map((item) => item.body))], addBodyDifferenceRow);
  } else {
    const nodeCount = bodies.reduce((sum, body) => sum + body.nodeCount, 0);
    add(panel, 'h2', {}, `${counted(nodeCount, 'node')}, ${counted(functions.length, 'function')}`);
  }
  if (shownBody === mainBody && mainBody.entrance) {
    const note = add(panel, 'p', {}, 'The graph only calls the model, so the picture shows the function ');
    addLink(note, mainBody);
    note.append('.');
  }
  entrySections();
  if (shownBody !== graph) {
    section('Inputs of this function', shownBody.arguments.filter((node) => node.part === 'input'), addParameterRow);
    section('Outputs of this function', shownBody.results.filter((node) => node.part === 'output'), addParameterRow);
  }
  section('Functions', functions, (row, body) => addCalleeRow(row, { callee: body }));
}

function addHelpRow(row, [keys, text]) {
  add(row, 'b', {}, keys);
  row.append(` ${text}`);
}

// Without an item, this is the overview.
export function describe(item, shownBody) {
  panel.replaceChildren();
  panel.scrollTop = 0;
  if (!item) describePage(shownBody);
  else if (isBody(item)) describeBody(item);
  else describeNode(item);
  section('', HELP, addHelpRow, collapsed('How to use this page'));
}
