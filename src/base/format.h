/*
 * Quantities as people read them, to three or four digits. The text comes back by value and lives
 * to the end of the statement: printf("%s", format_rate(bps).text). NaN is "-".
 */
#pragma once

struct formatted {
    char text[40];
};

struct formatted format_rate(double bits_per_s); /* 95.64 Mbit/s */
struct formatted format_seconds(double seconds); /* 107.5 ms */
struct formatted format_bytes(double bytes);     /* 32 KiB */
struct formatted format_percent(double share);   /* 93%, 0.1% */
struct formatted format_count(double count);     /* 1,448 */
