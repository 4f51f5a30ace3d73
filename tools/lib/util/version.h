/* SPDX-License-Identifier: GPL-2.0 */
#ifndef TOOLS_UTIL_VERSION_H
#define TOOLS_UTIL_VERSION_H

#define IBS_VERSION "0.1.0"

#endif
