// SPDX-License-Identifier: GPL-2.0
// Templates, lambdas and dead code, for the lines test to build in many ways.
#include <algorithm>
#include <cstdio>
#include <map>
#include <memory>
#include <string>
#include <vector>

struct Counter {
	virtual ~Counter() = default;
	std::map<std::string, int> seen;

	void add(const std::string &word)
	{
		seen[word]++;
	}
};

int never_called(std::vector<double> &values)
{
	std::stable_sort(values.begin(), values.end());
	return values.size();
}

int main(int argc, char **argv)
{
	std::vector<std::string> words(argv, argv + argc);
	auto counter = std::make_shared<Counter>();

	std::sort(words.begin(), words.end(),
		  [](const auto &a, const auto &b) { return a.size() < b.size(); });
	for (const auto &word : words)
		counter->add(word);
	for (const auto &[word, count] : counter->seen)
		std::printf("%s %d\n", word.c_str(), count);
}
