#include "base/format.h"

#include "base/memory.h"

#include <math.h>
#include <stdio.h>

static struct formatted scaled(double value, double step, const char *const *units, size_t count)
{
    struct formatted out = {"-"};
    if (!isfinite(value))
        return out;
    size_t unit = 0;
    for (; unit + 1 < count && fabs(value) >= step - 0.05; unit++)
        value /= step;
    snprintf(out.text, sizeof out.text, fabs(value) < 9999 ? "%.4g %s" : "%.0f %s", value,
             units[unit]);
    return out;
}

struct formatted format_rate(double bits_per_s)
{
    static const char *const units[] = {"bit/s", "kbit/s", "Mbit/s", "Gbit/s"};
    return scaled(bits_per_s, 1000, units, COUNT_OF(units));
}

struct formatted format_seconds(double seconds)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    if (seconds == 0)
        return (struct formatted){"0 s"};
    return scaled(seconds * 1e9, 1000, units, COUNT_OF(units));
}

struct formatted format_bytes(double bytes)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB"};
    if (bytes == 1)
        return (struct formatted){"1 byte"};
    return scaled(round(bytes), 1024, units, COUNT_OF(units));
}

struct formatted format_percent(double share)
{
    struct formatted out = {"-"};
    if (share != 0 && fabs(share) < 1e-6 && fabs(share) > 1e-20) /* %g would use an exponent */
        snprintf(out.text, sizeof out.text, "%.*f%%", 1 - (int)floor(log10(fabs(100 * share))),
                 100 * share);
    else if (isfinite(share))
        snprintf(out.text, sizeof out.text, fabs(share) < 0.0995 ? "%.2g%%" : "%.0f%%",
                 100 * share);
    return out;
}

struct formatted format_count(double count)
{
    struct formatted out = {"-"};
    if (!isfinite(count))
        return out;
    if (fabs(count) >= 1e18) {
        snprintf(out.text, sizeof out.text, "%.4g", count);
        return out;
    }
    char digits[24];
    const int length = snprintf(digits, sizeof digits, "%.0f", fabs(count));
    char *at = out.text + (count <= -0.5);
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *at++ = ',';
        *at++ = digits[i];
    }
    *at = '\0';
    return out;
}
