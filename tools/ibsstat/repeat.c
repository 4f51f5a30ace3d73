// SPDX-License-Identifier: GPL-2.0
/*
 * -r: the mean of several runs. A run gives up its capabilities, so each has a
 * process of its own.
 */
#include <math.h>
#include <string.h>

#include "ibsstat.h"

struct saved_shape {
	size_t nr_rows, nr_evsels;
};

bool interval_counts__save(const struct interval_counts *totals, FILE *file)
{
	const struct saved_shape shape = { totals->rows.nr,
					   totals->evlist->evsels.nr };

	fwrite(&shape, sizeof(shape), 1, file);
	array__for_each(row, &totals->rows)
		fwrite((*row)->entries, sizeof(struct count_entry),
		       shape.nr_evsels, file);
	return !fflush(file) && !ferror(file);
}

bool interval_counts__load(struct interval_counts *totals, FILE *file,
			   size_t nr_runs)
{
	const struct saved_shape shape = { totals->rows.nr,
					   totals->evlist->evsels.nr };
	struct saved_shape saved;

	rewind(file);
	array__for_each(row, &totals->rows)
		(*row)->entries = must(
			reallocarray((*row)->entries, nr_runs * shape.nr_evsels,
				     sizeof(struct count_entry)));
	for (size_t run = 1; run < nr_runs; run++) {
		if (!fread(&saved, sizeof(saved), 1, file) ||
		    memcmp(&saved, &shape, sizeof(shape)) != 0)
			return false;
		array__for_each(row, &totals->rows)
			if (!fread((*row)->entries + run * shape.nr_evsels,
				   shape.nr_evsels * sizeof(struct count_entry),
				   1, file))
				return false;
	}
	totals->nr_runs = nr_runs;
	return true;
}

/*
 * The 97.5% quantile of Student's t. Past the table, the first term of its
 * series is within 0.5%.
 */
static double student_95(size_t freedom)
{
	static const double first[] = { NAN,   12.706, 4.303, 3.182,
					2.776, 2.571,  2.447, 2.365,
					2.306, 2.262,  2.228, 2.201,
					2.179, 2.160,  2.145, 2.131 };

	return freedom < ARRAY_SIZE(first) ?
		       first[freedom] :
		       Z_95 + (Z_95 * Z_95 * Z_95 + Z_95) / 4 / (double)freedom;
}

static struct figure figure_of_run(struct reading reading, size_t run,
				   const struct metric *metric, size_t index)
{
	reading.entries += run * reading.evlist->evsels.nr;
	return metric ? reading__metric(&reading, metric) :
			reading__event(&reading, index);
}

/*
 * The spread of the runs holds the sampling error too. Where they all agree, as
 * on 0, each one's interval stands.
 */
struct figure reading__mean(const struct reading *reading,
			    const struct metric *metric, size_t index)
{
	struct figure mean = figure_of_run(*reading, 0, metric, index);
	double squares = 0, nr = (double)reading->nr_runs, error;

	if (reading->nr_runs == 1)
		return mean;
	for (size_t run = 1; run < reading->nr_runs; run++) {
		struct figure figure =
			figure_of_run(*reading, run, metric, index);
		double step = figure.value - mean.value;

		mean.value += step / (double)(run + 1);
		squares += step * (figure.value - mean.value);
		mean.samples += figure.samples;
		mean.seen += figure.seen;
		mean.running_percent =
			fmin(mean.running_percent, figure.running_percent);
	}
	error = sqrt(squares / (nr - 1) / nr);
	mean.spread_percent = mean.value ? 100 * error / fabs(mean.value) : 0;
	error *= student_95(reading->nr_runs - 1);
	if (error)
		mean.interval =
			(struct interval){ mean.value < 0 ?
						   mean.value - error :
						   fmax(mean.value - error, 0),
					   mean.value + error };
	return mean;
}
