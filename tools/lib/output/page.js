// SPDX-License-Identifier: GPL-2.0
"use strict";

const ROWS_AT_FIRST = 100;

const valueOf = cell => Number(cell.dataset.value ?? -1);
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const anchorOf = section =>
	"#" + section.querySelector("h2").textContent.toLowerCase().replace(/\W+/g, "-");

function scale(cells) {
	const whole = cells.some(cell => cell.textContent.endsWith("%")) ? 100 : 0;
	const largest = cells.reduce((most, cell) => Math.max(most, valueOf(cell)), whole);

	for (const cell of cells)
		cell.style.setProperty("--part", Math.max(valueOf(cell), 0) / (largest || 1));
}

// An address has too many bits for a Number. Cells without a value sort lowest.
function sortKey(cell) {
	if (/^0x[0-9a-f]+$/.test(cell.textContent))
		return BigInt(cell.textContent);
	return Number(cell.dataset.value ?? -Infinity);
}

function compareCells(a, b) {
	const [x, y] = [sortKey(a), sortKey(b)];

	return (x > y) - (x < y) || a.textContent.localeCompare(b.textContent, "en", { numeric: true });
}

// Rows stay in their group, and groups in their order, unless it is they that are sorted.
function sortBy(table, heading) {
	const numeric = heading.classList.contains("number");
	const descending = heading.ariaSort ? heading.ariaSort === "ascending" : numeric;
	const rows = [...table.tBodies[0].rows];
	const group = table.tHead.querySelector(".group");
	const groupOf = row => group && group !== heading ? row.cells[group.cellIndex].textContent : "";
	const places = new Map([...new Set(rows.map(groupOf))].map((name, place) => [name, place]));

	rows.sort((a, b) => places.get(groupOf(a)) - places.get(groupOf(b)) ||
		(descending ? -1 : 1) * compareCells(a.cells[heading.cellIndex], b.cells[heading.cellIndex]));
	table.tBodies[0].append(...rows);
	for (const other of table.tHead.rows[0].cells)
		other.ariaSort = null;
	heading.ariaSort = descending ? "descending" : "ascending";
}

// Returns a function that shows the rows which the search and the limit allow.
function addRowControls(table) {
	const rows = table.tBodies[0].rows;
	const total = rows.length + Number(table.dataset.leftOut);

	if (total <= ROWS_AT_FIRST && total === rows.length || table.querySelector(".code"))
		return () => {};

	const search = make("input", { type: "search", placeholder: "Search", ariaLabel: "Search this table" });
	const status = make("span", { role: "status" });
	const all = make("button", { textContent: "Show all" });
	let limit = ROWS_AT_FIRST;
	const update = () => {
		const wanted = search.value.toLowerCase();
		let matches = 0;

		for (const row of rows)
			row.hidden = ![...row.cells].some(cell => cell.textContent.toLowerCase().includes(wanted)) ||
				++matches > limit;
		status.textContent = `${Math.min(matches, limit)} of ${total} rows` +
			(total > rows.length ? `; this page holds ${rows.length}, and --limit 0 writes all` : "");
		all.hidden = matches <= limit;
	};

	search.oninput = update;
	all.onclick = () => {
		limit = Infinity;
		update();
		search.focus();
	};
	table.before(make("p", { className: "rows" }));
	table.previousSibling.append(search, status, all);
	update();
	return update;
}

function setUpTable(table) {
	const update = addRowControls(table);

	for (const heading of table.tHead.rows[0].cells) {
		const cells = [...table.tBodies[0].rows].map(row => row.cells[heading.cellIndex]);

		for (const cell of cells) {
			cell.className = heading.className;
			cell.dataset.heading = heading.textContent;
		}
		if (heading.classList.contains("bar"))
			scale(cells);
		heading.tabIndex = 0;
		heading.addEventListener("click", () => {
			sortBy(table, heading);
			update();
		});
		heading.addEventListener("keydown", event => event.key === "Enter" && heading.click());
	}
	scale([...table.querySelectorAll("td.heat")]);
}

function fitTables() {
	for (const table of document.querySelectorAll("section:not([hidden]) .grid")) {
		const article = table.closest("article");

		for (const layout of ["", "tight", "stacked"]) {
			table.className = `grid ${layout}`;
			if (article.scrollWidth <= article.clientWidth)
				break;
		}
	}
}

function setUpTabs(sections) {
	const links = sections.map(section =>
		make("a", { textContent: section.querySelector("h2").textContent, href: anchorOf(section) }));
	const show = () => {
		const current = Math.max(links.findIndex(link => link.hash === location.hash), 0);

		sections.forEach((section, i) => {
			section.hidden = i !== current;
			links[i].ariaCurrent = i === current ? "page" : null;
		});
		fitTables();
		scrollTo(0, 0);
	};

	document.querySelector("nav").append(...links);
	history.scrollRestoration = "manual";
	addEventListener("hashchange", show);
	addEventListener("resize", fitTables);
	show();
}

// A command that shows a view of this page becomes a link to it.
function markCommands(sentence, sections) {
	sentence.replaceChildren(...sentence.textContent.split("`").map((text, i) => {
		const words = text.split(" ");
		const section = words[0] === "ibsreport" && sections.find(it => words.includes(it.dataset.view));
		const code = make("code", { textContent: text });

		if (i % 2 === 0)
			return text;
		if (!section)
			return code;
		const link = make("a", { href: anchorOf(section) });

		link.append(code);
		return link;
	}));
}

const sections = [...document.querySelectorAll("section")];

document.querySelectorAll("li, .note").forEach(sentence => markCommands(sentence, sections));
document.querySelectorAll("table.grid").forEach(setUpTable);
setUpTabs(sections);
