// SPDX-License-Identifier: GPL-2.0
/* format/, caps/ and events/, which are all that stock perf needs. */
#include <linux/device.h>
#include <linux/slab.h>

#include "ibs_pseudo.h"

#define MAX_FILES 128 /* in a folder */

enum folder { FORMAT, CAPS, EVENTS, NR_FOLDERS };

struct text_file {
	struct device_attribute attr;
	char name[IBS_ALIAS_MAX];
	char text[24];
};

struct tree {
	const struct attribute_group *list[NR_FOLDERS + 1];
	struct attribute_group groups[NR_FOLDERS];
	unsigned int nr_files[NR_FOLDERS];
	struct attribute *attrs[NR_FOLDERS][MAX_FILES + 1];
	struct text_file files[NR_FOLDERS][MAX_FILES];
};

static ssize_t text_show(struct device *dev, struct device_attribute *attr,
			 char *page)
{
	return sysfs_emit(page, "%s\n",
			  container_of(attr, struct text_file, attr)->text);
}

static __printf(4, 5) void add_file(struct tree *tree, enum folder folder,
				    const char *name, const char *format, ...)
{
	unsigned int nr = tree->nr_files[folder];
	struct text_file *file;
	va_list args;

	if (WARN_ON(nr == MAX_FILES))
		return;

	file = &tree->files[folder][nr];
	strscpy(file->name, name, sizeof(file->name));
	va_start(args, format);
	vsnprintf(file->text, sizeof(file->text), format, args);
	va_end(args);

	sysfs_attr_init(&file->attr.attr);
	file->attr.attr.name = file->name;
	file->attr.attr.mode = 0444;
	file->attr.show = text_show;
	tree->attrs[folder][tree->nr_files[folder]++] = &file->attr.attr;
}

static void add_field(struct tree *tree, const char *name, u64 mask)
{
	if (is_power_of_2(mask))
		add_file(tree, FORMAT, name, "config:%lu", __ffs(mask));
	else
		add_file(tree, FORMAT, name, "config:%lu-%lu", __ffs(mask),
			 __fls(mask));
}

static void add_formats(struct tree *tree, enum ibs_unit unit)
{
	bool op = unit == IBS_UNIT_OP;
	unsigned int i;

	add_field(tree, "sum", IBS_CONFIG_MASK(SUM));
	add_field(tree, "tally", IBS_CONFIG_MASK(TALLY));
	add_field(tree, "short_turns", IBS_CONFIG_MASK(SHORT_TURNS));
	add_field(tree, "exclude_self", IBS_CONFIG_MASK(EXCLUDE_SELF));
	if (op)
		add_field(tree, "cnt_cycles", IBS_CONFIG_MASK(CYCLES));
	else
		add_field(tree, "rand_en", IBS_CONFIG_MASK(RAND_EN));
	if (ibs_cpu_has(&ibs_host, IBS_HAS_ZEN4))
		add_field(tree, "l3missonly", IBS_CONFIG_MASK(L3MISSONLY));
	if (ibs_cpu_has(&ibs_host, op ? IBS_HAS_LDLAT : IBS_HAS_FETCHLAT))
		add_field(tree, op ? "ldlat" : "fetchlat",
			  IBS_CONFIG_MASK(LATENCY));
	if (ibs_cpu_has(&ibs_host, IBS_HAS_ADDRESS_FILTER)) {
		add_field(tree, "useronly", IBS_CONFIG_MASK(USERONLY));
		add_field(tree, "kernelonly", IBS_CONFIG_MASK(KERNELONLY));
	}

	for (i = 0; i < IBS_TERMS_MAX; i++) {
		char name[] = "term0";

		name[4] += i;
		add_file(tree, FORMAT, name, "config%u:%u-%u", 1 + i / 2,
			 i % 2 * 32, i % 2 * 32 + 31);
	}
}

static void add_caps(struct tree *tree, enum ibs_unit unit)
{
	add_file(tree, CAPS, "ibs_caps", "%#x", ibs_host.caps);
	add_file(tree, CAPS, "registers", "%u", ibs_host.nr_regs[unit]);
	add_file(tree, CAPS, "max_events", "%u", IBS_EVENTS_MAX);
	add_file(tree, CAPS, "default_period", "%u", IBS_PERIOD_DEFAULT);
	add_file(tree, CAPS, "min_period", "%u", IBS_PERIOD_MIN);
	add_file(tree, CAPS, "min_period_unprivileged", "%u",
		 IBS_PERIOD_MIN_UNPRIVILEGED);
}

/* By id, an alias takes one term whatever the event, and leaves term1 to term3. */
static void add_alias(struct tree *tree, const struct ibs_event *event)
{
	char alias[IBS_ALIAS_MAX];

	ibs_event_alias(event, alias);
	add_file(tree, EVENTS, alias, "term0=%#x", IBS_TERM_EVENT(event->id));
}

const struct attribute_group **ibs_sysfs_create(enum ibs_unit unit)
{
	static const char *const names[] = { "format", "caps", "events" };
	struct tree *tree = kvzalloc(sizeof(*tree), GFP_KERNEL);
	const struct ibs_event *event;
	enum folder folder;

	if (!tree)
		return NULL;

	for (folder = 0; folder < NR_FOLDERS; folder++) {
		tree->groups[folder].name = names[folder];
		tree->groups[folder].attrs = tree->attrs[folder];
		tree->list[folder] = &tree->groups[folder];
	}

	add_formats(tree, unit);
	add_caps(tree, unit);
	ibs_for_each_event(event)
		if (event->unit == unit && !ibs_event_lacks(event, &ibs_host))
			add_alias(tree, event);
	return tree->list;
}

void ibs_sysfs_destroy(const struct attribute_group **groups)
{
	kvfree(container_of(groups, struct tree, list[0]));
}
