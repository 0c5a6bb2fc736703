'use strict';

const byId = (id) => document.getElementById(id);
const {apps = [], sections = []} = JSON.parse(byId('data').textContent);
const main = document.querySelector('main');
const search = byId('search');

// A string among the children becomes a text node, never markup.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

// A box draws its content when it is first open.
function box(title, isOpen, draw) {
  const made = element('details', 'box', element('summary', '', title));
  const fill = () => {
    if (made.open && made.children.length === 1) draw(made);
  };
  made.open = isOpen;
  made.addEventListener('toggle', fill);
  fill();
  return made;
}

// Long lists are drawn a part at a time, so that no click stalls the page.
function appendInParts(parent, items, size, draw, from = 0) {
  const drawn = items.slice(from, from + size).map(draw);
  parent.append(...drawn);
  const left = items.length - from - size;
  if (left <= 0) return drawn;
  const button = element('button', '', `Show more (${left} left)`);
  let holder = element('p', '', button);
  if (parent.tagName === 'TBODY') holder = wideRow(button);
  button.addEventListener('click', () => {
    holder.remove();
    const [first] = appendInParts(parent, items, size, draw, from + size);
    first.tabIndex = -1;
    first.focus();
  });
  parent.append(holder);
  return drawn;
}

function wideRow(content) {
  const cell = element('th', '', content);
  cell.colSpan = 4;
  return element('tr', '', cell);
}

// Each removed line stands beside the added line that takes its place.
function rowsOf(hunk) {
  const rows = hunk.field ? [{field: hunk.field}] : [];
  let oldNumber = hunk.oldStart;
  let newNumber = hunk.newStart;
  let unpaired = rows.length;
  for (const line of hunk.lines) {
    const text = line.slice(1);
    if (line[0] === '-') {
      rows.push({old: {number: oldNumber++, text, className: 'removed'}});
    } else if (line[0] === '+') {
      if (unpaired === rows.length) rows.push({});
      rows[unpaired++].new = {number: newNumber++, text, className: 'added'};
    } else {
      unpaired = rows.push({old: {number: oldNumber++, text}, new: {number: newNumber++, text}});
    }
  }
  return rows;
}

// The part in which a line differs from the one beside it is marked.
function marked(text, other) {
  const shortest = Math.min(text.length, other.length);
  let start = 0;
  let end = 0;
  while (start < shortest && text[start] === other[start]) start++;
  while (end < shortest - start && text.at(-1 - end) === other.at(-1 - end)) end++;
  const isSecondHalf = (at) => /[\udc00-\udfff]/.test(text[at] ?? '');
  if (isSecondHalf(start)) start--;
  if (isSecondHalf(text.length - end)) end--;
  return [text.slice(0, start), element('mark', '', text.slice(start, text.length - end)), text.slice(text.length - end)];
}

function drawRow(row) {
  if (row.field) return wideRow(row.field);
  const cells = (side, other) => {
    if (!side) return [element('td', 'number'), element('td')];
    const parts = side.className && other ? marked(side.text, other.text) : [side.text];
    return [element('td', 'number', String(side.number)), element('td', side.className, ...parts)];
  };
  return element('tr', '', ...cells(row.old, row.new), ...cells(row.new, row.old));
}

function drawDiff(diff, isOpen) {
  return box(diff.title, isOpen, (into) => {
    for (const fold of diff.folds ?? []) into.append(element('p', 'code', fold));
    const body = element('tbody');
    const columns = ['number', '', 'number', ''].map((className) => element('col', className));
    appendInParts(body, (diff.hunks ?? []).flatMap(rowsOf), 500, drawRow);
    into.append(element('table', 'diff', element('colgroup', '', ...columns), body));
  });
}

const textOfDiff = (diff) => [diff.title, diff.folds ?? [], (diff.hunks ?? []).map((hunk) => hunk.lines)].flat(2).join('\n');
const query = () => search.value.trim().toLowerCase();

function appendDiffs(into, diffs) {
  appendInParts(into, diffs, 100, (diff, i) => drawDiff(diff, i < 10));
}

function drawFinding(finding) {
  return element('div', `finding ${finding.severity}`,
    element('p', '', element('b', '', finding.severity), ` ${finding.place} `, element('span', 'faint', finding.rule)),
    element('p', 'code', finding.cause),
    finding.besides && element('p', 'faint', finding.besides),
    finding.wayOut && element('p', 'faint', `Way out: ${finding.wayOut}`));
}

function linkTo(name, label = name) {
  const link = element('a', '', element('span', '', label));
  link.href = `#app=${encodeURIComponent(name)}`;
  return link;
}

function drawSection(section, i) {
  return box(section.title, i < 3, (into) => {
    if (section.apps.length > 3) {
      into.append(box(`${section.apps.length} apps`, false, (list) => {
        const names = element('p');
        for (const name of section.apps) names.append(linkTo(name), ' ');
        list.append(names);
      }));
    }
    appendDiffs(into, section.diffs ?? []);
  });
}

const drawForecast = (f) => element('p', '', element('span', f.class, f.text), f.reason && `: ${f.reason}`);

function drawApp(app) {
  const view = element('div', '',
    element('h2', '', app.name),
    element('p', 'faint', [app.source, app.change].filter(Boolean).join(': ')),
    app.forecast && drawForecast(app.forecast));
  const findings = view.appendChild(element('div'));
  appendInParts(findings, app.findings ?? [], 100, drawFinding);
  // What the search has found comes first, and an object in which all is folded comes last.
  const isFound = (diff) => Number(textOfDiff(diff).toLowerCase().includes(query()));
  const diffs = (app.diffs ?? []).toSorted((a, b) => isFound(b) - isFound(a) || Number(!a.hunks) - Number(!b.hunks));
  appendDiffs(view.appendChild(element('div')), diffs);
  if (app.known) {
    view.append(box(`Known before (${app.known.length})`, false, (into) => {
      appendInParts(into.appendChild(element('p')), app.known, 100, drawFinding);
    }));
  }
  if (app.objects) {
    view.append(box(`Objects (${app.objects.length})`, !app.diffs, (into) => into.append(element('p', 'code', app.objects.join('\n')))));
  }
  return view;
}

function badgeOf(app) {
  const gravest = ['error', 'warning'].find((severity) => app.findings?.some((finding) => finding.severity === severity));
  if (gravest) return element('small', gravest, gravest);
  if (app.forecast && app.forecast.class !== 'syncs') return element('small', 'warning', 'see sync');
  return app.change && element('small', 'faint', 'changed');
}

const environments = new Map();

function drawTree() {
  for (const app of apps) {
    if (!environments.has(app.environment)) {
      const group = element('details', '', element('summary', '', app.environment || 'Apps'));
      group.open = true;
      environments.set(app.environment, byId('tree').appendChild(group));
    }
    const prefix = `${app.environment}/`;
    app.link = linkTo(app.name, app.environment && app.name.startsWith(prefix) ? app.name.slice(prefix.length) : app.name);
    // The tree is one stop of the Tab key for each environment. The arrow keys move within it.
    app.link.tabIndex = -1;
    const badge = badgeOf(app);
    app.isQuiet = !badge;
    if (badge) app.link.append(badge);
    environments.get(app.environment).append(app.link);
  }
  byId('quiet').checked = apps.every((app) => app.isQuiet);
}

function textOf(app) {
  const findings = [app.findings ?? [], app.known ?? []].flat().map((finding) => Object.values(finding));
  app.text ??= [app.name, app.source, app.objects ?? [], findings, (app.diffs ?? []).map(textOfDiff)].flat(2).join('\n').toLowerCase();
  return app.text;
}

function filter() {
  const wanted = query();
  const showsQuiet = byId('quiet').checked;
  for (const app of apps) app.link.hidden = wanted ? !textOf(app).includes(wanted) : app.isQuiet && !showsQuiet;
  for (const group of environments.values()) {
    group.hidden = !group.querySelector('a:not([hidden])');
    if (wanted) group.open = true;
  }
  byId('count').textContent = `${apps.filter((app) => !app.link.hidden).length} of ${apps.length} apps`;
}

function show() {
  const name = new URLSearchParams(location.hash.slice(1)).get('app');
  const chosen = apps.filter((app) => app.name === name);
  byId('summary').hidden = chosen.length > 0;
  byId('app').hidden = chosen.length === 0;
  byId('app').replaceChildren(...chosen.map(drawApp));
  document.querySelector('[aria-current]')?.removeAttribute('aria-current');
  const link = chosen.find((app) => app.link === document.activeElement)?.link ?? chosen[0]?.link ?? byId('home');
  link.setAttribute('aria-current', 'page');
  link.scrollIntoView({block: 'nearest'});
  main.scrollTop = 0;
}

function open(link) {
  link.focus();
  history.pushState(null, '', link.href);
  show();
}

function step(by) {
  const links = [byId('home'), ...document.querySelectorAll('#tree details[open] > a:not([hidden])')];
  const from = Math.max(links.indexOf(document.querySelector('[aria-current]')), 0);
  if (links[from + by]) open(links[from + by]);
}

function actionFor(event) {
  if (event.target === search) {
    const openFirst = () => open(document.querySelector('#tree a:not([hidden])') ?? byId('home'));
    return {Enter: openFirst, ArrowDown: openFirst}[event.key];
  }
  const anywhere = {'/': () => search.select(), 'j': () => step(1), 'k': () => step(-1), 's': () => open(byId('home'))};
  const inTree = {ArrowDown: () => step(1), ArrowUp: () => step(-1), ArrowRight: () => main.focus()};
  return anywhere[event.key] ?? (event.target.closest('nav') && inTree[event.key]);
}

document.addEventListener('keydown', (event) => {
  const action = !event.ctrlKey && !event.metaKey && !event.altKey && actionFor(event);
  if (!action) return;
  event.preventDefault();
  if (event.key === '/') search.focus();
  action();
});
byId('theme').addEventListener('click', () => {
  const root = document.documentElement;
  const isDark = root.className ? root.className === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  root.className = isDark ? 'light' : 'dark';
});
search.addEventListener('input', filter);
byId('quiet').addEventListener('change', filter);
addEventListener('hashchange', show);

drawTree();
appendInParts(byId('sections'), sections, 100, drawSection);
filter();
show();
