// SPDX-License-Identifier: GPL-2.0
// The flame graph and the timeline. It follows page.js, and uses its make().

const FRAME_HEIGHT = 19;

function readRows(article) {
	const table = article.querySelector("table");
	const keys = [...table.tHead.rows[0].cells].map(cell => cell.textContent);

	return [...table.tBodies[0].rows].map(row => Object.fromEntries([...row.cells].map((cell, i) =>
		[keys[i], cell.dataset.value ? Number(cell.dataset.value) : cell.textContent])));
}

// Calls draw() with the rows of the chosen event, now and after each change.
function addEventChoice(article, controls, draw) {
	const rows = readRows(article);
	const choice = make("select", { ariaLabel: "Event" });
	const bar = make("p", { className: "rows" });

	for (const event of new Set(rows.map(row => row.event)))
		choice.append(make("option", { textContent: event, value: event }));
	choice.onchange = () => draw(rows.filter(row => row.event === choice.value));
	bar.append(choice, ...controls);
	if (Number(article.dataset.leftOut))
		bar.append(`${article.dataset.leftOut} smaller ones are left out; --limit 0 writes all`);
	article.prepend(bar);
	choice.onchange();
}

// Rows come parents first. Each frame gets its parent, and where it starts on the axis of counts.
function buildFrames(rows) {
	const root = { name: "all", depth: -1, start: 0, next: 0, count: 0, samples: 0 };
	const path = [root];

	for (const row of rows) {
		const parent = path[row.depth];

		path[row.depth + 1] = Object.assign(row, { parent, start: parent.next, next: parent.next });
		parent.next += row.count;
		if (parent === root) {
			root.count += row.count;
			root.samples += row.samples;
		}
	}
	return [root, ...rows];
}

const hueOf = name => [...name].reduce((hash, c) => (hash * 31 + c.codePointAt(0)) % 997, 0) % 50;
const isWithin = (frame, top) => frame === top || Boolean(frame.parent) && isWithin(frame.parent, top);

function setUpFlameGraph(article) {
	const search = make("input", { type: "search", placeholder: "Search", ariaLabel: "Search the frames" });
	const status = make("span", { role: "status" });
	const graph = make("div", { className: "flame" });
	let frames = [];

	const percent = count => `${(100 * count / (frames[0].count || 1)).toFixed(1)}%`;
	const mark = () => {
		const wanted = search.value.toLowerCase();
		let matched = 0;

		for (const frame of frames) {
			const matches = wanted !== "" && frame.depth >= 0 && frame.name.toLowerCase().includes(wanted);

			frame.isCounted = matches || frame.parent?.isCounted;
			if (matches && !frame.parent.isCounted)
				matched += frame.count;
			frame.button.classList.toggle("match", matches);
		}
		status.textContent = wanted ? `${percent(matched)} matched` : "Click a frame to zoom, and all to return";
	};
	const zoom = top => {
		for (const frame of frames) {
			const isAbove = isWithin(top, frame);

			frame.button.hidden = !isAbove && !isWithin(frame, top);
			frame.button.style.left = isAbove ? 0 : `${100 * (frame.start - top.start) / top.count}%`;
			frame.button.style.width = isAbove ? "100%" : `${100 * frame.count / top.count}%`;
		}
	};

	search.oninput = mark;
	article.append(graph);
	addEventChoice(article, [search, status], rows => {
		frames = buildFrames(rows);
		graph.replaceChildren();
		for (const frame of frames) {
			frame.button = make("button", {
				textContent: frame.name,
				title: `${frame.name}: ${percent(frame.count)}, ${frame.samples} samples`,
				onclick: () => zoom(frame),
			});
			frame.button.style.top = `${(frame.depth + 1) * FRAME_HEIGHT}px`;
			frame.button.style.setProperty("--hue", hueOf(frame.name));
			graph.append(frame.button);
		}
		graph.style.height = `${frames.reduce((most, frame) => Math.max(most, frame.depth + 2), 0) * FRAME_HEIGHT}px`;
		zoom(frames[0]);
		mark();
	});
}

function drawLanes(heading, rows) {
	const countsOf = row => row.counts.split(" ").map(Number);
	const largest = rows.reduce((most, row) => Math.max(most, ...countsOf(row)), 1);

	return [make("h3", { textContent: heading }), ...rows.map(row => {
		const lane = make("div", { className: "lane" });

		lane.append(make("span", { textContent: row.by === "cpu" ? `CPU ${row.id}` : `${row.comm} ${row.id}` }));
		countsOf(row).forEach((count, i) => {
			const slice = make("i", { title: `${(i * row.slice_seconds).toFixed(3)} s: ${count}` });

			slice.style.setProperty("--part", count && 0.1 + 0.9 * count / largest);
			lane.append(slice);
		});
		return lane;
	})];
}

function setUpTimeline(article) {
	const lanes = make("div");

	article.append(lanes);
	addEventChoice(article, [], rows => lanes.replaceChildren(
		...drawLanes("By thread", rows.filter(row => row.by === "thread")),
		...drawLanes("By CPU", rows.filter(row => row.by === "cpu"))));
}

document.querySelectorAll("[data-chart=flame]").forEach(setUpFlameGraph);
document.querySelectorAll("[data-chart=timeline]").forEach(setUpTimeline);
