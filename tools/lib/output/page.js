// SPDX-License-Identifier: GPL-2.0
"use strict";

const valueOf = cell => Number(cell.dataset.value ?? -1);

function scale(cells) {
	const whole = cells.some(cell => cell.textContent.endsWith("%")) ? 100 : 0;
	const largest = cells.reduce((most, cell) => Math.max(most, valueOf(cell)), whole);

	for (const cell of cells)
		cell.style.setProperty("--part", Math.max(valueOf(cell), 0) / (largest || 1));
}

function sortBy(table, heading) {
	const numeric = heading.classList.contains("number");
	const descending = heading.ariaSort ? heading.ariaSort === "ascending" : numeric;
	const rows = [...table.tBodies[0].rows];
	const compare = (a, b) => valueOf(a) - valueOf(b) ||
		a.textContent.localeCompare(b.textContent, "en", { numeric: true });

	rows.sort((a, b) => (descending ? -1 : 1) *
		compare(a.cells[heading.cellIndex], b.cells[heading.cellIndex]));
	table.tBodies[0].append(...rows);
	for (const other of table.tHead.rows[0].cells)
		other.ariaSort = null;
	heading.ariaSort = descending ? "descending" : "ascending";
}

function setUpTable(table) {
	for (const heading of table.tHead.rows[0].cells) {
		const cells = [...table.tBodies[0].rows].map(row => row.cells[heading.cellIndex]);

		for (const cell of cells)
			cell.className = heading.className;
		if (heading.classList.contains("bar"))
			scale(cells);
		heading.tabIndex = 0;
		heading.onclick = () => sortBy(table, heading);
		heading.onkeydown = event => event.key === "Enter" && sortBy(table, heading);
	}
	scale([...table.querySelectorAll("td.heat")]);
}

function setUpTabs(sections) {
	const links = sections.map(section => {
		const link = document.createElement("a");

		link.textContent = section.querySelector("h2").textContent;
		link.href = "#" + link.textContent.toLowerCase().replace(/\W+/g, "-");
		return link;
	});
	const show = () => {
		const current = Math.max(links.findIndex(link => link.hash === location.hash), 0);

		sections.forEach((section, i) => {
			section.hidden = i !== current;
			links[i].ariaCurrent = i === current ? "page" : null;
		});
	};

	document.querySelector("nav").append(...links);
	addEventListener("hashchange", show);
	show();
}

function markCommands(sentence) {
	sentence.replaceChildren(...sentence.textContent.split("`").map((text, i) =>
		i % 2 ? Object.assign(document.createElement("code"), { textContent: text }) : text));
}

document.querySelectorAll("li, .note").forEach(markCommands);
document.querySelectorAll("table.grid").forEach(setUpTable);
setUpTabs([...document.querySelectorAll("section")]);
