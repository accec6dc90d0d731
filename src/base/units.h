/*
 * Quantities as people write them, in the C locale, which the program never leaves. Spaces and
 * letter case are free wherever they leave one meaning. Errors are STATUS_USAGE, quote the text and
 * name the cause.
 */
#pragma once

#include "base/error.h"

enum quantity {
    QUANTITY_NUMBER,    /* no unit */
    QUANTITY_RATE,      /* in bit/s. Decimal: 100Mbit, 100Mbit/s, 100Mbps, 12.5MB/s */
    QUANTITY_TIME,      /* in seconds: 50us, 10ms, 1.5s, 2min */
    QUANTITY_SIZE,      /* in bytes. Binary: 1500, 32K, 32KB, 32KiB */
    QUANTITY_SHARE,     /* as a fraction of 1: 0.1% */
    QUANTITY_FREQUENCY, /* in Hz: 250MHz */
};

/* The value is finite and not negative. Only a number, a size and 0 may lack a unit. */
bool units_parse(enum quantity quantity, const char *text, double *value, struct error *err);

struct number_and_unit {
    double number;
    char unit[24]; /* as written, without spaces */
};

/* For a caller with units of its own. */
bool units_split(const char *text, struct number_and_unit *out, struct error *err);
