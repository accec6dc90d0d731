/* A terminal breaks a long line at its last column, even inside a number. */
#pragma once

#include <stddef.h>

/* Joins such lines in place. Returns the length of the longest line that then begins a packet. */
size_t unwrap_lines(char *text);
