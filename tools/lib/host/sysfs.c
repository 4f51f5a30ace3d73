// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <errno.h>
#include <stdio.h>

#include "host/sysfs.h"
#include "util/alloc.h"

static char *read_text(const char *fmt, va_list args)
{
	char *path = vstrfmt(fmt, args), *text = NULL;
	FILE *file = fopen(path, "re");
	size_t size = 0;
	ssize_t len;
	int err;

	free(path);
	if (!file)
		return NULL;
	len = getdelim(&text, &size, '\0', file);
	err = ferror(file) ? errno : 0;
	fclose(file);

	if (len > 0 && !err) {
		if (text[len - 1] == '\n')
			text[len - 1] = '\0';
		return text;
	}
	free(text);
	errno = err;
	return err ? NULL : zalloc(1);
}

char *sysfs__read(const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	text = read_text(fmt, args);
	va_end(args);
	return text;
}

long sysfs__read_long(long fallback, const char *fmt, ...)
{
	char *text, *end;
	va_list args;
	long value;

	va_start(args, fmt);
	text = read_text(fmt, args);
	va_end(args);
	if (!text)
		return fallback;
	value = strtol(text, &end, 10);
	if (end == text)
		value = fallback;
	free(text);
	return value;
}

int sysfs__online_cpus(struct idlist *cpus, struct error *error)
{
	const char *path = SYSFS_CPUS "/online";
	char *text = sysfs__read("%s", path);
	int err = 0;

	if (!text)
		return error__set(error, -ENOENT,
				  "cannot read %s: %m; is /sys mounted?", path);
	if (idlist__parse(cpus, text, error))
		err = error__set(error, -EIO, "%s: %s", path, error->message);
	free(text);
	return err;
}

void sysfs__read_list(struct idlist *list, const char *fmt, ...)
{
	struct error error = {};
	char *path, *text;
	va_list args;

	va_start(args, fmt);
	path = vstrfmt(fmt, args);
	va_end(args);
	text = sysfs__read("%s", path);
	idlist__parse(list, text ?: "", &error);
	error__exit(&error);
	free(text);
	free(path);
}

void sysfs__pmu_cpumask(unsigned int type, struct idlist *cpus)
{
	DIR *pmus = opendir(SYSFS_PMUS);
	const struct dirent *pmu;

	while (pmus && (pmu = readdir(pmus)))
		if (sysfs__read_long(-1, SYSFS_PMUS "/%s/type", pmu->d_name) ==
		    type)
			sysfs__read_list(cpus, SYSFS_PMUS "/%s/cpumask",
					 pmu->d_name);
	if (pmus)
		closedir(pmus);
}
